"""The optimum at λ = 0: `ridgeless_minimum` with the Newton steps outside and the points inside."""

from rfr_sweep.kernels.batches import (
    Settings,
    blank_setting,
    first_batch,
    load_settings,
    next_batch,
)
from rfr_sweep.kernels.cache import kernel
from rfr_sweep.kernels.curves import Curves
from rfr_sweep.kernels.lanes import Lanes, lanes_like
from rfr_sweep.kernels.results import Found, Optima, write_optima
from rfr_sweep.theory.jit import inlined
from rfr_sweep.theory.optimum import no_candidate
from rfr_sweep.theory.ridgeless import (
    MOST_STEPS,
    Problem,
    Ridgeless,
    Search,
    advanced,
    from_left,
    lower_of,
    problem_of,
    ridgeless_candidate,
    ridgeless_curve,
    rival_search,
)


@inlined
def _descend(
    curves: Lanes[Ridgeless], problems: Lanes[Problem], searches: Lanes[Search], count: int
) -> None:
    for _ in range(MOST_STEPS):
        pending = 0
        for i in range(count):
            search = advanced(curves[i], problems[i], searches[i])
            searches[i] = search
            pending |= search.pending
        if not pending:
            break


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
            curve, size = ridgeless_curve(table.psi1[row], table.psi2[row]), table.size[row]
            for i in range(index * batch.width, (index + 1) * batch.width):
                curves[i], found.sizes[i] = curve, size
        for i in range(count):
            problems[i] = problem_of(curves[i], found.settings[i].weights)
            lefts[i] = from_left(curves[i])
        _descend(curves, problems, lefts, count)
        rivals = 0
        for i in range(count):
            rights[i] = rival_search(curves[i], problems[i], lefts[i].position)
            rivals |= rights[i].pending
        if rivals:
            _descend(curves, problems, rights, count)
            for i in range(count):
                lower = lower_of(curves[i], problems[i], lefts[i].position, rights[i].position)
                lefts[i] = Search(lower, 0)
        for i in range(count):
            weights = found.settings[i].weights
            found.winners[i] = ridgeless_candidate(curves[i], weights, lefts[i].position)
        write_optima(out, found, batch, table.rows, settings.columns)
        batch = next_batch(batch, table.rows, settings.columns)
