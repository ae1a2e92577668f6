"""What is special at λ = 0: the interpolation threshold, and the limit of infinite data."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import inf
from typing import Any

import numpy as np
import xarray as xr

from rfr_sweep.api.task import Correction, Given, Variables
from rfr_sweep.variables import Arrays

# At λ = 0 the risks depend on ψ₁/ψ₂ even where both are infinite. Nothing in the formulas cancels,
# so this ψ₂ gives that limit to full precision, and what is proportional to it stands for ∞.
_AS_GOOD_AS_INFINITE = 2.0**133
_DIVERGENT = 1e35


def at_threshold(given: Given) -> xr.Variable | bool:
    same_widths = given["ratio"] == 1 if "ratio" in given else given["psi1"] == given["psi2"]
    return same_widths & (given.get("lam", 0) == 0)


def _is_limit(inputs: Given) -> Any:
    if "ratio" not in inputs or not np.isinf(inputs["psi2"]).any():
        return False
    return (inputs["psi2"] == inf) & (inputs["ratio"] != 1) & (inputs.get("lam", 0) == 0)


def _has_limit(inputs: Variables) -> bool:
    return bool(np.any(_is_limit(inputs)))


RATIO_AT_INFINITY = Correction(2, "a ratio at psi2 = inf and lam = 0 was undefined", _has_limit)


@contextmanager
def keeping_the_ratio(inputs: Arrays, out: Arrays) -> Iterator[Arrays]:
    """The inputs from which a kernel fills `out` with the limit ψ₂ → ∞ at a fixed ratio."""
    if not np.any(is_limit := _is_limit(inputs)):
        yield inputs
        return
    yield {**inputs, "psi2": np.where(is_limit, _AS_GOOD_AS_INFINITE, inputs["psi2"])}
    for values in (array for array in out.values() if array.dtype.kind == "f"):
        here = is_limit[(..., *[None] * (values.ndim - is_limit.ndim))]
        np.copyto(values, np.copysign(inf, values), where=here & (np.abs(values) > _DIVERGENT))
        np.copyto(values, 0.0, where=here & (np.abs(values) < 1 / _DIVERGENT))
