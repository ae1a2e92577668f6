"""`global_minimum` on the curves of a list of blocks, with a curve's work shared by its settings.

A place takes a pass over the blocks. So each loop has the blocks outside and the places inside.
"""

from math import nan
from typing import NamedTuple

from rfr_sweep.kernels.minimum.curves import Curves, unit_in_row
from rfr_sweep.kernels.minimum.results import Found, Optima, empty_found, write_optima
from rfr_sweep.kernels.simd.batches import (
    Settings,
    first_batch,
    load_settings,
    next_batch,
)
from rfr_sweep.kernels.simd.cache import kernel
from rfr_sweep.kernels.simd.lanes import LANES, Lanes, lanes_like, whole_vectors
from rfr_sweep.theory.curves.curve import (
    FREE_VARIANCE,
    candidate_at,
    curve_parameter,
    linear_end,
    origin,
)
from rfr_sweep.theory.jit import called, inlined
from rfr_sweep.theory.optimum import Candidate, Position, Shape, better, no_candidate
from rfr_sweep.theory.risk import Factors, Weights, objective_of
from rfr_sweep.theory.search.intervals import (
    NODES,
    Interval,
    NodeFactors,
    Span,
    between,
    brackets_minimum,
    interval_of,
    may_hide_roots,
    needs_halving,
    roughness,
    span_from,
    stretched_slopes,
)
from rfr_sweep.theory.search.minimum import is_minimum_at_end, minimum_in_interval, minimum_in_span
from rfr_sweep.theory.search.roots import (
    CORRECTIONS,
    Guess,
    Question,
    corrected,
    first_guess,
    is_accurate,
    slope_at,
)
from rfr_sweep.theory.spectral.curve import (
    FIXED_SHAPE,
    Partial,
    Place,
    SpectralCurve,
    completed,
    extended,
    no_partial,
    spectral_curve,
    spectral_layer,
    spectral_place,
)
from rfr_sweep.theory.spectral.state import THINNEST_LAYER, Blocks, Target, block_at, fitted_share
from rfr_sweep.variables import Floats

_MOST_INTERVALS = (LANES - 1) // 4  # a longer curve takes several tables
_BRACKET, _DOUBT = 1, 2


class Job(NamedTuple):
    """An interval that holds one minimum of one setting."""

    weights: Weights
    interval: Interval
    lane: int


class Work(NamedTuple):
    positions: Lanes[Position]
    partials: Lanes[Partial]
    places: Lanes[Place]
    nodes: Lanes[Position]  # of the table, four to an interval
    slopes: Lanes[Factors]
    marks: Lanes[int]
    jobs: Lanes[Job]
    guesses: Lanes[Guess]
    job_slopes: Lanes[float]
    outcomes: Lanes[tuple[Candidate, int]]
    found: Found


class Scan(NamedTuple):
    """One curve, and the lanes of its settings."""

    curve: SpectralCurve
    layer: float
    lanes: range


@called
def _locate(work: Work, curve: SpectralCurve, count: int) -> None:
    """`spectral_place` of the first positions."""
    positions, partials, places, blocks = work.positions, work.partials, work.places, curve.blocks
    for i in range(whole_vectors(count)):
        partials[i] = no_partial()
    for k in range(0, len(blocks.table), 2):  # two at a time halves the loads and stores
        one, two = block_at(blocks, k, curve.target), block_at(blocks, k + 1, curve.target)
        for i in range(whole_vectors(count)):
            partial = extended(partials[i], curve, one, positions[i])
            partials[i] = extended(partial, curve, two, positions[i])
    if curve.ridge == FIXED_SHAPE:
        for i in range(whole_vectors(count)):
            places[i] = completed(curve, positions[i], partials[i], True)
    else:
        for i in range(whole_vectors(count)):
            places[i] = completed(curve, positions[i], partials[i], False)


@called
def _tabulate(work: Work, scan: Scan, start: Position) -> int:
    """Fill the table with the intervals from `start` on, and return their number."""
    intervals = 0
    while intervals < _MOST_INTERVALS and start.t > 0:
        span = span_from(start, scan.curve.t_end, scan.layer)
        work.positions[4 * intervals] = start
        for node in range(1, 4):
            work.positions[4 * intervals + node] = between(span, NODES[node])
        start, intervals = span.stop, intervals + 1
    work.positions[4 * intervals] = start
    _locate(work, scan.curve, 4 * intervals + 1)
    for i in range(whole_vectors(4 * intervals + 1)):
        work.nodes[i] = work.places[i].position
        work.slopes[i] = stretched_slopes(scan.curve, scan.layer, work.places[i])
    return intervals


@called
def _start_with_ends(work: Work, scan: Scan) -> None:
    """An end competes where it is a local minimum.

    At a fixed shape the last slope can be 0/0, and with infinite data it is 0 by cancellation.
    There that end always competes, which costs nothing: such a curve has only one phase.
    """
    curve, layer, _ = scan
    end, start = spectral_place(curve, linear_end(curve)), spectral_place(curve, origin(curve))
    at_end, at_start = stretched_slopes(curve, layer, end), stretched_slopes(curve, layer, start)
    always = curve.ridge == FIXED_SHAPE and (layer <= THINNEST_LAYER or curve.widths.u2 == 0)
    for i in scan.lanes:
        weights = work.found.settings[i].weights
        competes = always | is_minimum_at_end(end.position, objective_of(at_end, weights))
        best = better(no_candidate(), candidate_at(curve, weights, end))
        best = best if competes else no_candidate()
        winner = better(best, candidate_at(curve, weights, start))
        competes = is_minimum_at_end(start.position, objective_of(at_start, weights))
        work.found.winners[i] = winner if competes else best


@called
def _polish(work: Work, scan: Scan, count: int) -> None:
    """Find each job's minimum, and let it compete in the job's lane."""
    curve, jobs, guesses, slopes = scan.curve, work.jobs, work.guesses, work.job_slopes
    for i in range(whole_vectors(count)):
        guesses[i] = first_guess(jobs[i].interval)
    for correction in range(CORRECTIONS + 1):
        for i in range(whole_vectors(count)):
            work.positions[i] = guesses[i].position
        _locate(work, curve, count)
        for i in range(whole_vectors(count)):
            slopes[i] = slope_at(Question(curve, scan.layer, jobs[i].weights), work.places[i])
        for i in range(whole_vectors(count) if correction < CORRECTIONS else 0):
            guesses[i] = corrected(guesses[i], slopes[i])
    for i in range(whole_vectors(count)):
        accurate = is_accurate(guesses[i], slopes[i], jobs[i].interval)
        work.outcomes[i] = candidate_at(curve, jobs[i].weights, work.places[i]), int(accurate)
    for i in range(count):
        (candidate, is_done), (weights, interval, lane) = work.outcomes[i], jobs[i]
        if not is_done:
            candidate = minimum_in_interval(
                Question(curve, scan.layer, weights), interval, guesses[i]
            )
        work.found.winners[lane] = better(work.found.winners[lane], candidate)


@inlined
def _mark(work: Work, scan: Scan, slopes: NodeFactors) -> int:
    """Mark the settings that may have a minimum in an interval. 0 says that none may."""
    strays, marks = roughness(slopes)[1], 0
    for i in scan.lanes:
        weights = work.found.settings[i].weights
        at_start, at_stop = objective_of(slopes[0], weights), objective_of(slopes[4], weights)
        mark = _BRACKET if brackets_minimum(at_start, at_stop) else 0
        mark |= _DOUBT if may_hide_roots(at_start, at_stop, objective_of(strays, weights)) else 0
        work.marks[i] = mark
        marks |= mark
    return marks


@called
def _scan_interval(work: Work, scan: Scan, node: int, queued: int) -> int:
    """Search or queue the interval that starts at `node`, and return the queue's new length."""
    table, found, span = work.slopes, work.found, Span(work.nodes[node], work.nodes[node + 4])
    slopes = table[node], table[node + 1], table[node + 2], table[node + 3], table[node + 4]
    if _mark(work, scan, slopes) == 0:
        return queued
    for i in scan.lanes:
        mark = work.marks[i]
        if mark == 0:
            continue
        weights = found.settings[i].weights
        interval = interval_of(span, slopes, weights)
        if mark & _DOUBT and needs_halving(interval, slopes, weights):
            inside = minimum_in_span(Question(scan.curve, scan.layer, weights), span)
            found.winners[i] = better(found.winners[i], inside)
        elif mark & _BRACKET:
            if queued == LANES:
                _polish(work, scan, queued)
                queued = 0
            work.jobs[queued] = Job(weights, interval, i)
            queued += 1
    return queued


@inlined
def _scan_curve(work: Work, scan: Scan) -> None:
    if scan.curve.ridge == 0 and scan.curve.widths.gap == 0:  # the interpolation threshold
        for i in scan.lanes:
            work.found.winners[i] = Candidate(Position(nan, nan), Shape(nan, nan), nan, nan, nan)
        return
    _start_with_ends(work, scan)
    start, queued = linear_end(scan.curve), 0
    while start.t > 0:
        intervals = _tabulate(work, scan, start)
        start = work.nodes[4 * intervals]
        for interval in range(intervals):
            queued = _scan_interval(work, scan, 4 * interval, queued)
    _polish(work, scan, queued)


@inlined
def _with_mean_t(curve: SpectralCurve, winner: Candidate) -> Candidate:
    """The winner, with the share of the signal that it fits in place of its position's t."""
    (t, y), shape, objective, error, sensitivity = winner
    mean = fitted_share(curve.blocks, curve.target, t / (curve.s_end + y))
    return Candidate(Position(mean, y), shape, objective, error, sensitivity)


@inlined
def _curve_in_row(blocks: Blocks, table: Curves, targets: Floats, row: int) -> SpectralCurve:
    lam, variance = table.lam[row], table.variance[row]
    ridge = FIXED_SHAPE if lam > 0 and variance == FREE_VARIANCE else curve_parameter(lam, variance)
    target = Target(targets[0, row], targets[1, row])
    return spectral_curve(blocks, target, table.psi1[row], table.psi2[row], ridge)


@kernel
def spectral_optima(
    blocks: Blocks, table: Curves, targets: Floats, settings: Settings, out: Optima
) -> None:
    """`targets` has the two parts of each row's Target."""
    found = empty_found()
    example, end = _curve_in_row(blocks, table, targets, table.rows[0]), Position(0.0, 0.0)
    interval = Interval(Span(end, end), NODES)
    work = Work(
        lanes_like(end), lanes_like(no_partial()), lanes_like(spectral_place(example, end)),
        lanes_like(end), lanes_like(Factors(0.0, 0.0, 0.0, 0.0)), lanes_like(0),
        lanes_like(Job(Weights(0.0, 0.0), interval, 0)), lanes_like(first_guess(interval)),
        lanes_like(0.0), lanes_like((no_candidate(), 0)), found,
    )  # fmt: skip
    batch = first_batch(table.rows, settings.columns)
    while batch.height:
        load_settings(found.settings, settings, batch, table.rows)
        for index in range(batch.height):
            row = table.rows[batch.first + index]
            curve = _curve_in_row(blocks, table, targets, row)
            lanes = range(index * batch.width, (index + 1) * batch.width)
            size = unit_in_row(table, row)
            for i in lanes:
                found.sizes[i] = size
            _scan_curve(work, Scan(curve, spectral_layer(curve), lanes))
            if len(out.t):
                for i in lanes:
                    found.winners[i] = _with_mean_t(curve, found.winners[i])
        write_optima(out, found, batch, table.rows, settings.columns)
        batch = next_batch(batch, table.rows, settings.columns)
