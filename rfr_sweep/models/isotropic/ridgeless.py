"""What is special at λ = 0: the interpolation threshold, and the limit of infinite data."""

import numpy as np
import xarray as xr

from rfr_sweep.kernels.infinite_data import is_limit
from rfr_sweep.tasks.inputs import Given, Variables
from rfr_sweep.tasks.task import Correction
from rfr_sweep.variables import SETTING_AXES, psi1_of


def at_threshold(given: Given) -> xr.Variable | bool:
    same_widths = given["ratio"] == 1 if "ratio" in given else given["psi1"] == given["psi2"]
    return same_widths & (given.get("lam", 0) == 0)


def _has_limit(inputs: Variables) -> bool:
    return bool(np.any(is_limit(inputs)))


RATIO_AT_INFINITY = Correction(2, "a ratio at psi2 = inf and lam = 0 was undefined", _has_limit)


def _has_level_end(inputs: Variables) -> bool:
    """Whether an α lies on the boundary α_R of a ridgeless curve with ψ = 1."""
    psi1, psi2 = psi1_of(inputs), inputs["psi2"]
    wider = psi1.where(psi2 == 1, 1).values, psi2.where(psi1 == 1, 1).values
    widths = [(w, 1.0) for w in np.unique(wider[0])] + [(1.0, w) for w in np.unique(wider[1])]
    widths = [pair for pair in widths if max(pair) > 1]
    if not (widths and (inputs["lam"] == 0).any()):
        return False
    from rfr_sweep.kernels.thresholds import fill_thresholds

    names = [name for name in SETTING_AXES if name in inputs and name != "alpha"]
    noise = xr.broadcast(*(xr.DataArray(inputs[name]) for name in names))
    settings = {name: values.values.ravel() for name, values in zip(names, noise, strict=True)}
    alphas, level = np.unique(inputs["alpha"].values), np.empty(noise[0].size)
    for pair in widths:
        curve = dict(zip(("psi1", "psi2", "alpha"), np.array([*pair, 0])[:, None], strict=True))
        fill_thresholds(settings | curve, {"alpha_r": level})
        below, above = alphas.searchsorted([level * (1 - 1e-14), level * (1 + 1e-14)])
        if (below < above).any():
            return True
    return False


LEVEL_END = Correction(
    2,
    "at lam = 0 and psi = 1, an alpha right on the linear phase's edge was nonlinear",
    _has_level_end,
)
