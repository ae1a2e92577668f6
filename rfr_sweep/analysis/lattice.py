"""The lattice of a Dataset: which inputs vary, which are fixed, and which part a user selects."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from rfr_sweep.analysis.axes import LOG_ATTRIBUTE, is_logarithmic, is_numeric, value_labels
from rfr_sweep.errors import InputError, unknown_name
from rfr_sweep.variables import INPUTS, OUTPUTS

Picks = dict[str, NDArray[np.intp]]  # ascending indices, by dimension
Counts = dict[str, int]  # how many values are picked, by dimension
Weights = Mapping[str, float]

_PRINTED_PRECISION = 5e-3  # a value copied from a label, with three digits, still selects its cell


def prepared(dataset: xr.Dataset, axes: Iterable[str | None] = ()) -> xr.Dataset:
    """The known outputs on ascending, labelled axes. Nothing is read but the coordinates.

    An input among `axes` that lies along a dimension of another name takes that dimension's place.
    """
    if not isinstance(dataset, xr.Dataset) or "task" not in dataset.attrs:
        raise InputError(
            "expected an xarray.Dataset from rfr_sweep, with its `task` attribute. "
            "Select with dataset.sel(...) or dataset[[names]], which keep it."
        )
    dataset = dataset[_drawable(dataset)]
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


def _given_as(dataset: xr.Dataset, name: str) -> str:
    """A lattice that gives its width as `ratio` takes that for psi1."""
    return "ratio" if name == "psi1" and "ratio" in dataset.coords else name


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
    return {name: dataset[name].variable for name in INPUTS if name in dataset.coords}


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
    axes = {"tau", "f_star"} if "snr" in dataset.coords else set()
    if dataset.attrs["task"] in ("evaluate", "landscape") and variable not in _DEPEND_ON_ALPHA:
        axes.add("alpha")
    if variable != "critical_t":
        axes.add("root")
    return axes


_DEPEND_ON_ALPHA = ("objective", "excess", "d_mu1_sq", "d_mu_star_sq", "d_lam")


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


def selected(dataset: xr.Dataset, selections: Mapping[str, list[str]]) -> xr.Dataset:
    """The part that `selections` name. Each text is one value, or a range LOW:HIGH."""
    for name, texts in selections.items():
        if name not in dataset.dims and name not in fixed_inputs(dataset):
            raise InputError(unknown_name("axis", name, [*sizes(dataset), *fixed_inputs(dataset)]))
        coordinate = dataset[name] if name in dataset.dims else dataset[name].expand_dims(name)
        found = np.unique([index for text in texts for index in _matches(coordinate, text)])
        if name in dataset.dims:
            contiguous = found[-1] - found[0] + 1 == found.size
            dataset = dataset.isel({name: slice(found[0], found[-1] + 1) if contiguous else found})
    return dataset


def _matches(coordinate: xr.DataArray, text: str) -> Iterable[int]:
    name, values = coordinate.name, coordinate.values
    if values.dtype.kind not in "fiu":
        labels = [str(value) for value in values]
        if text not in labels:
            raise InputError(unknown_name(str(name), text, labels))
        return [labels.index(text)]
    low, is_range, high = text.partition(":")
    if is_range:
        found = (values >= _number(name, low or "-inf")) & (values <= _number(name, high or "inf"))
        if found.any():
            return np.flatnonzero(found)
    else:
        number = _number(name, text)
        found = np.isclose(values, number, rtol=_PRINTED_PRECISION, atol=0)
        if found.any():
            near = np.flatnonzero(found)
            return near if np.isinf(number) else [near[np.argmin(np.abs(values[near] - number))]]
    centre = int(np.searchsorted(values, _number(name, low or high)))
    nearby = value_labels(coordinate[max(centre - 4, 0) : centre + 4])
    raise InputError(f"{name} = {text} is not in the store. Nearest values: {', '.join(nearby)}")


def _number(name: object, text: str) -> float:
    try:
        return float(text.replace("∞", "inf"))
    except ValueError:
        raise InputError(f"{name} = {text!r} is not a number or a range LOW:HIGH") from None
