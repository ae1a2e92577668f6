"""The paper's optimum from a kernel that the test names, and not the one that a call would get."""

import numpy as np

from rfr_sweep.kernels import one_point, optimum
from rfr_sweep.kernels.infinite_data import keeping_the_ratio
from rfr_sweep.variables import OUTPUTS

# At λ = 0 the last two are one kernel.
KERNELS = ("python", "scan", "walk")
DEFAULTS = {"tau": 1.0, "f_star": 0.0, "alpha": 0.0}


def optimum_by(kernel, points, outputs):
    """`points` has a column for each input. A variance of 0, or none, leaves the scale free."""
    given = DEFAULTS | {"variance": 0.0} | points
    columns = dict(zip(given, np.broadcast_arrays(*given.values()), strict=True))
    found = {name: np.empty(columns["lam"].size, OUTPUTS[name].dtype) for name in outputs}
    for free in np.unique(is_free := columns["variance"] == 0):
        rows = is_free == free
        inputs = {
            k: v[rows].astype(float) for k, v in columns.items() if k != "variance" or not free
        }
        out = {name: values[rows] for name, values in found.items()}
        with keeping_the_ratio(inputs, out) as finite:
            _fill(kernel, finite, out)
        for name, values in out.items():
            found[name][rows] = values
    return found


def _fill(kernel, inputs, out):
    if kernel != "python":
        optimum.fill_optimum(inputs, out, method=kernel)
        return
    for i in range(len(inputs["lam"])):
        point, cell = ({k: v[i, ...] for k, v in arrays.items()} for arrays in (inputs, out))
        one_point.fill_optimum(point, cell)
