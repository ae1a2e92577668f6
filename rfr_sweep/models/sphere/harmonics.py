"""The blocks of an activation on the sphere: one for each degree, as far as a point needs them.

Beyond a degree K the rest goes into the tail, as if its tₖ were 0. Each of those is below
μ★² w/ρ_(K+1), and below (ψ − Σ ρ t)/ρ_(K+1), where the sum is over the degrees that are kept.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.activations.moments import ArrayFunction
from rfr_sweep.activations.sphere import mean_slope, multiplicity, sphere_moments
from rfr_sweep.models.blocks import blocks_of, group_of
from rfr_sweep.theory.spectral.state import NULL_EIGENVALUE, Blocks

DEGREES = (16, 64, 256, 1024)
TOLERANCE = 1e-9  # for the tₖ of a degree that is dropped
_LARGEST_BLOCK = 1e30  # beyond which the next multiplicities may overflow


@dataclass(frozen=True)
class Truncation:
    blocks: Blocks
    next_rho: float

    def suffices(self, psi: Any, lam: Any, tolerance: float = TOLERANCE) -> Any:
        """Where the tₖ of every dropped degree is below the tolerance, or has no effect."""
        (e, rho), tail = self.blocks.table.T[:2], self.blocks.tail
        if tail == 0:
            return np.ones(np.shape(psi), bool)
        w = tolerance * self.next_rho / tail
        most_psi = np.sum(rho * e * w / (1 + e * w)) + tolerance * self.next_rho
        return (psi <= most_psi) | (lam >= self.blocks.unit / w) | (psi == np.inf)


class Harmonics:
    """One function on one sphere. Each truncation is computed when a point first needs it."""

    def __init__(self, function: ArrayFunction, d: int) -> None:
        self._function, self._d = function, d
        self._known: dict[int, Truncation] = {}

    def assigned(
        self, psi: Any, lam: Any, pending: NDArray[np.bool_]
    ) -> Iterator[tuple[Truncation, NDArray[np.bool_]]]:
        """The truncations that the `pending` points need, each with its points."""
        for degree in DEGREES:
            if degree not in self._known:
                self._known[degree] = self._truncation(degree)
            level = self._known[degree]
            is_last = degree == DEGREES[-1] or level.next_rho > _LARGEST_BLOCK
            if (served := pending & (is_last | level.suffices(psi, lam))).any():
                yield level, served
            if not (pending := pending & ~served).any():
                return

    @cached_property
    def _slope(self) -> float:
        return mean_slope(self._function, self._d)

    def _truncation(self, degree: int) -> Truncation:
        mu, rest = sphere_moments(self._function, self._d, degree)
        counts = np.array([multiplicity(self._d, k) for k in range(degree + 2)])
        rho, k = counts[:-1] / self._d, np.arange(degree + 1)
        e, tail = mu * mu / rho, float(rest[-1])
        if e[1] == 0 and self._slope:  # κ₁ is infinite, and κ₁t₁ is not
            e[1] = NULL_EIGENVALUE / 2 * max(e.max(), tail)
        kappa = (k == 1) * (self._slope**2 / e[1] if e[1] else 0.0)
        group = group_of(
            counts[:-1][mu != 0].sum() / self._d,
            e=e, rho=rho, power=k == 1, quadratic_power=k == 2,
            test_rho=rho, test_power=k == 1, gradient_rho=kappa, gradient_power=kappa,
        )  # fmt: skip
        return Truncation(blocks_of([group], tail), counts[-1] / self._d)
