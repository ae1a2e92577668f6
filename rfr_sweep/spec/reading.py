"""Reading a spec, from a TOML file or a dict, into a checked plan. A spec never runs code."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any

from rfr_sweep.api.plan import Plan
from rfr_sweep.api.planning import keys_of, plan_task, refuse_unserved, task_for, task_names
from rfr_sweep.errors import InputError
from rfr_sweep.numeric import read_count
from rfr_sweep.spec.cluster_table import QueueOptions, read_queue_options
from rfr_sweep.spec.labelled import as_written, labelled_as_typed, read_labelled
from rfr_sweep.spec.toml_file import load_toml
from rfr_sweep.tasks.labelled import labelled_axes, unpacked
from rfr_sweep.tasks.ranges import read_axis
from rfr_sweep.tasks.task import REQUIRED, Task
from rfr_sweep.text import choice, standard_name, unquoted, with_standard_keys
from rfr_sweep.variables import FILE_ARGUMENTS, INPUTS, OUTPUTS, TEXT_ARGUMENTS

MOST_POINTS = 10**13

_MOST_DIGITS = {"float64": 15, "float32": 6}
_OWN_KEYS = ("outputs", "task", "dtype", "digits", "cluster", "device")

SpecSource = str | os.PathLike[str] | Mapping[str, Any]


@dataclass(frozen=True)
class Spec:
    plan: Plan
    dtype: str  # of the stored floats
    cluster: QueueOptions | None
    canonical: Mapping[str, Any]  # the same for all ways of typing it, without where it runs
    digits: int | None = None  # that the stored floats keep


def read_spec(source: SpecSource, device: str | None = None) -> Spec:
    """`device` takes the place of the spec's own."""
    if isinstance(source, Mapping):
        return _spec(source, Path(), device)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"a spec is a path or a dict, not {type(source).__name__}")
    path = Path(source).expanduser()
    return _spec(load_toml(path), path.parent, device)


def _spec(table: Mapping[str, Any], folder: Path, device: str | None) -> Spec:
    table = {key: value for key, value in table.items() if value is not None}
    named = next((v for k, v in table.items() if standard_name(k, ["task"])), "optimize")
    name = choice("task", named, task_names())
    for key in table:
        refuse_unserved(name, key)
    keys = keys_of(name)
    given = with_standard_keys(table, [*keys, *_OWN_KEYS], "key")
    kind = task_for(name, given)
    labelled = {key: axis for key, axis in labelled_axes(kind).items() if key in given}
    given = unpacked(kind, given | {k: read_labelled(a, given[k]) for k, a in labelled.items()})
    _check_points(prod(read_axis(k, v).size for k, v in given.items() if _is_axis(k, v)))
    dtype = _dtype(given.get("dtype", "float64"))
    digits = _digits(given.get("digits", "all"), dtype)
    cluster = (
        read_queue_options(given["cluster"], [*keys, *_OWN_KEYS]) if "cluster" in given else None
    )

    defaults = {k: v for k, v in kind.arguments.items() if v is not None and v is not REQUIRED}
    inner = [key for key in given if key not in (*keys, *_OWN_KEYS)]
    values = {k: v for k in (*keys, *inner) if (v := (defaults | given).get(k)) is not None}
    arguments, written = _arguments(values, folder)
    arguments["device"] = _device(kind, device or given.get("device", "cpu"))
    arguments |= {key: labelled_as_typed(arguments[key], values) for key in labelled}
    plan = plan_task(name, arguments | {"outputs": _outputs(given.get("outputs"))})
    _check_points(plan.points)
    if dtype != "float64":
        _refuse_to_round(plan, f"dtype = {dtype!r}")
    if digits:
        _refuse_to_round(plan, f"digits = {digits}")
    standard = arguments | plan.task.recorded(plan.inputs.variables) | written
    standard |= {key: as_written(plan, key, standard) for key in labelled}
    canonical = {"task": name, **{key: standard[key] for key in values if key not in inner}}
    stored = {"outputs": plan.outputs, "dtype": dtype} | ({"digits": digits} if digits else {})
    return Spec(plan, dtype, cluster, canonical | stored, digits)


def _digits(typed: Any, dtype: str) -> int | None:
    if standard_name(typed, ["all"]):
        return None
    try:
        return read_count("digits", typed, _MOST_DIGITS[dtype])
    except InputError as error:
        raise InputError(
            f'{error}. For {dtype}, give 1 to {_MOST_DIGITS[dtype]} or "all".'
        ) from None


def _is_axis(key: str, value: Any) -> bool:
    if key not in INPUTS or INPUTS[key].is_labelled:
        return False
    return not (isinstance(value, str) and standard_name(value, INPUTS[key].words))


def _arguments(given: dict[str, Any], folder: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """The task's arguments, and the axes and paths as the store records them."""
    arguments: dict[str, Any] = {}
    written: dict[str, Any] = {}
    for key, value in given.items():
        if _is_axis(key, value):
            arguments[key], written[key] = read_axis(key, value).resolve()
        elif key in FILE_ARGUMENTS and isinstance(value, str | os.PathLike):
            arguments[key] = str((folder / Path(value).expanduser()).resolve())
            written[key] = os.fspath(value)
        else:
            arguments[key] = _typed(key, value)
    return arguments, written


def _typed(key: str, value: Any) -> Any:
    """An argument that is no numeric axis, from the ways in which a spec may spell it."""
    if key in TEXT_ARGUMENTS:
        return value
    number = unquoted(value)
    is_whole = isinstance(number, float) and number.is_integer() and abs(number) <= 2**53
    return int(number) if is_whole else number


def _outputs(value: Any) -> Any:
    if not isinstance(value, str | list | tuple):
        return value
    return [standard_name(n, OUTPUTS) or n for n in ([value] if isinstance(value, str) else value)]


def _device(kind: type[Task], typed: Any) -> str:
    if (device := standard_name(typed, kind.devices)) is None and len(kind.devices) == 1:
        raise InputError(f"device = {typed!r}: the task {kind.name} runs only on the cpu")
    return device or choice("device", typed, kind.devices)


def _dtype(value: Any) -> str:
    return choice("dtype", getattr(value, "__name__", value), ("float64", "float32"))


def _refuse_to_round(plan: Plan, setting: str) -> None:
    if bounds := [name for name in plan.outputs if OUTPUTS[name].is_bound]:
        raise InputError(
            f"{setting} would round the proved bounds {', '.join(bounds)}, and so make them "
            "false: leave it out"
        )


def _check_points(points: int) -> None:
    if points > MOST_POINTS:
        raise InputError(
            f"the spec has {points:.3g} points, and the limit is {MOST_POINTS:.0e} in all: "
            "use shorter axes, or several stores"
        )
