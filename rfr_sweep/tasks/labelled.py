"""Inputs that are objects with names. Kernels see an index into the list of those objects."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from rfr_sweep.activations.resolve import is_single
from rfr_sweep.errors import InputError
from rfr_sweep.tasks.inputs import Values

T = TypeVar("T")


def read_labelled(
    value: Any, resolve: Callable[[Any], tuple[T, ...]]
) -> tuple[tuple[T, ...], Values]:
    """The objects and their index. A DataArray keeps its dimensions, and its repeats share one."""
    if not (isinstance(value, xr.DataArray) and value.ndim):
        objects = resolve(value)
        return objects, 0 if is_single(value) else range(len(objects))
    items = value.values.ravel().tolist()
    keys = [item if isinstance(item, str) else id(item) for item in items]
    distinct = dict(zip(keys, items, strict=True))
    position = {key: index for index, key in enumerate(distinct)}
    indices = np.reshape([position[key] for key in keys], value.shape)
    return resolve(list(distinct.values())), value.copy(data=indices)


def labels_of(objects: Sequence[Any], index: Values) -> NDArray[Any]:
    return np.array([each.name for each in objects], object)[np.asarray(index), ...]


def combinations(*keys: NDArray[Any]) -> tuple[list[list[int]], NDArray[np.intp]]:
    """Each combination of the whole-numbered keys that occurs, and which of them each point has."""
    table = np.stack(np.broadcast_arrays(*keys), axis=-1).astype(np.int64)
    distinct, which = np.unique(table.reshape(-1, len(keys)), axis=0, return_inverse=True)
    return distinct.tolist(), which.reshape(table.shape[:-1])


def from_coords(
    dataset: xr.Dataset, names: Sequence[str], make: Callable[..., Any]
) -> xr.DataArray:
    """The objects that the coordinates `names` of a result stand for, each made once."""
    if lost := [name for name in names if name not in dataset.coords]:
        raise InputError(f"it has lost its {lost[0]}")
    coords = xr.broadcast(*(dataset[name].reset_coords(drop=True) for name in names))
    labels = list(zip(*(coord.values.ravel().tolist() for coord in coords), strict=True))
    distinct = {label: make(*label) for label in set(labels)}
    items = np.array([distinct[label] for label in labels], object).reshape(coords[0].shape)
    return xr.DataArray(items, dims=coords[0].dims)
