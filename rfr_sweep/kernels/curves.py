"""The rows of a kernel's table, and the curve that each stands for."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rfr_sweep.kernels.batches import Floats, Rows
from rfr_sweep.kernels.layout import Arrays, Layout, psi1_of
from rfr_sweep.theory.curve import Curve, by_curve
from rfr_sweep.theory.fixed_shape import FixedShape, fixed_shape_curve
from rfr_sweep.theory.fixed_variance import FixedVariance, fixed_variance_curve
from rfr_sweep.theory.jit import called, inlined
from rfr_sweep.theory.ridgeless import Ridgeless, ridgeless_curve
from rfr_sweep.theory.risk import Widths
from rfr_sweep.theory.state import model_of, solve


class Curves(NamedTuple):
    """Arrays with an entry for every row, and the rows that are of one kind of curve."""

    rows: Rows
    psi1: Floats
    psi2: Floats
    parameter: Floats  # k of a fixed variance, or q of a fixed shape
    size: Floats  # the variance, or λ where the scale is free


def regimes(
    inputs: Arrays, variance: float | str | Floats, layout: Layout
) -> Iterator[tuple[Curve, Curves]]:
    """The kinds of curve that occur, each with its rows."""
    psi1, psi2, lam = map(layout.per_row, (psi1_of(inputs), inputs["psi2"], inputs["lam"]))
    if isinstance(variance, str):
        with_ridge, parameter = kind_of(FixedShape), np.zeros_like(lam)
        size = np.where(lam > 0, lam, 1.0)
    else:
        size = layout.per_row(variance)
        with_ridge, parameter = kind_of(FixedVariance), lam / size
    for kind, chosen in ((kind_of(Ridgeless), lam == 0), (with_ridge, lam > 0)):
        if len(rows := np.flatnonzero(chosen)):
            yield kind, Curves(rows, psi1, psi2, parameter, size)


def kind_of(curve_type: type) -> Curve:
    """A blank curve. Its type tells a kernel which kind to compile for."""
    numbers = len(curve_type.__annotations__) - 1
    return curve_type(Widths(0.0, 0.0, 0.0), *[0.0] * numbers)


@called
def _ridgeless(kind: Ridgeless, numbers: tuple[float, float, float]) -> Ridgeless:
    return ridgeless_curve(numbers[0], numbers[1])


@called
def _fixed_variance(kind: FixedVariance, numbers: tuple[float, float, float]) -> FixedVariance:
    linear = model_of(numbers[0], numbers[1], 1.0, 0.0, numbers[2])
    return fixed_variance_curve(linear, solve(linear))


@called
def _fixed_shape(kind: FixedShape, numbers: tuple[float, float, float]) -> FixedShape:
    return fixed_shape_curve(*numbers)


# (kind, (ψ₁, ψ₂, parameter)) → curve
curve_of = by_curve(
    {Ridgeless: _ridgeless, FixedVariance: _fixed_variance, FixedShape: _fixed_shape}
)


@inlined
def curve_in_row(kind: Curve, curves: Curves, row: int) -> Curve:
    return curve_of(kind, (curves.psi1[row], curves.psi2[row], curves.parameter[row]))
