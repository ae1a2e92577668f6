"""The risks of a trained model and their derivatives: one formula for every regime.

The letters are those of docs/theory.md. Sums have terms of one sign wherever the quantity has,
so results keep the relative precision of s, c, a and b, however small those are.
"""

from typing import NamedTuple

from rfr_sweep.theory.jit import inlined


class Widths(NamedTuple):
    u1: float  # 1/ψ₁
    u2: float  # 1/ψ₂
    gap: float  # u₂ − u₁, positive for an over-parameterised model


class State(NamedTuple):
    t: float
    s: float  # 1 − t
    c: float
    a: float  # 1 − (t + c) u₁
    b: float  # 1 − (t + c) u₂


class Direction(NamedTuple):
    """A move of the state. Any two fields fix the third, but only by a subtraction."""

    dt: float
    dg: float
    skew: float  # t s dc − c dt, which is 0 for a move that keeps the activation's shape


class Factors(NamedTuple):
    """B, V, SB and SV, or any linear image of them, such as their slopes."""

    bias: float
    variance: float
    sensitivity_bias: float
    sensitivity_variance: float


class Weights(NamedTuple):
    nu: float  # 1/SNR
    alpha: float


@inlined
def widths_of(psi1: float, psi2: float) -> Widths:
    """The reciprocal widths, and their difference without cancellation."""
    u1, u2 = 1 / psi1, 1 / psi2
    both_finite = u1 > 0 and u2 > 0
    return Widths(u1, u2, (psi1 - psi2) * max(u1, u2) * min(u1, u2) if both_finite else u2 - u1)


@inlined
def margins(widths: Widths, near: float, far: float) -> tuple[float, float]:
    """(a, b), from the smaller and the larger of them."""
    return (far, near) if widths.gap > 0 else (near, far)


@inlined
def shorthands(widths: Widths, state: State) -> tuple[float, float, float]:
    """h, m and 1/Δ."""
    h = state.c + state.t * state.s
    m = state.a * widths.u2 + state.b * widths.u1
    return h, m, 1 / (state.a * state.b + m * h)


@inlined
def _sensitivity_excess(widths: Widths, state: State) -> float:
    """SB − t²."""
    h, m, inverse = shorthands(widths, state)
    ts = state.t * state.s
    return ts * (h * (widths.u1 * widths.u2) + m * ts) * inverse


@inlined
def risk_factors(widths: Widths, state: State) -> Factors:
    """B, V, SB and SV in a state."""
    u1, u2, _ = widths
    t, s, c, a, _ = state
    h, _, inverse = shorthands(widths, state)
    return Factors(
        s * (s + c * t * u1) * inverse,
        u2 * ((t + c) * (h * u1) + a * t * t) * inverse,
        t * t + _sensitivity_excess(widths, state),
        u2 * t * (h * u1 + a * t) * inverse,
    )


@inlined
def factor_slopes(widths: Widths, state: State, direction: Direction) -> Factors:
    """The derivatives of `risk_factors`, with the terms that the quotient rule cancels removed."""
    u1, u2, _ = widths
    t, s, c, a, b = state
    dt, dg, skew = direction
    h, m, inverse = shorthands(widths, state)
    bias, variance, _, sensitivity_variance = risk_factors(widths, state)
    excess = _sensitivity_excess(widths, state)
    ts, uu, tilt = t * s, u1 * u2, s - t
    t2 = 2 * t * inverse
    bias_t = -2 * s * a * (b + a * (c * u2)) * inverse
    excess_t = tilt * (h * uu + 2 * m * ts) + 2 * t * (m * excess - ts * uu)
    spread_t = h * u1 + t2 * a * (a + b * (u1 * c))
    dg_uu, h2 = dg * uu, 2 * h
    return Factors(
        (bias_t * dt + u1 * skew + h2 * bias * dg_uu) * inverse,
        (u2 * t2 * a * a * dt + h2 * (1 + variance) * dg_uu) * inverse,
        2 * t * dt + (excess_t * dt + (ts * (1 - 2 * ts) + h2 * excess) * dg_uu) * inverse,
        (u2 * spread_t * dt + (ts + h2 * sensitivity_variance) * dg_uu) * inverse,
    )


@inlined
def error_of(factors: Factors, weights: Weights) -> float:
    """The test error, less F★², in units of F₁²."""
    return factors.bias + weights.nu * factors.variance


@inlined
def sensitivity_of(factors: Factors, weights: Weights) -> float:
    """The sensitivity, in units of F₁²."""
    return factors.sensitivity_bias + weights.nu * factors.sensitivity_variance


@inlined
def objective_of(factors: Factors, weights: Weights) -> float:
    """(1 − α) error + α sensitivity, in the units of both."""
    alpha = weights.alpha
    return (1 - alpha) * error_of(factors, weights) + alpha * sensitivity_of(factors, weights)


@inlined
def size_of_terms(factors: Factors, weights: Weights) -> float:
    """What the rounding error of `objective_of` is proportional to."""
    b, v, sb, sv = factors
    return objective_of(Factors(abs(b), abs(v), abs(sb), abs(sv)), weights)
