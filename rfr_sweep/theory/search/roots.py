"""Finding the one root of O′ in an interval whose ends differ in sign.

The quick way is `first_guess`, then `corrected` twice. It has no loop, so it vectorises, and
`is_accurate` says whether it was enough. `bracketed_root` is the way that always works.
"""

from typing import NamedTuple

from rfr_sweep.theory.curves.curve import AnyCurve, AnyPlace, gap_between, place_at, slopes_at
from rfr_sweep.theory.jit import called, inlined
from rfr_sweep.theory.optimum import Position, moved
from rfr_sweep.theory.risk import Weights, objective_of
from rfr_sweep.theory.search.intervals import Five, Interval, between, chebyshev

CORRECTIONS = 2
_ACCURACY = 1e-10  # relative, in both t and y
_MOST_STEPS = 100


class Question(NamedTuple):
    """One objective on one curve."""

    curve: AnyCurve
    layer: float
    weights: Weights


class Guess(NamedTuple):
    position: Position
    gradient: float  # of the stretched slope, in t
    bend: float  # half its second derivative
    last_slope: float
    last_step: float


@inlined
def slope_at(question: Question, place: AnyPlace) -> float:
    """O′, stretched as in the intervals."""
    slopes = slopes_at(question.curve, place)
    return (place.position.y + question.layer) * objective_of(slopes, question.weights)


@inlined
def _newton_on_quartic(coefficients: Five, z: float) -> tuple[float, float, float]:
    """The next z, the derivative at this one, and half the second derivative."""
    a0, a1, a2, a3, a4 = coefficients
    p0, p1, p2, p3, p4 = a0 - a2 + a4, a1 - 3 * a3, 2 * a2 - 8 * a4, 4 * a3, 8 * a4
    zz = z * z
    value = (p0 + p1 * z) + zz * ((p2 + p3 * z) + p4 * zz)
    derivative = (p1 + 2 * p2 * z) + zz * (3 * p3 + 4 * p4 * z)
    bend = p2 + 3 * p3 * z + 6 * p4 * zz
    return min(max(z - value / derivative, -1.0), 1.0), derivative, bend


@inlined
def first_guess(interval: Interval) -> Guess:
    """The root of the interval's quartic."""
    coefficients, (start, stop) = chebyshev(interval.values), interval.span
    z = (interval.values[0] + interval.values[4]) / (interval.values[4] - interval.values[0])
    z, _, _ = _newton_on_quartic(coefficients, z)
    z, derivative, bend = _newton_on_quartic(coefficients, z)
    dz = 2 / (stop.y - start.y)
    return Guess(between(interval.span, (1 - z) / 2), derivative * dz, bend * dz * dz, 0.0, 0.0)


@inlined
def corrected(guess: Guess, slope: float) -> Guess:
    """A Newton step on the true O′, with a gradient from the secant and the quartic's bend.

    At first there is no secant, and in the end it is rounding noise. Then the last one serves.
    """
    fresh = (slope - guess.last_slope) / guess.last_step + guess.bend * guess.last_step
    gradient = fresh if abs(fresh - guess.gradient) < guess.gradient / 2 else guess.gradient
    step = -slope / gradient
    return Guess(moved(guess.position, step), gradient, guess.bend, slope, step)


@inlined
def is_accurate(guess: Guess, slope: float, interval: Interval) -> bool:
    """Whether the guess is in its interval, and one more step would hardly move it."""
    (start, stop), (t, y) = interval.span, guess.position
    small = abs(slope) < _ACCURACY * min(t, y) * guess.gradient
    return small & (y > start.y) & (t > stop.t)


@called
def refined_root(question: Question, interval: Interval, guess: Guess) -> Position:
    """Goes on correcting a guess, or else starts afresh."""
    for _ in range(CORRECTIONS + 2):
        slope = slope_at(question, place_at(question.curve, guess.position))
        if is_accurate(guess, slope, interval):
            return guess.position
        guess = corrected(guess, slope)
    return bracketed_root(question, interval)


@called
def bracketed_root(question: Question, interval: Interval) -> Position:
    """The Pegasus method. Points are means of positive numbers, so t and y both stay precise."""
    (old, new), f_old, f_new = interval.span, interval.values[0], interval.values[4]
    for _ in range(_MOST_STEPS):
        if f_new == 0:
            break
        to_old, to_new = f_new / (f_new - f_old), f_old / (f_old - f_new)
        here = Position(to_old * old.t + to_new * new.t, to_old * old.y + to_new * new.y)
        if to_old * gap_between(question.curve, (old, new)) < 1e-15 * min(here.t, here.y):
            return here
        f_here = slope_at(question, place_at(question.curve, here))
        if (f_here > 0) != (f_new > 0):
            old, f_old = new, f_new
        else:
            f_old *= f_new / (f_new + f_here)
        new, f_new = here, f_here
    return new
