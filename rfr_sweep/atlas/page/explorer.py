"""The HTML page: one file that holds its data, its script and the plotting library."""

import base64
import json
import zlib
from html import escape
from importlib.resources import files
from math import prod
from string import Template
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.colors import to_hex
from numpy.typing import NDArray

from rfr_sweep.activations import simplest_activation
from rfr_sweep.analysis.axes import Axis, is_numeric, value_labels
from rfr_sweep.analysis.cells import completed, has_phases, phases_of, status
from rfr_sweep.analysis.lattice import (
    Picks,
    cut_until,
    fixed_inputs,
    names,
    sizes,
    spread,
    typical_index,
)
from rfr_sweep.analysis.reading import Track, read, within_read_limit
from rfr_sweep.atlas import style
from rfr_sweep.atlas.arrangement import Arrangement, figure_variables, idle_axes
from rfr_sweep.atlas.description import Section, thinning
from rfr_sweep.atlas.limits import Limits
from rfr_sweep.atlas.ticks import ticks_of
from rfr_sweep.variables import OUTPUTS, Phase

_PACKED_BYTES = 3.0  # a first guess, for a float32 value after compression and base64
_PLANE_WEIGHT, _IDLE_WEIGHT = 16, 0.25  # values that such an axis keeps for each of a slider's
_MOST_ALONG_AN_AXIS = 2048
_ACTIVATION_GRID = np.linspace(-3, 3, 121)


def explorer(
    dataset: xr.Dataset,
    arrangement: Arrangement,
    name: str,
    sections: dict[str, Section],
    limits: Limits,
    track: Track,
) -> str:
    """The page for `dataset`, thinned until it fits."""
    phases = phases_of(dataset)
    wanted = [*(phases.explored if phases else ()), *names(dataset)]
    most_cells = int(limits.page_bytes / (_PACKED_BYTES * len(set(wanted))))
    while True:
        picks = _picks(dataset, arrangement, most_cells, limits.cells_decoded)
        cells = completed(read(dataset, picks, track), dict.fromkeys(wanted))
        content = _content(cells, arrangement, list(dict.fromkeys(wanted)))
        notes = _notes(dataset, cells, picks)
        page = _page(name, content | {"notes": notes, "sections": list(sections.items())})
        excess = len(page.encode()) / limits.page_bytes
        if excess <= 1:
            return page
        most_cells = int(prod(sizes(cells).values()) / (1.05 * excess**1.25))


def _picks(
    dataset: xr.Dataset, arrangement: Arrangement, most_cells: int, most_decoded: int
) -> Picks:
    counts = {dim: min(size, _MOST_ALONG_AN_AXIS) for dim, size in sizes(dataset).items()}
    idle = idle_axes(dataset) | {"repeat"}
    plane = dict.fromkeys(arrangement.plane, _PLANE_WEIGHT)
    sliders = {dim: _IDLE_WEIGHT if dim in idle else 1 for dim in counts if dim not in plane}
    # Thinning a plane within its chunks saves no reading, so the sliders go first.
    counts = within_read_limit(dataset, counts, sliders, plane, most_decoded=most_decoded)
    counts = cut_until(lambda cut: prod(cut.values()) <= most_cells, counts, sliders | plane)
    return {dim: spread(dataset[dim], count) for dim, count in counts.items()}


def _notes(dataset: xr.Dataset, cells: xr.Dataset, picks: Picks) -> list[str]:
    notes = []
    if not dataset.attrs.get("complete", True):
        notes.append("The run is unfinished. Grey cells are not computed yet.")
    if thinned := thinning(dataset, picks):
        notes.append(
            f"The axes are thinned to keep this page small: {'; '.join(thinned)}. "
            "To see more, make an atlas of a part with --sel."
        )
    if added := [name for name in names(cells) if name not in dataset]:
        notes.append(f"Not in the store, and computed for this page: {', '.join(added)}.")
    return notes


def _content(cells: xr.Dataset, arrangement: Arrangement, variables: list[str]) -> dict[str, Any]:
    fixed = [name for name in fixed_inputs(cells) if name not in cells.dims]
    equations = [style.equation(n, value_labels(cells[n])[0], tex=False) for n in fixed]
    first = _first_cell(cells, arrangement)
    return {
        "axes": [_axis(cells[dim]) | {"start": first[dim]} for dim in sizes(cells)],
        "variables": [_variable(name, cells[name].values) for name in variables],
        "status": _packed(status(cells).values),
        "start": {
            "x": arrangement.x,
            "y": None if arrangement.as_curves else arrangement.y,
            "variable": "objective"
            if arrangement.as_curves and has_phases(cells)
            else figure_variables(cells)[0],
        },
        "conditions": [*style.run_notes(cells), *equations],
        "phases": [
            {"label": style.PHASE_LABELS[phase], "colour": style.PHASE_COLOURS[phase]}
            for phase in Phase
        ],
        "gapColour": style.GAP_COLOUR,
        "curveColours": style.CURVE_COLOURS,
        "activation": _activation_basis() if {"mu1", "mu_star"} <= set(variables) else None,
    }


def _first_cell(cells: xr.Dataset, arrangement: Arrangement) -> dict[str, int]:
    """Where the sliders start: of the views with the most computed cells, the most typical."""
    typical = {dim: typical_index(cells[dim]) for dim in sizes(cells)}
    done = (status(cells) != Phase.NOT_COMPUTED).sum(
        arrangement.x if arrangement.as_curves else arrangement.plane
    )
    sliders, fullest = list(map(str, done.dims)), np.argwhere(done.values == done.values.max())
    nearest = np.abs(fullest - [typical[dim] for dim in sliders]).sum(axis=1).argmin()
    return typical | dict(zip(sliders, fullest[nearest].tolist(), strict=True))


def _axis(coordinate: xr.DataArray) -> dict[str, Any]:
    axis = Axis.of(coordinate)
    ticks, tick_labels = ticks_of(axis, most=8)
    return {
        "name": axis.name,
        "symbol": style.described(axis.name).symbol,
        "title": style.title(axis.name, tex=False),
        "labels": value_labels(coordinate),
        "keys": [str(value) for value in coordinate.values],  # exact, for the URL
        "log": axis.log,
        "fixedTicks": bool(axis.banded.any() or axis.values.size < 8 or not is_numeric(coordinate)),
        "ticks": ticks.tolist(),
        "tickLabels": tick_labels,
        "places": axis.place(axis.values).tolist(),
        "edges": axis.edges.tolist(),
        "slots": axis.slots.tolist(),
    }


def _variable(name: str, values: NDArray[Any]) -> dict[str, Any]:
    scale = style.Scale.for_maps(name, values)
    stops, is_bounded = np.linspace(0, 1, 17), OUTPUTS[name].shown_range
    return {
        "name": name,
        "symbol": style.described(name).symbol,
        "title": style.title(name, tex=False),
        "low": scale.low,
        "high": scale.high,
        "log": scale.log,
        "overflows": scale.overflows(values),
        "apart": [  # as text, since JSON has no infinity
            {
                "value": json.dumps(value),
                "label": style.equation(name, label, tex=False),
                "colour": colour,
            }
            for value, (label, colour) in scale.apart(values).items()
        ],
        "logCurves": style.curves_need_log(name, values),
        "curveRange": style.curve_limits(name, values, log=False) if is_bounded else None,
        "colours": [[stop, to_hex(scale.colours(stop))] for stop in stops],
        "values": _packed(_narrowed(values)),
    }


def _narrowed(values: NDArray[Any]) -> NDArray[Any]:
    """float32 holds the six digits that the page shows, if the values are within its range."""
    sizes_, single = np.abs(values[np.isfinite(values) & (values != 0)]), np.finfo(np.float32)
    if np.all((sizes_ >= single.tiny) & (sizes_ <= single.max)):
        return values.astype(np.float32)
    return values


def _packed(values: NDArray[Any]) -> dict[str, str]:
    """Deflated, with like bytes of all the values side by side, which compresses far better."""
    flat = np.ascontiguousarray(values, values.dtype.newbyteorder("<")).reshape(-1)
    planes = flat.view(np.uint8).reshape(-1, flat.itemsize).T.tobytes()
    return {
        "dtype": values.dtype.name,
        "bytes": base64.b64encode(zlib.compress(planes, 3)).decode(),
    }


def _activation_basis() -> dict[str, list[float]]:
    """The simplest activation is linear in μ₁ and μ★, so the page needs only these two curves."""
    return {
        "x": _ACTIVATION_GRID.tolist(),
        "mu1": simplest_activation(mu1=1, mu_star=0)(_ACTIVATION_GRID).tolist(),
        "mu_star": simplest_activation(mu1=0, mu_star=1)(_ACTIVATION_GRID).tolist(),
    }


def _page(name: str, content: dict[str, Any]) -> str:
    own = files("rfr_sweep.atlas.page")
    scripts = "\n".join(
        (own / f"{part}.js").read_text("utf-8") for part in ("data", "plots", "app")
    )
    return Template((own / "index.html").read_text("utf-8")).substitute(
        name=escape(name),
        style=(own / "style.css").read_text("utf-8"),
        # Without a "<" no text can close the element that holds it.
        content=json.dumps(content | {"name": name}, allow_nan=False).replace("<", r"\u003c"),
        plotly=(files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8"),
        script=scripts,
    )
