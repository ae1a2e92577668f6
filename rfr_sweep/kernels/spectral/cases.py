"""What the scan and the walk of `kernels/minimum/` need for the curves of a list of blocks."""

from math import nan
from typing import NamedTuple

from rfr_sweep.kernels.minimum.cases import (
    Locating,
    deciding_slopes,
    finish_winners,
    locate,
)
from rfr_sweep.kernels.minimum.curves import load_curves
from rfr_sweep.kernels.minimum.results import Optima
from rfr_sweep.kernels.simd.batches import Batch, Rows
from rfr_sweep.kernels.simd.lanes import Lanes, lanes_like, unset_lanes_like, whole_vectors
from rfr_sweep.kernels.spectral.evaluate import solve_lanes
from rfr_sweep.theory.curves.curve import curve_parameter, linear_end
from rfr_sweep.theory.jit import called, inlined
from rfr_sweep.theory.optimum import Candidate, Position, Shape
from rfr_sweep.theory.risk import Factors, Widths
from rfr_sweep.theory.spectral.curve import (
    FIXED_SHAPE,
    Partial,
    SpectralCurve,
    completed,
    end_equation,
    extended,
    no_partial,
    spectral_curve,
    spectral_layer,
    spectral_place,
)
from rfr_sweep.theory.spectral.state import (
    THINNEST_LAYER,
    Blocks,
    Row,
    Target,
    equation_of,
    fitted_share,
    row_of,
    with_target,
)
from rfr_sweep.theory.state import RootEstimate
from rfr_sweep.variables import Floats


class SpectralCurves(NamedTuple):
    """The fields of `minimum.curves.Curves`, and then the two parts of each row's Target."""

    rows: Rows
    psi1: Floats
    psi2: Floats
    lam: Floats
    variance: Floats
    linear: Floats
    quadratic: Floats


def kind_of(blocks: Blocks, fixed_shape: bool) -> SpectralCurve:
    """A blank curve, which gives the scan the blocks, and says whether they keep their shape."""
    ridge = FIXED_SHAPE if fixed_shape else 0.0
    return SpectralCurve(blocks, Target(0.0, 0.0), Widths(0.0, 0.0, 0.0), ridge, *[0.0] * 4)


@inlined
def _ridge(kind: SpectralCurve, table: SpectralCurves, row: int) -> float:
    per_variance = curve_parameter(table.lam[row], table.variance[row])
    return FIXED_SHAPE if kind.ridge == FIXED_SHAPE else per_variance


@inlined
def _is_at_threshold(curve: SpectralCurve) -> bool:
    return curve.ridge == 0 and curve.widths.gap == 0


@called
def _load(
    kind: SpectralCurve, task: tuple[Lanes[SpectralCurve], Lanes[float], SpectralCurves, Batch]
) -> None:
    (curves, layers, table, batch), blocks = task, kind.blocks
    equations, roots = lanes_like(equation_of(1.0, 1.0, 1.0)), lanes_like(RootEstimate(0.0, 0))
    ends = lanes_like(linear_end(kind))
    places = unset_lanes_like(spectral_place(kind, ends[0]))
    for i in range(batch.height):
        row = table.rows[batch.first + i]
        ridge = _ridge(kind, table, row)
        equations[i] = end_equation(blocks, table.psi1[row], table.psi2[row], ridge)
    solve_lanes(blocks, equations, roots, batch.height)
    for i in range(batch.height):
        row = table.rows[batch.first + i]
        target, ridge = Target(table.linear[row], table.quadratic[row]), _ridge(kind, table, row)
        curves[i] = curve = spectral_curve(blocks, target, equations[i], ridge, roots[i].w)
        ends[i] = linear_end(curve)
    _locate(kind, (curves, ends, places, batch.height))
    for i in range(whole_vectors(batch.height)):
        layers[i] = spectral_layer(curves[i], places[i])


@inlined
def _with_two_blocks(
    partial: Partial, rows: tuple[Row, Row], curve: SpectralCurve, position: Position
) -> Partial:
    """Two at a time halves the loads and stores of the sums."""
    partial = extended(partial, curve, with_target(rows[0], curve.target), position)
    return extended(partial, curve, with_target(rows[1], curve.target), position)


@called
def _locate(kind: SpectralCurve, task: Locating) -> None:
    """A place takes a pass over the blocks, so those are outside and the lanes inside."""
    (curves, positions, places, count), partials = task, unset_lanes_like(no_partial())
    for i in range(whole_vectors(count)):
        partials[i] = no_partial()
    for k in range(0, len(kind.blocks.table), 2):
        rows = row_of(kind.blocks, k), row_of(kind.blocks, k + 1)
        for i in range(whole_vectors(count)):
            partials[i] = _with_two_blocks(partials[i], rows, curves[i], positions[i])
    if kind.ridge == FIXED_SHAPE:
        for i in range(whole_vectors(count)):
            places[i] = completed(curves[i], positions[i], partials[i], True)
    else:
        for i in range(whole_vectors(count)):
            places[i] = completed(curves[i], positions[i], partials[i], False)


@inlined
def _deciding_slopes(curve: SpectralCurve, end: tuple[float, Factors]) -> Factors:
    """Zeros, which always let the linear end compete, where its slopes cannot be trusted.

    At a fixed shape they can be 0/0, and with infinite data they are 0 by cancellation. Letting
    that end compete costs nothing, since such a curve has only one phase. At the interpolation
    threshold the slopes mean nothing.
    """
    layer, slopes = end
    always = curve.ridge == FIXED_SHAPE and (layer <= THINNEST_LAYER or curve.widths.u2 == 0)
    return Factors(0.0, 0.0, 0.0, 0.0) if always or _is_at_threshold(curve) else slopes


@inlined
def _finish(curve: SpectralCurve, task: tuple[Lanes[Candidate], range, Optima]) -> None:
    """NaN at the interpolation threshold. Elsewhere t becomes the signal's share that is fitted."""
    winners, lanes, out = task
    if _is_at_threshold(curve):
        for i in lanes:
            winners[i] = Candidate(Position(nan, nan), Shape(nan, nan), nan, nan, nan)
    elif len(out.t):
        for i in lanes:
            (t, y), shape, objective, error, sensitivity = winners[i]
            mean = fitted_share(curve.blocks, curve.target, t / (curve.s_end + y))
            winners[i] = Candidate(Position(mean, y), shape, objective, error, sensitivity)


load_curves.cases[SpectralCurve] = _load
locate.cases[SpectralCurve] = _locate
deciding_slopes.cases[SpectralCurve] = _deciding_slopes
finish_winners.cases[SpectralCurve] = _finish
