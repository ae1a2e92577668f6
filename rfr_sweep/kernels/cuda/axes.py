"""Packing a block's axes for the device, where each thread builds its own inputs from them."""

from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.kernels.simd.table import Table, setting_inputs
from rfr_sweep.variables import Arrays, Floats

# The first of the last two is the variance for `optimize`, and they are μ₁² and μ★² for `evaluate`.
WIDTH, PSI2, LAM, SIGNAL, TAU, F_STAR, ALPHA, FIRST, SECOND = range(9)
# The row of `position` with the columns, the kind of signal, and whether WIDTH is a ratio
HEADER = 9


class Axes(NamedTuple):
    """With (start, repeat, period) = position[i], input i of point p in the table's order is

    numbers[start + p // repeat % period].
    """

    numbers: Floats
    position: NDArray[np.int64]


def pack_axes(inputs: Arrays, table: Table, first: Any, second: Any = 0.0) -> Axes:
    kind, settings = setting_inputs(inputs)
    is_ratio = "ratio" in inputs
    arrays = [inputs["ratio" if is_ratio else "psi1"], inputs["psi2"], inputs["lam"], *settings]
    cycles = [_cycle(np.asarray(array, float), table) for array in (*arrays, first, second)]
    starts = np.cumsum([0] + [len(values) for values, _ in cycles])
    index = [(starts[i], repeat, len(values)) for i, (values, repeat) in enumerate(cycles)]
    header = (table.columns, kind, is_ratio)
    return Axes(np.concatenate([values for values, _ in cycles]), np.array([*index, header], "i8"))


def _cycle(array: Floats, table: Table) -> tuple[Floats, int]:
    """One period of the array's values along the table, and how often each is repeated."""
    if array.size == 1:
        return array.ravel(), 1
    array = table.in_table_order(array)
    shape = [table.shape[axis] for axis in table.row_axes + table.column_axes]
    varying = [axis for axis, size in enumerate(array.shape) if size > 1]
    span = slice(varying[0], varying[-1] + 1)
    values = np.broadcast_to(array.reshape(array.shape[span]), shape[span])
    return values.ravel(), prod(shape[span.stop :])
