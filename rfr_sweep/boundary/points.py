"""Confirming that a place where lines end is a special point, by what defines one.

At a triple point three lines meet, and the minima on the two sides of each tie. At a critical point
one jump shrinks to nothing. Whatever is not confirmed is not reported.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rfr_sweep.boundary.bisection import FLICKER, TABLES, Indices, Mask
from rfr_sweep.boundary.crossings import Crossings, Stretches, crossings_on
from rfr_sweep.boundary.planes import Planes
from rfr_sweep.variables import Floats

TRIPLE, CRITICAL = "triple", "critical"

# Relative distances.
SAME_POINT = 1e-5
_AGREEMENT, _STEADY = 5e-6, 1e-7  # that extrapolations must reach, and that noise does not
_UNSEEN = 0.02  # how far a critical point may lie beyond the last that is seen of its jump
_AT_HAND = 1e-3  # and how far, if three lines end there

# Sizes of a jump. Nearer to its critical point rounding blurs a faint one, so it is extrapolated.
FAINT, _VANISHED = 1e-3, 1e-4
_SHORT = 0.01  # of the page

_TIE = 1e-9  # the relative difference of two objectives that counts as none
_FARTHEST, _MARKS = 0.4, 28  # a jump is measured so many times, within this relative distance
_MEASURING = replace(TABLES, bracket=1e-14)  # a size can err by the square root of its bracket
_MOST_APPROACHES = 3
_NODES = 8  # the most, of a polynomial that extrapolates to a critical point
_NEARER = 0.7  # the ratio of the distances of two successive measurements
_DISTINCT = 0.88  # the largest ratio of the jump's sizes at two neighbouring nodes


class Point(NamedTuple):
    kind: str
    place: Floats


def confirmed(planes: Planes, lines: list[Crossings], are_balanced: bool) -> Point | None:
    """The special point in which the `lines` of one plane end, if it is one.

    Each has its crossings in order towards that end. They `are_balanced` if none is missing.
    """
    jumps = sorted((line for line in lines if line.is_jump[-1]), key=lambda c: -c.size.max())
    largest = max((jump.size[-1] for jump in jumps), default=np.inf)
    kind, place = CRITICAL, None
    may_vanish = largest < FAINT or (are_balanced and len(jumps) == 1 and len(lines) < 3)
    if may_vanish and not _is_lost_in_rounding(planes, jumps[0]):
        place = _vanishing_place(planes, jumps[0], _UNSEEN if len(lines) < 3 else _AT_HAND)
    if place is None and are_balanced and len(lines) >= 3 and largest > _VANISHED:
        kind, place = TRIPLE, _meeting_place(planes, Crossings.joined([c[-1:] for c in lines]))
    return None if place is None or not _is_inside(planes, place) else Point(kind, place)


def _is_inside(planes: Planes, place: Floats) -> bool:
    """Not at 0, where lines end only because the limit there is another problem."""
    low, high = np.transpose([axis.inner[[0, -1]] for axis in planes.axes])
    return bool(np.all((low + SAME_POINT * (low == 0) * high < place) & (place < high)))


def _meeting_place(planes: Planes, ends: Crossings) -> Floats | None:
    do_meet = np.ptp(planes.logarithms(ends.place), axis=0).max() < SAME_POINT
    return ends.place.mean(axis=0) if do_meet and _minima_tie(planes, ends) else None


def _minima_tie(planes: Planes, ends: Crossings) -> bool:
    """Whether the objective changes no more across each crossing than it does beside it.

    It does where a kernel has missed the best minimum on one side, and so feigns a jump.
    """
    steps = FLICKER * np.array([-4, -1, 1, 4])[:, None, None] * (ends.along[:, None] == [0, 1])
    places = (ends.place + steps * planes.magnitudes(ends.place)).reshape(-1, 2)
    inputs = planes.inputs_at(np.tile(ends.plane, 4), places)
    objectives = planes.result.objective_at(inputs).reshape(4, -1)
    before, across, after = np.abs(np.diff(objectives, axis=0))
    return bool(np.all(across <= before + after + _TIE * np.abs(objectives[0])))


def _is_lost_in_rounding(planes: Planes, jump: Crossings) -> bool:
    """Whether it is so short and faint that to confirm its end would be a matter of luck."""
    return jump.size.max() < FAINT and np.ptp(planes.on_page(jump.place), axis=0).max() < _SHORT


def _vanishing_place(planes: Planes, jump: Crossings, reach: float) -> Floats | None:
    """Where a jump shrinks to nothing, if that is within a relative `reach` of its end.

    The mesh loses a jump some way before that, so it is measured again, up to the best guess.
    """
    end, unit, found = jump.place[-1], planes.magnitudes(jump.place[-1:])[0], None
    for _ in range(_MOST_APPROACHES):
        place, error = _extrapolated(_approach(planes, jump), unit)
        if not (np.abs(place - end) < reach * unit).all():
            break
        found = place if error < _AGREEMENT else found
        if (np.abs(place - jump.place[-1]) < SAME_POINT * unit).all():
            break
        jump = Crossings.joined([jump, replace(jump[-1:], place=place[None], size=np.zeros(1))])
    return found


def _extrapolated(nodes: Crossings, unit: Floats) -> tuple[Floats, float]:
    """The place of a jump is a smooth function of its size: its value at 0, and how far off it is.

    Far from the point a polynomial errs, and near it rounding does. So the steadiest of successive
    extrapolations is taken, unless steady ones from nearer nodes show that the function has a kink.
    """
    nodes = nodes[_falling(nodes.size)]
    # Where two free minima merge, the place follows the square. Where a bound holds one, the size.
    series = [
        each for sizes in (nodes.size**2, nodes.size) for each in _at_zero(sizes, nodes.place)
    ]
    if not (series := [each for each in series if len(each) > 2]):
        return np.full(2, np.nan), np.inf
    steps = [(np.abs(np.diff(each, axis=0)) / unit).max(axis=1) for each in series]
    errors = np.concatenate([np.maximum(each[1:], each[:-1]) for each in steps])
    guesses = np.concatenate([each[1:-1] for each in series])
    unused = np.concatenate([np.arange(len(each) - 2)[::-1] for each in series])  # nearer nodes
    errors[_fall_short(guesses, nodes, unit)] = np.inf
    best = errors.argmin()
    differ = (np.abs(guesses - guesses[best]) > _AGREEMENT * unit).any(axis=1)
    if (overrule := np.flatnonzero(differ & (unused < unused[best]) & (errors < _STEADY))).size:
        best = overrule[errors[overrule].argmin()]
    return guesses[best], errors[best]


def _fall_short(guesses: Floats, nodes: Crossings, unit: Floats) -> Mask:
    """Whether the jump has been measured beyond each guess."""
    seen = nodes.place[: max(np.count_nonzero(nodes.size > _VANISHED), 2)] / unit
    heading = seen[-1] - seen[-4:][0]
    return (seen[-1] - guesses / unit) @ heading > _AGREEMENT * np.hypot(*heading)


def _approach(planes: Planes, jump: Crossings) -> Crossings:
    """New crossings of a jump, at distances from its end that fall evenly on a log scale.

    Those of the mesh lie as the lattice happened to put them, so a verdict must not rest on them.
    """
    path, sizes = planes.on_page(jump.place[::-1]), jump.size[::-1]
    way = np.r_[0, np.hypot(*np.diff(planes.logarithms(jump.place[::-1]), axis=0).T).cumsum()]
    marks = min(way[-1], _FARTHEST) * _NEARER ** np.arange(_MARKS)
    centres = np.column_stack([np.interp(marks, way, shares) for shares in path.T])
    heading = np.abs(centres[_MARKS // 3] - path[0])
    along = int(heading.argmin())  # across the line
    reach = np.hypot(*(centres - path[0]).T)[:, None] * np.eye(2)[along] / 4
    ends = planes.off_page(centres - reach), planes.off_page(centres + reach)
    if not (ends[0] < ends[1]).any():
        return jump[:0]
    stretches = Stretches(jump.plane[:1].repeat(_MARKS), *ends, np.interp(marks, way, sizes) / 8)
    found = crossings_on(planes, stretches, along, _MEASURING)
    found = found[found.is_jump & (np.sort(found.regimes) == np.sort(jump.regimes[-1])).all(axis=1)]
    apart = np.abs(planes.on_page(found.place)[:, None] - centres).sum(axis=2)
    return found[apart.argmin(axis=0)] if len(found) else found


def _falling(sizes: Floats) -> Indices:
    """The indices of distinct sizes, none of which a later one exceeds."""
    kept: list[int] = []
    for at in np.flatnonzero(sizes == np.maximum.accumulate(sizes[::-1])[::-1]).tolist():
        if not kept or sizes[at] < _DISTINCT * sizes[kept[-1]]:
            kept.append(at)
    return np.array(kept, np.intp)


def _at_zero(sizes: Floats, places: Floats) -> Iterator[Floats]:
    """For each degree, the values at 0 of the polynomials through successive places (Neville)."""
    for degree in range(1, min(_NODES, sizes.size)):
        far, near = sizes[:-degree, None], sizes[degree:, None]
        places = places[1:] + np.diff(places, axis=0) * near / (far - near)
        yield places
