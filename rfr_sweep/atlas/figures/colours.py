"""The `colors` of `plot_phase`, in the forms that Matplotlib and seaborn take."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr
from matplotlib import colormaps, rcParams
from matplotlib.colors import Colormap, ListedColormap, is_color_like

from rfr_sweep.atlas.style import PHASE_COLOURS, PHASE_LABELS
from rfr_sweep.errors import InputError
from rfr_sweep.results.axes import value_labels
from rfr_sweep.text import choice
from rfr_sweep.variables import PHASE_NAMES, Phase

Colours = Mapping[Any, Any] | Sequence[Any] | Colormap | str

_FILLED = Phase.LINEAR, Phase.NONLINEAR, Phase.PURELY_NONLINEAR
_MOST_IN_A_PALETTE = 20  # a colour map with no more is a list, and not a scale


def phase_colours(given: Colours | None) -> dict[Phase, Any]:
    if given is None:
        return PHASE_COLOURS
    if isinstance(given, Mapping):
        return PHASE_COLOURS | {_phase(key): _checked(colour) for key, colour in given.items()}
    return PHASE_COLOURS | dict(zip(_FILLED, _listed(given, len(_FILLED), "phases"), strict=True))


def hue_colours(given: Colours | None, hue: xr.DataArray) -> list[Any]:
    if given is None:
        own = rcParams["axes.prop_cycle"].by_key().get("color", [])
        given = own if len(own) >= hue.size else "viridis"
    if not isinstance(given, Mapping):
        return _listed(given, hue.size, f"values of {hue.name}")
    for value, label in zip(hue.values.tolist(), value_labels(hue), strict=True):
        if value not in given:
            raise InputError(f"colors has no colour for {hue.name} = {label}")
    return [_checked(given[value]) for value in hue.values.tolist()]


def line_colour(given: Colours | None) -> Any:
    if isinstance(given, Mapping):
        raise InputError("without a fill or a hue, colors is the one colour of the lines")
    return rcParams["text.color"] if given is None else _listed(given, 1, "lines")[0]


def _phase(key: Any) -> Phase:
    if isinstance(key, int | np.integer) and 0 <= key < len(Phase):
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
