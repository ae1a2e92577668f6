"""The sphere at finite d, with a quadratic part in the target that can be learned."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self, TypeVar

import numpy as np

from rfr_sweep.errors import InputError
from rfr_sweep.models.isotropic.base import POINT
from rfr_sweep.models.learnable import learnable_cubic, learnable_f_star
from rfr_sweep.models.risks import (
    AT_BEST_RIDGE,
    TUNED_OUTPUTS,
    BlockRisks,
    Lists,
    untuned_outputs,
    without_ridge,
)
from rfr_sweep.models.sphere.harmonics import DEGREES, Harmonics, Truncation, block_sizes
from rfr_sweep.models.sphere.quadratic import fill_best_quadratic, least_psi, place_in_polygon
from rfr_sweep.models.sphere.realising import BEST_QUADRATIC
from rfr_sweep.tasks.inputs import Given, Inputs, Variables
from rfr_sweep.tasks.labelled import groups
from rfr_sweep.tasks.task import REQUIRED, Box, Model, Names, Phases, Task, sharing
from rfr_sweep.tasks.traits import is_free
from rfr_sweep.tasks.variance import Variance
from rfr_sweep.theory.spectral.state import Blocks
from rfr_sweep.variables import (
    CONVENTIONS,
    DIMENSIONS,
    SETTING_AXES,
    Arrays,
    Phase,
    psi1_of,
)

T = TypeVar("T")

SPHERE = Model(
    "sphere",
    "d",
    {key: CONVENTIONS[key] for key in ("ridge_convention", "sensitivity_convention")}
    | {
        "sphere_convention": (
            "The risks are a deterministic equivalent at finite d. f2 is the root mean square of "
            "the target's quadratic part, and f_star that of degrees too high to learn. The "
            "optimum's mu1 and mu_star are its moments of degree 1 and 2 on the sphere."
        )
    },
)
_OWN: Given = {"d": REQUIRED, "f2": None}
_LOOSEST_BOUND = 1e-4  # on a dropped tₖ, that passes without a word
_ONLY_QUADRATICS = (
    "For α > 0 (alpha), the optimum at finite d is the best quadratic activation. Higher degrees "
    "can lower the sensitivity further, so another may do better: compare it with tune_ridge."
)


@dataclass(frozen=True)
class EvaluateOnSphere(BlockRisks):
    model = SPHERE
    arguments: ClassVar[Given] = {"activation": REQUIRED, **POINT, **_OWN}
    optional_outputs: ClassVar[Names] = (*BlockRisks.optional_outputs, "t2")
    separate_axes: ClassVar[Names] = ("activation", "d")

    @classmethod
    def read(cls, given: Given) -> tuple[Self, Inputs]:
        task, inputs = super().read(given)
        task.activations.require_functions()
        return task, inputs

    def lists(self, inputs: Arrays) -> Lists:
        keys = [inputs[name] for name in self.separate_axes]
        psi, lam, *_ = np.broadcast_arrays(least_psi(inputs), inputs["lam"], *keys)
        lists: list[Blocks] = []
        which = np.empty(psi.shape, np.int64)
        for (index, d, *chosen), points in groups(keys, psi.shape):
            harmonics = self._harmonics_of(index, d)
            for level, served in harmonics.assigned(psi.flat[points], lam.flat[points]):
                which.flat[points[served]] = len(lists)
                lists.append(self.blocks(level, d, *chosen))
        return lists, which

    def blocks(self, level: Truncation, d: int, *chosen: int) -> Blocks:
        """`chosen` has the values of any further `separate_axes`."""
        return level.blocks

    def caveats(self, inputs: Variables) -> list[str]:
        psi1, psi2 = (v.values[v.values < np.inf] for v in (psi1_of(inputs), inputs["psi2"]))
        finite = np.append(psi1, psi2).max(initial=0)
        psi = np.array(min(finite, float(psi1_of(inputs).max()), float(inputs["psi2"].max())))
        lam = inputs["lam"].values.min() if "lam" in inputs else 0.0
        d = int(inputs["d"].min())
        return [
            f"At d = {d}, degrees above {DEGREES[-1]} of {activation.name} "
            f"may be fitted by a share of more than {_LOOSEST_BOUND:g}, which the risks leave out. "
            "A larger ridge, or a smaller psi1 or psi2, avoids that."
            for index, activation in enumerate(self.activations)
            for level, _ in self._harmonics_of(index, d).assigned(psi, lam)
            if not level.suffices(psi, lam, _LOOSEST_BOUND)
        ] + learnable_f_star(inputs, self.activations)

    @cached_property
    def _harmonics(self) -> dict[tuple[int, int], Harmonics]:
        return {}

    def _harmonics_of(self, index: int, d: int) -> Harmonics:
        fresh = Harmonics(self.activations[index].realisation, d)
        return self._harmonics.setdefault((index, d), fresh)


@dataclass(frozen=True)
class TuneOnSphere(EvaluateOnSphere):
    name = "tune_ridge"
    arguments = without_ridge(EvaluateOnSphere.arguments)
    default_outputs = TUNED_OUTPUTS
    optional_outputs = untuned_outputs(EvaluateOnSphere)
    traits = AT_BEST_RIDGE


PHASES = Phases(
    meanings={
        Phase.LINEAR: "The optimal activation has no quadratic part.",
        Phase.NONLINEAR: "It has a linear and a quadratic part. An unshrunk part has μ = ∞.",
        Phase.PURELY_NONLINEAR: "It is purely quadratic.",
    },
    order_parameters=place_in_polygon,
    order_outputs=("t", "t2"),
    sphere_of_moments="d",
    drawn=("phase", "objective", "gain", "mu1", "mu_star"),
    explored=(
        *("phase", "objective", "test_error", "sensitivity", "gain"),
        *("mu1", "mu_star", "linear_share", "t", "t2"),
    ),
)


def read_at_free_scale(
    read: Callable[[Given], tuple[T, Inputs]], given: Given, chooser: str
) -> tuple[T, Inputs]:
    """What `read` gives, if the scale is free and λ > 0. The argument `chooser` demands that."""
    instead = f"To compare activations at any scale and ridge, use evaluate with {chooser}."
    if not is_free(given["variance"]):
        raise InputError(f'with {chooser}, optimize needs variance = "free". {instead}')
    task, inputs = read(given)
    if (inputs.variables["lam"].values == 0).any():
        raise InputError(
            f"with {chooser}, optimize needs lam > 0, which only sets the scale. {instead}"
        )
    return task, inputs


@dataclass(frozen=True)
class OptimizeOnSphere(Task):
    variance: Variance

    name = "optimize"
    model = SPHERE
    arguments: ClassVar[Given] = {**POINT, "variance": None, **_OWN}
    domains: ClassVar = {"d": DIMENSIONS}
    default_outputs = (
        *("phase", "objective", "test_error", "sensitivity"),
        *("mu1", "mu_star", "t", "t2"),
    )
    optional_outputs = ("linear_share", "gain")
    shared_axes = (*SETTING_AXES, "lam")
    phases = PHASES
    realisation = BEST_QUADRATIC

    @classmethod
    def read(cls, given: Given) -> tuple[Self, Inputs]:
        return read_at_free_scale(super().read, given, "d")

    def compute(self, box: Box, out: Arrays, device: str) -> None:
        fill_best_quadratic(box.inputs, out)

    def singular_widths(self, setting: Arrays) -> list[float]:
        linear, quadratic = block_sizes(setting["d"], 2).tolist()
        return [linear, quadratic, linear + quadratic]

    def seconds_per_point(self, inputs: Variables) -> float:
        return 1e-6 + 1e-5 / sharing(self, inputs)

    def caveats(self, inputs: Variables) -> list[str]:
        alpha = inputs["alpha"].values
        return learnable_cubic(inputs) + [_ONLY_QUADRATICS] * bool(
            np.any((alpha > 0) & (alpha < 1))
        )

    def advice(self, inputs: Variables) -> list[str]:
        if not np.any(inputs.get("f2", 0)):
            return ["Without a quadratic part in the target, the phase is always linear: give f2."]
        if inputs["lam"].size > 1:
            return ["With the scale free, lam only rescales mu1 and mu_star."]
        return []
