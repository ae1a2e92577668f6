"""Where the walks of `degrees.py` start: at the local minima of a grid over the polygon.

The objective is linear in the powers of the target and the noise, so a polygon's factors are
computed once for all its settings.

A narrow valley can pass between the nodes, with a minimum at each end. So every minimum along the
grid's border is a hope, with a bound on how low it might lead. Where Δ nearly vanishes at a corner,
so is every minimum along any row.
"""

from math import inf, nan
from typing import NamedTuple

import numpy as np

from rfr_sweep.kernels.simd.lanes import Lanes, trailing_zeros, whole_vectors
from rfr_sweep.theory.jit import called, inlined
from rfr_sweep.theory.risk import Factors, objective_of
from rfr_sweep.theory.spectral.degrees import (
    LEAST_DEPTH,
    MOST_NODES,
    GridLine,
    Polygon,
    PolygonFit,
    Share,
    fit_on,
    is_singular,
    next_line,
    node_count,
    share_at,
    state_of,
)
from rfr_sweep.theory.spectral.descent import PolygonProblem
from rfr_sweep.theory.spectral.risk import Gains, factors_with, gains_of
from rfr_sweep.theory.spectral.state import Target
from rfr_sweep.variables import Floats

MOST_STARTS = MOST_NODES**2  # of either kind, for one point
_LINEAR, _QUADRATIC = Target(1.0, 0.0), Target(0.0, 1.0)


class PolygonGrid(NamedTuple):
    """The nodes lie row after row in flat arrays, in a frame where the objective is ∞."""

    shares: Lanes[Share]  # of the nodes along either axis
    lines: Lanes[GridLine]
    fits: Lanes[PolygonFit]  # of one row
    gains: Lanes[Gains]  # at those
    factors: Floats  # B, V, SB and SV of a linear target, and B and SB of a quadratic one
    values: Floats  # of one setting


class Start(NamedTuple):
    fit: PolygonFit
    bound: float  # a walk from here is of no use to a point that already has this value
    lane: int  # of the point


class Starts(NamedTuple):
    """Two lists with a Start in each row, and their lengths."""

    minima: Floats
    hopes: Floats
    found: int
    hoped: int


def empty_arrays() -> tuple[Floats, Floats, Floats, Floats]:
    """A grid's factors and values, and two lists with room for the Starts of two points or more."""
    size, starts = (MOST_NODES + 3) ** 2, (2 * MOST_STARTS, len(PolygonFit._fields) + 2)
    return np.zeros((6, size)), np.empty(size), np.empty(starts), np.empty(starts)


@inlined
def start_at(starts: Floats, index: int) -> Start:
    row = starts[index]
    return Start(PolygonFit(row[0], row[1], row[2], row[3], row[4]), row[5], int(row[6]))


@called
def _put(starts: Floats, index: int, start: Start) -> None:
    row = starts[index]
    row[0], row[1], row[2], row[3], row[4] = start.fit
    row[5], row[6] = start.bound, start.lane


@inlined
def _index(nodes: int, row: int, node: int) -> int:
    """Where a node is kept. One entry of the frame lies between a row and the next."""
    return (row + 1) * (nodes + 1) + node + 1


@inlined
def _fill_factors(grid: PolygonGrid, polygon: Polygon, first: int, in_full: bool) -> None:
    """Fill a row's factors from its fits and gains. V is NaN where Δ vanishes."""
    factors = grid.factors
    b, v, sb, sv = factors[0][first:], factors[1][first:], factors[2][first:], factors[3][first:]
    b2, sb2 = factors[4][first:], factors[5][first:]
    for i in range(whole_vectors(node_count(polygon))):
        fit, gains = grid.fits[i], grid.gains[i]
        linear = factors_with(polygon.widths, gains, state_of(polygon, _LINEAR, fit).sums)
        quadratic = factors_with(polygon.widths, gains, state_of(polygon, _QUADRATIC, fit).sums)
        b[i], b2[i] = linear.bias, quadratic.bias
        v[i] = nan if is_singular(polygon, fit) else linear.variance
        if in_full:
            sb[i], sv[i], sb2[i] = linear[2], linear[3], quadratic[2]


@inlined
def _fill_row(grid: PolygonGrid, polygon: Polygon, row: int, has_sensitivity: bool) -> None:
    """Fill a row's factors, and some entries past its end."""
    nodes, line = node_count(polygon), grid.lines[row]
    for i in range(whole_vectors(nodes)):  # in stages, since a CPU overlaps short chains better
        grid.fits[i] = fit_on(polygon, line, grid.shares[i])
    for i in range(whole_vectors(nodes)):
        grid.gains[i] = gains_of(polygon.widths, state_of(polygon, _LINEAR, grid.fits[i]))
    if has_sensitivity:  # each call is compiled for its own constant
        _fill_factors(grid, polygon, _index(nodes, row, 0), True)
    else:
        _fill_factors(grid, polygon, _index(nodes, row, 0), False)


@called
def fill_grid(grid: PolygonGrid, polygon: Polygon, has_sensitivity: bool) -> int:
    """Compute a polygon's factors at all nodes, and return the number of rows.

    Without `has_sensitivity`, SB and SV stay 0, which is less work.
    """
    nodes, variances = node_count(polygon), grid.factors[1]
    for i in range(nodes):
        grid.shares[i] = share_at(polygon, i)
    rows, index, line = 0, 0, GridLine(0.0, 1.0, 0.0)
    while index < nodes:
        line, index = next_line(polygon, index, grid.shares[index], line)
        grid.lines[rows] = line
        _fill_row(grid, polygon, rows, has_sensitivity)
        variances[_index(nodes, rows, nodes)] = nan
        rows += 1
    for i in range(nodes + 2):
        variances[i] = variances[_index(nodes, rows, i - 1)] = nan
    return rows


@called
def fill_values(grid: PolygonGrid, polygon: Polygon, rows: int, problem: PolygonProblem) -> None:
    """Compute one setting's objective at all nodes."""
    ((p1, p2), weights), factors, nodes = problem, grid.factors, node_count(polygon)
    b, v, sb, sv, b2, sb2 = factors[0], factors[1], factors[2], factors[3], factors[4], factors[5]
    for i in range(_index(nodes, rows, nodes + 1)):
        mixed = Factors(p1 * b[i] + p2 * b2[i], v[i], p1 * sb[i] + p2 * sb2[i], sv[i])
        value = objective_of(mixed, weights)
        grid.values[i] = value if value < inf else inf


@inlined
def _mark_row(grid: PolygonGrid, nodes: int, row: int, in_row: bool) -> tuple[int, int]:
    """Masks with a bit for each node of a row: the grid's local minima, and the possible hopes.

    Of equal nodes the first is the minimum. `in_row` says whether hopes along the row count.
    """
    values, first, minima, hopes = grid.values, _index(nodes, row, -1), 0, 0
    before, now, after = values[first - nodes - 1 :], values[first:], values[first + nodes + 1 :]
    for i in range(whole_vectors(nodes)):
        v = now[i + 1]
        along_row = (v < now[i]) & (v <= now[i + 2])
        along_column = (v < before[i + 1]) & (v <= after[i + 1])
        across = (v < before[i]) & (v < before[i + 2]) & (v <= after[i]) & (v <= after[i + 2])
        minima |= int(along_row & along_column & across) << i
        hopes |= int(along_row & in_row | along_column & ((i == 0) | (i == nodes - 1))) << i
    whole_row = (1 << nodes) - 1
    return minima & whole_row, hopes & ~minima & whole_row


@inlined
def _bound_along(
    grid: PolygonGrid, polygon: Polygon, index: int, step: int, at: int, count: int
) -> float:
    """How low a minimum along a line might lead, or ∞ if the node is none.

    The node is number `at` of the line's `count`, which are `step` apart. An end of the line is
    compared with the next two.
    """
    value = grid.values[index]
    earlier = grid.values[index - step if at > 0 else index + 2 * step]
    later = grid.values[index + step if at < count - 1 else index - 2 * step]
    is_uneven = polygon.outermost < polygon.finest and (at == 1 or at == count - 2)
    bound = -inf if is_uneven else value - (max(earlier, later) - value) / 2
    return bound if (value < earlier) & (value <= later) else inf


@called
def add_starts(grid: PolygonGrid, polygon: Polygon, rows: int, lane: int, starts: Starts) -> Starts:
    """Add the local minima and the hopes of the grid's values, for the point in this lane."""
    nodes, (minima, hopes, found, hoped) = node_count(polygon), starts
    for row in range(rows):
        in_row = row == 0 or row == rows - 1 or polygon.depth > LEAST_DEPTH
        lowest, hopeful = _mark_row(grid, nodes, row, in_row)
        marks = lowest | hopeful
        while marks:
            node, marks = trailing_zeros(marks), marks & (marks - 1)
            index, bound = _index(nodes, row, node), inf
            fit = fit_on(polygon, grid.lines[row], grid.shares[node])
            if lowest >> node & 1:
                _put(minima, found, Start(fit, -inf, lane))
                found += 1
                continue
            if in_row:
                bound = _bound_along(grid, polygon, index, 1, node, nodes)
            if node == 0 or node == nodes - 1:
                bound = min(bound, _bound_along(grid, polygon, index, nodes + 1, row, rows))
            _put(hopes, hoped, Start(fit, bound, lane))
            hoped += 1
    return Starts(minima, hopes, found, hoped)
