"""What a computation declares. No layer above this one names a task or a model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from math import prod
from typing import Any, ClassVar

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from rfr_sweep.errors import InputError, unknown_name
from rfr_sweep.tasks.inputs import Inputs, read_inputs
from rfr_sweep.text import unquoted
from rfr_sweep.variables import CONVENTIONS, OUTPUTS, Arrays, Domain, Phase, noise_scales

Given = Mapping[str, Any]  # arguments, or a Dataset's coordinates and attributes, by name
Variables = Mapping[str, xr.Variable]

REQUIRED: Any = object()  # the default of an argument that has none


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


PAPERS_MODEL = Model("isotropic")


@dataclass(frozen=True)
class Phases:
    """What it takes to find and show the boundaries between a task's phases."""

    meanings: Mapping[Phase, str]
    # From the inputs and the `order_outputs`: numbers in [0, 1] that jump where the optimum does.
    order_parameters: Callable[[Variables], list[xr.Variable]]
    order_outputs: tuple[str, ...]
    drawn: tuple[str, ...]  # the outputs that get figures, even if they were not stored
    explored: tuple[str, ...]  # and those that the page offers
    sphere_of_moments: str | None = None  # the input with its d, if μ₁ and μ★ are not Gaussian


@dataclass(frozen=True)
class Correction:
    """Results before `version` were wrong, where `affects` holds of a plan's inputs."""

    version: int
    what: str
    affects: Callable[[Variables], bool] = lambda inputs: True


class Task(ABC):
    """One question, answered by one model, with its checked options. Instances pickle."""

    name: ClassVar[str]
    model: ClassVar[Model] = PAPERS_MODEL
    arguments: ClassVar[Given] = {}  # with their defaults, but for outputs, device and threads
    path_arguments: ClassVar[tuple[str, ...]] = ()  # in a spec, relative to its folder
    default_outputs: ClassVar[tuple[str, ...]]
    optional_outputs: ClassVar[tuple[str, ...]] = ()
    # Inputs along which work is shared. Tiles grow along these first.
    shared_axes: ClassVar[tuple[str, ...]] = ()
    phases: ClassVar[Phases | None] = None
    # A faster task of the same inputs and phases, which finds the boundaries in this one's place.
    searched_by: ClassVar[type["Task"] | None] = None
    chooses_by_alpha: ClassVar[bool] = True  # else α only weighs the risks in some outputs
    can_overflow: ClassVar[bool] = True  # its arithmetic is floating point
    devices: ClassVar[tuple[str, ...]] = ("cpu",)
    compiles: ClassVar[bool] = True  # on first use. A run then computes a few points beforehand.
    # Raised whenever a bit of the results changes. A store records each version that wrote to it.
    results_version: ClassVar[int] = 1
    corrections: ClassVar[tuple[Correction, ...]] = ()  # a resume never crosses one
    later_settings: ClassVar[tuple[str, ...]] = ()  # which stores of earlier versions lack

    @classmethod
    def read(cls, given: Given) -> tuple["Task", Inputs]:
        """Check the arguments, which include the defaults. Nothing heavy is computed."""
        return cls(), read_inputs(cls.domains(), **given)

    @classmethod
    def typed(cls, key: str, value: Any) -> Any:
        """An argument that is no axis, from the way in which a spec may spell it."""
        number = unquoted(value)
        is_whole = isinstance(number, float) and number.is_integer() and abs(number) <= 2**53
        return int(number) if is_whole else number

    @classmethod
    def labels(cls, key: str, value: Any) -> NDArray[Any]:
        """What the result's coordinate will hold for the input `key`, given as `value`."""
        return read_inputs(cls.domains(), **{key: value}).variables[key].values

    @classmethod
    def domains(cls) -> Mapping[str, Domain]:
        """Of the inputs whose range differs from the usual one."""
        return {}

    @classmethod
    def restored(cls, dataset: xr.Dataset) -> dict[str, Any]:
        """The arguments of a result that are not simply its coordinates or attributes."""
        return {}

    @classmethod
    def rescaling_axes(cls, given: Given) -> tuple[str, ...]:
        """The inputs that only rescale or shift the outputs, and leave any optimum in place."""
        return () if np.any(given.get("f2", 0)) else noise_scales(given)  # F₂ keeps its size

    @classmethod
    def repeating_axes(cls, given: Given, output: str) -> set[str]:
        """The inputs along which a picture of `output` stays the same, but for its scale."""
        weighs_only = not (cls.chooses_by_alpha or OUTPUTS[output].has_alpha)
        return {*cls.rescaling_axes(given), *(["alpha"] if weighs_only else [])}

    @classmethod
    def alike_values(cls, given: Given) -> dict[str, NDArray[np.bool_]]:
        """Values of an input that all give the same phases and risks."""
        return {}

    @classmethod
    def undefined_at(cls, given: Given) -> xr.Variable | bool:
        """Where NaN is the result of every output."""
        return False

    @abstractmethod
    def compute(self, box: Box, out: Arrays, device: str) -> None:
        """Fill `out`: a C-contiguous array of the box's shape for each wanted output.

        A point's result does not depend on the box that it comes in. Safe in threads.
        """

    def settings(self) -> dict[str, Any]:
        """The options that decide the results, as JSON values. A resume compares them."""
        return {}

    def attrs(self) -> dict[str, Any]:
        """Attributes of the Dataset."""
        return {}

    def recorded(self, inputs: Variables) -> dict[str, Any]:
        """Arguments that are no axes, as data that a spec reads back as the same."""
        return self.attrs()

    def coords(self, inputs: Variables) -> dict[str, xr.Variable]:
        """Coordinates beside the inputs' own, or in place of them."""
        return {}

    def own_sizes(self, output: str) -> dict[str, int]:
        """The trailing dimensions that `output` has beyond the lattice's."""
        return {}

    def seconds_per_point(self, inputs: Variables) -> float:
        """A rough, machine-independent cost. It sizes tiles, so it is fixed for given inputs."""
        return 1e-7

    def shared_sizes(self, inputs: Variables) -> dict[str, int]:
        """The dimensions along which only the `shared_axes` vary."""
        own = {dim for name, v in inputs.items() if name not in self.shared_axes for dim in v.dims}
        return {dim: size for dim, size in Inputs(inputs).sizes.items() if dim not in own}

    def sharing(self, inputs: Variables) -> int:
        """How many points share the work of one curve, or of one trained model."""
        return prod(self.shared_sizes(inputs).values())

    def scratch_bytes(self, inputs: Variables) -> int:
        """The memory that one box needs beside its outputs."""
        return 0

    def advice(self, inputs: Variables) -> list[str]:
        """What to tell a user before a long run, such as an axis that changes nothing."""
        return []

    def caveats(self, inputs: Variables) -> list[str]:
        """Why the results may not hold at these inputs. Calls warn of each, and runs note it."""
        return []

    def choose_outputs(self, outputs: str | Iterable[str] | None) -> tuple[str, ...]:
        """The wanted outputs, checked, without repeats and in the task's own order."""
        if outputs is None:
            return self.default_outputs
        known = self.default_outputs + self.optional_outputs
        single = isinstance(outputs, str | Mapping) or not isinstance(outputs, Iterable)
        wanted = [outputs] if single else list(outputs)
        for name in wanted:
            if not isinstance(name, str) or name not in known:
                refusal = unknown_name(f"{self.name} output", name, known)
                if self.model.chosen_by:
                    refusal += (
                        f". With {self.model.chosen_by}, the {self.model.name} model has no others."
                    )
                raise InputError(refusal)
        if not wanted:
            raise InputError(f"outputs is empty. The choices are: {', '.join(known)}")
        return tuple(name for name in known if name in wanted)
