"""What cells say beyond their values: why one is missing, and the outputs that were not stored."""

from collections.abc import Iterable
from functools import reduce
from operator import and_

import numpy as np
import xarray as xr

from rfr_sweep.errors import InputError
from rfr_sweep.results.gaps import in_gap
from rfr_sweep.results.lattice import names
from rfr_sweep.results.origin import origin_of
from rfr_sweep.tasks.task import Phases
from rfr_sweep.variables import OUTPUTS, OWN_DIMS, Phase


def phases_of(dataset: xr.Dataset) -> Phases | None:
    return origin_of(dataset).kind.phases


def has_phases(dataset: xr.Dataset) -> bool:
    return phases_of(dataset) is not None


def require_phases(dataset: xr.Dataset) -> Phases:
    if (phases := phases_of(dataset)) is None:
        raise InputError(f"phases come from an optimum, not {dataset.attrs['task']!r}")
    return phases


def evidence(dataset: xr.Dataset, wanted: Iterable[str] = ()) -> list[str]:
    """The variables to read: the stored ones among `wanted`, and those that tell what is done."""
    stored = names(dataset)
    witnesses = ["phase"] if "phase" in stored else stored
    return [name for name in stored if name in (*wanted, *witnesses)]


def status(cells: xr.Dataset) -> xr.DataArray:
    """Each cell's phase. Without phases, LINEAR stands for every cell that has been computed."""
    return outside_gaps(_by_values(cells), cells, names(cells))


def _by_values(cells: xr.Dataset) -> xr.DataArray:
    if "phase" in cells:
        if (phase := cells["phase"]).dtype == np.int8:
            return phase  # fillna would take 17 bytes a cell
        return phase.fillna(Phase.NOT_COMPUTED).astype(np.int8)
    empty = reduce(and_, (is_unwritten(cells[name]) for name in names(cells)))
    return _unless_pending(xr.full_like(empty, Phase.LINEAR, np.int8), empty, cells)


def is_unwritten(array: xr.DataArray) -> xr.DataArray:
    """Whether it holds a store's fill value."""
    return array == 0 if array.dtype.kind == "i" else array.isnull()


def status_of(cells: xr.Dataset, name: str) -> xr.DataArray:
    """The status of one variable. A run that was killed has written some of a tile's variables."""
    known = _by_values(cells)
    if not OUTPUTS[name].may_be_nan:  # else only the files and the other variables can tell
        known = _unless_pending(known, cells[name].isnull(), cells)
    return outside_gaps(known, cells, [name])


def outside_gaps(known: xr.DataArray, cells: xr.Dataset, outputs: Iterable[str]) -> xr.DataArray:
    """A status, but NOT_COMPUTED where the store lacks a file of one of the `outputs`."""
    for name in outputs:
        if (gap := in_gap(cells, name)) is not None:
            known = known.where(~gap, Phase.NOT_COMPUTED.value)
    return known


def _unless_pending(known: xr.DataArray, empty: xr.DataArray, cells: xr.Dataset) -> xr.DataArray:
    """In an unfinished run, a NaN is still to come, unless the task is undefined there."""
    if cells.attrs.get("complete", True):
        return known
    empty = empty.all(OWN_DIMS & set(empty.dims))  # a point need not fill its own dimension
    origin = origin_of(cells)
    return known.where(
        ~empty | origin.kind.traits.undefined_at(origin.given), Phase.NOT_COMPUTED.value
    )


def completed(cells: xr.Dataset, wanted: Iterable[str]) -> xr.Dataset:
    """`cells` with the `wanted` outputs that were not stored, solved where the run has been."""
    missing = [name for name in wanted if name not in cells]
    if not missing:
        return cells
    computed = status(cells) != Phase.NOT_COMPUTED
    origin = origin_of(cells)
    solved = origin.solve(origin.inputs, missing)
    added = {}
    for name in missing:
        values = solved.pop(name).set_dims(computed.sizes)
        fill = 0 if values.dtype.kind == "i" else np.nan
        added[name] = values.where(computed.variable, fill).astype(values.dtype, copy=False)
    return cells.assign(added)
