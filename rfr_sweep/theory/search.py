"""The global minimum on any curve, one cell after another. The fast kernels must agree with it."""

from typing import NamedTuple

from rfr_sweep.theory.cells import (
    NODES,
    Cell,
    Span,
    between,
    brackets_minimum,
    cell_of,
    needs_halving,
    roughness,
    span_from,
    stretched_slopes,
)
from rfr_sweep.theory.curve import candidate_at, linear_end, origin
from rfr_sweep.theory.jit import called, inlined
from rfr_sweep.theory.optimum import Candidate, Position, better, no_candidate
from rfr_sweep.theory.risk import Factors
from rfr_sweep.theory.roots import Question, bracketed_root, slope_at

_SMALLEST_PART = 2.0**-22  # of a cell; minima closer than this differ by far less than rounding


class Cursor(NamedTuple):
    """The part of a span that is next, in halving it without a stack."""

    start: float
    size: float


@called
def _node(question: Question, position: Position) -> Factors:
    return stretched_slopes(question.curve, question.layer, position)


@called
def _candidate(question: Question, position: Position) -> Candidate:
    return candidate_at(question.curve, question.weights, position)


@inlined
def _measured(question: Question, span: Span) -> Cell:
    nodes = (
        _node(question, span.start),
        _node(question, between(span, NODES[1])),
        _node(question, between(span, NODES[2])),
        _node(question, between(span, NODES[3])),
        _node(question, span.stop),
    )
    return cell_of(span, nodes, roughness(nodes)[0], question.weights)


@called
def next_simple_cell(question: Question, span: Span, cursor: Cursor) -> tuple[Cell, Cursor]:
    """The next part of the span that has at most one root. The span is done at `start` 1."""
    start, size = cursor
    while True:
        cell = _measured(question, Span(between(span, start), between(span, start + size)))
        if size <= _SMALLEST_PART or not needs_halving(cell):
            break
        size /= 2
    start += size
    while size < 1 and int(start / size) % 2 == 0:
        size *= 2
    return cell, Cursor(start, size)


@called
def minimum_in_cell(question: Question, cell: Cell) -> Candidate:
    """For a simple cell that brackets a minimum."""
    return _candidate(question, bracketed_root(question, cell))


@called
def minimum_in_span(question: Question, span: Span, cursor: Cursor) -> Candidate:
    best = no_candidate()
    while cursor.start < 1:
        cell, cursor = next_simple_cell(question, span, cursor)
        if brackets_minimum(cell.values[0], cell.values[4]):
            best = better(best, minimum_in_cell(question, cell))
    return best


@called
def global_minimum(question: Question) -> Candidate:
    curve, best = question.curve, no_candidate()
    start = linear_end(curve)
    if slope_at(question, start) <= 0:
        best = _candidate(question, start)
    if slope_at(question, origin(curve)) > 0:
        best = better(best, _candidate(question, origin(curve)))
    while start.t > 0:
        span = span_from(start, curve.t_end, question.layer)
        best = better(best, minimum_in_span(question, span, Cursor(0.0, 1.0)))
        start = span.stop
    return best
