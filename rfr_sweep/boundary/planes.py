"""A lattice as a stack of numbered planes, and the ways to say where in one a transition lies.

A place is a pair of shares of the page, each from 0 to 1. A vertex is a row of five numbers: the
values of x and y, the axis that was crossed (0 or 1), and the phases below and above.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.boundary.bisection import Indices, States, distance
from rfr_sweep.results.axes import Axis
from rfr_sweep.results.lattice import foreign_dims
from rfr_sweep.results.result import Result
from rfr_sweep.results.status import status
from rfr_sweep.variables import Floats, Phase

VALUES, ALONG, PHASES = slice(0, 2), 2, slice(3, 5)  # of a vertex

_STEPS = 1 / 256, 1 / 48  # as shares of the page


class Transition(NamedTuple):
    """A transition on a probe along x (0) or y (1), with the optimum on either side of it."""

    along: int
    place: Floats
    below: States
    above: States
    is_jump: bool

    @property
    def move(self) -> float:
        return float(distance(self.below, self.above))


@dataclass(frozen=True)
class Planes:
    """One plane over `x` and `y` for each point of the other axes, numbered in C order."""

    result: Result
    x: str
    y: str
    _gaps: dict[int, NDArray[np.bool_] | None] = field(default_factory=dict)

    @cached_property
    def axes(self) -> tuple[Axis, Axis]:
        return self.result.axis(self.x), self.result.axis(self.y)

    @cached_property
    def sizes(self) -> dict[str, int]:
        """The lengths of the dimensions along which the planes are stacked."""
        within = {self.x, self.y, *foreign_dims("phase")}
        return {dim: size for dim, size in self.result.sizes.items() if dim not in within}

    @property
    def count(self) -> int:
        return prod(self.sizes.values())

    def number(self, index: dict[str, Any]) -> Any:
        """The number of the plane at `index`, which has at least the dimensions in `sizes`."""
        number = 0
        for dim, size in self.sizes.items():
            number = number * size + index[dim]
        return number

    def located(self, cells: Indices) -> tuple[Indices, Indices]:
        """The plane, and the pair of indices in it, of each flat index into the dataset."""
        whole = self.result.sizes
        index = dict(zip(whole, np.unravel_index(cells, list(whole.values())), strict=True))
        return self.number(index) + np.zeros_like(cells), np.c_[index[self.x], index[self.y]]

    def inputs(self, planes: Indices) -> dict[str, NDArray[Any]]:
        """The inputs beside x and y: one value for all, or one for each of `planes`."""
        return {name: v[planes] if v.ndim else v for name, v in self._inputs.items()}

    @cached_property
    def _inputs(self) -> dict[str, NDArray[Any]]:
        one = self.result.isel({d: 0 for d in foreign_dims("phase") if d in self.result.sizes})
        return one.flat_inputs([self.x, self.y])

    @cached_property
    def are_continuous(self) -> bool:
        """Whether there is an area between the cells, in which a line can be followed."""
        wide = all(axis.inner.size > 1 and np.ptp(axis.scaled(axis.inner)) for axis in self.axes)
        return wide and len(self.result.crossable([self.x, self.y])) == 2

    @cached_property
    def longest_step(self) -> float:
        """The longest step along a line that is followed: about the lattice's spacing."""
        return float(np.clip(1 / max(axis.values.size for axis in self.axes), *_STEPS))

    def places(self, vertices: Floats) -> Floats:
        return np.column_stack([a.share(vertices[:, side]) for side, a in enumerate(self.axes)])

    def values(self, places: Floats | Sequence[Floats]) -> Floats:
        if not (shares := np.reshape(places, (-1, 2))).size:
            return shares
        return np.column_stack([a.at_share(shares[:, side]) for side, a in enumerate(self.axes)])

    def vertices(self, transitions: Sequence[Transition]) -> Floats:
        rest = np.reshape(
            [(found.along, found.below[0], found.above[0]) for found in transitions], (-1, 3)
        )
        return np.c_[self.values([found.place for found in transitions]), rest]

    def cell_on_line(self, found: Transition) -> list[int]:
        """The cell below a transition on the frame."""
        cell = self._square(found.place)
        cell[1 - found.along] += round(found.place[1 - found.along])
        return cell

    def is_computed(self, plane: int, place: Floats) -> bool:
        """Whether the run has computed the four cells round a place."""
        if plane not in self._gaps:
            self._gaps[plane] = self._missing(plane)
        if (missing := self._gaps[plane]) is None:
            return True
        i, j = self._square(place)
        return not missing[i : i + 2, j : j + 2].any()

    def _square(self, place: Floats) -> list[int]:
        return [
            int(axis.banded[0]) + int(np.searchsorted(axis.inner[1:-1], value))
            for axis, value in zip(self.axes, self.values(place)[0], strict=True)
        ]

    def _missing(self, plane: int) -> NDArray[np.bool_] | None:
        index = dict(
            zip(self.sizes, np.unravel_index(plane, [*self.sizes.values(), 1]), strict=False)
        )
        dims = list(self.result.sizes)
        picks = {dim: np.array([index.get(dim, 0)]) for dim in dims if dim not in (self.x, self.y)}
        known = status(self.result.read(picks)).values
        known = np.moveaxis(known, [dims.index(self.x), dims.index(self.y)], [0, 1])
        missing = known.reshape(known.shape[:2]) == Phase.NOT_COMPUTED
        return missing if missing.any() else None
