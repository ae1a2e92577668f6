"""The optimum at λ > 0: `global_minimum`, with each curve's work done once for all its settings.

A curve's slopes are tabulated, and a vectorised scan marks the few cells in which a setting may
have a minimum. Those are queued, across curves, and polished together.
"""

from typing import NamedTuple

from numba.cpython.unsafe.numbers import trailing_zeros

from rfr_sweep.kernels.batches import (
    Settings,
    blank_setting,
    first_batch,
    load_settings,
    next_batch,
)
from rfr_sweep.kernels.cache import kernel
from rfr_sweep.kernels.curves import Curves, curve_in_row
from rfr_sweep.kernels.lanes import LANES, Lanes, lanes_like, whole_vectors
from rfr_sweep.kernels.results import Found, Optima, write_optima
from rfr_sweep.theory.cells import (
    NODES,
    Cell,
    NodeFactors,
    Span,
    between,
    brackets_minimum,
    cell_of,
    may_hide_roots,
    needs_halving,
    roughness,
    span_from,
    stretched_slopes,
)
from rfr_sweep.theory.curve import (
    Curve,
    candidate_at,
    factors_at,
    layer_width,
    linear_end,
    origin,
    shape_at,
)
from rfr_sweep.theory.jit import called, inlined
from rfr_sweep.theory.optimum import Candidate, Position, better, candidate_of, no_candidate
from rfr_sweep.theory.risk import Factors, objective_of
from rfr_sweep.theory.roots import CORRECTIONS, Guess, Question, corrected, first_guess, is_accurate
from rfr_sweep.theory.search import Cursor, minimum_in_cell, minimum_in_span

_MOST_CELLS = (LANES - 1) // 4  # in a table; a longer curve takes several


class Table(NamedTuple):
    positions: Lanes[Position]  # four nodes a cell, and the last cell's end
    slopes: Lanes[Factors]
    bounds: Lanes[tuple[Factors, Factors]]  # the roughness of each cell
    marks: Lanes[tuple[float, int]]  # for each setting: O′ at the last edge, and a bit a cell


class Job(NamedTuple):
    question: Question
    cell: Cell
    lane: int


class Queue(NamedTuple):
    jobs: Lanes[Job]
    guesses: Lanes[Guess]
    outcomes: Lanes[tuple[Candidate, int]]


@inlined
def _nodes(table: Table, cell: int) -> NodeFactors:
    slopes, first = table.slopes, 4 * cell
    return slopes[first], slopes[first + 1], slopes[first + 2], slopes[first + 3], slopes[first + 4]


@called
def _tabulate(table: Table, curve: Curve, layer: float, start: Position) -> int:
    """Fill the table with the cells from `start` on, and return their number."""
    cells = 0
    while cells < _MOST_CELLS and start.t > 0:
        span = span_from(start, curve.t_end, layer)
        table.positions[4 * cells] = start
        table.positions[4 * cells + 1] = between(span, NODES[1])
        table.positions[4 * cells + 2] = between(span, NODES[2])
        table.positions[4 * cells + 3] = between(span, NODES[3])
        start, cells = span.stop, cells + 1
    table.positions[4 * cells] = start
    for node in range(whole_vectors(4 * cells + 1)):
        table.slopes[node] = stretched_slopes(curve, layer, table.positions[node])
    for cell in range(whole_vectors(cells)):
        table.bounds[cell] = roughness(_nodes(table, cell))
    return cells


@called
def _try_end(found: Found, lanes: range, curve: Curve, end: Position, slopes: Factors) -> None:
    """Let an end of the curve compete, where it is a local minimum."""
    shape, factors = shape_at(curve, end), factors_at(curve, end)
    for i in lanes:
        weights, best = found.settings[i].weights, found.winners[i]
        is_minimum = (objective_of(slopes, weights) > 0) == (end.t == 0)
        winner = better(best, candidate_of(end, shape, factors, weights))
        found.winners[i] = winner if is_minimum else best


@called
def _mark_cells(table: Table, cells: int, found: Found, lanes: range) -> None:
    slopes = table.slopes[0]
    for i in lanes:
        table.marks[i] = objective_of(slopes, found.settings[i].weights), 0
    for cell in range(cells):
        slopes, strays = table.slopes[4 * cell + 4], table.bounds[cell][1]
        for i in lanes:
            weights, (at_start, marks) = found.settings[i].weights, table.marks[i]
            at_stop, stray = objective_of(slopes, weights), objective_of(strays, weights)
            marked = brackets_minimum(at_start, at_stop) | may_hide_roots(at_start, at_stop, stray)
            table.marks[i] = at_stop, (marks | (1 << cell) if marked else marks)


@called
def _polish(queue: Queue, count: int, winners: Lanes[Candidate]) -> None:
    jobs, guesses, outcomes = queue
    for i in range(whole_vectors(count)):
        guesses[i] = first_guess(jobs[i].cell)
    for _ in range(CORRECTIONS):
        for i in range(whole_vectors(count)):
            guesses[i] = corrected(jobs[i].question, guesses[i])
    for i in range(whole_vectors(count)):
        (curve, _, weights), cell, _ = jobs[i]
        candidate = candidate_at(curve, weights, guesses[i].position)
        outcomes[i] = candidate, int(is_accurate(guesses[i], cell))
    for i in range(count):
        candidate, accurate = outcomes[i]
        if not accurate:
            candidate = minimum_in_cell(jobs[i].question, jobs[i].cell)
        winners[jobs[i].lane] = better(winners[jobs[i].lane], candidate)


@called
def _enqueue(
    queue: Queue, count: int, table: Table, found: Found, lanes: range, curve: Curve, layer: float
) -> int:
    """Queue the marked cells that hold one minimum, and return the queue's new length."""
    for i in lanes:
        marks = table.marks[i][1]
        while marks:
            index = trailing_zeros(marks)
            marks &= marks - 1
            question = Question(curve, layer, found.settings[i].weights)
            span = Span(table.positions[4 * index], table.positions[4 * index + 4])
            cell = cell_of(span, _nodes(table, index), table.bounds[index][0], question.weights)
            stray = objective_of(table.bounds[index][1], question.weights)
            if may_hide_roots(cell.values[0], cell.values[4], stray) and needs_halving(cell):
                inside = minimum_in_span(question, span, Cursor(0.0, 0.5))
                found.winners[i] = better(found.winners[i], inside)
            elif brackets_minimum(cell.values[0], cell.values[4]):
                queue.jobs[count] = Job(question, cell, i)
                count += 1
                if count == LANES:
                    _polish(queue, count, found.winners)
                    count = 0
    return count


@inlined
def _scan_curve(
    queue: Queue, count: int, table: Table, found: Found, lanes: range, curve: Curve
) -> int:
    layer, start = layer_width(curve), linear_end(curve)
    while start.t > 0:
        cells = _tabulate(table, curve, layer, start)
        if start.y == 0:
            _try_end(found, lanes, curve, start, table.slopes[0])
        start = table.positions[4 * cells]
        if start.t == 0:
            _try_end(found, lanes, curve, origin(curve), table.slopes[4 * cells])
        _mark_cells(table, cells, found, lanes)
        count = _enqueue(queue, count, table, found, lanes, curve, layer)
    return count


@kernel
def scanned_optima(kind: Curve, curves: Curves, settings: Settings, out: Optima) -> None:
    end, zeros = linear_end(kind), Factors(0.0, 0.0, 0.0, 0.0)
    cell = Cell(Span(end, end), NODES, 0.0)
    job = Job(Question(kind, 0.0, blank_setting().weights), cell, 0)
    table = Table(
        lanes_like(end), lanes_like(zeros), lanes_like((zeros, zeros)), lanes_like((0.0, 0))
    )
    queue = Queue(lanes_like(job), lanes_like(first_guess(cell)), lanes_like((no_candidate(), 0)))
    found = Found(lanes_like(no_candidate()), lanes_like(blank_setting()), lanes_like(0.0))
    batch = first_batch(curves.rows, settings.columns)
    while batch.height:
        load_settings(found.settings, settings, batch, curves.rows)
        count = 0
        for index in range(batch.height):
            row = curves.rows[batch.first + index]
            curve = curve_in_row(kind, curves, row)
            lanes, size = range(index * batch.width, (index + 1) * batch.width), curves.size[row]
            for i in lanes:
                found.winners[i], found.sizes[i] = no_candidate(), size
            count = _scan_curve(queue, count, table, found, lanes, curve)
        _polish(queue, count, found.winners)
        write_optima(out, found, batch, curves.rows, settings.columns)
        batch = next_batch(batch, curves.rows, settings.columns)
