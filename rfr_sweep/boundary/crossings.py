"""The places where boundaries cross the sides of a plane's squares, and the search for more.

Two squares share a side, so a crossing has two halves. Half 2 × its row leads into the square below
or left of that side, and the next half into the other square.
"""

from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rfr_sweep.boundary import bisection
from rfr_sweep.boundary.bisection import Accuracy, Indices, Mask, Sections
from rfr_sweep.boundary.planes import Planes
from rfr_sweep.boundary.squares import CUT
from rfr_sweep.boundary.transitions import ABOVE, BELOW, CELL, SIZE
from rfr_sweep.variables import Floats

_NEAREST_TO_ZERO = 1e-9  # of a stretch's upper end. At 0 itself the optimum can be another.


@dataclass(frozen=True)
class Crossings:
    """A row for each crossing of many planes."""

    plane: Indices
    along: Indices  # whether the side that is crossed runs along x (0) or y (1)
    place: Floats
    regimes: Indices  # below it and above it, along that side
    is_jump: Mask
    size: Floats  # how far the optimum moves across it
    ends_side: Mask  # whether it lies at the very end of its side, and not at the start of the next

    def __len__(self) -> int:
        return self.plane.size

    def __getitem__(self, rows: NDArray[Any] | slice) -> "Crossings":
        return Crossings(*(getattr(self, field.name)[rows] for field in fields(self)))

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    @classmethod
    def of(cls, table: pd.DataFrame, planes: Planes) -> "Crossings":
        """Without the transitions between a band and the rest, which have no place on the page."""
        (x, y), (plane, cell) = planes.axes, planes.located(table[CELL].to_numpy())
        along = (table["along"] == y.name).to_numpy(np.intp)
        place, ends_side = np.c_[x.values[cell[:, 0]], y.values[cell[:, 1]]], along < 0
        for side in np.unique(along):
            axis, rows = planes.axes[side], along == side
            place[rows, side] = table[axis.name][rows]
            ends_side[rows] = place[rows, side] == axis.values[cell[rows, side] + 1]
        regimes, is_jump = table[[BELOW, ABOVE]].to_numpy(np.intp), table["kind"] == "jump"
        found = cls(
            plane, along, place, regimes, is_jump.to_numpy(), table[SIZE].to_numpy(), ends_side
        )
        return found[np.where(along, y.joins(cell[:, 1]), x.joins(cell[:, 0]))]

    def spots(self, halves: Indices) -> Floats:
        """For each half, the nearest place that lies inside its square."""
        rows = halves // 2
        is_along = self.along[rows, None] == [0, 1]
        rises = np.where(is_along, ~self.ends_side[rows, None], halves[:, None] % 2)
        return np.nextafter(self.place[rows], np.where(rises, np.inf, -np.inf))

    def shores(self, halves: Indices) -> Indices:
        """For each half, the regimes on the left and on the right of the way into its square."""
        rows = halves // 2
        below_is_left = self.along[rows] != halves % 2
        return np.where(below_is_left[:, None], self.regimes[rows], self.regimes[rows, ::-1])

    def unknown_to(self, known: "Crossings", planes: Planes, tolerance: float) -> "Crossings":
        """Those that are not among the `known`, each once. `tolerance` is relative."""
        in_line = np.flatnonzero(np.isin(known.place, self.place).any(axis=1))
        both = Crossings.joined([known[in_line], self])
        rows = np.arange(len(both))
        value, other = both.place[rows, both.along], both.place[rows, 1 - both.along]
        section = np.c_[other, both.along, both.plane]
        order = np.lexsort((value, *section.T))
        is_first = np.diff(section[order], axis=0, prepend=np.nan).any(axis=1)
        allowed = tolerance * planes.magnitudes(both.place)[rows, both.along]
        is_first[1:] |= np.diff(value[order]) > allowed[order[1:]]
        oldest = np.minimum.reduceat(order, np.flatnonzero(is_first)) if order.size else order
        return both[np.sort(oldest[oldest >= len(both) - len(self)])]


class Stretches(NamedTuple):
    """Short sections of planes, each along x or along y."""

    plane: Indices
    start: Floats
    stop: Floats
    least: Floats  # the smallest jump to look for

    def where(self, chosen: Mask) -> "Stretches":
        return Stretches(
            self.plane[chosen], self.start[chosen], self.stop[chosen], self.least[chosen]
        )


def crossings_on(
    planes: Planes, stretches: Stretches, along: int, accuracy: Accuracy, fewest_steps: int = 4
) -> Crossings:
    """The crossings on those of the `stretches` that run `along` an axis. There must be some."""
    chosen = stretches.start[:, along] < stretches.stop[:, along]
    plane, start, stop, least = stretches.where(chosen)
    axis, across = planes.axes[along], planes.axes[1 - along]
    others = planes.inputs(plane) | {across.name: start[:, 1 - along]}
    sections = Sections(axis.name, others, planes.result, accuracy.tolerance(axis))
    nodes = _nodes(planes, along, start[:, along], stop[:, along], fewest_steps)
    states = sections.at(np.repeat(np.arange(plane.size), nodes.shape[1]), nodes.ravel())
    states = states.reshape(-1, *nodes.shape)
    # To tell a jump from a smooth move that is many times larger would take as many brackets.
    whole_move = bisection.distance(states[..., 0], states[..., -1])
    least = np.fmax(least, whole_move / (16 * fewest_steps))
    least = least.clip(bisection.SMALLEST_JUMP, bisection.LARGE_JUMP)
    wide = bisection.first_brackets(nodes, states, least[:, None])
    narrow, jumps = bisection.bisected(sections, wide, is_cut=True)
    place = start[narrow.section]
    place[:, along] = np.where(sections.are_open_ended(narrow), 0, (narrow.low + narrow.high) / 2)
    sides, never = np.full(jumps.size, along), np.zeros_like(jumps)
    return Crossings(plane[narrow.section], sides, place, narrow.regimes, jumps, narrow.size, never)


def _nodes(planes: Planes, along: int, low: Floats, high: Floats, fewest_steps: int) -> Floats:
    """Evenly spaced on the page, and at least as densely as a scan of the lattice."""
    axis = planes.axes[along]
    first, last = axis.share(low), axis.share(high)
    steps = max(2 * int(bisection.FEWEST_STEPS / 2 * np.max(last - first)), fewest_steps)
    # The two cuts of a square meet in a node of each.
    parts = np.interp(np.arange(1, steps), [0, steps / 2, steps], [0, CUT, 1])
    inner = axis.at_share(first[:, None] + (last - first)[:, None] * parts)
    off_zero = [np.where(low == 0, _NEAREST_TO_ZERO * high, low)] if (low == 0).any() else []
    return np.column_stack([low, *off_zero, inner.clip(low[:, None], high[:, None]), high])
