"""One search of part of a lattice, which serves every table and picture of that part."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import xarray as xr

from rfr_sweep.boundary.bisection import Indices
from rfr_sweep.boundary.boundaries import CELL, crossable, joined, transitions
from rfr_sweep.boundary.diagrams import Diagram, Diagrams
from rfr_sweep.boundary.planes import Planes
from rfr_sweep.boundary.tracing import Trace, traced
from rfr_sweep.results.axes import Axis
from rfr_sweep.results.lattice import Counts, Picks, sizes
from rfr_sweep.results.reading import Track, read, silently
from rfr_sweep.results.status import evidence


@dataclass(frozen=True)
class Survey:
    """Picks are indices into the whole dataset, which is prepared and confirmed."""

    whole: xr.Dataset
    axes: list[str]  # x, and y if there is one
    picks: Picks
    part: xr.Dataset
    table: pd.DataFrame

    @classmethod
    def of(cls, whole: xr.Dataset, axes: list[str], picks: Picks, track: Track = silently) -> Self:
        crossed = crossable(whole, axes)
        if set(picks) & set(axes):  # whole lines would cross every chunk
            part = read(whole[evidence(whole)], picks, track)
            table = joined(part, transitions(part, crossed, {}, track))
        else:
            part, table = (
                whole.isel(picks),
                joined(whole, transitions(whole, crossed, picks, track)),
            )
            table[CELL] = _within(table[CELL].to_numpy(), sizes(whole), picks)
        return cls(whole, axes, picks, part, table)

    @cached_property
    def planes(self) -> Planes:
        x, y = self.axes
        return Planes(self.part, x, y)

    @cached_property
    def traces(self) -> list[Trace]:
        return traced(self.planes, self.table)

    def covers(self, picks: Picks) -> bool:
        """Whether every plane among `picks` was searched."""
        return all(
            np.isin(self._picked(picks, dim), self._picked(self.picks, dim)).all()
            for dim in self.planes.sizes
        )

    def diagrams(self, picks: Picks) -> Diagrams:
        """For a picture of the `picks`, which it must cover."""
        x, y = (Axis.of(self.whole[name][self._picked(picks, name)]) for name in self.axes)
        own = {
            dim: np.searchsorted(self._picked(self.picks, dim), self._picked(picks, dim))
            for dim in sizes(self.whole)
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
