"""The squares between the cells of planes, each of which can be cut in two, and its parts again.

Where only one axis can be crossed, as beside d, a square is a strip along the whole of that axis.
"""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rfr_sweep.boundary.bisection import FLICKER, Indices, Mask
from rfr_sweep.boundary.planes import Planes
from rfr_sweep.variables import Floats

NONE = -1  # in place of a square or of a half
# Where a square is cut. In the very middle the cut would often run along a line, such as α = ¾.
CUT = 0.4871
_SLIVER = 1e-6  # relative. No cut is made this near to a line of the lattice.


class Squares:
    """Numbered squares, with an entry in each array. A square of the lattice is made on demand."""

    def __init__(self, planes: Planes, numbers: Indices, missing: Mask) -> None:
        """`missing` says which cells of the ascending planes `numbers` are not computed."""
        self.planes, self.numbers, self._missing = planes, numbers, missing
        self.plane = np.zeros(0, np.intp)
        self.low, self.high = np.zeros((0, 2)), np.zeros((0, 2))  # two opposite corners
        self._first_part = np.zeros(0, np.intp)  # or NONE. The second part has the next number.
        self._lattice_keys, self._lattice_squares = np.zeros(0, np.intp), np.zeros(0, np.intp)

    def at(self, plane: Indices, spots: Floats) -> Indices:
        """The uncut square at each spot. Beyond the frame or beside a missing cell it is NONE."""
        found = np.full(plane.size, NONE)
        if not self.planes.have_area:
            return found
        (xs, ys), (x, y) = self._borders, spots.T
        index = np.c_[np.searchsorted(xs, x), np.searchsorted(ys, y)] - 1
        inside = np.flatnonzero(((index >= 0) & (index < self._is_open.shape[1:])).all(axis=1))
        index = np.c_[np.searchsorted(self.numbers, plane), index]
        inside = inside[self._is_open[tuple(index[inside].T)]]
        found[inside] = self._of_lattice(index[inside])
        found[inside] = self.parts_at(found[inside], spots[inside])
        return found

    def parts_at(self, squares: Indices, spots: Floats) -> Indices:
        """The uncut part of each square in which its spot lies."""
        found, pending = squares.copy(), np.arange(squares.size)
        while (pending := pending[self._first_part[found[pending]] != NONE]).size:
            first = self._first_part[found[pending]]
            found[pending] = first + (spots[pending] > self.high[first]).any(axis=1)
        return found

    def larger_than(self, share: float) -> Indices:
        """The uncut squares that have a side longer than that share of the page."""
        axes = zip(self.planes.axes, self._borders, strict=True)
        wide, tall = (np.diff(axis.share(borders)) > share for axis, borders in axes)
        self._of_lattice(np.argwhere(self._is_open & (wide[:, None] | tall)))
        uncut = np.flatnonzero(self._first_part == NONE)
        return uncut[self.sides(uncut).max(axis=1) > share]

    def cut_across(self, planes: Indices, side: int, values: Floats) -> Mask:
        """Cut each of these distinct planes at a value of x (0) or y (1), if there is room."""
        borders = self._borders[side]
        has_room = (borders[0] < values) & (values < borders[-1]) & self._can_be_halved[side]
        has_room &= ~np.isclose(values[:, None], borders, _SLIVER, 0).any(axis=1)
        across = self._borders[1 - side][1:]
        spots = np.dstack(np.broadcast_arrays(values[has_room, None], across)).reshape(-1, 2)
        squares = self.at(planes[has_room].repeat(across.size), np.roll(spots, side, axis=1))
        self._cut(squares[squares != NONE], side, spots[squares != NONE, 0])
        return has_room

    def sides(self, squares: Indices) -> Floats:
        """Their widths and heights on the page. One that cannot be halved counts as 0."""
        low, high = self.low[squares], self.high[squares]
        has_room = high - low > np.where(
            self.planes.is_crossable, FLICKER * self.planes.magnitudes(high), 1
        )
        sides = self.planes.on_page(high) - self.planes.on_page(low)
        return np.where(has_room & self._can_be_halved, sides, 0)

    def relative_size(self, squares: Indices) -> Floats:
        low, high = (self.planes.logarithms(at[squares]) for at in (self.low, self.high))
        return (high - low).max(axis=1)

    def halve(self, squares: Indices, side: int) -> Indices:
        """Halve the widths (0) or the heights (1). Return the first part of each square."""
        axis, ends = self.planes.axes[side], (self.low[squares, side], self.high[squares, side])
        middle = axis.at_share([1 - CUT, CUT] @ axis.share(ends))
        if not self.planes.is_crossable[side]:
            middle = middle.round().clip(ends[0] + 1, ends[1] - 1)
        return self._cut(squares, side, middle)

    def _cut(self, squares: Indices, side: int, values: Floats) -> Indices:
        low, high = (np.repeat(corner[squares], 2, axis=0) for corner in (self.low, self.high))
        high[::2, side] = low[1::2, side] = values
        first = self._add(np.repeat(self.plane[squares], 2), low, high)[::2]
        self._first_part[squares] = first
        return first

    def _add(self, plane: Indices, low: Floats, high: Floats) -> Indices:
        self.plane = np.concatenate([self.plane, plane])
        self.low, self.high = np.concatenate([self.low, low]), np.concatenate([self.high, high])
        self._first_part = np.concatenate([self._first_part, np.full(plane.size, NONE)])
        return np.arange(self.plane.size - plane.size, self.plane.size)

    def _of_lattice(self, index: Indices) -> Indices:
        """The squares at these rows of indices into `_is_open`."""
        shape, known = self._is_open.shape, self._lattice_keys.size
        keys = np.ravel_multi_index(tuple(index.T), shape)
        which, self._lattice_keys = pd.factorize(np.concatenate([self._lattice_keys, keys]))
        new, i, j = np.unravel_index(self._lattice_keys[known:], shape)
        xs, ys = self._borders
        added = self._add(self.numbers[new], np.c_[xs[i], ys[j]], np.c_[xs[i + 1], ys[j + 1]])
        self._lattice_squares = np.concatenate([self._lattice_squares, added])
        return self._lattice_squares[which[known:]]

    @cached_property
    def _is_strip(self) -> list[bool]:
        """For x and for y, whether one square spans it."""
        return [not other for other in self.planes.is_crossable[::-1]]

    @cached_property
    def _can_be_halved(self) -> list[bool]:
        result, names = self.planes.result, (self.planes.x, self.planes.y)
        closed, are_alone = (
            result.origin.plan.task.closed_axes(),
            all(map(result.varies_alone, names)),
        )
        pairs = zip(names, self._is_strip, strict=True)
        return [are_alone and not spanned and name not in closed for name, spanned in pairs]

    @cached_property
    def _borders(self) -> list[Floats]:
        axes = zip(self.planes.axes, self._is_strip, strict=True)
        return [axis.inner[[0, -1]] if spanned else axis.inner for axis, spanned in axes]

    @cached_property
    def _is_open(self) -> NDArray[np.bool_]:
        """By plane, x and y: whether the cells round a square of the lattice are all computed."""
        missing: Any = self._missing
        for at, (axis, spanned) in enumerate(zip(self.planes.axes, self._is_strip, strict=True), 1):
            cells = np.moveaxis(missing, at, 0)[~axis.banded]
            between = cells.any(axis=0, keepdims=True) if spanned else cells[:-1] | cells[1:]
            missing = np.moveaxis(between, 0, at)
        return ~missing
