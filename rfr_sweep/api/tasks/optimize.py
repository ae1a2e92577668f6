"""The best activation at each point."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import xarray as xr

from rfr_sweep.api.in_memory import computed
from rfr_sweep.api.inputs import Inputs, Values, read_inputs, read_number
from rfr_sweep.api.plan import Plan
from rfr_sweep.api.task import Block, Task
from rfr_sweep.errors import InputError
from rfr_sweep.variables import POSITIVE, SETTING_AXES, Arrays

FREE = "free"


@dataclass(frozen=True)
class Optimize(Task):
    variance: float | str

    name = "optimize"
    default_outputs = ("phase", "objective", "test_error", "sensitivity", "mu1", "mu_star", "t")
    optional_outputs = ("linear_share", "slope", "curvature", "critical_t", "x")
    shared_axes = SETTING_AXES
    devices = ("cpu", "cuda")

    def compute(self, block: Block, out: Arrays, device: str) -> None:
        from rfr_sweep.kernels.optimum import fill_optimum

        fill_optimum(block.inputs, self.variance, out, device)

    def settings(self) -> dict[str, Any]:
        return {"variance": self.variance}

    def attrs(self) -> dict[str, Any]:
        return self.settings()

    def own_sizes(self, output: str) -> dict[str, int]:
        return {"root": 7} if output == "critical_t" else {}

    def advice(self, inputs: Mapping[str, xr.Variable]) -> list[str]:
        notes = []
        if self.variance == FREE and (inputs["lam"].values > 0).any():
            notes.append(
                'With variance = "free", every lam > 0 gives the phase linear and only rescales '
                "mu1. To see lam move the boundary, fix the scale: variance = 1."
            )
        noise = [name for name in ("tau", "f_star") if inputs[name].size > 1]
        if "snr" in inputs and noise:
            names = " and ".join(noise)
            notes.append(
                f"At a fixed snr, {names} cannot change the phase, only the scale of the risks. "
                f"To see the noise move the boundary, sweep f1 in place of snr."
            )
        return notes


def read_variance(variance: Any, inputs: Inputs) -> float | str:
    """A positive number or "free". At λ = 0 only the reported scale depends on it."""
    if variance is None and (inputs.variables["lam"].values > 0).any():
        raise InputError(
            "lam > 0 needs a variance, and the choice changes the answer:\n"
            "  variance = 1 (or any positive number) fixes mu1^2 + mu_star^2, as in practice; "
            "the phase then depends on lam.\n"
            '  variance = "free" lets the activation take any scale, as in the paper; '
            "a linear one is then always optimal."
        )
    if variance is None or (isinstance(variance, str) and variance.strip().lower() == FREE):
        return FREE
    try:
        return read_number("variance", variance, POSITIVE)
    except InputError as error:
        raise InputError(f'{error} (variance is one positive number, or "free")') from None


@computed
def optimize(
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
    variance: float | str | None = None,
    outputs: Iterable[str] | None = None,
    device: str = "cpu",
    threads: int | None = None,
) -> Plan:
    """Find the activation that minimises (1 − α) test error + α sensitivity, globally.

    Each input is a number, a 1-D sequence (a dimension of that name) or a DataArray. Give
    `psi1` or `ratio` = ψ₁/ψ₂, and `snr` or `f1`. If any λ > 0, `variance` must say whether
    μ₁² + μ★² is a fixed number or "free". `threads` limits the cores that are used.

    >>> import rfr_sweep as rfr
    >>> best = rfr.optimize(psi1=[2, 4, 8], psi2=3, lam=0, snr=1)
    >>> best.phase.values.tolist()  # 1 is linear and 2 is non-linear
    [1, 1, 2]
    """
    inputs = read_inputs(
        psi1=psi1, ratio=ratio, psi2=psi2, lam=lam, snr=snr, f1=f1, tau=tau, f_star=f_star,
        alpha=alpha,
    )  # fmt: skip
    return Plan.of(Optimize(read_variance(variance, inputs)), inputs, outputs, device, threads)
