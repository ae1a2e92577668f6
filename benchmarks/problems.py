"""The problems that the benchmarks solve, as arguments of `optimize` and `evaluate`."""

from typing import Any

import numpy as np
import xarray as xr

from benchmarks import baseline

TWO_OUTPUTS = ["phase", "objective"]


def lattice(ridgeless: bool, **sizes: int) -> dict[str, Any]:
    """It has no τ axis, and one λ when ridgeless, so every point is a distinct problem."""
    psi1, psi2, lam, snr, alpha = baseline.lattice(**sizes)
    return {"psi1": psi1, "psi2": psi2, "lam": 0 if ridgeless else lam, "snr": snr, "alpha": alpha}


def plane(side: int) -> dict[str, Any]:
    """One setting on each curve, at a fixed variance."""
    psi = np.geomspace(0.1, 100, side)
    return {"psi1": psi, "psi2": psi, "lam": 0.01, "snr": 1, "variance": 1}


def scattered(ridgeless: bool, count: int) -> dict[str, Any]:
    psi1, psi2, lam, nu, alpha = (xr.DataArray(x, dims="point") for x in baseline.sample(count))
    return {
        "psi1": psi1,
        "psi2": psi2,
        "lam": 0 if ridgeless else lam,
        "snr": 1 / nu,
        "alpha": alpha,
    }
