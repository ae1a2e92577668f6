"""A checked call that has not been computed: everything about the result but its values."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from rfr_sweep.api.pairing import check_stacks, with_stacks
from rfr_sweep.errors import InputError, unknown_name
from rfr_sweep.tasks.inputs import Inputs
from rfr_sweep.tasks.task import PAPERS_MODEL, Box, Task, shared_sizes
from rfr_sweep.variables import NUMBERED_DIMS, OUTPUTS, Arrays

Region = tuple[slice, ...]  # one slice, with a start and a stop, for each of a plan's dimensions

_UNWRITTEN = b"\xa5" * 8  # bytes that no result has: −91 as a phase, and −2.5e-127 as a float


@dataclass(frozen=True)
class Plan:
    """It holds the axes and no lattice, so it is small."""

    task: Task
    inputs: Inputs
    outputs: tuple[str, ...]
    device: str = "cpu"
    threads: int | None = None  # for computing in memory; the engine has its own workers

    @classmethod
    def of(
        cls,
        task: Task,
        inputs: Inputs,
        outputs: Iterable[str] | None = None,
        device: str = "cpu",
        threads: int | None = None,
    ) -> "Plan":
        if device not in task.devices:
            raise InputError(unknown_name(f"{task.name} device", device, task.devices))
        chosen = _chosen_outputs(task, outputs)
        taken = {name for output in chosen for name in (output, *task.own_sizes(output))}
        levels = {name for index in inputs.stacks.values() for name in index.names}
        if clashes := sorted(taken & {*inputs.sizes, *levels}):
            raise InputError(f"the result needs the name {clashes[0]!r}: rename that dimension")
        plan = cls(task, inputs, chosen, device, threads)
        if inputs.stacks:
            check_stacks(inputs.stacks, plan.coords)
        return plan

    @cached_property
    def sizes(self) -> dict[str, int]:
        return self.inputs.sizes

    @property
    def points(self) -> int:
        return prod(self.sizes.values())

    @cached_property
    def shared_dims(self) -> tuple[str, ...]:
        return tuple(shared_sizes(self.task, self.inputs.variables))

    @property
    def bytes_per_point(self) -> int:
        return sum(
            np.dtype(OUTPUTS[name].dtype).itemsize * prod(self.task.own_sizes(name).values())
            for name in self.outputs
        )

    @property
    def coords(self) -> dict[str, xr.Variable]:
        variables = self.inputs.variables
        numbered = {
            dim: xr.Variable(dim, np.arange(1, size + 1), NUMBERED_DIMS[dim].attrs, fastpath=True)
            for name in self.outputs
            for dim, size in self.task.own_sizes(name).items()
            if dim in NUMBERED_DIMS
        }
        return {**self.inputs.coords, **variables, **self.task.coords(variables), **numbered}

    @property
    def attrs(self) -> dict[str, Any]:
        task = self.task
        model = {} if task.model == PAPERS_MODEL else {"model": task.model.name}
        return {"task": task.name, **model, **task.attrs(), **task.model.conventions}

    @property
    def tallied(self) -> str | None:
        """The output whose categories a run counts."""
        return next((name for name in self.outputs if OUTPUTS[name].categories), None)

    def corrections_since(self, version: int) -> list[str]:
        """What was wrong in that version of these very results."""
        later = (each for each in self.task.history.corrections if each.version > version)
        return [each.what for each in later if each.affects(self.inputs.variables)]

    def output_sizes(self, name: str) -> dict[str, int]:
        return self.sizes | self.task.own_sizes(name)

    def allocate(self, shape: tuple[int, ...]) -> dict[str, NDArray[Any]]:
        return allocate(self.task, self.outputs, shape)

    def compute(self, region: Region, out: Arrays | None = None) -> Arrays:
        """The outputs in `region`, written into `out` (C-contiguous arrays) if that is given."""
        box = self._box(dict(zip(self.sizes, region, strict=True)))
        out = self.allocate(box.shape) if out is None else out
        compute_box(self.task, box, out, self.device)
        return out

    def part(self, region: tuple[slice | NDArray[np.intp], ...]) -> "Plan":
        """The plan of `region` alone, which gives the same values and carries less of each axis.

        An array of indices may stand in place of a slice.
        """
        cuts = dict(zip(self.sizes, region, strict=True))
        variables = {
            name: v.isel(cuts, missing_dims="ignore") if v.ndim else v
            for name, v in self.inputs.variables.items()
        }
        return replace(self, inputs=Inputs(variables))

    def dataset(self, values: Arrays) -> xr.Dataset:
        variables = {
            # Without the fast path xarray imports dask.array.
            name: xr.Variable(
                tuple(self.output_sizes(name)), values[name], OUTPUTS[name].attrs, fastpath=True
            )
            for name in self.outputs
        }
        coords = {name: _indexed(name, coordinate) for name, coordinate in self.coords.items()}
        return with_stacks(xr.Dataset(variables, coords, self.attrs), self.inputs.stacks)

    def _box(self, region: Mapping[str, slice]) -> Box:
        inputs = {name: _cut(v, region) for name, v in self.inputs.variables.items()}
        shape = tuple(len(range(self.sizes[dim])[part]) for dim, part in region.items())
        return Box(inputs, shape)


def allocate(task: Task, outputs: Iterable[str], shape: tuple[int, ...]) -> dict[str, NDArray[Any]]:
    """Unfilled arrays for the outputs of a box of points."""
    return {
        name: np.empty((*shape, *task.own_sizes(name).values()), OUTPUTS[name].dtype)
        for name in outputs
    }


def compute_box(task: Task, box: Box, out: Arrays, device: str = "cpu") -> None:
    """Let the task fill `out`, and refuse to pass on memory that it left as it was."""
    starts = {name: a.reshape(-1)[:1].view(np.uint8) for name, a in out.items() if a.size}
    for start in starts.values():
        start.fill(_UNWRITTEN[0])
    task.compute(box, out, device)
    for name, start in starts.items():
        if _UNWRITTEN.startswith(start.tobytes()):
            raise NotImplementedError(f"{type(task).__name__} declares {name}, but never writes it")


def _chosen_outputs(task: Task, outputs: str | Iterable[str] | None) -> tuple[str, ...]:
    """The wanted outputs, checked, without repeats and in the task's own order."""
    if outputs is None:
        return task.default_outputs
    known, model = task.default_outputs + task.optional_outputs, task.model
    single = isinstance(outputs, str | Mapping) or not isinstance(outputs, Iterable)
    wanted = [outputs] if single else list(outputs)
    for name in wanted:
        if not isinstance(name, str) or name not in known:
            refusal = unknown_name(f"{task.name} output", name, known)
            if model.chosen_by:
                refusal += f". With {model.chosen_by}, the {model.name} model has no others."
            raise InputError(f"{refusal} {model.other_outputs}".rstrip())
    if not wanted:
        raise InputError(f"outputs is empty. The choices are: {', '.join(known)}")
    return tuple(name for name in known if name in wanted)


def _indexed(name: str, coordinate: xr.Variable) -> xr.Variable:
    """To make an index of plain numbers itself, xarray would import Dask."""
    if coordinate.dims != (name,) or coordinate.dtype != np.float64:
        return coordinate
    return xr.Variable(name, pd.Index(coordinate.values), coordinate.attrs, coordinate.encoding)


def _cut(variable: xr.Variable, region: Mapping[str, slice]) -> NDArray[Any]:
    """The variable's part of the region, with a length-1 axis for each dimension it lacks."""
    axes = [variable.dims.index(dim) for dim in region if dim in variable.dims]
    index = tuple(part if dim in variable.dims else None for dim, part in region.items())
    return variable.values.transpose(axes)[(*index, ...)]
