"""The optimum at λ > 0: `global_minimum`, with each curve's work done once for all its settings.

A curve's slopes are tabulated, and a vectorised scan marks the few intervals in which a setting may
have a minimum. Those are queued, across curves, and polished together.
It serves any model that has its cases in `cases.py`.
"""

from typing import Any, NamedTuple

from rfr_sweep.kernels.minimum.cases import deciding_slopes, finish_winners
from rfr_sweep.kernels.minimum.curves import load_curves, unit_in_row
from rfr_sweep.kernels.minimum.polish import QUEUE_LENGTH, Queue, QueuedMinimum, empty_queue, polish
from rfr_sweep.kernels.minimum.results import Found, Optima, empty_found, write_found
from rfr_sweep.kernels.minimum.slopes import (
    SlopeTable,
    empty_table,
    node_index,
    slopes_of,
    span_of,
    tabulate,
)
from rfr_sweep.kernels.simd.batches import (
    Batch,
    Settings,
    blank_setting,
    first_batch,
    load_settings,
    next_batch,
)
from rfr_sweep.kernels.simd.cache import kernel
from rfr_sweep.kernels.simd.lanes import (
    LANES,
    Lanes,
    in_short_vectors,
    lanes_like,
    trailing_zeros,
    whole_vectors,
)
from rfr_sweep.theory.curves.curve import AnyCurve, Curve, Place, linear_end, origin, place_at
from rfr_sweep.theory.curves.ridgeless_phase import OPEN
from rfr_sweep.theory.jit import called, inlined
from rfr_sweep.theory.optimum import better, no_candidate, phase_of
from rfr_sweep.theory.risk import Factors, Weights, objective_of
from rfr_sweep.theory.search.intervals import (
    brackets_minimum,
    interval_of,
    may_hide_roots,
    needs_halving,
    stretched_slopes,
)
from rfr_sweep.theory.search.minimum import minimum_in_span, with_end
from rfr_sweep.theory.search.phase import phase_from_ends
from rfr_sweep.theory.search.roots import Question

_WORD = 64  # bits


class Marks(NamedTuple):
    """What the scan found for one setting. The masks have a bit for each interval."""

    last_slope: float
    brackets: int  # O′ changes its sign as at a minimum
    doubts: int  # O′ may have more roots than its signs show


class ScanLanes(NamedTuple):
    """The settings that need a search come first among their curve's lanes, in all but `found`.

    Its winners are in that order too. Unless the phase alone is wanted, the orders are the same.
    """

    table: SlopeTable
    weights: Lanes[Weights]
    owners: Lanes[int]  # the settings' own lanes
    marks: Lanes[Marks]
    chosen: Lanes[tuple[Weights, int]]  # the settings with a minimum in one interval, by lane
    queue: Queue
    found: Found
    is_phase_alone: bool


class Scan(NamedTuple):
    """One table of one curve, and the lanes of the settings that are searched on it."""

    curve: Curve
    layer: float
    intervals: int
    lanes: range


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
def _searched_lanes(work: ScanLanes, scan: Scan, first: Factors, last: Factors) -> range:
    """Move the settings that need a search to the front, by the slopes at the curve's two ends."""
    settings, phases, stop = work.found.settings, work.found.phases, scan.lanes.start
    if not work.is_phase_alone:
        for i in scan.lanes:
            work.weights[i] = settings[i].weights
        return scan.lanes
    for i in scan.lanes:
        question = Question(scan.curve, scan.layer, settings[i].weights)
        phases[i] = phase_from_ends(question, first, last)
    for i in scan.lanes:
        work.weights[stop], work.owners[stop] = settings[i].weights, i
        stop += phases[i] == OPEN
    return range(scan.lanes.start, stop)


@inlined
def _start_with_ends(work: ScanLanes, scan: Scan) -> range:
    """Return the searched lanes, with each winner set to the better end that is a local minimum.

    Both ends are in one loop, since updating lanes in place takes masked stores, which are slow.
    """
    (end, slopes), last = _edge(work.table, scan.intervals, 0), _origin(work.table, scan)
    slopes = deciding_slopes(scan.curve, (scan.layer, slopes))
    lanes = _searched_lanes(work, scan, slopes, last[1])
    for i in lanes:
        question = Question(scan.curve, scan.layer, work.weights[i])
        best = with_end(no_candidate(), question, end, slopes)
        work.found.winners[i] = with_end(best, question, last[0], last[1])
    return lanes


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
    table, marks, weights = work.table, work.marks, work.weights
    slopes = table.slopes[node_index(scan.intervals, 0, 0)]
    lanes = range(scan.lanes.start, scan.lanes.start + in_short_vectors(len(scan.lanes)))
    for i in lanes:
        marks[i] = Marks(objective_of(slopes, weights[i]), 0, 0)
    for interval in range(0, scan.intervals, 2):  # two at a time halves the loads and stores
        one = _far_edge(table, scan.intervals, interval)
        two = _far_edge(table, scan.intervals, interval + 1)
        for i in lanes:
            marks[i] = _marked(_marked(marks[i], weights[i], one), weights[i], two)


@called
def _settle_doubts(work: ScanLanes, scan: Scan, lane: int) -> None:
    """Search the intervals that need halving now, and take them off the brackets."""
    (_, brackets, doubts), weights = work.marks[lane], work.weights[lane]
    while doubts:
        index = trailing_zeros(doubts)
        doubts &= doubts - 1
        span, slopes = span_of(work.table, index), slopes_of(work.table, scan.intervals, index)
        if needs_halving(interval_of(span, slopes, weights), slopes, weights):
            inside = minimum_in_span(Question(scan.curve, scan.layer, weights), span)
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
            work.chosen[count] = work.weights[lane], lane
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
def _scan_curve(
    work: ScanLanes, curve: Curve, layer: float, lanes: range, queued: int
) -> tuple[int, int]:
    """Queue the minima of a curve's settings. Return the queue's length and the searched count."""
    start = linear_end(curve)
    if not start.t > 0:
        for i in lanes:
            work.found.winners[i], work.owners[i] = no_candidate(), i
    while start.t > 0 and len(lanes):
        length = tabulate(work.table, curve, layer, start)
        if start.y == 0:
            lanes = _start_with_ends(work, Scan(curve, layer, length, lanes))
        scan, start = Scan(curve, layer, length, lanes), work.table.edges[length]
        _mark_intervals(work, scan)
        intervals = _intervals_with_brackets(work, scan)
        while intervals:
            queued = _enqueue(work, scan, trailing_zeros(intervals), queued)
            intervals &= intervals - 1
    return queued, len(lanes)


@inlined
def _prepare_outputs(work: ScanLanes, lanes: range, size: float) -> None:
    """Add to a curve's winners what `write_found` needs."""
    if work.is_phase_alone:
        for i in lanes:
            work.found.phases[work.owners[i]] = phase_of(work.found.winners[i])
    else:
        for i in lanes:
            work.found.sizes[i] = size


@kernel
def scanned_optima(
    kind: AnyCurve, table: Any, settings: Settings, is_phase_alone: bool, out: Optima
) -> None:
    """Fill `out` in the rows of `table`, which is `Curves` or a tuple that begins as that does.

    `is_phase_alone` says that nothing else is wanted, and that an inner minimum is `nonlinear`.
    """
    found, weights = empty_found(), blank_setting().weights
    work = ScanLanes(
        empty_table(kind), lanes_like(weights), lanes_like(0), lanes_like(Marks(0.0, 0, 0)),
        lanes_like((weights, 0)), empty_queue(kind), found, is_phase_alone,
    )  # fmt: skip
    curves, layers, searched = lanes_like(kind), lanes_like(0.0), lanes_like(0)
    batch, loaded = first_batch(table.rows, settings.columns), Batch(0, 0, 0, 1)
    while batch.height:
        load_settings(found.settings, settings, batch, table.rows)
        if batch.first + batch.height > loaded.first + loaded.height:  # as many as fill the lanes
            loaded = Batch(batch.first, min(LANES, len(table.rows) - batch.first), 0, 1)
            load_curves(kind, (curves, layers, table, loaded))
        first, queued = batch.first - loaded.first, 0
        for index in range(batch.height):
            curve, layer = curves[first + index], layers[first + index]
            lanes = range(index * batch.width, (index + 1) * batch.width)
            queued, searched[index] = _scan_curve(work, curve, layer, lanes, queued)
        polish(work.queue, queued, found.winners)
        for index in range(batch.height):
            lanes = range(index * batch.width, index * batch.width + searched[index])
            finish_winners(curves[first + index], (found.winners, lanes, out))
            _prepare_outputs(work, lanes, unit_in_row(table, table.rows[batch.first + index]))
        write_found(out, found, is_phase_alone, batch, table.rows, settings.columns)
        batch = next_batch(batch, table.rows, settings.columns)
