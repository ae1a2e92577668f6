"""The best activation of degree 2 on the sphere: a walk from each start that `grid.py` gives.

A batch's points may each have a polygon of their own. Their walks share the lanes, first those from
the grids' minima, and then those from the hopes that might still lead lower.
"""

from math import inf, nan
from typing import NamedTuple

import numpy as np

from rfr_sweep.kernels.simd.cache import kernel
from rfr_sweep.kernels.simd.lanes import (
    LANES,
    Lanes,
    field_of,
    first_fields,
    lanes_like,
    unset_lanes_like,
    whole_vectors,
)
from rfr_sweep.kernels.simd.table import Table, wanted
from rfr_sweep.kernels.spectral.evaluate import relative_powers, stacked_settings
from rfr_sweep.kernels.spectral.grid import (
    MOST_STARTS,
    PolygonGrid,
    Starts,
    add_starts,
    empty_arrays,
    fill_grid,
    fill_values,
    start_at,
)
from rfr_sweep.theory.jit import called, inlined
from rfr_sweep.theory.risk import Weights
from rfr_sweep.theory.spectral.degrees import GridLine, Polygon, PolygonFit, Share, polygon_of
from rfr_sweep.theory.spectral.descent import (
    MOST_STEPS,
    Optimum,
    PolygonProblem,
    PolygonStep,
    Probe,
    Walk,
    advanced,
    local_of,
    lower,
    next_step,
    optimum_of,
    probe,
    stepped,
    walk_from,
)
from rfr_sweep.theory.spectral.risk import Gains
from rfr_sweep.theory.spectral.state import Target
from rfr_sweep.variables import Arrays, Floats, Phase, psi1_of


class Walker(NamedTuple):
    walk: Walk
    polygon: Polygon
    problem: PolygonProblem
    turn: int  # its place in the queue


class DescentLanes(NamedTuple):
    points: Lanes[tuple[Polygon, PolygonProblem]]
    winners: Lanes[Optimum]
    owners: Lanes[int]  # for each turn, the lane of its point
    ends: Lanes[Walk]  # for each turn
    walkers: Lanes[Walker]  # those that have not ended
    probes: tuple[Lanes[Probe], Lanes[Probe], Lanes[Probe]]


def fill_optimum(inputs: Arrays, rho: Floats, out: Arrays) -> None:
    """`rho` is ρ₂. λ only sets the scale, so its axes are not solved again."""
    *parts, unit = relative_powers(inputs)
    table = Table.of({name: array for name, array in inputs.items() if name != "lam"})
    polygons = np.stack([*map(table.per_row, (psi1_of(inputs), inputs["psi2"], rho))])
    problems = stacked_settings(table, [*parts, inputs["alpha"]])
    needed = {"t", "t2", *(n for n in Optimum._fields if n.removesuffix("_sq") in out)}
    found = {name: np.empty(table.shape) for name in needed}
    with table.flat(found) as flat:
        optima, has_sensitivity = wanted(Optimum._fields, flat), bool(inputs["alpha"].any())
        _optima(polygons, problems, table.columns, has_sensitivity, empty_arrays(), optima)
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
def _probe(work: DescentLanes, count: int, which: int) -> None:
    """Probe at each walker's trial (0), or beside it along t₁ (1) or t₂ (2)."""
    walkers, probes = work.walkers, work.probes[which]
    along1, along2 = 1.0 if which == 1 else 0.0, 1.0 if which == 2 else 0.0
    for i in range(whole_vectors(count)):
        walk, polygon, problem, _ = walkers[i]
        probes[i] = probe(polygon, problem, walk.trial, along1, along2)


@called
def _descend(work: DescentLanes, count: int) -> None:
    """Finish the queued walks. They compete in the order of the queue, however long each took."""
    walkers, (here, first, second) = work.walkers, work.probes
    steps = unset_lanes_like(PolygonStep(0.0, 0.0, 0.0, 0.0))
    onward = unset_lanes_like((walkers[0].walk.fit, 0))
    walks, pending = first_fields(walkers), count
    for steps_left in range(MOST_STEPS - 1, -1, -1):
        for which in range(3):
            _probe(work, pending, which)
        for i in range(whole_vectors(pending)):
            local = local_of(here[i], first[i], second[i])
            steps[i] = next_step(walkers[i].polygon, walks[i].trial, here[i].value, local)
        for i in range(whole_vectors(pending)):
            onward[i] = stepped(walkers[i].polygon, walks[i].trial, here[i].value, steps[i])
        for i in range(pending - 1, -1, -1):
            walks[i] = walk = advanced(walkers[i].polygon, walks[i], here[i].value, onward[i])
            if not (walk.pending and steps_left):  # its lane goes to the last walker
                work.ends[walkers[i].turn], pending = walk, pending - 1
                walkers[i] = walkers[pending]
        if not pending:
            break
    for turn in range(count):
        lane = work.owners[turn]
        polygon, problem = work.points[lane]
        found = optimum_of(polygon, problem, work.ends[turn])
        work.winners[lane] = lower(work.winners[lane], found)


@called
def _walk_from(work: DescentLanes, starts: Floats, count: int) -> None:
    """Walk from each start whose bound is below what its point has now."""
    bars, queued = unset_lanes_like(0.0), 0
    for lane in range(LANES):  # a copy, so that no point depends on the queue's turns
        bars[lane] = work.winners[lane].objective
    for index in range(count):
        fit, bound, lane = start_at(starts, index)
        if bound < bars[lane]:
            polygon, problem = work.points[lane]
            work.walkers[queued] = Walker(walk_from(fit), polygon, problem, queued)
            work.owners[queued] = lane
            queued += 1
        if queued == LANES or (queued and index == count - 1):
            _descend(work, queued)
            queued = 0


@inlined
def _problem_at(problems: Floats, index: int) -> PolygonProblem:
    target = Target(problems[0, index], problems[1, index])
    return PolygonProblem(target, Weights(problems[2, index], problems[3, index]))


@inlined
def _write(out: tuple[Floats, ...], winners: Lanes[Optimum], first: int, count: int) -> None:
    for field in range(len(out)):
        part, values = out[field][first : first + count], field_of(winners, field)
        for i in range(len(part)):
            part[i] = values[i]


@kernel
def _optima(
    polygons: Floats,
    problems: Floats,
    columns: int,
    has_sensitivity: bool,
    arrays: tuple[Floats, Floats, Floats, Floats],
    out: tuple[Floats, ...],
) -> None:
    """`polygons` has ψ₁, ψ₂ and ρ₂ of each row. `problems` has those of one row, or of all."""
    factors, values, minima, hopes = arrays
    polygon, problem = (
        polygon_of(1.0, 1.0, 1.0),
        PolygonProblem(Target(0.0, 0.0), Weights(0.0, 0.0)),
    )
    nothing, blank = Optimum(inf, nan, nan, nan, nan, nan, nan, nan), Probe(0.0, 0.0, 0.0, 0.0)
    walk = walk_from(PolygonFit(0.0, 0.0, 0.0, 0.0, 0.0))
    shares, lines = lanes_like(Share(0.0, 0.0)), lanes_like(GridLine(0.0, 0.0, 0.0))
    grid = PolygonGrid(
        shares, lines, lanes_like(walk.fit), lanes_like(Gains(0.0, 0.0, 0.0)), factors, values
    )
    work = DescentLanes(
        lanes_like((polygon, problem)), lanes_like(nothing), lanes_like(0), lanes_like(walk),
        lanes_like(Walker(walk, polygon, problem, 0)),
        (lanes_like(blank), lanes_like(blank), lanes_like(blank)),
    )  # fmt: skip
    points, rows, lane, starts = polygons.shape[1] * columns, 0, 0, Starts(minima, hopes, 0, 0)
    for point in range(points):
        row, column = divmod(point, columns)
        if column == 0:
            polygon = polygon_of(polygons[0, row], polygons[1, row], polygons[2, row])
            rows = fill_grid(grid, polygon, has_sensitivity)
        problem = _problem_at(problems, column if problems.shape[1] == columns else point)
        work.points[lane], work.winners[lane] = (polygon, problem), nothing
        fill_values(grid, polygon, rows, problem)
        starts = add_starts(grid, polygon, rows, lane, starts)
        lane += 1
        if lane == LANES or point == points - 1 or max(starts.found, starts.hoped) > MOST_STARTS:
            _walk_from(work, minima, starts.found)
            _walk_from(work, hopes, starts.hoped)
            _write(out, work.winners, point + 1 - lane, lane)
            lane, starts = 0, Starts(minima, hopes, 0, 0)
