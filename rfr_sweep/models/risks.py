"""`evaluate` and `tune_ridge`, for any model that can list an activation's blocks."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.tasks.activation_axis import RIDGES, ActivationTask
from rfr_sweep.tasks.task import Box, Variables
from rfr_sweep.theory.spectral.state import Blocks
from rfr_sweep.variables import SETTING_AXES, Arrays, Domain, psi1_of

Lists = tuple[list[Blocks], NDArray[Any]]  # and which of them each point has

DIMENSIONS = Domain(3, 1e9, with_low=True, with_high=True, whole=True)
RISKS = ("objective", "test_error", "sensitivity", "train_error", "weight_norm")
OF_THE_STATE = ("bias", "variance_term", "t")


@dataclass(frozen=True)
class Evaluating(ActivationTask):
    name = "evaluate"
    default_outputs: ClassVar[tuple[str, ...]] = RISKS
    optional_outputs: ClassVar[tuple[str, ...]] = OF_THE_STATE
    shared_axes = SETTING_AXES
    chooses_by_alpha = False

    @abstractmethod
    def lists(self, inputs: Arrays) -> Lists:
        """The blocks of the points' activations."""

    @classmethod
    def domains(cls) -> Mapping[str, Domain]:
        return {"lam": RIDGES, "d": DIMENSIONS}

    def seconds_per_point(self, inputs: Variables) -> float:
        return 2e-8

    def compute(self, box: Box, out: Arrays, device: str) -> None:
        self.assess(box.inputs, out)

    def assess(self, inputs: Arrays, out: Arrays) -> None:
        from rfr_sweep.kernels.spectral.evaluate import fill_risks

        fill_risks(*self.lists(inputs), inputs, out)


@dataclass(frozen=True)
class Tuning(Evaluating):
    name = "tune_ridge"
    default_outputs = ("best_lam", *RISKS[:3])
    optional_outputs: ClassVar[tuple[str, ...]] = (*RISKS[3:], *OF_THE_STATE)
    chooses_by_alpha = True

    def seconds_per_point(self, inputs: Variables) -> float:
        """Each share of the quadratic part has a curve of its own."""
        return 2e-5 if "f2" in inputs else 2e-6

    def compute(self, box: Box, out: Arrays, device: str) -> None:
        from rfr_sweep.kernels.spectral.optimum import best_ridge

        inputs = box.inputs
        lam = best_ridge(*self.lists({**inputs, "lam": np.zeros(())}), inputs)
        if "best_lam" in out:
            out["best_lam"][...] = lam
        if rest := {name: array for name, array in out.items() if name != "best_lam"}:
            # At ψ₁ = ψ₂ the best ridge can be the limit λ → 0, which λ = 0 leaves undefined.
            only_a_limit = (lam == 0) & (psi1_of(inputs) == inputs["psi2"])
            self.assess({**inputs, "lam": np.where(only_a_limit, np.finfo(float).tiny, lam)}, rest)
