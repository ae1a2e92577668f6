"""The global minimum on any curve, one cell after another. The fast kernels must agree with it."""

from typing import NamedTuple

from rfr_sweep.theory.curves.curve import candidate_at, linear_end, origin, place_at
from rfr_sweep.theory.jit import called, inlined
from rfr_sweep.theory.optimum import Candidate, Position, better, no_candidate
from rfr_sweep.theory.risk import Factors, objective_of
from rfr_sweep.theory.search.cells import (
    NODES,
    Cell,
    NodeFactors,
    Span,
    between,
    brackets_minimum,
    cell_of,
    needs_halving,
    span_from,
    stretched_slopes,
)
from rfr_sweep.theory.search.roots import Guess, Question, first_guess, refined_root

_SMALLEST_PART = 2.0**-22  # of a cell; minima closer than this differ by far less than rounding
_MOST_HALVINGS = 200  # in a cell; three merging roots need under 100, so only noise gets here


class Cursor(NamedTuple):
    """The part of a span that is next, in halving it without a stack."""

    start: float
    size: float
    halvings: int


@inlined
def whole_span() -> Cursor:
    return Cursor(0.0, 1.0, 0)


@called
def _node(question: Question, position: Position) -> Factors:
    return stretched_slopes(question.curve, question.layer, place_at(question.curve, position))


@called
def _candidate(question: Question, position: Position) -> Candidate:
    return candidate_at(question.curve, question.weights, place_at(question.curve, position))


@inlined
def _nodes(question: Question, span: Span) -> NodeFactors:
    return (
        _node(question, span.start),
        _node(question, between(span, NODES[1])),
        _node(question, between(span, NODES[2])),
        _node(question, between(span, NODES[3])),
        _node(question, span.stop),
    )


@called
def next_simple_cell(question: Question, span: Span, cursor: Cursor) -> tuple[Cell, Cursor]:
    """The next part of the span that has at most one root. The span is done at `start` 1."""
    start, size, halvings = cursor
    while True:
        part = Span(between(span, start), between(span, start + size))
        nodes = _nodes(question, part)
        cell = cell_of(part, nodes, question.weights)
        may_halve = size > _SMALLEST_PART and halvings < _MOST_HALVINGS
        if not (may_halve and needs_halving(cell, nodes, question.weights)):
            break
        size, halvings = size / 2, halvings + 1
    start += size
    while size < 1 and int(start / size) % 2 == 0:
        size *= 2
    return cell, Cursor(start, size, halvings)


@called
def minimum_in_cell(question: Question, cell: Cell, guess: Guess) -> Candidate:
    """For a simple cell that brackets a minimum."""
    return _candidate(question, refined_root(question, cell, guess))


@called
def minimum_in_span(question: Question, span: Span) -> Candidate:
    best, cursor = no_candidate(), whole_span()
    while cursor.start < 1:
        cell, cursor = next_simple_cell(question, span, cursor)
        if brackets_minimum(cell.values[0], cell.values[4]):
            best = better(best, minimum_in_cell(question, cell, first_guess(cell)))
    return best


@inlined
def is_minimum_at_end(end: Position, slope: float) -> bool:
    """`slope` is from `stretched_slopes`, which settles a zero slope in favour of the end."""
    return end.t == 0 if slope > 0 else end.y == 0


@called
def minimum_at_end(question: Question, end: Position, slopes: Factors) -> Candidate:
    is_minimum = is_minimum_at_end(end, objective_of(slopes, question.weights))
    return _candidate(question, end) if is_minimum else no_candidate()


@called
def global_minimum(question: Question) -> Candidate:
    curve, best = question.curve, no_candidate()
    start = linear_end(curve)
    for end in (start, origin(curve)):
        best = better(best, minimum_at_end(question, end, _node(question, end)))
    while start.t > 0:
        span = span_from(start, curve.t_end, question.layer)
        best = better(best, minimum_in_span(question, span))
        start = span.stop
    return best
