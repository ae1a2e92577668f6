"""Which value of one argument belongs to which value of another: by label, never by position."""

import warnings
from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from rfr_sweep.errors import InputError

_SAME_LABEL = 1e-12  # relative: a spec's ranges are rounded, and NumPy's are not


def warn_of_columns(given: Mapping[str, Any]) -> None:
    """The columns of a DataFrame are most likely meant as rows, but sequences make a grid."""
    columns = {name: v for name, v in given.items() if isinstance(v, pd.Series) and len(v) > 1}
    pairs = (p for p in combinations(columns, 2) if columns[p[0]].index.equals(columns[p[1]].index))
    if names := list(dict.fromkeys(name for pair in pairs for name in pair)):
        warnings.warn(
            f"{', '.join(names)} are columns of one table, and each becomes an axis of a grid. "
            "For one point a row, pass **frame.to_xarray() in place of **frame.",
            stacklevel=4,
        )


def labelled_by_inputs(given: Mapping[str, Any]) -> dict[str, list[str]]:
    """For each input that gives its own labels, the DataArrays that have labels along it."""
    arrays = {name: value for name, value in given.items() if isinstance(value, xr.DataArray)}
    found: dict[str, list[str]] = {}
    for name, array in arrays.items():
        for dim in map(str, array.dims):
            has_own_index = dim in arrays and dim in arrays[dim].indexes  # xarray aligns those
            if dim in array.indexes and given.get(dim) is not None and not has_own_index:
                found.setdefault(dim, []).append(name)
    return found


def in_order_of(labels: NDArray[Any], dim: str, name: str, array: xr.DataArray) -> xr.DataArray:
    """The part of `array`, the argument `name`, that has the input `dim`'s `labels`."""
    own = array[dim].values
    if own.shape == labels.shape and _are_same(own, labels).all():
        return array.drop_vars(dim)
    order = np.argsort(own, kind="stable")
    if len(np.unique(own)) < len(own):
        raise InputError(f"{name} repeats labels along {dim}, so it cannot be paired with {dim}")
    picks = order[_nearest(own[order], labels)]
    if not (found := _are_same(own[picks], labels)).all():
        raise InputError(
            f"{name} is labelled along {dim}, but has no value at {dim} = "
            f"{labels[~found].tolist()[0]!r}. To pair them by position, pass "
            f'{name}.drop_vars("{dim}").'
        )
    return array.isel({dim: picks}).drop_vars(dim)


def with_stacks(dataset: xr.Dataset, stacks: Mapping[str, pd.MultiIndex]) -> xr.Dataset:
    """A level that has an input's name becomes that input's coordinate, so the result unstacks."""
    for dim, index in stacks.items():
        attrs = {name: dataset[name].attrs for name in index.names if name in dataset.variables}
        coords = xr.Coordinates.from_pandas_multiindex(index, dim)
        dataset = dataset.drop_vars(list(attrs)).assign_coords(coords)
        for name, own in attrs.items():
            dataset[name].attrs.update(own)
    return dataset


def check_stacks(stacks: Mapping[str, pd.MultiIndex], coords: Mapping[str, xr.Variable]) -> None:
    for dim, index in stacks.items():
        for name in coords.keys() & index.names:
            own, level = coords[name], index.get_level_values(name).to_numpy()
            if own.dims != (dim,) or not _are_same(own.values, level).all():
                raise InputError(
                    f"{name} is a level of the stacked dimension {dim!r}, but the input {name} has "
                    f"other values: pass that level as {name}, or rename it"
                )


def _are_numbers(*arrays: NDArray[Any]) -> bool:
    return all(array.dtype.kind in "fiu" for array in arrays)


def _as_text(labels: NDArray[Any]) -> NDArray[np.str_]:
    return labels.astype(object).astype(str)  # a store's strings do not cast directly


def _are_same(one: NDArray[Any], other: NDArray[Any]) -> NDArray[np.bool_]:
    if _are_numbers(one, other):
        return np.isclose(one, other, rtol=_SAME_LABEL, atol=0)
    return _as_text(one) == _as_text(other)


def _nearest(ascending: NDArray[Any], labels: NDArray[Any]) -> NDArray[np.intp]:
    if not _are_numbers(ascending, labels):
        return pd.Index(_as_text(ascending)).get_indexer(_as_text(labels))
    index = pd.Index(ascending)
    exact = index.get_indexer(labels)  # ∞ is at no distance from anything
    with np.errstate(invalid="ignore"):
        return np.where(exact >= 0, exact, index.get_indexer(labels, method="nearest"))
