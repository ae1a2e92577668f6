"""Locating minima whose intervals are known. A queue fills the vectors, whatever their curves."""

from typing import NamedTuple

from rfr_sweep.kernels.minimum.cases import locate
from rfr_sweep.kernels.simd.lanes import (
    Lanes,
    first_fields,
    in_callers_frame,
    lanes_like,
    whole_vectors,
)
from rfr_sweep.theory.curves.curve import Curve, Place, candidate_at, linear_end, place_at
from rfr_sweep.theory.jit import called
from rfr_sweep.theory.optimum import Candidate, better, no_candidate
from rfr_sweep.theory.risk import Weights
from rfr_sweep.theory.search.intervals import NODES, Interval, Span
from rfr_sweep.theory.search.minimum import minimum_in_interval
from rfr_sweep.theory.search.roots import (
    CORRECTIONS,
    Guess,
    Question,
    corrected,
    first_guess,
    is_accurate,
    slope_at,
)

QUEUE_LENGTH = 64  # long enough to fill vectors, and leaves the table in the first-level cache


class QueuedMinimum(NamedTuple):
    question: Question
    interval: Interval
    lane: int  # of its setting


class Queue(NamedTuple):
    minima: Lanes[QueuedMinimum]
    guesses: Lanes[Guess]
    places: Lanes[Place]
    slopes: Lanes[float]
    outcomes: Lanes[tuple[Candidate, int]]  # with 1 if the guess is accurate


@in_callers_frame
def empty_queue(kind: Curve) -> Queue:
    end = linear_end(kind)
    interval = Interval(Span(end, end), NODES)
    return Queue(
        lanes_like(QueuedMinimum(Question(kind, 0.0, Weights(0.0, 0.0)), interval, 0)),
        lanes_like(first_guess(interval)),
        lanes_like(place_at(kind, end)),
        lanes_like(0.0),
        lanes_like((no_candidate(), 0)),
    )


@called
def _evaluate(queue: Queue, count: int) -> None:
    """O′ at the guesses. In two loops, since a CPU overlaps short chains of divisions better."""
    minima, guesses, places, slopes, _ = queue
    curves = first_fields(first_fields(minima))
    locate(curves[0], (curves, first_fields(guesses), places, count))
    for i in range(whole_vectors(count)):
        slopes[i] = slope_at(minima[i].question, places[i])


@called
def polish(queue: Queue, count: int, winners: Lanes[Candidate]) -> None:
    """Find the first `count` minima of the queue, and let each compete in its setting's lane."""
    minima, guesses, places, slopes, outcomes = queue
    for i in range(whole_vectors(count)):
        guesses[i] = first_guess(minima[i].interval)
    for _ in range(CORRECTIONS):
        _evaluate(queue, count)
        for i in range(whole_vectors(count)):
            guesses[i] = corrected(guesses[i], slopes[i])
    _evaluate(queue, count)
    for i in range(whole_vectors(count)):
        question, interval, _ = minima[i]
        accurate = is_accurate(guesses[i], slopes[i], interval)
        outcomes[i] = candidate_at(question.curve, question.weights, places[i]), int(accurate)
    for i in range(count):
        candidate, is_done = outcomes[i]
        if not is_done:
            candidate = minimum_in_interval(minima[i].question, minima[i].interval, guesses[i])
        winners[minima[i].lane] = better(winners[minima[i].lane], candidate)
