"""A request from the page, checked. It is data: names from the catalogue, and numbers."""

import json
import reprlib
from dataclasses import dataclass
from typing import Any, Self

from rfr_sweep.api.plan import Plan
from rfr_sweep.api.planning import plan_task
from rfr_sweep.errors import InputError, unknown_name
from rfr_sweep.explorer.catalogue import POWER_LAW, Catalogue, OfferedModel
from rfr_sweep.numeric import read_count, read_typed
from rfr_sweep.text import standard_name
from rfr_sweep.variables import INPUTS

MOST_BYTES = 16_384
MOST_CELLS = 1024  # along an axis

_KEYS = ("model", "values", "axes", "num", "output")
_AXIS_KEYS = {"name": str, "low": int | float, "high": int | float, "log": bool}


@dataclass(frozen=True)
class Request:
    """The JSON has a `model`, the `values` of its inputs, and up to two `axes` in their place.

    An axis is {name, low, high, log}, and gets `num` cells. `output` is the one to draw.
    """

    model: OfferedModel
    arguments: dict[str, Any]  # of `optimize`, as a spec spells them
    axes: list[str]
    output: str

    @classmethod
    def read(cls, body: bytes, catalogue: Catalogue) -> Self:
        table = _table(body)
        model = catalogue.models[_among("model", table.get("model"), catalogue.models)]
        given = {
            _among("input", name, model.inputs): _value(name, typed, catalogue)
            for name, typed in _of_type("values", table.get("values", {}), dict).items()
        }
        listed = _of_type("axes", table.get("axes", []), list)
        num = read_count("num", table.get("num", model.first_cells), MOST_CELLS)
        axes = dict(_axis(each, model, num) for each in listed)
        if len(axes) != len(listed) or len(axes) > 2 or num < 2:
            raise InputError("a view has at most two axes, which differ and have 2 cells or more")
        output = _among("output", table.get("output", "phase"), model.phases.explored)
        return cls(model, _arguments(model, given | axes), list(axes), output)

    def plan(self, outputs: list[str]) -> Plan:
        return plan_task("optimize", self.arguments | {"outputs": outputs})

    def require_axes(self, *counts: int) -> None:
        if len(self.axes) not in counts:
            wanted = " or ".join(map(str, counts))
            raise InputError(f"this needs a view with {wanted} axes, and not {len(self.axes)}")


def _table(body: bytes) -> dict[str, Any]:
    try:
        table = json.loads(body)
    except (ValueError, RecursionError):
        raise InputError("the request is not JSON") from None
    for key in _of_type("the request", table, dict):
        _among("key", key, _KEYS)
    return dict(table)


def _of_type(what: str, value: Any, kind: Any) -> Any:
    if not isinstance(value, kind):
        raise InputError(f"{what} cannot be {reprlib.repr(value)}")
    return value


def _among(what: str, name: Any, known: Any) -> str:
    if not isinstance(name, str) or name not in known:
        raise InputError(unknown_name(what, str(name)[:80], known))
    return name


def _value(name: str, typed: Any, catalogue: Catalogue) -> Any:
    if options := catalogue.choices.get(name):
        return options[_among(name, typed, options)]
    _of_type(name, typed, str | int | float)
    word = standard_name(typed, INPUTS[name].words) if name in INPUTS else None
    return word or _plain(read_typed(name, typed))


def _plain(number: float) -> int | float:
    """A whole number is written without a point."""
    return int(number) if abs(number) < 1e15 and number.is_integer() else number


def _axis(table: Any, model: OfferedModel, num: int) -> tuple[str, dict[str, Any]]:
    if _of_type("an axis", table, dict).keys() != _AXIS_KEYS.keys():
        raise InputError(f"an axis has the keys {', '.join(_AXIS_KEYS)}")
    name, low, high, log = (_of_type(f"an axis's {k}", table[k], t) for k, t in _AXIS_KEYS.items())
    numeric = [each for each in model.inputs if each in INPUTS and not INPUTS[each].is_labelled]
    ends = [_plain(read_typed(_among("axis", name, numeric), end)) for end in (low, high)]
    if not ends[0] < ends[1]:
        raise InputError(f"the window of {name} must rise, and it runs from {low} to {high}")
    return name, {"log" if log else "linear": ends, "num": num}


def _arguments(model: OfferedModel, given: dict[str, Any]) -> dict[str, Any]:
    arguments = {name: given[name] for name in model.inputs if name in given}
    if set(POWER_LAW) <= set(model.inputs):
        arguments["spectrum"] = {key: arguments.pop(key) for key in POWER_LAW if key in arguments}
    for name in ("teacher", "spectrum", "d"):  # without it, another model would answer
        if name in model.inputs and name not in given:
            raise InputError(f"{name} is missing: this model needs it")
    return arguments | dict(model.fixed)
