"""Keeping a legend in sight in a user's figure: clear of colour bars, of panels and of the edge.

A constrained layout does nearly all of this by itself, and a tight one some.
"""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.layout_engine import ConstrainedLayoutEngine, TightLayoutEngine
from matplotlib.legend import Legend
from matplotlib.transforms import Affine2D, Affine2DBase, Bbox

_MANAGED_BAR = "<colorbar>"  # the label of the Axes that `Figure.colorbar` makes
_PAD, _BAR_LABELS = 0.06, 0.35  # in inches. A colour bar's labels jut out of its subplot.
_TRIES = 8  # a change of the spacing also changes the panels' widths
# Beyond these subplot parameters a legend would leave too little of the panels.
_LEAST_RIGHT, _MOST_WSPACE, _MOST_BOTTOM = 0.55, 2.0, 0.45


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
        right, top = self._ax.bbox.max
        for box in sorted(map(_extent, self._bars()), key=lambda box: box.x0):
            is_near = (
                self._ax.bbox.x1 <= box.x1 and box.x0 < right + self._inches * self._figure.dpi
            )
            if is_near and _are_level(box, self._ax.bbox):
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


def make_room(legends: list[Legend]) -> None:
    """Move the subplots out of the way of these legends, unless a layout engine does."""
    for _ in range(_TRIES):
        moved = [_make_room_beside(one.parent, one) for one in legends if one.axes]
        if not any(moved):
            break
    for legend in legends:
        if not legend.axes:
            _make_room_below(legend.parent, legend)


def _make_room_beside(ax: Any, legend: Legend) -> bool:
    """Draw the subplots apart, or back from the right edge. Return whether they had to move."""
    figure = _root(ax)
    if ax.get_subplotspec() is None or not _is_laid_out_by_hand(figure):
        return False
    box, spacing = legend.get_window_extent(), figure.subplotpars
    beyond = [other for other in figure.axes if other.bbox.x0 > box.x0]
    edges = [_extent(other).x0 for other in beyond if _are_level(other.bbox, box)]
    may_get_a_bar = any(not artist.colorbar for artist in heat_maps(ax))
    lack = box.x1 + may_get_a_bar * _BAR_LABELS * figure.dpi - min(edges, default=figure.bbox.x1)
    if lack <= 0:
        return False
    lack += _PAD * figure.dpi
    if edges and spacing.wspace < _MOST_WSPACE:
        figure.subplots_adjust(wspace=min(spacing.wspace + lack / ax.bbox.width, _MOST_WSPACE))
    elif not edges and spacing.right > _LEAST_RIGHT:
        figure.subplots_adjust(right=max(spacing.right - lack / figure.bbox.width, _LEAST_RIGHT))
    return True


def _make_room_below(owner: Any, legend: Legend) -> None:
    """Raise the subplots above the legend of their figure."""
    figure = _root(owner)
    top = legend.get_window_extent().y1 / figure.bbox.height
    if isinstance(engine := figure.get_layout_engine(), TightLayoutEngine) and owner is figure:
        left, bottom, right, ceiling = engine.get()["rect"]
        engine.set(rect=(left, max(bottom, top), right, ceiling))
    elif _is_laid_out_by_hand(figure):
        lack = top - min(_extent(ax).y0 for ax in owner.axes) / figure.bbox.height
        if lack > 0 and (bottom := figure.subplotpars.bottom + lack) < _MOST_BOTTOM:
            figure.subplots_adjust(bottom=bottom)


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
