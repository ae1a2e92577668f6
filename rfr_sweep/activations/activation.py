"""An activation as the theory sees it: three moments, and the function if there is one."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

from rfr_sweep.activations.elementwise import Elementwise
from rfr_sweep.activations.moments import ArrayFunction, Moments, read_moments
from rfr_sweep.activations.named import look_up
from rfr_sweep.activations.simplest import Formula, simplest_activation
from rfr_sweep.errors import InputError
from rfr_sweep.numeric import read_number
from rfr_sweep.variables import Floats


class FunctionShape(Protocol):
    """What a function has beyond its moments."""

    @property
    def function(self) -> ArrayFunction: ...
    @property
    def derivative_norm1(self) -> float: ...
    @property
    def derivative_norm2(self) -> float: ...


@dataclass(frozen=True)
class _Shape:
    function: ArrayFunction
    derivative_norm1: float
    derivative_norm2: float


@dataclass(frozen=True)
class Scaled:
    function: ArrayFunction
    factor: float

    def __call__(self, x: Floats) -> Floats:
        return self.factor * self.function(x)


@dataclass(frozen=True)
class Activation:
    """With Z standard normal, μ₀ = Eσ(Z), μ₁ = E Zσ(Z) and μ★² = Eσ(Z)² − μ₀² − μ₁².

    Make one from its moments, with `Activation.named` or with `Activation.from_function`.

    Parameters:
        mu1: μ₁, the coefficient of its linear part.
        mu_star: μ★, the root mean square of its non-linear part.
        mu0: μ₀, its mean.
        name: its label in results. By default the moments are spelled out.

    >>> Activation(mu1=0.6, mu_star=0.8).variance
    1.0
    >>> relu = Activation.named("relu")
    >>> relu.mu1, round(relu.variance, 3)
    (0.5, 0.341)
    """

    mu1: float
    mu_star: float
    mu0: float = 0.0
    name: str = ""
    _shape: FunctionShape | None = field(default=None, repr=False, kw_only=True)

    def __post_init__(self) -> None:
        if not isinstance(self.name, str | None):
            raise InputError(f"an activation's name must be text, not {self.name!r}")
        mu0, mu1, mu_star = read_moments(self.mu0, self.mu1, self.mu_star)
        name = self.name or f"mu1={mu1:.6g}, mu_star={mu_star:.6g}" + f", mu0={mu0:.6g}" * bool(mu0)
        vars(self).update(mu0=mu0, mu1=mu1, mu_star=mu_star, name=name)

    @classmethod
    def named(cls, name: str) -> "Activation":
        """One of the common activations, in any letter case.

        Parameters:
            name: such as "relu", "tanh" or "gelu". An unknown one is refused with the whole list.

        Returns:
            The `Activation`, with its function.
        """
        return with_function(*look_up(name))

    @classmethod
    def from_function(cls, function: Callable[[Any], Any], name: str | None = None) -> "Activation":
        """Measure a function of arrays, or of one float, to 1e-10. It may have kinks and jumps.

        A spike narrower than 0.0015 can fall between the samples.

        Parameters:
            function: σ, which acts on each number by itself.
            name: its label in results. By default it is the function's own name.

        Returns:
            The `Activation`, with its measured moments and the function.

        >>> step = Activation.from_function(lambda x: x > 0.3)
        >>> round(step.mu1, 10), step.derivative_norm2
        (0.3813878155, inf)
        >>> Activation.from_function(lambda x: 3 * x + 1).mu_star
        0.0
        """
        from rfr_sweep.activations.quadrature import measure

        if not callable(function):
            raise InputError(f"from_function needs a function, not {function!r}")
        name = name or _name_of(function)
        try:
            elementwise = Elementwise.of(function)
            return with_function(name, elementwise, measure(elementwise))
        except InputError as error:
            raise InputError(f"{name!r} cannot be an activation: {error}") from error.__cause__

    @property
    def variance(self) -> float:
        """μ₁² + μ★², the variance of σ(Z)."""
        return self.mu1 * self.mu1 + self.mu_star * self.mu_star

    @property
    def function(self) -> ArrayFunction | None:
        """σ on arrays, or None if only the moments were given."""
        return self._shape.function if self._shape else None

    @property
    def realisation(self) -> ArrayFunction:
        """σ on arrays: `function`, or else the quadratic with these moments."""
        if self._shape:
            return self._shape.function
        return simplest_activation(self.mu1, self.mu_star, self.mu0)

    @property
    def derivative_norm1(self) -> float:
        """E|σ′(Z)| of the realisation. A jump counts with its height."""
        if self._shape:
            return self._shape.derivative_norm1
        if self.mu_star == 0:
            return abs(self.mu1)
        z = self.mu1 / (2 * self.mu_star)  # σ′(Z) is normal, with mean μ₁ and variance 2μ★²
        return self.mu1 * math.erf(z) + 2 * self.mu_star * math.exp(-z * z) / math.sqrt(math.pi)

    @property
    def derivative_norm2(self) -> float:
        """√Eσ′(Z)² of the realisation. A jump makes it infinite."""
        if self._shape:
            return self._shape.derivative_norm2
        return math.hypot(self.mu1, self.mu_star, self.mu_star)

    def scaled_to(self, variance: float) -> "Activation":
        """The positive multiple of this activation that has the given variance.

        Parameters:
            variance: the μ₁² + μ★² that it is to have.

        Returns:
            A new `Activation`.

        >>> round(Activation.named("relu").scaled_to(1).mu1, 4)
        0.8564
        """
        variance = read_number("variance", variance)
        if variance <= 0:
            raise InputError(f"variance must be positive, not {variance!r}")
        if self.mu1 == self.mu_star == 0:
            raise InputError(f"{self.name!r} is constant, so no multiple of it has a variance")
        return multiple_of(self, math.sqrt(variance) / math.hypot(self.mu1, self.mu_star))


def with_function(name: str, function: ArrayFunction, moments: Moments) -> Activation:
    shape = _Shape(function, moments.derivative_norm1, moments.derivative_norm2)
    return Activation(moments.mu1, moments.mu_star, moments.mu0, name, _shape=shape)


def multiple_of(original: Activation, factor: float) -> Activation:
    moments = Moments(*(factor * getattr(original, name) for name in Moments._fields))
    if original.function:
        return with_function(original.name, Scaled(original.function, factor), moments)
    is_unnamed = original == Activation(original.mu1, original.mu_star, original.mu0)
    name = "" if is_unnamed else original.name
    return Activation(moments.mu1, moments.mu_star, moments.mu0, name)


def _name_of(function: Callable[[Any], Any]) -> str:
    if isinstance(function, Formula):
        return function.formula
    function = getattr(function, "func", function)  # a functools.partial
    return str(getattr(function, "__name__", type(function).__name__)).strip("<>")


# Pickles of earlier versions name it so.
_Scaled = Scaled
