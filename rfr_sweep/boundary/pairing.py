"""Which crossings of a square belong to one line: marching squares, with exact crossings.

A half's partner is the half by which its line leaves the square again. One without is loose.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from rfr_sweep.boundary.bisection import Indices, Mask
from rfr_sweep.boundary.crossings import Crossings
from rfr_sweep.boundary.planes import Planes
from rfr_sweep.boundary.squares import NONE
from rfr_sweep.variables import Phase


def partners(
    planes: Planes, crossings: Crossings, halves: Indices, squares: Indices, is_final: Mask
) -> Indices:
    """The partner of each half, or NONE. `squares` has the square of each.

    A line keeps its kind, and each regime on the same side. Where that leaves a choice, it is made
    only if the lines plainly run side by side, or the square `is_final` and will not be cut again.
    """
    shores = crossings.shores(halves)
    keys = np.c_[squares, np.sort(shores), crossings.is_jump[halves // 2]]
    order = np.lexsort(keys.T)
    starts = np.flatnonzero(np.diff(keys[order], axis=0, prepend=-1).any(axis=1))
    counts = np.diff(starts, append=halves.size)
    found = np.full(halves.size, NONE)
    one, other = order[starts[counts == 2]], order[starts[counts == 2] + 1]
    fit = shores[one, 0] == shores[other, 1]
    found[one[fit]], found[other[fit]] = halves[other[fit]], halves[one[fit]]
    choices = []
    for start, count in zip(starts[counts > 2], counts[counts > 2], strict=True):
        alike = order[start : start + count]
        by_wall = np.unique(wall_of(crossings, halves[alike]), return_counts=True)[1].tolist()
        if is_final[alike[0]] or by_wall == [count / 2] * 2:
            choices.append(alike)
    amid = _regimes_amid(planes, crossings, [halves[alike] // 2 for alike in choices])
    for alike, regime in zip(choices, amid, strict=True):
        found[alike] = _likeliest_partners(planes, crossings, halves[alike], regime)
    return found


def wall_of(crossings: Crossings, halves: Indices) -> Indices:
    """A number for the side of its square by which each half enters."""
    return 2 * crossings.along[halves // 2] + halves % 2


def _regimes_amid(planes: Planes, crossings: Crossings, groups: list[Indices]) -> list[float]:
    """The regime in the middle of each group of rows, if the plane can be solved there."""
    if not groups or not planes.are_continuous:
        return [Phase.NOT_COMPUTED] * len(groups)
    middles = np.array([crossings.place[rows].mean(axis=0) for rows in groups])
    inputs = planes.inputs_at(crossings.plane[[rows[0] for rows in groups]], middles)
    return planes.result.states_at(inputs)[0].tolist()


def _likeliest_partners(
    planes: Planes, crossings: Crossings, halves: Indices, regime_amid: float
) -> Indices:
    """A line rather goes on than back, leaves the middle in its regime, and does not go far."""
    places = planes.on_page(crossings.place[halves // 2]) @ [1, 1j]
    walls, shores = wall_of(crossings, halves).tolist(), crossings.shores(halves).tolist()
    middle, ranked = places.mean(), []
    for a, b in combinations(range(halves.size), 2):
        if shores[a][0] == shores[b][1]:
            chord = places[b] - places[a]
            is_right = ((middle - places[a]) * chord.conjugate()).imag < 0
            misplaces = shores[a][not is_right] == regime_amid
            ranked.append((walls[a] == walls[b], misplaces, abs(chord), a, b))
    found = np.full(halves.size, NONE)
    for *_, a, b in sorted(ranked):
        if found[a] == found[b] == NONE:
            found[a], found[b] = halves[b], halves[a]
    return found


def is_balanced(crossings: Crossings, halves: Indices) -> bool:
    """Whether their lines can end together: each regime is then as often left as right of them."""
    left, right = np.sort(crossings.shores(halves), axis=0).T
    return np.array_equal(left, right)


def chains(partner: Indices) -> Iterator[Indices]:
    """Each line, as the halves by which it leaves its crossings. A loop repeats its first."""
    following, seen = partner.tolist(), [False] * (partner.size // 2)
    for entry in [*np.flatnonzero(partner == NONE).tolist(), *range(0, partner.size, 2)]:
        chain = []
        while entry != NONE and not seen[entry // 2]:
            seen[entry // 2] = True
            chain.append(entry ^ 1)
            entry = following[entry ^ 1]
        if chain:
            yield np.array(chain if entry == NONE else [*chain, chain[0]])
