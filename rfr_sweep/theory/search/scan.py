"""The global minimum of one objective in plain Python, by the steps of the compiled scan.

So it has the scan's bits. Where a kernel has lanes, it has NumPy's arrays: the formulas take the
nodes of all intervals at once.
"""

from typing import Any

import numpy as np

from rfr_sweep.theory.curves.curve import linear_end, place_at
from rfr_sweep.theory.jit import interpreted
from rfr_sweep.theory.optimum import Candidate, Position, better, no_candidate
from rfr_sweep.theory.risk import Factors
from rfr_sweep.theory.search.intervals import (
    NODES,
    NodeFactors,
    Span,
    between,
    interval_of,
    needs_halving,
    quick_tests,
    span_from,
    stretched_slopes,
)
from rfr_sweep.theory.search.minimum import minimum_at_end, minimum_in_interval, minimum_in_span
from rfr_sweep.theory.search.roots import CORRECTIONS, Question, corrected, first_guess, slope_at
from rfr_sweep.variables import Floats


@interpreted
def scanned_minimum(question: Question) -> Candidate:
    """As `global_minimum`, but only the intervals that the quick tests mark are searched."""
    if not (spans := _spans(question)):
        return no_candidate()
    slopes = _slopes_at_nodes(question, spans)
    best = better(
        minimum_at_end(question, spans[0].start, Factors(*slopes[0, :, 0])),
        minimum_at_end(question, spans[-1].stop, Factors(*slopes[4, :, -1])),
    )
    brackets, doubts = quick_tests(_as_nodes(slopes), question.weights)
    for i in np.flatnonzero(brackets | doubts):
        nodes = _as_nodes(slopes[..., i])
        best = better(best, _minimum_in_marked(question, spans[i], nodes))
    return best


def _spans(question: Question) -> list[Span]:
    """Those of the curve's intervals, from the linear end to t = 0."""
    spans, start = [], linear_end(question.curve)
    while start.t > 0:
        spans.append(span_from(start, question.curve.t_end, question.layer))
        start = spans[-1].stop
    return spans


def _slopes_at_nodes(question: Question, spans: list[Span]) -> Floats:
    """The stretched slopes by node, factor and interval."""
    starts, stops = np.array([(*start, *stop) for start, stop in spans]).T.reshape(2, 2, -1)
    shares: Any = np.array(NODES)[:, None]
    positions = between(Span(Position(*starts), Position(*stops)), shares)
    places = place_at(question.curve, positions)
    return np.stack(stretched_slopes(question.curve, question.layer, places), axis=1)


def _as_nodes(slopes: Floats) -> NodeFactors:
    """The first two axes of `_slopes_at_nodes` as tuples."""
    first, second, third, fourth, fifth = (Factors(*node) for node in slopes)
    return first, second, third, fourth, fifth


def _minimum_in_marked(question: Question, span: Span, nodes: NodeFactors) -> Candidate:
    """The lowest minimum inside one interval, if it has any."""
    interval = interval_of(span, nodes, question.weights)
    brackets, doubt = quick_tests(nodes, question.weights)
    if doubt and needs_halving(interval, nodes, question.weights):
        return minimum_in_span(question, span)
    if not brackets:
        return no_candidate()
    guess = first_guess(interval)
    for _ in range(CORRECTIONS):
        guess = corrected(guess, slope_at(question, place_at(question.curve, guess.position)))
    return minimum_in_interval(question, interval, guess)
