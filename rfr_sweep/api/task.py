"""What a computation declares, so that memory and the engine can both run it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import xarray as xr

from rfr_sweep.errors import InputError, unknown_name
from rfr_sweep.variables import Arrays


@dataclass(frozen=True)
class Block:
    """A box of points. Each input has one axis a dimension, of length 1 where it is constant."""

    inputs: Arrays
    shape: tuple[int, ...]


class Task(ABC):
    """One kind of computation, with its checked options. Instances pickle."""

    name: ClassVar[str]
    default_outputs: ClassVar[tuple[str, ...]]
    optional_outputs: ClassVar[tuple[str, ...]] = ()
    # Inputs along which work is shared. Tiles grow along these first.
    shared_axes: ClassVar[tuple[str, ...]] = ()
    # Raised whenever results change, so that a resume never mixes old and new numbers.
    results_version: ClassVar[int] = 1
    devices: ClassVar[tuple[str, ...]] = ("cpu",)

    @abstractmethod
    def compute(self, block: Block, out: Arrays, device: str) -> None:
        """Fill `out`: a C-contiguous array of the block's shape for each wanted output.

        A point's result does not depend on the block that it comes in. Safe in threads.
        """

    def settings(self) -> dict[str, Any]:
        """The options that decide the results, as JSON values. A resume compares them."""
        return {}

    def attrs(self) -> dict[str, Any]:
        """Attributes of the Dataset."""
        return {}

    def coords(self, inputs: Mapping[str, xr.Variable]) -> dict[str, xr.Variable]:
        """Coordinates beside the inputs' own, or in place of them."""
        return {}

    def own_sizes(self, output: str) -> dict[str, int]:
        """The trailing dimensions that `output` has beyond the lattice's."""
        return {}

    def seconds_per_point(self, inputs: Mapping[str, xr.Variable]) -> float:
        """A rough, machine-independent cost. It sizes tiles, so it is fixed for given inputs."""
        return 1e-7

    def scratch_bytes(self, inputs: Mapping[str, xr.Variable]) -> int:
        """The memory that one block needs beside its outputs."""
        return 0

    def advice(self, inputs: Mapping[str, xr.Variable]) -> list[str]:
        """What to tell a user before a long run, such as an axis that changes nothing."""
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
                raise InputError(unknown_name(f"{self.name} output", name, known))
        if not wanted:
            raise InputError(f"outputs is empty. The choices are: {', '.join(known)}")
        return tuple(name for name in known if name in wanted)
