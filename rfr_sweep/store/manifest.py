"""What decides a store's numbers, and so whether a run may add to them.

The manifest is a root attribute, in JSON. A resume must agree with all of it but the version of
the task's results, which may be later unless a result that the store holds has been corrected.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping
from math import isfinite
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.api.plan import Plan
from rfr_sweep.errors import InputError
from rfr_sweep.tasks.task import PAPERS_MODEL, Task

MIXED = "results_versions"  # the root attribute of a store that several versions wrote to

_LISTED_VALUES = 12

_Flat = dict[tuple[str, ...], Any]  # a manifest, by the path of each entry


def make_manifest(plan: Plan, float_dtype: str, digits: int | None = None) -> str:
    coords = plan.coords
    own_sizes = {d: n for name in plan.outputs for d, n in plan.task.own_sizes(name).items()}
    return to_json(
        {
            "task": plan.task.name,
            "model": plan.task.model.name,
            "results_version": plan.task.history.version,
            "dtype": float_dtype,
            **({"digits": digits} if digits else {}),
            "outputs": plan.outputs,
            "own_sizes": own_sizes,
            "axes": {name: _summary(coords[name].values) for name in plan.inputs.variables},
            "settings": plan.task.settings(),
        }
    )


def holds_axis(manifest: str, name: str, values: NDArray[Any]) -> bool:
    """Whether these are the coordinate's values, as far as the manifest records them."""
    found = plain(_summary(values))
    return json.loads(manifest)["axes"].get(name, found) == found


def differences(stored: str, wanted: str, task: Task) -> list[str]:
    """A line for each key on which two manifests describe different sweeps."""
    new = dict(_flattened(json.loads(wanted)))
    old = _in_todays_form(dict(_flattened(json.loads(stored))), new, task)
    return [
        f"{path[-1]}: the store has {_shown(old.get(path))}, this run has {_shown(new.get(path))}"
        for path in old | new
        if old.get(path) != new.get(path)
    ]


def _in_todays_form(old: _Flat, new: _Flat, task: Task) -> _Flat:
    """`old`, with the entries that an earlier rfr-sweep did not record, so that they do not differ.

    It also gets the new results version, which is for `check_resumable` to judge.
    """
    unrecorded = {
        path: new.get(path) for path in (("settings", k) for k in task.history.later_settings)
    }
    implied = unrecorded | {("model",): PAPERS_MODEL.name}
    version = ("results_version",)
    return old | {k: v for k, v in implied.items() if k not in old} | {version: new[version]}


def to_json(value: Any) -> str:
    return json.dumps(plain(value), allow_nan=False)


def plain(value: Any) -> Any:
    """`value` in JSON's types. JSON has no infinity, so that becomes "inf", as in a spec."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return str(value) if isinstance(value, float) and not isfinite(value) else value


def _summary(values: NDArray[Any]) -> Any:
    """The values of a short axis, or the hash of a long one, whose values the store also holds."""
    if values.size <= _LISTED_VALUES or values.dtype.kind not in "fi":
        return values
    digest = hashlib.sha256(values.astype("<f8").tobytes()).hexdigest()
    return {"num": values.size, "first": values[0], "last": values[-1], "sha256": digest}


def _flattened(manifest: dict[str, Any]) -> Iterator[tuple[tuple[str, ...], Any]]:
    for key, value in manifest.items():
        if isinstance(value, dict):
            yield from (((key, name), item) for name, item in value.items())
        else:
            yield (key,), value


def _shown(value: Any) -> str:
    if isinstance(value, dict) and {"num", "sha256"} <= set(value):
        return "{num} values from {first} to {last} (hash {sha256:.8})".format(**value)
    return "none" if value is None else json.dumps(value, ensure_ascii=False)


def versions_in(attrs: Mapping[str, Any]) -> set[int]:
    """The results versions that have written to the store with these root attributes."""
    later = str(attrs.get(MIXED, "")).split(",")
    return {
        json.loads(attrs["manifest"])["results_version"],
        *map(int, filter(str.isdecimal, later)),
    }


def known_faults(attrs: Mapping[str, Any], plan: Plan) -> list[str]:
    """What has been corrected in this sweep's results since the store was begun."""
    return plan.corrections_since(min(versions_in(attrs)))


def check_resumable(attrs: Mapping[str, Any], plan: Plan, store: str) -> None:
    """Refuse to add this version's results to a later version's, or to wrong ones."""
    if (latest := max(versions_in(attrs))) > plan.task.history.version:
        raise InputError(
            f"{store} has results_version {latest}, and this rfr-sweep has "
            f"{plan.task.history.version}: upgrade rfr-sweep to finish it"
        )
    if faults := known_faults(attrs, plan):
        raise InputError(
            f"{store} was begun before a wrong result was corrected ({'; '.join(faults)}), so this "
            "run cannot finish it. It stays readable as it is. Run the sweep into another store."
        )
