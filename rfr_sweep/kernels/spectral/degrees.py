"""The best activation of degree 2 on the sphere: a walk from every local minimum of a grid.

The objective is linear in the powers of the target and the noise. So a row of the grid is computed
once for all the settings, which then compare its nodes with their neighbours side by side.

A narrow valley can pass between the nodes, with a minimum at each end. So a walk also starts from
every minimum along the grid's border that might lead below the best so far. Where Δ nearly
vanishes at a corner, that goes for every row.
"""

from math import inf, nan
from typing import NamedTuple

import numpy as np

from rfr_sweep.kernels.simd.cache import kernel
from rfr_sweep.kernels.simd.lanes import LANES, Lanes, lanes_like, whole_vectors
from rfr_sweep.kernels.simd.table import Table, wanted
from rfr_sweep.kernels.spectral.evaluate import relative_powers, stacked_settings
from rfr_sweep.theory.jit import called, inlined
from rfr_sweep.theory.risk import Factors, Weights, objective_of
from rfr_sweep.theory.spectral.degrees import (
    LEAST_DEPTH,
    MOST_NODES,
    Fit,
    Line,
    Polygon,
    factors_of,
    fit_on,
    is_singular,
    next_line,
    node_count,
    polygon_of,
)
from rfr_sweep.theory.spectral.descent import (
    MOST_STEPS,
    Optimum,
    Probe,
    Problem,
    Walk,
    advanced,
    local_of,
    lower,
    optimum_of,
    probe,
    walk_from,
)
from rfr_sweep.theory.spectral.state import Target
from rfr_sweep.variables import Arrays, Floats, Phase, psi1_of


class GridLanes(NamedTuple):
    problems: Lanes[Problem]
    winners: Lanes[Optimum]
    bars: Lanes[float]  # the winners' objectives after the first round
    lines: Lanes[Line]
    values: Floats  # by row, node and setting, in a frame of ∞
    fits: Lanes[Fit]
    factors: Lanes[tuple[Factors, Factors]]  # of a row, for each part of the target
    marks: Lanes[int]
    walks: Lanes[tuple[Walk, int]]  # with their settings' lanes
    active: Lanes[int]
    trials: Lanes[tuple[Problem, Fit]]
    probes: tuple[Lanes[Probe], Lanes[Probe], Lanes[Probe]]


def fill_optimum(inputs: Arrays, rho: Floats, out: Arrays) -> None:
    """`rho` is ρ₂. λ only sets the scale, so its axes are not solved again."""
    *parts, unit = relative_powers(inputs)
    table = Table.of({name: array for name, array in inputs.items() if name != "lam"})
    polygons = np.stack([*map(table.per_row, (psi1_of(inputs), inputs["psi2"], rho))])
    problems = stacked_settings(table, [*parts, inputs["alpha"]])
    needed = {"t", "t2", *(n for n in Optimum._fields if n.removesuffix("_sq") in out)}
    found = {name: np.empty(table.shape) for name in needed}
    values = np.empty((MOST_NODES + 2, MOST_NODES + 2, min(table.columns, LANES)))
    with table.flat(found) as flat:
        _optima(polygons, problems, table.columns, values, wanted(Optimum._fields, flat))
    for name, array in out.items():
        array[...] = _output(name, found, inputs, unit)


def _output(name: str, found: Arrays, inputs: Arrays, unit: Floats) -> Floats:
    if name == "phase":
        nonlinear = np.where(found["t"] == 0, Phase.PURELY_NONLINEAR, Phase.NONLINEAR)
        known = np.where(found["t2"] == 0, Phase.LINEAR, nonlinear)
        return np.where(np.isnan(found["t"]), Phase.UNDEFINED, known)
    if name in ("mu1", "mu_star"):
        return np.sqrt(inputs["lam"] * found[f"{name}_sq"])
    weights = {"objective": 1 - inputs["alpha"], "test_error": 1, "sensitivity": 0}
    if name in weights:
        return unit * found[name] + weights[name] * inputs["f_star"] ** 2
    return found[name]


@called
def _probe(work: GridLanes, polygon: Polygon, count: int, which: int) -> None:
    trials, probes = work.trials, work.probes[which]
    along1, along2 = 1.0 if which == 1 else 0.0, 1.0 if which == 2 else 0.0
    for i in range(whole_vectors(count)):
        problem, fit = trials[i]
        probes[i] = probe(polygon, problem, fit, along1, along2)


@called
def _descend(work: GridLanes, polygon: Polygon, count: int) -> None:
    """Finish the queued walks. They compete in the order of the queue, however long each took."""
    walks, active, (here, first, second) = work.walks, work.active, work.probes
    for i in range(count):
        active[i] = i
    pending, steps = count, 0
    while pending and steps < MOST_STEPS:
        for i in range(pending):
            walk, lane = walks[active[i]]
            work.trials[i] = work.problems[lane], walk.trial
        for which in range(3):
            _probe(work, polygon, pending, which)
        before, pending, steps = pending, 0, steps + 1
        for i in range(before):
            walk, lane = walks[active[i]]
            walk = advanced(polygon, walk, here[i].value, local_of(here[i], first[i], second[i]))
            walks[active[i]] = walk, lane
            active[pending] = active[i]
            pending += walk.pending
    for i in range(count):
        walk, lane = walks[i]
        work.winners[lane] = lower(
            work.winners[lane], optimum_of(polygon, work.problems[lane], walk)
        )


@called
def _fill_row(work: GridLanes, polygon: Polygon, line: Line, values: Floats, width: int) -> None:
    fits, factors, problems = work.fits, work.factors, work.problems
    for node in range(node_count(polygon)):
        fits[node] = fit_on(polygon, line, node)
    for node in range(whole_vectors(node_count(polygon))):
        linear = factors_of(polygon, Target(1.0, 0.0), fits[node])
        factors[node] = linear, factors_of(polygon, Target(0.0, 1.0), fits[node])
    for node in range(node_count(polygon)):
        (linear, quadratic), row = factors[node], values[node + 1]
        ceiling = -inf if is_singular(polygon, fits[node]) else inf
        for i in range(width):
            (p1, p2), weights = problems[i]
            bias = p1 * linear.bias + p2 * quadratic.bias
            spread = p1 * linear.sensitivity_bias + p2 * quadratic.sensitivity_bias
            mixed = Factors(bias, linear.variance, spread, linear.sensitivity_variance)
            value = objective_of(mixed, weights)
            row[i] = value if value < ceiling else inf


@inlined
def _fill_grid(work: GridLanes, polygon: Polygon, width: int) -> int:
    """Fill the values, and return the number of rows."""
    nodes, rows, index, line = node_count(polygon), 0, 0, Line(0.0, 1.0, 0.0)
    while index < nodes:
        line, index = next_line(polygon, index, line)
        rows += 1
        work.lines[rows] = line
        _fill_row(work, polygon, line, work.values[rows], width)
        work.values[rows, 0], work.values[rows, nodes + 1] = inf, inf
    work.values[0, : nodes + 2], work.values[rows + 1, : nodes + 2] = inf, inf
    return rows


@inlined
def _mark_minima(work: GridLanes, row: int, node: int, width: int) -> int:
    """Mark the settings for which a node is a local minimum. Of equal nodes it is the first."""
    before, now, after = work.values[row - 1], work.values[row], work.values[row + 1]
    b0, b1, b2, left = before[node - 1], before[node], before[node + 1], now[node - 1]
    a0, a1, a2, right = after[node - 1], after[node], after[node + 1], now[node + 1]
    values, marks, count = now[node], work.marks, 0
    for i in range(width):
        v = values[i]
        below_earlier = (v < b0[i]) & (v < b1[i]) & (v < b2[i]) & (v < left[i])
        mark = int(below_earlier & (v <= a0[i]) & (v <= a1[i]) & (v <= a2[i]) & (v <= right[i]))
        marks[i] = mark
        count += mark
    return count


@inlined
def _mark_hopes(
    work: GridLanes, values: Floats, earlier: Floats, later: Floats, width: int, is_blind: bool
) -> int:
    """Of the unmarked settings, mark those whose minimum along a line may beat their winner.

    `is_blind` says that the neighbours are too uneven to bound that minimum.
    """
    marks, count = work.marks, 0
    for i in range(width):
        v = values[i]
        may_win = is_blind | (v - (max(earlier[i], later[i]) - v) / 2 < work.bars[i])
        mark = int((v < earlier[i]) & (v <= later[i]) & may_win & (marks[i] == 0))
        marks[i] = mark
        count += mark
    return count


@called
def _enqueue(
    work: GridLanes, polygon: Polygon, row: int, node: int, width: int, queued: int
) -> int:
    """Queue a walk from a node for each marked setting, and return the queue's new length."""
    walk = walk_from(fit_on(polygon, work.lines[row], node - 1))
    for lane in range(width):
        if work.marks[lane]:
            work.walks[queued] = walk, lane
            queued += 1
            if queued == LANES:
                _descend(work, polygon, queued)
                queued = 0
    return queued


@inlined
def _beside(index: int, count: int) -> tuple[int, int]:
    """The neighbours of one of the indices from 1 to `count`. An end takes the next two."""
    return (index - 1 if index > 1 else 3), (index + 1 if index < count else count - 2)


@called
def _search(work: GridLanes, polygon: Polygon, width: int) -> None:
    values, nodes, rows = work.values, node_count(polygon), _fill_grid(work, polygon, width)
    queued = 0
    for row in range(1, rows + 1):
        for node in range(1, nodes + 1):
            if _mark_minima(work, row, node, width):
                queued = _enqueue(work, polygon, row, node, width, queued)
    _descend(work, polygon, queued)
    for lane in range(width):  # as they are now, so that no setting depends on the queue's turns
        work.bars[lane] = work.winners[lane].objective
    queued = 0
    for row in range(1, rows + 1):
        in_row = row == 1 or row == rows or polygon.depth > LEAST_DEPTH
        for node in range(1, nodes + 1):
            (left, right), (below, above) = _beside(node, nodes), _beside(row, rows)
            for turn in range(0 if in_row else 1, 2 if node == 1 or node == nodes else 1):
                earlier = values[below, node] if turn else values[row, left]
                later = values[above, node] if turn else values[row, right]
                _mark_minima(work, row, node, width)
                at, count = (row, rows) if turn else (node, nodes)
                is_blind = polygon.outermost < polygon.finest and (at == 2 or at == count - 1)
                if _mark_hopes(work, values[row, node], earlier, later, width, is_blind):
                    queued = _enqueue(work, polygon, row, node, width, queued)
    _descend(work, polygon, queued)


@kernel
def _optima(
    polygons: Floats, problems: Floats, columns: int, values: Floats, out: tuple[Floats, ...]
) -> None:
    """`polygons` has ψ₁, ψ₂ and ρ₂ of each row. `problems` has those of one row, or of all."""
    problem, fit = Problem(Target(0.0, 0.0), Weights(0.0, 0.0)), Fit(0.0, 0.0, 0.0, 0.0, 0.0)
    nothing, zeros = Optimum(inf, nan, nan, nan, nan, nan, nan, nan), Factors(0.0, 0.0, 0.0, 0.0)
    blank = Probe(0.0, 0.0, 0.0, 0.0)
    work = GridLanes(
        lanes_like(problem), lanes_like(nothing), lanes_like(0.0),
        lanes_like(Line(0.0, 0.0, 0.0)), values, lanes_like(fit),
        lanes_like((zeros, zeros)), lanes_like(0), lanes_like((walk_from(fit), 0)), lanes_like(0),
        lanes_like((problem, fit)), (lanes_like(blank), lanes_like(blank), lanes_like(blank)),
    )  # fmt: skip
    for row in range(polygons.shape[1]):
        polygon = polygon_of(polygons[0, row], polygons[1, row], polygons[2, row])
        for column in range(0, columns, LANES):
            width, point = min(LANES, columns - column), row * columns + column
            first = column if problems.shape[1] == columns else point
            for i in range(width):
                target = Target(problems[0, first + i], problems[1, first + i])
                weights = Weights(problems[2, first + i], problems[3, first + i])
                work.problems[i], work.winners[i] = Problem(target, weights), nothing
            _search(work, polygon, width)
            for field in range(len(out)):
                part = out[field][point : point + width]
                for i in range(len(part)):
                    part[i] = work.winners[i][field]
