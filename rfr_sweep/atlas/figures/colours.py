"""The `colors` of `plot_phase`, in the forms that Matplotlib and seaborn take."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
import xarray as xr
from matplotlib import colormaps, rcParams
from matplotlib.colors import Colormap, ListedColormap, is_color_like, same_color

from rfr_sweep.atlas.figures.facets import Facets
from rfr_sweep.atlas.figures.lettering import styled
from rfr_sweep.atlas.figures.panels import PEN, Pen
from rfr_sweep.atlas.figures.regions import Palette
from rfr_sweep.atlas.marks import GAPS
from rfr_sweep.atlas.style import INK, PHASE_LABELS
from rfr_sweep.boundary.survey import Diagrams
from rfr_sweep.errors import InputError
from rfr_sweep.results.axes import value_labels
from rfr_sweep.results.result import phase_and_label
from rfr_sweep.text import choice
from rfr_sweep.variables import PHASE_NAMES, Phase

Colours = Mapping[Any, Any] | Sequence[Any] | Colormap | str

_FILLED = Phase.LINEAR, Phase.NONLINEAR, Phase.PURELY_NONLINEAR
_MOST_IN_A_PALETTE = 20  # a colour map with no more is a list, and not a scale


@dataclass(frozen=True)
class Look:
    palette: Palette | None  # if the phases are filled
    pens: list[Pen]  # one for each value of the hue
    legend_line: Pen
    legend_dot: Pen

    @classmethod
    def of(cls, facets: Facets, diagrams: Diagrams, is_filled: bool, given: Colours | None) -> Self:
        pen = PEN._replace(width=styled("lines.linewidth", PEN.width))
        # Without a fill, and in the legend, the marks lie on the page, which may be dark.
        on_page = Pen(styled("text.color", INK), pen.width, styled("axes.facecolor", PEN.paper))
        if is_filled:
            return cls(_palette(given, facets, diagrams), [pen], on_page, pen)
        if hue := facets.roles.hue:
            colours = _hue_colours(given, facets.cells.dataset[hue])
            return cls(None, [on_page._replace(colour=c) for c in colours], on_page, on_page)
        pen = on_page._replace(colour=_line_colour(given))
        if same_color(pen.colour, pen.paper):  # for a heat map. A legend could not show it.
            pen = pen._replace(paper=on_page.colour)
            return cls(None, [pen], on_page, pen)
        return cls(None, [pen], pen, pen)


def _palette(given: Colours | None, facets: Facets, diagrams: Diagrams) -> Palette:
    label = facets.cells.require_phases().label
    if given is None:
        return Palette(label)
    if isinstance(given, Mapping):
        steps = {k: _checked(c) for k, c in given.items() if label and isinstance(k, Integral)}
        phases = {_phase(k): _checked(c) for k, c in given.items() if k not in steps}
        return Palette(label, phases, {int(step): colour for step, colour in steps.items()})
    if label is None:
        return Palette(
            None, dict(zip(_FILLED, _listed(given, len(_FILLED), "phases"), strict=True))
        )
    drawn = _steps_drawn(facets, diagrams)
    colours = _listed(given, len(drawn), f"values of {label}")
    return Palette(label, {}, dict(zip(drawn, colours, strict=True)))


def _steps_drawn(facets: Facets, diagrams: Diagrams) -> list[int]:
    """A thin region may hold no cell."""
    phases, steps = phase_and_label(np.unique(facets.regimes))
    regions = {region.label or 0 for diagram in diagrams.values() for region in diagram.regions}
    return sorted({*steps[~np.isin(phases, GAPS)].tolist(), *regions})


def _hue_colours(given: Colours | None, hue: xr.DataArray) -> list[Any]:
    if given is None:
        own = rcParams["axes.prop_cycle"].by_key().get("color", [])
        given = own if len(own) >= hue.size else "viridis"
    if not isinstance(given, Mapping):
        return _listed(given, hue.size, f"values of {hue.name}")
    for value, label in zip(hue.values.tolist(), value_labels(hue), strict=True):
        if value not in given:
            raise InputError(f"colors has no colour for {hue.name} = {label}")
    return [_checked(given[value]) for value in hue.values.tolist()]


def _line_colour(given: Colours | None) -> Any:
    if isinstance(given, Mapping):
        raise InputError("without a fill or a hue, colors is the one colour of the lines")
    return rcParams["text.color"] if given is None else _listed(given, 1, "lines")[0]


def _phase(key: Any) -> Phase:
    if isinstance(key, Integral) and 0 <= int(key) < len(Phase):
        return Phase(int(key))
    by_label = {label: phase for phase, label in PHASE_LABELS.items()}
    return by_label.get(key) or Phase[choice("phase", str(key), PHASE_NAMES).upper()]


def _listed(given: Any, count: int, what: str) -> list[Any]:
    if is_color_like(given):
        return [given] * count
    if isinstance(given, Colormap) or (isinstance(given, str) and given in colormaps):
        scale = colormaps.get_cmap(given)
        if isinstance(scale, ListedColormap) and count <= scale.N <= _MOST_IN_A_PALETTE:
            return list(scale(np.arange(count)))
        return list(scale(np.linspace(0.05, 0.9, count)))
    colours = [
        _checked(c)
        for c in (given if np.iterable(given) and not isinstance(given, str) else [given])
    ]
    if len(colours) < count:
        raise InputError(f"colors has {len(colours)} colours, but there are {count} {what}")
    return colours[:count]


def _checked(colour: Any) -> Any:
    if not is_color_like(colour):
        raise InputError(f"colors holds {colour!r}, which is not a colour that Matplotlib knows")
    return colour
