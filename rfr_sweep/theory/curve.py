"""One interface to the three curves. The compiler picks each function by the curve's type."""

from collections.abc import Callable
from math import inf
from typing import Any, TypeAlias

from numba.extending import overload

from rfr_sweep.theory.fixed_shape import FixedShape, fixed_shape_state, without_triple_zero
from rfr_sweep.theory.fixed_variance import FixedVariance, fixed_variance_state
from rfr_sweep.theory.jit import OPTIONS, inlined
from rfr_sweep.theory.optimum import Candidate, Position, Shape, candidate_of, unit_shape
from rfr_sweep.theory.ridgeless import Ridgeless, ridgeless_state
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
    return ridgeless_state(curve, position), Direction(1.0, -1.0, 0.0)


motion = by_curve(
    {
        Ridgeless: _ridgeless_motion,
        FixedVariance: fixed_variance_state,
        FixedShape: fixed_shape_state,
    }
)


@inlined
def _general_slopes(curve: Curve, position: Position) -> Factors:
    state, direction = motion(curve, position)
    return factor_slopes(curve.widths, state, direction)


@inlined
def _fixed_shape_slopes(curve: FixedShape, position: Position) -> Factors:
    return without_triple_zero(curve, position.t, _general_slopes(curve, position))


slopes_at = by_curve(
    {Ridgeless: _general_slopes, FixedVariance: _general_slopes, FixedShape: _fixed_shape_slopes}
)


@inlined
def _shape_per_variance(curve: Curve, position: Position) -> Shape:
    return unit_shape(position, motion(curve, position)[0])


@inlined
def _shape_per_ridge(curve: FixedShape, position: Position) -> Shape:
    """μ★ is left at 0: either it is, or the caller knows the activation and asks only for λ."""
    t, s, _, a, b = motion(curve, position)[0]
    return Shape(inf if position.y == 0 else t / (s * a * b), 0.0)


shape_at = by_curve(
    {
        Ridgeless: _shape_per_variance,
        FixedVariance: _shape_per_variance,
        FixedShape: _shape_per_ridge,
    }
)


@inlined
def factors_at(curve: Curve, position: Position) -> Factors:
    return risk_factors(curve.widths, motion(curve, position)[0])


@inlined
def candidate_at(curve: Curve, weights: Weights, position: Position) -> Candidate:
    return candidate_of(position, shape_at(curve, position), factors_at(curve, position), weights)


@inlined
def linear_end(curve: Curve) -> Position:
    return Position(curve.t_end, 0.0)


@inlined
def origin(curve: Curve) -> Position:
    return Position(0.0, curve.t_end)


@inlined
def layer_width(curve: Curve) -> float:
    """How far beyond the linear end the nearest singularity lies: s = 0, or Δ = 0."""
    state, (_, dc, dg) = motion(curve, linear_end(curve))
    u1, u2, _ = curve.widths
    h, m, inverse = shorthands(curve.widths, state)
    to_pole = 1 / (2 * abs(state.t * m + u1 * u2 * h * dg) * inverse)
    c_is_straight = dc == 0 or dg == 0
    return min(to_pole, 1.0 if c_is_straight else state.s)
