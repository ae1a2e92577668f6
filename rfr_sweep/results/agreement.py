"""Refusing a dataset whose inputs do not give its values, before anything rests on those inputs."""

import warnings
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.errors import InputError
from rfr_sweep.results.axes import value_labels
from rfr_sweep.results.lattice import cut_until, spread
from rfr_sweep.results.reading import read, within_read_limit
from rfr_sweep.results.result import Result
from rfr_sweep.results.status import is_unwritten
from rfr_sweep.variables import COUNTERS, OUTPUTS, Phase

_SECONDS = 0.03  # by the task's own estimate
_FEWEST_CELLS, _MOST_CELLS_DECODED = 64, 2 * 10**7
_TOLERANCE = 1e-6  # relative: single precision, other devices and other versions are within it
_NEGLIGIBLE = 1e-30


def confirm(result: Result) -> None:
    """Solve the cells again: all those of a small result, and an even sample of a large one."""
    plan, whole = result.origin.plan, dict(result.dataset.sizes)
    usual = [name for name in result.names if name in plan.outputs]
    optional = [name for name in result.names if name in plan.task.optional_outputs]
    uncut = [name for name in optional if plan.task.own_sizes(name).items() <= whole.items()]
    if not (compared := usual or uncut):
        return
    dataset, counts = result.dataset[compared], result.sizes
    most = max(_SECONDS / result.origin.seconds_per_point(result.inputs), _FEWEST_CELLS)
    weights = {dim: 1 for dim in counts if dim not in {*COUNTERS, *result.own_dims}}
    counts = within_read_limit(dataset, counts, weights, most_decoded=_MOST_CELLS_DECODED)
    counts = cut_until(lambda cut: prod(cut.values()) <= most, counts, weights)
    picks = {dim: spread(dataset[dim], count) for dim, count in counts.items()}
    cells = result.holding(read(dataset, picks))
    for name, solved in cells.solved(compared).items():
        compare(cells, name, solved.set_dims(cells.sizes).values)


def compare(cells: Result, name: str, ours: NDArray[Any]) -> None:
    """Refuse `cells` unless their output `name` is `ours`, an array of the same shape.

    Cells without a value say nothing. An earlier version may have left more undefined.
    """
    stored = cells.dataset[name]
    theirs = stored.values
    if OUTPUTS[name].categories:
        differs = (ours != theirs) & (theirs > Phase.NOT_COMPUTED) & (theirs != Phase.UNDEFINED)
    else:
        with np.errstate(over="ignore", under="ignore"):
            ours = ours.astype(np.result_type(theirs, np.float32))
        rounding = 5 * 10.0 ** -cells.dataset.attrs.get("digits", np.inf)
        is_close = np.isclose(theirs, ours, _TOLERANCE + rounding, _NEGLIGIBLE)
        differs = ~is_close & ~is_unwritten(stored).values
    for index in map(tuple, np.argwhere(differs)):
        cell = cells.isel(dict(zip(cells.sizes, index, strict=True)))
        if not (faults := _corrected_since(cell)):
            raise _disagreement(cell, name, theirs[index], ours[index])
        warnings.warn(f"the dataset holds a result since corrected: {faults[0]}", stacklevel=1)


def _corrected_since(cell: Result) -> list[str]:
    """A store of an earlier version stays usable where that version is known to differ."""
    plan = cell.origin.plan_at(cell.inputs)
    version = cell.dataset.attrs.get("results_version", plan.task.history.version)
    return plan.corrections_since(version)


def _disagreement(cell: Result, name: str, *values: Any) -> InputError:
    categories = dict(enumerate(OUTPUTS[name].categories))
    stored, solved = (categories.get(value, f"{value:.7g}") for value in values)
    place = ", ".join(f"{key} = {value_labels(cell.dataset[key])[0]}" for key in cell.inputs)
    options = "".join(
        f" and the attribute {key} = {value}" for key, value in cell.origin.options.items()
    )
    remedy = "".join(
        f" xr.concat keeps only the first result's attributes, so give each part its own {key} "
        f"first: dataset.assign_coords({key}=...)."
        for key in cell.origin.options
    )
    return InputError(
        f"the dataset's {name} disagrees with its inputs. At {place}{options}, it holds {stored}, "
        f"but {cell.origin.kind.name} gives {solved}. Its values, coordinates or attributes have "
        f"changed since it was computed.{remedy}"
    )
