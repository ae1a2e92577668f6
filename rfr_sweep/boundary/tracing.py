"""The ordered lines and the special points of every plane of a lattice.

A refined mesh has paired all the halves that it can. The loose ones that lie together make a
junction, in which their lines end. A junction may be confirmed as a special point.
"""

import warnings
from dataclasses import dataclass, field
from itertools import product
from math import ceil
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rfr_sweep.boundary.bisection import FLICKER, Accuracy, Indices
from rfr_sweep.boundary.crossings import Crossings
from rfr_sweep.boundary.junctions import Junction, junctions
from rfr_sweep.boundary.mesh import INVISIBLE, MOST_ROUNDS, Mesh
from rfr_sweep.boundary.pairing import chains, is_balanced, partners
from rfr_sweep.boundary.planes import Planes
from rfr_sweep.boundary.points import SAME_POINT, TRIPLE, Point, confirmed
from rfr_sweep.boundary.squares import NONE, Squares
from rfr_sweep.results.reading import Track
from rfr_sweep.variables import Floats, Phase

# Planes are traced in batches, which share their calls. A plane takes about this many points.
_POINTS_PER_PLANE, _SECONDS_PER_BATCH, _CELLS_PER_BATCH = 2e4, 2, 2**22
_TANGLED = (
    "a plane's boundaries grow more tangled the closer they are searched, as rounding noise does. "
    "Its lines only join the crossings of the lattice, and special points may be missing."
)


class Way(NamedTuple):
    """One of the four directions in a plane."""

    side: int  # along x (0) or y (1)
    direction: int  # down (-1) or up (1)


class Line(NamedTuple):
    """A line of one kind between two regimes. Its end in a junction copies the crossing before."""

    vertices: Crossings
    shores: tuple[int, int]  # the regimes on its left and on its right
    runs_on: tuple[Way | None, Way | None]  # from its first and its last vertex, out of the squares

    @property
    def is_stub(self) -> bool:
        """Whether it leaves a junction on the frame, so that only a picture's margin shows it."""
        return len(self.vertices) == 1 and not all(self.runs_on)

    @property
    def kind(self) -> str:
        return "jump" if self.vertices.is_jump[0] else "continuous"


@dataclass
class Trace:
    """One plane."""

    cells: NDArray[np.int16]  # their regimes, by x and y
    lines: list[Line] = field(default_factory=list)
    points: list[Point] = field(default_factory=list)


class _Stop(NamedTuple):
    """Where the lines of a junction end."""

    place: Floats
    seen: Floats  # where the mesh saw them end, which can be short of a critical point


def traced(planes: Planes, table: pd.DataFrame, accuracy: Accuracy, track: Track) -> list[Trace]:
    """`table` holds the transitions of the planes' dataset, along each crossable axis."""
    crossings, numbers = Crossings.of(table, planes), np.arange(planes.count)
    by_memory = _CELLS_PER_BATCH / np.prod([axis.values.size for axis in planes.axes])
    by_time = _SECONDS_PER_BATCH / _POINTS_PER_PLANE / planes.result.seconds_per_state
    traces = [Trace(cells) for part in _batches(numbers, by_memory) for cells in planes.cells(part)]
    # A plane that only rescales another shares its trace, unless a run has computed other cells.
    twins = [
        twin if np.array_equal(traces[twin].cells, traces[own].cells) else own
        for own, twin in enumerate(planes.rescaled_from())
    ]

    # Each round is a step of the progress, at which a caller may also end the search.
    batches = _batches(np.unique(twins), min(by_time, by_memory))
    for batch, turn in track(list(product(batches, range(1, MOST_ROUNDS + 1))), "Lines"):
        if turn == 1:
            mesh = _mesh_of(planes, batch, traces, crossings, accuracy)
        mesh.refine(is_last=turn == MOST_ROUNDS)
        if turn == MOST_ROUNDS:
            _trace(mesh, traces)
            for number in np.flatnonzero(mesh.is_tangled):
                warnings.warn(_TANGLED, stacklevel=1)
                traces[number] = Trace(traces[number].cells)
                plain = _mesh_of(planes, np.array([number]), traces, crossings, accuracy)
                plain.refine(is_last=True)
                _trace(plain, traces)
    return [traces[twin] for twin in twins]


def _mesh_of(
    planes: Planes, batch: Indices, traces: list[Trace], crossings: Crossings, accuracy: Accuracy
) -> Mesh:
    missing = np.array([traces[number].cells for number in batch]) == Phase.NOT_COMPUTED
    own = crossings[np.isin(crossings.plane, batch)]
    return Mesh(Squares(planes, batch, missing), own, accuracy)


def _batches(numbers: Indices, most: float) -> list[Indices]:
    return np.array_split(numbers, min(ceil(numbers.size / most), numbers.size))


def _trace(mesh: Mesh, traces: list[Trace]) -> None:
    """Add the lines and points of a refined mesh to the traces of its planes."""
    crossings, meetings = mesh.crossings, junctions(mesh)
    lines = _long_chains(mesh, meetings)
    # Each line from either end: the rows of its crossings, by the half that it ends with.
    towards = {int(c[-1]): c // 2 for chain in lines for c in (chain, chain[::-1] ^ 1)}
    stops: dict[int, _Stop] = {}
    for junction in meetings:
        halves = np.array([half for half in junction.halves if half in towards], np.intp)
        if halves.size and mesh.partner[halves[0]] == NONE:
            point = None
            if mesh.accuracy.finds_points and mesh.planes.are_continuous:
                ending = [crossings[towards[half]] for half in halves]
                point = confirmed(mesh.planes, ending, is_balanced(crossings, halves))
            if point:
                point = _noted(mesh.planes, point, traces[crossings.plane[halves[0] // 2]].points)
            stop = _Stop(point.place if point else junction.place, junction.place)
            stops |= dict.fromkeys(halves.tolist(), stop)
    for chain in lines:
        if line := _line(mesh, chain, stops):
            traces[line.vertices.plane[0]].lines.append(line)


def _long_chains(mesh: Mesh, meetings: list[Junction]) -> list[Indices]:
    """The chains, less those that never leave a junction, and joined where they only pass one."""
    crossings, planes = mesh.crossings, mesh.planes
    junction_of = {half: at for at, each in enumerate(meetings) for half in each.halves.tolist()}
    specks = set[int]()
    for chain in chains(mesh.partner) if meetings else ():
        first, last = int(chain[0] ^ 1), int(chain[-1])
        if junction_of.get(first, NONE) == junction_of.get(last):
            extent = np.ptp(planes.logarithms(crossings.place[chain // 2]), axis=0).max()
            specks |= {first, last} if extent < SAME_POINT else set()
    for junction in meetings:
        halves = np.array([half for half in junction.halves if half not in specks], np.intp)
        same = np.zeros_like(halves)
        if np.all((found := partners(planes, crossings, halves, same, same == 0)) != NONE):
            mesh.partner[halves] = found
    return [chain for chain in chains(mesh.partner) if chain[-1] not in specks]


def _noted(planes: Planes, point: Point, known: list[Point]) -> Point:
    """Add a point to those that are `known`, unless it is one of them."""
    for at, other in enumerate(known):
        if np.ptp(planes.logarithms(np.array([point.place, other.place])), 0).max() < SAME_POINT:
            known[at] = other._replace(kind=TRIPLE) if point.kind == TRIPLE else other
            return known[at]
    known.append(point)
    return point


def _line(mesh: Mesh, chain: Indices, stops: dict[int, _Stop]) -> Line | None:
    """The line of a chain, with the `stops` of its two end halves. None if it has no length."""
    ends = int(chain[0] ^ 1), int(chain[-1])
    rows = np.r_[chain[: ends[0] in stops], chain, chain[-1:][: ends[1] in stops]] // 2
    vertices = mesh.crossings[rows]
    is_kept = np.ones(rows.size, bool)
    for half, direction in zip(ends, (1, -1), strict=True):
        if half in stops:
            places = vertices.place[::direction]
            places[0] = stops[half].place
            is_kept[::direction][1 : 1 + _overshoot(mesh.planes, places, stops[half].seen)] = False
    vertices = vertices[is_kept]
    places = vertices.place
    is_new = np.r_[True, ~np.isclose(places[1:], places[:-1], FLICKER, 0).all(axis=1)]
    if ends[1] in stops:  # a junction outlasts a vertex on top of it, so that lines meet exactly
        places[np.flatnonzero(is_new)[-1]] = places[-1]
    first, last = (_way_out(mesh, half, stops.get(half)) for half in ends)
    if is_new.sum() == 1 < rows.size and bool(first) == bool(last):
        return None
    if not (first or last) and _is_speck(mesh.planes, places[is_new]):
        return None
    [(left, right)] = mesh.crossings.shores(chain[:1]).tolist()
    return Line(vertices[is_new], (left, right), (first, last))


def _is_speck(planes: Planes, places: Floats) -> bool:
    """Whether it is a loop too small to see, as rounding leaves them round a critical point."""
    is_loop = np.array_equal(places[0], places[-1])
    return is_loop and np.ptp(planes.on_page(places), axis=0).max() < INVISIBLE


def _way_out(mesh: Mesh, half: int, stop: _Stop | None) -> Way | None:
    """How the line that ends with a half leaves the squares, if it does."""
    along = int(mesh.crossings.along[half // 2])
    if mesh.square[half] == NONE:
        return Way(1 - along, 1 if half % 2 else -1)
    if stop and not mesh.planes.are_continuous:  # by an end of its strip
        for direction, value in zip((-1, 1), mesh.planes.axes[along].inner[[0, -1]], strict=True):
            if stop.place[along] == value:
                return Way(along, direction)
    return None


def _overshoot(planes: Planes, places: Floats, seen: Floats) -> int:
    """How many crossings after a line's first place lie between it and `seen`, and lead back.

    Just before a critical point a jump is too small to tell, and counts to the line that goes on.
    """
    logs, back = planes.logarithms(places), planes.logarithms(seen[None])
    is_between = ((logs[1:-1] - logs[0]) * (logs[1:-1] - back)).sum(axis=1) < 0
    return int(np.logical_and.accumulate(is_between).sum())
