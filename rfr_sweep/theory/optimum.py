"""Candidates for the minimum on a curve, and which of two wins."""

from math import inf
from typing import NamedTuple

from rfr_sweep.theory.jit import inlined, sqrt
from rfr_sweep.theory.limits import ROUNDING, limit
from rfr_sweep.theory.risk import Factors, State, Weights, error_of, objective_of, sensitivity_of
from rfr_sweep.theory.setting import Setting, scaled, scaled_error, scaled_objective
from rfr_sweep.variables import Phase

_LINEAR, _NONLINEAR = int(Phase.LINEAR), int(Phase.NONLINEAR)
_PURELY_NONLINEAR, _UNDEFINED = int(Phase.PURELY_NONLINEAR), int(Phase.UNDEFINED)


class Position(NamedTuple):
    """A place on a curve. Both distances are carried, since either may be tiny."""

    t: float
    y: float  # from the linear end


class Shape(NamedTuple):
    """An activation, per unit of variance, or per unit of λ where the scale is free."""

    mu1_sq: float
    mu_star_sq: float


class Candidate(NamedTuple):
    """A local minimum. Its risks are in units of F₁², less the constant from F★."""

    position: Position
    shape: Shape
    objective: float
    error: float
    sensitivity: float


class Report(NamedTuple):
    """A candidate in the user's units."""

    objective: float
    test_error: float
    sensitivity: float
    mu1: float
    mu_star: float
    t: float
    y: float
    linear_share: float


@inlined
def no_candidate() -> Candidate:
    """The candidate that any other beats."""
    return Candidate(Position(0.0, inf), Shape(0.0, 0.0), inf, inf, inf)


@inlined
def moved(position: Position, dt: float) -> Position:
    """The position at t + dt."""
    return Position(position.t + dt, position.y - dt)


@inlined
def unit_shape(position: Position, state: State) -> Shape:
    """The activation of unit variance that has this state."""
    nonlinear = 0.0 if position.y == 0 else state.c * state.s
    total = state.t + nonlinear
    return Shape(state.t / total, nonlinear / total)


@inlined
def candidate_of(
    position: Position, shape: Shape, factors: Factors, weights: Weights, at_limit: bool
) -> Candidate:
    """The candidate with these factors. `at_limit` is as in `limit`."""
    return Candidate(
        position,
        shape,
        limit(objective_of(factors, weights), at_limit),
        limit(error_of(factors, weights), at_limit),
        limit(sensitivity_of(factors, weights), at_limit),
    )


@inlined
def better(one: Candidate, other: Candidate) -> Candidate:
    """The lower objective wins, and a tie goes to the larger t."""
    handicap = 1 + ROUNDING if other.position.y < one.position.y else 1 - ROUNDING
    return other if other.objective < one.objective * handicap else one


@inlined
def phase_of(winner: Candidate) -> int:
    """The winner's phase. Its μ★² is exactly 0 on the line c = 0, and nowhere else."""
    phase = _PURELY_NONLINEAR if winner.position.t == 0 else _NONLINEAR
    phase = _LINEAR if winner.shape.mu_star_sq == 0 else phase
    return phase if winner.objective < inf else _UNDEFINED


@inlined
def report_of(winner: Candidate, setting: Setting, size: float) -> Report:
    """The winner in the user's units. `size` is the variance, or λ, that its shape is per."""
    return Report(
        scaled_objective(winner.objective, setting),
        scaled_error(winner.error, setting),
        scaled(winner.sensitivity, setting),
        sqrt(size * winner.shape.mu1_sq),
        sqrt(size * winner.shape.mu_star_sq),
        winner.position.t,
        winner.position.y,
        1.0 if winner.shape.mu_star_sq == 0 else winner.shape.mu1_sq,
    )
