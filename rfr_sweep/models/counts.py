"""Whole numbers of features and rows, for the models that have a finite d."""

from collections.abc import Mapping
from typing import Any

import xarray as xr

from rfr_sweep.errors import InputError
from rfr_sweep.tasks.inputs import Variables
from rfr_sweep.variables import psi1_of

# Not N and n: they would share a folder of the store where file names ignore case.
_LONG_NAMES = {
    "N": "number of features",
    "n_train": "number n of training points",
    "n_test": "number of test points",
}
MOST_ROWS = 1e15  # whole numbers are exact below it


def counts_of(inputs: Mapping[str, Any]) -> tuple[Any, Any]:
    """N and n: the whole numbers nearest to ψ₁d and ψ₂d, as floats."""
    return (psi1_of(inputs) * inputs["d"]).round(), (inputs["psi2"] * inputs["d"]).round()


def require_counts(inputs: Variables) -> dict[str, xr.Variable]:
    """N and n, by the rule that gives each."""
    counts = dict(zip(("N = psi1 d", "n = psi2 d"), counts_of(inputs), strict=True))
    for rule, count in counts.items():
        if count.min() < 1:
            raise InputError(f"{rule} rounds to 0, and it must be at least 1")
    return counts


def count_coords(inputs: Variables, **others: xr.Variable) -> dict[str, xr.Variable]:
    counts = dict(zip(("N", "n_train"), counts_of(inputs), strict=True)) | others
    return {
        name: xr.Variable(
            count.dims,
            count.values.astype("int64" if count.max() <= MOST_ROWS else "float64"),
            {"long_name": _LONG_NAMES[name]},
        )
        for name, count in counts.items()
    }
