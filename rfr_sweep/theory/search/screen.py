"""Clearing an interval of any root of O′ with three of its nodes.

Each factor's slope stays near the chords of the interval's two halves. The margin is an estimate,
but one that no weight enters: it holds for every objective if it holds on every curve. The
tests search each model's curves for the worst case, which uses about a quarter of it.
"""

from typing import TypeAlias

from rfr_sweep.theory.curves.curve import Curve, Place
from rfr_sweep.theory.curves.fixed_shape import FixedShape
from rfr_sweep.theory.curves.fixed_variance import FixedVariance
from rfr_sweep.theory.jit import ByType, inlined
from rfr_sweep.theory.risk import Factors, Weights, objective_of
from rfr_sweep.theory.search.intervals import Span

ThreeNodes: TypeAlias = tuple[Factors, Factors, Factors]  # the start, the middle and the stop


@inlined
def _margin(start: float, middle: float, stop: float) -> float:
    """The bend, with shares of the rise and of the size for where the bend happens to vanish."""
    return abs((start - middle) + (stop - middle)) + (abs(start - stop) + abs(middle)) / 8


@inlined
def chord_margins(span: Span, layer: float, nodes: ThreeNodes) -> Factors:
    """For each factor, a bound on how far its stretched slope strays from the two chords."""
    start, middle, stop = nodes
    # SB′ alone can vanish at all three nodes, where the rest of it cancels its term 2t.
    least_for_sb = span.start.t * (span.stop.y + layer) / 64
    return Factors(
        _margin(start[0], middle[0], stop[0]),
        _margin(start[1], middle[1], stop[1]),
        _margin(start[2], middle[2], stop[2]) + least_for_sb,
        _margin(start[3], middle[3], stop[3]),
    )


@inlined
def _none_needed(curve: Curve, middle: tuple[Place, Weights]) -> float:
    """0: in the paper's model the `chord_margins` suffice."""
    return 0.0


extra_margin = ByType(
    dict.fromkeys((FixedVariance, FixedShape), _none_needed),
    "(curve, (the middle node, weights)) → what a model adds to the margin of the unstretched O′.",
)


@inlined
def keeps_its_sign(
    span: Span, layer: float, nodes: ThreeNodes, weights: Weights, extra: float
) -> bool:
    """Whether O′ is clearly without a root in the span. `extra` is from `extra_margin`."""
    margin = objective_of(chord_margins(span, layer, nodes), weights)
    margin += (span.stop.y + layer) * extra
    start, middle = objective_of(nodes[0], weights), objective_of(nodes[1], weights)
    stop = objective_of(nodes[2], weights)
    return (min(start, middle, stop) > margin) | (max(start, middle, stop) < -margin)
