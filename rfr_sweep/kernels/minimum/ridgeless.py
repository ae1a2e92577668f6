"""The optimum at λ = 0: `ridgeless_minimum` with the Newton steps outside and the points inside."""

from rfr_sweep.kernels.minimum.curves import Curves, unit_in_row
from rfr_sweep.kernels.minimum.results import Found, Optima, write_optima
from rfr_sweep.kernels.simd.batches import (
    Settings,
    blank_setting,
    first_batch,
    load_settings,
    next_batch,
)
from rfr_sweep.kernels.simd.cache import kernel
from rfr_sweep.kernels.simd.lanes import Lanes, are_stragglers, lanes_like
from rfr_sweep.theory.curves.ridgeless import (
    MOST_STEPS,
    Problem,
    Ridgeless,
    Search,
    Step,
    advanced,
    descend,
    from_left,
    lower_of,
    newton_step,
    problem_of,
    ridgeless_candidate,
    ridgeless_curve,
    rival_search,
)
from rfr_sweep.theory.jit import inlined
from rfr_sweep.theory.optimum import no_candidate


@inlined
def _descend_lanes(
    curves: Lanes[Ridgeless], problems: Lanes[Problem], searches: Lanes[Search], count: int
) -> None:
    steps = lanes_like(Step(0.0, 0.0))
    pending, steps_left = count, MOST_STEPS
    while steps_left and not are_stragglers(pending, count):
        pending, steps_left = 0, steps_left - 1
        for i in range(count):
            steps[i] = newton_step(curves[i], problems[i], searches[i])
        for i in range(count):
            searches[i] = search = advanced(curves[i], problems[i], searches[i], steps[i])
            pending += search.pending
    for i in range(count if pending else 0):
        if searches[i].pending:
            searches[i] = Search(descend(curves[i], problems[i], searches[i], steps_left), 0)


@kernel
def ridgeless_optima(table: Curves, settings: Settings, out: Optima) -> None:
    example = ridgeless_curve(1.0, 2.0)
    curves = lanes_like(example)
    problems = lanes_like(problem_of(example, blank_setting().weights))
    lefts, rights = lanes_like(from_left(example)), lanes_like(from_left(example))
    found = Found(lanes_like(no_candidate()), lanes_like(blank_setting()), lanes_like(0.0))
    batch = first_batch(table.rows, settings.columns)
    while batch.height:
        count = batch.height * batch.width
        load_settings(found.settings, settings, batch, table.rows)
        for index in range(batch.height):
            row = table.rows[batch.first + index]
            curve, size = ridgeless_curve(table.psi1[row], table.psi2[row]), unit_in_row(table, row)
            for i in range(index * batch.width, (index + 1) * batch.width):
                curves[i], found.sizes[i] = curve, size
        for i in range(count):
            problems[i] = problem_of(curves[i], found.settings[i].weights)
            lefts[i] = from_left(curves[i])
        _descend_lanes(curves, problems, lefts, count)
        rivals = 0
        for i in range(count):
            rights[i] = rival_search(curves[i], problems[i], lefts[i].position)
            rivals |= rights[i].pending
        if rivals:
            _descend_lanes(curves, problems, rights, count)
            for i in range(count):
                lower = lower_of(curves[i], problems[i], lefts[i].position, rights[i].position)
                lefts[i] = Search(lower, 0)
        for i in range(count):
            weights = found.settings[i].weights
            found.winners[i] = ridgeless_candidate(curves[i], weights, lefts[i].position)
        write_optima(out, found, batch, table.rows, settings.columns)
        batch = next_batch(batch, table.rows, settings.columns)
