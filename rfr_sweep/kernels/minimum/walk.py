"""The optimum at λ > 0 where each curve has one setting. Each lane holds a curve.

All curves step together from the linear end towards t = 0, an interval at a time. One that arrives
gives its lane to another, which keeps the vectors full. The slopes at three nodes clear most
intervals of any root. The others are set aside as suspects, and get their five nodes together.
A cleared interval has no candidate, so the result has the bits of `scan.py` as far as the
margin of `theory/search/screen.py` holds.
"""

from typing import Any, NamedTuple

from rfr_sweep.kernels.minimum.cases import (
    deciding_slopes,
    finish_winners,
    locate,
)
from rfr_sweep.kernels.minimum.curves import load_curves, unit_in_row
from rfr_sweep.kernels.minimum.polish import Queue, QueuedMinimum, empty_queue, polish
from rfr_sweep.kernels.minimum.results import Found, Optima, empty_found, write_found
from rfr_sweep.kernels.simd.batches import Settings, first_batch, load_settings, next_batch
from rfr_sweep.kernels.simd.cache import kernel
from rfr_sweep.kernels.simd.lanes import (
    LANES,
    Lanes,
    first_fields,
    in_callers_frame,
    lanes_like,
    unset_lanes_like,
    whole_vectors,
)
from rfr_sweep.theory.curves.curve import AnyCurve, Curve, Place, linear_end, origin, place_at
from rfr_sweep.theory.curves.ridgeless_phase import OPEN
from rfr_sweep.theory.jit import called, inlined
from rfr_sweep.theory.optimum import Position, better, no_candidate, phase_of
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
from rfr_sweep.theory.search.phase import phase_from_ends
from rfr_sweep.theory.search.roots import Question
from rfr_sweep.theory.search.screen import extra_margin, keeps_its_sign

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
    positions: Lanes[Position]
    places: Lanes[Place]
    marks: Lanes[int]
    queue: Queue
    found: Found
    has_sensitivity: bool  # in any objective
    is_phase_alone: bool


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
        work.positions[i] = between(spans[i], share)
    locate(questions[0].curve, (first_fields(questions), work.positions, places, count))
    if in_full:
        for i in lanes:
            slopes[i] = inner_slopes(questions[i].curve, questions[i].layer, places[i])
    else:  # the compiler drops the half of the work that α = 0 would multiply
        for i in lanes:
            bias, variance, _, _ = inner_slopes(questions[i].curve, questions[i].layer, places[i])
            slopes[i] = Factors(bias, variance, 0.0, 0.0)


@inlined
def _start_with_ends(work: WalkLanes, count: int) -> int:
    """Let the ends compete. Return how many walkers need a search, which are then the first.

    Each is left at the linear end, with the slopes there.
    """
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
        first, last = leaning(slopes[4][i], stop), leaning(slopes[0][i], start)
        first = deciding_slopes(question.curve, (question.layer, first))
        best = with_end(no_candidate(), question, places[i], first)
        work.found.winners[i] = with_end(best, question, at_origin[i], last)
        work.found.phases[i] = phase = phase_from_ends(question, first, last)
        work.marks[i] = _LAST if work.is_phase_alone and phase != OPEN else 0
    for i in range(count - 1, -1, -1):
        count = _retire(work, i, count)
    return count


@inlined
def _step(work: WalkLanes, count: int) -> None:
    """Move to the next intervals, and mark them."""
    questions, _, spans, (starts, _, middles, _, stops) = work.walkers
    extras = unset_lanes_like(0.0)
    for i in range(whole_vectors(count)):
        spans[i] = span_from(spans[i].stop, questions[i].curve.t_end, questions[i].layer)
        starts[i] = stops[i]
    _visit(work, work.walkers, count, 2, work.has_sensitivity)
    for i in range(whole_vectors(count)):
        extras[i] = extra_margin(questions[i].curve, (work.places[i], questions[i].weights))
    _visit(work, work.walkers, count, 4, work.has_sensitivity)
    for i in range(whole_vectors(count)):
        _, layer, weights = questions[i]
        nodes = starts[i], middles[i], stops[i]
        is_clear = keeps_its_sign(spans[i], layer, nodes, weights, extras[i])
        work.marks[i] = (0 if is_clear else _SUSPECT) + (0 if spans[i].stop.t > 0 else _LAST)


@inlined
def _copy(source: IntervalLanes, lane: int, target: IntervalLanes, to: int) -> None:
    """Copy one lane's interval, with the slopes at its last node, where the next one starts."""
    target.questions[to], target.owners[to] = source.questions[lane], source.owners[lane]
    target.spans[to], target.slopes[4][to] = source.spans[lane], source.slopes[4][lane]


@inlined
def _retire(work: WalkLanes, lane: int, count: int) -> int:
    """If a walker is marked as done, give its lane to the last one. Return how many remain."""
    if not work.marks[lane] & _LAST:
        return count
    if lane < count - 1:  # neighbouring curves mostly end together
        _copy(work.walkers, count - 1, work.walkers, lane)
    return count - 1


@inlined
def _nodes(intervals: IntervalLanes, i: int) -> NodeFactors:
    slopes, (start, stop) = intervals.slopes, intervals.spans[i]
    first, last = leaning(slopes[0][i], start), leaning(slopes[4][i], stop)
    return first, slopes[1][i], slopes[2][i], slopes[3][i], last


@called
def _examine(work: WalkLanes, count: int) -> None:
    """Let the minima in the suspects compete."""
    suspects, marks, winners, queued = work.suspects, lanes_like(0), work.found.winners, 0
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
            count = _retire(work, i, count)
            if held == LANES or (held and not count):
                _examine(work, held)
                held = 0


@kernel
def walked_optima(
    kind: AnyCurve,
    table: Any,
    settings: Settings,
    has_sensitivity: bool,
    is_phase_alone: bool,
    out: Optima,
) -> None:
    """As `scanned_optima`. `has_sensitivity` says whether any α is above 0."""
    found, curves, layers = empty_found(), lanes_like(kind), lanes_like(0.0)
    work = WalkLanes(
        _no_intervals(kind), _no_intervals(kind), lanes_like(linear_end(kind)),
        lanes_like(place_at(kind, linear_end(kind))), lanes_like(0), empty_queue(kind), found,
        has_sensitivity, is_phase_alone,
    )  # fmt: skip
    batch = first_batch(table.rows, settings.columns)
    while batch.height:
        load_settings(found.settings, settings, batch, table.rows)
        load_curves(kind, (curves, layers, table, batch))
        for i in range(batch.height):
            found.sizes[i] = unit_in_row(table, table.rows[batch.first + i])
        for i in range(batch.height):
            work.walkers.questions[i] = Question(curves[i], layers[i], found.settings[i].weights)
        _walk(work, _start_with_ends(work, batch.height))
        for i in range(batch.height):
            finish_winners(curves[i], (found.winners, range(i, i + 1), out))
        for i in range(batch.height if is_phase_alone else 0):
            if found.phases[i] == OPEN:
                found.phases[i] = phase_of(found.winners[i])
        write_found(out, found, is_phase_alone, batch, table.rows, settings.columns)
        batch = next_batch(batch, table.rows, settings.columns)
