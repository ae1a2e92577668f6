"""Joining the transitions of one plane into lines: marching squares, with exact crossings."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from math import dist

import numpy as np
import pandas as pd

from rfr_sweep.analysis.axes import Axis
from rfr_sweep.analysis.boundaries import STEP
from rfr_sweep.variables import Floats

Point = tuple[float, float]  # in units proportional to distance on the page
Segment = tuple[Point, Point, str]  # its ends and its kind


@dataclass(frozen=True)
class Crossing:
    point: Point
    side: tuple[int, int, int]  # of a square: the axis that it runs along, and its first cell
    phases: frozenset[str]
    kind: str


def outlines(table: pd.DataFrame, x: Axis, y: Axis) -> dict[str, list[Floats]]:
    """Polylines through the transitions in `table`, by kind, as arrays of (x, y) places."""
    squares, segments = defaultdict(list), list[Segment]()
    for direction, (along, across) in enumerate([(x, y), (y, x)]):
        for crossing in _crossings(table[table["along"] == along.name], along, across, direction):
            _, step, line = crossing.side
            for row in (line - 1, line):
                if _joins(across, row):
                    squares[(step, row) if direction == 0 else (row, step)].append(crossing)
                else:
                    segments.append(_stub(crossing, across, upwards=row == line))
    segments += [segment for inside in squares.values() for segment in _connect(inside)]
    return {
        kind: [np.c_[x.unscaled(p[:, 0]), y.unscaled(p[:, 1])] for p in _chains(segments, kind)]
        for kind in sorted({kind for _, _, kind in segments})
    }


def _crossings(rows: pd.DataFrame, along: Axis, across: Axis, direction: int) -> Iterator[Crossing]:
    rows = rows[[_joins(along, step) for step in rows[STEP]]] if len(rows) else rows
    places = [axis.scaled(axis.place(rows[axis.name].to_numpy(float))) for axis in (along, across)]
    points = zip(*(places[::-1] if direction else places), strict=True)
    lines = np.searchsorted(across.values, rows[across.name].to_numpy(float))
    described = rows[[STEP, "phase_below", "phase_above", "kind"]].itertuples(index=False)
    for point, line, (step, below, above, kind) in zip(points, lines, described, strict=True):
        yield Crossing(point, (direction, step, line), frozenset((below, above)), kind)


def _joins(axis: Axis, step: int) -> bool:
    """Whether the cells `step` and `step + 1` exist and touch on the page."""
    return 0 <= step < axis.values.size - 1 and not (axis.banded[step] or axis.banded[step + 1])


def _stub(crossing: Crossing, across: Axis, upwards: bool) -> Segment:
    """From a crossing to the edge of its cell, where no cell follows: at a frame, or in a band."""
    direction, _, line = crossing.side
    slot = int(np.flatnonzero(across.slots == line)[0])
    edge = float(across.scaled(across.edges[slot + upwards]))
    end = (edge, crossing.point[1]) if direction else (crossing.point[0], edge)
    return crossing.point, end, crossing.kind


def _connect(crossings: list[Crossing]) -> Iterator[Segment]:
    """Pair like crossings of one square, the nearest first. The rest meet at a triple point."""
    left = set(crossings)
    pairs = [
        (a, b) for a, b in combinations(crossings, 2) if a.phases == b.phases and a.side != b.side
    ]
    for one, other in sorted(pairs, key=lambda pair: dist(pair[0].point, pair[1].point)):
        if one in left and other in left:
            left -= {one, other}
            yield one.point, other.point, min(one.kind, other.kind)
    rest = [crossing for crossing in crossings if crossing in left]
    if len({crossing.side for crossing in rest}) > 1:
        centre = np.mean([crossing.point for crossing in rest], axis=0)
        yield from ((crossing.point, (centre[0], centre[1]), crossing.kind) for crossing in rest)


def _chains(segments: list[Segment], kind: str) -> Iterator[Floats]:
    """Long polylines, because a dash pattern starts anew with each."""
    neighbours = defaultdict(list)
    for start, end, segment_kind in segments:
        if segment_kind == kind and start != end:
            neighbours[start].append(end)
            neighbours[end].append(start)
    for first in sorted(neighbours, key=lambda point: len(neighbours[point]) == 2):
        while neighbours[first]:
            chain = [first]
            while neighbours[chain[-1]]:
                following = neighbours[chain[-1]].pop()
                neighbours[following].remove(chain[-1])
                chain.append(following)
            yield np.array(chain)
