"""One interface to the three curves. The compiler picks each function by the curve's type."""

from collections.abc import Callable
from math import inf
from typing import Any, NamedTuple, TypeAlias

from numba.extending import overload

from rfr_sweep.theory.curves.fixed_shape import FixedShape, fixed_shape_state, without_triple_zero
from rfr_sweep.theory.curves.fixed_variance import FixedVariance, fixed_variance_state
from rfr_sweep.theory.curves.ridgeless import Ridgeless, ridgeless_state
from rfr_sweep.theory.jit import OPTIONS, inlined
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


class Place(NamedTuple):
    """A position on a curve, the state there, and how that moves with t."""

    position: Position
    state: State
    direction: Direction


def by_curve(cases: dict[type, Callable[..., Any]]) -> Any:
    """A compiled function of (curve, argument) that calls the case of the curve's type."""

    def dispatch(curve: Any, argument: Any) -> Any:
        raise NotImplementedError("only compiled code can call this")

    # LLVM inlines this. Numba's own inline="always" miscompiles a call that is inside a loop.
    @overload(dispatch, jit_options=OPTIONS | {"forceinline": True})
    def choose(curve: Any, argument: Any) -> Any:
        case = cases[curve.instance_class]

        def call(curve: Any, argument: Any) -> Any:
            return case(curve, argument)

        return call

    return dispatch


@inlined
def _ridgeless_motion(curve: Ridgeless, position: Position) -> tuple[State, Direction]:
    state = ridgeless_state(curve, position)
    return state, Direction(1.0, 0.0, -shorthands(curve.widths, state)[0])


_motion = by_curve(
    {
        Ridgeless: _ridgeless_motion,
        FixedVariance: fixed_variance_state,
        FixedShape: fixed_shape_state,
    }
)


@inlined
def place_at(curve: Curve, position: Position) -> Place:
    state, direction = _motion(curve, position)
    return Place(position, state, direction)


@inlined
def _general_slopes(curve: Curve, place: Place) -> Factors:
    return factor_slopes(curve.widths, place.state, place.direction)


@inlined
def _fixed_shape_slopes(curve: FixedShape, place: Place) -> Factors:
    return without_triple_zero(curve, place.state.t, _general_slopes(curve, place))


# (curve, place) → the derivatives in t of B, V, SB and SV
slopes_at = by_curve(
    {Ridgeless: _general_slopes, FixedVariance: _general_slopes, FixedShape: _fixed_shape_slopes}
)


@inlined
def _shape_per_variance(curve: Curve, place: Place) -> Shape:
    return unit_shape(place.position, place.state)


@inlined
def _shape_per_ridge(curve: FixedShape, place: Place) -> Shape:
    """μ★ is left at 0: either it is, or the caller knows the activation and asks only for λ."""
    t, s, _, a, b = place.state
    return Shape(inf if place.position.y == 0 else t / (s * a * b), 0.0)


_shape_at = by_curve(
    {
        Ridgeless: _shape_per_variance,
        FixedVariance: _shape_per_variance,
        FixedShape: _shape_per_ridge,
    }
)


@inlined
def _at_end(curve: Curve, place: Place) -> bool:
    return place.position.y == 0


@inlined
def _never(curve: FixedVariance, place: Place) -> bool:
    return False


# (curve, place) → whether the state there is an infinitesimal short of the real one
is_limit = by_curve({Ridgeless: _at_end, FixedVariance: _never, FixedShape: _at_end})


@inlined
def candidate_at(curve: Curve, weights: Weights, place: Place) -> Candidate:
    factors, shape = risk_factors(curve.widths, place.state), _shape_at(curve, place)
    return candidate_of(place.position, shape, factors, weights, is_limit(curve, place))


@inlined
def linear_end(curve: Curve) -> Position:
    return Position(curve.t_end, 0.0)


@inlined
def origin(curve: Curve) -> Position:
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
