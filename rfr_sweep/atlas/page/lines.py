"""The exact lines and special points that the atlas has found, for the page's planes."""

from collections import defaultdict
from itertools import product

import numpy as np
import xarray as xr

from rfr_sweep.atlas.page.content import Json, array_content, packed
from rfr_sweep.boundary.survey import Survey
from rfr_sweep.boundary.transitions import CELL
from rfr_sweep.results.axes import Axis
from rfr_sweep.results.lattice import Picks, foreign_dims
from rfr_sweep.variables import Floats

Paths = dict[str, list[Floats]]  # by kind: rows (x, y), as shares of the axes' lengths
_BREAK = np.full((1, 2), np.nan)


def lines_content(survey: Survey, picks: Picks) -> Json | None:
    whole, foreign = survey.whole, foreign_dims("phase")
    plane = [dim for dim in survey.axes if dim not in foreign]
    if not whole.crossable(plane):
        return None
    # One plane stands for its like, unless the run has computed only some of them.
    same = foreign | (whole.rescaling_axes if whole.dataset.attrs.get("complete", True) else set())
    searched = {d: survey.picks.get(d, np.arange(whole.sizes[d])) for d in picks if d not in plane}
    has_lines = {d: np.isin(picks[d], index) for d, index in searched.items() if d not in same}
    wanted = {
        dim: index[:1] if dim in same else picks[dim][has_lines[dim]]
        for dim, index in searched.items()
    }
    axes = [Axis.of(whole.dataset[dim][picks[dim]]) for dim in plane]
    if len(axes) == 2:
        found = _outlines(survey, picks | wanted, *axes)
    else:
        within = {dim: np.searchsorted(searched[dim], index) for dim, index in wanted.items()}
        found = _uprights(survey, within, *axes)
    rows = np.full([mask.size for mask in has_lines.values()], -1, np.int32)
    numbers = np.arange(len(found)).reshape([wanted[dim].size for dim in has_lines])
    rows[np.ix_(*has_lines.values())] = numbers
    located = array_content(xr.DataArray(rows, dims=list(has_lines)))
    return {"plane": plane, **located, **_joined(found)}


def _outlines(survey: Survey, picks: Picks, x: Axis, y: Axis) -> list[Paths]:
    def as_shares(path: Floats) -> Floats:
        across, up = np.atleast_2d(path).T
        return np.c_[_shares(x, across), _shares(y, up)]

    return [
        {kind: [*map(as_shares, paths)] for kind, paths in (plane.outlines | plane.points).items()}
        for plane in survey.diagrams(picks).values()
    ]


def _uprights(survey: Survey, lines: Picks, x: Axis) -> list[Paths]:
    """Of a store with one axis to cross. `lines` are indices into the part that was searched."""
    table, shape = survey.table, survey.part.sizes
    cells = np.transpose(np.unravel_index(table[CELL].to_numpy(), list(shape.values())))
    others = np.delete(cells, list(shape).index(x.name), axis=1)
    found: dict[tuple[int, ...], Paths] = defaultdict(dict)
    shares = _shares(x, x.place(table[x.name]))
    for line, kind, share in zip(map(tuple, others), table["kind"], shares, strict=True):
        found[line].setdefault(kind, []).append(np.array([[share, 0], [share, 1]]))
    return [found[line] for line in product(*lines.values())]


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
