"""The optimum at λ > 0: `global_minimum`, with each curve's work done once for all its settings.

A curve's slopes are tabulated, and a vectorised scan marks the few intervals in which a setting may
have a minimum. Those are queued, across curves, and polished together.

It serves any model whose curve has a case of `load_curves`, `locate` and the two functions here.
"""

from typing import Any, NamedTuple

from rfr_sweep.kernels.minimum.curves import load_curves, unit_in_row
from rfr_sweep.kernels.minimum.polish import QUEUE_LENGTH, Queue, QueuedMinimum, empty_queue, polish
from rfr_sweep.kernels.minimum.results import Found, Optima, empty_found, write_optima
from rfr_sweep.kernels.minimum.slopes import (
    SlopeTable,
    empty_table,
    node_index,
    slopes_of,
    span_of,
    tabulate,
)
from rfr_sweep.kernels.simd.batches import (
    Settings,
    blank_setting,
    first_batch,
    load_settings,
    next_batch,
)
from rfr_sweep.kernels.simd.cache import kernel
from rfr_sweep.kernels.simd.lanes import LANES, Lanes, lanes_like, trailing_zeros, whole_vectors
from rfr_sweep.theory.curves.curve import AnyCurve, Curve, Place, linear_end, origin, place_at
from rfr_sweep.theory.curves.fixed_shape import FixedShape
from rfr_sweep.theory.curves.fixed_variance import FixedVariance
from rfr_sweep.theory.jit import ByType, called, inlined
from rfr_sweep.theory.optimum import Candidate, better, no_candidate
from rfr_sweep.theory.risk import Factors, Weights, objective_of
from rfr_sweep.theory.search.intervals import (
    brackets_minimum,
    interval_of,
    may_hide_roots,
    needs_halving,
    stretched_slopes,
)
from rfr_sweep.theory.search.minimum import minimum_in_span, with_end
from rfr_sweep.theory.search.roots import Question

_WORD = 64  # bits


class Marks(NamedTuple):
    """What the scan found for one setting. The masks have a bit for each interval."""

    last_slope: float
    brackets: int  # O′ changes its sign as at a minimum
    doubts: int  # O′ may have more roots than its signs show


class ScanLanes(NamedTuple):
    table: SlopeTable
    marks: Lanes[Marks]
    chosen: Lanes[tuple[Weights, int]]  # the settings with a minimum in one interval, by lane
    queue: Queue
    found: Found


class Scan(NamedTuple):
    """One table of one curve, and the lanes of its settings."""

    curve: Curve
    layer: float
    intervals: int
    lanes: range


@inlined
def _own_slopes(curve: Curve, end: tuple[float, Factors]) -> Factors:
    return end[1]


@inlined
def _leave(curve: Curve, task: tuple[Lanes[Candidate], range, Optima]) -> None:
    pass


deciding_slopes = ByType(
    dict.fromkeys((FixedVariance, FixedShape), _own_slopes),
    "(curve, (layer, slopes at the linear end)) → those that say whether that end competes.",
)
finish_winners = ByType(
    dict.fromkeys((FixedVariance, FixedShape), _leave),
    "(curve, (winners, the curve's lanes, outputs)): a model's last word on its winners.",
)


@inlined
def _edge(table: SlopeTable, intervals: int, edge: int) -> tuple[Place, Factors]:
    node = node_index(intervals, edge, 0)
    return table.places[node], table.slopes[node]


@called
def _origin(table: SlopeTable, scan: Scan) -> tuple[Place, Factors]:
    if table.edges[scan.intervals].t == 0:
        return _edge(table, scan.intervals, scan.intervals)
    place = place_at(scan.curve, origin(scan.curve))
    return place, stretched_slopes(scan.curve, scan.layer, place)


@inlined
def _start_with_ends(work: ScanLanes, scan: Scan) -> None:
    """Set each winner to the better of the ends that are local minima.

    Both are in one loop, since updating lanes in place takes masked stores, which are slow.
    """
    (end, slopes), last = _edge(work.table, scan.intervals, 0), _origin(work.table, scan)
    slopes = deciding_slopes(scan.curve, (scan.layer, slopes))
    for i in scan.lanes:
        question = Question(scan.curve, scan.layer, work.found.settings[i].weights)
        best = with_end(no_candidate(), question, end, slopes)
        work.found.winners[i] = with_end(best, question, last[0], last[1])


@inlined
def _marked(marks: Marks, weights: Weights, edge: tuple[Factors, Factors, int]) -> Marks:
    (at_start, brackets, doubts), (slopes, strays, bit) = marks, edge
    at_stop, stray = objective_of(slopes, weights), objective_of(strays, weights)
    return Marks(
        at_stop,
        brackets | bit if brackets_minimum(at_start, at_stop) else brackets,
        doubts | bit if may_hide_roots(at_start, at_stop, stray) else doubts,
    )


@inlined
def _far_edge(table: SlopeTable, intervals: int, interval: int) -> tuple[Factors, Factors, int]:
    """An interval's last slopes, its strays and its bit. Past the last interval there is no bit."""
    return (
        table.slopes[node_index(intervals, interval, 4)],
        table.strays[interval],
        int(interval < intervals) << interval,
    )


@inlined
def _mark_intervals(work: ScanLanes, scan: Scan) -> None:
    table, marks, settings = work.table, work.marks, work.found.settings
    slopes = table.slopes[node_index(scan.intervals, 0, 0)]
    for i in scan.lanes:
        marks[i] = Marks(objective_of(slopes, settings[i].weights), 0, 0)
    for interval in range(0, scan.intervals, 2):  # two at a time halves the loads and stores
        one = _far_edge(table, scan.intervals, interval)
        two = _far_edge(table, scan.intervals, interval + 1)
        for i in scan.lanes:
            weights = settings[i].weights
            marks[i] = _marked(_marked(marks[i], weights, one), weights, two)


@called
def _settle_doubts(work: ScanLanes, scan: Scan, lane: int) -> None:
    """Search the intervals that need halving now, and take them off the brackets."""
    _, brackets, doubts = work.marks[lane]
    question = Question(scan.curve, scan.layer, work.found.settings[lane].weights)
    while doubts:
        index = trailing_zeros(doubts)
        doubts &= doubts - 1
        span, slopes = span_of(work.table, index), slopes_of(work.table, scan.intervals, index)
        if needs_halving(interval_of(span, slopes, question.weights), slopes, question.weights):
            inside = minimum_in_span(question, span)
            work.found.winners[lane] = better(work.found.winners[lane], inside)
            brackets &= ~(1 << index)
    work.marks[lane] = Marks(0.0, brackets, 0)


@inlined
def _intervals_with_brackets(work: ScanLanes, scan: Scan) -> int:
    """Settle all doubts, and return the mask of the intervals where any setting has a bracket."""
    intervals = 0
    for i in scan.lanes:
        if work.marks[i].doubts:
            _settle_doubts(work, scan, i)
        intervals |= work.marks[i].brackets
    return intervals


@inlined
def _choose(work: ScanLanes, scan: Scan, interval: int) -> int:
    """List the settings that have a minimum in the interval, and return their number."""
    count = 0
    for first in range(scan.lanes.start, scan.lanes.stop, _WORD):
        hits = 0
        for i in range(min(_WORD, scan.lanes.stop - first)):  # a bit a lane, so that it vectorises
            hits |= (work.marks[first + i].brackets >> interval & 1) << i
        while hits:
            lane = first + trailing_zeros(hits)
            hits &= hits - 1
            work.chosen[count] = work.found.settings[lane].weights, lane
            count += 1
    return count


@inlined
def _enqueue(work: ScanLanes, scan: Scan, interval: int, queued: int) -> int:
    """Queue the settings that have a minimum in the interval, and return the queue's new length."""
    count = _choose(work, scan, interval)
    if queued + count > LANES or queued >= QUEUE_LENGTH:
        polish(work.queue, queued, work.found.winners)
        queued = 0
    span, slopes = span_of(work.table, interval), slopes_of(work.table, scan.intervals, interval)
    for i in range(whole_vectors(count) if count > 1 else 1):
        weights, lane = work.chosen[i]
        question = Question(scan.curve, scan.layer, weights)
        minimum = QueuedMinimum(question, interval_of(span, slopes, weights), lane)
        work.queue.minima[queued + i] = minimum
    return queued + count


@called
def _scan_curve(work: ScanLanes, curve: Curve, layer: float, lanes: range, queued: int) -> int:
    """Queue the minima of all settings on a curve, and return the queue's new length."""
    start = linear_end(curve)
    while start.t > 0:
        scan = Scan(curve, layer, tabulate(work.table, curve, layer, start), lanes)
        if start.y == 0:
            _start_with_ends(work, scan)
        start = work.table.edges[scan.intervals]
        _mark_intervals(work, scan)
        intervals = _intervals_with_brackets(work, scan)
        while intervals:
            queued = _enqueue(work, scan, trailing_zeros(intervals), queued)
            intervals &= intervals - 1
    return queued


@kernel
def scanned_optima(kind: AnyCurve, table: Any, settings: Settings, out: Optima) -> None:
    """Fill `out` in the rows of `table`, which is `Curves` or a tuple that begins as that does."""
    found = empty_found()
    marks, chosen = lanes_like(Marks(0.0, 0, 0)), lanes_like((blank_setting().weights, 0))
    work = ScanLanes(empty_table(kind), marks, chosen, empty_queue(kind), found)
    curves, layers = lanes_like(kind), lanes_like(0.0)
    batch = first_batch(table.rows, settings.columns)
    while batch.height:
        load_settings(found.settings, settings, batch, table.rows)
        load_curves(kind, (curves, layers, table, batch))
        queued = 0
        for index in range(batch.height):
            lanes = range(index * batch.width, (index + 1) * batch.width)
            size = unit_in_row(table, table.rows[batch.first + index])
            for i in lanes:
                found.winners[i], found.sizes[i] = no_candidate(), size
            queued = _scan_curve(work, curves[index], layers[index], lanes, queued)
        polish(work.queue, queued, found.winners)
        for index in range(batch.height):
            lanes = range(index * batch.width, (index + 1) * batch.width)
            finish_winners(curves[index], (found.winners, lanes, out))
        write_optima(out, found, batch, table.rows, settings.columns)
        batch = next_batch(batch, table.rows, settings.columns)
