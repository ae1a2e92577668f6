"""Axes, variables and arrays as the page's script takes them: JSON values."""

import base64
import json
import zlib
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.colors import to_hex
from numpy.typing import NDArray

from rfr_sweep.atlas import marks, style
from rfr_sweep.atlas.ticks import ticks_of
from rfr_sweep.errors import InputError
from rfr_sweep.results.axes import Axis, is_numeric, value_labels
from rfr_sweep.results.result import Result, phase_and_label
from rfr_sweep.results.winners import AXIS, TIE, score_of, winner_status, winners
from rfr_sweep.variables import OUTPUTS, Phase

Json = dict[str, Any]


def _kind(fill: marks.Fill) -> Json:
    return {"label": fill.name, "colour": fill.colour, "isHatched": fill.is_hatched}


PHASE_KINDS = [_kind(marks.fill_of(phase)) for phase in Phase]
LOOK = {
    "phases": PHASE_KINDS,
    "dashes": marks.DASHES,
    "dots": {kind: dot._asdict() for kind, dot in marks.DOTS.items()},
    "hatched": marks.HATCHED,
    "ink": style.INK,
    "gapColour": style.GAP_COLOUR,
    "curveColours": style.CURVE_COLOURS,
}
_DOUBLE = np.finfo(float)
_MOST_TICKS = 5, 8  # on a narrow plot, and on a wide one


def names_of(name: str) -> Json:
    """Of an input or an output."""
    symbol, title = style.described(name).symbol, style.title(name, tex=False)
    return {"name": name, "symbol": symbol, "title": title}


def axis_content(coordinate: xr.DataArray) -> Json:
    axis = _laid_out(coordinate)
    places, inner = axis.place(axis.values), ~axis.banded
    is_to_scale = is_numeric(axis.coordinate) and inner.any()
    bands = np.flatnonzero(axis.banded).tolist()
    inner_ends = axis.place([_DOUBLE.tiny if axis.log else _DOUBLE.min, _DOUBLE.max]).tolist()
    return {
        **names_of(axis.name),
        "labels": value_labels(coordinate),
        "keys": [str(value) for value in coordinate.values],  # exact, for the URL
        "log": axis.log,
        "ticks": [list(zip(*ticks_of(axis, most), strict=True)) for most in _MOST_TICKS],
        # Between these places, a place is the value that it stands for.
        "toScale": inner_ends if is_to_scale else None,
        "bands": bands,
        "places": places.tolist(),
        "edges": axis.edges.tolist(),
        "slots": axis.slots.tolist(),
        "colours": style.rival_colours(coordinate.size) if axis.name == AXIS else None,
    }


def _laid_out(coordinate: xr.DataArray) -> Axis:
    """Any axis can be chosen for x. One that has no place on a scale is laid out as names are."""
    try:
        (axis := Axis.of(coordinate)).require_drawable()
    except InputError:
        return Axis.of(xr.DataArray(value_labels(coordinate), name=coordinate.name))
    return axis


def kinds_content(name: str, label: str | None) -> Json | None:
    """The flat colours of the phase or of the task's `label`. None for any other output.

    The label's values are regimes. `fills` names the key of a region that gives its kind.
    """
    if name == "phase":
        return {"kinds": PHASE_KINDS, "fills": "phase"}
    if name != label:
        return None
    regimes = map(phase_and_label, range(len(Phase) * len(marks.STEP_COLOURS)))
    kinds = [_kind(marks.fill_of(p, label, step)) | {"text": str(step)} for p, step in regimes]
    return {"kinds": kinds, "fills": "regime"}


def variable_content(cells: Result, name: str, regimes: xr.DataArray) -> Json:
    """The phase and the label take their values from the `regimes`, which cover more cells."""
    own = names_of(name) | {"ignores": sorted(cells.foreign_dims(name))}
    if kinds := kinds_content(name, cells.phases.label if cells.phases else None):
        return own | kinds | ({} if name == "phase" else every_cell_content(regimes))
    # The entries along an output's own dimension change their numbers where a pair appears.
    is_scattered = bool(OUTPUTS[name].own_dim)
    return own | _numbers(cells.dataset[name], name, own["symbol"]) | {"isScattered": is_scattered}


def winner_content(result: Result) -> list[Json]:
    """Which activation wins and by how much, as two more variables, if activations compete."""
    if (score := score_of(cells := result.dataset)) is None:
        return []
    found = winners(cells[score], digits=cells.attrs.get("digits", np.inf))
    what = style.described(score).long_name.partition(" (")[0]
    ignored = [dim for dim in cells[score].dims if dim not in found.dims]
    what = f"mean {what}" if len(ignored) > 1 else what
    known = xr.DataArray(winner_status(result, found.winner))
    labels = value_labels(cells[AXIS])
    rivals = zip(
        [*labels, "tie"], [*style.rival_colours(len(labels)), style.TIE_COLOUR], strict=True
    )
    kinds = [{"label": label, "colour": colour} for label, colour in rivals]
    kind = found.winner.where(found.winner != TIE, len(labels))
    winner = {"name": "winner", "symbol": "winner", "title": f"Activation with the least {what}"}
    winner |= array_content(kind.astype(np.int32))
    margin = {"name": "margin", "symbol": "margin"}
    margin |= {"title": f"Margin: the runner-up's {what} over the winner's, less 1"}
    margin |= _numbers(found.margin, score, "margin")
    shared = {"ignores": ignored, "status": array_content(known), "isLeading": True}
    shared |= {"score": score} if ignored == [AXIS] else {}  # the readout has no means
    return [winner | shared | {"kinds": kinds}, margin | shared]


def _numbers(array: xr.DataArray, output: str, symbol: Any) -> Json:
    return array_content(narrowed(array)) | scale_content(array.values, output, symbol)


def scale_content(values: NDArray[Any], output: str, symbol: str) -> Json:
    """The scales of a map and of a curve of these values, which are chosen as for `output`."""
    scale = style.Scale.for_maps(output, values)
    stops, is_bounded = np.linspace(0, 1, 17), OUTPUTS[output].shown_range
    return {
        "low": scale.low,
        "high": scale.high,
        "log": scale.log,
        "overflows": scale.overflows(values),
        "apart": [  # as text, since JSON has no infinity
            {"value": json.dumps(value), "label": f"{symbol} = {label}", "colour": colour}
            for value, (label, colour) in scale.apart(values).items()
        ],
        "logCurves": style.curves_need_log(output, values),
        "curveRange": style.curve_limits(output, values, log=False) if is_bounded else None,
        "colours": [[stop, to_hex(scale.colours(stop))] for stop in stops],
    }


def narrowed(array: xr.DataArray) -> xr.DataArray:
    """float32 holds the six digits that the page shows, if the values are within its range."""
    sizes, single = np.abs(array.values), np.finfo(np.float32)
    beyond = ((sizes > 0) & (sizes < single.tiny)) | ((sizes > single.max) & (sizes < np.inf))
    return array if beyond.any() else array.astype(np.float32, copy=False)


def array_content(array: xr.DataArray) -> Json:
    return {"dims": array.dims, "values": packed(array.values)}


def every_cell_content(array: xr.DataArray) -> Json:
    """Of an array that also has the cells whose numbers the page leaves out."""
    return array_content(array.astype(np.int8, copy=False)) | {"hasEveryCell": True}


def packed(values: NDArray[Any]) -> dict[str, str]:
    """Deflated, with like bytes of all the values side by side, which compresses far better."""
    flat = np.ascontiguousarray(values, values.dtype.newbyteorder("<")).reshape(-1)
    planes = np.ascontiguousarray(flat.view(np.uint8).reshape(-1, flat.itemsize).T)
    return {
        "dtype": values.dtype.name,
        "bytes": base64.b64encode(zlib.compress(planes.data, 3)).decode(),
    }
