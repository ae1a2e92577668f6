"""The geometry of a figure of small multiples. Margins are fixed, so that pages line up."""

from dataclasses import dataclass
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties

from rfr_sweep.atlas.figures.entries import HANDLERS
from rfr_sweep.atlas.figures.lettering import POINTS_PER_INCH, legend_columns
from rfr_sweep.atlas.style import INK, wrapped

# In inches.
_LEFT, _RIGHT, _TOP, _BOTTOM = 0.95, 0.45, 0.85, 0.62
_COLOUR_BAR, _LEGEND_ROW, _CAPTION_ROW = 1.1, 0.24, 0.19
_NARROWEST, _EDGE = 6.6, 0.14
_CHARACTER = 0.078  # its mean width in a caption


@dataclass(frozen=True)
class PanelGrid:
    rows: int
    columns: int
    aspect: float  # a panel's height over its width
    titled: bool  # every panel has a title, and not only the first row
    colour_bar: bool

    @property
    def panel_width(self) -> float:
        return {1: 5.2 if self.rows == 1 else 3.6, 2: 3.1, 3: 2.5}.get(self.columns, 2.15)

    @property
    def most_ticks(self) -> int:
        return 8 if self.panel_width > 4 else 5


class FigureSheet:
    """A figure with a heading and a caption above a grid of panels, and a legend below."""

    def __init__(self, grid: PanelGrid, heading: str, caption: list[str]) -> None:
        self.grid = grid
        self._size = grid.panel_width, grid.panel_width * grid.aspect
        self._pitch = self._size[0] + 0.32, self._size[1] + (0.42 if grid.titled else 0.24)
        self._span = [
            (count - 1) * pitch + size
            for count, pitch, size in zip(
                (grid.columns, grid.rows), self._pitch, self._size, strict=True
            )
        ]
        used = _LEFT + self._span[0] + _RIGHT + _COLOUR_BAR * grid.colour_bar
        self._width = max(used, _NARROWEST)
        self._left = _LEFT + (self._width - used) / 2
        text = wrapped(caption, int((self._width - 2 * _EDGE) / _CHARACTER))
        has_titles = grid.titled or grid.rows * grid.columns > 1
        self._top = _TOP + _CAPTION_ROW * (text.count("\n") + has_titles)
        self._height = self._top + self._span[1] + _BOTTOM
        self.figure = Figure(figsize=(self._width, self._height))
        self._boxes: dict[Axes, tuple[float, float, float, float]] = {}
        self._texts = {
            self.figure.text(0.5, 1, heading, ha="center", va="top", size=13, color=INK): _EDGE,
            self.figure.text(0.5, 1, text, ha="center", va="top", size=9.5, color="#444444"): 0.47,
        }

    def panel(self, row: int, column: int) -> Axes:
        corner = self._left + column * self._pitch[0], self._top + row * self._pitch[1]
        return self._axes(*corner, *self._size)

    def colour_bar(self) -> Axes:
        height = min(self._span[1], 4.5)
        top = self._top + (self._span[1] - height) / 2
        return self._axes(self._left + self._span[0] + _RIGHT, top, 0.16, height)

    def finished(self, legend: list[Artist]) -> Figure:
        """Make room for the legend, then put everything in its place."""
        if legend:
            self._add_legend(legend)
        self.figure.set_size_inches(self._width, self._height)
        for ax, (left, top, width, height) in self._boxes.items():
            bottom = 1 - (top + height) / self._height
            ax.set_position(
                (left / self._width, bottom, width / self._width, height / self._height)
            )
        for text, top in self._texts.items():
            text.set_y(1 - top / self._height)
        return self.figure

    def _axes(self, left: float, top: float, width: float, height: float) -> Axes:
        ax = self.figure.add_axes((0, 0, 1, 1))
        self._boxes[ax] = left, top, width, height
        return ax

    def _add_legend(self, entries: list[Artist]) -> None:
        labels = [str(entry.get_label()) for entry in entries]
        columns = legend_columns(labels, FontProperties(), self._width * POINTS_PER_INCH)
        look: dict[str, Any] = {"loc": "lower center", "frameon": False, "handler_map": HANDLERS}
        self.figure.legend(entries, labels, ncols=columns, **look)
        self._height += _EDGE + _LEGEND_ROW * -(-len(labels) // columns)
