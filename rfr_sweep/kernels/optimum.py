"""The optimal activation on a block of points: sends each regime's rows to its kernel."""

from collections.abc import Iterator

import numpy as np

from rfr_sweep.kernels.batches import Floats
from rfr_sweep.kernels.curves import Curves, kind_of
from rfr_sweep.kernels.layout import Arrays, Layout, psi1_of, wanted
from rfr_sweep.kernels.results import Optima
from rfr_sweep.kernels.ridgeless import ridgeless_optima
from rfr_sweep.kernels.scan import scanned_optima
from rfr_sweep.theory.fixed_shape import FixedShape
from rfr_sweep.theory.fixed_variance import FixedVariance
from rfr_sweep.theory.ridgeless import Ridgeless


def fill_optimum(inputs: Arrays, variance: float | str, out: Arrays, device: str = "cpu") -> None:
    layout = Layout.of(inputs)
    settings = layout.settings(inputs)
    with layout.flat(out) as flat:
        optima = Optima(*wanted(Optima._fields, flat))
        for curve_type, curves in regimes(inputs, variance, layout):
            if curve_type is Ridgeless:
                ridgeless_optima(curves, settings, optima)
            else:
                scanned_optima(kind_of(curve_type), curves, settings, optima)


def regimes(inputs: Arrays, variance: float | str, layout: Layout) -> Iterator[tuple[type, Curves]]:
    """The kinds of curve that occur, each with its rows."""
    psi1, psi2, lam = map(layout.per_row, (psi1_of(inputs), inputs["psi2"], inputs["lam"]))
    if isinstance(variance, str):
        with_ridge, parameter, size = FixedShape, np.zeros_like(lam), np.where(lam > 0, lam, 1.0)
    else:
        size = layout.per_row(variance)
        with_ridge, parameter = FixedVariance, lam / size
    for curve_type, chosen in ((Ridgeless, lam == 0), (with_ridge, lam > 0)):
        if len(rows := np.flatnonzero(chosen)):
            yield curve_type, Curves(rows, psi1, psi2, parameter, size)
