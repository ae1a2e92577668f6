"""Activations and spectra in a spec, where they are more than one item or a list of them.

A dict may give them as a DataArray. A store records that as a table: its `dims` and `coords`, its
distinct `items`, and the `index` of each cell's item.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from rfr_sweep.api.plan import Plan
from rfr_sweep.errors import InputError
from rfr_sweep.tasks.inputs import Given, axis_values
from rfr_sweep.tasks.labelled import LabelledAxis, labelled_axes
from rfr_sweep.text import unquoted
from rfr_sweep.variables import INPUTS


def read_labelled(axis: type[LabelledAxis[Any]], value: Any) -> Any:
    """The argument, from the ways in which a spec may spell it and from `as_written`."""
    if not (isinstance(value, Mapping) and "dims" in value):
        return axis.typed(value)
    try:
        items = np.array(axis.typed(value["items"]), object)
        coords = {dim: list(map(_label, labels)) for dim, labels in value["coords"].items()}
        return xr.DataArray(items[np.array(value["index"])], coords, value["dims"])
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(
            f"{axis.key} has dims, but is no array as stores record it: {error}"
        ) from None


def _label(recorded: Any) -> Any:
    """JSON has no ∞, so a store spells it."""
    return float(recorded) if recorded in ("inf", "-inf") else recorded


def labelled_as_typed(value: Any, typed: Given) -> Any:
    """A DataArray, with labels wherever it lies along a numeric axis, since a spec sorts those."""
    if not isinstance(value, xr.DataArray):
        return value
    numeric = {name for name in typed.keys() & INPUTS.keys() if not INPUTS[name].is_labelled}
    for dim in numeric.intersection(value.dims).difference(value.coords):
        labels = [unquoted(each) for each in np.ravel(axis_values(dim, typed[dim])).tolist()]
        if len(labels) == value.sizes[dim]:  # else planning says that the lengths differ
            value = value.assign_coords({dim: labels})
    return value


def as_written(plan: Plan, key: str, recorded: Given) -> Any:
    """The labelled input `key`, with the axes inside its tables and with its own dimensions.

    `recorded` has its distinct items as data, and the numeric axes as they were written.
    """
    inner = labelled_axes(type(plan.task))[key].inner_axes
    axes = {name: recorded[name] for name in inner if name in recorded}
    index = plan.inputs.variables[key]
    if not index.ndim:
        return recorded[key] | axes if axes else recorded[key]
    items = [item | axes for item in recorded[key]] if axes else recorded[key]
    if index.dims == (key,) and index.size == len(items):
        return items
    own = plan.inputs.coords
    coords = {dim: own[dim].values for dim in map(str, index.dims) if dim in own}
    return {"dims": index.dims, "coords": coords, "items": items, "index": index.values}
