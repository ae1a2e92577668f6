"""Filling a panel with the colours of its phases, as vector shapes that reach up to the lines.

A regime is a phase together with the task's label, if it has one. Its `Palette` gives it a colour.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import PathPatch, Rectangle
from matplotlib.path import Path
from numpy.typing import NDArray

from rfr_sweep.atlas.marks import GAPS, Fill, fill_of
from rfr_sweep.atlas.style import GAP_COLOUR, INK
from rfr_sweep.boundary.survey import Diagram
from rfr_sweep.results.axes import GAP, Axis
from rfr_sweep.results.result import phase_and_label, regime_of
from rfr_sweep.variables import Floats, Phase

Shapes = dict[int, Path]  # by regime, all its polygons in one path

HATCHING: dict[str, Any] = {"hatch": "////", "hatch_linewidth": 0.4}

_BLANK = -2  # in place of a regime, where nothing is to be drawn
_WITHOUT_OPTIMUM = (*GAPS, GAP)
_SEAM, _LEAST_CELL = 1.5, 0.25  # in points: the strokes under the shapes, and round a gap


@dataclass(frozen=True)
class Palette:
    """The atlas's colours, but for those that a user has chosen."""

    label: str | None = None
    of_phases: Mapping[Phase, Any] = field(default_factory=dict)  # whatever their label
    of_steps: Mapping[int, Any] = field(default_factory=dict)  # by the value of the label

    def fill(self, regime: int) -> Fill:
        if regime == GAP:
            return Fill("", GAP_COLOUR)
        phase, step = phase_and_label(int(regime))
        if phase in self.of_phases:
            return fill_of(phase)._replace(colour=self.of_phases[phase])
        fill = fill_of(phase, self.label, step)
        return fill if phase in GAPS else fill._replace(colour=self.of_steps.get(step, fill.colour))


def draw_regions(
    ax: Axes, x: Axis, y: Axis, regimes: NDArray[Any], diagram: Diagram, palette: Palette
) -> set[int]:
    """Fill one plane, whose cells (y, x) have these `regimes`, and return the regimes drawn.

    Cells show where the lines close no region, and wherever they hold no optimum.
    """
    slots = regimes[np.ix_(y.slots, x.slots)]
    slots[y.slots == GAP] = slots[:, x.slots == GAP] = GAP
    is_gap = np.isin(slots, _WITHOUT_OPTIMUM)
    cells = {} if diagram.is_filled else _cell_shapes(x, y, np.where(is_gap, _BLANK, slots))
    regions, gaps = _region_shapes(diagram), _cell_shapes(x, y, np.where(is_gap, slots, _BLANK))
    is_opaque = all(to_rgba(palette.fill(regime).colour)[3] == 1 for regime in cells | regions)
    # Smoothed edges let the background through where two shapes meet, unless a stroke lies below.
    for regime, path in (cells or regions).items() if is_opaque else ():
        _add(ax, path, facecolor="none", edgecolor=palette.fill(regime).colour, linewidth=_SEAM)
    for regime, path in cells.items():
        patch = _add(ax, path, **_look(palette.fill(regime)))
        if regions and not is_opaque:
            patch.set_clip_path(_outside(regions.values(), x, y), ax.transData)
    for regime, path in regions.items():
        _add(ax, path, **_look(palette.fill(regime)))
    for regime, path in gaps.items():
        # The bar beside a band keeps to whole pixels. A stroke shows a cell smaller than one.
        edge = {"linewidth": 0, "snap": True} if regime == GAP else {"linewidth": _LEAST_CELL}
        _add(ax, path, color=palette.fill(regime).colour, **edge)
    return {*cells, *regions, *gaps} - {GAP}


def _look(fill: Fill, opacity: float | None = None) -> dict[str, Any]:
    look = {"facecolor": to_rgba(fill.colour, opacity), "edgecolor": INK, "linewidth": 0}
    return look | HATCHING if fill.is_hatched else look


def _add(ax: Axes, path: Path, **look: Any) -> PathPatch:
    """As low as an image lies, so that whatever a user draws is on top."""
    patch = PathPatch(path, zorder=0, joinstyle="round", in_layout=False, **{"snap": False} | look)
    ax.add_artist(patch)
    return patch


def _region_shapes(diagram: Diagram) -> Shapes:
    rings: dict[int, list[Path]] = {}
    for region in diagram.regions:
        regime = int(regime_of(np.int16(region.phase), region.label))
        rings.setdefault(regime, []).extend(Path(ring, closed=True) for ring in region.rings)
    return {regime: Path.make_compound_path(*paths) for regime, paths in rings.items()}


def _cell_shapes(x: Axis, y: Axis, slots: NDArray[Any]) -> Shapes:
    """A rectangle for each run of equal slots in a row. Equal rows are taken together."""
    tops = np.r_[np.flatnonzero((slots[1:] != slots[:-1]).any(axis=1)) + 1, len(slots)]
    rows, heights = slots[tops - 1], y.edges[np.r_[0, tops]]
    changes, frame = rows[:, 1:] != rows[:, :-1], np.ones((len(rows), 1), bool)
    row, first = np.nonzero(np.hstack([frame, changes]))
    _, last = np.nonzero(np.hstack([changes, frame]))
    left, right, bottom, top = x.edges[first], x.edges[last + 1], heights[row], heights[row + 1]
    corners = np.transpose([[left, right, right, left], [bottom, bottom, top, top]])
    regimes = rows[row, first]
    return {
        regime: Path.make_compound_path_from_polys(corners[regimes == regime])
        for regime in np.unique(regimes[regimes != _BLANK]).tolist()
    }


def _outside(shapes: Iterable[Path], x: Axis, y: Axis) -> Path:
    """The panel without the `shapes`. They run anticlockwise, so a clockwise frame cancels them."""
    frame = np.c_[x.edges[[0, 0, -1, -1, 0]], y.edges[[0, -1, -1, 0, 0]]]
    return Path.make_compound_path(Path(frame, closed=True), *shapes)


def draw_bands(
    ax: Axes,
    x: Axis,
    regimes: NDArray[Any],
    transitions: tuple[Floats, NDArray[Any]],
    palette: Palette,
    opacity: float,
) -> set[int]:
    """Shade a panel of curves from bottom to top, and return the regimes drawn.

    The cells along `x` have these `regimes`. `transitions` holds their values of x, and the regime
    above each.
    """
    starts, found = _stretches(x, regimes, *transitions)
    shares, first = x.picture_share(np.r_[starts, x.edges[-1]]), 0
    for regime, run in groupby(found):
        last = first + len(list(run))
        look = _look(palette.fill(regime), 1 if regime == GAP else opacity)
        corner, width = (shares[first], 0), shares[last] - shares[first]
        ax.add_artist(Rectangle(corner, width, 1, transform=ax.transAxes, **look))
        first = last
    return set(found) - {GAP}


def _stretches(
    x: Axis, regimes: NDArray[Any], places: Floats, above: NDArray[Any]
) -> tuple[Floats, list[int]]:
    """Where each stretch starts, and its regime. Transitions replace the edge between two cells."""
    slots = np.where(x.slots == GAP, GAP, regimes[x.slots])
    has_optimum = np.r_[False, ~np.isin(regimes, GAPS), False]
    below = np.searchsorted(x.values, places) - 1
    is_between = x.joins(below) & has_optimum[below + 1] & has_optimum[below + 2]
    is_kept = ~np.isin(x.slots, below[is_between] + 1)
    starts = np.r_[x.edges[:-1][is_kept], places[is_between]]
    order = np.argsort(starts, kind="stable")
    return starts[order], np.r_[slots[is_kept], above[is_between]][order].tolist()
