"""What an atlas adds to the cells that it read: why a value is missing, and unstored outputs."""

from collections.abc import Iterable, Mapping
from functools import reduce
from operator import and_
from typing import Any

import numpy as np
import xarray as xr

from rfr_sweep.analysis.lattice import inputs, names
from rfr_sweep.api.tasks.optimize import optimize
from rfr_sweep.errors import InputError
from rfr_sweep.variables import Phase

_REQUIRED = (
    ("psi1", "ratio"),
    ("psi2",),
    ("lam",),
    ("snr", "f1"),
    ("tau",),
    ("f_star",),
    ("alpha",),
)
# NaN is one of their results, so only the other variables can tell that a cell is missing.
_MAY_BE_NAN = ("critical_t", "x", "d_mu1_sq", "d_mu_star_sq", "d_lam")


def has_phases(dataset: xr.Dataset) -> bool:
    return dataset.attrs["task"] == "optimize"


def require_phases(dataset: xr.Dataset) -> None:
    """Refuse a dataset whose points cannot be solved again."""
    if not has_phases(dataset):
        raise InputError(f"phases come from the task 'optimize', not {dataset.attrs['task']!r}")
    for choices in _REQUIRED:
        if not any(name in dataset.coords for name in choices):
            raise InputError(f"the dataset has lost its {choices[0]}: select without drop=True")


def solve(points: Mapping[str, Any], variance: float | str, outputs: Iterable[str]) -> xr.Dataset:
    return optimize(**points, variance=variance, outputs=list(outputs))


def evidence(dataset: xr.Dataset, wanted: Iterable[str] = ()) -> list[str]:
    """The variables to read: the stored ones among `wanted`, and those that tell what is done."""
    stored = names(dataset)
    witnesses = ["phase"] if "phase" in stored else stored
    return [name for name in stored if name in (*wanted, *witnesses)]


def status(cells: xr.Dataset) -> xr.DataArray:
    """Each cell's phase. Without phases, LINEAR stands for every cell that has been computed."""
    if "phase" in cells:
        return cells["phase"].fillna(Phase.NOT_COMPUTED).astype(np.int8)
    empty = reduce(and_, (cells[name].isnull() for name in names(cells)))
    return _unless_pending(xr.full_like(empty, Phase.LINEAR, np.int8), empty, cells)


def status_of(cells: xr.Dataset, name: str) -> xr.DataArray:
    """The status of one variable. A run that was killed has written some of a tile's variables."""
    if name in _MAY_BE_NAN:
        return status(cells)
    return _unless_pending(status(cells), cells[name].isnull(), cells)


def _unless_pending(known: xr.DataArray, empty: xr.DataArray, cells: xr.Dataset) -> xr.DataArray:
    """In an unfinished run, a NaN that is off the interpolation threshold is still to come."""
    if cells.attrs.get("complete", True):
        return known
    if "root" in empty.dims:  # a point has fewer roots than there is room for
        empty = empty.all("root")
    return known.where(~empty | _at_threshold(cells), Phase.NOT_COMPUTED.value)


def _at_threshold(cells: xr.Dataset) -> xr.DataArray | bool:
    if cells.attrs["task"] == "simulate":  # a finite model has risks there too
        return False
    given = cells.coords
    same_widths = (given.get("ratio", 0) == 1) | (given.get("psi1", 0) == given.get("psi2", 1))
    return same_widths & (given.get("lam", 0) == 0)


def completed(cells: xr.Dataset, wanted: Iterable[str]) -> xr.Dataset:
    """`cells` with the `wanted` outputs that were not stored, solved where the run has been."""
    missing = [name for name in wanted if name not in cells]
    if not missing:
        return cells
    computed = status(cells) != Phase.NOT_COMPUTED
    solved = solve(inputs(cells), cells.attrs["variance"], missing)
    added = {}
    for name in missing:
        fill = Phase.NOT_COMPUTED.value if name == "phase" else np.nan
        values = solved[name].variable.set_dims(computed.sizes)
        added[name] = values.where(computed.variable, fill).astype(values.dtype)
    return cells.assign(added)
