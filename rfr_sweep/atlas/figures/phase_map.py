"""Phase maps for a notebook or a paper, in the user's own Matplotlib style."""

from __future__ import annotations

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from numpy.typing import NDArray

from rfr_sweep.atlas import style
from rfr_sweep.atlas.arrangement import Roles
from rfr_sweep.atlas.figures import panels
from rfr_sweep.atlas.figures.colours import Colours, Look
from rfr_sweep.atlas.figures.entries import Entry, curve_entries, mark_entries, region_entries
from rfr_sweep.atlas.figures.facets import Facets
from rfr_sweep.atlas.figures.legends import add_legend, update_legends
from rfr_sweep.atlas.figures.lettering import Ticks, styled
from rfr_sweep.atlas.figures.records import Record
from rfr_sweep.atlas.figures.regions import draw_regions
from rfr_sweep.atlas.figures.room import heat_maps
from rfr_sweep.atlas.figures.titles import title_alone, title_panels
from rfr_sweep.atlas.marks import GAPS
from rfr_sweep.boundary.bisection import PICTURE, TABLES
from rfr_sweep.boundary.survey import Diagrams, Survey
from rfr_sweep.errors import InputError
from rfr_sweep.results.axes import is_numeric
from rfr_sweep.results.progress import step, when_slow

_ALONE, _PANEL, _MARGINS = (6.4, 4.6), 2.05, (0.6, 1.05)  # in inches
_MOST_TICKS = 7


def plot_phase(
    dataset: xr.Dataset,
    x: str = "psi1",
    y: str = "psi2",
    ax: Any = None,
    *,
    row: str | None = None,
    col: str | None = None,
    hue: str | None = None,
    fill: bool = True,
    colors: Colours | None = None,
    legend: bool = True,
    title: str | None = None,
    points: bool = False,
) -> Any:
    """Draw the phases of an `optimize` result over `x` and `y`, and return the axes.

    Boundaries are solid where the optimum moves continuously and dashed where it jumps. The axes
    are in the inputs' own units, so more can be drawn on top. Every other input that varies needs a
    role, or a value from ``dataset.sel(...)``. With a teacher, each degree has a colour.

    Parameters:
        dataset: a result of `optimize` or `certify`, or its opened store.
        x, y: the names of the inputs that run across and up.
        ax: the Axes to draw in, or an array with one for each panel. By default pyplot makes them.
        row, col: an input with a panel for each value. The panels share one legend.
        hue: an input with lines of one colour for each value. The phases are then not filled.
        fill: whether to colour the phases, or to draw only the lines.
        colors: of the phases, or of the values of `hue`, or else of the lines. A dict such as
            ``{"linear": "white"}``, a list, a colour map or one colour. Where degrees have the
            colours, a list or a colour map is for those, and a dict may hold ``{3: "red"}``.
        legend: whether to draw one. It also names what other calls draw in the same figure.
        title: by default the fixed inputs. "" gives none.
        points: whether to mark the triple and critical points, which takes a finer search.

    Returns:
        The Axes, or an array of them with a dimension for each of `row` and `col` that is given.

    >>> import numpy as np, rfr_sweep as rfr
    >>> from matplotlib.figure import Figure
    >>> psi = np.geomspace(0.1, 100, 64)
    >>> best = rfr.optimize(psi1=psi, psi2=psi, lam=0, snr=[1, 5])
    >>> rfr.plot_phase(best, hue="snr", ax=Figure().subplots()).get_xscale()
    'log'
    """
    with step("Checking the cells"):
        facets = Facets.of(dataset, Roles(x, y, row, col, hue))
    given = None if ax is None else _checked(ax, facets.shape)
    diagrams = _diagrams(facets, is_filled := fill and not hue, points)
    look = Look.of(facets, diagrams, is_filled, colors)
    grid = _new_axes(facets) if given is None else given
    ticks = [Ticks(axis, _MOST_TICKS) for axis in facets.axes]
    records = []
    for place, panel in np.ndenumerate(grid):
        entries = _draw(panel, facets, facets.index(*place), diagrams, look)
        panels.frame(panel, *ticks)
        records.append(Record(panel, entries, facets.names(*place)))
    _label(records, facets, legend, title)
    return grid if row and col else grid.ravel() if row or col else grid.item()


def _diagrams(facets: Facets, is_filled: bool, points: bool) -> Diagrams:
    survey = Survey.of(facets.cells, facets.plane, {}, when_slow, TABLES if points else PICTURE)
    if is_filled:
        return survey.diagrams({})
    survey.require_lines()
    diagrams = survey.diagrams({})
    _refuse_unseen_lines(facets, diagrams)
    return diagrams


def _refuse_unseen_lines(facets: Facets, diagrams: Diagrams) -> None:
    """A boundary that only one axis crosses has no line, unless that axis can be searched."""
    numeric = {axis.name for axis in facets.axes if is_numeric(axis.coordinate)}
    for name in numeric - set(facets.cells.crossable(facets.plane)):
        for index, diagram in diagrams.items():
            if not diagram.outlines and len(set(np.unique(facets.regimes[index])) - set(GAPS)) > 1:
                raise InputError(
                    f"the phase changes only along {name}, and lines cannot be found along an axis "
                    "that is derived or whole. Fill the phases to see their cells."
                )


def _draw(
    ax: Axes, facets: Facets, index: tuple[int, ...], diagrams: Diagrams, look: Look
) -> list[Entry]:
    """Draw the panel at `index` of the cells, and return what a legend must say of it."""
    entries, kinds, hue = [], set[str](), facets.roles.hue
    if look.palette:
        drawn = draw_regions(ax, *facets.axes, facets.regimes[index], diagrams[index], look.palette)
        entries += region_entries(drawn, look.palette)
    for number, pen in enumerate(look.pens):
        diagram = diagrams[(*index, number) if hue else index]
        kinds |= panels.draw_outlines(ax, diagram, pen, halo=bool(heat_maps(ax)))
        kinds |= panels.draw_points(ax, diagram, pen)
    if hue:
        entries += curve_entries(facets.equations(hue), look.pens)
    return entries + mark_entries(kinds, look.legend_line, look.legend_dot)


def _label(records: list[Record], facets: Facets, legend: bool, title: str | None) -> None:
    """The legends come first, since a title has to fit the room that they leave."""
    first, is_alone = records[0].panel, not (facets.roles.row or facets.roles.col)
    for record in () if is_alone else records:
        if record.panel.get_subplotspec() is not None:
            record.panel.label_outer()
    if legend:
        add_legend(first if is_alone else first.figure, records)
    update_legends(first.get_figure(root=True))
    conditions = style.conditions(facets.cells, facets.roles.taken())
    if is_alone:
        title_alone(first, conditions, title)
    else:
        title_panels(records, conditions, title)


def _checked(ax: Any, shape: tuple[int, int]) -> NDArray[Any]:
    grid = np.asarray(ax, object)
    if not all(isinstance(panel, Axes) for panel in grid.flat):
        raise InputError("ax must be Matplotlib Axes, or an array of them")
    if grid.size != shape[0] * shape[1] or (
        min(shape) > 1 and grid.ndim > 1 and grid.shape != shape
    ):
        raise InputError(
            f"this plot has {shape[0]} × {shape[1]} panels, but ax holds "
            f"{' × '.join(map(str, grid.shape)) or 1} Axes"
        )
    return grid.reshape(shape)


def _new_axes(facets: Facets) -> NDArray[Any]:
    from matplotlib import pyplot

    size = (
        np.array(facets.shape[::-1]) * _PANEL + _MARGINS
        if facets.roles.row or facets.roles.col
        else _ALONE
    )
    size = styled("figure.figsize", tuple(size))
    figure = pyplot.figure(figsize=size, layout="constrained")
    return figure.subplots(*facets.shape, sharex=True, sharey=True, squeeze=False)
