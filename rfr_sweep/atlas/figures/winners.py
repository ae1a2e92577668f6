"""The map of which activation wins: a colour for the winner, and a shade for its lead."""

from collections.abc import Callable, Collection
from dataclasses import astuple, dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import BoundaryNorm, ListedColormap, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt

from rfr_sweep.atlas import style
from rfr_sweep.atlas.arrangement import Arrangement, Roles, arrange, choose_values
from rfr_sweep.atlas.figures import panels
from rfr_sweep.atlas.figures.entries import (
    Entry,
    LegendGroup,
    Shades,
    mark_entries,
    region_entries,
    swatch,
)
from rfr_sweep.atlas.figures.grid import FigureSheet
from rfr_sweep.atlas.figures.series import Series
from rfr_sweep.atlas.figures.values import DRAWS, STATUS
from rfr_sweep.atlas.marks import GAPS
from rfr_sweep.results.axes import GAP
from rfr_sweep.results.lattice import Picks
from rfr_sweep.results.reading import Track
from rfr_sweep.results.result import Result
from rfr_sweep.results.winners import AXIS, TIE, score_of, winner_status, winners

_LEADS = (0.001, 0.01, 0.1)  # at which the shade deepens
_SHADES = np.array([0.25, 0.48, 0.73, 1])
_LEAST_ROOM = 0.05  # round a region's name, as a share of the panel


@dataclass(frozen=True)
class Contest:
    """The cells in which activations are compared. However few are drawn, all compete."""

    scores: Result
    arrangement: Arrangement
    drawn: Picks

    @classmethod
    def of(
        cls,
        result: Result,
        roles: Roles,
        named: Collection[str],
        pages: int | None,
        most_cells: int,
    ) -> Self | None:
        if (score := score_of(result.dataset)) is None:
            return None
        scores = result.holding(result.dataset[[score]])
        roles = Roles(*(None if role == AXIS else role for role in astuple(roles)))
        if roles.x is None and not set(scores.sizes) - {AXIS, "repeat", *roles.taken()}:
            roles = Roles()
            if not set(scores.sizes) - {AXIS, "repeat"}:
                scores = scores.read({}).with_axes(scores.fixed_inputs[:1])
        alone = arrange(scores.isel({AXIS: 0}), roles, named)
        arrangement = replace(alone, as_curves=alone.y is None, averaged=(*alone.averaged, AXIS))
        drawn = choose_values(scores, arrangement, named, pages, most_cells)
        return cls(scores, arrangement, drawn)

    def drawings(self, track: Track) -> dict[str, Callable[[], Figure]]:
        scores, arrangement = self.scores.read(self.drawn, track=track), self.arrangement
        cells, [score] = scores.dataset, scores.names
        draws = "repeat" if "repeat" in arrangement.averaged else None
        values = winners(cells[score], draws, cells.attrs.get("digits", np.inf)).assign_attrs(
            cells.attrs
        )
        values[STATUS] = winner_status(scores, values["winner"])
        if draws:
            values[DRAWS] = cells[score].notnull().all(AXIS).sum(draws).variable
        names = [style.literal(str(name)) for name in cells[AXIS].values]
        series = _Winners("margin", scores.origin, values, arrangement, None, [], score, names)
        return {
            "winner" if number == 1 else f"winner-{number}": partial(series.draw, page)
            for number, page in enumerate(series.pages(), start=1)
        }


@dataclass(frozen=True)
class _Winners(Series):
    score: str
    names: list[str]

    @property
    def heading(self) -> str:
        symbol = style.described(self.score).tex
        return f"Which of {len(self.names)} activations has the least {symbol}, and by how much"

    @cached_property
    def _colours(self) -> list[str]:
        return style.rival_colours(len(self.names))

    def _depths(self, cells: xr.Dataset) -> NDArray[np.intp]:
        """Which shade each cell has. Behind a curve of the lead, all have the same."""
        margin = cells["margin"].values
        return np.digitize(
            np.full_like(margin, _LEADS[0]) if self.arrangement.as_curves else margin, _LEADS
        )

    def _pixels(self, panel: xr.Dataset) -> panels.Pixels:
        winner, pixels = panel["winner"].values, panels.phase_pixels(panel[STATUS].values)
        shade = self._depths(panel)
        for index, colour in enumerate(self._colours):
            pixels[winner == index] = np.round(255 * _shades(colour))[shade[winner == index]]
        pixels[winner == TIE] = np.round(255 * _shades(style.TIE_COLOUR))[-1]
        return pixels

    def _map(self, ax: Axes, panel: xr.Dataset) -> list[Entry]:
        x, y = self._axes
        panel = panel.transpose(y.name, x.name)
        panels.draw_map(ax, x, y, self._pixels(panel))
        panels.frame(ax, *self._ticks)
        winner = panel["winner"].values
        for index in np.unique(winner[winner >= 0]):
            spacing = 1 / np.array(winner.shape)
            room = distance_transform_edt(np.pad(winner == index, 1), spacing)[1:-1, 1:-1]
            row, column = np.unravel_index(np.argmax(room), room.shape)
            if room[row, column] >= _LEAST_ROOM:
                place = float(x.place(x.values[column])), float(y.place(y.values[row]))
                halo = [withStroke(linewidth=2, foreground="white")]
                look: dict[str, Any] = {"ha": "center", "va": "center", "size": 8.5}
                ax.text(*place, self.names[index], path_effects=halo, clip_on=True, **look)
        return []

    def _curves(self, ax: Axes, panel: xr.Dataset) -> list[Entry]:
        """Along one axis the lead is a curve, on the winner's colour."""
        x, leads = self._axes[0], 100 * panel["margin"].values
        ax.set(ylim=self._limits, ylabel="lead over the runner-up (%)")
        behind = np.where(x.slots[:, None] == GAP, 0, self._pixels(panel)[x.slots] / 255)[None]
        ax.pcolormesh(x.edges, ax.get_ylim(), behind, rasterized=True)
        panels.frame(ax, self._ticks[0])
        panels.draw_curve(ax, x, leads, None, style.INK)
        return mark_entries(panels.draw_beyond(ax, x.place(x.values), leads, style.INK))

    @cached_property
    def _limits(self) -> tuple[float, float]:
        leads = np.r_[0, 100 * self.values["margin"].values.ravel()]
        return style.curve_limits(self.score, leads, log=False)

    def _colour_bar(self, sheet: FigureSheet) -> None:
        steps = np.arange(len(_SHADES) + 1)
        greys = ScalarMappable(BoundaryNorm(steps, len(_SHADES)), ListedColormap(_shades("#444")))
        bar = sheet.figure.colorbar(greys, sheet.colour_bar(), label="lead over the runner-up")
        bar.set_ticks(steps[:-1].tolist(), labels=["0", *(f"{100 * lead:g}%" for lead in _LEADS)])
        bar.minorticks_off()

    def _legend(self, page: xr.Dataset) -> list[Entry]:
        """Each winner is shown in just the shades that it has on this page."""
        winner, depths = page["winner"].values, self._depths(page)
        swatches: list[Patch] = [
            Shades(self.names[i], list(_shades(self._colours[i])[np.unique(depths[winner == i])]))
            for i in np.unique(winner[winner >= 0])
        ]
        if np.any(winner == TIE):
            tie = "too close to call" if DRAWS in page or "digits" in page.attrs else "a tie"
            swatches.append(swatch(tie, style.TIE_COLOUR))
        gaps = region_entries(set(np.unique(page[STATUS])) & set(GAPS), self._palette)
        return [*(Entry(LegendGroup.REGIONS, 0, handle) for handle in swatches), *gaps]


def _shades(colour: str) -> NDArray[np.float64]:
    """From pale to full, as RGBA. A map and its legend must not round them differently."""
    return np.round(255 - 255 * _SHADES[:, None] * (1 - to_rgba_array(colour))) / 255
