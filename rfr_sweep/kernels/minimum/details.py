"""`optimize`'s outputs on request that describe the objective round the optimum."""

from math import nan
from typing import NamedTuple

from rfr_sweep.kernels.minimum.curves import Curves, curve_in_row
from rfr_sweep.kernels.simd.batches import Settings, setting_at
from rfr_sweep.kernels.simd.cache import kernel
from rfr_sweep.theory.curves.curve import Curve, layer_width, linear_end, origin
from rfr_sweep.theory.details import curvature_at, end_slope, is_flat, papers_x
from rfr_sweep.theory.jit import called, inlined
from rfr_sweep.theory.optimum import Position
from rfr_sweep.theory.search.intervals import span_from
from rfr_sweep.theory.search.minimum import next_simple_interval, whole_span
from rfr_sweep.theory.search.roots import Question, bracketed_root
from rfr_sweep.theory.setting import scaled
from rfr_sweep.variables import Floats


class Details(NamedTuple):
    """Flat output arrays. One that is not wanted is empty."""

    slope: Floats
    curvature: Floats
    x: Floats


@kernel
def details(
    kind: Curve, curves: Curves, settings: Settings, optima: tuple[Floats, Floats], out: Details
) -> None:
    for row in curves.rows:
        curve = curve_in_row(kind, curves, row)
        for column in range(settings.columns):
            point, setting = row * settings.columns + column, setting_at(settings, row, column)
            optimum = Position(optima[0][point], optima[1][point])
            if len(out.slope):
                out.slope[point] = scaled(end_slope(curve, setting.weights), setting)
            if len(out.curvature):
                curvature = curvature_at(curve, (setting.weights, optimum))
                out.curvature[point] = scaled(curvature, setting)
            if len(out.x):
                out.x[point] = papers_x(curve, optimum)


@inlined
def _prepend(roots: Floats, t: float) -> None:
    for i in range(len(roots) - 1, 0, -1):
        roots[i] = roots[i - 1]
    roots[0] = t


@called
def _find_roots(question: Question, roots: Floats) -> None:
    curve, layer, weights = question
    start = linear_end(curve)
    still_flat, flat_origin = is_flat(curve, weights, start), is_flat(curve, weights, origin(curve))
    if still_flat:
        _prepend(roots, start.t)
    while start.t > 0:
        span, cursor = span_from(start, curve.t_end, layer), whole_span()
        while cursor.start < 1:
            interval, cursor = next_simple_interval(question, span, cursor)
            # A simple interval has one root at most, and next to a flat end it is that end.
            still_flat = still_flat and is_flat(curve, weights, interval.span.start)
            counted = still_flat or (flat_origin and interval.span.stop.t == 0)
            if not counted and (interval.values[0] > 0) != (interval.values[4] > 0):
                _prepend(roots, bracketed_root(question, interval).t)
        start = span.stop
    if flat_origin:
        _prepend(roots, 0.0)


@kernel
def critical_points(kind: Curve, curves: Curves, settings: Settings, out: Floats) -> None:
    """`out` has a row a point, which gets the roots of O′ in rising order, and then NaN."""
    for row in curves.rows:
        curve = curve_in_row(kind, curves, row)
        layer = layer_width(curve)
        for column in range(settings.columns):
            roots = out[row * settings.columns + column]
            for i in range(len(roots)):
                roots[i] = nan
            if curve.t_end > 0:
                _find_roots(
                    Question(curve, layer, setting_at(settings, row, column).weights), roots
                )
