"""One interface to the three curves. Each function is picked by the curve's type."""

from collections.abc import Callable
from math import inf
from typing import Any, NamedTuple, TypeAlias

from rfr_sweep.theory.curves.fixed_shape import FixedShape, fixed_shape_state, without_triple_zero
from rfr_sweep.theory.curves.fixed_variance import FixedVariance, fixed_variance_state
from rfr_sweep.theory.curves.ridgeless import Ridgeless, ridgeless_state
from rfr_sweep.theory.jit import ByType, inlined
from rfr_sweep.theory.optimum import Candidate, Position, Shape, candidate_of, unit_shape
from rfr_sweep.theory.risk import (
    Direction,
    Factors,
    State,
    Weights,
    factor_slopes,
    risk_factors,
    shorthands,
)

Curve: TypeAlias = Ridgeless | FixedVariance | FixedShape
# Those of `add_curve` too. The search reads only a curve's `t_end` and a place's `position`.
AnyCurve: TypeAlias = Any
AnyPlace: TypeAlias = Any

FREE_VARIANCE = 0.0  # in place of a variance: the activation may take any scale


class Place(NamedTuple):
    """A position on a curve, the state there, and how that moves with t."""

    position: Position
    state: State
    direction: Direction


@inlined
def curve_parameter(lam: float, variance: float) -> float:
    """k = λ/v at a fixed variance. With the scale free it is q = 0, a linear activation's."""
    return lam / variance if variance > FREE_VARIANCE else 0.0


@inlined
def shape_unit(lam: float, variance: float) -> float:
    """What a winner's μ₁² and μ★² are per unit of. With the scale free, λ only sets that scale."""
    return variance if variance > FREE_VARIANCE else lam if lam > 0 else 1.0


@inlined
def _ridgeless_motion(curve: Ridgeless, position: Position) -> tuple[State, Direction]:
    """At λ = 0, t + c stays ψ."""
    state = ridgeless_state(curve, position)
    return state, Direction(1.0, 0.0, -shorthands(curve.widths, state)[0])


_motion = ByType(
    {
        Ridgeless: _ridgeless_motion,
        FixedVariance: fixed_variance_state,
        FixedShape: fixed_shape_state,
    },
    "(curve, position) → the state there, and how it moves with t.",
)


@inlined
def _place_of_one_block(curve: Curve, position: Position) -> Place:
    """The place on any of the three curves."""
    state, direction = _motion(curve, position)
    return Place(position, state, direction)


@inlined
def _factors_of_one_block(curve: Curve, place: Place) -> Factors:
    """The factors on any of the three curves."""
    return risk_factors(curve.widths, place.state)


place_at = ByType(
    dict.fromkeys(_motion.cases, _place_of_one_block),
    "(curve, position) → the state there, and how it moves with t.",
)
_factors_at = ByType(
    dict.fromkeys(_motion.cases, _factors_of_one_block), "(curve, place) → B, V, SB and SV."
)


@inlined
def _general_slopes(curve: Curve, place: Place) -> Factors:
    """The factors' derivatives along any curve."""
    return factor_slopes(curve.widths, place.state, place.direction)


@inlined
def _fixed_shape_slopes(curve: FixedShape, place: Place) -> Factors:
    """The factors' derivatives along one activation's curve."""
    return without_triple_zero(curve, place.state.t, _general_slopes(curve, place))


slopes_at = ByType(
    {Ridgeless: _general_slopes, FixedVariance: _general_slopes, FixedShape: _fixed_shape_slopes},
    "(curve, place) → the derivatives in t of B, V, SB and SV.",
)


@inlined
def _shape_per_variance(curve: Curve, place: Place) -> Shape:
    """The activation at a place, per unit of variance."""
    return unit_shape(place.position, place.state)


@inlined
def _shape_per_ridge(curve: FixedShape, place: Place) -> Shape:
    """μ★ is left at 0: either it is, or the caller knows the activation and asks only for λ."""
    t, s, _, a, b = place.state
    return Shape(inf if place.position.y == 0 else t / (s * a * b), 0.0)


_shape_at = ByType(
    {
        Ridgeless: _shape_per_variance,
        FixedVariance: _shape_per_variance,
        FixedShape: _shape_per_ridge,
    },
    "(curve, place) → the activation that has the state there.",
)


@inlined
def _at_end(curve: Curve, place: Place) -> bool:
    """Whether the place is the linear end."""
    return place.position.y == 0


@inlined
def _never(curve: FixedVariance, place: Place) -> bool:
    """False: this curve reaches its end exactly."""
    return False


is_limit = ByType(
    {Ridgeless: _at_end, FixedVariance: _never, FixedShape: _at_end},
    "(curve, place) → whether the state there is an infinitesimal short of the real one.",
)


@inlined
def _lesser_gap(curve: Curve, positions: tuple[Position, Position]) -> float:
    """The gap in t or in y, whichever rounding has left smaller."""
    one, other = positions
    return min(abs(one.t - other.t), abs(one.y - other.y))


gap_between = ByType(
    dict.fromkeys(_motion.cases, _lesser_gap), "(curve, two positions) → how far apart they are."
)


def add_curve(kind: type, *cases: Callable[..., Any]) -> None:
    """Open the search to another model's curve, with its case of each function below."""
    functions = place_at, slopes_at, _factors_at, _shape_at, is_limit, gap_between
    for function, case in zip(functions, cases, strict=True):
        function.cases[kind] = case


@inlined
def candidate_at(curve: AnyCurve, weights: Weights, place: AnyPlace) -> Candidate:
    """A place, with its activation and its risks."""
    factors, shape = _factors_at(curve, place), _shape_at(curve, place)
    return candidate_of(place.position, shape, factors, weights, is_limit(curve, place))


@inlined
def linear_end(curve: AnyCurve) -> Position:
    """The position with the largest t."""
    return Position(curve.t_end, 0.0)


@inlined
def origin(curve: AnyCurve) -> Position:
    """The position with t = 0."""
    return Position(0.0, curve.t_end)


@inlined
def layer_width(curve: Curve) -> float:
    """How far beyond the linear end the nearest singularity lies: s = 0, or Δ = 0."""
    _, state, (_, dg, _) = place_at(curve, linear_end(curve))
    u1, u2, _ = curve.widths
    h, m, inverse = shorthands(curve.widths, state)
    to_pole = 1 / (2 * abs(state.t * m + u1 * u2 * h * dg) * inverse)
    c_is_straight = dg == 0 or dg == 1
    return min(to_pole, 1.0 if c_is_straight else state.s)
