"""The rows of a kernel's table, and the curve that each stands for."""

from typing import NamedTuple

from rfr_sweep.kernels.batches import Floats, Rows
from rfr_sweep.theory.curve import by_curve
from rfr_sweep.theory.fixed_shape import FixedShape, fixed_shape_curve
from rfr_sweep.theory.fixed_variance import FixedVariance, fixed_variance_curve
from rfr_sweep.theory.jit import called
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


def kind_of(curve_type: type) -> tuple[object, ...]:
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
