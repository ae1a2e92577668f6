"""The public functions: the transitions, lines and special points of a Dataset, as tables."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd
import xarray as xr

from rfr_sweep.boundary.bisection import Indices
from rfr_sweep.boundary.crossings import Crossings
from rfr_sweep.boundary.survey import Survey
from rfr_sweep.boundary.transitions import described, joined, listed, transitions
from rfr_sweep.errors import InputError
from rfr_sweep.results.agreement import confirm
from rfr_sweep.results.axes import is_numeric
from rfr_sweep.results.progress import when_slow
from rfr_sweep.results.result import Result, prepared
from rfr_sweep.variables import Floats


def boundaries(dataset: xr.Dataset, x: str = "psi1", y: str | None = None) -> pd.DataFrame:
    """Locate every transition between neighbouring cells along `x`, and along `y` if it is given.

    Each is found by bisection with the kernels, to better than 1e-9 relative, whatever the grid's
    spacing. Cells that are undefined or not computed are left out. A dataset whose coordinates and
    attributes do not give its values is refused.

    Parameters:
        dataset: a result of `optimize` or `certify`, or its opened store.
        x, y: the names of the inputs to search along.

    Returns:
        A DataFrame. A row has every input at the transition, the axis that it lies `along`,
        `phase_below`, `phase_above`, and its `kind`: "continuous", or "jump" where the optimum
        jumps, which it can inside a phase too. With a teacher it also has `degree_below` and
        `degree_above`.

    >>> import rfr_sweep as rfr
    >>> found = rfr.boundaries(rfr.optimize(psi1=[4, 8], psi2=3, lam=0, snr=1))
    >>> found[["psi1", "phase_below", "phase_above", "kind"]].round(9)
       psi1 phase_below phase_above        kind
    0   5.0      linear   nonlinear  continuous
    """
    result, axes = _searchable(dataset, x, y)
    return listed(joined(result, transitions(result, axes, {}, when_slow)), result)


def phase_lines(dataset: xr.Dataset, x: str = "psi1", y: str = "psi2") -> pd.DataFrame:
    """The boundaries in every plane over `x` and `y`, as lines that are ready to plot.

    A line has one `kind` and one pair of phases. It runs to the edge of the lattice, to one of the
    `special_points`, or back to its first row. It has a row at each of the `boundaries`, and more
    between them.

    Parameters:
        dataset: a result of `optimize` or `certify`, or its opened store.
        x, y: the names of the two inputs that span a plane. One may be `d`.

    Returns:
        A DataFrame with the columns of `boundaries`, and `line`, which numbers the lines of all the
        planes. A line's rows are in drawing order.

    >>> import rfr_sweep as rfr
    >>> best = rfr.optimize(psi1=[4, 8, 16], psi2=[3, 4], lam=0, snr=1)
    >>> rfr.phase_lines(best)[["line", "psi1", "psi2", "kind"]].iloc[[0, -1]].round(6).values
    array([[0, 5.0, 3.0, 'continuous'],
           [0, 8.5, 4.0, 'continuous']], dtype=object)
    """
    survey = _surveyed(dataset, x, y, may_be_whole=True)
    lines = [
        replace(line.vertices, plane=np.full(len(line.vertices), plane))
        for plane, trace in enumerate(survey.traces)
        for line in trace.lines
        if not line.is_stub
    ]
    rows = Crossings.joined([Crossings.of(survey.table[:0], survey.planes), *lines])
    table = _inputs(survey, rows.plane, rows.place).assign(
        along=np.array(survey.axes)[rows.along],
        **described(survey.whole, rows.regimes, rows.is_jump),
        line=np.repeat(np.arange(len(lines)), np.fromiter(map(len, lines), int)),
    )
    for name in set(survey.axes) - set(survey.whole.crossable(survey.axes)):
        # A picture joins lines halfway between two whole numbers, but that is no transition.
        table = table[table[name] % 1 == 0].astype({name: survey.whole.inputs[name].dtype})
    return table.reset_index(drop=True)


def special_points(dataset: xr.Dataset, x: str = "psi1", y: str = "psi2") -> pd.DataFrame:
    """Where the lines of every plane over `x` and `y` end, to about 1e-6 relative.

    The lattice only has to cross the lines that lead there, so it can be coarse. A place that is
    not confirmed as one of the two kinds is left out.

    Parameters:
        dataset: a result of `optimize` or `certify`, or its opened store.
        x, y: the names of the two inputs that span a plane.

    Returns:
        A DataFrame. A row has every input, and a `kind`. At a "triple" point three lines meet, and
        so three phases, counting the two sides of a jump inside a phase as two. At a "critical"
        point a jump shrinks to nothing.

    >>> import numpy as np, rfr_sweep as rfr
    >>> axis = np.geomspace(1, 100, 20)
    >>> best = rfr.optimize(ratio=axis, psi2=3, lam=0.01, snr=axis, variance=1)
    >>> rfr.special_points(best, "ratio", "snr")[["ratio", "snr", "kind"]].round(4)
         ratio    snr      kind
    0  26.5546  5.962  critical
    """
    return points_table(_surveyed(dataset, x, y))


def points_table(survey: Survey) -> pd.DataFrame:
    points = [
        (plane, point)
        for plane, trace in enumerate(survey.traces)
        for point in sorted(trace.points, key=lambda point: tuple(point.place))
    ]
    values = np.reshape([point.place for _, point in points], (-1, 2))
    table = _inputs(survey, np.array([plane for plane, _ in points], int), values)
    return table.assign(kind=np.array([point.kind for _, point in points], str))


def _inputs(survey: Survey, planes: Indices, values: Floats) -> pd.DataFrame:
    given = survey.planes.inputs_at(planes, values)
    return pd.DataFrame({name: given[name] for name in survey.whole.inputs})


def _surveyed(dataset: xr.Dataset, x: str, y: str, may_be_whole: bool = False) -> Survey:
    result, axes = _searchable(dataset, x, y, may_be_whole)
    if len(axes) < 2:
        raise InputError(f"a plane needs two different axes, and x and y name only {axes[0]}")
    return Survey.of(result, axes, {}, when_slow)


def _searchable(
    dataset: xr.Dataset, x: str, y: str | None, may_be_whole: bool = False
) -> tuple[Result, list[str]]:
    """A user's dataset, prepared and confirmed, and its own names for the axes to cross.

    One of the two `may_be_whole` numbers, such as d.
    """
    result = prepared(dataset, axes=(x, y))
    result.require_phases()
    axes = list(dict.fromkeys(result.axis_name(name) for name in (x, y) if name is not None))
    for name in axes:
        if name not in result.sizes:
            varying = ", ".join(result.sizes) or "none"
            raise InputError(f"{name} is fixed in this dataset. The axes to cross are: {varying}")
        is_whole = result.varies_alone(name) and is_numeric(result.dataset[name])
        if not result.crossable(axes if may_be_whole and is_whole else [name]):
            raise InputError(
                f"cannot bisect along {name}: it must be one continuous input, varying on its own"
            )
    confirm(result)
    return result, axes
