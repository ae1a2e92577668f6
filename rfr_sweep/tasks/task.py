"""What a computation declares. No layer above the api names a task or a model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from inspect import isclass
from math import prod
from typing import Any, ClassVar, Self

import xarray as xr

from rfr_sweep.tasks.inputs import Given, Inputs, Variables, read_inputs
from rfr_sweep.tasks.traits import Traits
from rfr_sweep.variables import CONVENTIONS, Arrays, Domain, Floats, Phase

REQUIRED: Any = object()  # the default of an argument that has none

Names = tuple[str, ...]
Slack = float | Floats


@dataclass(frozen=True)
class Box:
    """A box of points. Each input has one axis a dimension, of length 1 where it is constant."""

    inputs: Arrays
    shape: tuple[int, ...]


@dataclass(frozen=True)
class Model:
    """Assumptions about the inputs and the target. It has a Task for each question it answers."""

    name: str
    chosen_by: str | None = None  # the argument that asks for it
    conventions: Mapping[str, str] = field(default_factory=CONVENTIONS.copy, compare=False)
    other_outputs: str = ""  # a sentence on where to get the outputs that this model lacks


PAPERS_MODEL = Model("isotropic")


@dataclass(frozen=True)
class Phases:
    """What it takes to find and show the boundaries between a task's phases."""

    meanings: Mapping[Phase, str]
    # From the inputs and the `order_outputs`: numbers in [0, 1] that jump where the optimum does.
    order_parameters: Callable[[Arrays], list[Floats]]
    order_outputs: Names
    drawn: Names  # the outputs that get figures, even if they were not stored
    explored: Names  # and those that the page offers
    sphere_of_moments: str | None = None  # the input with its d, if μ₁ and μ★ are not Gaussian
    # An output of whole numbers from 1, such as a degree, whose changes are boundaries too.
    label: str | None = None
    # A faster task of the same inputs and phases, which finds the boundaries in this one's place.
    searched_by: type["Task"] | None = None


@dataclass(frozen=True)
class Realisation:
    """How a task's optimum becomes an activation."""

    outputs: Names  # that describe the optimum. An infinite one shows that it is only a limit.
    # From the inputs and those outputs: finite moments along a last axis. They are μ₁ and μ★, or
    # with a `sphere_of_moments` those of each degree from 1 up. Where the optimum is a limit, they
    # approach it as the second argument, the slack, falls to 0. That is a number, or one a moment.
    moments: Callable[[Arrays, Slack], Floats]


@dataclass(frozen=True)
class Correction:
    """Results before `version` were wrong, where `affects` holds of a plan's inputs."""

    version: int
    what: str
    affects: Callable[[Variables], bool] = lambda inputs: True


@dataclass(frozen=True)
class History:
    """What a resume must know of the results that earlier releases stored."""

    version: int = 1  # raised whenever a bit of the results changes
    corrections: tuple[Correction, ...] = ()  # a resume never crosses one
    later_settings: Names = ()  # the keys of `settings` that earlier stores lack


class Part:
    """An argument that several tasks take and that is more than numbers, such as `activation`.

    A task has its parts as fields. Each adds its share to the task's method of the same name.
    """

    @classmethod
    def take(cls, given: Given) -> tuple[Self, Given]:
        """The part, and the arguments with its own removed or turned into numbers."""
        raise NotImplementedError(f"a task with a {cls.__name__} needs a `read` of its own")

    def attrs(self) -> dict[str, Any]:
        return {}

    def coords(self, inputs: Variables) -> dict[str, xr.Variable]:
        return {}

    def settings(self) -> dict[str, Any]:
        return {}

    def recorded(self, inputs: Variables) -> dict[str, Any]:
        return {}

    @classmethod
    def restored(cls, dataset: xr.Dataset) -> dict[str, Any]:
        return {}


@dataclass(frozen=True)
class Task(ABC):
    """One question, answered by one model. Its fields are its checked options, and it pickles."""

    name: ClassVar[str]
    model: ClassVar[Model] = PAPERS_MODEL

    # For planning a call.

    arguments: ClassVar[Given] = {}  # with their defaults, but for outputs, device and threads
    domains: ClassVar[Mapping[str, Domain]] = {}  # of the inputs whose range is not the usual one
    default_outputs: ClassVar[Names]
    optional_outputs: ClassVar[Names] = ()
    devices: ClassVar[Names] = ("cpu",)
    can_overflow: ClassVar[bool] = True  # its arithmetic is floating point

    @classmethod
    def read(cls, given: Given) -> tuple[Self, Inputs]:
        """Check the arguments, which include the defaults. Nothing heavy is computed."""
        parts = {}
        for name, kind in part_kinds(cls).items():
            parts[name], given = kind.take(given)
        return cls(**parts), read_inputs(cls.domains, **given)

    def caveats(self, inputs: Variables) -> list[str]:
        """Why the results may not hold at these inputs. Calls warn of each, and runs note it."""
        return []

    def advice(self, inputs: Variables) -> list[str]:
        """What to tell a user before a long run, such as an axis that changes nothing."""
        return []

    # For making the result.

    @abstractmethod
    def compute(self, box: Box, out: Arrays, device: str) -> None:
        """Fill `out`: a C-contiguous array of the box's shape for each wanted output.

        A point's result does not depend on the box that it comes in. Safe in threads.
        """

    def own_sizes(self, output: str) -> dict[str, int]:
        """The trailing dimensions that `output` has beyond the lattice's."""
        return {}

    def attrs(self) -> dict[str, Any]:
        """Attributes of the Dataset."""
        return _merged(part.attrs() for part in _parts(self))

    def coords(self, inputs: Variables) -> dict[str, xr.Variable]:
        """Coordinates beside the inputs' own, or in place of them."""
        return _merged(part.coords(inputs) for part in _parts(self))

    # For finding boundaries.

    def singular_widths(self, setting: Arrays) -> list[float]:
        """The ψ₁ at which blocks of modes just fit, given one value of each input that matters."""
        return []

    # For cutting a lattice into boxes and tiles.

    shared_axes: ClassVar[Names] = ()  # work is shared along these, so tiles span them
    separate_axes: ClassVar[Names] = ()  # each value takes a kernel call, so a box has few of them
    compiles: ClassVar[bool] = True  # on first use. A run then computes a few points beforehand.

    def seconds_per_point(self, inputs: Variables) -> float:
        """A rough, machine-independent cost. It sizes tiles, so it is fixed for given inputs."""
        return 1e-7

    def scratch_bytes(self, inputs: Variables) -> int:
        """The memory that one box needs beside its outputs."""
        return 0

    # For a store.

    history: ClassVar[History] = History()

    def settings(self) -> dict[str, Any]:
        """The options that decide the results, as JSON values. A resume compares them."""
        return _merged(part.settings() for part in _parts(self))

    def recorded(self, inputs: Variables) -> dict[str, Any]:
        """Arguments that are no numeric axes, as data that a spec reads back as the same."""
        return self.attrs() | _merged(part.recorded(inputs) for part in _parts(self))

    # For reading a result.

    phases: ClassVar[Phases | None] = None
    realisation: ClassVar[Realisation | None] = None
    traits: ClassVar[Traits] = Traits()

    @classmethod
    def restored(cls, dataset: xr.Dataset) -> dict[str, Any]:
        """The arguments of a result that are not simply its coordinates or attributes."""
        return _merged(kind.restored(dataset) for kind in part_kinds(cls).values())

    def closed_axes(self) -> Names:
        """The inputs that can be solved again only at the values that the result has."""
        return ()

    def following(self, inputs: Variables) -> Self:
        """The task for further calls beside a lattice of these inputs. It gives the same bits."""
        return self


def part_kinds(kind: type[Task]) -> dict[str, type[Part]]:
    """The classes of a task's parts, by the name of the field."""
    return {f.name: f.type for f in fields(kind) if isclass(f.type) and issubclass(f.type, Part)}


def shared_sizes(task: Task, inputs: Variables) -> dict[str, int]:
    """The dimensions along which only the task's `shared_axes` vary."""
    own = {dim for name, v in inputs.items() if name not in task.shared_axes for dim in v.dims}
    return {dim: size for dim, size in Inputs(inputs).sizes.items() if dim not in own}


def sharing(task: Task, inputs: Variables) -> int:
    """How many points share the work of one curve, or of one trained model."""
    return prod(shared_sizes(task, inputs).values())


def _parts(task: Task) -> list[Part]:
    return [getattr(task, name) for name in part_kinds(type(task))]


def _merged(tables: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    return {key: value for table in tables for key, value in table.items()}
