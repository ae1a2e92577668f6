"""Reading a spec, from a TOML file or a dict, into a checked plan. A spec never runs code."""

import codecs
import inspect
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from rfr_sweep.api import TASK_NAMES, planner
from rfr_sweep.api.ranges import read_axis
from rfr_sweep.errors import InputError
from rfr_sweep.spec.cluster_table import QueueOptions, read_queue_options
from rfr_sweep.text import choice, standard_name, unquoted, with_standard_keys
from rfr_sweep.variables import INPUTS, OUTPUTS

if TYPE_CHECKING:
    from rfr_sweep.api.plan import Plan

MOST_BYTES = 4_000_000
MOST_POINTS = 10**13

_ENGINE_KEYS = ("task", "dtype", "cluster", "device")
_AXES = tuple(name for name in INPUTS if name != "activation")
_PATH_KEYS = ("data",)
_MOMENTS = ("mu0", "mu1", "mu_star")

SpecSource = str | os.PathLike[str] | Mapping[str, Any]


@dataclass(frozen=True)
class Spec:
    plan: "Plan"
    dtype: str  # of the stored floats
    cluster: QueueOptions | None
    canonical: Mapping[str, Any]  # the same for all ways of typing it, without where it runs


def read_spec(source: SpecSource, device: str | None = None) -> Spec:
    """`device` takes the place of the spec's own."""
    if isinstance(source, Mapping):
        return _spec(source, Path(), device)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"a spec is a path or a dict, not {type(source).__name__}")
    path = Path(source).expanduser()
    return _spec(_load_toml(path), path.parent, device)


def _load_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read the spec {path}: {error.strerror}") from None
    if len(content) > MOST_BYTES:
        raise InputError(
            f"{path} is larger than the limit for a spec, {MOST_BYTES / 1e6:g} MB. "
            "Write long axes as ranges."
        )
    text = _decoded(content)
    try:
        return tomllib.loads(text)
    except (RecursionError, ValueError) as error:
        raise InputError(f"{path} is not valid TOML: {_located(str(error), text)}") from None


def _decoded(content: bytes) -> str:
    """As editors save it and web pages give it. A legacy code page is harmless in comments."""
    utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = content.decode("utf-16" if utf16 else "utf-8-sig", errors="replace")
    return re.sub(r"\r\n?", "\n", text).replace("\N{NO-BREAK SPACE}", " ")


def _located(message: str, text: str) -> str:
    lines = text.rstrip().split("\n")
    message = message.replace("at end of document", f"at line {len(lines)}, the last")
    if not (found := re.search(r"at line (\d+)", message)):
        return message
    line = lines[min(int(found[1]), len(lines)) - 1]
    return f"{message}\n  {''.join(c if c.isprintable() else ascii(c)[1:-1] for c in line[:200])}"


def _spec(table: Mapping[str, Any], folder: Path, device: str | None) -> Spec:
    table = {key: value for key, value in table.items() if value is not None}
    _check_size(table)
    named = next((v for k, v in table.items() if standard_name(k, ["task"])), "optimize")
    task = choice("task", named, TASK_NAMES)
    parameters = inspect.signature(planner(task)).parameters
    keys = [key for key in parameters if key not in ("threads", *_ENGINE_KEYS)]
    given = with_standard_keys(table, [*keys, *_ENGINE_KEYS], "key")
    dtype = _dtype(given.get("dtype", "float64"))
    cluster = read_queue_options(given["cluster"], keys) if "cluster" in given else None

    defaults = {key: parameters[key].default for key in keys}
    values = {key: given.get(key, default) for key, default in defaults.items()}
    unset = (None, inspect.Parameter.empty)
    arguments, written = _arguments(
        {key: v for key, v in values.items() if not any(v is mark for mark in unset)}, folder
    )
    device = _word(device or given.get("device", "cpu"))
    if "device" in parameters:
        arguments["device"] = device
    elif device != "cpu":
        raise InputError(f"device = {device!r}: the task {task} runs only on the cpu")
    plan = planner(task)(**arguments)
    _check_points(plan.points)
    written.pop("outputs", None)
    canonical = {"task": task, **written, "outputs": plan.outputs, "dtype": dtype}
    return Spec(plan, dtype, cluster, canonical)


def _arguments(given: dict[str, Any], folder: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """The planner's arguments, and the same as the store records them."""
    arguments: dict[str, Any] = {}
    written: dict[str, Any] = {}
    for key, value in given.items():
        if key in _AXES:
            arguments[key], written[key] = read_axis(key, value).resolve()
        elif key in _PATH_KEYS and isinstance(value, str | os.PathLike):
            arguments[key] = str((folder / Path(value).expanduser()).resolve())
            written[key] = os.fspath(value)
        else:
            arguments[key] = _READERS.get(key, _word)(value)
            written[key] = _recorded(arguments[key])
    return arguments, written


def _word(value: Any) -> Any:
    """An option: a number, which is an int where it is whole, or a word in lower case."""
    value = unquoted(value)
    if isinstance(value, float) and value.is_integer() and abs(value) <= 2**53:
        return int(value)
    return value.strip().lower() if isinstance(value, str) else value


def _outputs(value: Any) -> Any:
    names = value if isinstance(value, list | tuple) else [value]
    return [standard_name(name, OUTPUTS) or name for name in names] if _is_data(value) else value


def _activation(value: Any) -> Any:
    """Only the spelling is cleaned. The order stays, and the planner resolves each one."""
    if isinstance(value, list | tuple):
        return [_activation(item) for item in value]
    if isinstance(value, Mapping):
        table = with_standard_keys(value, [*_MOMENTS, "name"], "activation key")
        return {key: unquoted(item) if key in _MOMENTS else item for key, item in table.items()}
    return value.strip().lower() if isinstance(value, str) else value


_READERS = {"outputs": _outputs, "activation": _activation}


def _is_data(value: Any) -> bool:
    return isinstance(value, str | int | float | list | tuple | np.number)


def _recorded(value: Any) -> Any:
    """A Python object is recorded by its moments or its name. The manifest pins it down."""
    if isinstance(value, list | tuple):
        return [_recorded(item) for item in value]
    if isinstance(value, Mapping):
        return {str(key): _recorded(value[key]) for key in sorted(value, key=str)}
    if _is_data(value):
        return value
    if all(hasattr(value, moment) for moment in _MOMENTS):
        return {moment: getattr(value, moment) for moment in _MOMENTS}
    return getattr(value, "__name__", type(value).__name__)


def _dtype(value: Any) -> str:
    return choice("dtype", getattr(value, "__name__", value), ("float64", "float32"))


def _check_size(table: Mapping[str, Any]) -> None:
    """Before any axis is generated, and before the slow import of the task."""
    named = {standard_name(key, _AXES): value for key, value in table.items()}
    _check_points(prod(read_axis(name, value).size for name, value in named.items() if name))


def _check_points(points: int) -> None:
    if points > MOST_POINTS:
        raise InputError(
            f"the spec has {points:.3g} points, and the limit is {MOST_POINTS:.0e} in all: "
            "use shorter axes, or several stores"
        )
