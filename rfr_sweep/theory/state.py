"""The state equation: the quartic in w that gives the state of an activation and a ridge.

It is solved as  near(w) + g(w)/ψ = 1,  where near = min(a, b) follows from a b = λ w and from
|a − b| = g |u₂ − u₁|. Each step replaces near(w), which is concave, by its tangent and solves the
rest exactly. So the steps rise to the root from below, and t may saturate in a single one.
"""

from typing import NamedTuple

from rfr_sweep.theory.jit import called, inlined, sqrt
from rfr_sweep.theory.limits import bounded_ridge
from rfr_sweep.theory.risk import State, Widths, margins, widths_of

MOST_STEPS = 40
_LAST_STEP = 1e-8  # convergence is quadratic, so the error after such a step is below rounding


class Equation(NamedTuple):
    """An activation of unit variance and a ridge, at given widths."""

    widths: Widths
    headroom: float  # 1 − 1/min(ψ₁, ψ₂)
    mu1_sq: float
    mu_star_sq: float
    ridge: float


class StraightLine(NamedTuple):
    intercept: float
    gradient: float


class RootEstimate(NamedTuple):
    w: float
    pending: int  # 1 until it has converged


@inlined
def headroom_of(psi1: float, psi2: float) -> float:
    """1 − 1/min(ψ₁, ψ₂), without cancellation."""
    psi = min(psi1, psi2)
    return (psi - 1) / psi if psi < 2 else 1 - 1 / psi


@inlined
def equation_of(
    psi1: float, psi2: float, mu1_sq: float, mu_star_sq: float, ridge: float
) -> Equation:
    """The state equation of an activation of unit variance."""
    widths = widths_of(psi1, psi2)
    return Equation(widths, headroom_of(psi1, psi2), mu1_sq, mu_star_sq, bounded_ridge(ridge))


@inlined
def linear_equation(psi1: float, psi2: float, ridge: float) -> Equation:
    """The state equation of the linear activation of unit variance."""
    return equation_of(psi1, psi2, 1.0, 0.0, ridge)


@inlined
def _far_margin(equation: Equation, g: float, w: float) -> tuple[float, float]:
    """max(a, b) and a + b."""
    difference = g * abs(equation.widths.gap)
    total = sqrt(difference * difference + 4 * equation.ridge * w)
    return (difference + total) / 2, total


@inlined
def _fit(equation: Equation, w: float) -> tuple[float, float, float]:
    """t, s and c."""
    s = 1 / (1 + equation.mu1_sq * w)
    return equation.mu1_sq * w * s, s, equation.mu_star_sq * w


@inlined
def state_at(equation: Equation, w: float) -> State:
    """The state that a root w stands for."""
    t, s, c = _fit(equation, w)
    far, _ = _far_margin(equation, t + c, w)
    a, b = margins(equation.widths, equation.ridge * w / far, far)
    return State(t, s, c, a, b)


@inlined
def _solve_with_line(equation: Equation, line: StraightLine) -> float:
    """The w for which  line(w) + g(w)/ψ = 1."""
    growth = line.gradient + max(equation.widths.u1, equation.widths.u2) * equation.mu_star_sq
    square, constant = growth * equation.mu1_sq, 1 - line.intercept
    linear = growth - equation.mu1_sq * (equation.headroom - line.intercept)
    half_sum = (abs(linear) + sqrt(linear * linear + 4 * square * constant)) / 2
    return (constant if linear > 0 else half_sum) / (half_sum if linear > 0 else square)


@inlined
def first_estimate(equation: Equation) -> RootEstimate:
    """The root if max(a, b) were 1, as it is when a width is infinite."""
    return RootEstimate(_solve_with_line(equation, StraightLine(0.0, equation.ridge)), 1)


@inlined
def tangent_at(equation: Equation, w: float) -> StraightLine:
    """The tangent of near(w)."""
    gap = abs(equation.widths.gap)
    t, s, c = _fit(equation, w)
    far, total = _far_margin(equation, t + c, w)
    rate = equation.ridge / (far * total)
    near = rate * w * total
    return StraightLine(rate * w * (near + gap * (c + t * s)), rate * (near + gap * t * t))


@inlined
def improved(equation: Equation, estimate: RootEstimate, tangent: StraightLine) -> RootEstimate:
    """One step towards the root. An estimate that has converged stands still."""
    better = _solve_with_line(equation, tangent)
    pending = estimate.pending & int(abs(better - estimate.w) > _LAST_STEP * estimate.w)
    return RootEstimate(better if estimate.pending else estimate.w, pending)


@called
def solve_from(equation: Equation, estimate: RootEstimate, most_steps: int) -> float:
    """The root w, from an estimate below it."""
    for _ in range(most_steps):
        estimate = improved(equation, estimate, tangent_at(equation, estimate.w))
        if not estimate.pending:
            break
    return estimate.w


@inlined
def solve(equation: Equation) -> float:
    """The root w."""
    return solve_from(equation, first_estimate(equation), MOST_STEPS)
