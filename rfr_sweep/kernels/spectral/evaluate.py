"""The risks of lists of blocks. They are linear in the target and the noise, which share a row."""

from collections.abc import Callable, Iterator, Sequence
from math import nan
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.kernels.simd.batches import Rows
from rfr_sweep.kernels.simd.cache import kernel
from rfr_sweep.kernels.simd.lanes import (
    LANES,
    Lanes,
    are_stragglers,
    lanes_like,
    unset_lanes_like,
    whole_vectors,
)
from rfr_sweep.kernels.simd.table import Table, varying_axes, wanted
from rfr_sweep.theory.jit import called, inlined
from rfr_sweep.theory.limits import limit
from rfr_sweep.theory.spectral.risk import Sums, no_sums
from rfr_sweep.theory.spectral.state import (
    Blocks,
    BlockTally,
    Equation,
    Response,
    Target,
    block_at,
    equation_of,
    first_estimate,
    fitted_share,
    improved,
    is_extreme,
    responses,
    solve_from,
    summed,
    tallied,
)
from rfr_sweep.theory.state import RootEstimate
from rfr_sweep.variables import Arrays, Floats, psi1_of


class Risks(NamedTuple):
    """Flat output arrays. One that is not wanted is empty."""

    test_error: Floats
    sensitivity: Floats
    train_error: Floats
    weight_norm: Floats
    objective: Floats
    bias: Floats
    variance_term: Floats
    t: Floats
    t2: Floats


class RiskLanes(NamedTuple):
    equations: Lanes[Equation]
    roots: Lanes[RootEstimate]
    sums: Lanes[Sums]
    linear: Lanes[tuple[Response, Response]]  # to that part of the target, and to the noise
    quadratic: Lanes[tuple[Response, Response]]


Setting = tuple[float, float, float, float, float]  # the three `powers`, F★² and α
Output = Callable[[RiskLanes, int, int, Setting], float]  # `_risk` or `_objective`


def rows_by_list(lists: Sequence[Blocks], which: NDArray[Any]) -> Iterator[tuple[Blocks, Rows]]:
    """Each list of blocks, with the flat indices at which `which` picks it."""
    if len(lists) == 1:
        return iter([(lists[0], np.arange(which.size))])
    flat = which.ravel().astype(np.int64)
    ends = np.cumsum(np.bincount(flat, minlength=len(lists)))[:-1]
    pairs = zip(lists, np.split(np.argsort(flat, kind="stable"), ends), strict=True)
    return ((blocks, rows) for blocks, rows in pairs if len(rows))


def powers(inputs: Arrays) -> tuple[Floats, Floats, Floats]:
    """F₁², F₂² and F★² + τ²."""
    noise = inputs["tau"] ** 2 + inputs["f_star"] ** 2
    linear = inputs["f1"] ** 2 if "f1" in inputs else inputs["snr"] * noise
    return linear, inputs.get("f2", np.zeros((1,) * noise.ndim)) ** 2, noise


def relative_powers(inputs: Arrays) -> tuple[Floats, Floats, Floats, Floats]:
    """`powers` over the target's mean square, and then that. If all are 0, the SNR stands in."""
    linear, quadratic, noise = powers(inputs)
    total = linear + quadratic
    unit, nu = np.where(total > 0, total, 1), 1 / inputs.get("snr", np.inf)
    return (
        np.where(total > 0, linear / unit, 1),
        quadratic / unit,
        np.where(total > 0, noise / unit, nu),
        total,
    )


def stacked_settings(table: Table, arrays: Sequence[Floats]) -> Floats:
    """Each array for one row of the table, which then serves all, or else for every row."""
    is_shared = varying_axes(arrays).isdisjoint(table.row_axes)
    return np.stack([*map(table.per_column if is_shared else table.per_point, arrays)])


def fill_risks(lists: Sequence[Blocks], which: NDArray[Any], inputs: Arrays, out: Arrays) -> None:
    """`which` says which of the `lists` each point has."""
    table = Table.of(inputs)
    curves = np.stack([*map(table.per_row, (psi1_of(inputs), inputs["psi2"], inputs["lam"]))])
    settings = stacked_settings(table, [*powers(inputs), inputs["f_star"] ** 2, inputs["alpha"]])
    with table.flat(out) as flat:
        risks = Risks(*wanted(Risks._fields, flat))
        for blocks, rows in rows_by_list(lists, table.per_row(which)):
            _risks(blocks, rows, curves, settings, table.columns, "f2" in inputs, risks)


@inlined
def solve_lanes(
    blocks: Blocks, equations: Lanes[Equation], roots: Lanes[RootEstimate], count: int
) -> None:
    """The roots of the first equations: `solve_from`, with the steps outside the lanes.

    No lane of `roots` may be pending before, and none is afterwards.
    """
    tallies, pending = unset_lanes_like(BlockTally(0.0, 0.0, 0.0)), count
    for i in range(count):
        roots[i] = first_estimate(blocks, equations[i])
    while not are_stragglers(pending, count):
        for i in range(whole_vectors(count)):
            tallies[i] = BlockTally(0.0, 0.0, 0.0)
        for k in range(len(blocks.table)):
            for i in range(whole_vectors(count)):
                tallies[i] = tallied(tallies[i], blocks, k, roots[i].w)
        pending = 0
        for i in range(whole_vectors(count)):
            roots[i] = estimate = improved(blocks, equations[i], roots[i], tallies[i])
            pending += estimate.pending
    for i in range(count):
        if roots[i].pending:
            roots[i] = RootEstimate(solve_from(blocks, equations[i], roots[i]), 0)


@called
def _respond(work: RiskLanes, blocks: Blocks, target: Target, count: int, out: Lanes[Any]) -> None:
    for i in range(count):
        work.sums[i] = no_sums()
    for k in range(len(blocks.table)):
        block = block_at(blocks, k, target)
        for i in range(count):
            work.sums[i] = summed(work.sums[i], block, work.roots[i].w)
    for i in range(count):
        out[i] = responses(blocks, work.equations[i], work.roots[i].w, work.sums[i])


@inlined
def _times(weight: float, value: float) -> float:
    """The product, which is 0 for a weight of 0 even if the value is infinite."""
    return 0.0 if (weight == 0) & (value > 0) else weight * value


@inlined
def _risk(work: RiskLanes, lane: int, field: int, setting: Setting) -> float:
    """One field of a Response, for a setting's target and noise. F★² adds to the test error."""
    (linear, noise), quadratic = work.linear[lane], work.quadratic[lane][0]
    (p1, p2, nu, floor, _), share_of_floor = setting, 1.0 if field == 0 else 0.0
    total = _times(p1, linear[field]) + _times(p2, quadratic[field]) + _times(nu, noise[field])
    return total + share_of_floor * floor


@inlined
def _objective(work: RiskLanes, lane: int, field: int, setting: Setting) -> float:
    error, sensitivity = _risk(work, lane, 0, setting), _risk(work, lane, 1, setting)
    alpha = setting[4]
    return _times(1 - alpha, error) + _times(alpha, sensitivity)


@inlined
def _write(
    output: Output,
    field: int,
    work: RiskLanes,
    rows: Rows,
    settings: Floats,
    columns: int,
    out: Floats,
) -> None:
    """Fill the rows of `out`, unless it is empty."""
    p1, p2, nu, floor, alpha = settings[0], settings[1], settings[2], settings[3], settings[4]
    for lane in range(len(rows) if len(out) else 0):
        point = rows[lane] * columns
        first = 0 if len(alpha) == columns else point
        for column in range(columns):  # unsigned indices need no check, and slices cost more
            i = np.uint64(first + column)
            setting = p1[i], p2[i], nu[i], floor[i], alpha[i]
            out[np.uint64(point + column)] = output(work, lane, field, setting)


@inlined
def _write_curves(work: RiskLanes, blocks: Blocks, rows: Rows, columns: int, out: Risks) -> None:
    """Fill the outputs that no setting changes."""
    for lane, row in enumerate(rows):
        part, (linear, noise) = slice(row * columns, (row + 1) * columns), work.linear[lane]
        out.bias[part], out.variance_term[part] = linear.test_error, noise.test_error
        for target, shares in ((Target(1.0, 0.0), out.t), (Target(0.0, 1.0), out.t2)):
            if len(shares):
                share = fitted_share(blocks, target, work.roots[lane].w)
                shares[part] = limit(share, is_extreme(work.equations[lane]))


@kernel
def _risks(
    blocks: Blocks,
    rows: Rows,
    curves: Floats,
    settings: Floats,
    columns: int,
    has_quadratic: bool,
    out: Risks,
) -> None:
    """`curves` has ψ₁, ψ₂ and λ. `settings` has the three powers, F★² and α."""
    linear, quadratic, zeros = Target(1.0, 0.0), Target(0.0, 1.0), Response(0.0, 0.0, 0.0, 0.0)
    work = RiskLanes(
        lanes_like(equation_of(1.0, 1.0, 1.0)), lanes_like(RootEstimate(0.0, 0)),
        lanes_like(no_sums()), lanes_like((zeros, zeros)), lanes_like((zeros, zeros)),
    )  # fmt: skip
    for start in range(0, len(rows), LANES):
        batch = rows[start : start + LANES]
        for i, row in enumerate(batch):
            psi1, psi2, lam = curves[0, row], curves[1, row], curves[2, row]
            at_threshold = lam == 0 and psi1 == psi2 and blocks.tail > 0
            equation = equation_of(psi1, psi2, lam / blocks.unit)
            work.equations[i] = (
                Equation(equation.widths, equation.psi, nan) if at_threshold else equation
            )
        solve_lanes(blocks, work.equations, work.roots, len(batch))
        _respond(work, blocks, linear, len(batch), work.linear)
        _respond(work, blocks, quadratic, len(batch) if has_quadratic else 0, work.quadratic)
        for field in range(len(zeros)):
            _write(_risk, field, work, batch, settings, columns, out[field])
        _write(_objective, 0, work, batch, settings, columns, out.objective)
        if len(out.bias) or len(out.variance_term) or len(out.t) or len(out.t2):
            _write_curves(work, blocks, batch, columns, out)
