"""The numbers that describe an activation, and the checks on those that users give."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from rfr_sweep.errors import InputError
from rfr_sweep.numeric import read_number
from rfr_sweep.variables import Floats

ArrayFunction: TypeAlias = Callable[[Floats], Floats]


class Moments(NamedTuple):
    """Expectations over a standard normal Z."""

    mu0: float  # E σ(Z)
    mu1: float  # E Z σ(Z)
    mu_star: float  # the root mean square of σ(Z) − μ₀ − μ₁ Z
    derivative_norm1: float  # E |σ′(Z)|
    derivative_norm2: float  # √E σ′(Z)²


def read_moments(mu0: Any, mu1: Any, mu_star: Any) -> tuple[float, float, float]:
    mu0, mu1 = read_number("mu0", mu0), read_number("mu1", mu1)
    mu_star = read_number("mu_star", mu_star)
    if mu_star < 0:
        raise InputError(f"mu_star = {mu_star!r} is negative, and it is a root mean square")
    if math.isinf(mu1 * mu1 + mu_star * mu_star):
        raise InputError(f"mu1 = {mu1!r} and mu_star = {mu_star!r} give a variance that overflows")
    return mu0, mu1, mu_star
