"""Newton's method in the polygon of `degrees.py`, from a node of its grid to a local minimum.

A walk stops exactly on any edge that it meets, and leaves it only where the slope leads inside.
So whether a degree is off or unshrunk follows from signs, and from no tolerance.
"""

from math import inf
from typing import NamedTuple

from rfr_sweep.theory.jit import called, inlined, sqrt
from rfr_sweep.theory.limits import INFINITESIMAL, ROUNDING, limit
from rfr_sweep.theory.risk import Weights, error_of, objective_of, sensitivity_of
from rfr_sweep.theory.spectral.degrees import (
    Polygon,
    PolygonFit,
    factors_of,
    is_singular,
    mixed_freedom,
    room_of,
    slopes_of,
    state_of,
)
from rfr_sweep.theory.spectral.risk import shorthands
from rfr_sweep.theory.spectral.state import Target

MOST_STEPS = 150
_PROBE = 2.0**-24  # the step of the Hessian's differences, relative to the way to a singularity
_LAST_STEP = 1e-7  # relative to the way to each edge. It leaves an error of about its square.
_REACH = 1.001  # a step that nearly reaches an edge goes there, so that the slope there decides
_NO_GAIN = 1e-28  # relative: what a step gains when the slope is rounding error


class PolygonProblem(NamedTuple):
    target: Target
    weights: Weights  # ν is the noise, in the target's units


class Probe(NamedTuple):
    """The objective and its gradient, at a distance from a fit."""

    distance: float
    value: float
    slope1: float
    slope2: float


class Local(NamedTuple):
    """The gradient and the Hessian."""

    g1: float
    g2: float
    h11: float
    h12: float
    h22: float


class PolygonStep(NamedTuple):
    dt1: float
    dt2: float
    dg: float  # exactly 0 along the ridgeless edge
    gain: float  # the fall of the objective, to first order


class Walk(NamedTuple):
    fit: PolygonFit  # the best so far
    value: float
    trial: PolygonFit
    pending: int


class Optimum(NamedTuple):
    """A local minimum. μₖ² is per unit of λ."""

    objective: float
    test_error: float
    sensitivity: float
    t: float
    t2: float
    mu1_sq: float
    mu_star_sq: float
    linear_share: float


@inlined
def _shifted(polygon: Polygon, fit: PolygonFit, dt1: float, dt2: float, dg: float) -> PolygonFit:
    """The fit after a move, which may leave the polygon."""
    return PolygonFit(
        fit.t1 + dt1, fit.s1 - dt1, fit.t2 + dt2, fit.s2 - dt2, fit.room - dg / polygon.psi
    )


@inlined
def probe(
    polygon: Polygon, problem: PolygonProblem, fit: PolygonFit, along1: float, along2: float
) -> Probe:
    """At the fit, or beside it along one axis, whose number is then 1 and not 0."""
    (target, weights), (u1, u2, _) = problem, polygon.widths
    h, m, inverse = shorthands(polygon.widths, state_of(polygon, target, fit))
    size, t = along1 + along2 * polygon.rho, along1 * fit.t1 + along2 * fit.t2
    to_pole = 1 / (2 * size * (t * m + u1 * u2 * h) * inverse)
    distance = _PROBE * min(along1 * polygon.most_t1 + along2 * polygon.most_t2, to_pole)
    fit = _shifted(polygon, fit, along1 * distance, along2 * distance, size * distance)
    first, second = slopes_of(polygon, target, fit)
    value = objective_of(factors_of(polygon, target, fit), weights)
    return Probe(distance, value, objective_of(first, weights), objective_of(second, weights))


@inlined
def local_of(here: Probe, first: Probe, second: Probe) -> Local:
    """Of the two mixed derivatives it takes the smaller, so that an exact 0 stays one."""
    per1, per2 = 1 / first.distance, 1 / second.distance
    h12, h21 = (first.slope2 - here.slope2) * per1, (second.slope1 - here.slope1) * per2
    h11, h22 = (first.slope1 - here.slope1) * per1, (second.slope2 - here.slope2) * per2
    return Local(here.slope1, here.slope2, h11, h12 if abs(h12) < abs(h21) else h21, h22)


@inlined
def _is_convex(local: Local) -> bool:
    """Whether the Hessian is positive definite."""
    return (local.h11 > 0) & (local.h11 * local.h22 > local.h12 * local.h12)


@inlined
def _free_step(polygon: Polygon, local: Local) -> PolygonStep:
    """Newton's step. Where the Hessian is not convex, its eigenvalues lose their signs."""
    x, y = polygon.most_t1, polygon.most_t2
    g1, g2, a, b, c = local.g1 * x, local.g2 * y, local.h11 * x * x, local.h12 * x * y, local.h22
    c *= y * y
    determinant = a * c - b * b
    if not _is_convex(local):
        squares = a * a + 2 * b * b + c * c
        size = max(abs(determinant), 1e-30 * squares)
        determinant = size * sqrt(squares + 2 * size)
        a, b, c = a * a + b * b + size, b * (a + c), b * b + c * c + size
    dt1, dt2 = (b * g2 - c * g1) * (x / determinant), (b * g1 - a * g2) * (y / determinant)
    return PolygonStep(dt1, dt2, dt1 + polygon.rho * dt2, -(dt1 * local.g1 + dt2 * local.g2))


@inlined
def _stays_inside(fit: PolygonFit, step: PolygonStep) -> bool:
    """Whether the step leads downhill, and through no edge that the fit is on."""
    first = ((fit.t1 if step.dt1 < 0 else fit.s1) > 0) | (step.dt1 == 0)
    second = ((fit.t2 if step.dt2 < 0 else fit.s2) > 0) | (step.dt2 == 0)
    return first & second & ((fit.room > 0) | (step.dg <= 0)) & (step.gain > 0)


@inlined
def _along(local: Local, d1: float, d2: float, dg: float) -> PolygonStep:
    """Newton's step in one direction."""
    slope = d1 * local.g1 + d2 * local.g2
    bend = d1 * d1 * local.h11 + 2 * d1 * d2 * local.h12 + d2 * d2 * local.h22
    length = -slope / max(abs(bend), 1e-100)
    return PolygonStep(length * d1, length * d2, length * dg, -length * slope)


@inlined
def _or_else(
    best: PolygonStep, fit: PolygonFit, step: PolygonStep, is_on_edge: bool
) -> PolygonStep:
    """The step along an edge, if the fit is on that, and it is open and gains more than `best`."""
    return step if is_on_edge & (step.gain > best.gain) & _stays_inside(fit, step) else best


@inlined
def _edge_step(polygon: Polygon, fit: PolygonFit, local: Local) -> PolygonStep:
    """The best step along the edges that the fit is on, which may be none."""
    step, rho = PolygonStep(0.0, 0.0, 0.0, 0.0), polygon.rho
    step = _or_else(step, fit, _along(local, 1.0, 0.0, 1.0), (fit.t2 == 0) | (fit.s2 == 0))
    step = _or_else(step, fit, _along(local, 0.0, 1.0, rho), (fit.t1 == 0) | (fit.s1 == 0))
    return _or_else(step, fit, _along(local, -rho, 1.0, 0.0), fit.room == 0)


@inlined
def _is_small(polygon: Polygon, fit: PolygonFit, value: float, step: PolygonStep) -> bool:
    """Whether nothing is left to do after this step."""
    first = abs(step.dt1) <= _LAST_STEP * min(fit.t1, fit.s1)
    second = abs(step.dt2) <= _LAST_STEP * min(fit.t2, fit.s2)
    third = abs(step.dg) <= _LAST_STEP * fit.room * polygon.psi
    return (first & second & third) | (step.gain <= _NO_GAIN * value)


@inlined
def _share_to_edge(distance: float, approach: float) -> float:
    """How much of a step leads to an edge."""
    return distance / approach if approach > 0 else inf


@inlined
def _taken(polygon: Polygon, fit: PolygonFit, step: PolygonStep) -> PolygonFit:
    """The fit after the step. It goes no further than about a grid step, or than an edge."""
    dt1, dt2, dg, _ = step
    step1 = min(fit.t1, fit.s1) / 2 + polygon.finest * polygon.most_t1
    step2 = min(fit.t2, fit.s2) / 2 + polygon.finest * polygon.most_t2
    to_first = _share_to_edge(fit.t1 if dt1 < 0 else fit.s1, abs(dt1))
    to_second = _share_to_edge(fit.t2 if dt2 < 0 else fit.s2, abs(dt2))
    to_third = _share_to_edge(fit.room * polygon.psi, dg)
    share = min(_REACH, step1 / abs(dt1), step2 / abs(dt2), to_first, to_second, to_third)
    share = 1.0 if share == _REACH else share
    t1, s1, t2, s2, room = _shifted(polygon, fit, share * dt1, share * dt2, share * dg)
    if share == to_first or min(t1, s1) < 0:
        t1, s1 = (0.0, 1.0) if dt1 < 0 else (1.0, 0.0)
    if share == to_second or min(t2, s2) < 0:
        t2, s2 = (0.0, 1.0) if dt2 < 0 else (1.0, 0.0)
    is_ridgeless = share == to_third or (dg == 0 and room == 0)
    return PolygonFit(
        t1, s1, t2, s2, 0.0 if is_ridgeless else room_of(polygon, PolygonFit(t1, s1, t2, s2, room))
    )


@inlined
def walk_from(fit: PolygonFit) -> Walk:
    """A walk that has yet to try its start."""
    return Walk(fit, inf, fit, 1)


@inlined
def _midway(one: PolygonFit, other: PolygonFit) -> PolygonFit:
    """The fit halfway between two."""
    t1, s1, t2 = (one.t1 + other.t1) / 2, (one.s1 + other.s1) / 2, (one.t2 + other.t2) / 2
    return PolygonFit(t1, s1, t2, (one.s2 + other.s2) / 2, (one.room + other.room) / 2)


@inlined
def next_step(polygon: Polygon, fit: PolygonFit, value: float, local: Local) -> PolygonStep:
    """Newton's step from a fit, along an edge or through the inside."""
    step, free = _edge_step(polygon, fit, local), _free_step(polygon, local)
    # Beside a singular corner the Hessian is all but flat one way, so a walk finishes its edge.
    may_leave = _is_convex(local) & (polygon.outermost == polygon.finest)
    is_free = _stays_inside(fit, free) & (may_leave | _is_small(polygon, fit, value, step))
    return free if is_free else step


@inlined
def stepped(
    polygon: Polygon, fit: PolygonFit, value: float, step: PolygonStep
) -> tuple[PolygonFit, int]:
    """The fit after a step, and 1 unless that was the last."""
    return _taken(polygon, fit, step), 1 - _is_small(polygon, fit, value, step)


@inlined
def advanced(polygon: Polygon, walk: Walk, value: float, onward: tuple[PolygonFit, int]) -> Walk:
    """The walk, once the objective at its trial is known, and what `stepped` gives from there."""
    fit, (trial, pending) = walk.trial, onward
    if not value <= walk.value * (1 + 16 * ROUNDING):
        return Walk(walk.fit, walk.value, _midway(walk.fit, fit), 1)
    if is_singular(polygon, fit):
        return Walk(fit, value, fit, 0)
    return Walk(fit if pending else trial, value, trial, pending)


@inlined
def _beside_end(t: float, s: float) -> tuple[float, float]:
    """t and s, with the smaller one made infinitesimal."""
    return (t * INFINITESIMAL, 1.0) if t < s else (1.0, s * INFINITESIMAL)


@called
def _optimum_at(
    polygon: Polygon, problem: PolygonProblem, fit: PolygonFit, at_limit: bool
) -> Optimum:
    """The risks at a fit, and its activation: μₖ² = λ ρₖ tₖ/(sₖ a b)."""
    state, weights = state_of(polygon, problem.target, fit), problem.weights
    factors = factors_of(polygon, problem.target, fit)
    t1, t2 = limit(fit.t1, at_limit), limit(fit.t2, at_limit)
    product = limit(state.a * state.b, at_limit)
    first, second = t1 * (fit.s2 + INFINITESIMAL), polygon.rho * t2 * (fit.s1 + INFINITESIMAL)
    return Optimum(
        limit(objective_of(factors, weights), at_limit),
        limit(error_of(factors, weights), at_limit),
        limit(sensitivity_of(factors, weights), at_limit),
        t1 if fit.s1 > 0 else 1.0,
        t2 if fit.s2 > 0 else 1.0,
        t1 / (fit.s1 * product) if t1 > 0 else 0.0,
        polygon.rho * t2 / (fit.s2 * product) if t2 > 0 else 0.0,
        limit(first / (first + second), True) if t2 > 0 else 1.0,
    )


@called
def optimum_of(polygon: Polygon, problem: PolygonProblem, walk: Walk) -> Optimum:
    """Where a walk has ended. Beside a singular corner, that is the limit from its side."""
    fit = walk.fit
    is_close = fit.room * polygon.psi < _LAST_STEP * mixed_freedom(polygon, fit)
    if is_close and polygon.widths.u2 == 0 and problem.weights.alpha == 0:
        # With infinite data no ridge is best. The slope there is 0, so a walk only comes close.
        fit = PolygonFit(fit.t1, fit.s1, fit.t2, fit.s2, 0.0)
    if is_singular(polygon, fit):
        (t1, s1), (t2, s2) = _beside_end(fit.t1, fit.s1), _beside_end(fit.t2, fit.s2)
        corner = _optimum_at(
            polygon, problem, PolygonFit(t1, s1, t2, s2, fit.room * INFINITESIMAL), True
        )
        if corner.objective <= walk.value * (1 + 1e-9):
            return corner
    return _optimum_at(polygon, problem, fit, False)


@inlined
def lower(one: Optimum, other: Optimum) -> Optimum:
    """The one with the lower objective. A tie goes to the first."""
    return other if other.objective < one.objective * (1 - ROUNDING) else one
