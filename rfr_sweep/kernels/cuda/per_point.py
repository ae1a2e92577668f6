"""Device kernels with one thread a point. All take the same arguments as `launch` gives."""

from typing import Any

from rfr_sweep.kernels.cuda.axes import FIRST, LAM, SECOND
from rfr_sweep.kernels.cuda.points import (
    DeviceAxes,
    DeviceOutputs,
    cuda,
    on_device,
    read,
    read_setting,
    read_widths,
    write,
    write_optimum,
)
from rfr_sweep.kernels.minimum.curves import curve_for
from rfr_sweep.theory.assessment import assess, case_of, differentiate
from rfr_sweep.theory.curves.curve import Curve, curve_parameter, layer_width
from rfr_sweep.theory.curves.ridgeless import ridgeless_curve, ridgeless_minimum
from rfr_sweep.theory.search.minimum import global_minimum
from rfr_sweep.theory.search.roots import Question
from rfr_sweep.theory.state import solve


@on_device
def read_curve(kind: Curve, axes: DeviceAxes, point: int) -> Curve:
    (psi1, psi2), variance = read_widths(axes, point), read(axes, FIRST, point)
    return curve_for(kind, psi1, psi2, curve_parameter(read(axes, LAM, point), variance))


@cuda.jit
def ridgeless_points(axes: DeviceAxes, out: DeviceOutputs, points: int) -> None:
    point = cuda.grid(1)
    if point < points and read(axes, LAM, point) == 0:
        (psi1, psi2), setting = read_widths(axes, point), read_setting(axes, point)
        winner = ridgeless_minimum(ridgeless_curve(psi1, psi2), setting.weights)
        write_optimum(out, axes, point, winner, setting)


@cuda.jit
def searched_points(axes: DeviceAxes, out: DeviceOutputs, points: int, kind: Any) -> None:
    point = cuda.grid(1)
    if point < points and read(axes, LAM, point) > 0:
        curve, setting = read_curve(kind, axes, point), read_setting(axes, point)
        winner = global_minimum(Question(curve, layer_width(curve), setting.weights))
        write_optimum(out, axes, point, winner, setting)


@cuda.jit
def assessed_points(axes: DeviceAxes, out: DeviceOutputs, points: int) -> None:
    point = cuda.grid(1)
    if point < points:
        (psi1, psi2), lam = read_widths(axes, point), read(axes, LAM, point)
        case = case_of(psi1, psi2, lam, read(axes, FIRST, point), read(axes, SECOND, point))
        w, setting = solve(case.equation), read_setting(axes, point)
        risks = assess(case, w, setting)
        write(out, point, 0, risks)
        write(out, point, len(risks), differentiate(case, w, setting))
