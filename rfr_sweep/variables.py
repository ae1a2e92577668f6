"""Every input and output, declared once: domain, dtype, long name and plot label."""

from collections.abc import Container, Mapping
from dataclasses import dataclass
from enum import IntEnum
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Arrays = Mapping[str, NDArray[Any]]  # by the name of the variable


class Phase(IntEnum):
    """Where the minimum lies on its curve. The numbers are part of the store format."""

    NOT_COMPUTED = 0
    LINEAR = 1
    NONLINEAR = 2
    PURELY_NONLINEAR = 3
    UNDEFINED = 4


PHASE_NAMES = tuple(phase.name.lower() for phase in Phase)


@dataclass(frozen=True)
class Domain:
    """An interval of the real line, or the whole numbers in it."""

    low: float
    high: float = inf
    with_low: bool = False
    with_high: bool = False
    whole: bool = False

    def contains(self, values: NDArray[np.float64]) -> NDArray[np.bool_]:
        above = values >= self.low if self.with_low else values > self.low
        below = values <= self.high if self.with_high else values < self.high
        return above & below & (values == np.floor(values)) if self.whole else above & below

    def __str__(self) -> str:
        opening, closing = "[" if self.with_low else "(", "]" if self.with_high else ")"
        interval = f"{opening}{self.low:g}, {self.high:g}{closing}"
        return f"the whole numbers in {interval}" if self.whole else interval


POSITIVE = Domain(0)
NON_NEGATIVE = Domain(0, with_low=True)
POSITIVE_OR_INFINITE = Domain(0, with_high=True)
DIMENSIONS = Domain(3, 1e9, with_low=True, with_high=True, whole=True)  # of a sphere


@dataclass(frozen=True)
class Variable:
    """`symbol` is plain text, and `tex` is the same for Matplotlib's mathtext."""

    long_name: str
    symbol: str
    tex: str

    @property
    def attrs(self) -> dict[str, Any]:
        return {"long_name": self.long_name}


@dataclass(frozen=True)
class Input(Variable):
    domain: Domain = POSITIVE
    words: tuple[str, ...] = ()  # what may stand in place of numbers
    is_labelled: bool = False  # kernels see an index into a list, and users see names
    # Users' own dimensions had this name before it was an input's. In a call that lacks the input,
    # such a dimension is still the user's own.
    is_new: bool = False


class Scaling(IntEnum):
    """How an output follows the target and the noise when they grow together, at a fixed SNR."""

    NONE = 0
    PROPORTIONAL = 1
    LIKE_THE_ERROR = 2  # which also holds F★²
    LIKE_THE_OBJECTIVE = 3


@dataclass(frozen=True)
class Output(Variable):
    dtype: str = "float64"
    categories: tuple[str, ...] = ()  # the name of each value, where 0 is "not computed"
    own_dim: str = ""  # a last dimension, which the task's other outputs lack
    may_be_nan: bool = False  # as a result, so that a NaN does not show a cell to be missing
    is_bound: bool = False  # a proved one, which rounding to fewer digits would make false
    has_alpha: bool = False  # α enters it, even for a given activation
    scaling: Scaling = Scaling.NONE
    shown_range: tuple[float, float] | None = None  # all that matters of it in a picture

    @property
    def attrs(self) -> dict[str, Any]:
        if not self.categories:
            return super().attrs
        return super().attrs | {
            "flag_values": list(range(len(self.categories))),
            "flag_meanings": " ".join(self.categories),
        }


FREE = "free"  # the variance of an activation that may take any scale

_INDEX = Domain(0, with_low=True, whole=True)

# In the order of a Dataset's dimensions.
INPUTS = {
    "psi1": Input("width N/d", "ψ₁", r"$\psi_1$", POSITIVE_OR_INFINITE),
    "ratio": Input("width over data N/n", "ψ₁/ψ₂", r"$\psi_1/\psi_2$", POSITIVE_OR_INFINITE),
    "psi2": Input("amount of data n/d", "ψ₂", r"$\psi_2$", POSITIVE_OR_INFINITE),
    "lam": Input("ridge", "λ", r"$\lambda$", NON_NEGATIVE),
    "snr": Input("signal-to-noise ratio", "SNR", "SNR"),
    "f1": Input("norm of the target's linear part", "F₁", "$F_1$"),
    "tau": Input("standard deviation of the label noise", "τ", r"$\tau$", NON_NEGATIVE),
    "f_star": Input("size of the target's non-linear part", "F★", r"$F_\bigstar$", NON_NEGATIVE),
    "alpha": Input("weight of the sensitivity", "α", r"$\alpha$", Domain(0, 1, True, True)),
    "activation": Input("activation function", "σ", r"$\sigma$", _INDEX, is_labelled=True),
    "d": Input("input dimension", "d", "$d$", Domain(1, 1e9, with_high=True, whole=True)),
    "repeat": Input("independent draw", "repeat", "repeat", _INDEX),
    "variance": Input("variance of the activation", "variance", "variance", words=(FREE,)),
    "f2": Input("size of the target's quadratic part", "F₂", "$F_2$", NON_NEGATIVE),
    "spectrum": Input("spectrum of the covariance", "Σ", r"$\Sigma$", _INDEX, is_labelled=True),
    "capacity": Input("capacity exponent", "capacity", "capacity", NON_NEGATIVE, is_new=True),
    "source": Input("source exponent", "source", "source", Domain(-inf), is_new=True),
    "teacher": Input("teacher", "teacher", "teacher", _INDEX, is_labelled=True, is_new=True),
}

# Two ways to give one thing. A call has one of each pair.
EITHER_OR = (("psi1", "ratio"), ("snr", "f1"))

# Arguments that a spec takes as text, even where they look like a number: a column may be "007".
TEXT_ARGUMENTS = ("target", "drop", "encoding")
# And those that name a file, relative to the spec's folder.
FILE_ARGUMENTS = ("data",)

# Dimensions that only count, so that their spacing means nothing.
COUNTERS = ("repeat", "root", "node")
# Those that run along a curve, each with the output against which the others are drawn.
ABSCISSAS = {"node": "t"}

# The inputs that only weigh or scale the risks, so that all their values share one curve.
SETTING_AXES = ("snr", "f1", "tau", "f_star", "alpha", "f2")


def noise_scales(inputs: Container[str]) -> tuple[str, ...]:
    """At a fixed SNR the target grows with the noise, so τ and F★ only rescale the risks."""
    return ("tau", "f_star") if "snr" in inputs else ()


def psi1_of(inputs: Mapping[str, Any]) -> Any:
    """ψ₁, whether it was given as `psi1` or as `ratio`."""
    return inputs["psi1"] if "psi1" in inputs else inputs["ratio"] * inputs["psi2"]


_DERIVATIVE: dict[str, Any] = {"may_be_nan": True, "has_alpha": True}  # NaN at λ = 0
_OF_ALPHA: dict[str, Any] = {"shown_range": (0, 1)}  # it diverges, but is compared with an α

OUTPUTS = {
    "phase": Output("phase of the optimal activation", "phase", "phase", "int8", PHASE_NAMES),
    "objective": Output(
        "objective (1 - alpha) E + alpha S",
        "O",
        "$O$",
        has_alpha=True,
        scaling=Scaling.LIKE_THE_OBJECTIVE,
    ),
    "test_error": Output("test error", "E", "$E$", scaling=Scaling.LIKE_THE_ERROR),
    "sensitivity": Output("sensitivity", "S", "$S$", scaling=Scaling.PROPORTIONAL),
    "mu1": Output("linear coefficient of the activation", "μ₁", r"$\mu_1$"),
    "mu_star": Output("size of the activation's non-linear part", "μ★", r"$\mu_\bigstar$"),
    "t": Output("share of the linear signal that is fitted", "t", "$t$"),
    "t2": Output("share of the quadratic signal that is fitted", "t₂", "$t_2$"),
    "degree": Output("highest degree of the optimal activation", "degree", "degree", "int8"),
    "shares": Output("share of each degree that is fitted", "tₖ", "$t_k$", own_dim="k"),
    "moments": Output("activation's moments on the sphere", "μₖ", r"$\mu_k$", own_dim="k"),
    "gain": Output(
        "share of the best linear activation's objective that is saved",
        "gain",
        "gain",
        shown_range=(0, 1),
    ),
    "c": Output("degrees of freedom per dimension in the non-linear part", "c", "$c$"),
    "linear_share": Output(
        "linear share of the activation's variance", "μ₁²/v", r"$\mu_1^2/(\mu_1^2+\mu_\bigstar^2)$"
    ),
    "slope": Output(
        "slope of the objective at the linear end", "dO/dt", "$dO/dt$", scaling=Scaling.PROPORTIONAL
    ),
    "curvature": Output(
        "curvature of the objective at the optimum",
        "d²O/dt²",
        "$d^2O/dt^2$",
        scaling=Scaling.PROPORTIONAL,
    ),
    "critical_t": Output(
        "critical points of the objective", "t", "$t$", may_be_nan=True, own_dim="root"
    ),
    "x": Output("root variable of Wang and Bento", "x", "$x$", may_be_nan=True),
    "train_error": Output("training error", "E_train", r"$E_\mathrm{train}$"),
    "weight_norm": Output("squared norm of the weights", "‖a‖²", r"$\|a\|^2$"),
    "gradient_norm": Output("mean squared gradient", "E‖∇f‖²", r"$\mathrm{E}\|\nabla f\|^2$"),
    "d_mu1_sq": Output(
        "derivative in mu1^2", "∂O/∂μ₁²", r"$\partial O/\partial\mu_1^2$", **_DERIVATIVE
    ),
    "d_mu_star_sq": Output(
        "derivative in mu_star^2", "∂O/∂μ★²", r"$\partial O/\partial\mu_\bigstar^2$", **_DERIVATIVE
    ),
    "d_lam": Output(
        "derivative in the ridge", "∂O/∂λ", r"$\partial O/\partial\lambda$", **_DERIVATIVE
    ),
    "bias": Output("bias factor of the test error", "B", "$B$"),
    "variance_term": Output("variance factor of the test error", "V", "$V$"),
    "excess": Output(
        "objective above the optimum of equal variance", "O − O*", "$O-O^*$", has_alpha=True
    ),
    "best_lam": Output("best ridge", "λ*", r"$\lambda^*$"),
    "proved": Output("whether the phase is proved (1 or 0)", "proved", "proved", "int8"),
    "objective_low": Output(
        "lower bound on the least objective", "O_low", r"$O_\mathrm{low}$", is_bound=True
    ),
    "objective_high": Output(
        "upper bound on the least objective", "O_high", r"$O_\mathrm{high}$", is_bound=True
    ),
    "margin": Output("margin to the best other phase", "margin", "margin", is_bound=True),
    "alpha_l": Output("alpha of zero slope at t = 0", "α_L", r"$\alpha_L$", **_OF_ALPHA),
    "alpha_c": Output("alpha at which the two ends tie", "α_C", r"$\alpha_C$", **_OF_ALPHA),
    "alpha_r": Output("alpha of zero slope at the linear end", "α_R", r"$\alpha_R$", **_OF_ALPHA),
    "beta1": Output("max(psi1, psi2) above which O is convex", "β₁", r"$\beta_1$"),
    "beta2": Output("max(psi1, psi2) of zero curvature at t = 0", "β₂", r"$\beta_2$"),
    "beta3": Output("max(psi1, psi2) of zero curvature at the linear end", "β₃", r"$\beta_3$"),
}

OWN_DIMS = frozenset(output.own_dim for output in OUTPUTS.values() if output.own_dim)
# Those of them that have a coordinate, which counts from 1.
NUMBERED_DIMS = {"k": Variable("degree", "k", "$k$")}

CONVENTIONS = {
    "ridge_convention": (
        "The weights a minimise (1/n) sum_j (y_j - f(x_j))^2 + (N lam / d) |a|^2, "
        "and lam = 0 is the limit from above."
    ),
    "sensitivity_convention": (
        "The sensitivity is |E_x grad f(x)|^2. The test error is E (f(x) - f*(x))^2, without "
        "the label noise. The objective is (1 - alpha) test_error + alpha sensitivity."
    ),
    "linear_convention": (
        "At lam = 0 the phase 'linear' is the limit lam -> 0 first and mu_star -> 0 second. "
        "Where min(psi1, psi2) > 1, an exactly linear activation does better than that limit."
    ),
}
