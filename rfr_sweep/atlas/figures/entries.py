"""The entries of a legend, and the order that they come in."""

from collections.abc import Collection, Iterable, Sequence
from copy import copy
from enum import IntEnum
from typing import Any, NamedTuple, cast

from matplotlib.artist import Artist
from matplotlib.colors import to_rgba
from matplotlib.legend_handler import HandlerPatch
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle

from rfr_sweep.atlas.figures import panels
from rfr_sweep.atlas.figures.regions import HATCHING, Palette
from rfr_sweep.atlas.marks import DASHES, DOTS, GAPS, HATCHED
from rfr_sweep.atlas.style import INK
from rfr_sweep.results.result import phase_and_label


class LegendGroup(IntEnum):
    CURVES = 0  # which have a name each, such as the values of a hue
    REGIONS = 1
    HATCHING = 2
    GAPS = 3
    MARKS = 4


class Entry(NamedTuple):
    group: LegendGroup
    rank: int  # within the group
    handle: Artist

    @property
    def name(self) -> str:
        return str(self.handle.get_label())


def handles(entries: Iterable[Entry]) -> list[Artist]:
    """In a legend's order. Of entries with the same name, the first is kept."""
    distinct: dict[str, Entry] = {}
    for entry in entries:
        distinct.setdefault(entry.name, entry)
    return [entry.handle for entry in sorted(distinct.values(), key=lambda entry: entry[:2])]


def curve_entries(names: Iterable[str], pens: Iterable[panels.Pen]) -> list[Entry]:
    return [
        Entry(
            LegendGroup.CURVES, 0, Line2D([], [], color=pen.colour, linewidth=pen.width, label=name)
        )
        for name, pen in zip(names, pens, strict=True)
    ]


def region_entries(
    regimes: Iterable[int], palette: Palette, opacity: float | None = None
) -> list[Entry]:
    entries = []
    for regime in regimes:
        fill, (phase, _) = palette.fill(regime), phase_and_label(regime)
        place = (
            (LegendGroup.GAPS, GAPS.index(phase))
            if phase in GAPS
            else (LegendGroup.REGIONS, regime)
        )
        entries.append(Entry(*place, swatch(fill.name, to_rgba(fill.colour, opacity))))
        if fill.is_hatched:
            entries.append(Entry(LegendGroup.HATCHING, 0, swatch(HATCHED, "white", **HATCHING)))
    return entries


def mark_entries(
    kinds: Collection[str], line: panels.Pen = panels.PEN, dot: panels.Pen = panels.PEN
) -> list[Entry]:
    """For the `kinds` of lines, special points and arrowheads that were drawn."""
    looks = {kind: panels.line_look(kind, line) for kind in DASHES}
    looks |= {kind: panels.point_look(kind, dot) for kind in DOTS}
    looks |= {kind: panels.arrowhead_look(kind, INK) for kind in panels.BEYOND}
    return [
        Entry(LegendGroup.MARKS, rank, Line2D([], [], **look))
        for rank, (kind, look) in enumerate(looks.items())
        if kind in kinds
    ]


def swatch(label: str, colour: Any, **look: Any) -> Patch:
    return Patch(facecolor=colour, edgecolor=INK, linewidth=0.5, label=label, **look)


class Shades(Patch):
    """A swatch in the shades of one colour, side by side. A legend needs `HANDLERS` to draw it."""

    def __init__(self, label: str, shades: Sequence[Any]) -> None:
        super().__init__(facecolor=shades[-1], edgecolor=INK, linewidth=0.5, label=label)
        self.shades = shades


class _ShadesHandler(HandlerPatch):
    def create_artists(self, legend: Any, orig_handle: Any, *room: Any) -> list[Artist]:  # type: ignore[override]
        [whole] = cast(list[Rectangle], super().create_artists(legend, orig_handle, *room))
        strips, count = [], len(orig_handle.shades)
        for paler in range(count - 1, 0, -1):  # each covers the left of the one before
            strips.append(strip := copy(whole))
            strip.set(
                width=whole.get_width() * paler / count, facecolor=orig_handle.shades[paler - 1]
            )
        return [whole, *strips]


HANDLERS: dict[Any, Any] = {Shades: _ShadesHandler()}
