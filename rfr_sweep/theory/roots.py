"""Finding the one root of O′ in a cell whose ends differ in sign.

The quick way is `first_guess`, then `corrected` twice. It has no loop, so it vectorises, and
`is_accurate` says whether it was enough. `bracketed_root` is the way that always works.
"""

from typing import NamedTuple

from rfr_sweep.theory.cells import Cell, Five, between, chebyshev, stretched_slopes
from rfr_sweep.theory.curve import Curve
from rfr_sweep.theory.jit import called, inlined
from rfr_sweep.theory.optimum import Position, moved
from rfr_sweep.theory.risk import Weights, objective_of

CORRECTIONS = 2
_ACCURACY = 1e-11  # relative, in both t and y
_MOST_STEPS = 100


class Question(NamedTuple):
    """One objective on one curve."""

    curve: Curve
    layer: float
    weights: Weights


class Guess(NamedTuple):
    position: Position
    gradient: float  # of the stretched slope, in t
    last_slope: float
    last_step: float
    step_before: float


@inlined
def slope_at(question: Question, position: Position) -> float:
    slopes = stretched_slopes(question.curve, question.layer, position)
    return objective_of(slopes, question.weights)


@inlined
def _newton_on_quartic(coefficients: Five, z: float) -> tuple[float, float]:
    """The next z, and the derivative at this one."""
    a0, a1, a2, a3, a4 = coefficients
    p0, p1, p2, p3, p4 = a0 - a2 + a4, a1 - 3 * a3, 2 * a2 - 8 * a4, 4 * a3, 8 * a4
    zz = z * z
    value = (p0 + p1 * z) + zz * ((p2 + p3 * z) + p4 * zz)
    derivative = (p1 + 2 * p2 * z) + zz * (3 * p3 + 4 * p4 * z)
    return min(max(z - value / derivative, -1.0), 1.0), derivative


@inlined
def first_guess(cell: Cell) -> Guess:
    """The root of the cell's quartic."""
    coefficients, (start, stop) = chebyshev(cell.values), cell.span
    z = (cell.values[0] + cell.values[4]) / (cell.values[4] - cell.values[0])
    z, _ = _newton_on_quartic(coefficients, z)
    z, _ = _newton_on_quartic(coefficients, z)
    z, derivative = _newton_on_quartic(coefficients, z)
    return Guess(
        between(cell.span, (1 - z) / 2), 2 * derivative / (stop.y - start.y), 0.0, 0.0, 0.0
    )


@inlined
def corrected(question: Question, guess: Guess) -> Guess:
    """A step with the true O′: along the secant, unless there is none yet or it is rounding noise."""
    slope = slope_at(question, guess.position)
    secant = (slope - guess.last_slope) / guess.last_step
    gradient = secant if abs(secant - guess.gradient) < guess.gradient / 8 else guess.gradient
    step = -slope / gradient
    return Guess(moved(guess.position, step), gradient, slope, step, guess.last_step)


@inlined
def is_accurate(guess: Guess, cell: Cell) -> bool:
    (start, stop), (t, y) = cell.span, guess.position
    inside = (y > start.y) & (t > stop.t)
    last, allowed = abs(guess.last_step), _ACCURACY * min(t, y)
    # The next step would shrink by about the same factor as the last one did.
    shrinking = (last * last < allowed * abs(guess.step_before)) & (last < 1e5 * allowed)
    return inside & (shrinking | (last < allowed / 10))


@called
def bracketed_root(question: Question, cell: Cell) -> Position:
    """The Pegasus method. Points are means of positive numbers, so t and y both stay precise."""
    (old, new), f_old, f_new = cell.span, cell.values[0], cell.values[4]
    for _ in range(_MOST_STEPS):
        if f_new == 0:
            break
        to_old, to_new = f_new / (f_new - f_old), f_old / (f_old - f_new)
        here = Position(to_old * old.t + to_new * new.t, to_old * old.y + to_new * new.y)
        if to_old * min(abs(old.t - new.t), abs(old.y - new.y)) < 1e-15 * min(here.t, here.y):
            return here
        f_here = slope_at(question, here)
        if (f_here > 0) != (f_new > 0):
            old, f_old = new, f_new
        else:
            f_old *= f_new / (f_new + f_here)
        new, f_new = here, f_here
    return new
