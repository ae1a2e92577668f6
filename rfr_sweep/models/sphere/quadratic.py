"""The best activation of degree 1 and 2 on the sphere, and what it gains over a linear one."""

from typing import Any

import numpy as np

from rfr_sweep.tasks.inputs import Given
from rfr_sweep.variables import Arrays, Floats, psi1_of


def least_psi(inputs: Given) -> Any:
    """ψ = min(ψ₁, ψ₂): how many modes a dimension the model can fit."""
    return np.minimum(psi1_of(inputs), inputs["psi2"])


def place_in_polygon(found: Arrays) -> list[Floats]:
    """t₁ and t₂, each over its range."""
    psi = least_psi(found)
    most_t2 = (psi / _quadratic_size(found["d"])).clip(max=1)
    return [found["t"] / psi.clip(max=1), found["t2"] / most_t2]


def fill_best_quadratic(inputs: Arrays, out: Arrays) -> None:
    from rfr_sweep.kernels.spectral.degrees import fill_optimum

    direct = {name: array for name, array in out.items() if name != "gain"}
    if "gain" in out:
        direct = {name: np.empty_like(out["gain"]) for name in ("objective", "t2")} | direct
    fill_optimum(inputs, _quadratic_size(inputs["d"]), direct)
    if "gain" in out:
        with np.errstate(invalid="ignore"):
            gain = 1 - direct["objective"] / _best_linear(inputs)
        out["gain"][...] = np.where(direct["t2"] > 0, np.fmax(gain, 0), 0)


def _quadratic_size(d: Any) -> Any:
    """ρ₂: the number of quadratic modes over d."""
    return (d + 2.0) * (d - 1.0) / (2.0 * d)


def _best_linear(inputs: Arrays) -> Floats:
    """The objective of the best linear activation, to which the quadratic part is so much noise."""
    from rfr_sweep.kernels.optimum import fill_optimum
    from rfr_sweep.kernels.spectral.evaluate import powers

    linear, quadratic, _ = powers(inputs)
    same = {k: inputs[k] for k in ("psi1", "ratio", "psi2", "tau", "alpha") if k in inputs}
    same["f1"] = np.sqrt(np.maximum(linear, 1e-100 * quadratic))  # the kernel divides by it
    same |= {
        "f_star": np.sqrt(inputs["f_star"] ** 2 + quadratic),
        "lam": np.ones((1,) * linear.ndim),
    }
    objective = np.empty(np.broadcast_shapes(*(array.shape for array in same.values())))
    fill_optimum(same, {"objective": objective})
    return objective
