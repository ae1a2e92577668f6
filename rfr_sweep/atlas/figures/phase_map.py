"""One phase map, for a notebook or a paper."""

from __future__ import annotations

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from rfr_sweep.analysis.agreement import confirm
from rfr_sweep.analysis.axes import Axis
from rfr_sweep.analysis.cells import completed, evidence, require_phases, status
from rfr_sweep.analysis.diagrams import diagrams
from rfr_sweep.analysis.lattice import axis_name, prepared, sizes, spread, with_axes
from rfr_sweep.analysis.reading import read
from rfr_sweep.atlas.figures import panels
from rfr_sweep.atlas.style import conditions, wrapped
from rfr_sweep.errors import InputError

_MOST_VALUES = 2048  # along one side, which is more than a figure has pixels


def plot_phase(
    dataset: xr.Dataset, x: str = "psi1", y: str = "psi2", ax: Axes | None = None
) -> Axes:
    """Draw the phases of an `optimize` result over `x` and `y`, and return the axes.

    Every other input must have one value: choose it with ``dataset.sel(...)``. Boundaries are solid
    where the optimum moves continuously and dashed where it jumps. The axes are in the inputs' own
    units, so more can be drawn on top. Without `ax`, a new pyplot figure is made.

    >>> import numpy as np, rfr_sweep as rfr
    >>> from matplotlib.figure import Figure
    >>> psi = np.geomspace(0.1, 100, 64)
    >>> best = rfr.optimize(psi1=psi, psi2=psi, lam=0, snr=1, alpha=[0, 0.5])
    >>> rfr.plot_phase(best.sel(alpha=0.5), ax=Figure().subplots()).get_xscale()
    'log'
    """
    cells, (x, y) = _plane(prepared(dataset, axes=(x, y)), x, y)
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(6.4, 4.6), layout="constrained")[1]
    across, up = Axis.of(cells[x]), Axis.of(cells[y])
    phases = status(cells).transpose(y, x).values
    panels.draw_map(ax, across, up, panels.phase_pixels(phases))
    kinds = panels.draw_outlines(ax, diagrams(cells, x, y)[()])
    panels.frame(ax, across, up, most_ticks=7)
    ax.set_title(wrapped(conditions(cells, (x, y)), 72), fontsize="small")
    entries = panels.legend_entries(np.unique(phases), kinds)
    ax.legend(
        handles=entries, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small"
    )
    return ax


def _plane(dataset: xr.Dataset, x: str, y: str) -> tuple[xr.Dataset, list[str]]:
    require_phases(dataset)
    axes = [axis_name(dataset, x), axis_name(dataset, y)]
    if axes[0] == axes[1]:
        raise InputError(f"x and y are both {axes[0]}: choose two different axes")
    if extra := [dim for dim, size in sizes(dataset).items() if size > 1 and dim not in axes]:
        raise InputError(_remedy(dataset, axes, extra))
    confirm(dataset)
    picks = {dim: spread(dataset[dim], _MOST_VALUES) for dim in sizes(dataset)}
    cells = with_axes(read(dataset[evidence(dataset)], picks), axes)
    cells = cells.squeeze([dim for dim in sizes(cells) if dim not in axes])
    return completed(cells, ["phase"]), axes


def _remedy(dataset: xr.Dataset, axes: list[str], extra: list[str]) -> str:
    """A call that works: what varies replaces a fixed x or y, and the rest is selected."""
    spare = [dim for dim in extra if dim != "root"]
    x, y = (spare.pop(0) if spare and dataset[name].size == 1 else name for name in axes)
    rest = ", ".join(
        f"{dim}={dataset[dim].values.tolist()[0]!r}" for dim in extra if dim not in (x, y)
    )
    part = f"dataset.sel({rest})" if rest else "dataset"
    return (
        f"a map shows only x and y, but this dataset also varies along {', '.join(extra)}. "
        f'Try plot_phase({part}, x="{x}", y="{y}")'
    )
