"""The Activation of a polynomial that is given by its moments on a sphere. It needs no integral."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.polynomial import hermite_e

from rfr_sweep.activations.activation import Activation
from rfr_sweep.activations.quadrature import measure
from rfr_sweep.activations.sphere import SpherePolynomial, powers_of_basis
from rfr_sweep.variables import Floats


@dataclass(frozen=True)
class _PolynomialShape:
    function: SpherePolynomial
    derivative_norm2: float

    @cached_property
    def derivative_norm1(self) -> float:
        """This one does take an integral, and few callers ask for it."""
        return measure(self.function).derivative_norm1


def polynomial_activation(d: int, moments: Sequence[float]) -> Activation:
    """Σ μₖ qₖ, for the `moments` from degree 1 up. Its name is its formula.

    >>> quadratic = polynomial_activation(24, [1, 0.5, 0])
    >>> quadratic.name, round(quadratic.mu_star, 4)
    ('-0.375905 + x + 0.375905*x**2', 0.5316)
    """
    degree = max((k for k, mu in enumerate(moments, 1) if mu), default=1)
    function = SpherePolynomial(d, tuple(moments[:degree]))
    mu0, *rest = np.einsum("k,kj", function.moments, _gaussian_moments(d, degree)).tolist()
    slope_norm = math.hypot(*(math.sqrt(k) * mu for k, mu in enumerate(rest, 1)))
    shape = _PolynomialShape(function, slope_norm)
    return Activation(rest[0], math.hypot(*rest[1:]), mu0, function.formula, _shape=shape)


@lru_cache(256)
def _gaussian_moments(d: int, degree: int) -> Floats:
    """A row for each of q₁ to q_degree, with its orthonormal Hermite coefficients from 0 up."""
    rows = (hermite_e.poly2herme(row) for row in powers_of_basis(d, degree))
    norms = [math.sqrt(math.factorial(k)) for k in range(degree + 1)]
    return np.array([np.pad(row, (0, degree + 1 - len(row))) * norms for row in rows])
