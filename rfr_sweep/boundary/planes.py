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
import xarray as xr
from numpy.typing import NDArray

from rfr_sweep.boundary.bisection import Indices, States, distance
from rfr_sweep.boundary.boundaries import crossable
from rfr_sweep.results.axes import Axis
from rfr_sweep.results.lattice import foreign_dims, sizes
from rfr_sweep.results.origin import Origin, origin_of
from rfr_sweep.results.reading import read
from rfr_sweep.results.status import evidence, status
from rfr_sweep.variables import Floats, Phase

VALUES, ALONG, PHASES = slice(0, 2), 2, slice(3, 5)  # of a vertex

_STEPS = 1 / 256, 1 / 48  # as shares of the page


class Hit(NamedTuple):
    """A transition that was found off the lattice."""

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
    dataset: xr.Dataset
    x: str
    y: str
    _gaps: dict[int, NDArray[np.bool_] | None] = field(default_factory=dict)

    @cached_property
    def axes(self) -> tuple[Axis, Axis]:
        return Axis.of(self.dataset[self.x]), Axis.of(self.dataset[self.y])

    @cached_property
    def origin(self) -> Origin:
        return origin_of(self.dataset)

    @cached_property
    def sizes(self) -> dict[str, int]:
        """Of the dimensions from plane to plane."""
        within = {self.x, self.y, *foreign_dims("phase")}
        return {dim: size for dim, size in sizes(self.dataset).items() if dim not in within}

    @property
    def count(self) -> int:
        return prod(self.sizes.values())

    def number(self, index: dict[str, Any]) -> Any:
        """From the indices along at least those dimensions."""
        number = 0
        for dim, size in self.sizes.items():
            number = number * size + index[dim]
        return number

    def located(self, cells: Indices) -> tuple[Indices, Indices]:
        """The plane, and the pair of indices in it, of each flat index into the dataset."""
        whole = sizes(self.dataset)
        index = dict(zip(whole, np.unravel_index(cells, list(whole.values())), strict=True))
        return self.number(index) + np.zeros_like(cells), np.c_[index[self.x], index[self.y]]

    def inputs(self, planes: Indices) -> dict[str, NDArray[Any]]:
        """The inputs beside x and y: one value for all, or one for each of `planes`."""
        return {name: v[planes] if v.ndim else v for name, v in self._inputs.items()}

    @cached_property
    def _inputs(self) -> dict[str, NDArray[Any]]:
        return {
            name: variable.set_dims(self.sizes).values.ravel() if variable.ndim else variable.values
            for name, variable in self.origin.inputs.items()
            if name not in (self.x, self.y)
        }

    @cached_property
    def are_continuous(self) -> bool:
        """Whether there is an area between the cells, in which a line can be followed."""
        wide = all(axis.inner.size > 1 and np.ptp(axis.scaled(axis.inner)) for axis in self.axes)
        return wide and len(crossable(self.dataset, [self.x, self.y])) == 2

    @cached_property
    def longest_step(self) -> float:
        """Along a line that is followed: about one cell."""
        return float(np.clip(1 / max(axis.values.size for axis in self.axes), *_STEPS))

    def places(self, vertices: Floats) -> Floats:
        return np.column_stack([a.share(vertices[:, side]) for side, a in enumerate(self.axes)])

    def values(self, places: Floats | Sequence[Floats]) -> Floats:
        if not (shares := np.reshape(places, (-1, 2))).size:
            return shares
        return np.column_stack([a.at_share(shares[:, side]) for side, a in enumerate(self.axes)])

    def vertices(self, hits: Sequence[Hit]) -> Floats:
        rest = np.reshape([(hit.along, hit.below[0], hit.above[0]) for hit in hits], (-1, 3))
        return np.c_[self.values([hit.place for hit in hits]), rest]

    def cell_on_line(self, hit: Hit) -> list[int]:
        """The cell below a hit on the frame."""
        cell = self._square(hit.place)
        cell[1 - hit.along] += round(hit.place[1 - hit.along])
        return cell

    def is_computed(self, plane: int, place: Floats) -> bool:
        """Whether the four cells round a place are."""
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
        others = [dim for dim in sizes(self.dataset) if dim not in (self.x, self.y)]
        picks = {dim: np.array([index.get(dim, 0)]) for dim in others}
        known = status(read(self.dataset[evidence(self.dataset)], picks))
        missing = (
            known.variable.squeeze(others).transpose(self.x, self.y).values == Phase.NOT_COMPUTED
        )
        return missing if missing.any() else None
