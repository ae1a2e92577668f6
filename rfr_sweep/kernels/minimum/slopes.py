"""A curve's slopes at the nodes of its intervals: the work that all settings on the curve share."""

from typing import NamedTuple

from rfr_sweep.kernels.minimum.cases import locate
from rfr_sweep.kernels.simd.lanes import LANES, Lanes, in_callers_frame, lanes_like, whole_vectors
from rfr_sweep.theory.curves.curve import Curve, Place, linear_end, place_at
from rfr_sweep.theory.jit import called, inlined
from rfr_sweep.theory.optimum import Position
from rfr_sweep.theory.risk import Factors
from rfr_sweep.theory.search.intervals import (
    NODES,
    NodeFactors,
    Span,
    between,
    roughness,
    span_from,
    stretched_slopes,
)

MOST_INTERVALS = (LANES - 1) // 4  # a longer curve takes several tables


class SlopeTable(NamedTuple):
    """Nodes are in the order of `node_index`, which makes every loop over intervals contiguous."""

    curves: Lanes[Curve]  # the same one for each node
    edges: Lanes[Position]
    nodes: Lanes[Position]
    places: Lanes[Place]
    slopes: Lanes[Factors]
    strays: Lanes[Factors]  # for each interval, the second bound of `roughness`


@in_callers_frame
def empty_table(kind: Curve) -> SlopeTable:
    end, zeros = linear_end(kind), Factors(0.0, 0.0, 0.0, 0.0)
    return SlopeTable(
        lanes_like(kind), lanes_like(end), lanes_like(end), lanes_like(place_at(kind, end)),
        lanes_like(zeros), lanes_like(zeros),
    )  # fmt: skip


@inlined
def node_index(intervals: int, interval: int, node: int) -> int:
    """Where a table keeps one of an interval's five nodes. The edges, 0 and 4, come last."""
    if node % 4 == 0:
        return 3 * intervals + interval + node // 4
    return (node - 1) * intervals + interval


@inlined
def span_of(table: SlopeTable, interval: int) -> Span:
    return Span(table.edges[interval], table.edges[interval + 1])


@inlined
def slopes_of(table: SlopeTable, intervals: int, interval: int) -> NodeFactors:
    return (
        table.slopes[node_index(intervals, interval, 0)],
        table.slopes[node_index(intervals, interval, 1)],
        table.slopes[node_index(intervals, interval, 2)],
        table.slopes[node_index(intervals, interval, 3)],
        table.slopes[node_index(intervals, interval, 4)],
    )


@called
def tabulate(table: SlopeTable, curve: Curve, layer: float, start: Position) -> int:
    """Fill the table with the intervals from `start` on, and return their number."""
    intervals = 0
    table.edges[0] = start
    while intervals < MOST_INTERVALS and start.t > 0:
        start, intervals = span_from(start, curve.t_end, layer).stop, intervals + 1
        table.edges[intervals] = start
    for node in range(1, 4):  # each pass overwrites the padding of the one before
        for interval in range(whole_vectors(intervals)):
            position = between(span_of(table, interval), NODES[node])
            table.nodes[(node - 1) * intervals + interval] = position
    for edge in range(whole_vectors(intervals + 1)):
        table.nodes[node_index(intervals, edge, 0)] = table.edges[edge]
    for i in range(whole_vectors(4 * intervals + 1)):
        table.curves[i] = curve
    locate(curve, (table.curves, table.nodes, table.places, 4 * intervals + 1))
    for i in range(whole_vectors(4 * intervals + 1)):
        table.slopes[i] = stretched_slopes(curve, layer, table.places[i])
    for interval in range(whole_vectors(intervals)):
        _, table.strays[interval] = roughness(slopes_of(table, intervals, interval))
    return intervals
