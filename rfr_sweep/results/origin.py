"""The way back from a result to the task and the inputs that gave it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from rfr_sweep.api.in_memory import compute_arrays
from rfr_sweep.api.plan import Plan, allocate
from rfr_sweep.api.planning import task_of_model
from rfr_sweep.errors import InputError
from rfr_sweep.tasks.inputs import Inputs, Variables
from rfr_sweep.tasks.labelled import labelled_axes
from rfr_sweep.tasks.task import PAPERS_MODEL, Box, Task
from rfr_sweep.variables import COUNTERS, EITHER_OR, INPUTS, Arrays

_MOST_WITHOUT_THREADS = 2048  # scattered points
_HOW_TO_KEEP = (
    "Select without drop=True, keep the attributes, and join results along a labelled dimension, "
    'as in xr.concat([a, b], pd.Index([1, 0.05], name="variance")).'
)


def origin_of(dataset: xr.Dataset) -> "Origin":
    """Of any result or store, also after `sel`, `concat` or a round trip through xarray."""
    if not isinstance(dataset, xr.Dataset):
        raise InputError(
            "expected an xarray.Dataset from rfr_sweep. Select outputs with dataset[[names]]."
        )
    if "task" not in dataset.attrs:
        raise InputError(
            "expected an xarray.Dataset from rfr_sweep, but this one lacks the attribute `task`. "
            "If its attributes were dropped, restore them and the `variance` among them with "
            "dataset.assign_attrs(original.attrs)."
        )
    model = dataset.attrs.get("model", PAPERS_MODEL.name)
    return Origin(task_of_model(dataset.attrs["task"], model), dataset)


@dataclass(frozen=True)
class Origin:
    """A task's declared facts need only `kind`. `plan` needs all inputs, or says what is lost."""

    kind: type[Task]
    dataset: xr.Dataset

    @cached_property
    def inputs(self) -> dict[str, xr.Variable]:
        """Those that are coordinates. Of two spellings of one input, an axis goes first."""
        axes = labelled_axes(self.kind).values()
        inner = (name for axis in axes for name in axis.inner_inputs(self.dataset))
        known, coords = {*self.kind.arguments, *inner, *COUNTERS}, self.dataset.coords
        found = {
            name: coords.variables[name] for name in INPUTS if name in known and name in coords
        }
        for first, second in EITHER_OR:
            if first in found and second in found:
                del found[first if second in self.dataset.dims else second]
        return found

    @cached_property
    def options(self) -> dict[str, Any]:
        """The arguments that are attributes. A coordinate of the same name goes before them."""
        attrs = self.dataset.attrs
        return {k: attrs[k] for k in self.kind.arguments if k in attrs and k not in self.inputs}

    def narrowed_to(self, part: xr.Dataset) -> "Origin":
        """The origin of a part, without its cells. Parts that were joined can differ in task."""
        return Origin(self.kind, part.drop_vars(list(part.data_vars)))

    @cached_property
    def searcher(self) -> "Origin":
        """What solves the points between the cells."""
        faster = self.kind.phases and self.kind.phases.searched_by
        return Origin(faster, self.dataset) if faster else self

    @cached_property
    def plan(self) -> Plan:
        """The plan of the dataset's cells, with the task's default outputs."""
        try:
            given = self.options | self.inputs | self.kind.restored(self.dataset)
            self.require_labels()
            self._require([k for k, v in self.kind.arguments.items() if v is not None], given)
            task, inputs = self.kind.read({**self.kind.arguments, **given})
            self._require(inputs.variables, self.inputs)
        except InputError as error:
            raise InputError(
                f"this result of {self.kind.name} cannot be solved again: {error}\n{_HOW_TO_KEEP}"
            ) from None
        return Plan.of(task.following(inputs.variables), inputs)

    def seconds_per_point(self, points: Variables) -> float:
        """By the task's own estimate."""
        return self.plan.task.seconds_per_point(self.plan_at(points).inputs.variables)

    def require_labels(self) -> None:
        for dim in self.dataset.dims:
            if dim in self.kind.arguments and dim not in self.dataset.coords:
                raise InputError(
                    f"the dimension {dim} has no values: give them with "
                    f"dataset.assign_coords({dim}=[...])"
                )

    @staticmethod
    def _require(needed: Iterable[str], present: Iterable[str]) -> None:
        if lost := [name for name in needed if name not in present]:
            raise InputError(f"it has lost its {lost[0]}")

    def plan_at(self, points: Variables, outputs: Iterable[str] | None = None) -> Plan:
        """The same task at other values of the inputs, which are not checked again."""
        variables = {
            name: xr.Variable(points[name].dims, self._encoded(name, points[name].values))
            for name in self.plan.inputs.variables
        }
        return Plan.of(self.plan.task, Inputs(variables), outputs)

    def solve(self, points: Variables, outputs: Iterable[str]) -> dict[str, xr.Variable]:
        plan = self.plan_at(points, outputs)
        return {
            name: xr.Variable(tuple(plan.output_sizes(name)), values, fastpath=True)
            for name, values in compute_arrays(plan).items()
        }

    def solve_scattered(self, points: Arrays, outputs: Iterable[str]) -> Arrays:
        """The outputs, and the inputs as the task takes them. Each input is a number or a list.

        A search makes hundreds of small calls, in which a plan would cost more than the points.
        """
        own = self.plan.inputs.variables
        inputs = {name: self._encoded(name, points[name]).reshape(-1) for name in own}
        shape = np.broadcast_shapes(*(values.shape for values in inputs.values()))
        if shape[0] > _MOST_WITHOUT_THREADS:
            listed = {n: xr.Variable(["point"] * points[n].ndim, points[n]) for n in own}
            return {**inputs, **compute_arrays(self.plan_at(listed, outputs))}
        out = allocate(self.plan.task, outputs, shape)
        self.plan.task.compute(Box(inputs, shape), out, "cpu")
        return inputs | out

    def singular_widths(self, setting: Arrays) -> list[float]:
        encoded = {name: self._encoded(name, np.asarray(value)) for name, value in setting.items()}
        return self.plan.task.singular_widths(encoded)

    def _encoded(self, name: str, values: NDArray[Any]) -> NDArray[Any]:
        """As the task takes an input: a label, such as a spectrum's name, becomes its index."""
        if INPUTS[name].is_labelled:
            indices = self._indices[name]
            values = np.reshape([indices[label] for label in values.flat], values.shape)
        return np.asarray(values, self.plan.inputs.variables[name].dtype)

    @cached_property
    def _indices(self) -> dict[str, dict[Any, int]]:
        """By labelled input, the index of each label. Of equal labels the first counts."""
        # Not by `flat`, a slice of which fails on a store's strings.
        return {
            name: dict(
                zip(*(v.values.ravel()[::-1] for v in (self.inputs[name], own)), strict=True)
            )
            for name, own in self.plan.inputs.variables.items()
            if INPUTS[name].is_labelled
        }
