"""What `evaluate` and `tune_ridge` have in common across the models."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.models.isotropic.ridgeless import at_threshold
from rfr_sweep.tasks.axes import Activations
from rfr_sweep.tasks.inputs import Given, Variables
from rfr_sweep.tasks.task import Box, Names, Task
from rfr_sweep.tasks.traits import Traits
from rfr_sweep.theory.spectral.state import Blocks
from rfr_sweep.variables import DIMENSIONS, SETTING_AXES, Arrays, Domain, Floats, psi1_of

Lists = tuple[list[Blocks], NDArray[Any]]  # and which of them each point has

RIDGES = Domain(0, with_low=True, with_high=True)  # ∞ is an answer of tune_ridge

AT_GIVEN_RIDGES = Traits(at_threshold, chooses_by_alpha=False)
AT_BEST_RIDGE = Traits(at_threshold)
TUNED_OUTPUTS = ("best_lam", "objective", "test_error", "sensitivity")


def without_ridge(arguments: Given) -> Given:
    """The arguments of `tune_ridge`, from those of `evaluate`."""
    return {key: default for key, default in arguments.items() if key != "lam"}


def untuned_outputs(evaluating: type[Task]) -> tuple[str, ...]:
    """The optional outputs of `tune_ridge`: all the other outputs of `evaluate`."""
    outputs = evaluating.default_outputs + evaluating.optional_outputs
    return tuple(name for name in outputs if name not in TUNED_OUTPUTS)


def fill_tuned(
    lam: Floats,
    assess: Callable[[Arrays, Arrays], None],
    inputs: Arrays,
    out: Arrays,
    has_threshold: Any = True,
) -> None:
    """Fill `best_lam` with `lam`, and let `assess` fill the other outputs at that ridge.

    At ψ₁ = ψ₂ the best ridge can be the limit λ → 0, which λ = 0 itself leaves undefined wherever
    `has_threshold`. The least positive number stands in for it.
    """
    if "best_lam" in out:
        out["best_lam"][...] = lam
    if rest := {name: array for name, array in out.items() if name != "best_lam"}:
        only_a_limit = (lam == 0) & (psi1_of(inputs) == inputs["psi2"]) & has_threshold
        assess({**inputs, "lam": np.where(only_a_limit, np.finfo(float).tiny, lam)}, rest)


@dataclass(frozen=True)
class BlockRisks(Task):
    """The risks in a model that lists an activation's blocks. Without `lam`, it tunes the ridge."""

    activations: Activations

    name = "evaluate"
    domains: ClassVar = {"lam": RIDGES, "d": DIMENSIONS}
    default_outputs: ClassVar[Names] = (
        "objective",
        "test_error",
        "sensitivity",
        "train_error",
        "weight_norm",
    )
    optional_outputs: ClassVar[Names] = ("bias", "variance_term", "t")
    shared_axes = SETTING_AXES
    traits = AT_GIVEN_RIDGES

    @abstractmethod
    def lists(self, inputs: Arrays) -> Lists:
        """The blocks of the points' activations."""

    def compute(self, box: Box, out: Arrays, device: str) -> None:
        if "lam" in box.inputs:
            self.assess(box.inputs, out)
        else:
            fill_tuned(self.best_ridge(box.inputs), self.assess, box.inputs, out)

    def assess(self, inputs: Arrays, out: Arrays) -> None:
        from rfr_sweep.kernels.spectral.evaluate import fill_risks

        fill_risks(*self.lists(inputs), inputs, out)

    def best_ridge(self, inputs: Arrays) -> Floats:
        from rfr_sweep.kernels.spectral.optimum import best_ridge

        return best_ridge(*self.lists({**inputs, "lam": np.zeros(())}), inputs)

    def seconds_per_point(self, inputs: Variables) -> float:
        """In tuning, each share of the quadratic part has a curve of its own."""
        return 2e-8 if "lam" in inputs else 2e-5 if "f2" in inputs else 2e-6
