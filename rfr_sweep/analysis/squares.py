"""Joining transitions into lines: marching squares, with exact crossings.

A transition crosses a side that two squares of the lattice share, so it has two halves: number
2 × its row leads into the square below that side, and the next number into the square above.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import dist
from typing import Self

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from rfr_sweep.analysis.axes import Axis
from rfr_sweep.analysis.bisection import Indices
from rfr_sweep.analysis.boundaries import CELL
from rfr_sweep.analysis.lattice import sizes
from rfr_sweep.variables import PHASE_NAMES, Floats

NO_PARTNER = -1


@dataclass(frozen=True)
class Crossings:
    """The transitions of many planes. In arrays of pairs, x comes before y."""

    table: pd.DataFrame
    axes: tuple[Axis, Axis]
    plane: Indices  # the flat index along the other dimensions
    cell: Indices  # the pair of indices of the cell below
    along: Indices  # 0 for x and 1 for y

    @classmethod
    def of(cls, table: pd.DataFrame, dataset: xr.Dataset, x: str, y: str) -> Self:
        """Without the transitions between a band and the rest, which have no place on the page."""
        axes, whole = (Axis.of(dataset[x]), Axis.of(dataset[y])), sizes(dataset)
        index = np.unravel_index(table[CELL].to_numpy(), list(whole.values()))
        by_dim, plane = dict(zip(whole, index, strict=True)), np.zeros(len(table), np.intp)
        for dim in (dim for dim in whole if dim not in (x, y)):
            plane = plane * whole[dim] + by_dim[dim]
        cell, along = np.c_[by_dim[x], by_dim[y]], (table["along"] == y).to_numpy(np.intp)
        kept = np.where(along, axes[1].joins(cell[:, 1]), axes[0].joins(cell[:, 0]))
        return cls(table[kept].reset_index(drop=True), axes, plane[kept], cell[kept], along[kept])

    @cached_property
    def values(self) -> Floats:
        """The pair of coordinates. Along an axis that is not crossed, it is the cell's."""
        return np.column_stack(
            [
                np.where(self.along == side, self.table[axis.name], axis.values[self.cell[:, side]])
                if (self.along == side).any()
                else axis.values[self.cell[:, side]]
                for side, axis in enumerate(self.axes)
            ]
        )

    @cached_property
    def is_jump(self) -> NDArray[np.bool_]:
        return (self.table["kind"] == "jump").to_numpy()

    @cached_property
    def squares(self) -> Indices:
        """For each half, the first cell of its square."""
        squares = np.repeat(self.cell, 2, axis=0)
        squares[2 * np.arange(self.along.size), 1 - self.along] -= 1
        return squares

    @cached_property
    def is_inside(self) -> NDArray[np.bool_]:
        """For each half, whether its square exists. Otherwise it meets the frame or a band."""
        return self.axes[0].joins(self.squares[:, 0]) & self.axes[1].joins(self.squares[:, 1])

    @cached_property
    def sides(self) -> Indices:
        """For each half, the phases to the left and to the right of the way into its square."""
        names = self.table[["phase_below", "phase_above"]]
        phases = np.column_stack([pd.Index(PHASE_NAMES).get_indexer(names[c]) for c in names])
        upwards = np.where(self.along[:, None], phases[:, ::-1], phases)
        return np.stack([upwards[:, ::-1], upwards], axis=1).reshape(-1, 2)

    def partners(self) -> Indices:
        """For each half, the one by which its line leaves the square again."""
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
        """A line keeps each phase on one hand. It rather goes on than back, and not far."""
        places = {
            half: [axis.share(v) for axis, v in zip(self.axes, self.values[half // 2], strict=True)]
            for half in halves
        }

        def rank(pair: tuple[int, int]) -> tuple[bool, float]:
            one, other = pair
            turns_back = one % 2 == other % 2 and self.along[one // 2] == self.along[other // 2]
            return bool(turns_back), dist(places[one], places[other])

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
