"""One point in plain Python, with the kernels' bits. It takes a millisecond, and no compiler."""

import numpy as np

from rfr_sweep.theory.assessment import assess, case_of, differentiate
from rfr_sweep.theory.curves.curve import (
    FREE_VARIANCE,
    Curve,
    curve_parameter,
    layer_width,
    shape_unit,
)
from rfr_sweep.theory.curves.fixed_shape import fixed_shape_curve
from rfr_sweep.theory.curves.fixed_variance import fixed_variance_curve
from rfr_sweep.theory.curves.ridgeless import ridgeless_curve, ridgeless_minimum
from rfr_sweep.theory.optimum import Report, phase_of, report_of
from rfr_sweep.theory.search.roots import Question
from rfr_sweep.theory.search.scan import scanned_minimum
from rfr_sweep.theory.setting import F1, SNR, Setting, setting_of
from rfr_sweep.theory.state import linear_equation, solve
from rfr_sweep.variables import Arrays, psi1_of

OPTIMUM_OUTPUTS = frozenset({"phase", *Report._fields})

Point = dict[str, float]


def fill_optimum(inputs: Arrays, out: Arrays) -> None:
    """As `optimum.fill_optimum`, for arrays of one value and any of the `OPTIMUM_OUTPUTS`."""
    point = _point(inputs)
    setting, lam, variance = _setting(point), point["lam"], point.get("variance", FREE_VARIANCE)
    if lam == 0:
        winner = ridgeless_minimum(ridgeless_curve(psi1_of(point), point["psi2"]), setting.weights)
    else:
        curve = _curve_with_ridge(psi1_of(point), point["psi2"], lam, variance)
        winner = scanned_minimum(Question(curve, layer_width(curve), setting.weights))
    report = report_of(winner, setting, shape_unit(lam, variance))
    _write(out, {"phase": phase_of(winner), **report._asdict()})


def fill_assessment(inputs: Arrays, out: Arrays) -> None:
    """As `evaluate.fill_assessment`, for arrays of one value."""
    point = _point(inputs)
    case = case_of(psi1_of(point), *(point[k] for k in ("psi2", "lam", "mu1_sq", "mu_star_sq")))
    asked = case, solve(case.equation), _setting(point)
    _write(out, assess(*asked)._asdict() | differentiate(*asked)._asdict())


def _point(inputs: Arrays) -> Point:
    return {name: np.asarray(array).item() for name, array in inputs.items()}


def _setting(point: Point) -> Setting:
    signal, kind = (point["f1"], F1) if "f1" in point else (point["snr"], SNR)
    return setting_of(signal, kind, point["tau"], point["f_star"], point["alpha"])


def _curve_with_ridge(psi1: float, psi2: float, lam: float, variance: float) -> Curve:
    parameter = curve_parameter(lam, variance)
    if variance == FREE_VARIANCE:
        return fixed_shape_curve(psi1, psi2, parameter)
    linear = linear_equation(psi1, psi2, parameter)
    return fixed_variance_curve(linear, solve(linear))


def _write(out: Arrays, values: Point) -> None:
    for name, array in out.items():
        array[...] = values[name]
