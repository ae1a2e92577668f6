"""Confirming that a place where lines end is a special point, by what defines one.

At a triple point three lines meet, and the minima on the two sides of each tie. At a critical point
one jump shrinks to nothing. Whatever is not confirmed is not reported.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rfr_sweep.boundary.bisection import FLICKER, Indices
from rfr_sweep.boundary.crossings import Crossings
from rfr_sweep.boundary.planes import Planes
from rfr_sweep.variables import Floats

TRIPLE, CRITICAL = "triple", "critical"

# Relative distances.
SAME_POINT = 1e-5
_ACCURACY = 1e-6

_TIE = 1e-9  # the relative difference of two objectives that counts as none
_NODES = 4  # of the polynomial that extrapolates to a critical point
_DISTINCT = 0.8  # the largest ratio of the jump's sizes at two neighbouring nodes


class Point(NamedTuple):
    kind: str
    place: Floats


def confirmed(planes: Planes, lines: list[Crossings], are_balanced: bool) -> Point | None:
    """The special point in which the `lines` of one plane end, if it is one.

    Each has its crossings in order towards that end. They `are_balanced` if none is missing.
    """
    jumps = [line for line in lines if line.is_jump[-1]]
    if not are_balanced:
        return None
    if len(lines) >= 3:
        kind, place = TRIPLE, _meeting_place(planes, Crossings.joined([c[-1:] for c in lines]))
    else:
        kind, place = CRITICAL, _vanishing_place(planes, jumps[0]) if len(jumps) == 1 else None
    return None if place is None or not _is_inside(planes, place) else Point(kind, place)


def _is_inside(planes: Planes, place: Floats) -> bool:
    low, high = np.transpose([axis.inner[[0, -1]] for axis in planes.axes])
    return bool(np.all((low + _ACCURACY * (low == 0) * high < place) & (place < high)))


def _meeting_place(planes: Planes, ends: Crossings) -> Floats | None:
    do_meet = np.ptp(planes.logarithms(ends.place), axis=0).max() < SAME_POINT
    return ends.place.mean(axis=0) if do_meet and _minima_tie(planes, ends) else None


def _minima_tie(planes: Planes, ends: Crossings) -> bool:
    """Whether the objective changes no more across each crossing than it does beside it.

    It does where a kernel has missed the best minimum on one side, and so feigns a jump.
    """
    steps = FLICKER * np.array([-4, -1, 1, 4])[:, None, None] * (ends.along[:, None] == [0, 1])
    x, y = (ends.place + steps * planes.magnitudes(ends.place)).reshape(-1, 2).T
    inputs = planes.inputs(np.tile(ends.plane, 4)) | {planes.x: x, planes.y: y}
    objectives = planes.result.objective_at(inputs).reshape(4, -1)
    before, across, after = np.abs(np.diff(objectives, axis=0))
    return bool(np.all(across <= before + after + _TIE * np.abs(objectives[0])))


def _vanishing_place(planes: Planes, jump: Crossings) -> Floats | None:
    """The place of a jump is a smooth function of its size. This is that function's value at 0.

    Far from the point a polynomial errs, and near it rounding does. So the steadiest of successive
    extrapolations is taken, if it agrees with the one before.
    """
    nodes = jump[_falling(jump.size)]
    windows = [slice(at, at + _NODES) for at in range(len(nodes) - _NODES + 1)]
    best, least = None, _ACCURACY
    # Where two free minima merge, the place follows the square. Where a bound holds one, the size.
    for sizes in (nodes.size**2, nodes.size):
        for before, guess in pairwise(_at_zero(sizes[w], nodes.place[w]) for w in windows):
            if (
                error := np.max(np.abs(guess - before) / np.abs(planes.magnitudes(guess[None])))
            ) < least:
                best, least = guess, error
    return best


def _falling(sizes: Floats) -> Indices:
    """The indices of distinct sizes that fall towards the line's end, in that order."""
    kept = [sizes.size - 1]
    for at in reversed(range(sizes.size - 1)):
        if sizes[at] * _DISTINCT > sizes[kept[-1]]:
            kept.append(at)
    return np.array(kept[::-1])


def _at_zero(sizes: Floats, places: Floats) -> Floats:
    """Lagrange's polynomial through the places."""
    others = [np.delete(sizes, at) for at in range(sizes.size)]
    weights = [np.prod(rest / (rest - size)) for size, rest in zip(sizes, others, strict=True)]
    return places[-1] + weights @ (places - places[-1])
