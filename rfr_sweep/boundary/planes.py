"""A lattice as a stack of numbered planes over two of its axes.

An array of places has a row (x, y) for each. They are the inputs' values, unless they are "on the
page": there each axis runs from 0 at its first value to 1 at its last, on the scale of a picture.
"""

from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.boundary.bisection import Indices, is_signed, magnitude
from rfr_sweep.results.axes import Axis, is_numeric
from rfr_sweep.results.result import Result
from rfr_sweep.results.status import regimes
from rfr_sweep.variables import Floats

_NEAR_ZERO = 1e-4  # of an axis that starts at 0. Below this, a relative distance means nothing.


@dataclass(frozen=True)
class Planes:
    """One plane over `x` and `y` for each point of the other axes, numbered in C order."""

    result: Result
    x: str
    y: str

    @cached_property
    def axes(self) -> tuple[Axis, Axis]:
        return self.result.axis(self.x), self.result.axis(self.y)

    @cached_property
    def sizes(self) -> dict[str, int]:
        """The lengths of the dimensions along which the planes are stacked."""
        within = {self.x, self.y, *self.result.own_dims}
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

    def inputs_at(self, planes: Indices, places: Floats) -> dict[str, NDArray[Any]]:
        """All the inputs, at one place in each of `planes`."""
        return self.inputs(planes) | {self.x: places[:, 0], self.y: places[:, 1]}

    @cached_property
    def _inputs(self) -> dict[str, NDArray[Any]]:
        one = self.result.isel({d: 0 for d in self.result.own_dims if d in self.result.sizes})
        return one.flat_inputs([self.x, self.y])

    def singular_values(self, plane: int, side: int) -> Floats:
        """Where along x (0) or y (1) blocks of modes just fit, if that is the same all across."""
        name, other = (self.x, self.y)[side], (self.y, self.x)[side]
        is_width = name == "psi1" or (name == "ratio" and other != "psi2")
        if not (is_width and self.are_continuous):
            return np.zeros(0)
        inputs = self.inputs(np.array(plane))
        widths = np.array(self.result.origin.searcher.singular_widths(inputs))
        return widths / inputs["psi2"] if name == "ratio" else widths

    def rescaled_from(self) -> Indices:
        """For each plane, the first that differs from it only in inputs that rescale the risks."""
        idle = self.result.crossable(self.result.rescaling_axes)
        first = tuple(slice(1 if dim in idle else None) for dim in self.sizes)
        numbers = np.arange(self.count).reshape([*self.sizes.values()])
        return np.broadcast_to(numbers[first], numbers.shape).ravel()

    def cells(self, planes: Indices) -> NDArray[np.int16]:
        """The regime of every cell of the `planes`, by plane, x and y."""
        index = np.unravel_index(planes, [*self.sizes.values(), 1])
        picks = {dim: np.arange(1) for dim in self.result.sizes if dim not in (self.x, self.y)}
        within = {dim: np.zeros_like(planes) for dim in picks}
        for dim, wanted in zip(self.sizes, index, strict=False):
            picks[dim], within[dim] = np.unique(wanted, return_inverse=True)
        found = regimes(self.result, picks).transpose(*picks, self.x, self.y).values
        return found[tuple(within.values())].reshape(planes.size, *found.shape[-2:])

    @cached_property
    def is_crossable(self) -> list[bool]:
        """For x and for y, whether transitions can be bisected along it."""
        return [bool(self.result.crossable([name])) for name in (self.x, self.y)]

    @cached_property
    def have_area(self) -> bool:
        """Whether there is room between the cells, in which a line leads from one to the next."""
        return any(self.is_crossable) and all(
            is_numeric(axis.coordinate) and axis.inner.size > 1 and np.ptp(axis.scaled(axis.inner))
            for axis in self.axes
        )

    @property
    def are_continuous(self) -> bool:
        """Whether every place in that room can be solved. Along d only whole numbers can."""
        return self.have_area and all(self.is_crossable)

    def on_page(self, places: Floats) -> Floats:
        return np.column_stack([a.share(places[:, side]) for side, a in enumerate(self.axes)])

    def off_page(self, shares: Floats) -> Floats:
        return np.column_stack([a.at_share(shares[:, side]) for side, a in enumerate(self.axes)])

    def magnitudes(self, places: Floats) -> Floats:
        """What a distance at each place is relative to."""
        return np.column_stack([magnitude(a.name, places[:, at]) for at, a in enumerate(self.axes)])

    def logarithms(self, places: Floats) -> Floats:
        """Coordinates in which a small distance is a relative one."""
        columns = [
            np.arcsinh(values)
            if is_signed(axis.name)
            else np.log(values + _NEAR_ZERO * axis.inner[-1] * (axis.inner[0] == 0))
            for axis, values in zip(self.axes, places.T, strict=True)
        ]
        return np.column_stack(columns)
