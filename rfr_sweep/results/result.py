"""A Dataset that is tied to its task. Whatever searches or draws a result takes one of these."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from rfr_sweep.errors import InputError, unknown_name
from rfr_sweep.results.axes import LOG_ATTRIBUTE, Axis, is_logarithmic, is_numeric
from rfr_sweep.results.lattice import Picks, names, own_dims, sizes
from rfr_sweep.results.origin import Origin, origin_of
from rfr_sweep.results.reading import Track, read, silently
from rfr_sweep.tasks.task import Phases
from rfr_sweep.text import standard_name
from rfr_sweep.variables import INPUTS, OUTPUTS, OWN_DIMS, Arrays, Floats, Phase


@dataclass(frozen=True, eq=False)
class Result:
    """Cells of a lattice, in memory or in a store. `prepared` makes one from a user's Dataset.

    Every part of it shares its `origin`, so the task is rebuilt only once.
    """

    origin: Origin
    dataset: xr.Dataset

    def holding(self, dataset: xr.Dataset) -> "Result":
        """The same task, with a Dataset that was derived from this one's."""
        return Result(self.origin, dataset)

    def isel(self, picks: Mapping[str, Any]) -> "Result":
        return self.holding(self.dataset.isel(picks))

    def read(self, picks: Picks, wanted: Iterable[str] = (), track: Track = silently) -> "Result":
        """The picked cells of the `evidence` for the `wanted` outputs, in memory."""
        return self.holding(read(self.evidence(wanted), picks, track))

    def evidence(self, wanted: Iterable[str] = ()) -> xr.Dataset:
        """The stored outputs among `wanted`, and those that tell which cells are computed."""
        witnesses = self.regime_outputs if "phase" in self.names else self.names
        return self.dataset[[name for name in self.names if name in (*wanted, *witnesses)]]

    def with_axes(self, wanted: Iterable[str]) -> "Result":
        """With each fixed input among `wanted` as an axis of length 1."""
        return self.holding(self.dataset.expand_dims([n for n in wanted if n not in self.sizes]))

    @cached_property
    def names(self) -> list[str]:
        return names(self.dataset)

    @cached_property
    def sizes(self) -> dict[str, int]:
        return sizes(self.dataset)

    @cached_property
    def own_dims(self) -> set[str]:
        return own_dims(self.dataset)

    def foreign_dims(self, output: str) -> set[str]:
        """The dimensions that only other outputs have."""
        return self.own_dims - {OUTPUTS[output].own_dim}

    def axis(self, name: str) -> Axis:
        return Axis.of(self.dataset[name])

    def axis_name(self, typed: str) -> str:
        """The dataset's own name for an axis, or for a fixed input."""
        choices = list(dict.fromkeys([*self.sizes, *self.fixed_inputs]))
        if (name := _given_as(self, typed)) not in choices:
            raise InputError(unknown_name("axis", name, choices))
        return name

    @cached_property
    def inputs(self) -> dict[str, xr.Variable]:
        coords = self.dataset.coords
        return {name: coords.variables[name] for name in self.origin.inputs if name in coords}

    @property
    def given(self) -> dict[str, Any]:
        """The task's arguments: those that are attributes, and the inputs."""
        return self.origin.options | self.inputs

    @property
    def fixed_inputs(self) -> list[str]:
        return [name for name, variable in self.inputs.items() if variable.size == 1]

    def flat_inputs(self, leaving_out: Sequence[str]) -> dict[str, NDArray[Any]]:
        """Each other input: one value, or a flat array over the dimensions that remain."""
        rest = {dim: size for dim, size in self.sizes.items() if dim not in leaving_out}
        return {
            name: variable.set_dims(rest).values.ravel() if variable.ndim else variable.values
            for name, variable in self.inputs.items()
            if name not in leaving_out
        }

    @property
    def rescaling_axes(self) -> set[str]:
        """The axes that only rescale or shift the outputs, and leave any optimum in place."""
        return set(self.origin.kind.traits.rescaling_axes(self.given))

    def repeating_axes(self, output: str) -> set[str]:
        """The axes along which `output` stays the same, or is only rescaled or shifted."""
        along_inputs = self.origin.kind.traits.repeating_axes(self.given, output)
        return along_inputs | self.foreign_dims(output)

    @property
    def phases(self) -> Phases | None:
        return self.origin.kind.phases

    def require_phases(self) -> Phases:
        if self.phases is None:
            raise InputError(f"phases come from an optimum, not {self.origin.kind.name!r}")
        return self.phases

    def varies_alone(self, dim: str) -> bool:
        """Whether `dim` is an input, and the only one that changes along it."""
        return [name for name, variable in self.inputs.items() if dim in variable.dims] == [dim]

    def crossable(self, axes: Iterable[str]) -> list[str]:
        """Those of `axes` along which there are phases to cross, and one real input varies."""
        alone = filter(self.varies_alone, axes if self.phases else ())
        return [name for name in alone if not INPUTS[name].domain.whole]

    def solved(self, outputs: Iterable[str]) -> dict[str, xr.Variable]:
        """The outputs in these very cells, computed afresh."""
        return self.origin.solve(self.inputs, outputs)

    @cached_property
    def seconds_per_state(self) -> float:
        """What one point of `states_at` costs, by the task's own estimate."""
        return self.origin.searcher.seconds_per_point(self.inputs)

    def states_at(self, points: Arrays) -> Floats:
        """The optimum at scattered points, whose inputs are numbers or arrays of one length.

        The first axis has the regime, then the task's order parameters. The second has the points.
        """
        return self._states(self.origin.searcher.solve_scattered(points, self._state_outputs))

    def states_along(self, name: str, values: Floats) -> Floats:
        """The optimum on this lattice, with other `values` for the axis `name`, which goes last."""
        across = {dim: size for dim, size in self.sizes.items() if dim != name}
        # Numbers for names, since an order parameter's own dimension may have that of a user's.
        dims = {dim: str(at) for at, dim in enumerate([*across, name])}
        points = {
            key: xr.Variable([dims[str(dim)] for dim in variable.dims], variable.values)
            for key, variable in (self.inputs | {name: xr.Variable(name, values)}).items()
        }
        found = points | self.origin.searcher.solve(points, self._state_outputs)
        arrays = {
            key: variable.set_dims([*dims.values(), *OWN_DIMS & {*variable.dims}]).values
            for key, variable in found.items()
        }
        states = self._states(arrays)
        return np.broadcast_to(states, (len(states), *across.values(), values.size))

    def objective_at(self, points: Arrays) -> Floats:
        return self.origin.searcher.solve_scattered(points, ["objective"])["objective"]

    @cached_property
    def regime_outputs(self) -> list[str]:
        """The phase, and then the task's label if it has one."""
        return ["phase", *filter(None, [self.require_phases().label])]

    @cached_property
    def _state_outputs(self) -> list[str]:
        return [*self.regime_outputs, *self.require_phases().order_outputs]

    def _states(self, found: Arrays) -> Floats:
        parts = self.require_phases().order_parameters(found)
        states = np.empty((1 + len(parts), *found["phase"].shape))
        for at, part in enumerate([regime_of(*map(found.get, self.regime_outputs)), *parts]):
            states[at] = part
        return states


def regime_of(phase: Any, label: Any = None) -> Any:
    """A phase and its label as one number, which changes across a boundary.

    Where there is no label, as in an undefined cell, that number is the phase.
    """
    if label is None:
        return phase
    has_label = (phase != Phase.NOT_COMPUTED) & (phase != Phase.UNDEFINED)
    return phase + len(Phase) * (has_label * label).astype(np.int16)


def phase_and_label(regime: Any) -> tuple[Any, Any]:
    return regime % len(Phase), regime // len(Phase)


def prepared(dataset: xr.Dataset, axes: Iterable[str | None] = ()) -> Result:
    """The known outputs on ascending, labelled axes. Nothing is read but the coordinates.

    An input among `axes` that lies along a dimension of another name takes that dimension's place.
    """
    origin = origin_of(dataset)
    origin.require_labels()
    stacked = [dim for dim in dataset.dims if isinstance(dataset.indexes.get(dim), pd.MultiIndex)]
    dataset = dataset[_drawable(dataset)].reset_index(stacked)
    dataset.attrs = {key: value for key, value in dataset.attrs.items() if key not in origin.inputs}
    dataset = dataset.assign_coords({n: c.variable.load() for n, c in dataset.coords.items()})
    for name in filter(None, axes):
        dataset = _indexed_by(Result(origin, dataset), name)
    for dim in sizes(dataset):
        dataset = _ascending(dataset, dim)
    return Result(origin.narrowed_to(dataset), dataset)


def _ascending(dataset: xr.Dataset, dim: str) -> xr.Dataset:
    if (size := dataset.sizes[dim]) == 0:
        raise InputError(f"the {dim} axis is empty")
    if dim not in dataset.coords:
        dataset = dataset.assign_coords({dim: np.arange(size)})
    if not is_numeric(dataset[dim]):
        return dataset
    values, first = np.unique(dataset[dim].values, return_index=True)
    if not np.array_equal(first, np.arange(size)):
        dataset = dataset.isel({dim: first})
    # Decided here, on the whole axis, so that thinning cannot change the scale.
    marked = dataset[dim].assign_attrs({LOG_ATTRIBUTE: is_logarithmic(values)})
    return dataset.assign_coords({dim: marked.variable})


def _given_as(result: Result, typed: str) -> str:
    """A name in any spelling. A lattice that gives its width as `ratio` takes that for psi1."""
    name = standard_name(typed, [*result.sizes, *result.inputs, "psi1"]) or typed
    return "ratio" if name == "psi1" and "ratio" in result.inputs else name


def _indexed_by(result: Result, typed: str) -> xr.Dataset:
    name, given = _given_as(result, typed), result.inputs
    if name not in given or name in result.sizes or given[name].ndim == 0:
        return result.dataset
    dims = given[name].dims
    together = [key for key, variable in given.items() if set(variable.dims) & set(dims)]
    if len(dims) > 1 or len(together) > 1:
        raise InputError(
            f"{name} cannot be an axis: it needs one dimension to itself, but along "
            f"{', '.join(map(str, dims))} the dataset varies {', '.join(together)}"
        )
    return result.dataset.swap_dims({dims[0]: name})


def _drawable(dataset: xr.Dataset) -> list[str]:
    """The outputs that share their dimensions. One with a dimension more, `root`, is left out."""
    known = [name for name in OUTPUTS if name in dataset.data_vars]
    if not known:
        raise InputError("the dataset holds none of rfr_sweep's outputs")
    fewest = min(dataset[name].ndim for name in known)
    return [name for name in known if dataset[name].ndim == fewest]
