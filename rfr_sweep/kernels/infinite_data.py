"""The limit ψ₂ → ∞ at a fixed ratio and λ = 0, from kernels that know only ψ₁ and ψ₂."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from math import inf
from typing import Any

import numpy as np

from rfr_sweep.variables import Arrays

# At λ = 0 the risks depend on ψ₁/ψ₂ even where both are infinite. Nothing in the formulas cancels,
# so this ψ₂ gives that limit to full precision, and what is proportional to it stands for ∞.
_AS_GOOD_AS_INFINITE = 2.0**133
_DIVERGENT = 1e35
_GROWING_WITH_PSI = ("c", "x", "beta1", "beta2", "beta3")  # none has the scale of the risks


def is_limit(inputs: Mapping[str, Any]) -> Any:
    if "ratio" not in inputs or not np.isinf(inputs["psi2"]).any():
        return False
    return (inputs["psi2"] == inf) & (inputs["ratio"] != 1) & (inputs.get("lam", 0) == 0)


@contextmanager
def keeping_the_ratio(inputs: Arrays, out: Arrays) -> Iterator[Arrays]:
    """The inputs from which a kernel fills `out` with the limit ψ₂ → ∞ at a fixed ratio."""
    if not np.any(limits := is_limit(inputs)):
        yield inputs
        return
    yield {**inputs, "psi2": np.where(limits, _AS_GOOD_AS_INFINITE, inputs["psi2"])}
    for values in (out[name] for name in _GROWING_WITH_PSI if name in out):
        here = limits[(..., *[None] * (values.ndim - limits.ndim))]
        np.copyto(values, np.copysign(inf, values), where=here & (np.abs(values) > _DIVERGENT))
