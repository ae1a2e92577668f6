"""The best ridge for given activations."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from rfr_sweep.activations import ActivationLike
from rfr_sweep.api.activation_axis import read_activations
from rfr_sweep.api.in_memory import computed
from rfr_sweep.api.inputs import Values, read_inputs
from rfr_sweep.api.plan import Plan
from rfr_sweep.api.task import Block
from rfr_sweep.api.tasks.evaluate import Evaluate
from rfr_sweep.variables import Arrays, psi1_of


@dataclass(frozen=True)
class TuneRidge(Evaluate):
    name = "tune_ridge"
    default_outputs = ("best_lam", *Evaluate.default_outputs[:3])
    optional_outputs = (*Evaluate.default_outputs[3:], *Evaluate.optional_outputs)
    devices = ("cpu",)

    def compute(self, block: Block, out: Arrays, device: str) -> None:
        from rfr_sweep.kernels.optimum import best_ridge

        inputs = self._with_moments(block.inputs)
        lam = best_ridge(inputs)
        if "best_lam" in out:
            out["best_lam"][...] = lam
        if rest := {name: array for name, array in out.items() if name != "best_lam"}:
            # At ψ₁ = ψ₂ = ∞ the best ridge can be the limit λ → 0, which λ = 0 leaves undefined.
            only_a_limit = (lam == 0) & (psi1_of(inputs) == inputs["psi2"])
            lam = np.where(only_a_limit & (inputs["mu_star_sq"] > 0), np.finfo(float).tiny, lam)
            self._assess({**inputs, "lam": lam}, rest, device)


@computed
def tune_ridge(
    activation: ActivationLike,
    *,
    psi1: Values | None = None,
    ratio: Values | None = None,
    psi2: Values,
    snr: Values | None = None,
    f1: Values | None = None,
    tau: Values = 1,
    f_star: Values = 0,
    alpha: Values = 0,
    outputs: Iterable[str] | None = None,
    threads: int | None = None,
) -> Plan:
    """Find an activation's globally best ridge, which may be 0 or ∞, and its risks there.

    >>> import rfr_sweep as rfr
    >>> tuned = rfr.tune_ridge("relu", psi1=float("inf"), psi2=10, f1=1, tau=10**0.5)
    >>> round(float(tuned.best_lam), 4), round(float(tuned.test_error), 3)
    (0.2409, 0.512)
    """
    activations, index = read_activations(activation)
    inputs = read_inputs(
        psi1=psi1, ratio=ratio, psi2=psi2, snr=snr, f1=f1, tau=tau, f_star=f_star, alpha=alpha,
        activation=index,
    )  # fmt: skip
    return Plan.of(TuneRidge(activations), inputs, outputs, threads=threads)
