"""The optimum at λ > 0 where each curve has one setting. Each lane holds a curve.

All curves step together from the linear end towards t = 0, an interval at a time. One that arrives
gives its lane to another, which keeps the vectors full. The slopes at three nodes clear most
intervals of any root. The others are set aside as suspects, and get their five nodes together.
A cleared interval has no candidate, so the result has the bits of `scan.py` as far as the
margin of `theory/search/screen.py` holds.
"""

from typing import NamedTuple

from rfr_sweep.kernels.minimum.curves import Curves, load_curves, unit_in_row
from rfr_sweep.kernels.minimum.polish import Queue, QueuedMinimum, empty_queue, polish
from rfr_sweep.kernels.minimum.results import Optima, empty_found, write_optima
from rfr_sweep.kernels.simd.batches import Settings, first_batch, load_settings, next_batch
from rfr_sweep.kernels.simd.cache import kernel
from rfr_sweep.kernels.simd.lanes import LANES, Lanes, in_callers_frame, lanes_like, whole_vectors
from rfr_sweep.theory.curves.curve import Curve, Place, linear_end, origin, place_at
from rfr_sweep.theory.jit import called, inlined
from rfr_sweep.theory.optimum import Candidate, better, no_candidate
from rfr_sweep.theory.risk import Factors, Weights
from rfr_sweep.theory.search.intervals import (
    NODES,
    Interval,
    NodeFactors,
    Span,
    between,
    inner_slopes,
    interval_of,
    leaning,
    needs_halving,
    quick_tests,
    span_from,
)
from rfr_sweep.theory.search.minimum import minimum_in_span, with_end
from rfr_sweep.theory.search.roots import Question
from rfr_sweep.theory.search.screen import keeps_its_sign

_SUSPECT, _LAST = 1, 2  # the marks of a walker's interval
_BRACKET, _DOUBT = 1, 2  # those of a suspect


class IntervalLanes(NamedTuple):
    """An interval in each lane, each of its own curve."""

    questions: Lanes[Question]
    owners: Lanes[int]  # the curves' lanes in the batch
    spans: Lanes[Span]
    slopes: tuple[Lanes[Factors], ...]  # for each node, and not yet `leaning`


class WalkLanes(NamedTuple):
    walkers: IntervalLanes  # the curves that still have intervals, each at its present one
    suspects: IntervalLanes  # the intervals that may hold a root
    places: Lanes[Place]
    marks: Lanes[int]
    queue: Queue
    winners: Lanes[Candidate]
    has_sensitivity: bool  # in any objective


@in_callers_frame
def _no_intervals(kind: Curve) -> IntervalLanes:
    end, zeros = linear_end(kind), Factors(0.0, 0.0, 0.0, 0.0)
    return IntervalLanes(
        lanes_like(Question(kind, 0.0, Weights(0.0, 0.0))),
        lanes_like(0),
        lanes_like(Span(end, end)),
        (
            lanes_like(zeros), lanes_like(zeros), lanes_like(zeros), lanes_like(zeros),
            lanes_like(zeros),
        ),
    )  # fmt: skip


@called
def _visit(work: WalkLanes, intervals: IntervalLanes, count: int, node: int, in_full: bool) -> None:
    """Find the places and the slopes at one node of the intervals."""
    questions, spans, places = intervals.questions, intervals.spans, work.places
    share, slopes, lanes = NODES[node], intervals.slopes[node], range(whole_vectors(count))
    for i in lanes:
        places[i] = place_at(questions[i].curve, between(spans[i], share))
    if in_full:
        for i in lanes:
            slopes[i] = inner_slopes(questions[i].curve, questions[i].layer, places[i])
    else:  # the compiler drops the half of the work that α = 0 would multiply
        for i in lanes:
            bias, variance, _, _ = inner_slopes(questions[i].curve, questions[i].layer, places[i])
            slopes[i] = Factors(bias, variance, 0.0, 0.0)


@inlined
def _start_with_ends(work: WalkLanes, count: int) -> None:
    """Let the ends compete. Each walker is left at the linear end, with the slopes there."""
    (questions, owners, spans, slopes), places = work.walkers, work.places
    at_origin = lanes_like(places[0])
    for i in range(count):
        owners[i], spans[i] = i, Span(origin(questions[i].curve), linear_end(questions[i].curve))
    _visit(work, work.walkers, count, 0, True)
    for i in range(count):
        at_origin[i] = places[i]
    _visit(work, work.walkers, count, 4, True)
    for i in range(count):
        question, (start, stop) = questions[i], spans[i]
        best = with_end(no_candidate(), question, places[i], leaning(slopes[4][i], stop))
        work.winners[i] = with_end(best, question, at_origin[i], leaning(slopes[0][i], start))


@inlined
def _step(work: WalkLanes, count: int) -> None:
    """Move to the next intervals, and mark them."""
    questions, _, spans, (starts, _, middles, _, stops) = work.walkers
    for i in range(whole_vectors(count)):
        spans[i] = span_from(spans[i].stop, questions[i].curve.t_end, questions[i].layer)
        starts[i] = stops[i]
    _visit(work, work.walkers, count, 2, work.has_sensitivity)
    _visit(work, work.walkers, count, 4, work.has_sensitivity)
    for i in range(whole_vectors(count)):
        _, layer, weights = questions[i]
        is_clear = keeps_its_sign(spans[i], layer, (starts[i], middles[i], stops[i]), weights)
        work.marks[i] = (0 if is_clear else _SUSPECT) + (0 if spans[i].stop.t > 0 else _LAST)


@inlined
def _copy(source: IntervalLanes, lane: int, target: IntervalLanes, to: int) -> None:
    """Copy one lane's interval, with the slopes at its last node, where the next one starts."""
    target.questions[to], target.owners[to] = source.questions[lane], source.owners[lane]
    target.spans[to], target.slopes[4][to] = source.spans[lane], source.slopes[4][lane]


@inlined
def _nodes(intervals: IntervalLanes, i: int) -> NodeFactors:
    slopes, (start, stop) = intervals.slopes, intervals.spans[i]
    first, last = leaning(slopes[0][i], start), leaning(slopes[4][i], stop)
    return first, slopes[1][i], slopes[2][i], slopes[3][i], last


@called
def _examine(work: WalkLanes, count: int) -> None:
    """Let the minima in the suspects compete."""
    suspects, marks, winners, queued = work.suspects, lanes_like(0), work.winners, 0
    questions, owners, spans, _ = suspects
    values = lanes_like(NODES)
    _visit(work, suspects, count, 1, work.has_sensitivity)
    _visit(work, suspects, count, 3, work.has_sensitivity)
    for i in range(whole_vectors(count)):
        nodes, weights = _nodes(suspects, i), questions[i].weights
        brackets, doubt = quick_tests(nodes, weights)
        marks[i] = _BRACKET * brackets + _DOUBT * doubt
        values[i] = interval_of(spans[i], nodes, weights).values
    for i in range(count):
        question, interval, owner = questions[i], Interval(spans[i], values[i]), owners[i]
        if marks[i] & _DOUBT and needs_halving(interval, _nodes(suspects, i), question.weights):
            winners[owner] = better(winners[owner], minimum_in_span(question, interval.span))
        elif marks[i] & _BRACKET:
            work.queue.minima[queued] = QueuedMinimum(question, interval, owner)
            queued += 1
    polish(work.queue, queued, winners)


@inlined
def _walk(work: WalkLanes, count: int) -> None:
    walkers, suspects, held = work.walkers, work.suspects, 0
    while count:
        _step(work, count)
        for i in range(count - 1, -1, -1):
            if work.marks[i] & _SUSPECT:
                _copy(walkers, i, suspects, held)
                suspects.slopes[0][held] = walkers.slopes[0][i]
                suspects.slopes[2][held] = walkers.slopes[2][i]
                held += 1
            if work.marks[i] & _LAST:
                count -= 1
                if i < count:  # neighbouring curves mostly end together
                    _copy(walkers, count, walkers, i)
            if held == LANES or (held and not count):
                _examine(work, held)
                held = 0


@kernel
def walked_optima(
    kind: Curve, table: Curves, settings: Settings, has_sensitivity: bool, out: Optima
) -> None:
    found, walkers, suspects = empty_found(), _no_intervals(kind), _no_intervals(kind)
    curves, places = lanes_like(kind), lanes_like(place_at(kind, linear_end(kind)))
    layers, marks, queue = lanes_like(0.0), lanes_like(0), empty_queue(kind)
    work = WalkLanes(walkers, suspects, places, marks, queue, found.winners, has_sensitivity)
    batch = first_batch(table.rows, settings.columns)
    while batch.height:
        load_settings(found.settings, settings, batch, table.rows)
        load_curves(kind, (curves, layers, table, batch))
        for i in range(batch.height):
            found.sizes[i] = unit_in_row(table, table.rows[batch.first + i])
        for i in range(batch.height):
            weights = found.settings[i].weights
            walkers.questions[i] = Question(curves[i], layers[i], weights)
        _start_with_ends(work, batch.height)
        _walk(work, batch.height)
        write_optima(out, found, batch, table.rows, settings.columns)
        batch = next_batch(batch, table.rows, settings.columns)
