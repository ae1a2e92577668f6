"""Reading a point's inputs and writing its outputs, on the device."""

from functools import cache
from typing import Any

import numba

from rfr_sweep.kernels.cuda import import_cuda
from rfr_sweep.kernels.cuda.axes import ALPHA, F_STAR, FIRST, HEADER, LAM, PSI2, SIGNAL, TAU, WIDTH
from rfr_sweep.kernels.simd.compiler import source_of
from rfr_sweep.theory.curves.curve import shape_unit
from rfr_sweep.theory.jit import Compilable
from rfr_sweep.theory.optimum import Candidate, phase_of, report_of
from rfr_sweep.theory.setting import Setting, setting_of

cuda = import_cuda()
on_device = cuda.jit(device=True)


@cache
def _for_device(marked: Compilable) -> Any:
    return cuda.jit(source_of(marked), device=True, forceinline=marked.inline)


if not numba.config.ENABLE_CUDASIM:  # the simulator calls marked functions as any Python does
    from numba.cuda.extending import typeof_impl

    typeof_impl.register(Compilable, lambda marked, kind: typeof_impl(_for_device(marked), kind))


# (numbers, position), as in `Axes`
DeviceAxes = tuple[Any, Any]
# (phases, floats, slots): float output i goes to floats[slots[i] + point], unless slots[i] < 0
DeviceOutputs = tuple[Any, Any, Any]


@on_device
def read(axes: DeviceAxes, which: int, point: int) -> float:
    numbers, position = axes
    return numbers[position[which, 0] + point // position[which, 1] % position[which, 2]]


@on_device
def columns_of(axes: DeviceAxes) -> int:
    return axes[1][HEADER, 0]


@on_device
def read_widths(axes: DeviceAxes, point: int) -> tuple[float, float]:
    width, psi2 = read(axes, WIDTH, point), read(axes, PSI2, point)
    return width * psi2 if axes[1][HEADER, 2] else width, psi2


@on_device
def read_setting(axes: DeviceAxes, point: int) -> Setting:
    signal, kind = read(axes, SIGNAL, point), axes[1][HEADER, 1]
    tau, f_star = read(axes, TAU, point), read(axes, F_STAR, point)
    return setting_of(signal, kind, tau, f_star, read(axes, ALPHA, point))


@on_device
def write(out: DeviceOutputs, point: int, first_field: int, values: tuple[float, ...]) -> None:
    _, floats, slots = out
    for i in range(len(values)):
        slot = slots[first_field + i]
        if slot >= 0:
            floats[slot + point] = values[i]


@on_device
def write_optimum(
    out: DeviceOutputs, axes: DeviceAxes, point: int, winner: Candidate, setting: Setting
) -> None:
    size = shape_unit(read(axes, LAM, point), read(axes, FIRST, point))
    out[0][point] = phase_of(winner)
    write(out, point, 0, report_of(winner, setting, size))
