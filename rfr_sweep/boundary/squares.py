"""Joining transitions into lines: marching squares, with exact crossings.

A transition crosses a side that two squares of the lattice share, so it has two halves: number
2 × its row leads into the square below that side, and the next number into the square above.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import dist
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rfr_sweep.boundary.bisection import Indices
from rfr_sweep.boundary.planes import ALONG, PHASES, Planes, Transition
from rfr_sweep.boundary.transitions import CELL, MOVE
from rfr_sweep.variables import PHASE_NAMES, Floats

_SIDES = "phase_below", "phase_above"
NO_PARTNER = -1


@dataclass(frozen=True)
class Crossings:
    """The transitions of many planes. In arrays of pairs, x comes before y."""

    planes: Planes
    plane: Indices
    cell: Indices  # the pair of indices of the cell below
    vertices: Floats
    is_jump: NDArray[np.bool_]
    move: Floats

    @classmethod
    def of(cls, table: pd.DataFrame, planes: Planes) -> Self:
        """Without the transitions between a band and the rest, which have no place on the page."""
        (x, y), (plane, cell) = planes.axes, planes.located(table[CELL].to_numpy())
        along = (table["along"] == y.name).to_numpy(np.intp)
        values = np.c_[x.values[cell[:, 0]], y.values[cell[:, 1]]]
        for side in np.unique(along):
            values[along == side, side] = table[planes.axes[side].name][along == side]
        below, above = (pd.Index(PHASE_NAMES).get_indexer(table[name]) for name in _SIDES)
        is_jump, move = (table["kind"] == "jump").to_numpy(), table[MOVE].to_numpy()
        arrays: tuple[NDArray[Any], ...] = (
            plane,
            cell,
            np.c_[values, along, below, above],
            is_jump,
            move,
        )
        kept = np.where(along, y.joins(cell[:, 1]), x.joins(cell[:, 0]))
        return cls(planes, *(array[kept] for array in arrays))

    def with_transitions(self, transitions: list[tuple[int, Transition]]) -> "Crossings":
        """These crossings, and more that lie on the frame. Each of those comes with its plane."""
        if not transitions:
            return self
        vertices = self.planes.vertices([found for _, found in transitions])
        cells = np.array([self.planes.cell_on_line(found) for _, found in transitions])
        plane, is_jump, move = zip(
            *((n, found.is_jump, found.move) for n, found in transitions), strict=True
        )
        old = self.plane, self.cell, self.vertices, self.is_jump, self.move
        pairs: Iterator[Any] = zip(old, (plane, cells, vertices, is_jump, move), strict=True)
        return Crossings(self.planes, *map(np.concatenate, pairs))

    @cached_property
    def along(self) -> Indices:
        return self.vertices[:, ALONG].astype(np.intp)

    def places(self, halves: Indices | list[int]) -> Floats:
        return self.planes.places(self.vertices[np.asarray(halves, np.intp) // 2])

    @cached_property
    def squares(self) -> Indices:
        """For each half, the first cell of its square."""
        squares = np.repeat(self.cell, 2, axis=0)
        squares[2 * np.arange(self.along.size), 1 - self.along] -= 1
        return squares

    @cached_property
    def is_inside(self) -> NDArray[np.bool_]:
        """For each half, whether its square exists. Otherwise it meets the frame or a band."""
        x, y = self.planes.axes
        return x.joins(self.squares[:, 0]) & y.joins(self.squares[:, 1])

    @cached_property
    def sides(self) -> Indices:
        """For each half, the phases to the left and to the right of the way into its square."""
        phases = self.vertices[:, PHASES].astype(np.intp)
        upwards = np.where(self.along[:, None], phases[:, ::-1], phases)
        return np.stack([upwards[:, ::-1], upwards], axis=1).reshape(-1, 2)

    @cached_property
    def partners(self) -> Indices:
        """For each half, the one by which its line leaves the square again, where that is clear."""
        halves = np.flatnonzero(self.is_inside)
        rows, sides = halves // 2, self.sides[halves]
        keys = np.c_[self.plane[rows], self.squares[halves], np.sort(sides), self.is_jump[rows]]
        order = np.lexsort(keys.T)
        halves, keys = halves[order], keys[order]
        starts = np.flatnonzero(np.diff(keys, axis=0, prepend=-1).any(axis=1))
        counts = np.diff(starts, append=halves.size)
        partner = np.full(2 * self.along.size, NO_PARTNER)
        one, other = halves[starts[counts == 2]], halves[starts[counts == 2] + 1]
        partner[one], partner[other] = other, one
        for start, count in zip(starts[counts > 2], counts[counts > 2], strict=True):
            for first, second in self._ranked_pairs(halves[start : start + count]):
                if partner[first] == partner[second] == NO_PARTNER:
                    partner[first], partner[second] = second, first
        return partner

    def _ranked_pairs(self, halves: Indices) -> list[tuple[int, int]]:
        """A line keeps each phase on the same side. It rather goes on than back, and not far."""
        places = dict(zip(halves, self.places(halves), strict=True))

        side = {half: (half % 2, self.along[half // 2]) for half in halves}
        if len(set(side.values())) == len(halves) == 4:
            return []  # a saddle: only following the lines tells which corners they cut off

        def rank(pair: tuple[int, int]) -> tuple[bool, float]:
            one, other = pair
            return side[one] == side[other], dist(places[one], places[other])

        pairs = combinations(halves, 2)
        return sorted(((a, b) for a, b in pairs if self.sides[a, 0] == self.sides[b, 1]), key=rank)


def chains(partner: Indices) -> Iterator[list[int]]:
    """Each line, as the halves by which it leaves its crossings. A loop repeats its first."""
    following, seen = partner.tolist(), [False] * (partner.size // 2)
    for entry in [*np.flatnonzero(partner == NO_PARTNER).tolist(), *range(0, partner.size, 2)]:
        chain = []
        while entry != NO_PARTNER and not seen[entry // 2]:
            seen[entry // 2] = True
            chain.append(entry ^ 1)
            entry = following[entry ^ 1]
        if chain:
            yield chain if entry == NO_PARTNER else [*chain, chain[0]]
