"""Cuts right across a plane, on both sides of each width at which blocks of modes just fit.

Short jumps start from such a width and end close by, so a lattice would cross them only by luck.
"""

from itertools import product, zip_longest

import numpy as np

from rfr_sweep.boundary.bisection import Accuracy
from rfr_sweep.boundary.crossings import Crossings, Stretches, crossings_on
from rfr_sweep.boundary.squares import NONE, Squares
from rfr_sweep.variables import Floats

_STEPS = 256  # of the scan of a cut
_LEAST = 0.005  # a jump of this size is always found on it, and one that stands out too


def probed(squares: Squares, accuracy: Accuracy) -> list[Crossings]:
    """Make the cuts in squares that have none yet, and return their crossings."""
    found = []
    for side in (0, 1):
        if cuts := _cuts(squares, side, accuracy):
            stretches = Stretches(*map(np.concatenate, zip(*cuts, strict=True)))
            crossings = crossings_on(squares.planes, stretches, 1 - side, accuracy, _STEPS)
            found.append(crossings[squares.at(crossings.plane, crossings.place) != NONE])
    return found


def _cuts(squares: Squares, side: int, accuracy: Accuracy) -> list[Stretches]:
    planes, cuts = squares.planes, []
    singular = [planes.singular_values(number, side) for number in squares.numbers]
    for row, offset, sign in product(zip_longest(*singular, fillvalue=0), accuracy.probes, (-1, 1)):
        values = np.multiply(row, 1 + sign * offset)
        if (is_cut := squares.cut_across(squares.numbers, side, values)).any():
            frame = planes.axes[1 - side].inner[[0, -1]]
            start, stop = (_places(values[is_cut], end, side) for end in frame)
            least = np.full(is_cut.sum(), _LEAST)
            cuts.append(Stretches(squares.numbers[is_cut], start, stop, least))
    return cuts


def _places(values: Floats, across: float, side: int) -> Floats:
    return np.roll(np.c_[values, np.full(values.size, across)], side, axis=1)
