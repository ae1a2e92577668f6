"""The objective along the curve that `optimize` searches."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import xarray as xr

from rfr_sweep.api.in_memory import computed
from rfr_sweep.api.inputs import Values, read_inputs, read_number
from rfr_sweep.api.plan import Plan
from rfr_sweep.api.task import Block, Task
from rfr_sweep.api.tasks.optimize import read_variance
from rfr_sweep.variables import SETTING_AXES, Arrays, Domain

_NODE_COUNTS = Domain(2, 1e6, with_low=True, with_high=True, whole=True)


@dataclass(frozen=True)
class Landscape(Task):
    variance: float | str
    num: int

    name = "landscape"
    default_outputs = ("t", "c", "objective", "test_error", "sensitivity", "linear_share")
    shared_axes = SETTING_AXES

    def compute(self, block: Block, out: Arrays, device: str) -> None:
        from rfr_sweep.kernels.landscape import fill_landscape

        fill_landscape(block.inputs, self.variance, self.num, out)

    def settings(self) -> dict[str, Any]:
        return {"variance": self.variance, "num": self.num}

    def attrs(self) -> dict[str, Any]:
        return {"variance": self.variance}

    def own_sizes(self, output: str) -> dict[str, int]:
        return {"node": self.num}

    def seconds_per_point(self, inputs: Mapping[str, xr.Variable]) -> float:
        return 1e-7 * self.num


@computed
def landscape(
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
    num: int = 200,
    outputs: Iterable[str] | None = None,
    threads: int | None = None,
) -> Plan:
    """Trace the risks at `num` nodes, from t = 0 to the linear end of each point's curve.

    The inputs are those of `optimize`. About half of the nodes go to the layer at the linear end.

    >>> import rfr_sweep as rfr
    >>> curve = rfr.landscape(psi1=2, psi2=3, lam=0, snr=1, num=3)
    >>> curve.test_error.values[[0, -1]].tolist()
    [5.0, 2.0]
    """
    inputs = read_inputs(
        psi1=psi1, ratio=ratio, psi2=psi2, lam=lam, snr=snr, f1=f1, tau=tau, f_star=f_star,
        alpha=alpha,
    )  # fmt: skip
    task = Landscape(read_variance(variance, inputs), int(read_number("num", num, _NODE_COUNTS)))
    return Plan.of(task, inputs, outputs, threads=threads)
