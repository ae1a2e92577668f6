"""The shape of a Dataset's lattice, and picking fewer values along its axes."""

from collections.abc import Callable, Mapping

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from rfr_sweep.results.axes import LOG_ATTRIBUTE, is_numeric
from rfr_sweep.variables import INPUTS, OWN_DIMS

Picks = dict[str, NDArray[np.intp]]  # ascending indices, by dimension
Counts = dict[str, int]  # how many values are picked, by dimension
Weights = Mapping[str, float]


def names(dataset: xr.Dataset) -> list[str]:
    return [str(name) for name in dataset.data_vars]


def sizes(dataset: xr.Dataset) -> dict[str, int]:
    """The dimensions in the order in which the arrays have them."""
    return {str(dim): size for dim, size in dataset[names(dataset)[0]].sizes.items()}


def own_dims(dataset: xr.Dataset) -> set[str]:
    """The dimensions that an output adds to the lattice. A user's axis may be called `k` too."""
    inputs = (variable for name, variable in dataset.coords.variables.items() if name in INPUTS)
    return set(OWN_DIMS) - {dim for variable in inputs for dim in variable.dims}


def spread(coordinate: xr.DataArray, count: int) -> NDArray[np.intp]:
    """`count` evenly spaced indices, or all. 0 and ∞ on a log axis leave room for the true ends."""
    size = coordinate.size
    if count >= size:
        return np.arange(size)
    if count == 1:
        return np.array([typical_index(coordinate)])
    apart = np.zeros(size, bool)
    if is_numeric(coordinate) and count >= 4:
        values = coordinate.values
        apart = np.isinf(values) | ((values == 0) & coordinate.attrs[LOG_ATTRIBUTE])
    rest = np.flatnonzero(~apart)
    even = np.linspace(0, rest.size - 1, count - apart.sum()).round().astype(np.intp)
    return np.union1d(np.flatnonzero(apart), rest[even])


def cut_until(fits: Callable[[Counts], bool], counts: Counts, weights: Weights) -> Counts:
    """Lower the counts of the axes that have `weights`, keeping them in proportion to those."""
    counts = dict(counts)
    while not fits(counts) and (free := [dim for dim in weights if counts[dim] > 1]):
        longest = max(free, key=lambda dim: counts[dim] / weights[dim])
        counts[longest] -= max(counts[longest] // 32, 1)
    return counts


def typical_index(coordinate: xr.DataArray) -> int:
    """The value that stands for an axis: the one nearest to the input's default."""
    if not is_numeric(coordinate) or coordinate.name in ("alpha", "f_star", "lam"):
        return 0
    with np.errstate(divide="ignore"):
        return int(np.argmin(np.abs(np.log(coordinate.values.astype(float).clip(0)))))
