"""An activation on the sphere of radius √d: its moments in the Gegenbauer polynomials.

u is one coordinate of a uniform point, so it has mean 0 and variance 1. The polynomials
qₖ(u) = √B(d, k) Qₖ(u/√d) are orthonormal, and become Hermite's as d → ∞.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial import Polynomial
from numpy.typing import ArrayLike

from rfr_sweep.activations.moments import ArrayFunction
from rfr_sweep.activations.panels import sample
from rfr_sweep.activations.quadrature import rough_edges
from rfr_sweep.activations.simplest import Formula
from rfr_sweep.variables import Floats

_NODES = 12  # in a panel
_LEAST_PANELS = 48
_REACH = 12.0  # in u, for a constant. The root of the density is below 1e-15 there.
_VALUES_AT_ONCE = 2**16


class SphereMoments(NamedTuple):
    """Of σ(R u/√d). Each array has the shape of the radii R, and then an axis for the degree."""

    mu: Floats  # μₖ = E σ qₖ
    rest: Floats  # the mean square of σ less its degrees up to k

    @property
    def mean_square(self) -> Floats:
        """E σ², with no axis for the degree."""
        return self.mu[..., 0] ** 2 + self.rest[..., 0]


def multiplicity(d: int, k: int) -> float:
    """B(d, k): the number of spherical harmonics of degree k in d ≥ 2 dimensions.

    >>> [multiplicity(3, k) for k in range(4)]
    [1.0, 3.0, 5.0, 7.0]
    """
    return float(math.comb(d + k - 1, k) - (math.comb(d + k - 3, k - 2) if k > 1 else 0))


def gegenbauer(d: int, x: Any, degree: int) -> Iterator[Any]:
    """Q₀(x) to Q_degree(x), for cosines x or a Polynomial. Each has Qₖ(1) = 1.

    >>> [float(q) for q in gegenbauer(3, np.array(0.5), 2)]
    [1.0, 0.5, -0.125]
    """
    before, now = x**0, x
    yield before
    for k in range(1, degree + 1):
        yield now
        if k < degree:
            before, now = now, (2 * k + d - 2) / (k + d - 2) * x * now - k / (k + d - 2) * before


def basis(d: int, u: Any, degree: int) -> Iterator[Any]:
    """q₁(u) to q_degree(u)."""
    for k, polynomial in enumerate(gegenbauer(d, u / math.sqrt(d), degree)):
        if k:
            yield math.sqrt(multiplicity(d, k)) * polynomial


@lru_cache(256)
def powers_of_basis(d: int, degree: int) -> Floats:
    """A row for each of q₁ to q_degree, with its coefficients of u⁰ to u^degree."""
    rows = (q.coef for q in basis(d, Polynomial([0, 1]), degree))
    return np.array([np.pad(row, (0, degree + 1 - len(row))) for row in rows])


@lru_cache(256)
def _moments_of_powers(d: int, degree: int) -> Floats:
    """A row for each of u⁰ to u^degree, with its moments from degree 0 up. None is negative."""
    return np.linalg.inv(np.vstack([np.eye(1, degree + 1), powers_of_basis(d, degree)]))


@dataclass(frozen=True, repr=False)
class SpherePolynomial(Formula):
    """Σ μₖ qₖ. On its own sphere, its moments and its mean slope take no quadrature."""

    d: int
    moments: tuple[float, ...]  # from degree 1 up

    def _values(self, x: Any) -> Any:
        terms = zip(self.moments, basis(self.d, x, len(self.moments)), strict=True)
        return sum(mu * q for mu, q in terms)

    def _coefficients(self) -> Floats:
        return np.einsum("k,kj", self.moments, powers_of_basis(self.d, len(self.moments)))

    def _terms(self) -> dict[str, float]:
        powers = ("", "x", *(f"x**{k}" for k in range(2, len(self.moments) + 1)))
        return dict(zip(powers, self._coefficients().tolist(), strict=True))

    def _digits(self) -> int:
        """More where the terms cancel, so that each moment keeps four, and no degree is added."""
        sizes = np.abs([0, *self.moments])
        if not sizes.any():
            return super()._digits()
        terms = np.abs(self._coefficients()) @ _moments_of_powers(self.d, len(self.moments))
        lost = np.log10(np.max(terms / np.maximum(sizes, sizes[sizes > 0].min())))
        return int(np.clip(np.ceil(4 + lost), super()._digits(), 17))

    def moments_up_to(self, degree: int) -> SphereMoments:
        mu = np.array([0, *self.moments, *[0] * (degree + 1)], float)
        from_each_degree = np.cumsum(mu[::-1] ** 2)[::-1]
        return SphereMoments(mu[: degree + 1], from_each_degree[1 : degree + 2])

    def mean_slope(self) -> float:
        """The derivative of an odd Qₖ has the mean (d − 2)/C(d + k − 3, k), and an even one's 0."""
        d = self.d
        return sum(
            mu * math.sqrt(multiplicity(d, k) / d) * (d - 2) / math.comb(d + k - 3, k)
            for k, mu in enumerate(self.moments, 1)
            if k % 2
        )


def sphere_moments(
    function: ArrayFunction, d: int, degree: int, radii: ArrayLike | None = None
) -> SphereMoments:
    """The moments of σ(R u/√d) up to `degree`. R is √d by default. σ may have kinks and jumps.

    Those that are below the function's own rounding are exactly 0.

    >>> moments = sphere_moments(np.abs, 3, 2)
    >>> moments.mu.round(4).tolist(), float(moments.mean_square.round(12))
    ([0.866, 0.0, 0.4841], 1.0)
    """
    if isinstance(function, SpherePolynomial) and function.d == d and radii is None:
        return function.moments_up_to(degree)
    radii = np.asarray(math.sqrt(d) if radii is None else radii, dtype=np.float64)
    grid = _even_angles(d, degree)
    edges, noise = rough_edges(function, float(radii.max()) * math.sin(grid[-1]))
    step = max(_VALUES_AT_ONCE // (_NODES * (len(grid) + len(edges))), 1)
    parts = []
    for start in range(0, radii.size, step):
        some = radii.reshape(-1, 1)[start : start + step]
        x, weights = _rule(d, grid, edges, some)
        parts.append(_project(sample(function, some * x), d, x, weights, degree))
    mu, rest = (np.concatenate(part).reshape(*radii.shape, -1) for part in zip(*parts, strict=True))
    floor = (30 * noise) ** 2 * SphereMoments(mu, rest).mean_square[..., None]
    return SphereMoments(np.where(mu * mu > floor, mu, 0), np.where(rest > floor, rest, 0))


def mean_slope(function: ArrayFunction, d: int) -> float:
    """E σ′(u) for d ≥ 3. It is taken by parts, so a jump counts with its height.

    >>> round(mean_slope(np.tanh, 12), 4)
    0.5909
    """
    if isinstance(function, SpherePolynomial) and function.d == d:
        return function.mean_slope()
    radius = math.sqrt(d)
    if d == 3:  # u is uniform
        low, high = sample(function, np.array([-radius, radius]))
        return float(high - low) / (2 * radius)
    grid = _even_angles(d, 1)
    edges, noise = rough_edges(function, radius * math.sin(grid[-1]))
    x, weights = _rule(d, grid, edges, np.array([[radius]]))
    terms = weights * sample(function, radius * x) * x / (1 - x * x) * ((d - 3) / radius)
    return float(terms.sum()) if abs(terms.sum()) > 300 * noise * np.abs(terms).sum() else 0.0


def _even_angles(d: int, degree: int) -> Floats:
    """Edges in φ = arcsin(u/√d), whose density cos^(d − 2) φ is smooth at the poles too."""
    reach = min(math.pi / 2, (_REACH + math.sqrt(degree)) / math.sqrt(d))
    return np.linspace(-reach, reach, max(_LEAST_PANELS, 2 * degree) + 1)


def _rule(d: int, grid: Floats, edges: Floats, radii: Floats) -> tuple[Floats, Floats]:
    """Nodes u/√d and their weights, a row for each radius, with a panel's end at every edge."""
    sines = np.clip(edges / np.where(radii > 0, radii, 1), -1, 1)
    own = np.clip(np.arcsin(sines), grid[0], grid[-1])
    angles = np.sort(np.hstack([np.tile(grid, (len(radii), 1)), own]))[..., None]
    nodes, weights = np.polynomial.legendre.leggauss(_NODES)
    widths = np.diff(angles, axis=1)
    x = np.sin(angles[:, :-1] + widths * (nodes + 1) / 2).reshape(len(radii), -1)
    x = np.clip(x, -1 + 2.0**-53, 1 - 2.0**-53)
    mass = (widths * weights).reshape(x.shape) * np.exp((d - 2) / 2 * np.log1p(-x * x))
    return x, mass / mass.sum(axis=1, keepdims=True)


def _project(
    rest: Floats, d: int, x: Floats, weights: Floats, degree: int
) -> tuple[Floats, Floats]:
    """Each moment from what those before leave over, so that a small rest keeps its digits."""
    moments, squares = [], []
    for k, polynomial in enumerate(gegenbauer(d, x, degree)):
        norm = math.sqrt(multiplicity(d, k))
        moments.append(norm * np.einsum("ij,ij,ij->i", weights, polynomial, rest))
        rest = rest - (norm * moments[-1])[:, None] * polynomial
        squares.append(np.einsum("ij,ij,ij->i", weights, rest, rest))
    return np.column_stack(moments), np.column_stack(squares)
