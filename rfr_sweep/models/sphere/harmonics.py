"""The blocks of an activation on the sphere: one for each degree, as far as a point needs them.

Beyond a degree K the rest goes into the tail, as if its tₖ were 0. Each of those is below
μ★² w/ρ_(K+1), and below (ψ − Σ ρ t)/ρ_(K+1), where the sum is over the degrees that are kept.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.activations.moments import ArrayFunction
from rfr_sweep.activations.sphere import mean_slope, multiplicity, sphere_moments
from rfr_sweep.models.blocks import blocks_of, group_of
from rfr_sweep.theory.spectral.state import NULL_EIGENVALUE, Blocks
from rfr_sweep.variables import Floats

DEGREES = (16, 64, 256, 1024)
TOLERANCE = 1e-9  # for the tₖ of a degree that is dropped
_LARGEST_BLOCK = 1e30  # beyond which the next multiplicities may overflow


@lru_cache(2**12)
def mode_counts(d: int, degree: int) -> Floats:
    """B(d, k), for k from 0 to `degree`."""
    return np.array([multiplicity(d, k) for k in range(degree + 1)])


def block_sizes(d: NDArray[Any], degree: int) -> Floats:
    """ρ₁ to ρ_degree, along a further axis."""
    sizes, which = np.unique(d, return_inverse=True)
    rho = np.array([mode_counts(size, degree)[1:] / size for size in sizes.tolist()])
    return rho[which.reshape(np.shape(d))]


@dataclass(frozen=True)
class Truncation:
    """The degrees from 0 on that are kept."""

    e: Floats
    rho: Floats
    kappa: Floats
    rank: float
    tail: float
    next_rho: float

    @cached_property
    def blocks(self) -> Blocks:
        """With a linear target, and a quadratic one."""
        k = np.arange(len(self.e))
        return self.with_signal(k == 1, k == 2)

    def with_signal(self, powers: NDArray[Any], quadratic: Any = 0.0) -> Blocks:
        """The blocks of a target with these powers, from degree 0 on."""
        power = np.pad(powers, (0, len(self.e) - len(powers)))
        group = group_of(
            self.rank, e=self.e, rho=self.rho, power=power, quadratic_power=quadratic,
            test_rho=self.rho, test_power=power,
            gradient_rho=self.kappa, gradient_power=self.kappa * power,
        )  # fmt: skip
        return blocks_of([group], self.tail)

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

    def assigned(self, psi: Any, lam: Any) -> Iterator[tuple[Truncation, NDArray[np.bool_]]]:
        """The truncations that these points need, each with its points."""
        pending = np.ones(np.shape(psi), bool)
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
        counts = mode_counts(self._d, degree + 1)
        rho, k = counts[:-1] / self._d, np.arange(degree + 1)
        e, tail = mu * mu / rho, float(rest[-1])
        if e[1] == 0 and self._slope:  # κ₁ is infinite, and κ₁t₁ is not
            e[1] = NULL_EIGENVALUE / 2 * max(e.max(), tail)
        kappa = (k == 1) * (self._slope**2 / e[1] if e[1] else 0.0)
        rank = counts[:-1][mu != 0].sum() / self._d
        return Truncation(e, rho, kappa, rank, tail, counts[-1] / self._d)
