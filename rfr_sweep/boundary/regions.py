"""The areas that a plane's lines enclose, as polygons."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise, product
from math import dist
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from rfr_sweep.boundary.planes import Planes
from rfr_sweep.boundary.tracing import Line
from rfr_sweep.results.axes import GAP, Axis, is_numeric
from rfr_sweep.results.result import phase_and_label
from rfr_sweep.variables import Floats, Phase

# As shares of the picture.
_SHORE = 1e-9  # how far beside a line its regimes are taken to lie
_HEADING = 1e-4  # the least length from which a line's direction is taken
_LEG = 0.01  # the least length of a hairpin
_NEGLIGIBLE = 5e-3  # within this distance of a line, a cell may have the other regime

_MOST_WITNESSES = 48  # cells along each axis that are compared with the regions


class Region(NamedTuple):
    """An area of one regime, in the places of the picture's axes."""

    phase: Phase
    label: int | None  # if the task's phases have one
    rings: list[Floats]  # closed: first the outside, anticlockwise, and then any holes, clockwise


class Border(NamedTuple):
    """A line as it is drawn."""

    path: Floats  # in shares of the picture
    solved: slice  # the part of the path that is no extrapolation
    shores: tuple[int, int]  # the regimes on its left and on its right


def border_of(line: Line, axes: tuple[Axis, Axis]) -> Border:
    """A picture reaches half a cell beyond the lattice, so a line runs on as it was heading."""
    values = line.vertices.place
    path = np.column_stack(
        [a.picture_share(a.place(v)) for a, v in zip(axes, values.T, strict=True)]
    )
    before, after = (
        [_beyond(path[::order], *way, axes)] if way else []
        for order, way in zip((1, -1), line.runs_on, strict=True)
    )
    solved = slice(len(before), len(before) + len(path))
    return Border(np.vstack([*before, path, *after]), solved, line.shores)


def _beyond(path: Floats, side: int, direction: int, axes: tuple[Axis, Axis]) -> Floats:
    """Where a path leaves the cell of its first place, going down (-1) or up (1) along a `side`."""
    edges, end = axes[side].picture_share(axes[side].edges), path[0]
    edge = edges[np.searchsorted(edges[1:-1], end[side]) + (direction > 0)]
    heading = end - path[np.argmax(np.hypot(*(path - end).T) > _HEADING)]
    slope = heading[1 - side] / heading[side] if heading[side] * direction > 0 else 0
    other = end[1 - side] + slope * (edge - end[side])
    low, high = next(span for span in _spans(axes[1 - side]) if span[1] >= end[1 - side])
    if not low <= other <= high:  # it meets the other side of the frame first
        other = np.clip(other, low, high)
        edge = end[side] + (other - end[1 - side]) / slope
    return np.roll([edge, other], side)


def legs(path: Floats) -> list[Floats]:
    """A path, or the two legs of a hairpin, each from its tip.

    Their dashes then lie on each other. Otherwise they fill each other's gaps, and look solid.
    """
    places = path @ [1, 1j]
    way = np.r_[0, np.abs(np.diff(places)).cumsum()]
    inner = np.flatnonzero((way > _LEG) & (way < way[-1] - _LEG))
    before, after = (np.interp(way[inner] + step, way, places) for step in (-_LEG, _LEG))
    if not inner.size or (apart := np.abs(after - before)).min() > _LEG / 2:
        return [path]
    tip = inner[apart.argmin()]
    return [path[tip::-1], path[tip:]]


def filled(
    borders: Sequence[Border], axes: tuple[Axis, Axis], planes: Planes, cells: NDArray[np.int16]
) -> tuple[list[Region], bool]:
    """The regions in a picture with these `axes`, and whether they cover it all.

    `cells` has the regimes in the plane that was searched. An area is left out if the cells
    in it differ in regime, as they do where a line is missing.
    """
    lattice, has_labels = planes.axes, len(planes.result.regime_outputs) > 1
    computed = _computed_area(axes, lattice, cells)
    pieces = map(shapely.LineString, [*(border.path for border in borders), *_bridges(borders)])
    outlines = shapely.union_all([*pieces, *shapely.boundary(computed)])
    faces = shapely.get_parts(shapely.polygonize(shapely.get_parts(outlines)))
    shores, witnesses = _shores(borders), _witnesses(axes, lattice, cells)
    regions, area = [], 0.0
    for face in faces:
        is_computed = shapely.contains(computed, face.point_on_surface()).any()
        if is_computed and (regime := _regime(face, shores, witnesses)) is not None:
            (phase, label), area = phase_and_label(regime), area + face.area
            rings = shapely.get_rings(shapely.orient_polygons(face))
            places = [places_of(shapely.get_coordinates(ring), axes) for ring in rings]
            regions.append(Region(Phase(phase), label if has_labels else None, places))
    return regions, area > 1 - _NEGLIGIBLE**2


def _bridges(borders: Sequence[Border]) -> Iterator[Floats]:
    """Straight ways across the gaps in lines, as where a sliver is too thin to be found.

    A line between two regimes has a gap where it ends, and the other lines there do not fit it.
    """
    unmatched: defaultdict[tuple[float, ...], Counter[int]] = defaultdict(Counter)
    for path, solved, (left, right) in borders:
        for end, is_inside, sign in [(0, solved.start == 0, 1), (-1, solved.stop == len(path), -1)]:
            if is_inside:
                unmatched[tuple(path[end])][left] += sign
                unmatched[tuple(path[end])][right] -= sign
    ends = [place for place, counts in unmatched.items() if any(counts.values())]
    for place in ends if len(ends) > 1 else ():
        yield np.array(sorted(ends, key=partial(dist, place))[:2])


def places_of(shares: Floats, axes: tuple[Axis, Axis]) -> Floats:
    return np.column_stack([a.at_picture_share(at) for a, at in zip(axes, shares.T, strict=True)])


def _computed_area(
    axes: tuple[Axis, Axis], lattice: tuple[Axis, Axis], cells: NDArray[np.int16]
) -> NDArray[np.object_]:
    """Polygons that lines run across: the main area, each band, and each column that has a name."""
    areas = np.array([shapely.box(*np.ravel(b, "F")) for b in product(*map(_spans, axes))])
    if not (missing := cells == Phase.NOT_COMPUTED).any():
        return areas
    xs, ys = (a.picture_share(own.edges) for a, own in zip(axes, lattice, strict=True))
    for edges in (xs, ys):
        edges[[0, -1]] = -1, 2
    # Each run of missing cells along y is one box.
    steps = np.diff(missing[np.ix_(lattice[0].slots, lattice[1].slots)], prepend=0, append=0)
    (i, first), (_, last) = np.nonzero(steps > 0), np.nonzero(steps < 0)
    gaps = shapely.union_all(shapely.box(xs[i], ys[first], xs[i + 1], ys[last]))
    return shapely.get_parts(shapely.difference(areas, gaps))


def _spans(axis: Axis) -> Iterator[Floats]:
    """The first and the last share of each stretch of an axis that no gap or name divides."""
    edges = axis.picture_share(axis.edges)
    slots = np.minimum(axis.slots, 0) if is_numeric(axis.coordinate) else axis.slots
    cuts = np.r_[0, np.flatnonzero(np.diff(slots)) + 1, slots.size]
    return (edges[[first, last]] for first, last in pairwise(cuts) if slots[first] != GAP)


def _shores(borders: Sequence[Border]) -> Floats:
    """Rows (x, y, regime, length): a place on either side of each step, and its length."""
    rows = [np.zeros((0, 4))]
    for path, solved, shores in borders:
        steps, middles = np.diff(path[solved], axis=0), (path[solved][1:] + path[solved][:-1]) / 2
        lengths = np.hypot(*steps.T)
        left = _SHORE * steps[:, ::-1] * [-1, 1] / np.maximum(lengths, _SHORE)[:, None]
        for places, regime in zip((middles + left, middles - left), shores, strict=True):
            rows.append(np.column_stack([places, np.full(lengths.size, regime), lengths]))
    return np.concatenate(rows)


def _witnesses(
    axes: tuple[Axis, Axis], lattice: tuple[Axis, Axis], cells: NDArray[np.int16]
) -> Floats:
    """Rows (x, y, regime, width) for an even sample of the cells that have a regime."""
    picks = [
        np.unique(np.linspace(0, n - 1, _MOST_WITNESSES).round().astype(int)) for n in cells.shape
    ]
    shares = [
        axis.picture_share(axis.place(own.values[index]))
        for axis, own, index in zip(axes, lattice, picks, strict=True)
    ]
    x, y = np.meshgrid(*shares, indexing="ij")
    rows = np.dstack([x, y, cells[np.ix_(*picks)], np.full(x.shape, 1 / _MOST_WITNESSES)])
    rows = rows.reshape(-1, 4)
    return rows[(rows[:, 2] != Phase.NOT_COMPUTED) & (rows[:, 2] != Phase.UNDEFINED)]


def _regime(face: shapely.Polygon, shores: Floats, witnesses: Floats) -> int | None:
    """The regime that most of a face's shores and cells have, unless a cell well inside differs."""
    shapely.prepare(face)
    beside, inside = (rows[shapely.contains_xy(face, rows[:, :2])] for rows in (shores, witnesses))
    *_, regimes, weights = np.concatenate([beside, inside]).T
    if not regimes.size:
        return None
    regime = int(np.bincount(regimes.astype(int), weights).argmax())
    others = shapely.points(inside[inside[:, 2] != regime, :2])
    return regime if shapely.dwithin(face.boundary, others, _NEGLIGIBLE).all() else None
