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
from rfr_sweep.kernels.curves import Curves, load_curves
from rfr_sweep.kernels.lanes import Lanes, lanes_like
from rfr_sweep.kernels.polish import QUEUE_LENGTH, Job, Queue, empty_queue, polish
from rfr_sweep.kernels.results import Found, Optima, write_optima
from rfr_sweep.kernels.table import Table, empty_table, node_index, slopes_of, span_of, tabulate
from rfr_sweep.theory.cells import brackets_minimum, cell_of, may_hide_roots, needs_halving
from rfr_sweep.theory.curve import Curve, candidate_at, layer_width, linear_end
from rfr_sweep.theory.jit import called, inlined
from rfr_sweep.theory.optimum import better, no_candidate
from rfr_sweep.theory.risk import objective_of
from rfr_sweep.theory.roots import Question
from rfr_sweep.theory.search import is_minimum_at_end, minimum_in_span


class Marks(NamedTuple):
    """What the scan found for one setting. The masks have a bit for each cell."""

    last_slope: float
    brackets: int
    doubts: int


class Work(NamedTuple):
    table: Table
    marks: Lanes[Marks]
    queue: Queue
    found: Found


class Scan(NamedTuple):
    """One table of one curve, and the lanes of its settings."""

    curve: Curve
    layer: float
    cells: int
    lanes: range


@inlined
def _try_end(work: Work, scan: Scan, edge: int) -> None:
    """Let an end of the curve compete, where it is a local minimum."""
    node, (winners, settings, _) = node_index(scan.cells, edge, 0), work.found
    end, slopes = work.table.places[node], work.table.slopes[node]
    for i in scan.lanes:
        weights, best = settings[i].weights, winners[i]
        is_minimum = is_minimum_at_end(end.position, objective_of(slopes, weights))
        winner = better(best, candidate_at(scan.curve, weights, end))
        winners[i] = winner if is_minimum else best


@inlined
def _mark_cells(work: Work, scan: Scan) -> None:
    table, marks, settings = work.table, work.marks, work.found.settings
    slopes = table.slopes[node_index(scan.cells, 0, 0)]
    for i in scan.lanes:
        marks[i] = Marks(objective_of(slopes, settings[i].weights), 0, 0)
    for cell in range(scan.cells):
        slopes, strays = table.slopes[node_index(scan.cells, cell, 4)], table.strays[cell]
        bit = 1 << cell
        for i in scan.lanes:
            weights, (at_start, brackets, doubts) = settings[i].weights, marks[i]
            at_stop, stray = objective_of(slopes, weights), objective_of(strays, weights)
            marks[i] = Marks(
                at_stop,
                brackets | bit if brackets_minimum(at_start, at_stop) else brackets,
                doubts | bit if may_hide_roots(at_start, at_stop, stray) else doubts,
            )


@inlined
def _job_for(work: Work, scan: Scan, lane: int, cell: int) -> Job:
    table, weights = work.table, work.found.settings[lane].weights
    slopes = slopes_of(table, scan.cells, cell)
    measured = cell_of(span_of(table, cell), slopes, weights)
    return Job(Question(scan.curve, scan.layer, weights), measured, lane)


@called
def _settle_doubts(work: Work, scan: Scan, lane: int) -> int:
    """Search the cells that need halving, and return the brackets that are left for the queue."""
    _, brackets, doubts = work.marks[lane]
    while doubts:
        index = trailing_zeros(doubts)
        doubts &= doubts - 1
        question, cell, _ = _job_for(work, scan, lane, index)
        if needs_halving(cell, slopes_of(work.table, scan.cells, index), question.weights):
            inside = minimum_in_span(question, cell.span)
            work.found.winners[lane] = better(work.found.winners[lane], inside)
            brackets &= ~(1 << index)
    return brackets


@inlined
def _enqueue(work: Work, scan: Scan, queued: int) -> int:
    """Queue the marked cells that hold one minimum, and return the queue's new length."""
    for i in scan.lanes:
        brackets = _settle_doubts(work, scan, i) if work.marks[i].doubts else work.marks[i].brackets
        while brackets:
            work.queue.jobs[queued] = _job_for(work, scan, i, trailing_zeros(brackets))
            brackets &= brackets - 1
            queued += 1
            if queued == QUEUE_LENGTH:
                polish(work.queue, queued, work.found.winners)
                queued = 0
    return queued


@called
def _scan_curve(work: Work, curve: Curve, layer: float, lanes: range, queued: int) -> int:
    start = linear_end(curve)
    while start.t > 0:
        scan = Scan(curve, layer, tabulate(work.table, curve, layer, start), lanes)
        if start.y == 0:
            _try_end(work, scan, 0)
        start = work.table.edges[scan.cells]
        if start.t == 0:
            _try_end(work, scan, scan.cells)
        _mark_cells(work, scan)
        queued = _enqueue(work, scan, queued)
    return queued


@kernel
def scanned_optima(kind: Curve, table: Curves, settings: Settings, out: Optima) -> None:
    found = Found(lanes_like(no_candidate()), lanes_like(blank_setting()), lanes_like(0.0))
    work = Work(empty_table(kind), lanes_like(Marks(0.0, 0, 0)), empty_queue(kind), found)
    curves, layers = lanes_like(kind), lanes_like(0.0)
    batch = first_batch(table.rows, settings.columns)
    while batch.height:
        load_settings(found.settings, settings, batch, table.rows)
        load_curves(kind, (curves, table, batch))
        for index in range(batch.height):
            layers[index] = layer_width(curves[index])
        queued = 0
        for index in range(batch.height):
            lanes = range(index * batch.width, (index + 1) * batch.width)
            size = table.size[table.rows[batch.first + index]]
            for i in lanes:
                found.winners[i], found.sizes[i] = no_candidate(), size
            queued = _scan_curve(work, curves[index], layers[index], lanes, queued)
        polish(work.queue, queued, found.winners)
        write_optima(out, found, batch, table.rows, settings.columns)
        batch = next_batch(batch, table.rows, settings.columns)
