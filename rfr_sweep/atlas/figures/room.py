"""Keeping a legend in sight in a user's figure: clear of colour bars, of panels and of the edge.

A constrained layout does nearly all of this by itself, and a tight one some.
"""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.layout_engine import ConstrainedLayoutEngine, TightLayoutEngine
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D, Affine2DBase, Bbox

_MANAGED_BAR = "<colorbar>"  # the label of the Axes that `Figure.colorbar` makes
_PAD, _BAR_LABELS = 0.06, 0.35  # in inches. A colour bar's labels jut out of its subplot.
_LEAST_SHARE = 0.5  # of their width or height, which subplots keep when they make room


class BeyondColourBars(Affine2DBase):
    """Moves the origin to a panel's upper right corner, and on past any colour bar in the way.

    It is worked out whenever the panel has moved, so it also clears a bar that is added later.
    """

    pass_through = True  # it keeps no matrix, so every move of the panel must reach the legend

    def __init__(self, ax: Axes, legend: Legend) -> None:
        super().__init__()
        self._ax, self._figure = ax, _root(ax)
        self._inches = legend.get_window_extent().width / self._figure.dpi
        self.set_children(ax.bbox)

    def get_matrix(self) -> np.ndarray:
        (right, top), width = self._ax.bbox.max, self._inches * self._figure.dpi
        for box in sorted(map(_extent, self._bars()), key=lambda box: box.x0):
            if box.x0 < right + width and _are_level(box, self._ax.bbox):
                right = max(right, box.x1)
        return Affine2D().translate(right, top).get_matrix()

    def _bars(self) -> list[Axes]:
        """A constrained layout puts the bars that it manages beyond the legend."""
        own = [artist.colorbar.ax for artist in heat_maps(self._ax) if artist.colorbar]
        bars = [bar for bar in own if bar.get_label() != _MANAGED_BAR]
        if isinstance(self._figure.get_layout_engine(), ConstrainedLayoutEngine):
            return bars
        return bars + [ax for ax in self._figure.axes if ax.get_label() == _MANAGED_BAR]


def heat_maps(ax: Axes) -> list[Any]:
    """What a user has painted in a panel on a colour scale."""
    return [artist for artist in (*ax.images, *ax.collections) if artist.get_array() is not None]


def make_room(legends: list[Any]) -> None:
    """Move the subplots out of the way of these legends, unless a layout engine does."""
    beside = [one for one in legends if one.axes and one.axes.get_subplotspec() is not None]
    beside.sort(key=lambda legend: -legend.axes.bbox.x1)
    for at, legend in enumerate(beside):
        for _ in range(2):  # a colour bar does not move quite as far as its subplot's edge
            if legend.get_visible() and _is_laid_out_by_hand(_root(legend)):
                _make_room_beside(legend, beside[:at])
    for legend in legends:
        if not legend.axes:
            _make_room_below(legend.parent, legend)


def _make_room_beside(legend: Any, further_right: list[Legend]) -> None:
    """A legend that its neighbour would cover goes, if one further right says the same."""
    figure, box = _root(legend), legend.get_window_extent()
    may_get_a_bar = any(not artist.colorbar for artist in heat_maps(legend.axes))
    end = box.x1 + (_PAD + may_get_a_bar * _BAR_LABELS) * figure.dpi
    beyond = [ax for ax in figure.axes if ax.bbox.x0 > legend.axes.bbox.x1]
    neighbours = [ax for ax in beyond if ax.bbox.x1 > box.x0 and _are_level(ax.bbox, box)]
    if not neighbours:
        _respace(legend.axes, back=end - figure.bbox.x1)
        return
    nearest = min(neighbours, key=lambda ax: ax.bbox.x0)
    # An empty one is left for a later call to deal with.
    if nearest.has_data() and (lack := end - _extent(nearest).x0) > 0:
        if any(other.get_visible() and _keys(legend) <= _keys(other) for other in further_right):
            legend.set_visible(False)
        else:
            _respace(legend.axes, apart=lack)


def _keys(legend: Any) -> set[tuple[str, str]]:
    """The name and the colour of each entry."""
    keys = legend.legend_handles
    colours = (key.get_color() if isinstance(key, Line2D) else key.get_facecolor() for key in keys)
    return {(key.get_label(), str(colour)) for key, colour in zip(keys, colours, strict=True)}


def _respace(ax: Any, back: float = 0, apart: float = 0) -> None:
    """Narrow the subplots, so that their right edge moves `back` or each gap grows, in pixels."""
    figure, columns = _root(ax), ax.get_subplotspec().get_topmost_subplotspec().get_gridspec().ncols
    spacing, pixel = figure.subplotpars, 1 / figure.bbox.width
    width = (spacing.right - spacing.left) / (columns + (columns - 1) * spacing.wspace)
    narrower = width - pixel * (back + apart * (columns - 1)) / columns
    if _LEAST_SHARE * width < narrower < width:
        gap = spacing.wspace * width + pixel * apart
        figure.subplots_adjust(right=spacing.right - pixel * back, wspace=gap / narrower)


def _make_room_below(owner: Any, legend: Legend) -> None:
    """Raise the subplots above the legend of their figure."""
    figure = _root(owner)
    top = legend.get_window_extent().y1 / figure.bbox.height
    if isinstance(engine := figure.get_layout_engine(), TightLayoutEngine) and owner is figure:
        left, bottom, right, ceiling = engine.get()["rect"]
        engine.set(rect=(left, max(bottom, top), right, ceiling))
    elif _is_laid_out_by_hand(figure):
        lack = top - min(_extent(ax).y0 for ax in owner.axes) / figure.bbox.height
        spacing = figure.subplotpars
        if 0 < lack < (1 - _LEAST_SHARE) * (spacing.top - spacing.bottom):
            figure.subplots_adjust(bottom=spacing.bottom + lack)


def _is_laid_out_by_hand(figure: Any) -> bool:
    engine = figure.get_layout_engine()  # `Figure.tight_layout` leaves one that does nothing
    return engine is None or (
        engine.adjust_compatible and not isinstance(engine, TightLayoutEngine)
    )


def _are_level(one: Bbox, other: Bbox) -> bool:
    return one.y0 < other.y1 and other.y0 < one.y1


def _root(artist: Any) -> Any:
    return artist.get_figure(root=True)


def _extent(ax: Axes) -> Bbox:
    """With its ticks and labels, and without its legend."""
    return ax.get_tightbbox(bbox_extra_artists=[]) or ax.bbox
