"""Drawing one panel on Matplotlib axes: a map, or curves, with the boundaries in it."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import LogNorm, Normalize, to_rgba_array
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator
from numpy.typing import NDArray

from rfr_sweep.atlas.figures.lettering import Ticks
from rfr_sweep.atlas.marks import DASHES, DOTS
from rfr_sweep.atlas.style import GAP_COLOUR, INK, PHASE_COLOURS, Scale, described
from rfr_sweep.boundary.survey import Diagram
from rfr_sweep.results.axes import GAP, Axis
from rfr_sweep.variables import Floats, Phase

Pixels = NDArray[np.uint8]


class Pen(NamedTuple):
    colour: Any
    width: float
    paper: Any = "white"  # inside a hollow dot, and round a full one or a line


PEN = Pen(INK, 1.0)
CURVE_WIDTH = 1.5
SHADING = 0.45  # the opacity of the phases behind a curve

_LINE_STYLES: dict[str, Any] = {kind: (0, on) if on else "solid" for kind, on in DASHES.items()}
# Cells become several pixels each, because some PDF readers blur an image that they enlarge.
_FEWEST_PIXELS, _MOST_PIXELS = 300, 1024
_MOST_MARKERS = 24
# The marker and the filling for a value that a panel of curves cannot hold.
BEYOND = {
    "∞": ("^", "full"),
    "−∞": ("v", "full"),
    "above the scale": ("^", "none"),
    "below the scale": ("v", "none"),
}


def _pixels(*colours: Any) -> Pixels:
    return (255 * to_rgba_array(list(colours))).round().astype(np.uint8)


_PALETTE = _pixels(*(PHASE_COLOURS[phase] for phase in Phase))


def phase_pixels(phases: NDArray[Any]) -> Pixels:
    return _PALETTE[phases]


def colour_mapping(scale: Scale) -> ScalarMappable:
    norm = (LogNorm if scale.log else Normalize)(scale.low, scale.high)
    return ScalarMappable(norm, scale.colours)


def value_pixels(values: NDArray[Any], status: NDArray[Any], scale: Scale) -> Pixels:
    pixels = colour_mapping(scale).to_rgba(np.clip(values, scale.low, scale.high), bytes=True)
    for value, (_, colour) in scale.apart(values).items():
        pixels[values == value] = _pixels(colour)
    pixels[np.isnan(values)] = _PALETTE[Phase.UNDEFINED]
    pixels[status == Phase.NOT_COMPUTED] = _PALETTE[Phase.NOT_COMPUTED]
    return pixels


def draw_map(ax: Axes, x: Axis, y: Axis, pixels: Pixels) -> None:
    """Paint `pixels`, one for each cell (y, x)."""
    columns, rows = _slots_of_pixels(x), _slots_of_pixels(y)
    picture = pixels[np.ix_(rows, columns)]
    picture[rows == GAP] = picture[:, columns == GAP] = _pixels(GAP_COLOUR)
    (left, right), (bottom, top) = (axis.scaled(axis.edges[[0, -1]]) for axis in (x, y))
    image = AxesImage(ax, interpolation="none", origin="lower", extent=(left, right, bottom, top))
    image.set_data(picture)
    # The picture is already on the axes' scales, so it skips that step of their transform.
    image.set_transform(ax.transLimits + ax.transAxes)
    ax.add_image(image)


def _slots_of_pixels(axis: Axis) -> NDArray[np.intp]:
    edges = axis.scaled(axis.edges)
    cells = round(np.ptp(edges) / max(np.median(np.diff(edges)), np.ptp(edges) / _MOST_PIXELS))
    count = min(cells * -(-_FEWEST_PIXELS // cells), _MOST_PIXELS)
    centres = edges[0] + np.ptp(edges) * ((np.arange(count) + 0.5) / count)
    return axis.slots[np.searchsorted(edges, centres) - 1]


def draw_outlines(ax: Axes, diagram: Diagram, pen: Pen = PEN, halo: bool = False) -> set[str]:
    """Draw the lines of one plane, and return their kinds. A halo shows on any colour."""
    for kind, paths in sorted(diagram.outlines.items()):
        if halo:
            under = LineCollection(paths, colors=[pen.paper], linewidths=1.9 * pen.width, alpha=0.8)
            ax.add_collection(under, autolim=False)
        line = LineCollection(paths, colors=[pen.colour], linewidths=pen.width, label=kind)
        line.set_linestyle(_LINE_STYLES[kind])
        ax.add_collection(line, autolim=False)
    return set(diagram.outlines)


def line_look(kind: str, pen: Pen) -> dict[str, Any]:
    look = {"color": pen.colour, "linewidth": pen.width}
    return look | {"linestyle": _LINE_STYLES[kind], "label": kind}


def draw_points(ax: Axes, diagram: Diagram, pen: Pen = PEN) -> set[str]:
    """Mark the special points of one plane, and return their kinds."""
    for kind, places in sorted(diagram.points.items()):
        ax.add_line(Line2D(*np.transpose(places), zorder=2.1, **point_look(kind, pen)))
    return set(diagram.points)


def point_look(kind: str, pen: Pen) -> dict[str, Any]:
    *colours, size = DOTS[kind]
    face, edge = (pen.colour if colour == INK else pen.paper for colour in colours)
    look = {"marker": "o", "markersize": size * pen.width, "markeredgewidth": 0.6 * pen.width}
    look |= {"markerfacecolor": face, "markeredgecolor": edge}
    return look | {"linestyle": "none", "label": f"{kind} point"}


def draw_marks(ax: Axes, x: Axis, table: pd.DataFrame) -> set[str]:
    """Draw the transitions of one line as uprights, and return their kinds."""
    if table.empty:
        return set()
    for place, kind in zip(x.place(table[x.name]), table["kind"], strict=True):
        ax.axvline(place, color=INK, linewidth=0.8 * PEN.width, linestyle=_LINE_STYLES[kind])
    return set(table["kind"])


def draw_curve(ax: Axes, x: Axis, values: Floats, errors: Floats | None, colour: Any) -> None:
    """A line through the cells. A value that no line would reach, as in a band, is a dot."""
    gaps = x.slots == GAP
    places = x.place(x.values)[x.slots]
    heights = np.where(gaps | np.isinf(values[x.slots]), np.nan, values[x.slots])
    missing = np.isnan(np.r_[np.nan, heights, np.nan])
    dots = (missing[:-2] & missing[2:]) | (values.size <= _MOST_MARKERS)
    marks: dict[str, Any] = {"marker": "o", "markersize": 3, "markevery": list(dots)}
    ax.plot(places, heights, color=colour, linewidth=CURVE_WIDTH, **marks)
    if errors is not None:
        ax.errorbar(places, heights, errors[x.slots], fmt="none", color=colour, linewidth=0.8)


def draw_beyond(ax: Axes, places: Floats, values: Floats, colour: Any) -> set[str]:
    """Put arrowheads on the frame for the values outside its limits, and return their kinds."""
    (low, high), finite = ax.get_ylim(), np.isfinite(values)
    masks = values == np.inf, values == -np.inf, finite & (values > high), finite & (values < low)
    found = {kind: mask for kind, mask in zip(BEYOND, masks, strict=True) if mask.any()}
    for kind, mask in found.items():
        heights = np.clip(values[mask], low, high)
        ax.plot(places[mask], heights, clip_on=False, **arrowhead_look(kind, colour))
    return set(found)


def arrowhead_look(kind: str, colour: Any) -> dict[str, Any]:
    marker, filling = BEYOND[kind]
    look = {"linestyle": "none", "markersize": 5, "markeredgewidth": 0.7}
    return look | {"marker": marker, "fillstyle": filling, "color": colour, "label": kind}


def frame(ax: Axes, x: Ticks, y: Ticks | None = None) -> None:
    """Give the axes their scales, limits and ticks."""
    for name, side, ticks in [("x", ax.xaxis, x), ("y", ax.yaxis, y)]:
        if ticks is not None:
            getattr(ax, f"set_autoscale{name}_on")(False)  # its margins could overflow
            getattr(ax, f"set_{name}scale")("log" if ticks.axis.log else "linear")
            ticks.put_on(side)
            side.set_minor_locator(NullLocator())
            getattr(ax, f"set_{name}lim")(ticks.axis.edges[0], ticks.axis.edges[-1])
            side.set_label_text(described(ticks.axis.name).tex)


def rows_in_panel(table: pd.DataFrame, panel: xr.Dataset) -> pd.DataFrame:
    """The transitions whose other inputs are those of `panel`."""
    fixed = [str(name) for name in panel.coords if name in table and panel[name].ndim == 0]
    return table[table[fixed].eq([panel[name].item() for name in fixed]).all(axis=1)]
