"""The curve  a b = k (c + t/s)  of all activations of one variance v, at one ridge λ = k v."""

from typing import NamedTuple

from rfr_sweep.theory.jit import inlined, sqrt
from rfr_sweep.theory.optimum import Position
from rfr_sweep.theory.risk import Direction, State, Widths, margins, shorthands
from rfr_sweep.theory.state import Equation, state_at


class FixedVariance(NamedTuple):
    widths: Widths
    t_end: float
    s_end: float
    k: float
    k_per_s_end: float
    m_end: float


@inlined
def fixed_variance_curve(linear: Equation, w: float) -> FixedVariance:
    """From the linear activation at the curve's end, and the root of its state equation."""
    end = state_at(linear, w)
    _, m, _ = shorthands(linear.widths, end)
    return FixedVariance(linear.widths, end.t, end.s, linear.ridge, linear.ridge / end.s, m)


@inlined
def fixed_variance_state(curve: FixedVariance, position: Position) -> tuple[State, Direction]:
    """The state, and how it moves with t. c solves a quadratic whose discriminant is (m + k)²."""
    (u1, u2, gap), k, (t, y) = curve.widths, curve.k, position
    s, uu = curve.s_end + y, u1 * u2
    per_s = 1 / s
    odds = t * per_s
    spread = gap * gap + 2 * k * (u1 + u2 + 2 * uu * t * odds)
    root = sqrt(spread + k * k)
    midway_m = curve.m_end + y * uu
    c = 2 * y * (midway_m + curve.k_per_s_end * per_s) / (midway_m + y * uu + k + root)
    # max(a, b), from m = a u₂ + b u₁ = spread/(root + k) and |a − b| = g |gap|
    divisor = (u1 + u2 if uu > 0 else 1.0) * (root + k)  # a complex division by 0 would raise
    far = (spread + (t + c) * abs(gap) * min(u1, u2) * (root + k)) / divisor
    far = far if uu > 0 else 1.0
    a, b = margins(curve.widths, k * (c + odds) / far, far)
    dg = -k * odds * (1 + per_s) / root
    return State(t, s, c, a, b), Direction(1.0, dg, t * s * (dg - 1) - c)
