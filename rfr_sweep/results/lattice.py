"""The lattice of a Dataset: which inputs vary, which are fixed, and which part a user selects."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from rfr_sweep.errors import InputError, unknown_name
from rfr_sweep.results.axes import LOG_ATTRIBUTE, is_logarithmic, is_numeric
from rfr_sweep.results.origin import origin_of
from rfr_sweep.text import standard_name
from rfr_sweep.variables import OUTPUTS, OWN_DIMS

Picks = dict[str, NDArray[np.intp]]  # ascending indices, by dimension
Counts = dict[str, int]  # how many values are picked, by dimension
Weights = Mapping[str, float]


def prepared(dataset: xr.Dataset, axes: Iterable[str | None] = ()) -> xr.Dataset:
    """The known outputs on ascending, labelled axes. Nothing is read but the coordinates.

    An input among `axes` that lies along a dimension of another name takes that dimension's place.
    """
    origin = origin_of(dataset)
    origin.require_labels()
    stacked = [dim for dim in dataset.dims if isinstance(dataset.indexes.get(dim), pd.MultiIndex)]
    dataset = dataset[_drawable(dataset)].reset_index(stacked)
    dataset.attrs = {key: value for key, value in dataset.attrs.items() if key not in origin.inputs}
    dataset = dataset.assign_coords({n: c.variable.load() for n, c in dataset.coords.items()})
    for name in filter(None, axes):
        dataset = _indexed_by(dataset, _given_as(dataset, name))
    for dim, size in sizes(dataset).items():
        if size == 0:
            raise InputError(f"the {dim} axis is empty")
        if dim not in dataset.coords:
            dataset = dataset.assign_coords({dim: np.arange(size)})
        if is_numeric(dataset[dim]):
            values, first = np.unique(dataset[dim].values, return_index=True)
            if not np.array_equal(first, np.arange(size)):
                dataset = dataset.isel({dim: first})
            # Decided here, on the whole axis, so that thinning cannot change the scale.
            marked = dataset[dim].assign_attrs({LOG_ATTRIBUTE: is_logarithmic(values)})
            dataset = dataset.assign_coords({dim: marked.variable})
    return dataset


def _given_as(dataset: xr.Dataset, typed: str) -> str:
    """A name in any spelling. A lattice that gives its width as `ratio` takes that for psi1."""
    given = inputs(dataset)
    name = standard_name(typed, [*sizes(dataset), *given, "psi1"]) or typed
    return "ratio" if name == "psi1" and "ratio" in given else name


def _indexed_by(dataset: xr.Dataset, name: str) -> xr.Dataset:
    given = inputs(dataset)
    if name not in given or name in dataset.dims or given[name].ndim == 0:
        return dataset
    dims = given[name].dims
    together = [key for key, variable in given.items() if set(variable.dims) & set(dims)]
    if len(dims) > 1 or len(together) > 1:
        raise InputError(
            f"{name} cannot be an axis: it needs one dimension to itself, but along "
            f"{', '.join(map(str, dims))} the dataset varies {', '.join(together)}"
        )
    return dataset.swap_dims({dims[0]: name})


def _drawable(dataset: xr.Dataset) -> list[str]:
    """The outputs that share their dimensions. One with a dimension more, `root`, is left out."""
    known = [name for name in OUTPUTS if name in dataset.data_vars]
    if not known:
        raise InputError("the dataset holds none of rfr_sweep's outputs")
    fewest = min(dataset[name].ndim for name in known)
    return [name for name in known if dataset[name].ndim == fewest]


def names(dataset: xr.Dataset) -> list[str]:
    return [str(name) for name in dataset.data_vars]


def sizes(dataset: xr.Dataset) -> dict[str, int]:
    """The dimensions in the order in which the arrays have them."""
    return {str(dim): size for dim, size in dataset[names(dataset)[0]].sizes.items()}


def inputs(dataset: xr.Dataset) -> dict[str, xr.Variable]:
    return origin_of(dataset).inputs


def fixed_inputs(dataset: xr.Dataset) -> list[str]:
    return [name for name, variable in inputs(dataset).items() if variable.size == 1]


def axis_name(dataset: xr.Dataset, name: str) -> str:
    """The dataset's own name for an axis, or for a fixed input."""
    choices = list(dict.fromkeys([*sizes(dataset), *fixed_inputs(dataset)]))
    name = _given_as(dataset, name)
    if name not in choices:
        raise InputError(unknown_name("axis", name, choices))
    return name


def with_axes(dataset: xr.Dataset, wanted: Iterable[str]) -> xr.Dataset:
    """`dataset` with each fixed input among `wanted` as an axis of length 1."""
    return dataset.expand_dims([name for name in wanted if name not in dataset.dims])


def repeating_axes(dataset: xr.Dataset, variable: str) -> set[str]:
    """The axes along which `variable` stays the same, or is only rescaled or shifted."""
    origin, others = origin_of(dataset), foreign_dims(variable)
    return origin.kind.traits.repeating_axes(origin.given, variable) | others


def foreign_dims(variable: str) -> set[str]:
    """The dimensions that only other outputs have."""
    return set(OWN_DIMS) - {OUTPUTS[variable].own_dim}


def rescaling_axes(dataset: xr.Dataset) -> set[str]:
    origin = origin_of(dataset)
    return set(origin.kind.traits.rescaling_axes(origin.given))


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
        return int(np.argmin(np.abs(np.log(coordinate.values.astype(float)))))
