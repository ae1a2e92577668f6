"""What `plot_phase` has drawn in a figure, for the legends and titles that several calls share."""

from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.legend import Legend

from rfr_sweep.atlas.figures.entries import Entry


class Record(Artist):
    """What one call drew in a panel. It is kept there, so `ax.clear()` forgets it too."""

    def __init__(self, panel: Axes, entries: list[Entry], names: list[str]) -> None:
        super().__init__()
        self.set(visible=False, in_layout=False)
        panel.add_artist(self)
        self.panel, self.entries = panel, entries
        self.names = names  # its values of `row` and `col`
        self.conditions: list[str] = []  # the fixed inputs, if the figure's title states them
        self.heading = ""  # that title, as it was written
        self.legend: Legend | None = None  # of the panel or of its figure, if the call made one

    @property
    def has_legend(self) -> bool:
        """A user may have removed or replaced it since."""
        present = (self.panel.get_legend(), *self.panel.figure.legends)
        return self.legend is not None and self.legend in present


def records_in(figure: Any) -> list[Record]:
    panels = [panel for ax in figure.axes for panel in (ax, *ax.child_axes)]  # with their insets
    return [artist for ax in panels for artist in ax.artists if isinstance(artist, Record)]
