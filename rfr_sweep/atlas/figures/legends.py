"""The legends of `plot_phase`. Each names what all the calls have drawn in its figure."""

from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.legend import Legend

from rfr_sweep.atlas.figures.entries import LegendGroup, handles
from rfr_sweep.atlas.figures.lettering import legend_columns, room_in, styled
from rfr_sweep.atlas.figures.records import Record, records_in
from rfr_sweep.atlas.figures.room import BeyondColourBars, make_room


def add_legend(owner: Any, records: list[Record]) -> None:
    """Beside a panel or below a figure. It takes the place of an earlier call's legend there."""
    earlier = [r for r in records_in(owner.figure) if r.has_legend and _owner(r) is owner]
    _renew(owner, records + earlier)


def update_legends(figure: Any) -> None:
    """Add what later calls have drawn to the earlier legends, and keep them all in sight."""
    for owner, served in _served(figure).items():
        shown: Any = served[0].legend
        if _names(_listed(owner, served)) - _names(shown.legend_handles):
            _renew(owner, served)
    make_room([first.legend for first, *_ in _served(figure).values() if first.legend])


def _owner(record: Record) -> Any:
    return record.legend and record.legend.parent


def _served(figure: Any) -> dict[Any, list[Record]]:
    """By the panel or the figure that owns a legend, the records that it was made for."""
    served: dict[Any, list[Record]] = {}
    for record in records_in(figure):
        if record.has_legend:
            served.setdefault(_owner(record), []).append(record)
    return served


def _names(artists: list[Any]) -> set[str]:
    return {artist.get_label() for artist in artists}


def _listed(owner: Any, served: list[Record]) -> list[Artist]:
    """What the `served` panels show, what the others add, and what a user has labelled.

    A panel with a legend of its own keeps its hues to itself, and shares its fills only with fills.
    """
    entries = [entry for record in served for entry in record.entries]
    is_filled = any(entry.group == LegendGroup.REGIONS for entry in entries)
    shared = set(LegendGroup) - {LegendGroup.CURVES} if is_filled else {LegendGroup.MARKS}
    for record in records_in(owner.get_figure(root=True)):
        entries += [e for e in record.entries if e.group in shared or not record.has_legend]
    ours = handles(entries)
    labelled = owner.get_legend_handles_labels()[0] if isinstance(owner, Axes) else []
    return ours + [artist for artist in labelled if artist.get_label() not in _names(ours)]


def _renew(owner: Any, served: list[Record]) -> None:
    for old in filter(None, {record.legend for record in served}):
        old.remove()
    add = _add_beside if isinstance(owner, Axes) else _add_below
    legend = add(owner, listed) if (listed := _listed(owner, served)) else None
    for record in served:
        record.legend = legend


def _look() -> dict[str, Any]:
    return {"frameon": False, "fontsize": styled("legend.fontsize", "small")}


def _add_beside(ax: Axes, listed: list[Artist]) -> Legend:
    if styled("legend.loc", None) is not None:
        return ax.legend(handles=listed, **_look())
    legend = ax.legend(handles=listed, loc="upper left", **_look())
    legend.set_bbox_to_anchor((0, 0), BeyondColourBars(ax, legend))
    return legend


def _add_below(figure: Any, listed: list[Artist]) -> Legend:
    labels, look = [str(handle.get_label()) for handle in listed], _look()
    columns = legend_columns(labels, FontProperties(size=look["fontsize"]), room_in(figure))
    return figure.legend(handles=listed, loc="outside lower center", ncols=columns, **look)
