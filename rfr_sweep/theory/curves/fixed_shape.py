"""The curve  c = q t/s  of one activation, with q = μ★²/μ₁², as its ridge falls from ∞ to 0.

Raising its scale at a fixed ridge traces the same curve. So q = 0 is also the paper's problem
with the scale free, where in its model a linear activation is optimal (Theorems 10 and 11).
"""

from typing import NamedTuple

from rfr_sweep.theory.jit import inlined, sqrt
from rfr_sweep.theory.limits import INFINITESIMAL
from rfr_sweep.theory.optimum import Position
from rfr_sweep.theory.risk import Direction, Factors, State, Widths, margins, widths_of
from rfr_sweep.theory.state import headroom_of


class FixedShape(NamedTuple):
    widths: Widths
    t_end: float
    s_end: float
    q: float
    q_per_s_end: float
    near_end: float  # min(a, b)


@inlined
def fixed_shape_curve(psi1: float, psi2: float, q: float) -> FixedShape:
    """It ends where g = ψ, a quadratic in t and in s, or else at t = 1."""
    widths, headroom = widths_of(psi1, psi2), headroom_of(psi1, psi2)
    u = max(widths.u1, widths.u2)
    qu = q * u
    root = sqrt(headroom * headroom + qu * (qu + 2 * (1 + u)))
    linear = headroom + qu
    s = 2 * qu / (linear + root) if linear > 0 else (root - linear) / (2 * u)
    t = 2 / (1 + u + qu + root) if qu > 0 else min(1.0, psi1, psi2)
    near = 0.0 if qu > 0 else max(headroom, 0.0)
    s += INFINITESIMAL
    return FixedShape(widths, t, s, q, q / s, near + INFINITESIMAL)


@inlined
def fixed_shape_state(curve: FixedShape, position: Position) -> tuple[State, Direction]:
    """The state, and how it moves with t."""
    (u1, u2, gap), (t, y) = curve.widths, position
    s = curve.s_end + y
    per_s = 1 / s
    c, dg = curve.q * t * per_s, 1 + curve.q * per_s * per_s
    near = curve.near_end + max(u1, u2) * y * (1 + curve.q_per_s_end * per_s)
    a, b = margins(curve.widths, near, near + (t + c) * abs(gap))
    return State(t, s, c, a, b), Direction(1.0, dg, 0.0)


@inlined
def without_triple_zero(curve: FixedShape, t: float, slopes: Factors) -> Factors:
    """The slopes, in closed form for a linear activation at ψ₁ = ψ₂ = 1.

    There s, a and b vanish together, and the general slopes of B and SB lose all their digits near
    t = 1. But B = 1/(1 + 2t) and SB = B + 2t − 1.
    """
    triple = (curve.q == 0) & (curve.widths.u1 == 1) & (curve.widths.gap == 0)
    bias = -2 / ((1 + 2 * t) * (1 + 2 * t))
    return Factors(
        bias if triple else slopes.bias,
        slopes.variance,
        -4 * t * (1 + t) * bias if triple else slopes.sensitivity_bias,
        slopes.sensitivity_variance,
    )
