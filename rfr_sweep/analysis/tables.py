"""The lines and the special points of phase diagrams, as tables."""

from __future__ import annotations

import numpy as np
import pandas as pd
import xarray as xr

from rfr_sweep.analysis.boundaries import columns, searchable
from rfr_sweep.analysis.diagrams import Tracing
from rfr_sweep.analysis.lattice import inputs
from rfr_sweep.errors import InputError
from rfr_sweep.variables import PHASE_NAMES


def phase_lines(dataset: xr.Dataset, x: str = "psi1", y: str = "psi2") -> pd.DataFrame:
    """The boundaries in every plane over `x` and `y`, as lines that are ready to plot.

    The columns are those of `boundaries`, and `line`, which numbers the lines of all the planes. A
    line has one `kind` and one pair of phases, and its rows are in drawing order. It runs to the
    edge of the lattice, to one of the `special_points`, or back to its first row.

    >>> import rfr_sweep as rfr
    >>> best = rfr.optimize(psi1=[4, 8, 16], psi2=[3, 4], lam=0, snr=1)
    >>> rfr.phase_lines(best)[["line", "psi1", "psi2", "kind"]].round(6)
       line  psi1      psi2        kind
    0     0   5.0  3.000000  continuous
    1     0   8.0  3.872983  continuous
    2     0   8.5  4.000000  continuous
    """
    tracing = _traced(dataset, x, y)
    lines, names = list(tracing.lines()), [axis.name for axis in tracing.crossings.axes]
    rows = np.concatenate([np.zeros(0, np.intp), *(line.rows for line in lines)])
    table = tracing.crossings.table[columns(tracing.dataset)].iloc[rows].reset_index(drop=True)
    table[names] = np.vstack([np.zeros((0, 2)), *(line.values for line in lines)])
    lengths = np.array([line.rows.size for line in lines], np.intp)
    further = {
        first + position: (
            names[hit.along],
            *(PHASE_NAMES[int(s[0])] for s in (hit.below, hit.above)),
        )
        for first, line in zip(lengths.cumsum() - lengths, lines, strict=True)
        for position, hit in line.hits.items()
    }
    if further:
        table.loc[list(further), ["along", "phase_below", "phase_above"]] = list(further.values())
    return table.assign(line=np.repeat(np.arange(len(lines)), lengths))


def special_points(dataset: xr.Dataset, x: str = "psi1", y: str = "psi2") -> pd.DataFrame:
    """Where the lines of every plane over `x` and `y` end, to 1e-6 relative.

    A row has every input, and a `kind`. At a "triple" point three lines meet, and so three phases,
    counting the two sides of a jump inside a phase as two. At a "critical" point a jump shrinks to
    nothing. The lattice only has to cross the lines that lead there, so it can be coarse.

    >>> import numpy as np, rfr_sweep as rfr
    >>> axis = np.geomspace(1, 100, 20)
    >>> best = rfr.optimize(ratio=axis, psi2=3, lam=0.01, snr=axis, variance=1)
    >>> rfr.special_points(best, "ratio", "snr")[["ratio", "snr", "kind"]].round(4)
         ratio    snr      kind
    0  26.5546  5.962  critical
    """
    return points_table(_traced(dataset, x, y))


def points_table(tracing: Tracing) -> pd.DataFrame:
    points, crossings = tracing.points, tracing.crossings
    table = crossings.table[list(inputs(tracing.dataset))].iloc[[point.row for point in points]]
    values = np.reshape([tracing.values_at(point.place) for point in points], (-1, 2))
    own = {axis.name: column for axis, column in zip(crossings.axes, values.T, strict=True)}
    kinds = np.array([point.kind for point in points], str)
    return table.assign(**own, kind=kinds).reset_index(drop=True)


def _traced(dataset: xr.Dataset, x: str, y: str) -> Tracing:
    dataset, axes = searchable(dataset, x, y)
    if len(axes) < 2:
        raise InputError(f"a plane needs two different axes, and x and y name only {axes[0]}")
    return Tracing.of(dataset, *axes)
