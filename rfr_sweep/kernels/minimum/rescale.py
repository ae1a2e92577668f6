"""At a fixed SNR, τ and F★ only scale the risks. Solve once, then spread along their axes."""

from math import prod

import numpy as np

from rfr_sweep.kernels.simd.batches import Rows, Settings, setting_at
from rfr_sweep.kernels.simd.cache import kernel
from rfr_sweep.kernels.simd.table import Table, varying_axes
from rfr_sweep.theory.setting import scaled, scaled_error, scaled_objective
from rfr_sweep.variables import OUTPUTS, Arrays, Floats, Scaling, noise_scales

_OBJECTIVE, _ERROR = int(Scaling.LIKE_THE_OBJECTIVE), int(Scaling.LIKE_THE_ERROR)


def without_noise_axes(inputs: Arrays) -> Arrays | None:
    """The inputs of the distinct problems, or None if no point repeats another's."""
    others = {name: array for name, array in inputs.items() if name not in noise_scales(inputs)}
    return others if varying_axes(inputs.values()) != varying_axes(others.values()) else None


def rescale(inputs: Arrays, unscaled: Arrays, out: Arrays) -> None:
    """Fill `out` from the results of `without_noise_axes(inputs)`."""
    table = Table.of(inputs)
    settings = table.settings(inputs)
    shape = next(iter(unscaled.values())).shape
    widths = [shape[axis] if axis in table.column_axes else 1 for axis in range(len(table.shape))]
    sources = table.per_column(np.arange(prod(widths)).reshape(widths)).astype(np.int64)
    with table.flat(out) as flat:
        for name, values in unscaled.items():
            rows = table.in_table_order(values).reshape(table.rows, prod(widths), -1)
            target = flat[name].reshape(table.rows, table.columns, -1)
            if scaling := OUTPUTS[name].scaling:
                _scale(np.ascontiguousarray(rows), sources, settings, int(scaling), target)
            else:
                np.take(rows, sources, axis=1, out=target, mode="clip")


@kernel
def _scale(rows: Floats, sources: Rows, settings: Settings, rule: int, out: Floats) -> None:
    for row in range(len(rows)):
        for column in range(settings.columns):
            value, setting = rows[row, sources[column], 0], setting_at(settings, row, column)
            if rule == _OBJECTIVE:
                out[row, column, 0] = scaled_objective(value, setting)
            elif rule == _ERROR:
                out[row, column, 0] = scaled_error(value, setting)
            else:
                out[row, column, 0] = scaled(value, setting)
