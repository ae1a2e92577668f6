"""The yardstick for `evaluate`: the state quartic by eigenvalues, in vectorised NumPy."""

import numpy as np
from numpy.typing import NDArray

from benchmarks.baseline import objective

Floats = NDArray[np.float64]


def evaluate(
    mu1: float, mu_star: float, psi1: Floats, psi2: Floats, lam: Floats, nu: Floats, alpha: Floats
) -> Floats:
    """The objective alone, for F₁ = 1, λ > 0 and μ★ > 0.

    With z = ζ² and g = c + zc/(1 + zc), the quartic in c is (1 + zc)² times
    (ψ₁ − g)(ψ₂ − g) − kc. The state is its least positive root.
    """
    z, k = (mu1 / mu_star) ** 2, lam * psi1 * psi2 / mu_star**2
    one, two = psi1 * z - 1 - z, psi2 * z - 1 - z
    lower = [
        -z * (one + two) - k * z * z,
        one * two - z * (psi1 + psi2) - 2 * k * z,
        psi1 * two + psi2 * one - k,
        psi1 * psi2,
    ]
    companion = np.zeros((len(k), 4, 4))
    companion[:, 0] = -np.stack(lower, 1) / z**2
    companion[:, range(1, 4), range(3)] = 1
    roots = np.linalg.eigvals(companion)
    c = np.where((roots.imag == 0) & (roots.real > 0), roots.real, np.inf).min(1)
    return objective(psi1, psi2, nu, alpha, z * c / (1 + z * c), c)
