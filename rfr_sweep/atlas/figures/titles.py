"""The titles of `plot_phase`, which state the fixed inputs and fit the room that they have."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties

from rfr_sweep.atlas.figures.lettering import FILLED, fitted, in_points, room_in, styled
from rfr_sweep.atlas.figures.records import Record, records_in

_MOST_CHARACTERS = 72


def title_alone(ax: Axes, conditions: list[str], title: str | None) -> None:
    if title is None:
        _set_title(ax, conditions, "small", _room_above(ax))
    elif title:
        ax.set_title(title)


def title_panels(records: list[Record], conditions: list[str], title: str | None) -> None:
    """Where the Axes lie is the user's choice, so each panel names all its values.

    The figure's title has the `conditions` that hold for all calls, and the panels have the rest.
    """
    figure: Any = records[0].panel.figure
    heading = figure.get_suptitle()
    earlier = [record for record in records_in(figure) if heading and record.heading == heading]
    common: list[str] = []
    if title is None and (earlier or not heading):
        for record in records:
            record.conditions = conditions
        records = earlier + records
        common = [phrase for phrase in conditions if all(phrase in r.conditions for r in records)]
        font = FontProperties(size=styled("figure.titlesize", "small"))
        text, points = fitted(common, font, room_in(figure), 2 * _MOST_CHARACTERS)
        figure.suptitle(text, fontsize=points)
        for record in records:
            record.heading = text
    elif title:
        figure.suptitle(title)
    room = min(_room_above(record.panel) for record in records)
    for record in records:
        own = [phrase for phrase in record.conditions if phrase not in common]
        _set_title(record.panel, record.names + own, "medium", room)


def _room_above(ax: Axes) -> float:
    """In points: the width that a layout engine will leave the panel, and what juts out evenly."""
    box, spec = ax.bbox, ax.get_subplotspec()
    root: Any = ax.get_figure(root=True)
    if spec is None or root.get_layout_engine() is None:
        return in_points(box.width, root)
    ratios = np.array(spec.get_gridspec().get_width_ratios())
    share = ax.figure.bbox.width * ratios[spec.colspan].sum() / ratios.sum()
    around: Any = ax.get_tightbbox(for_layout_only=True)
    lopsided = abs((box.x0 - around.x0) - (around.x1 - box.x1))
    return max(in_points(FILLED * (share - lopsided), root), 1)


def _set_title(ax: Axes, phrases: list[str], size: Any, room: float) -> None:
    font = ax.set_title("", fontsize=styled("axes.titlesize", size)).get_fontproperties()
    text, points = fitted(phrases, font, room, _MOST_CHARACTERS)
    ax.set_title(text, fontsize=points)
