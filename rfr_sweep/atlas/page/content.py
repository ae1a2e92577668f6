"""Axes, variables and arrays as the page's script takes them: JSON values."""

import base64
import json
import zlib
from itertools import cycle, islice
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.colors import to_hex
from numpy.typing import NDArray

from rfr_sweep.atlas import style
from rfr_sweep.atlas.ticks import ticks_of
from rfr_sweep.errors import InputError
from rfr_sweep.results.axes import Axis, is_numeric, value_labels
from rfr_sweep.results.lattice import foreign_dims
from rfr_sweep.results.result import Result
from rfr_sweep.results.winners import AXIS, NO_WINNER, TIE, score_of, winner_status, winners
from rfr_sweep.variables import OUTPUTS, Phase

Json = dict[str, Any]

PHASE_KINDS = [
    {"label": style.PHASE_LABELS[phase], "colour": style.PHASE_COLOURS[phase]} for phase in Phase
]
_DOUBLE = np.finfo(float)
_MOST_TICKS = 5, 8  # on a narrow plot, and on a wide one


def axis_content(coordinate: xr.DataArray) -> Json:
    axis = _laid_out(coordinate)
    places, inner = axis.place(axis.values), ~axis.banded
    is_to_scale = is_numeric(axis.coordinate) and inner.any()
    bands = np.flatnonzero(axis.banded).tolist()
    inner_ends = axis.place([_DOUBLE.tiny if axis.log else _DOUBLE.min, _DOUBLE.max]).tolist()
    return {
        "name": axis.name,
        "symbol": style.described(axis.name).symbol,
        "title": style.title(axis.name, tex=False),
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
        "colours": _rival_colours(coordinate.size) if axis.name == AXIS else None,
    }


def _laid_out(coordinate: xr.DataArray) -> Axis:
    """Any axis can be chosen for x. One that has no place on a scale is laid out as names are."""
    try:
        (axis := Axis.of(coordinate)).require_drawable()
    except InputError:
        return Axis.of(xr.DataArray(value_labels(coordinate), name=coordinate.name))
    return axis


def _rival_colours(count: int) -> list[str]:
    """Those of the PDF's curves, while they last."""
    colours = style.CURVE_COLOURS if count <= len(style.CURVE_COLOURS) else style.RIVAL_COLOURS
    return list(islice(cycle(colours), count))


def variable_content(cells: xr.Dataset, name: str) -> Json:
    own = {
        "name": name,
        "symbol": style.described(name).symbol,
        "title": style.title(name, tex=False),
        "ignores": sorted(foreign_dims(name)),
    }
    if name == "phase":  # its values are the page's status
        return own | {"kinds": PHASE_KINDS}
    # The entries along an output's own dimension change their numbers where a pair appears.
    return (
        own
        | _numbers(cells[name], name, own["symbol"])
        | {"isScattered": bool(OUTPUTS[name].own_dim)}
    )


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
    rivals = zip([*labels, "tie"], [*_rival_colours(len(labels)), style.TIE_COLOUR], strict=True)
    kinds = [*PHASE_KINDS, *({"label": label, "colour": colour} for label, colour in rivals)]
    kind = found.winner.where(found.winner != TIE, len(labels)) + len(PHASE_KINDS)
    winner = {"name": "winner", "symbol": "winner", "title": f"Activation with the least {what}"}
    winner |= array_content(kind.where(found.winner != NO_WINNER, known).astype(np.int32))
    margin = {"name": "margin", "symbol": "margin"}
    margin |= {"title": f"Margin: the runner-up's {what} over the winner's, less 1"}
    margin |= _numbers(found.margin, score, "margin")
    shared = {"ignores": ignored, "status": array_content(known)}
    shared |= {"score": score} if ignored == [AXIS] else {}  # the readout has no means
    return [winner | shared | {"kinds": kinds}, margin | shared]


def _numbers(array: xr.DataArray, output: str, symbol: Any) -> Json:
    """An array with its scales, which are chosen as for `output`."""
    values = array.values
    scale = style.Scale.for_maps(output, values)
    stops, is_bounded = np.linspace(0, 1, 17), OUTPUTS[output].shown_range
    return array_content(_narrowed(array)) | {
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


def _narrowed(array: xr.DataArray) -> xr.DataArray:
    """float32 holds the six digits that the page shows, if the values are within its range."""
    sizes, single = np.abs(array.values), np.finfo(np.float32)
    beyond = ((sizes > 0) & (sizes < single.tiny)) | ((sizes > single.max) & (sizes < np.inf))
    return array if beyond.any() else array.astype(np.float32, copy=False)


def array_content(array: xr.DataArray) -> Json:
    return {"dims": array.dims, "values": packed(array.values)}


def packed(values: NDArray[Any]) -> dict[str, str]:
    """Deflated, with like bytes of all the values side by side, which compresses far better."""
    flat = np.ascontiguousarray(values, values.dtype.newbyteorder("<")).reshape(-1)
    planes = np.ascontiguousarray(flat.view(np.uint8).reshape(-1, flat.itemsize).T)
    return {
        "dtype": values.dtype.name,
        "bytes": base64.b64encode(zlib.compress(planes.data, 3)).decode(),
    }
