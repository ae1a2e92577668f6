"""The figures of an atlas: for each variable, pages of small multiples on one scale."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice, product
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import offset_copy
from numpy.typing import NDArray

from rfr_sweep.atlas import style
from rfr_sweep.atlas.arrangement import Arrangement
from rfr_sweep.atlas.figures import panels
from rfr_sweep.atlas.figures.entries import (
    Entry,
    LegendGroup,
    curve_entries,
    handles,
    mark_entries,
    region_entries,
    swatch,
)
from rfr_sweep.atlas.figures.grid import FigureSheet, PanelGrid
from rfr_sweep.atlas.figures.lettering import Ticks
from rfr_sweep.atlas.figures.regions import Palette, draw_bands, draw_regions
from rfr_sweep.atlas.figures.values import (
    ERROR,
    STATUS,
    draws_note,
    figure_values,
    is_undefined,
    regimes_in,
)
from rfr_sweep.atlas.marks import GAPS
from rfr_sweep.boundary.survey import Diagram, Diagrams
from rfr_sweep.results.axes import Axis, is_numeric, value_labels
from rfr_sweep.results.lattice import own_dims, sizes
from rfr_sweep.results.origin import Origin
from rfr_sweep.results.result import Result, regime_of
from rfr_sweep.variables import ABSCISSAS, OUTPUTS, PHASE_NAMES, Floats, Phase

# For use with matplotlib.style.context. It starts from the defaults, since the margins are fixed.
PRINT_STYLE: list[Any] = [
    "default",
    {
        "font.size": 9.5,
        "axes.labelsize": 11,
        "axes.titlesize": 10,
        "axes.titley": 1,  # else each drawing measures the ticks to place the title
        "axes.linewidth": 0.6,
        "axes.formatter.use_mathtext": True,
        "xtick.labelsize": 8.5,
        "ytick.labelsize": 8.5,
        "xtick.major.size": 2.5,
        "ytick.major.size": 2.5,
        "xtick.major.width": 0.6,
        "ytick.major.width": 0.6,
        "pdf.fonttype": 42,
        "savefig.dpi": 200,
    },
]

PLANE = "number of the plane"


def figures(
    cells: Result,
    arrangement: Arrangement,
    variables: list[str],
    table: pd.DataFrame | None,
    diagrams: Diagrams,
) -> dict[str, Callable[[], Figure]]:
    """A function that draws each figure, by the stem of its file name.

    Curves show the transitions in `table`, and maps show the `diagrams`.
    """
    planes = list(diagrams.values())
    if planes:
        others = {dim: size for dim, size in cells.sizes.items() if dim not in arrangement.plane}
        numbers = np.arange(len(planes)).reshape(list(others.values()))
        plane = xr.DataArray(numbers, dims=list(others))
        plane = plane.isel(dict.fromkeys(cells.own_dims, 0), missing_dims="ignore")
        cells = cells.holding(cells.dataset.assign_coords({PLANE: plane}))
    drawings: dict[str, Callable[[], Figure]] = {}
    for name in variables:
        values = figure_values(cells, arrangement, name)
        series = Series(name, cells.origin, values, arrangement.within(values), table, planes)
        if drawings and is_undefined(series.values, name).all():
            continue
        for at, _ in enumerate(series.pages()):
            drawings[f"{name}-{at + 1}" if at else name] = partial(series.draw_page, at)
    return drawings


@dataclass(frozen=True)
class Series:
    """The figures of one variable."""

    name: str
    origin: Origin
    values: xr.Dataset
    arrangement: Arrangement
    transitions: pd.DataFrame | None
    planes: list[Diagram]

    @property
    def heading(self) -> str:
        label = self._palette.label if self.name == "phase" else None
        return style.title(label or self.name)

    def pages(self) -> Iterator[xr.Dataset]:
        paged = self.arrangement.paged(sizes(self.values))
        for index in product(*(range(self.values.sizes[dim]) for dim in paged)):
            yield self.values.isel(dict(zip(paged, index, strict=True)))

    def draw_page(self, number: int) -> Figure:
        """By its number, so that the page's values are not pickled beside those of the series."""
        return self.draw(next(islice(self.pages(), number, None)))

    def draw(self, page: xr.Dataset) -> Figure:
        arrangement, grid = self.arrangement, self._grid
        shown = [*arrangement.plane, arrangement.rows, arrangement.cols]
        caption = style.conditions(Result(self.origin, page), shown)
        caption += draws_note(page, with_errors=arrangement.as_curves)
        sheet, entries = FigureSheet(grid, self.heading, caption), []
        facets = [dim for dim in (arrangement.rows, arrangement.cols) if dim is not None]
        indices = list(product(*(range(page.sizes[dim]) for dim in facets)))
        for number, index in enumerate(indices):
            row, column = divmod(number, grid.columns)
            ax, panel = sheet.panel(row, column), page.isel(dict(zip(facets, index, strict=True)))
            entries += self._curves(ax, panel) if arrangement.as_curves else self._map(ax, panel)
            if is_undefined(panel, self.name).all():
                ax.text(0.5, 0.5, "undefined", transform=ax.transAxes, ha="center", color="grey")
            self._name_panel(ax, dict(zip(facets, index, strict=True)), row, column)
            _keep_outer_labels(ax, left=column == 0, bottom=number + grid.columns >= len(indices))
        if grid.colour_bar:
            self._colour_bar(sheet)
        return sheet.finished(handles(self._legend(page) + entries))

    @cached_property
    def _grid(self) -> PanelGrid:
        arrangement = self.arrangement
        rows, columns = (
            self.values.sizes.get(dim, 1) for dim in (arrangement.rows, arrangement.cols)
        )
        wrapped = arrangement.rows is None and columns > 4
        if wrapped:
            rows = -(-columns // 4)
            columns = -(-columns // rows)
        aspect = 1.0 if not arrangement.as_curves else 0.25 if self.name == "phase" else 0.72
        return PanelGrid(
            rows, columns, aspect, wrapped, not arrangement.as_curves and self.name != "phase"
        )

    @cached_property
    def _scale(self) -> style.Scale:
        return style.Scale.for_maps(self.name, self.values[self.name].values)

    @cached_property
    def _axes(self) -> list[Axis]:
        return [Axis.of(self.values[name]) for name in self.arrangement.plane]

    @cached_property
    def _ticks(self) -> list[Ticks]:
        return [Ticks(axis, self._grid.most_ticks) for axis in self._axes]

    @cached_property
    def _palette(self) -> Palette:
        phases = self.origin.kind.phases
        return Palette(phases.label if phases else None)

    def _map(self, ax: Axes, panel: xr.Dataset) -> list[Entry]:
        """Draw one panel, and return what the legend must say of it. So does `_curves`."""
        x, y = self._axes
        panel = panel.transpose(y.name, x.name)
        diagram = self.planes[int(panel[PLANE])] if self.planes else Diagram()
        if self.name == "phase":
            regimes = regimes_in(panel, self._palette.label).values
            drawn = draw_regions(ax, x, y, regimes, diagram, self._palette)
        else:
            values, status = panel[self.name].values, panel[STATUS].values
            panels.draw_map(ax, x, y, panels.value_pixels(values, status, self._scale))
            status = np.where(is_undefined(panel, self.name), Phase.UNDEFINED, status)
            drawn = {gap for gap in GAPS if np.any(status == gap)}
        panels.frame(ax, *self._ticks)
        kinds = panels.draw_outlines(ax, diagram, halo=self.name not in ("phase", "linear_share"))
        kinds |= panels.draw_points(ax, diagram)
        return region_entries(drawn, self._palette) + mark_entries(kinds)

    def _curves(self, ax: Axes, panel: xr.Dataset) -> list[Entry]:
        kinds = set[str]()
        if self.name == "phase":
            ax.set_yticks([])
        else:
            kinds = self._draw_values(ax, panel)
        if self._abscissa:
            ax.set(xlabel=style.described(self._abscissa).tex, xlim=(-0.02, 1.02))
            return mark_entries(kinds)
        panels.frame(ax, self._ticks[0])
        return mark_entries(kinds) + self._shade(ax, panel)

    def _shade(self, ax: Axes, panel: xr.Dataset) -> list[Entry]:
        """Put the phases behind the curves. A task without any shows only what is not computed."""
        x, palette = self._axes[0], self._palette
        regimes = regimes_in(panel, palette.label).min(set(panel.dims) - {x.name}).values
        if self.transitions is None:
            regimes = np.where(regimes == Phase.NOT_COMPUTED, regimes, Phase.UNDEFINED)
            table = pd.DataFrame()
        else:
            table = panels.rows_in_panel(self.transitions, panel)
        steps = _steps(table, x.name, palette.label)
        drawn = draw_bands(ax, x, regimes, steps, palette, self._opacity)
        drawn -= {Phase.UNDEFINED} if self.transitions is None else set()
        kinds = panels.draw_marks(ax, x, table)
        return region_entries(drawn, palette, self._opacity) + mark_entries(kinds)

    @property
    def _abscissa(self) -> str | None:
        """The output that takes the place of x, if there is one."""
        name = ABSCISSAS.get(self.arrangement.x)
        return name if name in self.values else None

    @property
    def _opacity(self) -> float:
        return panels.SHADING if self.arrangement.as_curves and self.name != "phase" else 1

    def _draw_values(self, ax: Axes, panel: xr.Dataset) -> set[str]:
        x, (log, limits), kinds = self._axes[0], self._height, set[str]()
        ax.set_yscale("log" if log else "linear")
        ax.set(ylim=limits, ylabel=style.described(self.name).tex)
        for index, colour in enumerate(self._curve_colours):
            curve = panel if self.arrangement.y is None else panel.isel({self.arrangement.y: index})
            places = curve[self._abscissa].values if self._abscissa else x.place(x.values)
            values = curve[self.name].values
            if self._abscissa:
                ax.plot(places, values, color=colour, linewidth=panels.CURVE_WIDTH)
            elif OUTPUTS[self.name].own_dim:  # roots change their numbers where a pair appears
                ax.plot(places, values, "o", color=colour, markersize=3)
            else:
                errors = curve[ERROR].values if ERROR in curve else None
                panels.draw_curve(ax, x, values, errors, colour)
            kinds |= panels.draw_beyond(ax, places, values, colour)
        return kinds

    @cached_property
    def _height(self) -> tuple[bool, tuple[float, float]]:
        values, errors = self.values[self.name], self.values.get(ERROR, xr.DataArray(0)).fillna(0)
        log = style.curves_need_log(self.name, values.values)
        reach = [values, values + errors, values if log else values - errors]
        return log, style.curve_limits(self.name, np.ravel(reach), log)

    @cached_property
    def _curve_colours(self) -> list[Any]:
        if self.arrangement.y is None:
            return [style.INK]
        coordinate = self.values[self.arrangement.y]
        if self.arrangement.y in own_dims(self.values):
            return [style.INK] * coordinate.size
        if is_numeric(coordinate):
            return list(colormaps["viridis"](np.linspace(0, 0.88, coordinate.size)))
        return style.rival_colours(coordinate.size)

    def _name_panel(self, ax: Axes, index: dict[str, int], row: int, column: int) -> None:
        arrangement, grid = self.arrangement, self._grid
        names = {dim: self._equations(dim)[at] for dim, at in index.items()}
        if arrangement.cols is not None and (row == 0 or grid.titled):
            ax.set_title(names[arrangement.cols], pad=5)
        if arrangement.rows is not None and column == grid.columns - 1:
            beside = offset_copy(ax.transAxes, ax.get_figure(root=True), x=6, units="points")
            ax.text(
                1,
                0.5,
                names[arrangement.rows],
                transform=beside,
                rotation=-90,
                va="center",
                size=10,
            )

    def _equations(self, dim: str) -> list[str]:
        return [style.equation(dim, label) for label in value_labels(self.values[dim])]

    def _colour_bar(self, sheet: FigureSheet) -> None:
        scale = self._scale
        beyond = scale.overflows(self.values[self.name].values)
        extend = [["neither", "max"], ["min", "both"]][beyond[0]][beyond[1]]
        mapping, label = panels.colour_mapping(scale), style.described(self.name).tex
        sheet.figure.colorbar(mapping, sheet.colour_bar(), extend=extend, label=label)

    def _legend(self, page: xr.Dataset) -> list[Entry]:
        """The entries that are not those of a panel."""
        if self._grid.colour_bar:
            apart = self._scale.apart(page[self.name].values).values()
            swatches = (swatch(style.equation(self.name, value), c) for value, c in apart)
            return [Entry(LegendGroup.REGIONS, 0, handle) for handle in swatches]
        if self.arrangement.as_curves and self.arrangement.y not in (None, *own_dims(self.values)):
            pens = (panels.Pen(colour, panels.CURVE_WIDTH) for colour in self._curve_colours)
            return curve_entries(self._equations(str(self.arrangement.y)), pens)
        return []


def _steps(table: pd.DataFrame, x: str, label: str | None) -> tuple[Floats, NDArray[Any]]:
    """The place of each transition along `x`, and the regime above it."""
    if table.empty:
        return np.zeros(0), np.zeros(0, int)
    phases = np.array([PHASE_NAMES.index(name) for name in table["phase_above"]])
    labels = table[f"{label}_above"].to_numpy() if label else None
    return table[x].to_numpy(), regime_of(phases, labels)


def _keep_outer_labels(ax: Axes, left: bool, bottom: bool) -> None:
    ax.tick_params(which="both", labelleft=left, labelbottom=bottom)
    ax.yaxis.label.set_visible(left)
    ax.yaxis.offsetText.set_visible(left)
    ax.xaxis.label.set_visible(bottom)
