"""The local picture of the objective on a curve: its slope, its curvature and the paper's x."""

from math import nan
from typing import Any

from rfr_sweep.theory.curves.curve import (
    Curve,
    is_limit,
    layer_width,
    linear_end,
    place_at,
    slopes_at,
)
from rfr_sweep.theory.curves.fixed_shape import FixedShape
from rfr_sweep.theory.curves.fixed_variance import FixedVariance
from rfr_sweep.theory.curves.ridgeless import Ridgeless, problem_of, ridgeless_curvature
from rfr_sweep.theory.jit import ByType, called, inlined
from rfr_sweep.theory.limits import ROUNDING, is_infinitesimal, limit
from rfr_sweep.theory.optimum import Position, moved
from rfr_sweep.theory.risk import Weights, objective_of, size_of_terms

_NEAR_END = 2.0**-18  # balances rounding, which grows as 1/y, against an error of order y²


@inlined
def end_slope(curve: Curve, weights: Weights) -> float:
    """dO/dt at the linear end."""
    end = place_at(curve, linear_end(curve))
    return limit(objective_of(slopes_at(curve, end), weights), is_limit(curve, end))


@called
def is_flat(curve: Curve, weights: Weights, end: Position) -> bool:
    """Whether the slope at an end of the curve is zero."""
    slopes = slopes_at(curve, place_at(curve, end))
    terms = size_of_terms(slopes, weights)
    return abs(objective_of(slopes, weights)) <= ROUNDING * terms or is_infinitesimal(terms)


@called
def _complex_step(curve: Curve, weights: Weights, position: Position) -> float:
    """The slope is analytic, so an imaginary step differentiates it without a subtraction."""
    size = 1e-20 * min(position.y + layer_width(curve), curve.t_end)
    step: Any = 1j * size
    place = place_at(curve, moved(position, step))
    return objective_of(slopes_at(curve, place), weights).imag / size


@inlined
def _curvature_by_step(curve: Curve, where: tuple[Weights, Position]) -> float:
    """O″ on a curve that has no closed form for it."""
    weights, position = where
    if position.y > 0 or not is_infinitesimal(layer_width(curve)):
        return _complex_step(curve, weights, position)
    # The slope is 0/0 at this end, so extrapolate to it.
    near = _complex_step(curve, weights, moved(position, -_NEAR_END * curve.t_end))
    return 2 * near - _complex_step(curve, weights, moved(position, -2 * _NEAR_END * curve.t_end))


@inlined
def _closed_curvature(curve: Ridgeless, where: tuple[Weights, Position]) -> float:
    """O″ at λ = 0."""
    return limit(ridgeless_curvature(curve, problem_of(curve, where[0]), where[1]), True)


curvature_at = ByType(
    {
        Ridgeless: _closed_curvature,
        FixedVariance: _curvature_by_step,
        FixedShape: _curvature_by_step,
    },
    "(curve, (weights, position)) → d²O/dt².",
)


@inlined
def _x_ridgeless(curve: Ridgeless, position: Position) -> float:
    """The x of Theorem 9, which is −c."""
    return limit(-(curve.c_end + position.y), True)


@inlined
def _x_scale_free(curve: FixedShape, position: Position) -> float:
    """The x of Theorems 10 and 11, which need an infinite ψ."""
    return 2 * position.t - 1 if min(curve.widths.u1, curve.widths.u2) == 0 else nan


@inlined
def _no_x(curve: FixedVariance, position: Position) -> float:
    """NaN: the paper has no theorem at a fixed variance."""
    return nan


papers_x = ByType(
    {Ridgeless: _x_ridgeless, FixedVariance: _no_x, FixedShape: _x_scale_free},
    "(curve, position) → the root variable of Theorems 9, 10 and 11.",
)
