"""The risks of given activations at given ridges."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import inf
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.activations import ActivationLike
from rfr_sweep.api.activation_axis import ActivationTask, read_activations
from rfr_sweep.api.in_memory import computed
from rfr_sweep.api.inputs import Values, read_inputs
from rfr_sweep.api.plan import Plan
from rfr_sweep.api.task import Block
from rfr_sweep.variables import SETTING_AXES, Arrays, Domain

_DERIVED = {"gradient_norm": ("sensitivity", "weight_norm"), "excess": ("objective",)}
_RIDGES = Domain(0, inf, with_low=True, with_high=True)  # ∞ is an answer of tune_ridge


@dataclass(frozen=True)
class Evaluate(ActivationTask):
    name = "evaluate"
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
    shared_axes = SETTING_AXES
    devices: ClassVar[tuple[str, ...]] = ("cpu", "cuda")

    def compute(self, block: Block, out: Arrays, device: str) -> None:
        self._assess(self._with_moments(block.inputs), out, device)

    def settings(self) -> dict[str, Any]:
        # gradient_norm depends on more than the moments. As text, because JSON has no ∞.
        norms = [repr(activation.derivative_norm2) for activation in self.activations]
        return super().settings() | {"derivative_norms": norms}

    def _with_moments(self, inputs: Arrays) -> Arrays:
        squares = {
            f"{name}_sq": np.square(self.column(name, inputs["activation"]))
            for name in ("mu1", "mu_star")
        }
        return {**inputs, **squares}

    def _assess(self, inputs: Arrays, out: Arrays, device: str) -> None:
        from rfr_sweep.kernels.evaluate import fill_assessment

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
    from rfr_sweep.kernels.optimum import fill_optimum

    variance = inputs["mu1_sq"] + inputs["mu_star_sq"]
    # Only constants have no variance, and they fit as little as anything does at λ = ∞.
    inputs = {**inputs, "lam": np.where(variance > 0, inputs["lam"], inf)}
    fill_optimum(inputs, np.where(variance > 0, variance, 1), {"objective": out}, device)
    np.subtract(objective, out, out=out)


@computed
def evaluate(
    activation: ActivationLike,
    *,
    psi1: Values | None = None,
    ratio: Values | None = None,
    psi2: Values,
    lam: Values,
    snr: Values | None = None,
    f1: Values | None = None,
    tau: Values = 1,
    f_star: Values = 0,
    alpha: Values = 0,
    outputs: Iterable[str] | None = None,
    device: str = "cpu",
    threads: int | None = None,
) -> Plan:
    """Compute an activation's risks, and the objective's derivatives in μ₁², μ★² and λ.

    `activation` is a name, an `Activation`, a function, or a list of them. The other inputs are
    those of `optimize`. At λ = 0 the derivatives are NaN, and so is everything at ψ₁ = ψ₂ unless
    the activation is linear.

    >>> import rfr_sweep as rfr
    >>> risks = rfr.evaluate(["linear", "relu"], psi1=2, psi2=3, lam=0, snr=1)
    >>> risks.test_error.values.round(3).tolist()
    [0.5, 2.685]
    """
    activations, index = read_activations(activation)
    inputs = read_inputs(
        {"lam": _RIDGES}, psi1=psi1, ratio=ratio, psi2=psi2, lam=lam, snr=snr, f1=f1, tau=tau,
        f_star=f_star, alpha=alpha, activation=index,
    )  # fmt: skip
    return Plan.of(Evaluate(activations), inputs, outputs, device, threads)
