"""The common activations, by name.

Their moments are tabulated, correctly rounded, and the tests derive them again with mpmath. A
quadrature's last bit would depend on the CPU, and a store must resume on any machine.
"""

from math import inf, sqrt

import numpy as np

from rfr_sweep.activations.moments import ArrayFunction, Moments
from rfr_sweep.text import choice
from rfr_sweep.variables import Floats


def linear(x: Floats) -> Floats:
    return np.multiply(x, 1.0)


def relu(x: Floats) -> Floats:
    return np.maximum(x, 0.0)


def leaky_relu(x: Floats) -> Floats:
    return np.maximum(x, np.multiply(x, 0.01))


def elu(x: Floats) -> Floats:
    return relu(x) + np.expm1(np.minimum(x, 0.0))


def gelu(x: Floats) -> Floats:
    return x * (1 + erf(np.divide(x, sqrt(2)))) / 2


def silu(x: Floats) -> Floats:
    return x * sigmoid(x)


def softplus(x: Floats) -> Floats:
    return np.logaddexp(x, 0.0)


def sigmoid(x: Floats) -> Floats:
    return (1 + np.tanh(np.divide(x, 2))) / 2


def erf(x: Floats) -> Floats:
    from scipy import special

    return special.erf(x)


def step(x: Floats) -> Floats:
    return np.heaviside(x, 0.0)


# fmt: off
_TABLE: dict[str, tuple[ArrayFunction, Moments]] = {
    # μ₀, μ₁ and μ★, and then E|σ′| and √Eσ′²
    "linear": (linear, Moments(0.0, 1.0, 0.0, 1.0, 1.0)),
    "relu": (relu, Moments(0.3989422804014327, 0.5, 0.3014051374945435, 0.5, 0.7071067811865476)),
    "leaky_relu": (leaky_relu, Moments(0.3949528575974183, 0.505, 0.298391086119598,
                                       0.505, 0.7071421356417675)),
    "elu": (elu, Moments(0.16052057226655606, 0.7615782918651234, 0.19793198006371326,
                         0.7615782918651234, 0.817375067654483)),
    "gelu": (gelu, Moments(0.28209479177387814, 0.5, 0.30926365939817596,
                           0.5393242135077346, 0.6751672871587361)),
    "silu": (silu, Moments(0.20662096414190703, 0.5, 0.2511638847334961,
                           0.5116394065015483, 0.6160213889410248)),
    "softplus": (softplus, Moments(0.8060591833474398, 0.5, 0.14667822537977043,
                                   0.5, 0.5416447506051295)),
    "tanh": (np.tanh, Moments(0.0, 0.6057055096021589, 0.16557574108374165,
                              0.6057055096021589, 0.681471131045379)),
    "sigmoid": (sigmoid, Moments(0.5, 0.20662096414190703, 0.02620711802472239,
                                 0.20662096414190703, 0.21174569972066581)),
    "erf": (erf, Moments(0.0, 0.6514700158705599, 0.2003643501702646,
                         0.6514700158705599, 0.7545926283324942)),
    "abs": (np.abs, Moments(0.7978845608028654, 0.0, 0.602810274989087, 1.0, 1.0)),
    "sign": (np.sign, Moments(0.0, 0.7978845608028654, 0.602810274989087, 0.7978845608028654, inf)),
    "step": (step, Moments(0.5, 0.3989422804014327, 0.3014051374945435, 0.3989422804014327, inf)),
    "sin": (np.sin, Moments(0.0, 0.6065306597126334, 0.25387579091014434,
                            0.6940293761076427, 0.7534372181000262)),
    "quadratic": (np.square, Moments(1.0, 0.0, 1.4142135623730951, 1.5957691216057308, 2.0)),
}
# fmt: on

NAMES = tuple(_TABLE)


def look_up(name: str) -> tuple[str, ArrayFunction, Moments]:
    """The standard spelling of a name, its function and its moments."""
    key = choice("activation", name, NAMES)
    return key, *_TABLE[key]
