"""Cutting a table of points into batches that fill the lanes.

Kernels see a table with a row for each curve and a column for each setting on it. A lattice has
long rows that all have the same settings. Scattered points have rows of one.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.kernels.simd.lanes import LANES, Lanes
from rfr_sweep.theory.jit import called, inlined
from rfr_sweep.theory.risk import Weights
from rfr_sweep.theory.setting import Setting, setting_of
from rfr_sweep.variables import Floats

Rows = NDArray[np.int64]


class Settings(NamedTuple):
    """Flat arrays of one row of the table, which then serves all, or of every row."""

    signal: Floats
    kind: int  # of signal
    tau: Floats
    f_star: Floats
    alpha: Floats
    columns: int


class Batch(NamedTuple):
    """Several whole rows, or a part of one. `first` indexes the kernel's list of rows."""

    first: int
    height: int
    column: int
    width: int


class LaneRun(NamedTuple):
    """Lanes that are neighbours in the flat table too."""

    lane: int
    point: int
    length: int


@inlined
def blank_setting() -> Setting:
    return Setting(Weights(0.0, 0.0), 0.0, 0.0)


@inlined
def setting_at(settings: Settings, row: int, column: int) -> Setting:
    i = column if len(settings.alpha) == settings.columns else row * settings.columns + column
    return setting_of(
        settings.signal[i], settings.kind, settings.tau[i], settings.f_star[i], settings.alpha[i]
    )


@inlined
def first_batch(rows: Rows, columns: int) -> Batch:
    return next_batch(Batch(0, 0, 0, columns), rows, columns)


@inlined
def next_batch(batch: Batch, rows: Rows, columns: int) -> Batch:
    """After the last batch comes one of height 0."""
    column = (batch.column + batch.width) % columns
    first = batch.first if column else batch.first + batch.height
    height = min(max(LANES // columns, 1), len(rows) - first)
    return Batch(first, height, column, min(columns - column, LANES))


@inlined
def run_count(batch: Batch, rows: Rows) -> int:
    adjacent = rows[batch.first + batch.height - 1] - rows[batch.first] == batch.height - 1
    return 1 if adjacent else batch.height


@inlined
def run_at(batch: Batch, rows: Rows, columns: int, index: int) -> LaneRun:
    length = batch.width * (batch.height if run_count(batch, rows) == 1 else 1)
    return LaneRun(index * batch.width, rows[batch.first + index] * columns + batch.column, length)


@inlined
def _load_run(lanes: Lanes[Setting], settings: Settings, run: LaneRun) -> None:
    part = slice(run.point, run.point + run.length)
    signal, tau = settings.signal[part], settings.tau[part]
    f_star, alpha = settings.f_star[part], settings.alpha[part]
    for i in range(run.length):
        lanes[run.lane + i] = setting_of(signal[i], settings.kind, tau[i], f_star[i], alpha[i])


@called
def load_settings(lanes: Lanes[Setting], settings: Settings, batch: Batch, rows: Rows) -> None:
    if len(settings.alpha) != settings.columns:
        for index in range(run_count(batch, rows)):
            _load_run(lanes, settings, run_at(batch, rows, settings.columns, index))
    elif batch.first == 0 or batch.width != settings.columns:  # else the lanes hold them already
        for index in range(batch.height):
            _load_run(lanes, settings, LaneRun(index * batch.width, batch.column, batch.width))
