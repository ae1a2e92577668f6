"""What is special at λ = 0: the interpolation threshold, and the limit of infinite data."""

import numpy as np
import xarray as xr

from rfr_sweep.api.task import Correction, Given, Variables
from rfr_sweep.kernels.infinite_data import is_limit


def at_threshold(given: Given) -> xr.Variable | bool:
    same_widths = given["ratio"] == 1 if "ratio" in given else given["psi1"] == given["psi2"]
    return same_widths & (given.get("lam", 0) == 0)


def _has_limit(inputs: Variables) -> bool:
    return bool(np.any(is_limit(inputs)))


RATIO_AT_INFINITY = Correction(2, "a ratio at psi2 = inf and lam = 0 was undefined", _has_limit)
