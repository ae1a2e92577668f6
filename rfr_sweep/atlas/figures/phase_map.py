"""Phase maps for a notebook or a paper, in the user's own Matplotlib style."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from matplotlib import rcParams, rcParamsDefault
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from rfr_sweep.atlas import style
from rfr_sweep.atlas.arrangement import Roles
from rfr_sweep.atlas.figures import panels
from rfr_sweep.atlas.figures.colours import Colours, hue_colours, line_colour, phase_colours
from rfr_sweep.atlas.figures.facets import Facets
from rfr_sweep.atlas.figures.lettering import POINTS_PER_INCH, Ticks, fitted, legend_columns
from rfr_sweep.boundary.survey import Survey
from rfr_sweep.errors import InputError
from rfr_sweep.results.axes import value_labels
from rfr_sweep.results.status import status
from rfr_sweep.variables import Phase

_ALONE, _PANEL, _MARGINS = (6.4, 4.6), 2.05, (0.6, 1.05)  # in inches
_MOST_TICKS, _MOST_CHARACTERS = 7, 72
_FILLED = 0.94  # the share of a width that text may take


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
) -> Any:
    """Draw the phases of an `optimize` result over `x` and `y`, and return the axes.

    Boundaries are solid where the optimum moves continuously and dashed where it jumps. The axes
    are in the inputs' own units, so more can be drawn on top. Every other input that varies needs a
    role, or a value from ``dataset.sel(...)``.

    Parameters:
        dataset: a result of `optimize` or `certify`, or its opened store.
        x, y: the names of the inputs that run across and up.
        ax: the Axes to draw in, or an array with one for each panel. By default pyplot makes them.
        row, col: an input with a panel for each value. The panels share one legend.
        hue: an input with lines of one colour for each value. The phases are then not filled.
        fill: whether to colour the phases, or to draw only the lines.
        colors: of the phases, or of the values of `hue`, or else of the lines. A dict such as
            ``{"linear": "white"}``, a list, a colour map or one colour.
        legend: whether to draw one.
        title: by default the fixed inputs. "" gives none.

    Returns:
        The Axes, or an array of them with a dimension for each of `row` and `col` that is given.

    >>> import numpy as np, rfr_sweep as rfr
    >>> from matplotlib.figure import Figure
    >>> psi = np.geomspace(0.1, 100, 64)
    >>> best = rfr.optimize(psi1=psi, psi2=psi, lam=0, snr=[1, 5])
    >>> rfr.plot_phase(best, hue="snr", ax=Figure().subplots()).get_xscale()
    'log'
    """
    facets = Facets.of(dataset, Roles(x, y, row, col, hue))
    look = _Look.of(facets, fill, colors)
    given = None if ax is None else _checked(ax, facets.shape)
    found = Survey.of(facets.cells, facets.plane, {}).diagrams({})
    grid = _new_axes(facets) if given is None else given
    across, up = map(facets.cells.axis, facets.plane)
    ticks, phases = (
        (Ticks(across, _MOST_TICKS), Ticks(up, _MOST_TICKS)),
        status(facets.cells).values,
    )
    kinds = set[str]()
    for place, panel in np.ndenumerate(grid):
        index = facets.index(*place)
        if look.fills:
            panels.draw_map(panel, across, up, panels.phase_pixels(phases[index], look.fills))
        for number, pen in enumerate(look.pens):
            kinds |= panels.draw_outlines(panel, found[(*index, number) if hue else index], pen)
        panels.frame(panel, *ticks)
    entries = look.legend(facets, np.unique(phases), kinds) if legend else []
    phrases = style.conditions(facets.cells, facets.roles.taken())
    if not (row or col):
        _label_alone(grid.item(), entries, phrases, title)
        return grid.item()
    _label_panels(grid, facets)
    _label_figure(grid[0, 0].figure, entries, phrases, title)
    return grid if row and col else grid.ravel()


@dataclass(frozen=True)
class _Look:
    fills: dict[Phase, Any]
    pens: list[panels.Pen]  # one for each value of the hue

    @classmethod
    def of(cls, facets: Facets, fill: bool, colors: Colours | None) -> _Look:
        width = _styled("lines.linewidth", panels.PEN.width)
        if facets.roles.hue:
            colours = hue_colours(colors, facets.cells.dataset[facets.roles.hue])
            return cls({}, [panels.Pen(colour, width) for colour in colours])
        if fill:
            return cls(phase_colours(colors), [panels.Pen(style.INK, width)])
        return cls({}, [panels.Pen(line_colour(colors), width)])

    def legend(self, facets: Facets, phases: NDArray[Any], kinds: set[str]) -> list[Artist]:
        pen = self.pens[0]
        if facets.roles.hue or self.fills:  # the legend lies on the page, which may be dark
            pen = pen._replace(colour=_styled("text.color", style.INK))
        shown = phases if self.fills else ()
        entries = panels.legend_entries(shown, kinds, colours=self.fills, pen=pen)
        named = zip(self.pens, _equations(facets, facets.roles.hue), strict=False)
        return [
            *(Line2D([], [], c=p.colour, lw=p.width, label=text) for p, text in named),
            *entries,
        ]


def _styled(key: Any, ours: Any) -> Any:
    """The user's setting, if it differs from Matplotlib's own."""
    return ours if rcParams[key] == rcParamsDefault[key] else rcParams[key]


def _equations(facets: Facets, dim: str | None) -> list[str]:
    return (
        [style.equation(dim, label) for label in value_labels(facets.cells.dataset[dim])]
        if dim
        else []
    )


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
    size = _styled("figure.figsize", tuple(size))
    figure = pyplot.figure(figsize=size, layout="constrained")
    return figure.subplots(*facets.shape, sharex=True, sharey=True, squeeze=False)


def _points(width_in_pixels: float, figure: Any) -> float:
    return width_in_pixels * POINTS_PER_INCH / figure.dpi


def _room_above(ax: Axes) -> float:
    """In points: the width that a layout engine will leave the panel, and what juts out evenly."""
    box, spec = ax.bbox, ax.get_subplotspec()
    root: Any = ax.get_figure(root=True)
    if spec is None or root.get_layout_engine() is None:
        return _points(box.width, root)
    ratios = np.array(spec.get_gridspec().get_width_ratios())
    share = ax.figure.bbox.width * ratios[spec.colspan].sum() / ratios.sum()
    around: Any = ax.get_tightbbox(for_layout_only=True)
    lopsided = abs((box.x0 - around.x0) - (around.x1 - box.x1))
    return max(_points(_FILLED * (share - lopsided), root), 1)


def _set_title(ax: Axes, phrases: list[str], size: Any, room: float) -> None:
    font = ax.set_title("", fontsize=_styled("axes.titlesize", size)).get_fontproperties()
    text, points = fitted(phrases, font, room, _MOST_CHARACTERS)
    ax.set_title(text, fontsize=points)


def _label_alone(ax: Axes, entries: list[Artist], phrases: list[str], title: str | None) -> None:
    if entries:
        beside: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
        place = beside if _styled("legend.loc", None) is None else {}
        ax.legend(handles=entries, **place, **_legend_look())
    if title is None:
        _set_title(ax, phrases, "small", _room_above(ax))
    elif title:
        ax.set_title(title)


def _label_panels(grid: NDArray[Any], facets: Facets) -> None:
    """Where the Axes lie is the user's choice, so each panel names all its values."""
    rows, columns = _equations(facets, facets.roles.row), _equations(facets, facets.roles.col)
    for panel in grid.flat:
        if panel.get_subplotspec() is not None:
            panel.label_outer()
    room = min(map(_room_above, grid.flat))
    for (row, column), panel in np.ndenumerate(grid):
        _set_title(panel, [*rows[row : row + 1], *columns[column : column + 1]], "medium", room)


def _label_figure(
    figure: Any, entries: list[Artist], phrases: list[str], title: str | None
) -> None:
    room = _FILLED * _points(figure.bbox.width, figure)
    if entries:
        look = _legend_look()
        labels = [str(entry.get_label()) for entry in entries]
        columns = legend_columns(labels, FontProperties(size=look["fontsize"]), room)
        figure.legend(handles=entries, loc="outside lower center", ncols=columns, **look)
    if title is None and not figure.get_suptitle():
        font = FontProperties(size=_styled("figure.titlesize", "small"))
        text, points = fitted(phrases, font, room, 2 * _MOST_CHARACTERS)
        figure.suptitle(text, fontsize=points)
    elif title:
        figure.suptitle(title)


def _legend_look() -> dict[str, Any]:
    return {"frameon": False, "fontsize": _styled("legend.fontsize", "small")}
