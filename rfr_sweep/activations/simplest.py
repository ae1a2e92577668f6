"""The activation of least derivative with given moments: Theorems 7 and 8 of Wang and Bento."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rfr_sweep.activations.moments import read_moments
from rfr_sweep.errors import InputError
from rfr_sweep.numeric import read_number

_LEAST_CORNER = 1e-6  # below it a clipped line is a step, and its moments cancel
_LAST_CORNER = 37.0  # beyond it the normal tail underflows


class Formula(ABC):
    """A function on arrays that prints as its formula."""

    def __call__(self, x: Any) -> Any:
        """JAX and PyTorch arrays stay in their library, which can then differentiate the result."""
        has_library = hasattr(x, "__array_namespace__") or hasattr(x, "__torch_function__")
        if has_library and hasattr(x, "clip") and not isinstance(x, np.ndarray | np.generic):
            return self._values(1.0 * x)  # whole numbers would overflow
        return self._values(np.asarray(x, dtype=np.float64))

    @abstractmethod
    def _values(self, x: Any) -> Any:
        """By arithmetic and the method `clip` alone, which all those libraries have."""

    @abstractmethod
    def _terms(self) -> dict[str, float]:
        """The coefficient of each term. The constant's term is empty."""

    def _digits(self) -> int:
        """How many are printed of each coefficient."""
        return 6

    @property
    def formula(self) -> str:
        """Under NumPy's names it gives an array like `x`, also if it is constant."""
        used = {term: factor for term, factor in self._terms().items() if factor}
        used |= {} if any(used) else {"x": 0.0}
        digits = self._digits()
        products = (_product(f"{factor:.{digits}g}", term) for term, factor in used.items())
        return " + ".join(products).replace("+ -", "- ")

    def __repr__(self) -> str:
        return self.formula


@dataclass(frozen=True, repr=False)
class Quadratic(Formula):
    constant: float
    slope: float
    curvature: float

    def _values(self, x: Any) -> Any:
        return self.constant + self.slope * x + self.curvature * (x * x - 1)

    def _terms(self) -> dict[str, float]:
        return {"": self.constant, "x": self.slope, "(x**2 - 1)": self.curvature}


@dataclass(frozen=True, repr=False)
class _Kinked(Formula):
    constant: float
    slope: float
    corner: float


class SaturatedLinear(_Kinked):
    def _values(self, x: Any) -> Any:
        return self.constant + self.slope * x.clip(-self.corner, self.corner)

    def _terms(self) -> dict[str, float]:
        return {"": self.constant, f"clip(x, {-self.corner:.6g}, {self.corner:.6g})": self.slope}


class ShiftedRelu(_Kinked):
    def _values(self, x: Any) -> Any:
        return self.constant + self.slope * (x - self.corner).clip(0, None)

    def _terms(self) -> dict[str, float]:
        return {"": self.constant, f"maximum(x - {self.corner:.6g}, 0)": self.slope}


def simplest_activation(
    mu1: Any, mu_star: Any, mu0: Any = 0, norm: int = 2, d: Any = None
) -> Formula:
    """The function with these moments whose derivative has the least norm.

    Parameters:
        mu1, mu_star, mu0: the moments, as in `Activation`.
        norm: 2 for the least √Eσ′², which a quadratic has. 1 for the least E|σ′|, which any
            monotone function has: a saturated line where μ₁²/μ★² > 2/(π − 2), else a shifted ReLU.
        d: the dimension of the sphere on which the moments are taken, if they are not Gaussian.

    Returns:
        A function that acts on NumPy, JAX and PyTorch arrays. Its `formula` is its printed form.

    >>> simplest_activation(mu1=1, mu_star=0.5)
    x + 0.353553*(x**2 - 1)
    >>> simplest_activation(mu1=1, mu_star=0.5, norm=1).formula
    '2.47836*clip(x, -0.52943, 0.52943)'
    >>> simplest_activation(mu1=1, mu_star=1, norm=1).formula
    '-0.601964 + 3.89049*maximum(x - 0.652506, 0)'
    >>> simplest_activation(mu1=2, mu_star=0, mu0=1)([0, 1])
    array([1., 3.])

    With `d`, the moments are those of degree 1 and 2 on that sphere, as `optimize` gives them.

    >>> simplest_activation(mu1=1, mu_star=0.5, d=24)
    x + 0.375905*(x**2 - 1)
    """
    mu0, mu1, mu_star = read_moments(mu0, mu1, mu_star)
    if np.ndim(norm) or isinstance(norm, bool) or norm not in (1, 2):
        raise InputError(f"norm must be 1 or 2, not {norm!r}")
    if d is not None:
        if norm == 1:
            raise InputError(
                "with d, the quadratic is the only function of these moments: use norm=2"
            )
        return Quadratic(mu0, mu1, mu_star * _curvature_on_sphere(read_number("d", d)))
    if norm == 2 or mu_star == 0:
        return Quadratic(mu0, mu1, mu_star / math.sqrt(2))
    if abs(mu1) * _relu_nonlinearity(_LAST_CORNER) < mu_star:
        raise InputError(
            f"no activation with mu1 = {mu1:g} and mu_star = {mu_star:g} has the least E|σ′|: "
            "at mu1 = 0 it can be made as small as one likes, but not 0. Use norm=2."
        )
    wanted = mu_star / abs(mu1)
    if wanted < _clip_nonlinearity(_LEAST_CORNER):
        corner = _last_corner_where(lambda q: _clip_nonlinearity(q) > wanted)
        return SaturatedLinear(mu0, mu1 / math.erf(corner / math.sqrt(2)), corner)
    corner = _last_corner_where(lambda q: _relu_nonlinearity(q) < wanted)
    tail, mean, _ = _relu_moments(corner)
    return ShiftedRelu(mu0 - mu1 * (mean / tail), mu1 / tail, corner)


def _curvature_on_sphere(d: float) -> float:
    """The multiple of x² − 1 that has a mean square of 1."""
    if not (d >= 3 and d.is_integer()):
        raise InputError(f"d = {d:g} must be a whole number from 3 up")
    return math.sqrt((d + 2) / (2 * (d - 1)))


def _relu_moments(q: float) -> tuple[float, float, float]:
    """P(Z > q), which is also μ₁, and the mean and mean square of max(Z − q, 0)."""
    tail = math.erfc(q / math.sqrt(2)) / 2
    mean = math.exp(-q * q / 2) / math.sqrt(2 * math.pi) - q * tail
    return tail, mean, tail - q * mean


def _relu_nonlinearity(q: float) -> float:
    """μ★/μ₁ of max(x − q, 0), which grows with q."""
    tail, mean, square = _relu_moments(q)
    return math.sqrt(square - mean * mean - tail * tail) / tail


def _clip_nonlinearity(q: float) -> float:
    """μ★/μ₁ of clip(x, −q, q), which falls with q. It is x less two mirrored, shifted ReLUs."""
    tail, _, square = _relu_moments(q)
    inside = math.erf(q / math.sqrt(2))
    if q < 1e-2:  # the general form loses a factor of q² to cancellation
        core = math.sqrt(2 / math.pi) * q**3 * (1 / 3 - q * q / 10 + q**4 / 56)  # E[Z²; |Z| < q]
        return math.sqrt(core + 2 * q * q * tail - inside * inside) / inside
    return math.sqrt(2 * square - 4 * tail * tail) / inside


def _last_corner_where(holds: Callable[[float], bool]) -> float:
    """Bisection to the last bit. Importing SciPy's root finders takes a thousand times longer."""
    low, high = _LEAST_CORNER, _LAST_CORNER
    while low < (middle := (low + high) / 2) < high:
        low, high = (middle, high) if holds(middle) else (low, middle)
    return low


def _product(number: str, term: str) -> str:
    if not term:
        return number
    return number[:-1] + term if number in ("1", "-1") else f"{number}*{term}"
