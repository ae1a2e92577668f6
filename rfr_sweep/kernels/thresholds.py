"""The ridgeless thresholds on a block of points."""

from rfr_sweep.kernels.simd.batches import Settings, setting_at
from rfr_sweep.kernels.simd.cache import kernel
from rfr_sweep.kernels.simd.table import Table, wanted
from rfr_sweep.theory.curves.ridgeless import ridgeless_curve
from rfr_sweep.theory.thresholds import ThresholdValues, thresholds_of
from rfr_sweep.variables import Arrays, Floats, psi1_of


def fill_thresholds(inputs: Arrays, out: Arrays) -> None:
    table = Table.of(inputs)
    psi1, psi2 = table.per_row(psi1_of(inputs)), table.per_row(inputs["psi2"])
    with table.flat(out) as flat:
        _thresholds(psi1, psi2, table.settings(inputs), wanted(ThresholdValues._fields, flat))


@kernel
def _thresholds(psi1: Floats, psi2: Floats, settings: Settings, out: tuple[Floats, ...]) -> None:
    for row in range(len(psi1)):
        curve = ridgeless_curve(psi1[row], psi2[row])
        for column in range(settings.columns):
            values = thresholds_of(curve, setting_at(settings, row, column).weights)
            for field in range(len(out)):
                if len(out[field]):
                    out[field][row * settings.columns + column] = values[field]
