"""The objective along each point's curve."""

from math import exp, expm1, log1p, nan
from typing import NamedTuple

from rfr_sweep.kernels.minimum.curves import Curves, curve_in_row, regimes
from rfr_sweep.kernels.simd.batches import Settings, setting_at
from rfr_sweep.kernels.simd.cache import kernel
from rfr_sweep.kernels.simd.table import Table, wanted
from rfr_sweep.theory.curves.curve import Curve, candidate_at, layer_width, origin, place_at
from rfr_sweep.theory.jit import called, inlined
from rfr_sweep.theory.limits import is_infinitesimal, limit
from rfr_sweep.theory.optimum import Position, report_of
from rfr_sweep.variables import Arrays, Floats

_NEAREST_TO_POLE = 1e-6  # of the curve's length, where the end itself is singular


class Profile(NamedTuple):
    """Flat output arrays, with the nodes last. One that is not wanted is empty."""

    t: Floats
    c: Floats
    objective: Floats
    test_error: Floats
    sensitivity: Floats
    linear_share: Floats


def fill_landscape(inputs: Arrays, nodes: int, out: Arrays) -> None:
    table = Table.of(inputs)
    with table.flat(out) as flat:
        profile = Profile(*wanted(Profile._fields, flat))
        for kind, curves in regimes(inputs, table):
            _profiles(kind, curves, table.settings(inputs), nodes, profile)


@called
def _next_node(previous: Position, t_end: float, layer: float, remaining: float) -> Position:
    """Nodes are even in the mean of y and log(y + layer), each scaled to [0, 1].

    So half of them go to the layer at the linear end, however thin it is. The mean is convex in
    the logarithm, and Newton's method descends to the node from the one before.
    """
    if remaining == 0:
        return Position(t_end, 0.0)
    whole, log = log1p(t_end / layer), log1p(previous.y / layer)
    for _ in range(100):
        miss = layer * expm1(log) / t_end + log / whole - 2 * remaining
        log -= miss / (layer * exp(log) / t_end + 1 / whole)
        if not miss > 1e-12:
            break
    y = layer * expm1(log)
    return Position(t_end - y, y)


@inlined
def _put(array: Floats, index: int, value: float) -> None:
    if len(array):
        array[index] = value


@kernel
def _profiles(kind: Curve, curves: Curves, settings: Settings, nodes: int, out: Profile) -> None:
    for row in curves.rows:
        curve = curve_in_row(kind, curves, row)
        layer = layer_width(curve)
        layer = _NEAREST_TO_POLE * curve.t_end if is_infinitesimal(layer) else layer
        position = origin(curve) if curve.t_end > 0 else Position(nan, nan)
        for node in range(nodes):
            if node and curve.t_end > 0:
                position = _next_node(position, curve.t_end, layer, 1 - node / (nodes - 1))
            place = place_at(curve, position)
            for column in range(settings.columns):
                setting = setting_at(settings, row, column)
                here = report_of(candidate_at(curve, setting.weights, place), setting, 1.0)
                index = (row * settings.columns + column) * nodes + node
                _put(out.t, index, here.t)
                _put(out.c, index, limit(place.state.c, position.y == 0))
                _put(out.objective, index, here.objective)
                _put(out.test_error, index, here.test_error)
                _put(out.sensitivity, index, here.sensitivity)
                _put(out.linear_share, index, here.linear_share)
