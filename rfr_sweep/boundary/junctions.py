"""Grouping the loose halves of a refined mesh by the place in which their lines end."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rfr_sweep.boundary.bisection import Indices
from rfr_sweep.boundary.mesh import Mesh
from rfr_sweep.boundary.pairing import is_balanced
from rfr_sweep.boundary.points import SAME_POINT
from rfr_sweep.variables import Floats


class Junction(NamedTuple):
    halves: Indices
    place: Floats


def junctions(mesh: Mesh) -> list[Junction]:
    if not (loose := mesh.loose).size:
        return []
    if not mesh.planes.are_continuous:
        return [j for halves in _split(loose, mesh.square[loose]) for j in _in_strip(mesh, halves)]
    places = mesh.crossings.place
    return [Junction(h, places[h // 2].mean(axis=0)) for h in _split(loose, _clusters(mesh, loose))]


def _split(halves: Indices, groups: Indices) -> list[Indices]:
    order = np.argsort(groups, kind="stable")
    return np.split(halves[order], np.flatnonzero(np.diff(groups[order])) + 1)


def _clusters(mesh: Mesh, loose: Indices) -> Indices:
    """A number for each half, which those share that lie in one square or very near each other."""
    crossings, cluster = mesh.crossings[loose // 2], mesh.square[loose]
    logs = mesh.planes.logarithms(crossings.place)
    for members in _split(np.arange(loose.size), crossings.plane):
        for at in members:
            is_near = np.abs(logs[members] - logs[at]).max(axis=1) < SAME_POINT
            cluster[members[np.isin(cluster[members], cluster[members[is_near]])]] = cluster[at]
    return cluster


def _in_strip(mesh: Mesh, halves: Indices) -> Iterator[Junction]:
    """A strip cannot be searched between its walls, so lines are taken to end halfway across.

    Neighbours whose regimes fit end together. A line that finds none leaves by the nearer end of
    the strip, unless it is a jump inside a regime, which can stop.
    """
    crossings, planes, square = mesh.crossings, mesh.planes, mesh.square[halves[:1]]
    along = planes.is_crossable.index(True)
    middle = planes.on_page(np.r_[mesh.squares.low[square], mesh.squares.high[square]]).mean(axis=0)
    rest = halves[np.argsort(crossings.place[halves // 2, along])]

    def junction(group: Indices, share: float) -> Junction:
        place = np.where(np.arange(2) == along, share, middle)
        return Junction(group, planes.off_page(place[None])[0])

    def shares(group: Indices) -> Floats:
        return planes.on_page(crossings.place[group // 2])[:, along]

    for count in (3, 2):
        while groups := [
            group
            for group in (rest[at : at + count] for at in range(rest.size - count + 1))
            if is_balanced(crossings, group)
        ]:
            tightest = min(groups, key=lambda group: np.ptp(shares(group)))
            rest = rest[~np.isin(rest, tightest)]
            yield junction(tightest, shares(tightest).mean())
    for single in rest[:, None]:
        [share] = shares(single)
        yield junction(single, share if is_balanced(crossings, single) else round(share))
