"""The device kernel for lattices at λ > 0: a warp a curve, with its table in shared memory.

As in the CPU's scan, intervals are first marked and then polished. So the threads of a warp polish
in step, whichever intervals their minima lie in.
"""

from typing import Any

from numba import float64

from rfr_sweep.kernels.cuda.axes import LAM
from rfr_sweep.kernels.cuda.per_point import read_curve
from rfr_sweep.kernels.cuda.points import (
    DeviceAxes,
    DeviceOutputs,
    columns_of,
    cuda,
    on_device,
    read,
    read_setting,
    write_optimum,
)
from rfr_sweep.theory.curves.curve import Curve, layer_width, linear_end, place_at
from rfr_sweep.theory.optimum import Candidate, Position, better, no_candidate
from rfr_sweep.theory.risk import Factors, objective_of
from rfr_sweep.theory.search.intervals import (
    NODES,
    NodeFactors,
    Span,
    between,
    brackets_minimum,
    interval_of,
    may_hide_roots,
    needs_halving,
    roughness,
    span_from,
    stretched_slopes,
)
from rfr_sweep.theory.search.minimum import minimum_at_end, minimum_in_interval, minimum_in_span
from rfr_sweep.theory.search.roots import Question, first_guess

WARP = 32
COLUMNS_PER_WARP = 256  # a curve with more settings gets more warps, or most of the GPU would idle
_MOST_INTERVALS = 31  # a mask of them fits 32 bits; a longer curve takes several tables
_EDGES, _NODES = _MOST_INTERVALS + 1, 4 * _MOST_INTERVALS + 1

# Shared arrays: the edges' (t, y), four factors a node, and four an interval
SharedSlopes = tuple[Any, Any, Any]


@on_device
def _factors(array: Any, row: int) -> Factors:
    return Factors(array[row, 0], array[row, 1], array[row, 2], array[row, 3])


@on_device
def _put(array: Any, row: int, values: tuple[float, ...]) -> None:
    for i in range(len(values)):
        array[row, i] = values[i]


@on_device
def _edge(table: SharedSlopes, index: int) -> Position:
    return Position(table[0][index, 0], table[0][index, 1])


@on_device
def _nodes(table: SharedSlopes, interval: int) -> NodeFactors:
    slopes, first = table[1], 4 * interval
    inner = _factors(slopes, first + 1), _factors(slopes, first + 2), _factors(slopes, first + 3)
    return _factors(slopes, first), inner[0], inner[1], inner[2], _factors(slopes, first + 4)


@on_device
def _tabulate(table: SharedSlopes, curve: Curve, layer: float, start: Position) -> int:
    """All threads of the warp call this together. Returns the number of intervals."""
    (edges, slopes, strays), thread, intervals = table, cuda.threadIdx.x, 0
    cuda.syncthreads()  # the last table may still be in use
    if thread == 0:
        _put(edges, 0, start)
    while intervals < _MOST_INTERVALS and start.t > 0:
        start, intervals = span_from(start, curve.t_end, layer).stop, intervals + 1
        if thread == 0:
            _put(edges, intervals, start)
    cuda.syncthreads()
    for node in range(thread, 4 * intervals + 1, WARP):
        span = Span(_edge(table, node // 4), _edge(table, min(node // 4 + 1, intervals)))
        place = place_at(curve, between(span, NODES[node % 4]))
        _put(slopes, node, stretched_slopes(curve, layer, place))
    cuda.syncthreads()
    if thread < intervals:
        _put(strays, thread, roughness(_nodes(table, thread))[1])
    cuda.syncthreads()
    return intervals


@on_device
def _marks(table: SharedSlopes, intervals: int, question: Question) -> tuple[int, int]:
    brackets, doubts, weights = 0, 0, question.weights
    at_start = objective_of(_factors(table[1], 0), weights)
    for interval in range(intervals):
        at_stop = objective_of(_factors(table[1], 4 * interval + 4), weights)
        if brackets_minimum(at_start, at_stop):
            brackets |= 1 << interval
        if may_hide_roots(at_start, at_stop, objective_of(_factors(table[2], interval), weights)):
            doubts |= 1 << interval
        at_start = at_stop
    return brackets, doubts


@on_device
def _best_in_table(
    table: SharedSlopes, intervals: int, question: Question, best: Candidate
) -> Candidate:
    for edge in (0, intervals):
        best = better(
            best, minimum_at_end(question, _edge(table, edge), _factors(table[1], 4 * edge))
        )
    brackets, doubts = _marks(table, intervals, question)
    marks = brackets | doubts
    while marks:
        index = cuda.ffs(marks) - 1
        marks &= marks - 1
        span, nodes = Span(_edge(table, index), _edge(table, index + 1)), _nodes(table, index)
        interval = interval_of(span, nodes, question.weights)
        if doubts >> index & 1 and needs_halving(interval, nodes, question.weights):
            best = better(best, minimum_in_span(question, span))
        elif brackets >> index & 1:
            best = better(best, minimum_in_interval(question, interval, first_guess(interval)))
    return best


@cuda.jit
def scanned_curves(axes: DeviceAxes, out: DeviceOutputs, points: int, kind: Any) -> None:
    columns = columns_of(axes)
    warps = -(-columns // COLUMNS_PER_WARP)
    first, begin = cuda.blockIdx.x // warps * columns, cuda.blockIdx.x % warps * COLUMNS_PER_WARP
    if read(axes, LAM, first) == 0:
        return
    edges = cuda.shared.array((_EDGES, 2), float64)
    slopes = cuda.shared.array((_NODES, 4), float64)
    strays = cuda.shared.array((_MOST_INTERVALS, 4), float64)
    table, curve = (edges, slopes, strays), read_curve(kind, axes, first)
    layer, intervals, is_whole = layer_width(curve), 0, False
    for chunk in range(begin, min(begin + COLUMNS_PER_WARP, columns), WARP):
        # Spare threads repeat the last column, since all must reach the barriers.
        point = first + min(chunk + cuda.threadIdx.x, columns - 1)
        setting, start, best = read_setting(axes, point), linear_end(curve), no_candidate()
        while start.t > 0:
            if not is_whole:
                intervals = _tabulate(table, curve, layer, start)
                is_whole = start.y == 0 and _edge(table, intervals).t == 0
            best = _best_in_table(table, intervals, Question(curve, layer, setting.weights), best)
            start = _edge(table, intervals)
        if chunk + cuda.threadIdx.x < columns:
            write_optimum(out, axes, point, best, setting)
