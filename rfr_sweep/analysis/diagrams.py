"""The ordered lines and the special points of every plane of a lattice."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from math import dist, prod
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from rfr_sweep.analysis.bisection import Indices
from rfr_sweep.analysis.boundaries import MOVE, crossable, drawn_transitions
from rfr_sweep.analysis.cells import evidence, status
from rfr_sweep.analysis.following import End, Trail, Walk
from rfr_sweep.analysis.lattice import foreign_dims, sizes
from rfr_sweep.analysis.origin import origin_of
from rfr_sweep.analysis.probes import Hit, Prober
from rfr_sweep.analysis.reading import read
from rfr_sweep.analysis.squares import NO_PARTNER, Crossings, chains
from rfr_sweep.variables import Floats, Phase

# As shares of the page.
_STEPS = 1 / 256, 1 / 48  # a walk's longest step is one cell, within these bounds
_SAME_POINT = 1e-4
_SNAP = 2e-3  # a line that is lost this near to a special point ends in it


@dataclass
class Diagram:
    """One plane, in the places of its two Axis objects: arrays with a row (x, y) for each point."""

    # By kind, "continuous" or "jump": polylines, which run on to the frame.
    outlines: dict[str, list[Floats]] = field(default_factory=dict)
    # By kind, "triple" or "critical".
    points: dict[str, list[Floats]] = field(default_factory=dict)


def diagrams(
    cells: xr.Dataset, x: str, y: str, table: pd.DataFrame | None = None
) -> dict[tuple[int, ...], Diagram]:
    """Every plane of prepared and confirmed `cells`, by its index along their other dimensions.

    `table` is their `drawn_transitions`, if those are at hand.
    """
    return Tracing.of(cells, x, y, table).diagrams()


class Point(NamedTuple):
    row: int  # of a crossing in the same plane
    kind: str
    place: Floats


class Line(NamedTuple):
    """Its vertices are crossings, and further points that continue the line of such a crossing."""

    rows: Indices
    values: Floats
    hits: dict[int, Hit]  # by the position of a further point
    ends: tuple[int, int]  # the halves by which it would go on


@dataclass(frozen=True)
class Tracing:
    dataset: xr.Dataset
    crossings: Crossings

    @classmethod
    def of(
        cls, dataset: xr.Dataset, x: str, y: str, table: pd.DataFrame | None = None
    ) -> "Tracing":
        table = drawn_transitions(dataset, (x, y)) if table is None else table
        return cls(dataset, Crossings.of(table, dataset, x, y))

    def diagrams(self) -> dict[tuple[int, ...], Diagram]:
        crossings = self.crossings
        found = [Diagram() for _ in range(prod(self._others.values()))]
        for line in self.lines():
            row, places = line.rows[0], self._places(line.values)
            path = np.vstack([*self._stub(line.ends[0]), places, *self._stub(line.ends[1])])
            kind = "jump" if crossings.is_jump[row] else "continuous"
            if len(path) > 1:
                found[crossings.plane[row]].outlines.setdefault(kind, []).append(path)
        for point in self.points:
            points = found[crossings.plane[point.row]].points
            points.setdefault(point.kind, []).append(self.values_at(point.place))
        by_index = dict(zip(np.ndindex(*self._others.values()), found, strict=True))
        searched = [dim not in foreign_dims("phase") for dim in self._others]  # else only index 0
        return {index: by_index[tuple(np.where(searched, index, 0))] for index in by_index}

    def lines(self) -> Iterator[Line]:
        """Plane by plane."""
        partner, further = self._partners.copy(), {}
        for half, trail in self._trails.items():
            other = trail.meets
            if other is not None and partner[half] == partner[other] == NO_PARTNER:
                partner[half], partner[other] = other, half
                further[half] = self._spaced(half, trail.hits, self._place(other))
        for half, trail in self._trails.items():
            if partner[half] == NO_PARTNER and trail.meets is None:
                further[half] = self._to_its_end(half, trail)
        for chain in sorted(chains(partner), key=lambda chain: self.crossings.plane[chain[0] // 2]):
            yield self._line(chain, further)

    @cached_property
    def points(self) -> list[Point]:
        """Several lines can lead to one."""
        found: dict[int, list[Point]] = defaultdict(list)
        for half, trail in self._trails.items():
            if trail.kind is not None and trail.point is not None:
                known = found[self.crossings.plane[half // 2]]
                if all(dist(trail.point, point.place) > _SAME_POINT for point in known):
                    known.append(Point(half // 2, trail.kind, trail.point))
        return [
            p for plane in sorted(found) for p in sorted(found[plane], key=lambda p: p.place[0])
        ]

    def values_at(self, place: Floats) -> Floats:
        return np.array([a.at_share(p) for a, p in zip(self.crossings.axes, place, strict=True)])

    def _line(self, chain: list[int], further: dict[int, list[Hit]]) -> Line:
        is_loop = len(chain) > 1 and chain[0] == chain[-1]
        rows: list[int] = []
        hits: dict[int, Hit] = {}
        for at, half in enumerate(chain):
            before = further.get(half ^ 1, ()) if at or not is_loop else ()
            after = further.get(half, ()) if at < len(chain) - 1 or not is_loop else ()
            if before or after:
                around = enumerate([*reversed(before), None, *after], len(rows))
                hits |= {position: hit for position, hit in around if hit is not None}
            rows += [half // 2] * (len(before) + 1 + len(after))
        values = self.crossings.values[rows]
        for position, hit in hits.items():
            values[position] = self.values_at(hit.place)
        return Line(np.array(rows), values, hits, (chain[0] ^ 1, chain[-1]))

    def _to_its_end(self, half: int, trail: Trail) -> list[Hit]:
        if not trail.hits:
            return []
        last, plane = trail.hits[-1], self.crossings.plane
        stop = last.place if trail.point is None else trail.point
        near = [p.place for p in self.points if plane[p.row] == plane[half // 2]]
        nearest = min(near, key=partial(dist, stop), default=stop)
        stop = nearest if dist(nearest, stop) < _SNAP else stop
        return [*self._spaced(half, trail.hits, stop), last._replace(place=stop)]

    def _spaced(self, half: int, hits: list[Hit], stop: Floats) -> list[Hit]:
        """Without the many that crowd towards the end."""
        kept, last = [], self._place(half)
        for hit in hits:
            if min(dist(hit.place, last), dist(hit.place, stop)) > self._longest / 8:
                kept.append(hit)
                last = hit.place
        return kept

    def _places(self, values: Floats) -> Floats:
        x, y = self.crossings.axes
        return np.c_[x.place(values[:, 0]), y.place(values[:, 1])]

    def _stub(self, half: int) -> list[Floats]:
        """The edge of a crossing's cell, where no cell follows: at the frame, or in a band."""
        crossings, row = self.crossings, half // 2
        if crossings.is_inside[half]:
            return []
        side, place = 1 - crossings.along[row], self._places(crossings.values[[row]])[0]
        axis = crossings.axes[side]
        place[side] = axis.edges[
            np.flatnonzero(axis.slots == crossings.cell[row, side])[0] + half % 2
        ]
        return [place]

    def _place(self, half: int) -> Floats:
        values = self.crossings.values[half // 2]
        return np.array([a.share(v) for a, v in zip(self.crossings.axes, values, strict=True)])

    @cached_property
    def _others(self) -> dict[str, int]:
        plane = [axis.name for axis in self.crossings.axes]
        return {dim: size for dim, size in sizes(self.dataset).items() if dim not in plane}

    @cached_property
    def _partners(self) -> Indices:
        return self.crossings.partners()

    @cached_property
    def _longest(self) -> float:
        return float(np.clip(1 / max(axis.values.size for axis in self.crossings.axes), *_STEPS))

    @cached_property
    def _trails(self) -> dict[int, Trail]:
        """By the half at which a line is loose."""
        crossings = self.crossings
        halves = np.flatnonzero(crossings.is_inside & (self._partners == NO_PARTNER)).tolist()
        if not self._is_continuous:
            return {}
        ends = {half: self._end(half) for half in halves}
        alike: dict[object, dict[int, Floats]] = defaultdict(dict)
        for half, end in ends.items():
            alike[crossings.plane[half // 2], end.is_jump, end.sides][half] = end.place
        searches = []
        for half, end in ends.items():
            plane = crossings.plane[half // 2]
            facing = alike[plane, end.is_jump, end.sides[::-1]]
            ahead = {other: at for other, at in facing.items() if other // 2 != half // 2}
            is_computed = partial(self._is_computed, plane)
            searches.append(Walk(end, crossings.axes, self._longest, ahead, is_computed).search())
        origin, rows = origin_of(self.dataset), crossings.table.iloc[np.array(halves, int) // 2]
        others = {name: rows[name].to_numpy() for name in origin.inputs}
        return dict(zip(halves, Prober(origin, crossings.axes, others).run(searches), strict=True))

    @property
    def _is_continuous(self) -> bool:
        return len(crossable(self.dataset, [axis.name for axis in self.crossings.axes])) == 2

    def _end(self, half: int) -> End:
        crossings, row = self.crossings, half // 2
        heading = np.eye(2)[1 - crossings.along[row]] * (1 if half % 2 else -1)
        left, right = crossings.sides[half].tolist()
        move = crossings.table[MOVE].iat[row]
        return End(self._place(half), heading, (left, right), bool(crossings.is_jump[row]), move)

    def _is_computed(self, plane: int, place: Floats) -> bool:
        """Whether the four cells round a place are."""
        if (missing := self._missing(plane)) is None:
            return True
        axes, values = self.crossings.axes, self.values_at(place)
        i, j = (max(np.searchsorted(a.values, v), 1) for a, v in zip(axes, values, strict=True))
        return not missing[i - 1 : i + 1, j - 1 : j + 1].any()

    def _missing(self, plane: int) -> NDArray[np.bool_] | None:
        if plane not in self._gaps:
            index = np.unravel_index(plane, list(self._others.values())) if self._others else ()
            picks = {dim: np.array([at]) for dim, at in zip(self._others, index, strict=True)}
            known = status(read(self.dataset[evidence(self.dataset)], picks))
            known = known.squeeze(list(picks)).transpose(*(a.name for a in self.crossings.axes))
            missing = known.values == Phase.NOT_COMPUTED
            self._gaps[plane] = missing if missing.any() else None
        return self._gaps[plane]

    @cached_property
    def _gaps(self) -> dict[int, NDArray[np.bool_] | None]:
        return {}
