"""The isotropic model's optimum, proved one point at a time."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from rfr_sweep.errors import InputError, install_hint
from rfr_sweep.models.isotropic.optimum import PHASES, Optimize
from rfr_sweep.tasks.inputs import Given, Inputs, Variables
from rfr_sweep.tasks.task import Box, Task
from rfr_sweep.tasks.variance import Variance
from rfr_sweep.variables import Arrays, psi1_of


@dataclass(frozen=True)
class Certify(Task):
    variance: Variance

    name = "certify"
    can_overflow = False
    compiles = False
    arguments: ClassVar[Given] = Optimize.arguments
    default_outputs = ("phase", "proved", "objective_low", "objective_high", "t", "margin")
    phases = replace(
        PHASES,
        drawn=("phase", "objective_high", "proved", "margin"),
        explored=default_outputs,
        searched_by=Optimize,
    )
    traits = Optimize.traits

    @classmethod
    def read(cls, given: Given) -> tuple[Self, Inputs]:
        _prover()  # says at once if its library is missing
        return super().read(given)

    def compute(self, box: Box, out: Arrays, device: str) -> None:
        # A ratio stands for the float ψ₁ that `optimize` takes it for.
        inputs = {**self.variance.among(box.inputs), "psi1": psi1_of(box.inputs)}
        columns = {name: np.broadcast_to(array, box.shape) for name, array in inputs.items()}
        prove = _prover()
        for index in np.ndindex(box.shape):
            verdict = prove({name: float(column[index]) for name, column in columns.items()})
            for name, array in out.items():
                array[index] = getattr(verdict, name)

    def seconds_per_point(self, inputs: Variables) -> float:
        return 2e-3

    def advice(self, inputs: Variables) -> list[str]:
        return [
            "Proofs take turns within a process, so more threads are no faster. To use many "
            "cores, start one process a core with --part K/N --workers 1, or use a Dask cluster "
            "with one thread a worker."
        ]


def _prover() -> Callable[..., Any]:
    try:
        from rfr_sweep.proof.verdict import prove
    except ImportError as error:
        raise InputError(
            f"certify needs python-flint ({error}): {install_hint('certify')}"
        ) from None
    return prove
