"""The optimum at λ > 0 where each curve has one setting: `scanned_minimum`, with a curve a lane.

There is no table to share, so all curves step from cell to cell together. One that reaches t = 0
gives its lane to another, which keeps the vectors full.
"""

from typing import NamedTuple

from rfr_sweep.kernels.minimum.curves import Curves, load_curves, unit_in_row
from rfr_sweep.kernels.minimum.polish import Job, Queue, empty_queue, polish
from rfr_sweep.kernels.minimum.results import Optima, empty_found, write_optima
from rfr_sweep.kernels.simd.batches import Settings, first_batch, load_settings, next_batch
from rfr_sweep.kernels.simd.cache import kernel
from rfr_sweep.kernels.simd.lanes import LANES, Lanes, in_callers_frame, lanes_like, whole_vectors
from rfr_sweep.theory.curves.curve import Curve, Place, layer_width, linear_end, origin, place_at
from rfr_sweep.theory.jit import called, inlined
from rfr_sweep.theory.optimum import Candidate, better, no_candidate
from rfr_sweep.theory.risk import Factors, Weights
from rfr_sweep.theory.search.cells import (
    NODES,
    NodeFactors,
    Span,
    between,
    cell_of,
    inner_slopes,
    needs_halving,
    quick_tests,
    span_from,
    stretched_slopes,
)
from rfr_sweep.theory.search.minimum import minimum_in_span, with_end
from rfr_sweep.theory.search.roots import Question

_BRACKET, _DOUBT, _LAST = 1, 2, 4  # the marks of a cell


class Walkers(NamedTuple):
    """The curves that still have cells, each at its present one."""

    questions: Lanes[Question]
    owners: Lanes[int]  # their lanes in the batch
    spans: Lanes[Span]
    places: Lanes[Place]
    slopes: tuple[Lanes[Factors], ...]  # for each node
    has_sensitivity: bool  # in any objective


@in_callers_frame
def _no_walkers(kind: Curve, has_sensitivity: bool) -> Walkers:
    end, zeros = linear_end(kind), Factors(0.0, 0.0, 0.0, 0.0)
    return Walkers(
        lanes_like(Question(kind, 0.0, Weights(0.0, 0.0))),
        lanes_like(0),
        lanes_like(Span(end, end)),
        lanes_like(place_at(kind, end)),
        (
            lanes_like(zeros), lanes_like(zeros), lanes_like(zeros), lanes_like(zeros),
            lanes_like(zeros),
        ),
        has_sensitivity,
    )  # fmt: skip


@called
def _visit(walkers: Walkers, count: int, node: int) -> None:
    """Find the places and the slopes at one node of the spans."""
    questions, _, spans, places, _, has_sensitivity = walkers
    share, slopes, lanes = NODES[node], walkers.slopes[node], range(whole_vectors(count))
    for i in lanes:
        places[i] = place_at(questions[i].curve, between(spans[i], share))
    if node % 4 == 0:
        for i in lanes:
            slopes[i] = stretched_slopes(questions[i].curve, questions[i].layer, places[i])
    elif has_sensitivity:
        for i in lanes:
            slopes[i] = inner_slopes(questions[i].curve, questions[i].layer, places[i])
    else:  # the compiler drops the half of the work that α = 0 would multiply
        for i in lanes:
            bias, variance, _, _ = inner_slopes(questions[i].curve, questions[i].layer, places[i])
            slopes[i] = Factors(bias, variance, 0.0, 0.0)


@inlined
def _nodes(walkers: Walkers, i: int) -> NodeFactors:
    slopes = walkers.slopes
    return slopes[0][i], slopes[1][i], slopes[2][i], slopes[3][i], slopes[4][i]


@inlined
def _start_with_ends(walkers: Walkers, count: int, winners: Lanes[Candidate]) -> None:
    """Leaves the walkers with spans that stop at the linear end, and with the slopes there."""
    questions, owners, spans, places, slopes, _ = walkers
    at_origin = lanes_like(places[0])
    for i in range(count):
        owners[i], spans[i] = i, Span(origin(questions[i].curve), linear_end(questions[i].curve))
    _visit(walkers, count, 0)
    for i in range(count):
        at_origin[i] = places[i]
    _visit(walkers, count, 4)
    for i in range(count):
        best = with_end(no_candidate(), questions[i], places[i], slopes[4][i])
        winners[i] = with_end(best, questions[i], at_origin[i], slopes[0][i])


@inlined
def _step(walkers: Walkers, count: int, marks: Lanes[int]) -> None:
    """Move to the next cells, and mark them."""
    questions, _, spans, _, slopes, _ = walkers
    for i in range(whole_vectors(count)):
        spans[i] = span_from(spans[i].stop, questions[i].curve.t_end, questions[i].layer)
        slopes[0][i] = slopes[4][i]
    for node in range(1, 5):
        _visit(walkers, count, node)
    for i in range(whole_vectors(count)):
        brackets, doubt = quick_tests(_nodes(walkers, i), questions[i].weights)
        marks[i] = _BRACKET * brackets + _DOUBT * doubt + (0 if spans[i].stop.t > 0 else _LAST)


@inlined
def _walk(walkers: Walkers, count: int, queue: Queue, winners: Lanes[Candidate]) -> None:
    questions, owners, spans, _, slopes, _ = walkers
    marks, queued = lanes_like(0), 0
    while count:
        _step(walkers, count, marks)
        for i in range(count - 1, -1, -1):
            if marks[i] & (_BRACKET | _DOUBT):
                question, nodes, owner = questions[i], _nodes(walkers, i), owners[i]
                cell = cell_of(spans[i], nodes, question.weights)
                if marks[i] & _DOUBT and needs_halving(cell, nodes, question.weights):
                    winners[owner] = better(winners[owner], minimum_in_span(question, cell.span))
                elif marks[i] & _BRACKET:
                    queue.jobs[queued] = Job(question, cell, owner)
                    queued += 1
            if marks[i] & _LAST:
                count -= 1
                questions[i], owners[i] = questions[count], owners[count]
                spans[i], slopes[4][i] = spans[count], slopes[4][count]
        if count == 0 or queued + count > LANES:
            polish(queue, queued, winners)
            queued = 0


@kernel
def walked_optima(
    kind: Curve, table: Curves, settings: Settings, has_sensitivity: bool, out: Optima
) -> None:
    found, walkers, queue = empty_found(), _no_walkers(kind, has_sensitivity), empty_queue(kind)
    curves = lanes_like(kind)
    batch = first_batch(table.rows, settings.columns)
    while batch.height:
        load_settings(found.settings, settings, batch, table.rows)
        load_curves(kind, (curves, table, batch))
        for i in range(batch.height):
            found.sizes[i] = unit_in_row(table, table.rows[batch.first + i])
        for i in range(batch.height):
            weights = found.settings[i].weights
            walkers.questions[i] = Question(curves[i], layer_width(curves[i]), weights)
        _start_with_ends(walkers, batch.height, found.winners)
        _walk(walkers, batch.height, queue, found.winners)
        write_optima(out, found, batch, table.rows, settings.columns)
        batch = next_batch(batch, table.rows, settings.columns)
