"""The state equation: the quartic in w that gives the state of an activation and a ridge.

It is solved as  near(w) + g(w)/ψ = 1,  where near = min(a, b) follows from a b = λ w and from
|a − b| = g |u₂ − u₁|. Each step replaces near(w), which is concave, by its tangent and solves the
rest exactly. So the steps rise to the root from below, and t may saturate in a single one.
"""

from math import sqrt
from typing import NamedTuple

from rfr_sweep.theory.jit import called, inlined
from rfr_sweep.theory.limits import bounded_ridge
from rfr_sweep.theory.risk import State, Widths, margins, widths_of

MOST_STEPS = 40
_LAST_STEP = 1e-8  # convergence is quadratic, so the error after such a step is below rounding


class Model(NamedTuple):
    """An activation of unit variance and a ridge, at given widths."""

    widths: Widths
    headroom: float  # 1 − 1/min(ψ₁, ψ₂)
    mu1_sq: float
    mu_star_sq: float
    ridge: float


class Line(NamedTuple):
    intercept: float
    gradient: float


class Estimate(NamedTuple):
    w: float
    pending: int  # 1 until it has converged


@inlined
def headroom_of(psi1: float, psi2: float) -> float:
    psi = min(psi1, psi2)
    return (psi - 1) / psi if psi < 2 else 1 - 1 / psi


@inlined
def model_of(psi1: float, psi2: float, mu1_sq: float, mu_star_sq: float, ridge: float) -> Model:
    widths = widths_of(psi1, psi2)
    return Model(widths, headroom_of(psi1, psi2), mu1_sq, mu_star_sq, bounded_ridge(ridge))


@inlined
def linear_model(psi1: float, psi2: float, ridge: float) -> Model:
    return model_of(psi1, psi2, 1.0, 0.0, ridge)


@inlined
def _far_margin(model: Model, g: float, w: float) -> tuple[float, float]:
    """max(a, b) and a + b."""
    difference = g * abs(model.widths.gap)
    total = sqrt(difference * difference + 4 * model.ridge * w)
    return (difference + total) / 2, total


@inlined
def _fit(model: Model, w: float) -> tuple[float, float, float]:
    """t, s and c."""
    s = 1 / (1 + model.mu1_sq * w)
    return model.mu1_sq * w * s, s, model.mu_star_sq * w


@inlined
def state_at(model: Model, w: float) -> State:
    t, s, c = _fit(model, w)
    far, _ = _far_margin(model, t + c, w)
    a, b = margins(model.widths, model.ridge * w / far, far)
    return State(t, s, c, a, b)


@inlined
def _solve_with_line(model: Model, line: Line) -> float:
    """The w for which  line(w) + g(w)/ψ = 1."""
    growth = line.gradient + max(model.widths.u1, model.widths.u2) * model.mu_star_sq
    square, constant = growth * model.mu1_sq, 1 - line.intercept
    linear = growth - model.mu1_sq * (model.headroom - line.intercept)
    half_sum = (abs(linear) + sqrt(linear * linear + 4 * square * constant)) / 2
    return (constant if linear > 0 else half_sum) / (half_sum if linear > 0 else square)


@inlined
def first_estimate(model: Model) -> Estimate:
    """Takes max(a, b) for 1, which is exact when a width is infinite."""
    return Estimate(_solve_with_line(model, Line(0.0, model.ridge)), 1)


@inlined
def tangent_at(model: Model, w: float) -> Line:
    """The tangent of near(w)."""
    gap = abs(model.widths.gap)
    t, s, c = _fit(model, w)
    far, total = _far_margin(model, t + c, w)
    rate = model.ridge / (far * total)
    near = rate * w * total
    return Line(rate * w * (near + gap * (c + t * s)), rate * (near + gap * t * t))


@inlined
def improved(model: Model, estimate: Estimate, tangent: Line) -> Estimate:
    better = _solve_with_line(model, tangent)
    pending = estimate.pending & int(abs(better - estimate.w) > _LAST_STEP * estimate.w)
    return Estimate(better if estimate.pending else estimate.w, pending)


@called
def solve_from(model: Model, estimate: Estimate, most_steps: int) -> float:
    for _ in range(most_steps):
        estimate = improved(model, estimate, tangent_at(model, estimate.w))
        if not estimate.pending:
            break
    return estimate.w


@inlined
def solve(model: Model) -> float:
    """The root w."""
    return solve_from(model, first_estimate(model), MOST_STEPS)
