"""Which of a store's cells the page holds. Phases are small, so more have a phase than numbers."""

from dataclasses import dataclass
from math import prod

import numpy as np
import xarray as xr

from rfr_sweep.analysis.axes import Axis, is_numeric
from rfr_sweep.analysis.cells import completed, evidence, has_phases, outside_gaps, status
from rfr_sweep.analysis.lattice import Counts, Picks, Weights, cut_until, names, sizes, spread
from rfr_sweep.analysis.reading import Track, read, within_read_limit
from rfr_sweep.analysis.winners import AXIS, score_of
from rfr_sweep.atlas.arrangement import Arrangement, idle_axes
from rfr_sweep.atlas.limits import Limits

_PLANE_WEIGHT, _IDLE_WEIGHT = 16, 0.25  # values that such an axis keeps for each of a slider's
_MOST_ALONG_AN_AXIS = 2048
_FEWEST_IN_A_PLANE = 4  # the two ends, and the bands for 0 and ∞
_SOLVING_COST = 16  # of a phase that was not stored, against one that is read


@dataclass(frozen=True)
class Sample:
    picks: Picks  # of the store: the cells whose status the page holds
    kept: Picks  # of those: the cells that have numbers too
    status: xr.DataArray  # of the first
    cells: xr.Dataset  # the second

    @classmethod
    def of(
        cls,
        dataset: xr.Dataset,
        arrangement: Arrangement,
        variables: list[str],
        most_cells: int,
        limits: Limits,
        track: Track,
    ) -> "Sample":
        shown, numbered = _counts(dataset, arrangement, most_cells, limits)
        picks = {dim: spread(dataset[dim], count) for dim, count in shown.items()}
        kept = {dim: spread(dataset[dim][picks[dim]], count) for dim, count in numbered.items()}
        witnesses = read(dataset[evidence(dataset)], picks, track)
        witnesses = completed(witnesses, ["phase"] if has_phases(dataset) else [])
        cells = read(witnesses, kept)
        if rest := [name for name in names(dataset) if name not in cells]:
            stored = read(dataset[rest], {dim: picks[dim][kept[dim]] for dim in picks}, track)
            cells = cells.assign({name: stored[name].variable for name in rest})
        known = outside_gaps(status(witnesses), witnesses, variables)
        return cls(picks, kept, known, completed(cells, variables))


def _counts(
    dataset: xr.Dataset, arrangement: Arrangement, most_cells: int, limits: Limits
) -> tuple[Counts, Counts]:
    """How many values of each axis have a status, and how many have numbers."""
    counts = {dim: min(size, _MOST_ALONG_AN_AXIS) for dim, size in sizes(dataset).items()}
    idle = idle_axes(dataset) | {"repeat"}
    rivals = {AXIS, "repeat"} if score_of(dataset) else set()  # a winner is one among them all
    plane = {dim: _PLANE_WEIGHT for dim in arrangement.plane if dim not in rivals}
    others = [dim for dim in counts if dim not in (*plane, *rivals)]
    sliders = {dim: _IDLE_WEIGHT if dim in idle else 1 for dim in others}

    def cut(counts: Counts, most: int, weights: Weights) -> Counts:
        fewer = cut_until(lambda fewer: prod(fewer.values()) <= most, counts, weights)
        fewer |= {dim: max(fewer[dim], min(counts[dim], _FEWEST_IN_A_PLANE)) for dim in plane}
        return _alike(dataset, _alike(dataset, fewer, plane), sliders)

    # Thinning a plane within its chunks saves no reading, so the sliders go first.
    counts = within_read_limit(dataset, counts, sliders, plane, most_decoded=limits.cells_decoded)
    numbered = cut(counts, most_cells, sliders | plane)
    if not has_phases(dataset):
        return numbered, numbered
    most_phases = limits.page_phases // (1 if "phase" in dataset else _SOLVING_COST)
    shown = cut(numbered | {dim: counts[dim] for dim in plane}, most_phases, plane)
    return {dim: max(count, numbered[dim]) for dim, count in shown.items()}, numbered


def _alike(dataset: xr.Dataset, counts: Counts, dims: Weights) -> Counts:
    """Axes that are equal but for their bands keep the same values, and so their diagonal."""
    axes = [Axis.of(dataset[dim]) for dim in dims if is_numeric(dataset[dim])]
    inner = {axis.name: axis.values[~axis.banded] for axis in axes}
    bands = {axis.name: int(axis.banded.sum()) for axis in axes}
    alike = dict(counts)
    for dim, values in inner.items():
        equals = [other for other in inner if np.array_equal(inner[other], values)]
        fewest = min(counts[other] - bands[other] for other in equals)
        alike[dim] = max(fewest, 1) + bands[dim] if len(equals) > 1 else counts[dim]
    return alike
