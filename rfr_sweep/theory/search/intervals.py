"""Counting and locating the roots of O′ in an interval of a curve, from its values at five nodes.

Intervals run from the linear end towards t = 0, and grow in proportion to their distance from the
nearest singularity. So O′ is close to a quartic in each, however thin the layer at the end is.
The margins for the interpolation error are estimates and no proof; docs/theory.md has the method.
"""

from typing import NamedTuple, TypeAlias

from rfr_sweep.theory.curves.curve import AnyCurve, AnyPlace, slopes_at
from rfr_sweep.theory.jit import inlined, sqrt
from rfr_sweep.theory.limits import ROUNDING
from rfr_sweep.theory.optimum import Position
from rfr_sweep.theory.risk import Factors, Weights, objective_of, size_of_terms

Five: TypeAlias = tuple[float, float, float, float, float]
NodeFactors: TypeAlias = tuple[Factors, Factors, Factors, Factors, Factors]

_GROWTH = 0.4
_WIDEST = 0.26  # of the whole curve
_COS_45 = float(sqrt(0.5))
NODES = (0.0, (1 - _COS_45) / 2, 0.5, (1 + _COS_45) / 2, 1.0)  # Chebyshev's extreme points
_JUST_RISING = 1e-280
# Halving cannot resolve a slope that is smaller than this share of its terms.
_NOISE = 16 * ROUNDING


class Span(NamedTuple):
    """A stretch of a curve. `start` is nearer the linear end."""

    start: Position
    stop: Position


class Interval(NamedTuple):
    """A span, and the stretched O′ at its nodes."""

    span: Span
    values: Five


@inlined
def span_from(start: Position, t_end: float, layer: float) -> Span:
    """The span of the interval that begins at `start`."""
    width = min(_GROWTH * (start.y + layer), _WIDEST * t_end)
    if not width < start.t:
        return Span(start, Position(0.0, t_end))
    width = min(width, start.t / 2)  # leaves no sliver
    return Span(start, Position(start.t - width, start.y + width))


@inlined
def between(span: Span, x: float) -> Position:
    """The position at the share x of a span."""
    (t0, y0), (t1, y1) = span
    return Position((1 - x) * t0 + x * t1, (1 - x) * y0 + x * y1)


@inlined
def inner_slopes(curve: AnyCurve, layer: float, place: AnyPlace) -> Factors:
    """The slopes times the distance from the singularity: the same roots, and less curvature."""
    stretch, (b, v, sb, sv) = place.position.y + layer, slopes_at(curve, place)
    return Factors(stretch * b, stretch * v, stretch * sb, stretch * sv)


@inlined
def leaning(slopes: Factors, position: Position) -> Factors:
    """An end whose slope is zero within rounding is a local minimum, so ends lean that way."""
    at_origin, (b, v, sb, sv) = position.t == 0, slopes
    at_linear_end = (position.y == 0) & (position.t != 0)
    lean, lift = ROUNDING * at_origin - ROUNDING * at_linear_end, _JUST_RISING * at_origin
    return Factors(
        b + lean * abs(b) + lift, v + lean * abs(v), sb + lean * abs(sb) + lift, sv + lean * abs(sv)
    )


@inlined
def stretched_slopes(curve: AnyCurve, layer: float, place: AnyPlace) -> Factors:
    """`inner_slopes` of a place that may be an end."""
    return leaning(inner_slopes(curve, layer, place), place.position)


@inlined
def chebyshev(values: Five) -> Five:
    """The coefficients of the quartic through the values, in T₀(z) … T₄(z) with z = 1 − 2x."""
    f0, f1, f2, f3, f4 = values
    ends, inner = (f0 + f4) / 2, f1 + f3
    ends_odd, inner_odd = (f0 - f4) / 4, (f1 - f3) * (_COS_45 / 2)
    return (
        (ends + f2 + inner) / 4,
        ends_odd + inner_odd,
        (ends - f2) / 2,
        ends_odd - inner_odd,
        (ends + f2 - inner) / 4,
    )


@inlined
def _roughness(values: Five) -> tuple[float, float]:
    """The two bounds of `roughness` for one factor."""
    _, _, a2, a3, a4 = chebyshev(values)
    # The coefficients fall about tenfold a degree. a₃ stands in where a₄ happens to vanish.
    error = 0.5 * abs(a4) + 0.03 * abs(a3)
    return error, 8 * abs(a2) + 16 * abs(a3) + 32 * abs(a4) + 16 * error


@inlined
def roughness(nodes: NodeFactors) -> tuple[Factors, Factors]:
    """For each factor, bounds on the quartic's error and on how far d/dx strays from the chord's.

    No weight is negative, so weighing the bounds gives bounds for any objective.
    """
    n0, n1, n2, n3, n4 = nodes
    b = _roughness((n0[0], n1[0], n2[0], n3[0], n4[0]))
    v = _roughness((n0[1], n1[1], n2[1], n3[1], n4[1]))
    sb = _roughness((n0[2], n1[2], n2[2], n3[2], n4[2]))
    sv = _roughness((n0[3], n1[3], n2[3], n3[3], n4[3]))
    return Factors(b[0], v[0], sb[0], sv[0]), Factors(b[1], v[1], sb[1], sv[1])


@inlined
def interval_of(span: Span, nodes: NodeFactors, weights: Weights) -> Interval:
    """The interval of one objective, from the factors' slopes at its nodes."""
    values = (
        objective_of(nodes[0], weights),
        objective_of(nodes[1], weights),
        objective_of(nodes[2], weights),
        objective_of(nodes[3], weights),
        objective_of(nodes[4], weights),
    )
    return Interval(span, values)


@inlined
def brackets_minimum(at_start: float, at_stop: float) -> bool:
    """Whether O′ changes its sign in an interval in the way that it does at a minimum."""
    return (at_start > 0) & (at_stop <= 0)


@inlined
def may_hide_roots(at_start: float, at_stop: float, stray: float) -> bool:
    """The quick test. If it is false, O′ is monotone in the interval or cannot reach zero there."""
    return abs(at_start) + abs(at_stop) < stray


@inlined
def quick_tests(nodes: NodeFactors, weights: Weights) -> tuple[bool, bool]:
    """`brackets_minimum` and `may_hide_roots` for one objective."""
    at_start, at_stop = objective_of(nodes[0], weights), objective_of(nodes[4], weights)
    stray = objective_of(roughness(nodes)[1], weights)
    return brackets_minimum(at_start, at_stop), may_hide_roots(at_start, at_stop, stray)


@inlined
def needs_halving(interval: Interval, nodes: NodeFactors, weights: Weights) -> bool:
    """The sharp test: the quartic's Bernstein coefficients neither keep a sign nor are monotone."""
    b0, b4, error = (
        interval.values[0],
        interval.values[4],
        objective_of(roughness(nodes)[0], weights),
    )
    a0, a1, a2, a3, a4 = chebyshev(interval.values)
    even, odd = a0 - a2 - 7 * a4, (a1 - 7 * a3) / 2
    b1, b2, b3 = even + odd, a0 - (5 / 3) * a2 + (35 / 3) * a4, even - odd
    near_zero = (min(b0, b1, b2, b3, b4) < error) & (max(b0, b1, b2, b3, b4) > -error)
    d0, d1, d2, d3 = b1 - b0, b2 - b1, b3 - b2, b4 - b3
    may_turn = (min(d0, d1, d2, d3) < 4 * error) & (max(d0, d1, d2, d3) > -4 * error)
    above_noise = max(abs(a0), abs(a1), abs(a2)) > _NOISE * size_of_terms(nodes[2], weights)
    return near_zero & may_turn & above_noise
