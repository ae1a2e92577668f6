"""Making text fit: tick labels on a side of any length, and titles and legends in any width."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import xarray as xr
from matplotlib import rcParams, rcParamsDefault
from matplotlib.axis import Axis as PlotAxis
from matplotlib.cbook import is_math_text
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import Formatter, Locator

from rfr_sweep.atlas.style import literal, wrapped
from rfr_sweep.atlas.ticks import ticks_of
from rfr_sweep.results.axes import Axis, value_labels
from rfr_sweep.variables import Floats

POINTS_PER_INCH = 72
FILLED = 0.94  # the share of a width that text may take
_SPACE = 0.75  # between two tick labels, in font sizes
_SMALLEST_FONT = 4


def styled(key: Any, ours: Any) -> Any:
    """The user's setting, if it differs from Matplotlib's own."""
    return ours if rcParams[key] == rcParamsDefault[key] else rcParams[key]


def in_points(pixels: float, figure: Any) -> float:
    return pixels * POINTS_PER_INCH / figure.dpi


def room_in(figure: Any) -> float:
    """The width in points that a line of text may take."""
    return FILLED * in_points(figure.bbox.width, figure)


def width_of(text: str, font: FontProperties) -> float:
    """In points."""
    return max(_line_width(line, font.copy()) for line in text.split("\n"))


@lru_cache(maxsize=1024)
def _line_width(line: str, font: FontProperties) -> float:
    return text_to_path.get_text_width_height_descent(line, font, is_math_text(line))[0]


def fitted(
    phrases: Sequence[str], font: FontProperties, room: float, most: int
) -> tuple[str, float]:
    """Lines of `most` characters, or fewer, and a font size, that fit into `room` points."""
    for text in dict.fromkeys(wrapped(phrases, length) for length in range(most, 0, -1)):
        if (width := width_of(text, font)) <= room:
            break
    size = font.get_size_in_points()
    return text, size if width <= room else max(size * room / width, _SMALLEST_FONT)


def legend_columns(labels: Sequence[str], font: FontProperties, room: float) -> int:
    """As many as fit into `room` points, in rows of even length."""
    widths = [width_of(label, font) + 4.8 * font.get_size_in_points() for label in labels]
    for rows in range(1, len(labels)):
        columns = np.array_split(widths, -(-len(labels) // rows))
        if sum(column.max() for column in columns) <= room:
            return len(columns)
    return 1


class Ticks:
    """Up to `most` ticks of an axis: as many as have room for their labels when it is drawn."""

    def __init__(self, axis: Axis, most: int) -> None:
        self.axis, self.most = axis, most
        self.labels: dict[float, str] = {}  # of every place that was ever chosen
        self._chosen: dict[tuple[int, FontProperties, bool], Floats] = {}

    def put_on(self, side: PlotAxis) -> None:
        side.set_major_locator(_Places(self))
        side.set_major_formatter(_Labels(self))

    def places(self, length: float, font: FontProperties, upright: bool) -> Floats:
        """On a side of `length` points."""
        if (key := (int(length), font.copy(), upright)) not in self._chosen:
            self._chosen[key] = self._choose(*key)
        return self._chosen[key]

    def _choose(self, length: int, font: FontProperties, upright: bool) -> Floats:
        size, edges = font.get_size_in_points(), self.axis.scaled(self.axis.edges)
        for places in self._choices:
            labels = map(self.labels.__getitem__, places)
            widths = np.array([0.8 * size if upright else width_of(text, font) for text in labels])
            gaps = np.diff(self.axis.scaled(places) / np.ptp(edges) * length)
            space = _SPACE if places.size > 2 else 0
            if np.all(gaps >= (widths[1:] + widths[:-1]) / 2 + space * size):
                return places
        return self._choices[0][-1:]

    @cached_property
    def _choices(self) -> list[Floats]:
        """The fullest first. All have the same ends, so a layout's margins hold for any of them."""
        sets = []
        for most in range(self.most, 1, -1):
            places, labels = ticks_of(self.axis, most)
            self.labels = (
                dict(zip(places.tolist(), map(literal, labels), strict=True)) | self.labels
            )
            sets.append(places)
        thinned = [places[::step] for places in sets for step in range(1, places.size)]
        ends = [*sets[0][:1], *sets[0][-1:]]
        alike = [p for p in thinned if ends and np.allclose(p[[0, -1]], ends, 1e-13, 0)]
        return [sets[0], *sorted(alike, key=len, reverse=True)]


class _Places(Locator):
    def __init__(self, ticks: Ticks) -> None:
        self.ticks = ticks

    def __call__(self) -> Sequence[float]:
        side = self.axis
        if not isinstance(side, PlotAxis):
            return []
        upright = side is side.axes.yaxis
        length = in_points(side.axes.bbox.size[int(upright)], side.axes.figure)
        font = side.majorTicks[0].label1.get_fontproperties()
        return self.ticks.places(length, font, upright).tolist()


class _Labels(Formatter):
    def __init__(self, ticks: Ticks) -> None:
        self.ticks = ticks

    def __call__(self, x: float, pos: int | None = None) -> str:
        """A user's own tick is named by its value."""
        return self.ticks.labels.get(x) or value_labels(xr.DataArray(float(x)))[0]
