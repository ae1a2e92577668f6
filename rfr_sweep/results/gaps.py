"""Which cells lie in files that a store lacks. Without this, only their NaNs can tell."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import xarray as xr
from numpy.typing import NDArray

_ATTRIBUTE = "gaps"


@dataclass(frozen=True, eq=False)
class _Gaps:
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
    return dataset.assign_attrs({_ATTRIBUTE: _Gaps(tiles, flags)})


def in_gap(cells: xr.Dataset, name: str) -> xr.Variable | None:
    """Where the output's file is missing, or None if the store was not asked."""
    gaps = cells.attrs.get(_ATTRIBUTE)
    if not isinstance(gaps, _Gaps) or name not in gaps.lacking:
        return None
    places = {
        dim: tiles.sel({dim: cells[dim].variable}).variable
        for dim, tiles in gaps.tiles.items()
        if dim in cells.coords
    }
    return gaps.lacking[name].any(set(gaps.tiles) - set(places)).isel(places)
