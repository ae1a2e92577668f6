"""Who computes a box: Python if the call has no axes, and else the kernels, imported late."""

from itertools import count

from rfr_sweep.kernels import one_point
from rfr_sweep.variables import Arrays

# A process that loops over points gets the kernels, once Python has cost as much as loading them.
_MOST_INTERPRETED = 500
_interpreted = count()


def fill_optimum(inputs: Arrays, out: Arrays, device: str) -> None:
    if out.keys() <= one_point.OPTIMUM_OUTPUTS and _is_for_python(inputs, device):
        one_point.fill_optimum(inputs, out)
    else:
        from rfr_sweep.kernels import optimum

        optimum.fill_optimum(inputs, out, device)


def fill_assessment(inputs: Arrays, out: Arrays, device: str) -> None:
    if _is_for_python(inputs, device):
        one_point.fill_assessment(inputs, out)
    else:
        from rfr_sweep.kernels import evaluate

        evaluate.fill_assessment(inputs, out, device)


def _is_for_python(inputs: Arrays, device: str) -> bool:
    return device == "cpu" and inputs["psi2"].ndim == 0 and next(_interpreted) < _MOST_INTERPRETED
