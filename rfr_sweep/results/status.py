"""What cells say beyond their values: why one is missing, and the outputs that were not stored."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import reduce
from operator import and_

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from rfr_sweep.results.lattice import Picks
from rfr_sweep.results.result import Result, regime_of
from rfr_sweep.variables import OUTPUTS, Phase

_GAPS = "gaps"


@dataclass(frozen=True, eq=False)
class _Gaps:
    """Which cells lie in files that a store lacks. Without this, only their NaNs can tell."""

    tiles: dict[str, xr.DataArray]  # by dimension, the tile of each of its values
    lacking: dict[str, xr.Variable]  # by output, a flag for each tile


def with_gaps(
    dataset: xr.Dataset, tile: tuple[int, ...], lacking: Mapping[str, NDArray[np.bool_]]
) -> xr.Dataset:
    """A whole store, with the tiles that each output lacks. Any selection of it keeps them."""
    if not lacking:
        return dataset
    dims = list(map(str, dataset[next(iter(lacking))].dims[: len(tile)]))
    tiles = {
        dim: xr.DataArray(np.arange(dataset.sizes[dim]) // step, {dim: dataset[dim].values}, dim)
        for dim, step in zip(dims, tile, strict=True)
    }
    flags = {name: xr.Variable(dims, grid) for name, grid in lacking.items()}
    return dataset.assign_attrs({_GAPS: _Gaps(tiles, flags)})


def _in_gap(cells: xr.Dataset, name: str) -> xr.Variable | None:
    """Where the output's file is missing, or None if the store was not asked."""
    gaps = cells.attrs.get(_GAPS)
    if not isinstance(gaps, _Gaps) or name not in gaps.lacking:
        return None
    places = {
        dim: tiles.sel({dim: cells[dim].variable}).variable
        for dim, tiles in gaps.tiles.items()
        if dim in cells.coords
    }
    return gaps.lacking[name].any(set(gaps.tiles) - set(places)).isel(places)


def status(cells: Result) -> xr.DataArray:
    """Each cell's phase. Without phases, LINEAR stands for every cell that has been computed."""
    return outside_gaps(_by_values(cells), cells, cells.names)


def _by_values(cells: Result) -> xr.DataArray:
    if "phase" in cells.names:
        return _stored_phase(cells)
    empty = reduce(and_, (is_unwritten(cells.dataset[name]) for name in cells.names))
    return _unless_pending(xr.full_like(empty, Phase.LINEAR, np.int8), empty, cells)


def _stored_phase(cells: Result) -> xr.DataArray:
    """A run that was killed may have written a cell's phase, and not yet its label."""
    if (phase := cells.dataset["phase"]).dtype != np.int8:  # fillna takes 17 bytes a cell
        phase = phase.fillna(Phase.NOT_COMPUTED).astype(np.int8)
    for label in set(cells.regime_outputs[1:]) & set(cells.names):
        is_whole = (cells.dataset[label] > 0) | (phase == Phase.UNDEFINED)
        phase = phase.where(is_whole, Phase.NOT_COMPUTED.value)
    return phase


def is_unwritten(array: xr.DataArray) -> xr.DataArray:
    """Whether it holds a store's fill value."""
    return array == 0 if array.dtype.kind == "i" else array.isnull()


def status_of(cells: Result, name: str) -> xr.DataArray:
    """The status of one variable. A run that was killed has written some of a tile's variables."""
    known = _by_values(cells)
    if not OUTPUTS[name].may_be_nan:  # else only the files and the other variables can tell
        known = _unless_pending(known, cells.dataset[name].isnull(), cells)
    return outside_gaps(known, cells, [name])


def outside_gaps(known: xr.DataArray, cells: Result, outputs: Iterable[str]) -> xr.DataArray:
    """A status, but NOT_COMPUTED where the store lacks a file of one of the `outputs`."""
    for name in outputs:
        if (gap := _in_gap(cells.dataset, name)) is not None:
            known = known.where(~gap, Phase.NOT_COMPUTED.value)
    return known


def _unless_pending(known: xr.DataArray, empty: xr.DataArray, cells: Result) -> xr.DataArray:
    """In an unfinished run, a NaN is still to come, unless the task is undefined there."""
    if cells.dataset.attrs.get("complete", True):
        return known
    empty = empty.all(cells.own_dims & set(empty.dims))  # a point need not fill its own dimension
    return known.where(
        ~empty | cells.origin.kind.traits.undefined_at(cells.given), Phase.NOT_COMPUTED.value
    )


def regimes(result: Result, picks: Picks) -> xr.DataArray:
    """The regime of each picked cell, which is its phase unless the task has a label."""
    _, *labels = outputs = result.regime_outputs
    cells = completed(result.read(picks, outputs), outputs)
    return regime_of(status(cells), *(cells.dataset[name].fillna(0) for name in labels))


def completed(cells: Result, wanted: Iterable[str]) -> Result:
    """`cells` with the `wanted` outputs that were not stored, solved where the run has been."""
    missing = [name for name in wanted if name not in cells.names]
    if not missing:
        return cells
    computed = status(cells) != Phase.NOT_COMPUTED
    solved = cells.solved(missing)
    added = {}
    for name in missing:
        values = solved.pop(name).set_dims(computed.sizes)
        fill = 0 if values.dtype.kind == "i" else np.nan
        added[name] = values.where(computed.variable, fill).astype(values.dtype, copy=False)
    return cells.holding(cells.dataset.assign(added))
