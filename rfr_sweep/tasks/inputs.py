"""Checking the numeric arguments of a call, and giving each its dimensions."""

import reprlib
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from rfr_sweep.errors import ArgumentError, InputError
from rfr_sweep.numeric import read_numbers
from rfr_sweep.tasks.ranges import has_range, read_axis
from rfr_sweep.variables import EITHER_OR, INPUTS, Domain

_Ranges: TypeAlias = Mapping[str, Any] | Sequence[float | Mapping[str, Any]]
Values: TypeAlias = float | Sequence[float] | NDArray[Any] | xr.DataArray | _Ranges
Given = Mapping[str, Any]  # arguments, or a Dataset's coordinates and attributes, by name
Variables = Mapping[str, xr.Variable]


@dataclass(frozen=True)
class Inputs:
    """Checked inputs in their standard order, and the coordinates that DataArrays brought."""

    variables: Mapping[str, xr.Variable]
    coords: Mapping[str, xr.Variable] = field(default_factory=dict)
    stacks: Mapping[str, pd.MultiIndex] = field(default_factory=dict)  # by dimension

    @property
    def sizes(self) -> dict[str, int]:
        """The lattice's dimensions: the users' own first, as they come, then the standard ones."""
        found = {str(d): n for v in self.variables.values() for d, n in v.sizes.items()}
        standard = [d for d, kind in INPUTS.items() if d in self.variables or not kind.is_new]
        order = [d for d in found if d not in standard] + [d for d in standard if d in found]
        return {dim: found[dim] for dim in order}


def read_inputs(domains: Mapping[str, Domain] | None = None, **given: Any) -> Inputs:
    """Check each input against its domain, or against the one that `domains` gives for it."""
    given = _without_unused_alternatives(given)
    given = {name: value for name, value in given.items() if value is not None or name != "f2"}
    variables = {
        name: _variable(name, given[name], (domains or {}).get(name, INPUTS[name].domain))
        for name in INPUTS
        if name in given
    }
    _check_dimensions(variables)
    _warn_of_no_signal(variables)
    indexes = _carried_indexes(given)
    stacks = {dim: i.to_index() for dim, i in indexes.items() if i.level_names}
    return Inputs(variables, {d: i for d, i in indexes.items() if d not in stacks}, stacks)


def axis_values(name: str, value: Any) -> Any:
    """`value`, or the very numbers that a spec would give for its ranges."""
    return read_axis(name, value).resolve()[0] if has_range(value) else value


def _without_unused_alternatives(given: dict[str, Any]) -> dict[str, Any]:
    for pair in EITHER_OR:
        if not set(pair) <= set(given):
            continue
        unused = [name for name in pair if given[name] is None]
        if not unused:
            values = " and ".join(
                f"{name} = {reprlib.repr(np.asarray(given[name], object).tolist())}"
                for name in pair
            )
            raise InputError(f"give {pair[0]} or {pair[1]}, not both: got {values}")
        if len(unused) == 2:
            raise ArgumentError(f"{pair[0]} is missing: give {pair[0]} or {pair[1]}")
        given = {name: value for name, value in given.items() if name not in unused}
    return given


def _variable(name: str, value: Any, domain: Domain) -> xr.Variable:
    numbers = read_numbers(name, axis_values(name, value), domain)
    if isinstance(value, xr.DataArray | xr.Variable):
        return xr.Variable(value.dims, numbers, INPUTS[name].attrs)
    if numbers.ndim > 1:
        raise InputError(
            f"{name} has shape {numbers.shape}: give a number, a 1-D sequence, "
            "or an xarray.DataArray with named dimensions"
        )
    # Without the fast path xarray imports dask.array and much of SciPy, which takes half a second.
    return xr.Variable((name,) * numbers.ndim, numbers, INPUTS[name].attrs, fastpath=True)


def _warn_of_no_signal(variables: Mapping[str, xr.Variable]) -> None:
    """Without `f2` all the risks are then 0, which speaks for itself."""
    if {"snr", "tau", "f_star", "f2"} <= variables.keys():
        is_noiseless = (variables["tau"] == 0) & (variables["f_star"] == 0)
        if (is_noiseless & (variables["f2"] > 0)).any():
            warnings.warn(
                "snr with tau = f_star = 0 makes the target's linear part 0, so only f2 is left. "
                "For a noiseless target give f1 in place of snr.",
                stacklevel=1,
            )


def _check_dimensions(variables: Mapping[str, xr.Variable]) -> None:
    seen: dict[Any, tuple[str, int]] = {}
    for name, variable in variables.items():
        for dim, size in variable.sizes.items():
            other, other_size = seen.setdefault(dim, (name, size))
            if size != other_size:
                raise InputError(
                    f"dimension {dim!r} has length {other_size} in {other} and {size} in {name}"
                )
            if dim in variables and dim not in variables[str(dim)].dims:
                raise InputError(
                    f"{name} has a dimension {dim!r}, but the input {dim} does not lie along it"
                )


def _carried_indexes(given: Mapping[str, Any]) -> dict[str, xr.IndexVariable]:
    """The labels of the dimensions that DataArrays share. They must agree, as in xarray."""
    arrays = [value for value in given.values() if isinstance(value, xr.DataArray)]
    try:
        xr.align(*arrays, join="exact", copy=False)
    except ValueError as error:
        raise InputError(f"the DataArrays' coordinates differ: {error}") from None
    return {
        str(dim): array[dim].variable.to_index_variable()
        for array in arrays
        for dim in array.dims
        if dim in array.coords and dim not in given
    }
