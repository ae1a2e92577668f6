"""The view that the explorer opens on, from a spec, a store or a Dataset."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from rfr_sweep.api.plan import Plan
from rfr_sweep.errors import InputError
from rfr_sweep.explorer.catalogue import MODELS, POWER_LAW, SLIDERS, OfferedModel
from rfr_sweep.results.axes import is_logarithmic
from rfr_sweep.results.lattice import typical_index
from rfr_sweep.results.origin import origin_of
from rfr_sweep.spec.reading import SpecSource, read_spec
from rfr_sweep.tasks.labelled import labelled_axes
from rfr_sweep.variables import FILE_ARGUMENTS

Source = xr.Dataset | SpecSource

_RESULT_SUFFIXES = (".nc", ".nc4", ".h5", ".zip", ".zarr")
_LONG = 16  # axes with this many values count as equally long, and go by their usual order


@dataclass(frozen=True)
class Opening:
    """JSON values throughout, since it may go to another process."""

    model: str = "paper"
    values: dict[str, str] = field(default_factory=dict)  # in place of the model's defaults
    windows: dict[str, dict[str, Any]] = field(default_factory=dict)  # {low, high, log} by input
    axes: list[str] = field(default_factory=list)
    own: dict[str, dict[str, Any]] = field(default_factory=dict)  # as a Catalogue has them
    notes: list[str] = field(default_factory=list)


def opening_of(source: Source | None) -> Opening:
    """Only the inputs are read. The explorer solves every cell itself."""
    if source is None:
        return Opening()
    plan = _plan_of(source)
    if plan.task.model.chosen_by in FILE_ARGUMENTS:
        raise InputError("the explorer solves models and reads no rows: for your data, use advise")
    own = _own_items(plan)
    model = _model_of(plan, own)
    offered, swept = MODELS[model].inputs, _numbers_of(plan, MODELS[model])
    values = _settings_of(plan, own, model)
    values |= {n: v[typical_index(xr.DataArray(v, name=n))].item() for n, v in swept.items()}
    # Of a teacher that was a Python function, only the powers at the plan's own d are known.
    is_measured = any(isinstance(t, dict) and "d" in t for t in own.get("teacher", {}).values())
    free = [name for name in swept if not (name == "d" and is_measured)]
    windows = {name: window for name in free if (window := _window(name, swept[name]))}
    longest = sorted(windows, key=lambda name: -min(swept[name].size, _LONG))[:2]
    note = f"The explorer shows optimize at these inputs, and not {plan.task.name}."
    return Opening(
        model,
        {name: str(value).removesuffix(".0") for name, value in values.items() if name in offered},
        windows,
        [name for name in windows if name in longest],
        {key: items for key, items in own.items() if key in offered},
        [] if plan.task.phases else [note],
    )


def _numbers_of(plan: Plan, model: OfferedModel) -> dict[str, np.ndarray]:
    """The ascending values of each numeric input that the plan has and the model can take."""
    variables = plan.inputs.variables
    found = {n: np.unique(v.values) for n, v in variables.items() if n in SLIDERS}
    if model.needs_ridge and "lam" in found:  # another task's plan may be ridgeless
        found["lam"] = found["lam"][found["lam"] > 0]
    return {name: values for name, values in found.items() if name in model.inputs and values.size}


def _settings_of(plan: Plan, own: dict[str, dict[str, Any]], model: str) -> dict[str, Any]:
    """The values that are not among the plan's numeric inputs, or that its task takes as 0."""
    names = {key: next(iter(items)) for key, items in own.items()}
    law = own["spectrum"][names["spectrum"]] if model == "power_law" else {}
    return {"f2": 0, "alpha": 0} | names | law | plan.task.attrs()


def _plan_of(source: Source) -> Plan:
    if isinstance(source, xr.Dataset):
        return origin_of(source).plan
    if isinstance(source, Mapping):
        return read_spec(source).plan
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"explore takes a Dataset, a spec or a store, not {type(source).__name__}")
    path = Path(source).expanduser()
    suffix = path.suffix.lower()
    if suffix == ".toml" or (path.is_file() and suffix not in _RESULT_SUFFIXES):
        return read_spec(path).plan
    from rfr_sweep.store.opening import open_results
    from rfr_sweep.store.storage import storage_at

    return origin_of(open_results(storage_at(source)).dataset).plan


def _own_items(plan: Plan) -> dict[str, dict[str, Any]]:
    """Each teacher and spectrum of the plan, by name, as a spec would spell it."""
    kinds = tuple(labelled_axes(type(plan.task)).values())
    axes: list[Any] = [part for part in vars(plan.task).values() if isinstance(part, kinds)]
    return {axis.key: {item.name: axis.as_data(item) for item in axis} for axis in axes}


def _model_of(plan: Plan, own: dict[str, dict[str, Any]]) -> str:
    inputs = plan.inputs.variables
    if "teacher" in own:
        return "teacher"
    if "spectrum" in own:
        first, *others = own["spectrum"].values()
        is_law = inputs.keys() & POWER_LAW or ("size" in first and not others)
        return "power_law" if is_law else "spectrum"
    return "quadratic" if plan.task.model.chosen_by == "d" or "f2" in inputs else "paper"


def _window(name: str, values: np.ndarray) -> dict[str, Any] | None:
    """From the first to the last of ascending values, without ∞, and without 0 on a log scale."""
    log = is_logarithmic(values) and (SLIDERS[name].log or bool(values[0] > 0))
    inner = values[np.isfinite(values) & ((values > 0) | (not log))].tolist()
    return {"low": inner[0], "high": inner[-1], "log": log} if len(inner) > 1 else None
