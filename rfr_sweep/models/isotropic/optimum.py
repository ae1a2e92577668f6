"""The isotropic model's optimal activation, the curve that it lies on, and its thresholds."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
import xarray as xr

from rfr_sweep.errors import InputError
from rfr_sweep.kernels import Method
from rfr_sweep.models.isotropic.base import POINT, SETTINGS, WIDTHS, Isotropic
from rfr_sweep.models.isotropic.filling import fill_optimum
from rfr_sweep.models.isotropic.ridgeless import LEVEL_END, RATIO_AT_INFINITY
from rfr_sweep.models.risks import AT_GIVEN_RIDGES
from rfr_sweep.numeric import read_whole
from rfr_sweep.tasks.inputs import Given, Inputs, Variables, read_inputs
from rfr_sweep.tasks.task import History, Names, Phases, Realisation, Slack, sharing
from rfr_sweep.tasks.traits import alike_values, noise_axes
from rfr_sweep.tasks.variance import Variance
from rfr_sweep.variables import Arrays, Domain, Floats, Phase, psi1_of

_NODE_COUNTS = Domain(2, 1e6, with_low=True, with_high=True, whole=True)
# On fewer points the walk saves milliseconds over the scan, and compiling it takes seconds.
_FEWEST_WALKED = 2**15


def _place_on_curve(found: Arrays) -> list[Floats]:
    """t over its range, and the linear share."""
    most_t = np.minimum(np.minimum(psi1_of(found), found["psi2"]), 1)
    return [found["t"] / most_t, found["linear_share"]]


PHASES = Phases(
    meanings={
        Phase.LINEAR: "The optimal activation has μ★ = 0.",
        Phase.NONLINEAR: "It has μ₁ > 0 and μ★ > 0.",
        Phase.PURELY_NONLINEAR: "It has μ₁ = 0.",
        Phase.UNDEFINED: "λ = 0 with ψ₁ = ψ₂, the interpolation threshold.",
    },
    order_parameters=_place_on_curve,
    order_outputs=("t", "linear_share"),
    drawn=("phase", "objective", "linear_share"),
    explored=("phase", "objective", "test_error", "sensitivity", "mu1", "mu_star", "linear_share"),
)


def _finite_moments(found: Arrays, slack: Slack) -> Floats:
    """The only limit is a linear activation that grows until its ridge has no effect."""
    mu1 = np.where(np.isinf(found["mu1"]), np.sqrt(found["lam"] / np.max(slack)), found["mu1"])
    return np.stack([mu1, found["mu_star"]], axis=-1)


@dataclass(frozen=True)
class Optimize(Isotropic):
    variance: Variance
    # Whether it follows a call that compiled the scan.
    has_scan: bool = field(default=False, compare=False, kw_only=True)

    name = "optimize"
    arguments: ClassVar[Given] = {**POINT, "variance": None}
    default_outputs = ("phase", "objective", "test_error", "sensitivity", "mu1", "mu_star", "t")
    optional_outputs: ClassVar[Names] = ("linear_share", "slope", "curvature", "critical_t", "x")
    devices: ClassVar[Names] = ("cpu", "cuda")
    history = History(2, (RATIO_AT_INFINITY, LEVEL_END))
    phases = PHASES
    realisation = Realisation(("mu1", "mu_star"), _finite_moments)

    def fill(self, inputs: Arrays, out: Arrays, device: str) -> None:
        fill_optimum(self.variance.among(inputs), out, device, self.method_for(inputs))

    def method_for(self, inputs: Arrays) -> Method:
        """The kernel for a box whose curves have one setting each."""
        is_scanned = self.has_scan and np.broadcast(*inputs.values()).size < _FEWEST_WALKED
        return "scan" if is_scanned else "walk"

    def following(self, inputs: Variables) -> Self:
        distinct = {name: v for name, v in inputs.items() if name not in noise_axes(inputs)}
        return replace(self, has_scan=sharing(self, distinct) > 1)

    def own_sizes(self, output: str) -> dict[str, int]:
        return {"root": 7} if output == "critical_t" else {}

    def advice(self, inputs: Variables) -> list[str]:
        notes = []
        if any(map(np.any, alike_values({**inputs, **self.attrs()}).values())):
            notes.append(
                'With variance = "free", every lam > 0 gives the phase linear and only rescales '
                "mu1. To see lam move the boundary, fix the scale: variance = 1."
            )
        if noise := [name for name in noise_axes(inputs) if inputs[name].size > 1]:
            notes.append(
                f"At a fixed snr, {' and '.join(noise)} cannot change the phase, only the scale of "
                "the risks. To see the noise move the boundary, sweep f1 in place of snr."
            )
        return notes


@dataclass(frozen=True)
class Landscape(Isotropic):
    variance: Variance
    num: int

    name = "landscape"
    arguments: ClassVar[Given] = {**POINT, "variance": None, "num": 200}
    default_outputs = ("t", "c", "objective", "test_error", "sensitivity", "linear_share")
    traits = AT_GIVEN_RIDGES

    @classmethod
    def read(cls, given: Given) -> tuple[Self, Inputs]:
        variance, numbers = Variance.take({k: v for k, v in given.items() if k != "num"})
        inputs = read_inputs(**numbers)
        return cls(variance, read_whole("num", given["num"], _NODE_COUNTS)), inputs

    @classmethod
    def restored(cls, dataset: xr.Dataset) -> dict[str, Any]:
        if "node" not in dataset.dims:
            raise InputError("it has lost its dimension node")
        return {"num": dataset.sizes["node"]}

    def fill(self, inputs: Arrays, out: Arrays, device: str) -> None:
        from rfr_sweep.kernels.landscape import fill_landscape

        fill_landscape(self.variance.among(inputs), self.num, out)

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"num": self.num}

    def own_sizes(self, output: str) -> dict[str, int]:
        return {"node": self.num}

    def seconds_per_point(self, inputs: Variables) -> float:
        return 1e-7 * self.num


class Thresholds(Isotropic):
    name = "thresholds"
    arguments: ClassVar[Given] = {**WIDTHS, **SETTINGS}
    default_outputs = ("alpha_l", "alpha_c", "alpha_r", "beta1", "beta2", "beta3")

    def fill(self, inputs: Arrays, out: Arrays, device: str) -> None:
        from rfr_sweep.kernels.thresholds import fill_thresholds

        fill_thresholds(inputs, out)
