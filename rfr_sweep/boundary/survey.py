"""One search of part of a lattice, which serves every table and picture of that part."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from rfr_sweep.boundary.bisection import TABLES, Accuracy, Indices
from rfr_sweep.boundary.isolated import traced_off_isolated
from rfr_sweep.boundary.planes import Planes
from rfr_sweep.boundary.regions import Region, border_of, filled, legs, places_of
from rfr_sweep.boundary.tracing import Trace
from rfr_sweep.boundary.transitions import CELL, joined, transitions
from rfr_sweep.errors import InputError
from rfr_sweep.results.axes import Axis
from rfr_sweep.results.lattice import Counts, Picks
from rfr_sweep.results.reading import Track, silently
from rfr_sweep.results.result import Result
from rfr_sweep.variables import Floats

Diagrams = dict[tuple[int, ...], "Diagram"]  # by the index along the dimensions beside x and y


@dataclass
class Diagram:
    """One plane, in the places of its two Axis objects: arrays with a row (x, y) for each point.

    To fill it, paint its cells, then its regions, and then the cells that have no phase again.
    """

    # By kind, "continuous" or "jump": polylines, which run on to the frame.
    outlines: dict[str, list[Floats]] = field(default_factory=dict)
    # By kind, "triple" or "critical".
    points: dict[str, list[Floats]] = field(default_factory=dict)
    regions: list[Region] = field(default_factory=list)  # the areas that the lines close
    is_filled: bool = False  # whether the regions cover the whole picture

    @classmethod
    def of(cls, trace: Trace, planes: Planes, axes: tuple[Axis, Axis]) -> Self:
        """The picture's `axes` may have more or fewer values than those that were traced."""
        diagram, borders = cls(), []
        for line in trace.lines:
            if len((border := border_of(line, axes)).path) > 1:
                paths = legs(border.path) if line.kind == "jump" else [border.path]
                diagram.outlines.setdefault(line.kind, []).extend(places_of(p, axes) for p in paths)
                borders.append(border)
        for point in trace.points:
            diagram.points.setdefault(point.kind, []).append(point.place)
        if any(planes.is_crossable):
            diagram.regions, diagram.is_filled = filled(borders, axes, planes, trace.cells)
        return diagram


@dataclass(frozen=True)
class Survey:
    """The `table` of transitions in the `part` of a confirmed result that `picks` select."""

    whole: Result
    axes: list[str]  # x, and y if there is one
    picks: Picks
    part: Result
    table: pd.DataFrame
    accuracy: Accuracy
    track: Track

    @classmethod
    def of(
        cls,
        whole: Result,
        axes: list[str],
        picks: Picks,
        track: Track = silently,
        accuracy: Accuracy = TABLES,
    ) -> Self:
        crossed = whole.crossable(axes)
        if set(picks) & set(axes):  # whole sections would cross every chunk
            part = whole.read(picks, whole.regime_outputs, track)
            table = joined(part, transitions(part, crossed, {}, track, accuracy))
        else:
            part = whole.isel(picks)
            table = joined(whole, transitions(whole, crossed, picks, track, accuracy))
            table[CELL] = _within(table[CELL].to_numpy(), whole.sizes, picks)
        return cls(whole, axes, picks, part, table, accuracy, track)

    def require_lines(self) -> None:
        """Refuse a picture that would show nothing but lines, if there can be none."""
        if not self.whole.crossable(self.axes):
            raise InputError(
                f"lines cannot be found over {' and '.join(self.axes)}: one of them must be a "
                "continuous input that varies on its own. Fill the phases to see their cells."
            )

    @cached_property
    def planes(self) -> Planes:
        x, y = self.axes
        return Planes(self.part, x, y)

    @cached_property
    def traces(self) -> list[Trace]:
        return traced_off_isolated(self.planes, self.table, self.accuracy, self.track)

    def diagrams(self, picks: Picks) -> Diagrams:
        """The planes for a picture of the `picks`, all of which must have been searched."""
        x, y = (Axis.of(self.whole.dataset[name][self._picked(picks, name)]) for name in self.axes)
        own = {
            dim: np.searchsorted(self._picked(self.picks, dim), self._picked(picks, dim))
            for dim in self.whole.sizes
            if dim not in self.axes
        }
        found = {}
        traces, indices = self.traces, list(np.ndindex(*(at.size for at in own.values())))
        for index in self.track(indices, "Regions"):
            number = self.planes.number({d: own[d][at] for d, at in zip(own, index, strict=True)})
            found[index] = Diagram.of(traces[number], self.planes, (x, y))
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
