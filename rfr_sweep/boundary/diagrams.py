"""The lines and special points of planes, placed for a picture."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
import xarray as xr

from rfr_sweep.boundary.boundaries import drawn_transitions
from rfr_sweep.boundary.planes import ALONG, Planes
from rfr_sweep.boundary.tracing import Line, Trace, traced
from rfr_sweep.results.axes import Axis
from rfr_sweep.results.lattice import sizes
from rfr_sweep.variables import Floats

Diagrams = dict[tuple[int, ...], "Diagram"]  # by the index along the dimensions beside x and y


@dataclass
class Diagram:
    """One plane, in the places of its two Axis objects: arrays with a row (x, y) for each point."""

    # By kind, "continuous" or "jump": polylines, which run on to the frame.
    outlines: dict[str, list[Floats]] = field(default_factory=dict)
    # By kind, "triple" or "critical".
    points: dict[str, list[Floats]] = field(default_factory=dict)

    @classmethod
    def of(cls, trace: Trace, planes: Planes, axes: tuple[Axis, Axis]) -> Self:
        """The picture's `axes` may have more or fewer values than those that were traced."""
        diagram = cls()
        for line in trace.lines:
            if len(path := _path(line, axes)) > 1:
                diagram.outlines.setdefault(line.kind, []).append(path)
        for point in trace.points:
            diagram.points.setdefault(point.kind, []).append(planes.values(point.place)[0])
        return diagram


def diagrams(cells: xr.Dataset, x: str, y: str, table: pd.DataFrame | None = None) -> Diagrams:
    """Every plane of prepared and confirmed `cells`, whose `drawn_transitions` are `table`."""
    planes = Planes(cells, x, y)
    traces = traced(planes, drawn_transitions(cells, (x, y)) if table is None else table)
    found = [Diagram.of(trace, planes, planes.axes) for trace in traces]
    others = {dim: size for dim, size in sizes(cells).items() if dim not in (x, y)}
    return {
        index: found[planes.number(dict(zip(others, index, strict=True)))]
        for index in np.ndindex(*others.values())
    }


def _path(line: Line, axes: tuple[Axis, Axis]) -> Floats:
    places = np.column_stack([axis.place(line.vertices[:, side]) for side, axis in enumerate(axes)])
    stubs: list[list[Floats]] = [[], []]
    for end, direction in zip((0, -1), line.runs_on, strict=True):
        if direction:
            side, stub = 1 - int(line.vertices[end, ALONG]), places[end].copy()
            edges = axes[side].edges
            stub[side] = edges[np.searchsorted(edges[1:-1], stub[side]) + (direction > 0)]
            stubs[end].append(stub)
    return np.vstack([*stubs[0], places, *stubs[-1]])
