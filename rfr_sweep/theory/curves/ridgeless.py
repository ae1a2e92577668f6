"""The curve c = ψ − t of λ = 0, and the minimum on it (Theorem 9).

The slope O′ is concave and then convex. So there are at most two local minima, and Newton's
method from each end runs monotonically into that side's one, or shows that there is none.
"""

from math import nan
from typing import NamedTuple

from rfr_sweep.theory.jit import called, inlined, sqrt
from rfr_sweep.theory.limits import INFINITESIMAL, ROUNDING
from rfr_sweep.theory.optimum import Candidate, Position, candidate_of, moved, unit_shape
from rfr_sweep.theory.risk import State, Weights, Widths, margins, risk_factors, widths_of

MOST_STEPS = 200
_LAST_STEP = 1e-7  # convergence is quadratic, so about 1e-14 is left after such a step
_JUST_SHORT = 1e-6  # a double root of O′ is found to about the square root of the rounding error
_FLAT = 1e-300  # in place of a curvature that is not positive


class Ridgeless(NamedTuple):
    widths: Widths
    psi: float  # NaN at the interpolation threshold, which makes every result NaN
    t_end: float
    s_end: float
    c_end: float
    pole: float  # √ψ, where h = ψ − t² vanishes
    pole_distance: float  # from the linear end
    per_delta: float  # 1/|ψ₁ − ψ₂|
    psi2_per_delta: float


class Quintic(NamedTuple):
    """The coefficients, none negative, of

    h² O′/2 = alpha · t (c² + s h) + noise · t − fit · s c + h² (push − pull + bend · (s − t)).
    """

    alpha: float
    noise: float
    fit: float
    push: float
    pull: float
    bend: float


class RidgelessProblem(NamedTuple):
    """W″/2 = near_pole/(√ψ − t)³ + far_pole/(√ψ + t)³."""

    quintic: Quintic
    near_pole: float
    far_pole: float
    y_start: float  # of the search from the linear end


class Search(NamedTuple):
    position: Position
    pending: int  # 1 until it has converged


class Step(NamedTuple):
    """A change of t, as a fraction, so that a kernel can divide in a loop of its own."""

    numerator: float
    denominator: float


@inlined
def ridgeless_curve(psi1: float, psi2: float) -> Ridgeless:
    """The curve of these widths."""
    widths = widths_of(psi1, psi2)
    psi = nan if psi1 == psi2 else min(psi1, psi2)
    t_end = 1.0 if psi > 1 else psi
    s_end, c_end = 1 - t_end + INFINITESIMAL, psi - t_end + INFINITESIMAL * t_end
    pole, psi2_per_delta = sqrt(psi), widths.u1 / abs(widths.gap)
    return Ridgeless(
        widths, psi, t_end, s_end, c_end, pole, (c_end + t_end * s_end) / (pole + t_end),
        psi2_per_delta * widths.u2, psi2_per_delta,
    )  # fmt: skip


@inlined
def ridgeless_state(curve: Ridgeless, position: Position) -> State:
    """The state at a position."""
    a, b = margins(curve.widths, 0.0, curve.psi * abs(curve.widths.gap))
    return State(position.t, curve.s_end + position.y, curve.c_end + position.y, a, b)


@inlined
def quintic_of(curve: Ridgeless, weights: Weights) -> Quintic:
    """The coefficients of the slope for these weights."""
    nu, alpha = weights
    psi_if_over = curve.psi if curve.widths.gap > 0 else 0.0
    bend = alpha * curve.per_delta / 2
    push, pull = bend * nu, (1 - alpha) * curve.psi2_per_delta / 2
    return Quintic(alpha, nu * psi_if_over, (1 - alpha) * psi_if_over, push, pull, bend)


@inlined
def slope_terms(curve: Ridgeless, q: Quintic, position: Position) -> tuple[float, float, float]:
    """The positive and the negative part of h² O′/2, and h."""
    t, s, c, _, _ = ridgeless_state(curve, position)
    h = c + t * s
    up = t * (q.alpha * (c * c + s * h) + q.noise) + h * h * (q.push + q.bend * s)
    return up, q.fit * s * c + h * h * (q.pull + q.bend * t), h


@inlined
def rise_terms(curve: Ridgeless, q: Quintic, position: Position) -> tuple[float, float]:
    """The positive and the negative part of O(t) − O(0)."""
    t, s, c, _, _ = ridgeless_state(curve, position)
    per_psi_h = 1 / (curve.psi * (c + t * s))
    up = t * (q.alpha * curve.psi * (c + s) + q.noise) * per_psi_h + 2 * (q.push + q.bend * s)
    down = q.fit * (curve.psi * s + c) * per_psi_h + 2 * q.pull
    return t * up, t * down


@inlined
def pole_weights(curve: Ridgeless, weights: Weights) -> tuple[float, float]:
    """The `near_pole` and the `far_pole` of a `RidgelessProblem`."""
    p, q = (1.0, weights.nu) if curve.widths.gap > 0 else (weights.alpha, 0.0)
    # |√ψ − 1| without cancellation, and exactly 0 at ψ = 1
    below = curve.pole_distance if curve.psi > 1 else (1 - curve.psi) / (1 + curve.pole)
    above = 1 + curve.pole
    return curve.pole * (p * below * below + q) / 2, curve.pole * (p * above * above + q) / 2


@inlined
def _clear_of_pole(curve: Ridgeless, q: Quintic) -> float:
    """A y up to which the noise keeps O′ positive. Newton's method only creeps away from a pole."""
    most_down = q.fit + curve.psi * (q.pull + q.bend)
    h = sqrt(q.noise * curve.psi * curve.t_end / (2 * most_down))
    y = (h - (curve.c_end + curve.t_end * curve.s_end)) / 2
    return min(y, curve.t_end / 2) if y > 0 else 0.0


@inlined
def problem_of(curve: Ridgeless, weights: Weights) -> RidgelessProblem:
    """All that the searches on this curve need of the weights."""
    quintic = quintic_of(curve, weights)
    near_pole, far_pole = pole_weights(curve, weights)
    return RidgelessProblem(quintic, near_pole, far_pole, _clear_of_pole(curve, quintic))


@inlined
def _curvature_term(curve: Ridgeless, problem: RidgelessProblem, position: Position) -> float:
    """h³ O″/2."""
    near, far = curve.pole_distance + position.y, curve.pole + position.t
    near_cubed, far_cubed = near * near * near, far * far * far
    poles = problem.near_pole * far_cubed + problem.far_pole * near_cubed
    return poles - 2 * problem.quintic.bend * near_cubed * far_cubed


@inlined
def ridgeless_curvature(curve: Ridgeless, problem: RidgelessProblem, position: Position) -> float:
    """O″."""
    _, _, h = slope_terms(curve, problem.quintic, position)
    return 2 * _curvature_term(curve, problem, position) / (h * h * h)


@inlined
def from_left(curve: Ridgeless) -> Search:
    """The search that starts at t = 0."""
    return Search(Position(0.0, curve.t_end), int(curve.psi > 0))


@inlined
def from_right(curve: Ridgeless, problem: RidgelessProblem) -> Search:
    """The search that starts at the linear end, or as near it as a minimum can lie."""
    return Search(Position(curve.t_end - problem.y_start, problem.y_start), 1)


@inlined
def newton_step(curve: Ridgeless, problem: RidgelessProblem, search: Search) -> Step:
    """Downhill. Where O is not convex, this side has no minimum, and the step is boundless."""
    up, down, h = slope_terms(curve, problem.quintic, search.position)
    moves = (search.pending != 0) & (abs(down - up) > ROUNDING * min(up, down))
    curvature = _curvature_term(curve, problem, search.position)
    return Step((down - up if moves else 0.0) * h, curvature if curvature > 0 else _FLAT)


@inlined
def advanced(curve: Ridgeless, problem: RidgelessProblem, search: Search, step: Step) -> Search:
    """A step that passes an end stops there, and the search goes on from that end."""
    here = search.position
    t, y = moved(here, step.numerator / step.denominator)
    first, last = from_left(curve).position, from_right(curve, problem).position
    t, y = min(max(t, first.t), last.t), min(max(y, last.y), first.y)
    pending = (abs(t - here.t) > _LAST_STEP * t) | (abs(y - here.y) > _LAST_STEP * y)
    return Search(Position(t, y), int(pending))


@inlined
def rival_search(curve: Ridgeless, problem: RidgelessProblem, found: Position) -> Search:
    """The search for a second minimum. It is already over where O is surely convex.

    Without a pole, as at ψ = 1, the first search may have stopped just short of a level end.
    """
    far = curve.pole + curve.t_end
    nearest, farthest = curve.pole * curve.psi, far * far * far
    least_poles = problem.near_pole * farthest + problem.far_pole * nearest
    may_bend = least_poles < 2 * problem.quintic.bend * nearest * farthest
    fell_short = (problem.near_pole == 0) & (found.y < _JUST_SHORT)
    if found.y > 0 and may_bend | fell_short:
        return from_right(curve, problem)
    return Search(found, 0)


@inlined
def lower_of(
    curve: Ridgeless, problem: RidgelessProblem, left: Position, right: Position
) -> Position:
    """A tie goes to the larger t."""
    left_up, left_down = rise_terms(curve, problem.quintic, left)
    right_up, right_down = rise_terms(curve, problem.quintic, right)
    return right if right_up + left_down <= (left_up + right_down) * (1 + ROUNDING) else left


@inlined
def ridgeless_candidate(curve: Ridgeless, weights: Weights, position: Position) -> Candidate:
    """A position with its activation and its risks, or NaN at ψ₁ = ψ₂."""
    position = position if curve.psi > 0 else Position(nan, nan)
    state = ridgeless_state(curve, position)
    factors = risk_factors(curve.widths, state)
    return candidate_of(position, unit_shape(position, state), factors, weights, position.y == 0)


@called
def descend(
    curve: Ridgeless, problem: RidgelessProblem, search: Search, most_steps: int
) -> Position:
    """Where a search ends."""
    for _ in range(most_steps):
        if not search.pending:
            break
        search = advanced(curve, problem, search, newton_step(curve, problem, search))
    return search.position


@called
def ridgeless_minimum(curve: Ridgeless, weights: Weights) -> Candidate:
    """The global minimum at λ = 0."""
    problem = problem_of(curve, weights)
    left = descend(curve, problem, from_left(curve), MOST_STEPS)
    right = descend(curve, problem, rival_search(curve, problem, left), MOST_STEPS)
    return ridgeless_candidate(curve, weights, lower_of(curve, problem, left, right))
