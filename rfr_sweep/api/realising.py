"""Activations for the optima of a plan. Where an optimum is a limit, one comes close to it."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import reduce
from itertools import product
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from rfr_sweep.activations import Activation
from rfr_sweep.activations.polynomial import polynomial_activation
from rfr_sweep.api.in_memory import compute_arrays
from rfr_sweep.api.plan import Plan
from rfr_sweep.api.planning import task_of_model
from rfr_sweep.tasks.axes import Activations
from rfr_sweep.tasks.inputs import Inputs
from rfr_sweep.tasks.labelled import combinations
from rfr_sweep.tasks.task import Realisation, Slack, Task, part_kinds
from rfr_sweep.variables import Arrays, Floats

# The first that comes close enough is taken, since large moments cost a simulation its digits.
_SLACKS = [10.0**-k for k in (4, 5, 6, 7, 8, 10, 12, 14, 16, 24, 32, 48, 64)]
# Close enough, in shares of the optimum and of the target's mean square. It is a fifth of what
# `optimal_activation` promises, which leaves room for a result with few digits.
_RELATIVE, _ABSOLUTE = 2e-4, 2e-10


def optimal_activations(plan: Plan, realisation: Realisation) -> NDArray[Any]:
    """An array of Activations in the plan's shape. Every cell must have an optimum."""
    task, shape = plan.task, tuple(plan.sizes.values())
    inputs = {k: v.set_dims(plan.sizes).values.ravel() for k, v in plan.inputs.variables.items()}
    solved = compute_arrays(replace(plan, outputs=("objective", *realisation.outputs)))
    best = {name: v.reshape(-1, *v.shape[len(shape) :]) for name, v in solved.items()}
    moments = realisation.moments(inputs | best, _SLACKS[0])
    activations = _activations(task, inputs, moments)
    is_limit = (np.isinf(v).reshape(len(v), -1).any(axis=1) for v in best.values())
    if (limits := np.flatnonzero(reduce(np.logical_or, is_limit))).size:
        slacks, points = _slacks(moments.shape[-1]), (_at(inputs, limits), _at(best, limits))
        activations[limits] = _close_to(task, realisation, slacks, *points)
    return activations.reshape(shape)


def _slacks(moments: int) -> Iterator[Slack]:
    """The ways to approach a limit, in the order in which they are tried.

    Without noise, and with as many features and rows as modes, the limit depends on the way to it.
    The best way then leaves nearly all the slack to one moment.
    """
    yield from _SLACKS
    for power, slack, is_the_one in product((2, 4), _SLACKS[:5], np.eye(moments, dtype=bool)):
        yield np.where(is_the_one, slack, slack**power)


def _close_to(
    task: Task, realisation: Realisation, slacks: Iterable[Slack], inputs: Arrays, best: Arrays
) -> NDArray[Any]:
    """For each point, the activation of the first slack that `evaluate` finds good enough."""
    pending = np.arange(len(best["objective"]))
    nothing = np.full(pending.size, Activation(0, 0))
    target = _risk("test_error", task, inputs, nothing)
    good_enough = best["objective"] * (1 + _RELATIVE) + target * _ABSOLUTE
    found, least = nothing.copy(), np.full(pending.size, np.inf)
    for slack in slacks:
        points = _at(inputs, pending)
        moments = realisation.moments(points | _at(best, pending), slack)
        activations = _activations(task, points, moments)
        objective = _risk("objective", task, points, activations)
        is_better = objective < least[pending]
        found[pending[is_better]] = activations[is_better]
        least[pending[is_better]] = objective[is_better]
        if not (pending := pending[least[pending] > good_enough[pending]]).size:
            return found
    worst = pending[np.argmax(least[pending] - good_enough[pending])]
    warnings.warn(
        f"In {pending.size:,} of the cells the optimum is a limit that no activation was found to "
        f"approach: one has the objective {least[worst]:.6g} for {best['objective'][worst]:.6g}.",
        stacklevel=4,
    )
    return found


def _activations(task: Task, inputs: Arrays, moments: Floats) -> NDArray[Any]:
    """One for each row of moments. Equal rows share an object, and so their work and their name."""
    if sphere := task.phases and task.phases.sphere_of_moments:
        rows, which = combinations(inputs[sphere], *moments.T)
        return np.array([polynomial_activation(d, row) for d, *row in rows])[which]
    rows, which = combinations(*moments.T)
    return np.array([Activation(*row) for row in rows])[which]


def _risk(output: str, task: Task, inputs: Arrays, activations: NDArray[Any]) -> Floats:
    """An output of `evaluate` in the model of `task`, with one activation for each point."""
    kind = task_of_model("evaluate", task.model.name)
    axis, index = Activations.read(xr.DataArray(activations))
    parts: dict[str, Any] = {
        name: axis if part is Activations else getattr(task, name)
        for name, part in part_kinds(kind).items()
    }
    points = {
        k: xr.Variable("point", v) for k, v in {**inputs, "activation": np.asarray(index)}.items()
    }
    return compute_arrays(Plan.of(kind(**parts), Inputs(points), [output]))[output]


def _at(arrays: Arrays, points: NDArray[np.intp]) -> dict[str, NDArray[Any]]:
    return {name: values[points] for name, values in arrays.items()}
