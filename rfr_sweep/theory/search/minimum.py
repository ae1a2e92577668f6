"""The global minimum on any curve, an interval at a time. The fast kernels must agree with it."""

from typing import NamedTuple

from rfr_sweep.theory.curves.curve import Place, candidate_at, linear_end, origin, place_at
from rfr_sweep.theory.jit import called, inlined
from rfr_sweep.theory.optimum import Candidate, Position, better, no_candidate
from rfr_sweep.theory.risk import Factors, objective_of
from rfr_sweep.theory.search.intervals import (
    NODES,
    Interval,
    NodeFactors,
    Span,
    between,
    brackets_minimum,
    interval_of,
    needs_halving,
    span_from,
    stretched_slopes,
)
from rfr_sweep.theory.search.roots import (
    Guess,
    Question,
    first_guess,
    refined_root,
)

# Of an interval. Minima that are closer than this differ by far less than rounding.
_SMALLEST_PART = 2.0**-22
_MOST_HALVINGS = 200  # in an interval; three merging roots need under 100, so only noise gets here


class Cursor(NamedTuple):
    """The part of a span that is next, in halving it without a stack."""

    start: float
    size: float
    halvings: int


@inlined
def whole_span() -> Cursor:
    """The cursor before any halving."""
    return Cursor(0.0, 1.0, 0)


@called
def _node(question: Question, position: Position) -> Factors:
    """The stretched slopes at a position."""
    return stretched_slopes(question.curve, question.layer, place_at(question.curve, position))


@called
def _candidate(question: Question, position: Position) -> Candidate:
    """The candidate at a position."""
    return candidate_at(question.curve, question.weights, place_at(question.curve, position))


@inlined
def _nodes(question: Question, span: Span) -> NodeFactors:
    """The stretched slopes at a span's five nodes."""
    return (
        _node(question, span.start),
        _node(question, between(span, NODES[1])),
        _node(question, between(span, NODES[2])),
        _node(question, between(span, NODES[3])),
        _node(question, span.stop),
    )


@called
def next_simple_interval(question: Question, span: Span, cursor: Cursor) -> tuple[Interval, Cursor]:
    """The next part of the span that has at most one root. The span is done at `start` 1."""
    start, size, halvings = cursor
    while True:
        part = Span(between(span, start), between(span, start + size))
        nodes = _nodes(question, part)
        interval = interval_of(part, nodes, question.weights)
        may_halve = size > _SMALLEST_PART and halvings < _MOST_HALVINGS
        if not (may_halve and needs_halving(interval, nodes, question.weights)):
            break
        size, halvings = size / 2, halvings + 1
    start += size
    while size < 1 and int(start / size) % 2 == 0:
        size *= 2
    return interval, Cursor(start, size, halvings)


@called
def minimum_in_interval(question: Question, interval: Interval, guess: Guess) -> Candidate:
    """The minimum in an interval where O′ has one root, found from a guess of its place."""
    return _candidate(question, refined_root(question, interval, guess))


@called
def minimum_in_span(question: Question, span: Span) -> Candidate:
    """The lowest minimum inside a span, which is halved until its parts are simple."""
    best, cursor = no_candidate(), whole_span()
    while cursor.start < 1:
        interval, cursor = next_simple_interval(question, span, cursor)
        if brackets_minimum(interval.values[0], interval.values[4]):
            best = better(best, minimum_in_interval(question, interval, first_guess(interval)))
    return best


@inlined
def is_minimum_at_end(end: Position, slope: float) -> bool:
    """Whether an end is a local minimum. `stretched_slopes` makes it one where O′ is zero."""
    return end.t == 0 if slope > 0 else end.y == 0


@inlined
def with_end(best: Candidate, question: Question, end: Place, slopes: Factors) -> Candidate:
    """Let an end compete where it is a local minimum. It has no branch, so it vectorises."""
    winner = better(best, candidate_at(question.curve, question.weights, end))
    is_minimum = is_minimum_at_end(end.position, objective_of(slopes, question.weights))
    return winner if is_minimum else best


@called
def minimum_at_end(question: Question, end: Position, slopes: Factors) -> Candidate:
    """An end's candidate if it is a local minimum, and else none."""
    is_minimum = is_minimum_at_end(end, objective_of(slopes, question.weights))
    return _candidate(question, end) if is_minimum else no_candidate()


@inlined
def _best_end(question: Question) -> Candidate:
    """The lower of the ends that are local minima."""
    best = no_candidate()
    for end in (linear_end(question.curve), origin(question.curve)):
        best = better(best, minimum_at_end(question, end, _node(question, end)))
    return best


@called
def global_minimum(question: Question) -> Candidate:
    """The lowest minimum of all, with the sharp test for hidden roots in every interval."""
    best, start = _best_end(question), linear_end(question.curve)
    while start.t > 0:
        span = span_from(start, question.curve.t_end, question.layer)
        best = better(best, minimum_in_span(question, span))
        start = span.stop
    return best
