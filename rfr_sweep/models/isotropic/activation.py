"""The risks of given activations in the isotropic model, at given ridges or at the best one."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from math import inf
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.models.isotropic.base import POINT, Isotropic
from rfr_sweep.models.isotropic.filling import fill_assessment, fill_optimum
from rfr_sweep.models.risks import (
    AT_BEST_RIDGE,
    AT_GIVEN_RIDGES,
    RIDGES,
    TUNED_OUTPUTS,
    fill_tuned,
    untuned_outputs,
    without_ridge,
)
from rfr_sweep.tasks.axes import Activations
from rfr_sweep.tasks.inputs import Given
from rfr_sweep.tasks.task import REQUIRED, Box, History, Names
from rfr_sweep.variables import Arrays

_DERIVED = {"gradient_norm": ("sensitivity", "weight_norm"), "excess": ("objective",)}


@dataclass(frozen=True)
class Evaluate(Isotropic):
    activations: Activations

    name = "evaluate"
    arguments: ClassVar[Given] = {"activation": REQUIRED, **POINT}
    domains: ClassVar = {"lam": RIDGES}
    default_outputs: ClassVar[Names] = (
        *("objective", "test_error", "sensitivity", "train_error", "weight_norm"),
        *("d_mu1_sq", "d_mu_star_sq", "d_lam"),
    )
    optional_outputs: ClassVar[Names] = (
        "bias",
        "variance_term",
        "gradient_norm",
        "t",
        "c",
        "excess",
    )
    devices: ClassVar[Names] = ("cpu", "cuda")
    traits = AT_GIVEN_RIDGES

    def fill(self, inputs: Arrays, out: Arrays, device: str) -> None:
        self._assess(self._with_moments(inputs), out, device)

    def _with_moments(self, inputs: Arrays) -> Arrays:
        squares = {
            f"{name}_sq": np.square(self.activations.column(name, inputs["activation"]))
            for name in ("mu1", "mu_star")
        }
        return {**inputs, **squares}

    def _assess(self, inputs: Arrays, out: Arrays, device: str) -> None:
        direct = {name: array for name, array in out.items() if name not in _DERIVED}
        for name in _DERIVED.keys() & out.keys():
            direct = {needed: np.empty_like(out[name]) for needed in _DERIVED[name]} | direct
        fill_assessment(inputs, direct, device)
        if "gradient_norm" in out:
            out["gradient_norm"][...] = self._gradient_norm(inputs, direct)
        if "excess" in out:
            _fill_excess(inputs, direct["objective"], out["excess"], device)

    def _gradient_norm(self, inputs: Arrays, values: Arrays) -> NDArray[np.float64]:
        roughness = (
            self.activations.column("derivative_norm2", inputs["activation"]) ** 2
            - inputs["mu1_sq"]
        )
        roughness = np.where(inputs["mu_star_sq"] > 0, np.maximum(roughness, 0), 0)
        weights = values["weight_norm"]
        with np.errstate(invalid="ignore"):  # a factor of 0 wins over an infinite one
            spread = np.where((weights == 0) | (roughness == 0), 0, roughness * weights)
        return values["sensitivity"] + spread


def _fill_excess(
    inputs: Mapping[str, Any], objective: NDArray[Any], out: NDArray[Any], device: str
) -> None:
    variance = inputs["mu1_sq"] + inputs["mu_star_sq"]
    # Only constants have no variance, and they fit as little as anything does at λ = ∞.
    lam, variance = np.where(variance > 0, inputs["lam"], inf), np.where(variance > 0, variance, 1)
    fill_optimum({**inputs, "lam": lam, "variance": variance}, {"objective": out}, device)
    np.subtract(objective, out, out=out)


@dataclass(frozen=True)
class TuneRidge(Evaluate):
    name = "tune_ridge"
    arguments = without_ridge(Evaluate.arguments)
    default_outputs = TUNED_OUTPUTS
    optional_outputs = untuned_outputs(Evaluate)
    devices = ("cpu",)
    history = History()
    traits = AT_BEST_RIDGE

    def compute(self, box: Box, out: Arrays, device: str) -> None:
        from rfr_sweep.kernels.optimum import best_ridge

        inputs, assess = self._with_moments(box.inputs), partial(self._assess, device=device)
        fill_tuned(best_ridge(inputs), assess, inputs, out, inputs["mu_star_sq"] > 0)
