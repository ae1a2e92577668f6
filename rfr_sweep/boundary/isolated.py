"""Stepping off ψ = 1, where the ridgeless optimum can have a phase that has no width.

That phase shows only on a lattice that holds exactly 1. Lines must not depend on the lattice, so
they are traced as if its value lay just beside 1.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from rfr_sweep.boundary.bisection import Accuracy, Indices
from rfr_sweep.boundary.planes import Planes
from rfr_sweep.boundary.tracing import Trace, traced
from rfr_sweep.boundary.transitions import CELL, joined, transitions
from rfr_sweep.results.reading import Track
from rfr_sweep.variables import Phase

_ROUNDING, _BESIDE = 1e-14, 1e-12  # a value this near counts as 1, and is moved this far
_SAMPLES = 256  # of the line ψ = 1, in each plane


def traced_off_isolated(
    planes: Planes, table: pd.DataFrame, accuracy: Accuracy, track: Track
) -> list[Trace]:
    """What `traced` gives, without any phase that only ψ = 1 has."""
    ones = {
        side: index
        for side, axis in enumerate(planes.axes)
        for index in np.flatnonzero(np.abs(axis.values - 1) < _ROUNDING)[:1].tolist()
        if axis.name in ("psi1", "psi2") and _is_isolated(planes, side, axis.values[index])
    }
    for side, index in ones.items():
        planes = _stepped_off(planes, side, index)
    for side, index in ones.items():
        name, (_, cells) = planes.axes[side].name, planes.located(table[CELL].to_numpy())
        ends_there = (table["along"] == name) & np.isclose(table[name], 1, 2 * _BESIDE, 0)
        table = _searched_again(planes, table, 1 - side, cells[ends_there, 1 - side], accuracy)
        table = _searched_again(planes, table, side, np.array([index]), accuracy)
    traces = traced(planes, table, accuracy, track)
    for trace in traces:  # nor do those cells say anything of the regions round them
        for side, index in ones.items():
            line = np.moveaxis(trace.cells, side, 0)[index]
            line[line != Phase.NOT_COMPUTED] = Phase.UNDEFINED
    return traces


def _is_isolated(planes: Planes, side: int, one: float) -> bool:
    """Whether anywhere the regime at 1 is that of neither side."""
    if not planes.are_continuous:
        return False
    across = planes.axes[1 - side].at_share((np.arange(_SAMPLES) + 0.5) / _SAMPLES)
    grid = np.meshgrid([1 - _BESIDE, one, 1 + _BESIDE], range(planes.count), across, indexing="ij")
    values, plane, across = map(np.ravel, grid)
    places = np.roll(np.c_[values, across], side, axis=1)
    below, at, above = planes.result.states_at(planes.inputs_at(plane, places))[0].reshape(3, -1)
    return bool(np.any((at != below) & (at != above) & (at != Phase.UNDEFINED)))


def _stepped_off(planes: Planes, side: int, index: int) -> Planes:
    axis, result = planes.axes[side], planes.result
    values = axis.values.copy()
    values[index] += -_BESIDE if index else _BESIDE
    moved = {axis.name: (axis.name, values, axis.coordinate.attrs)}
    return replace(planes, result=result.holding(result.dataset.assign_coords(moved)))


def _searched_again(
    planes: Planes, table: pd.DataFrame, side: int, indices: Indices, accuracy: Accuracy
) -> pd.DataFrame:
    """With new rows for the sections that lie at these `indices` of x (0) or y (1)."""
    if not indices.size:
        return table
    fixed, along = planes.axes[side].name, planes.axes[1 - side].name
    _, cells = planes.located(table[CELL].to_numpy())
    is_stale = (table["along"] == along) & np.isin(cells[:, side], indices)
    picks = {fixed: np.unique(indices)}
    fresh = transitions(planes.result, [along], picks, accuracy=accuracy, compares=False)
    return joined(planes.result, [table[~is_stale], *fresh])
