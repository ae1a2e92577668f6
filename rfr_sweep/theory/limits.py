"""How exact statements (a zero slope, a tie, a one-sided limit) are read in floating point."""

from math import inf

from rfr_sweep.theory.jit import inlined

# The relative rounding error of a short sum of products. A slope within this share of its own
# terms is zero, and two objectives this close are tied.
ROUNDING = 2.0**-48

# Where a formula is 0/0 or x/0 at the end of a curve, it is evaluated this far from the end.
# Nothing in it cancels, so that gives the limit to full precision, and no branch is needed.
INFINITESIMAL = 2.0**-200

# In the same way, ridges beyond these (per unit of variance) stand for λ → 0 and λ → ∞.
LEAST_RIDGE = 1e-150
GREATEST_RIDGE = 1e150

_VANISHING = 1e-35


@inlined
def is_infinitesimal(value: float) -> bool:
    """Whether a value stands for 0."""
    return abs(value) < _VANISHING


@inlined
def limit(value: float, at_limit: bool) -> float:
    """0 or ±∞ for a value that is a power of an infinitesimal, and else the value itself."""
    if at_limit and is_infinitesimal(value):
        return 0.0
    if at_limit and abs(value) > 1 / _VANISHING:
        return value * inf
    return value


@inlined
def bounded_ridge(ridge: float) -> float:
    """The ridge, with 0 and ∞ replaced by the numbers that stand for them."""
    return min(max(ridge, LEAST_RIDGE), GREATEST_RIDGE)
