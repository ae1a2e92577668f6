"""The exact lines and special points of the page's first pair of axes, plane by plane."""

from math import prod

import numpy as np
import pandas as pd
import xarray as xr

from rfr_sweep.analysis.axes import Axis
from rfr_sweep.analysis.boundaries import CELL, crossable, drawn_transitions, search_cost
from rfr_sweep.analysis.diagrams import diagrams
from rfr_sweep.analysis.lattice import (
    Counts,
    Picks,
    cut_until,
    foreign_dims,
    rescaling_axes,
    sizes,
    spread,
)
from rfr_sweep.analysis.origin import origin_of
from rfr_sweep.analysis.reading import read
from rfr_sweep.atlas.limits import Limits
from rfr_sweep.atlas.page.content import Json, array_content, packed
from rfr_sweep.atlas.page.sampling import Sample
from rfr_sweep.variables import Floats

Paths = dict[str, list[Floats]]  # by kind: rows (x, y), as shares of the axes' lengths
_BREAK = np.full((1, 2), np.nan)


def lines_content(
    sample: Sample, plane: list[str], start: dict[str, int], limits: Limits
) -> Json | None:
    """Of as many planes as the limits allow, among them that at `start`."""
    plane = [dim for dim in plane if dim not in foreign_dims("phase")]
    cells = sample.cells[["phase"]] if "phase" in sample.cells else None
    if cells is None or not crossable(cells, plane):
        return None
    # In an unfinished run, such a plane can be computed where its like is not.
    repeating = rescaling_axes(cells) if cells.attrs.get("complete", True) else set()
    same = (repeating | foreign_dims("phase")) & set(sizes(cells)) - set(plane)
    cells = cells.isel(dict.fromkeys(same, 0))
    picks = _planes(cells, plane, start, limits)
    axes = [Axis.of(sample.status[dim]) for dim in plane]
    found = _paths(read(cells, picks), axes)
    rows = np.full([cells.sizes[dim] for dim in picks], -1, np.int32)
    rows[np.ix_(*picks.values())] = np.arange(len(found)).reshape([i.size for i in picks.values()])
    return {"plane": plane, **array_content(xr.DataArray(rows, dims=list(picks))), **_joined(found)}


def _planes(cells: xr.Dataset, plane: list[str], start: dict[str, int], limits: Limits) -> Picks:
    counts = {dim: size for dim, size in sizes(cells).items() if dim not in plane}
    one = dict.fromkeys(counts, np.arange(1))
    points = search_cost(cells, crossable(cells, plane), one)
    seconds = points * origin_of(cells).searcher.seconds
    most = min(limits.page_planes, limits.seconds_for_page_lines / seconds)

    def fits(counts: Counts) -> bool:
        return prod(counts.values()) <= most

    counts = cut_until(fits, counts, dict.fromkeys(counts, 1))
    picks = {dim: spread(cells[dim], count) for dim, count in counts.items()}
    for dim, index in picks.items():
        index[np.abs(index - start[dim]).argmin()] = start[dim]
    return picks


def _paths(cells: xr.Dataset, axes: list[Axis]) -> list[Paths]:
    """For each plane, in the order of the other dimensions."""
    table = drawn_transitions(cells, [axis.name for axis in axes])
    if len(axes) == 1:
        return _uprights(cells, axes[0], table)
    x, y = axes
    return [
        {
            kind: [
                np.c_[_shares(x, p[:, 0]), _shares(y, p[:, 1])] for p in map(np.atleast_2d, paths)
            ]
            for kind, paths in (diagram.outlines | diagram.points).items()
        }
        for diagram in diagrams(cells, x.name, y.name, table).values()
    ]


def _uprights(cells: xr.Dataset, x: Axis, table: pd.DataFrame) -> list[Paths]:
    whole = sizes(cells)
    others = {dim: size for dim, size in whole.items() if dim != x.name}
    numbers = xr.Variable(others, np.arange(prod(others.values())).reshape(list(others.values())))
    planes = numbers.set_dims(whole).values.flat[table[CELL].to_numpy()]
    found: list[Paths] = [{} for _ in range(numbers.size)]
    shares = _shares(x, x.place(table[x.name]))
    for plane, kind, share in zip(planes, table["kind"], shares, strict=True):
        found[plane].setdefault(kind, []).append(np.array([[share, 0], [share, 1]]))
    return found


def _shares(axis: Axis, places: Floats) -> Floats:
    """Unlike places, these fit in single precision on any axis."""
    low, high = axis.scaled(axis.edges[[0, -1]])
    return (axis.scaled(places) - low) / (high - low)


def _joined(planes: list[Paths]) -> Json:
    """All points in one array, and for each plane the first and the last of each kind."""
    parts, bounds, count = [np.empty((0, 2))], list[Json](), 0
    for paths in planes:
        bounds.append({})
        for kind, of_kind in paths.items():
            parts.append(np.vstack([part for path in of_kind for part in (path, _BREAK)]))
            bounds[-1][kind] = count, count + len(parts[-1]) - 1
            count += len(parts[-1])
    return {"bounds": bounds, "shares": packed(np.vstack(parts).astype(np.float32))}
