"""Who computes a box: Python if the call has no axes, and else the kernels, imported late."""

from rfr_sweep.kernels import Method, one_point
from rfr_sweep.variables import Arrays


def fill_optimum(inputs: Arrays, out: Arrays, device: str, method: Method = "walk") -> None:
    if out.keys() <= one_point.OPTIMUM_OUTPUTS and _is_for_python(inputs, device):
        one_point.fill_optimum(inputs, out)
    else:
        from rfr_sweep.kernels import optimum

        optimum.fill_optimum(inputs, out, device, method)


def fill_assessment(inputs: Arrays, out: Arrays, device: str) -> None:
    if _is_for_python(inputs, device):
        one_point.fill_assessment(inputs, out)
    else:
        from rfr_sweep.kernels import evaluate

        evaluate.fill_assessment(inputs, out, device)


def _is_for_python(inputs: Arrays, device: str) -> bool:
    return device == "cpu" and inputs["psi2"].ndim == 0
