"""The ordered lines and the special points of every plane of a lattice."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from math import dist
from typing import NamedTuple

import numpy as np
import pandas as pd

from rfr_sweep.boundary.bisection import LARGE_JUMP
from rfr_sweep.boundary.following import Continuation, Follower, LooseEnd
from rfr_sweep.boundary.planes import Planes, Transition
from rfr_sweep.boundary.probes import Probe, probed, run_searches
from rfr_sweep.boundary.squares import NO_PARTNER, Crossings, chains
from rfr_sweep.variables import Floats

# As shares of the page.
_SAME_POINT = 2e-5
_SNAP = 1e-3  # a line that is lost this near to a special point ends in it

_KINDS = {False: "continuous", True: "jump"}
_STRETCHES = 8  # of each side of the frame
_MOST_GENERATIONS = 4  # of lines that only a triple point leads to

Sort = tuple[bool, tuple[int, int]]  # what stays the same along a line: its kind and its sides


class Line(NamedTuple):
    kind: str
    vertices: Floats
    # For its first and its last vertex: -1 or 1 if it runs on, down or up, to a frame or a band.
    runs_on: tuple[int, int] = (0, 0)


@dataclass
class Point:
    """A triple or a critical point, and the lines that leave it."""

    kind: str
    place: Floats
    branches: list[LooseEnd]
    drawn: set[Sort] = field(default_factory=set)  # of the lines that leave it


@dataclass
class Trace:
    """The lines and special points of one plane."""

    lines: list[Line] = field(default_factory=list)
    points: list[Point] = field(default_factory=list)


def traced(planes: Planes, table: pd.DataFrame) -> list[Trace]:
    """`table` holds the transitions of the planes' dataset, along both of their axes."""
    crossings = Crossings.of(table, planes)
    if planes.are_continuous:
        crossings = crossings.with_transitions(list(_small_jumps_on_the_frame(planes)))
    tracer = _Tracer(planes, crossings)
    tracer.join_crossings()
    for _ in range(_MOST_GENERATIONS):
        tracer.follow_branches()
    return tracer.traces


def _small_jumps_on_the_frame(planes: Planes) -> Iterator[tuple[int, Transition]]:
    """Near a critical point, all that a plane shows of a jump can be too small for the lattice."""
    middles = (np.arange(_STRETCHES) + 0.5) / _STRETCHES
    frame = [
        Probe(along, np.roll([middle, edge], along), 0.5 / _STRETCHES, np.nan)
        for along, edge, middle in product((0, 1), (0, 1), middles)
    ]
    probes = list(product(range(planes.count), frame))
    for (plane, _), transitions in zip(probes, probed(planes, probes), strict=True):
        for found in transitions:
            is_small = found.below[0] == found.above[0] and found.move <= LARGE_JUMP
            if is_small and planes.is_computed(plane, found.place):
                yield plane, found


def _sort(end: LooseEnd, backwards: bool = False) -> Sort:
    return end.is_jump, end.sides[::-1] if backwards else end.sides


class _Tracer:
    def __init__(self, planes: Planes, crossings: Crossings) -> None:
        self.planes, self.crossings = planes, crossings
        self.traces = [Trace() for _ in range(planes.count)]
        self._unexplored: list[Point] = []

    def join_crossings(self) -> None:
        crossings, partners = self.crossings, self.crossings.partners.copy()
        is_loose = crossings.is_inside & (partners == NO_PARTNER) & self.planes.are_continuous
        ends = {half: self._end(half) for half in np.flatnonzero(is_loose).tolist()}
        alike = defaultdict(list)
        for half, end in ends.items():
            alike[end.plane, _sort(end)].append(half)
        facing = {
            half: [h for h in alike[end.plane, _sort(end, backwards=True)] if h // 2 != half // 2]
            for half, end in ends.items()
        }
        walked = self._walk([(end, crossings.places(facing[h])) for h, end in ends.items()])
        rests, further = dict(zip(ends, walked, strict=True)), {}
        for half, rest in rests.items():
            other = half if rest.meets is None else facing[half][rest.meets]
            if other != half and partners[half] == partners[other] == NO_PARTNER:
                partners[half], partners[other] = other, half
                further[half] = self._spaced(ends[half], rest, ends[other].place)
        for half, rest in rests.items():
            if partners[half] == NO_PARTNER:
                further[half] = self._to_its_end(ends[half], rest)
        for chain in chains(partners):
            self.traces[crossings.plane[chain[0] // 2]].lines.append(self._line(chain, further))

    def follow_branches(self) -> None:
        """The lines from a triple point that end before they cross the lattice."""
        points, self._unexplored = self._unexplored, []
        starts = [(p, end) for p in points for end in p.branches if _sort(end) not in p.drawn]
        rests = self._walk([(end, self._like_crossings(end)) for _, end in starts])
        for (point, end), rest in zip(starts, rests, strict=True):
            if rest.transitions and _sort(end) not in point.drawn:  # else drawn from its other end
                first = self.planes.vertices([rest.transitions[0]._replace(place=point.place)])
                vertices = np.vstack([first, self._to_its_end(end, rest)])
                self.traces[end.plane].lines.append(Line(_KINDS[end.is_jump], vertices))

    def _walk(self, starts: list[tuple[LooseEnd, Floats]]) -> list[Continuation]:
        """Follow each end, with the places ahead of it, and note the special points."""
        searches = [
            (end.plane, Follower(self.planes, end, ahead).search()) for end, ahead in starts
        ]
        rests = run_searches(self.planes, searches)
        for (end, _), rest in zip(starts, rests, strict=True):
            known = self.traces[end.plane].points
            if rest.kind is None or rest.point is None:
                continue
            if all(dist(rest.point, point.place) > _SAME_POINT for point in known):
                known.append(Point(rest.kind, rest.point, rest.branches))
                self._unexplored.append(known[-1])
        return rests

    def _end(self, half: int) -> LooseEnd:
        crossings, row = self.crossings, half // 2
        heading = np.eye(2)[1 - crossings.along[row]] * (1 if half % 2 else -1)
        (left, right), [place] = crossings.sides[half].tolist(), crossings.places([half])
        plane, is_jump = int(crossings.plane[row]), bool(crossings.is_jump[row])
        return LooseEnd(plane, place, heading, (left, right), is_jump, crossings.move[row])

    def _like_crossings(self, end: LooseEnd) -> Floats:
        crossings = self.crossings
        rows = np.flatnonzero((crossings.plane == end.plane) & (crossings.is_jump == end.is_jump))
        halves = np.r_[2 * rows, 2 * rows + 1]
        is_like = (crossings.sides[halves] == end.sides).all(axis=1) & crossings.is_inside[halves]
        return crossings.places(halves[is_like])

    def _to_its_end(self, end: LooseEnd, rest: Continuation) -> Floats:
        """The vertices after `end`."""
        last = rest.transitions[-1].place if rest.transitions else end.place
        stop = last if rest.point is None else rest.point
        points = self.traces[end.plane].points
        nearest = min(points, key=lambda point: dist(point.place, stop), default=None)
        if nearest is not None and dist(nearest.place, stop) < _SNAP:
            stop = nearest.place
            nearest.drawn.add(_sort(end, backwards=True))
        final = [found._replace(place=stop) for found in rest.transitions[-1:]]
        return np.vstack([self._spaced(end, rest, stop), self.planes.vertices(final)])

    def _spaced(self, end: LooseEnd, rest: Continuation, stop: Floats) -> Floats:
        """The vertices between `end` and `stop`, without the many that crowd towards either."""
        kept, last = [], end.place
        for found in rest.transitions:
            if min(map(partial(dist, found.place), (last, stop))) > self.planes.longest_step / 8:
                kept.append(found)
                last = found.place
        return self.planes.vertices(kept)

    def _line(self, chain: list[int], further: dict[int, Floats]) -> Line:
        crossings, last = self.crossings, len(chain) - 1
        is_loop = last > 0 and chain[0] == chain[last]
        own, parts, done = crossings.vertices[np.array(chain) // 2], [], 0
        for at, half in enumerate(chain):
            if half ^ 1 in further and not (is_loop and at == 0):
                parts += [own[done:at], further[half ^ 1][::-1]]
                done = at
            if half in further and not (is_loop and at == last):
                parts += [own[done : at + 1], further[half]]
                done = at + 1
        first, final = (
            0 if crossings.is_inside[half] else 2 * (half % 2) - 1
            for half in (chain[0] ^ 1, chain[last])
        )
        vertices = np.vstack([*parts, own[done:]])
        return Line(_KINDS[bool(crossings.is_jump[chain[0] // 2])], vertices, (first, final))
