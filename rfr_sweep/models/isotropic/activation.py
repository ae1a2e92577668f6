"""The risks of given activations in the isotropic model, at given ridges or at the best one."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.models.isotropic.base import POINT, SETTINGS, WIDTHS, Isotropic
from rfr_sweep.models.isotropic.filling import fill_assessment, fill_optimum
from rfr_sweep.tasks.activation_axis import RIDGES, ActivationTask, read_activations
from rfr_sweep.tasks.inputs import Inputs, read_inputs
from rfr_sweep.tasks.task import REQUIRED, Box, Given, Task
from rfr_sweep.variables import Arrays, Domain, psi1_of

_DERIVED = {"gradient_norm": ("sensitivity", "weight_norm"), "excess": ("objective",)}


@dataclass(frozen=True)
class Evaluate(ActivationTask, Isotropic):
    name = "evaluate"
    arguments: ClassVar[Given] = {"activation": REQUIRED, **POINT}
    default_outputs: ClassVar[tuple[str, ...]] = (
        *("objective", "test_error", "sensitivity", "train_error", "weight_norm"),
        *("d_mu1_sq", "d_mu_star_sq", "d_lam"),
    )
    optional_outputs: ClassVar[tuple[str, ...]] = (
        "bias",
        "variance_term",
        "gradient_norm",
        "t",
        "c",
        "excess",
    )
    chooses_by_alpha = False
    devices: ClassVar[tuple[str, ...]] = ("cpu", "cuda")

    @classmethod
    def domains(cls) -> Mapping[str, Domain]:
        return {"lam": RIDGES}

    @classmethod
    def read(cls, given: Given) -> tuple[Task, Inputs]:
        activations, index = read_activations(given["activation"])
        return cls(activations), read_inputs(cls.domains(), **{**given, "activation": index})

    def fill(self, inputs: Arrays, out: Arrays, device: str) -> None:
        self._assess(self._with_moments(inputs), out, device)

    def _with_moments(self, inputs: Arrays) -> Arrays:
        squares = {
            f"{name}_sq": np.square(self.column(name, inputs["activation"]))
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
        roughness = self.column("derivative_norm2", inputs["activation"]) ** 2 - inputs["mu1_sq"]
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
    arguments: ClassVar[Given] = {"activation": REQUIRED, **WIDTHS, **SETTINGS}
    default_outputs = ("best_lam", *Evaluate.default_outputs[:3])
    optional_outputs = (*Evaluate.default_outputs[3:], *Evaluate.optional_outputs)
    chooses_by_alpha = True
    devices = ("cpu",)
    results_version, corrections = 1, ()

    def compute(self, box: Box, out: Arrays, device: str) -> None:
        from rfr_sweep.kernels.optimum import best_ridge

        inputs = self._with_moments(box.inputs)
        lam = best_ridge(inputs)
        if "best_lam" in out:
            out["best_lam"][...] = lam
        if rest := {name: array for name, array in out.items() if name != "best_lam"}:
            # At ψ₁ = ψ₂ = ∞ the best ridge can be the limit λ → 0, which λ = 0 leaves undefined.
            only_a_limit = (lam == 0) & (psi1_of(inputs) == inputs["psi2"])
            lam = np.where(only_a_limit & (inputs["mu_star_sq"] > 0), np.finfo(float).tiny, lam)
            self._assess({**inputs, "lam": lam}, rest, device)
