"""The exact lines and special points that the atlas has found, for the page's planes."""

from collections import defaultdict
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
import xarray as xr

from rfr_sweep.atlas.page.content import Json, array_content, packed
from rfr_sweep.boundary.survey import Diagram, Survey
from rfr_sweep.boundary.transitions import CELL
from rfr_sweep.results.axes import Axis
from rfr_sweep.results.lattice import Picks
from rfr_sweep.results.result import regime_of
from rfr_sweep.variables import Floats

_BREAK = np.full((1, 2), np.nan)


def lines_content(survey: Survey, picks: Picks) -> Json | None:
    whole, foreign = survey.whole, survey.whole.own_dims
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
        found = list(survey.diagrams(picks | wanted).values())
    else:
        within = {dim: np.searchsorted(searched[dim], index) for dim, index in wanted.items()}
        found = uprights(survey, within, *axes)
    rows = np.full([mask.size for mask in has_lines.values()], -1, np.int32)
    numbers = np.arange(len(found)).reshape([wanted[dim].size for dim in has_lines])
    rows[np.ix_(*has_lines.values())] = numbers
    located = array_content(xr.DataArray(rows, dims=list(has_lines)))
    return {"plane": plane, **located, **_packed_planes(found, axes)}


def uprights(survey: Survey, lines: Picks, x: Axis) -> list[Diagram]:
    """Of a result with one axis to cross: a line from y = 0 to 1 at each transition.

    There is a Diagram for each combination of the `lines`, which index the part that was searched.
    """
    table, shape = survey.table, survey.part.sizes
    cells = np.transpose(np.unravel_index(table[CELL].to_numpy(), list(shape.values())))
    others = np.delete(cells, list(shape).index(x.name), axis=1)
    found: dict[tuple[int, ...], Diagram] = defaultdict(Diagram)
    places = x.place(table[x.name])
    for line, kind, place in zip(map(tuple, others), table["kind"], places, strict=True):
        found[line].outlines.setdefault(kind, []).append(np.array([[place, 0], [place, 1]]))
    return [found[line] for line in product(*lines.values())]


def diagram_content(diagram: Diagram, encode: Callable[[Floats], Any]) -> Json:
    """A picture's `paths` and `regions`. `encode` takes rows (x, y), with NaN between lines."""
    return {
        "paths": {
            kind: encode(np.vstack([part for path in paths for part in (path, _BREAK)][:-1]))
            for kind, paths in (diagram.outlines | diagram.points).items()
        },
        "regions": [
            {
                "phase": int(phase),
                "regime": int(regime_of(np.int8(phase), label)),
                "rings": [*map(encode, rings)],
            }
            for phase, label, rings in diagram.regions
        ],
    }


def _packed_planes(diagrams: list[Diagram], axes: list[Axis]) -> Json:
    """All points in one array, and for each path and ring the first and the last of its own."""
    parts, count = [np.empty((0, 2))], 0

    def bounds(points: Floats) -> tuple[int, int]:
        nonlocal count
        parts.append(points)
        count += len(points)
        return count - len(points), count - 1

    planes = [diagram_content(diagram, bounds) for diagram in diagrams]
    shares = np.vstack(parts)
    for side, axis in enumerate(axes):  # unlike places, shares fit in single precision on any axis
        shares[:, side] = axis.picture_share(shares[:, side])
    return {"planes": planes, "shares": packed(shares.astype(np.float32))}
