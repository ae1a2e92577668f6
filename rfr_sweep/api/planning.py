"""From a task's name and its arguments to a Plan. The arguments choose the model."""

import inspect
import warnings
from collections.abc import Callable, Container
from functools import wraps
from typing import Any, ParamSpec

import xarray as xr
from numpy.typing import NDArray

from rfr_sweep.accuracy import warn_outside_range
from rfr_sweep.api.in_memory import compute_dataset
from rfr_sweep.api.pairing import in_order_of, labelled_by_inputs, warn_of_columns
from rfr_sweep.api.plan import Plan
from rfr_sweep.errors import ArgumentError, InputError, unknown_name
from rfr_sweep.models import TASKS
from rfr_sweep.tasks.inputs import Given, read_inputs
from rfr_sweep.tasks.labelled import labelled_axes, unpacked
from rfr_sweep.tasks.task import REQUIRED, Task

P = ParamSpec("P")

PLAN_KEYS = ("outputs", "device", "threads")


def task_names() -> list[str]:
    return list(dict.fromkeys(task.name for task in TASKS))


def keys_of(name: str) -> list[str]:
    """The arguments that any model of the task takes."""
    return list(dict.fromkeys(key for task in _tasks_named(name) for key in task.arguments))


def task_for(name: str, keys: Container[str]) -> type[Task]:
    """Of the models that these arguments ask for, the one that is listed last."""
    tasks = _tasks_named(name)
    return next((t for t in reversed(tasks) if t.model.chosen_by in keys), tasks[0])


def task_of_model(name: str, model: str) -> type[Task]:
    tasks = {task.model.name: task for task in _tasks_named(name)}
    if model not in tasks:
        raise InputError(unknown_name(f"model of {name}", model, tasks))
    return tasks[model]


def plan_task(name: str, arguments: Given) -> Plan:
    """An argument that is None is not given."""
    given = {key: value for key, value in arguments.items() if value is not None}
    options = {key: given.pop(key) for key in PLAN_KEYS if key in given}
    kind = task_for(name, given)
    inner = [name for axis in labelled_axes(kind).values() for name in axis.inner_axes]
    # Where two models are asked for, that is the fault to name, and not what follows from it.
    choosers = [task.model.chosen_by for task in reversed(_tasks_named(name))]
    for key in (*filter(None, choosers), *given):
        if key in given and key not in (*kind.arguments, *inner):
            raise _refusal(kind, key)
    task, inputs = kind.read(with_defaults(kind, _paired(kind, unpacked(kind, given))))
    if task.can_overflow:
        numbers = {key: variable.values for key, variable in inputs.variables.items()}
        warn_outside_range(task.attrs() | numbers, stacklevel=3)  # one variance is an attribute
    return Plan.of(task, inputs, **options)


def with_defaults(kind: type[Task], given: Given) -> dict[str, Any]:
    values = {**kind.arguments, **given}
    for key, value in values.items():
        if value is REQUIRED:
            is_always = task_for(kind.name, ()).arguments.get(key) is REQUIRED
            because = "" if is_always else f" with {kind.model.chosen_by}"
            raise ArgumentError(f"{key} is missing: {kind.name} needs it{because}")
    return values


def public(declaration: Callable[P, None]) -> Callable[P, xr.Dataset]:
    """Make a task's function from its signature and docstring. Its `.plan` computes nothing."""
    name, signature = declaration.__name__, inspect.signature(declaration)

    def arguments(args: tuple[Any, ...], kwargs: Given) -> Given:
        for key in kwargs:
            if key not in signature.parameters:
                raise _unknown(name, key, list(signature.parameters))
        try:
            given = signature.bind_partial(*args, **kwargs).arguments
        except TypeError as error:
            raise ArgumentError(f"{name}: {error}") from None
        warn_of_columns(given)
        return given

    def plan(*args: P.args, **kwargs: P.kwargs) -> Plan:
        return plan_task(name, arguments(args, kwargs))

    @wraps(declaration, assigned=("__module__", "__name__", "__qualname__", "__doc__"))
    def function(*args: P.args, **kwargs: P.kwargs) -> xr.Dataset:
        plan = plan_task(name, arguments(args, kwargs))
        for caveat in plan.task.caveats(plan.inputs.variables):
            warnings.warn(caveat, stacklevel=2)
        return compute_dataset(plan)

    # help() would spell out every alias in the annotations, over a whole screen.
    bare = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
    vars(function).update(plan=plan, __signature__=inspect.Signature(bare))
    return function


def _tasks_named(name: str) -> list[type[Task]]:
    if not (tasks := [task for task in TASKS if task.name == name]):
        raise InputError(unknown_name("task", name, task_names()))
    return tasks


def _paired(kind: type[Task], given: Given) -> Given:
    """Each DataArray that is labelled along an input, in the order of that input's values."""
    paired = dict(given)
    for dim, names in labelled_by_inputs(given).items():
        if (labels := _labels(kind, dim, given[dim])).ndim == 1:
            paired |= {name: in_order_of(labels, dim, name, paired[name]) for name in names}
    return paired


def _labels(kind: type[Task], key: str, value: Any) -> NDArray[Any]:
    """What the result's coordinate will hold for the input `key`, given as `value`."""
    if labelled := labelled_axes(kind).get(key):
        axis, index = labelled.read(value)
        return axis.column("name", index)
    return read_inputs(kind.domains, **{key: value}).variables[key].values


def _refusal(kind: type[Task], key: str) -> InputError:
    serving = [task.model for task in _tasks_named(kind.name) if key in task.arguments]
    if not serving:
        return _unknown(kind.name, key, [*keys_of(kind.name), *PLAN_KEYS])
    if kind.model.chosen_by is None:
        return InputError(
            f"{key} needs {serving[0].chosen_by}: it is of the {serving[0].name} model"
        )
    return InputError(
        f"with {kind.model.chosen_by}, {kind.name} uses the {kind.model.name} model, which takes "
        f"no {key}: leave out one of the two"
    )


def refuse_unserved(name: str, key: str) -> None:
    """Say so if `key` belongs inside an argument, or to a model that this task does not serve."""
    for axis in (axis for task in TASKS for axis in labelled_axes(task).values()):
        if key in axis.inner_axes:
            raise ArgumentError(f"{key} is no argument of {name}: give it in {axis.key}'s table")
    takers = [task for task in TASKS if key in task.arguments]
    models = [task.model for task in takers if key not in task_for(task.name, ()).arguments]
    models.sort(key=lambda model: model.chosen_by != key)
    if models and {key, models[0].chosen_by}.isdisjoint(keys_of(name)):
        served = ", ".join(task.name for task in TASKS if task.model == models[0])
        raise ArgumentError(
            f"{name} takes no {key}: it does not serve the {models[0].name} model, as {served} do"
        )


def _unknown(name: str, key: str, known: list[str]) -> InputError:
    refuse_unserved(name, key)
    return ArgumentError(unknown_name("key", key, known))
