"""One search of part of a lattice, which serves every table and picture of that part."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from rfr_sweep.boundary.bisection import Indices
from rfr_sweep.boundary.planes import ALONG, Planes
from rfr_sweep.boundary.tracing import Line, Trace, traced
from rfr_sweep.boundary.transitions import CELL, joined, transitions
from rfr_sweep.results.axes import Axis
from rfr_sweep.results.lattice import Counts, Picks
from rfr_sweep.results.reading import Track, silently
from rfr_sweep.results.result import Result
from rfr_sweep.variables import Floats

Diagrams = dict[tuple[int, ...], "Diagram"]  # by the index along the dimensions beside x and y


@dataclass
class Diagram:
    """One plane, in the places of its two Axis objects: arrays with a row (x, y) for each point."""

    # By kind, "continuous" or "jump": polylines, which run on to the frame.
    outlines: dict[str, list[Floats]] = field(default_factory=dict)
    # By kind, "triple" or "critical".
    points: dict[str, list[Floats]] = field(default_factory=dict)

    @classmethod
    def of(cls, trace: Trace, planes: Planes, axes: tuple[Axis, Axis]) -> Self:
        """The picture's `axes` may have more or fewer values than those that were traced."""
        diagram = cls()
        for line in trace.lines:
            if len(path := _path(line, axes)) > 1:
                diagram.outlines.setdefault(line.kind, []).append(path)
        for point in trace.points:
            diagram.points.setdefault(point.kind, []).append(planes.values(point.place)[0])
        return diagram


@dataclass(frozen=True)
class Survey:
    """The `table` of transitions in the `part` of a confirmed result that `picks` select."""

    whole: Result
    axes: list[str]  # x, and y if there is one
    picks: Picks
    part: Result
    table: pd.DataFrame

    @classmethod
    def of(cls, whole: Result, axes: list[str], picks: Picks, track: Track = silently) -> Self:
        crossed = whole.crossable(axes)
        if set(picks) & set(axes):  # whole lines would cross every chunk
            part = whole.read(picks, track=track)
            table = joined(part, transitions(part, crossed, {}, track))
        else:
            part, table = (
                whole.isel(picks),
                joined(whole, transitions(whole, crossed, picks, track)),
            )
            table[CELL] = _within(table[CELL].to_numpy(), whole.sizes, picks)
        return cls(whole, axes, picks, part, table)

    @cached_property
    def planes(self) -> Planes:
        x, y = self.axes
        return Planes(self.part, x, y)

    @cached_property
    def traces(self) -> list[Trace]:
        return traced(self.planes, self.table)

    def diagrams(self, picks: Picks) -> Diagrams:
        """The planes for a picture of the `picks`, all of which must have been searched."""
        x, y = (Axis.of(self.whole.dataset[name][self._picked(picks, name)]) for name in self.axes)
        own = {
            dim: np.searchsorted(self._picked(self.picks, dim), self._picked(picks, dim))
            for dim in self.whole.sizes
            if dim not in self.axes
        }
        found = {}
        for index in np.ndindex(*(at.size for at in own.values())):
            number = self.planes.number({d: own[d][at] for d, at in zip(own, index, strict=True)})
            found[index] = Diagram.of(self.traces[number], self.planes, (x, y))
        return found

    def _picked(self, picks: Picks, dim: str) -> Indices:
        return picks.get(dim, np.arange(self.whole.sizes[dim]))


def _within(cells: Indices, whole: Counts, picks: Picks) -> Indices:
    """Flat indices into the whole, as flat indices into the part that is picked."""
    flat = np.zeros_like(cells)
    for dim, index in zip(whole, np.unravel_index(cells, list(whole.values())), strict=True):
        picked = picks.get(dim, np.arange(whole[dim]))
        flat = flat * picked.size + np.searchsorted(picked, index)
    return flat


def _path(line: Line, axes: tuple[Axis, Axis]) -> Floats:
    places = np.column_stack([axis.place(line.vertices[:, side]) for side, axis in enumerate(axes)])
    stubs: list[list[Floats]] = [[], []]
    for end, direction in zip((0, -1), line.runs_on, strict=True):
        if direction:
            side, stub = 1 - int(line.vertices[end, ALONG]), places[end].copy()
            edges = axes[side].edges
            stub[side] = edges[np.searchsorted(edges[1:-1], stub[side]) + (direction > 0)]
            stubs[end].append(stub)
    return np.vstack([*stubs[0], places, *stubs[-1]])
