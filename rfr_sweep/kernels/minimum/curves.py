"""The rows of a kernel's table, and the curve that each stands for."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rfr_sweep.kernels.simd.batches import Batch, Rows
from rfr_sweep.kernels.simd.lanes import Lanes, lanes_like
from rfr_sweep.kernels.simd.states import solve_lanes
from rfr_sweep.kernels.simd.table import Table
from rfr_sweep.theory.curves.curve import (
    FREE_VARIANCE,
    Curve,
    curve_parameter,
    layer_width,
    shape_unit,
)
from rfr_sweep.theory.curves.fixed_shape import FixedShape, fixed_shape_curve
from rfr_sweep.theory.curves.fixed_variance import FixedVariance, fixed_variance_curve
from rfr_sweep.theory.curves.ridgeless import Ridgeless, ridgeless_curve
from rfr_sweep.theory.jit import ByType, called, inlined
from rfr_sweep.theory.risk import Widths
from rfr_sweep.theory.state import first_estimate, linear_equation, solve
from rfr_sweep.variables import Arrays, Floats, psi1_of


class Curves(NamedTuple):
    """Arrays with an entry for every row, and the rows that are of one kind of curve."""

    rows: Rows
    psi1: Floats
    psi2: Floats
    lam: Floats  # or the q of one activation's shape, with a variance of 1
    variance: Floats


def with_ridge(inputs: Arrays) -> Curve:
    """The kind of curve where λ > 0. Without a `variance` among the inputs, the scale is free."""
    return kind_of(FixedVariance if "variance" in inputs else FixedShape)


def regimes(inputs: Arrays, table: Table) -> Iterator[tuple[Curve, Curves]]:
    """The kinds of curve that occur, each with its rows."""
    columns = psi1_of(inputs), inputs["psi2"], inputs["lam"], inputs.get("variance", FREE_VARIANCE)
    psi1, psi2, lam, variance = map(table.per_row, columns)
    for kind, chosen in ((kind_of(Ridgeless), lam == 0), (with_ridge(inputs), lam > 0)):
        if len(rows := np.flatnonzero(chosen)):
            yield kind, Curves(rows, psi1, psi2, lam, variance)


def kind_of(curve_type: type) -> Curve:
    """A blank curve. Its type tells a kernel which kind to compile for."""
    numbers = len(curve_type.__annotations__) - 1
    return curve_type(Widths(0.0, 0.0, 0.0), *[0.0] * numbers)


@called
def _ridgeless(kind: Ridgeless, numbers: tuple[float, float, float]) -> Ridgeless:
    return ridgeless_curve(numbers[0], numbers[1])


@called
def _fixed_variance(kind: FixedVariance, numbers: tuple[float, float, float]) -> FixedVariance:
    linear = linear_equation(*numbers)
    return fixed_variance_curve(linear, solve(linear))


@called
def _fixed_shape(kind: FixedShape, numbers: tuple[float, float, float]) -> FixedShape:
    return fixed_shape_curve(*numbers)


_curve_of = ByType(
    {Ridgeless: _ridgeless, FixedVariance: _fixed_variance, FixedShape: _fixed_shape},
    "(kind, (ψ₁, ψ₂, parameter)) → the curve.",
)


@inlined
def curve_for(kind: Curve, psi1: float, psi2: float, parameter: float) -> Curve:
    return _curve_of(kind, (psi1, psi2, parameter))


@inlined
def _numbers(curves: Curves, row: int) -> tuple[float, float, float]:
    parameter = curve_parameter(curves.lam[row], curves.variance[row])
    return curves.psi1[row], curves.psi2[row], parameter


@inlined
def unit_in_row(curves: Curves, row: int) -> float:
    return shape_unit(curves.lam[row], curves.variance[row])


@inlined
def curve_in_row(kind: Curve, curves: Curves, row: int) -> Curve:
    return _curve_of(kind, _numbers(curves, row))


_Loading = tuple[Lanes[Curve], Lanes[float], Curves, Batch]


@inlined
def _load_one_by_one(kind: Curve, task: _Loading) -> None:
    lanes, layers, curves, batch = task
    for i in range(batch.height):
        lanes[i] = curve_in_row(kind, curves, curves.rows[batch.first + i])
    for i in range(batch.height):
        layers[i] = layer_width(lanes[i])


@called
def _load_together(kind: Curve, task: _Loading) -> None:
    """Load the curves side by side, since each one's linear end takes iteration."""
    lanes, layers, curves, batch = task
    example = linear_equation(1.0, 1.0, 1.0)
    equations, roots = lanes_like(example), lanes_like(first_estimate(example))
    for i in range(batch.height):
        equations[i] = linear_equation(*_numbers(curves, curves.rows[batch.first + i]))
    solve_lanes(equations, roots, batch.height)
    for i in range(batch.height):
        lanes[i] = fixed_variance_curve(equations[i], roots[i].w)
    for i in range(batch.height):
        layers[i] = layer_width(lanes[i])


load_curves = ByType(
    {FixedVariance: _load_together, FixedShape: _load_one_by_one},
    "(kind, (lanes, layers, curves, batch)): loads the batch's curves, with their `layer_width`.",
)
