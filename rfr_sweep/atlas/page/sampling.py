"""Which of a store's cells the page holds. Phases are small, so more have a phase than numbers."""

from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from rfr_sweep.atlas.arrangement import Arrangement, Limits, idle_axes
from rfr_sweep.results.axes import Axis, is_numeric
from rfr_sweep.results.lattice import Counts, Picks, Weights, cut_until, sizes, spread
from rfr_sweep.results.reading import Track, read, within_read_limit
from rfr_sweep.results.result import Result, regime_of
from rfr_sweep.results.status import completed, outside_gaps, status
from rfr_sweep.results.winners import AXIS, score_of

_PLANE_WEIGHT, _IDLE_WEIGHT = 16, 0.25  # values that such an axis keeps for each of a slider's
_MOST_ALONG_AN_AXIS = 2048
_FEWEST_IN_A_PLANE = 4  # the two ends, and the bands for 0 and ∞
_WORTH_A_TRY = 1.25  # a store this much over the guess often fits whole
_SOLVING_COST = 16  # of a phase that was not stored, against one that is read


@dataclass(frozen=True)
class PageSample:
    picks: Picks  # of the store: the cells whose status the page holds
    kept: Picks  # of those: the cells that have numbers too
    status: xr.DataArray  # of the first
    regimes: xr.DataArray  # likewise, with the task's label if it has one
    cells: Result  # the second

    @property
    def size(self) -> int:
        return prod(index.size for index in self.kept.values())


@dataclass(frozen=True)
class Sampler:
    result: Result
    arrangement: Arrangement
    limits: Limits
    searched: Picks  # the values at which there are lines, of the axes that lack them elsewhere

    def read(self, variables: list[str], most_cells: int, track: Track) -> PageSample:
        result, dataset = self.result, self.result.dataset
        shown, numbered = self._counts(most_cells)
        picks = {dim: self._chosen(dim, count) for dim, count in shown.items()}
        kept = {dim: spread(dataset[dim][picks[dim]], count) for dim, count in numbered.items()}
        of_regimes = result.regime_outputs if result.phases else []
        witnesses = completed(result.read(picks, of_regimes, track), of_regimes)
        cells = read(witnesses.dataset, kept)
        if rest := [name for name in result.names if name not in cells]:
            stored = read(dataset[rest], {dim: picks[dim][kept[dim]] for dim in picks}, track)
            cells = cells.assign({name: stored[name].variable for name in rest})
        known = outside_gaps(status(witnesses), witnesses, variables)
        regimes = regime_of(known, *(witnesses.dataset[name].fillna(0) for name in of_regimes[1:]))
        return PageSample(picks, kept, known, regimes, completed(result.holding(cells), variables))

    def thinned(self, sample: PageSample, most_cells: int) -> PageSample:
        """Without reading again. The map of phases stays as it is."""
        counts = self._cut(sample.cells.sizes, most_cells, self._sliders | self._plane)
        left = {dim: spread(sample.cells.dataset[dim], count) for dim, count in counts.items()}
        fine = self._plane if self.result.phases else {}
        coarse = {dim: index for dim, index in left.items() if dim not in fine}
        picks = sample.picks | {dim: sample.picks[dim][at] for dim, at in coarse.items()}
        kept = {dim: sample.kept[dim][left[dim]] for dim in fine}
        kept = {dim: kept.get(dim, np.arange(count)) for dim, count in counts.items()}
        known, regimes = sample.status.isel(coarse), sample.regimes.isel(coarse)
        return PageSample(picks, kept, known, regimes, sample.cells.isel(left))

    @cached_property
    def _rivals(self) -> set[str]:
        """These are not thinned, since a winner is one among them all."""
        return {AXIS, "repeat"} if score_of(self.result.dataset) else set()

    @cached_property
    def _plane(self) -> dict[str, float]:
        return {dim: _PLANE_WEIGHT for dim in self.arrangement.plane if dim not in self._rivals}

    @cached_property
    def _sliders(self) -> dict[str, float]:
        idle = idle_axes(self.result) | {"repeat"}
        others = [dim for dim in self.result.sizes if dim not in (*self._plane, *self._rivals)]
        return {dim: _IDLE_WEIGHT if dim in idle else 1 for dim in others}

    def _counts(self, most_cells: int) -> tuple[Counts, Counts]:
        """How many values of each axis have a status, and how many have numbers."""
        dataset, limits, plane = self.result.dataset, self.limits, self._plane
        counts = {dim: min(size, _MOST_ALONG_AN_AXIS) for dim, size in sizes(dataset).items()}
        # Thinning a plane within its chunks saves no reading, so the sliders go first.
        counts = within_read_limit(
            dataset, counts, self._sliders, plane, most_decoded=limits.cells_decoded
        )
        if prod(counts.values()) <= _WORTH_A_TRY * most_cells:
            most_cells = prod(counts.values())
        numbered = self._cut(counts, most_cells, self._sliders | plane)
        if not self.result.phases:
            return numbered, numbered
        most_phases = limits.page_phases // (1 if "phase" in dataset else _SOLVING_COST)
        shown = self._cut(numbered | {dim: counts[dim] for dim in plane}, most_phases, plane)
        return numbered | {dim: max(shown[dim], numbered[dim]) for dim in plane}, numbered

    def _cut(self, counts: Counts, most: int, weights: Weights) -> Counts:
        fewer = cut_until(lambda fewer: prod(fewer.values()) <= most, counts, weights)
        fewer |= {d: max(fewer[d], min(counts[d], _FEWEST_IN_A_PLANE)) for d in self._plane}
        return fewer | self._alike(fewer, self._plane) | self._alike(fewer, self._sliders)

    def _alike(self, counts: Counts, dims: Weights) -> Counts:
        """Axes that are equal but for their bands keep the same values, and so their diagonal."""
        axes = [
            Axis.of(self.result.dataset[dim])
            for dim in dims
            if is_numeric(self.result.dataset[dim])
        ]
        bands = {axis.name: int(axis.banded.sum()) for axis in axes}
        alike = {}
        for axis in axes:
            equals = [other.name for other in axes if np.array_equal(other.inner, axis.inner)]
            fewest = max(min(counts[dim] - bands[dim] for dim in equals), 1)
            alike[axis.name] = min(fewest + bands[axis.name], counts[axis.name])
        return alike

    def _chosen(self, dim: str, count: int) -> NDArray[np.intp]:
        """A slider that is thinned stops first where there are lines, then in the widest gaps."""
        coordinate = self.result.dataset[dim]
        if dim in self._plane or dim not in self.searched or count >= coordinate.size:
            return spread(coordinate, count)
        chosen = self.searched[dim][spread(coordinate[self.searched[dim]], count)]
        every = np.arange(coordinate.size)
        distances = np.abs(every[:, None] - chosen).min(axis=1)
        for _ in range(count - chosen.size):
            distances = np.minimum(distances, np.abs(every - distances.argmax()))
        return np.flatnonzero(distances == 0)
