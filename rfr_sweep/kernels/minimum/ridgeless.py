"""The optimum at λ = 0: for rows of a few settings, for long rows, and as a phase alone."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.kernels.minimum.curves import Curves, unit_in_row
from rfr_sweep.kernels.minimum.newton import (
    NewtonLanes,
    OwnCurves,
    empty_newton_lanes,
    search_lanes,
)
from rfr_sweep.kernels.minimum.results import Optima, empty_found, write_optima, write_phases
from rfr_sweep.kernels.simd.batches import (
    Settings,
    blank_setting,
    first_batch,
    load_settings,
    next_batch,
)
from rfr_sweep.kernels.simd.cache import kernel
from rfr_sweep.kernels.simd.lanes import Lanes, in_short_vectors, lanes_like
from rfr_sweep.theory.curves.ridgeless import (
    Ridgeless,
    problem_of,
    ridgeless_candidate,
    ridgeless_curve,
    ridgeless_minimum,
)
from rfr_sweep.theory.curves.ridgeless_phase import OPEN, end_of_phase, evident_phase, is_at_an_end
from rfr_sweep.theory.jit import called, inlined
from rfr_sweep.theory.optimum import Position, phase_of
from rfr_sweep.theory.setting import Setting, scaled_objective
from rfr_sweep.variables import Floats


class Row(NamedTuple):
    """A batch of settings on one curve."""

    settings: Lanes[Setting]
    phases: Lanes[int]  # where they are evident
    searched: Lanes[int]  # the lanes that need a search
    minima: Lanes[Position]


@kernel
def optima_of_short_rows(table: Curves, settings: Settings, out: Optima) -> None:
    found, work, curves = empty_found(), empty_newton_lanes(), lanes_like(ridgeless_curve(1.0, 2.0))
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
            work.problems[i] = problem_of(curves[i], found.settings[i].weights)
        search_lanes(OwnCurves(curves), work, count)
        for i in range(count):
            weights = found.settings[i].weights
            found.winners[i] = ridgeless_candidate(curves[i], weights, work.lefts[i].position)
        write_optima(out, found, batch, table.rows, settings.columns)
        batch = next_batch(batch, table.rows, settings.columns)


@called
def _evident_phases(
    curve: Ridgeless, settings: Lanes[Setting], phases: Lanes[int], lanes: range
) -> int:
    """Write each lane's `evident_phase`, and return how many of them are OPEN."""
    open_cases = 0
    for i in lanes:
        phases[i] = phase = evident_phase(curve, settings[i].weights)
        open_cases += phase == OPEN
    return open_cases


@inlined
def _locate_minima(curve: Ridgeless, row: Row, work: NewtonLanes, width: int) -> None:
    """Search only where the minimum is not evidently at an end."""
    settings, phases, searched, minima = row
    _evident_phases(curve, settings, phases, range(width))
    for i in range(width):
        minima[i] = end_of_phase(curve, phases[i])
    count = 0
    for i in range(width):
        searched[count] = i
        count += not is_at_an_end(phases[i])
    for i in range(count, in_short_vectors(count)):
        searched[i] = searched[count - 1]
    for i in range(in_short_vectors(count)):
        work.problems[i] = problem_of(curve, settings[searched[i]].weights)
    search_lanes(curve, work, in_short_vectors(count))
    for i in range(count):
        minima[searched[i]] = work.lefts[i].position


@inlined
def _write_in_brief(curve: Ridgeless, row: Row, phase: NDArray[np.int8], objective: Floats) -> None:
    """What large sweeps ask for. In one loop, the rest of a candidate is never computed."""
    for i in range(len(phase)):
        winner = ridgeless_candidate(curve, row.settings[i].weights, row.minima[i])
        phase[i] = phase_of(winner)
        objective[i] = scaled_objective(winner.objective, row.settings[i])


@kernel
def optima_of_long_rows(table: Curves, settings: Settings, out: Optima, in_brief: bool) -> None:
    """For batches of one curve. `in_brief` says that `out` is the phase and the objective."""
    found, work = empty_found(), empty_newton_lanes()
    minima = lanes_like(Position(0.0, 0.0))
    lanes = Row(found.settings, lanes_like(0), lanes_like(0), minima)
    batch = first_batch(table.rows, settings.columns)
    while batch.height:
        load_settings(found.settings, settings, batch, table.rows)
        row = table.rows[batch.first]
        curve, size = ridgeless_curve(table.psi1[row], table.psi2[row]), unit_in_row(table, row)
        _locate_minima(curve, lanes, work, batch.width)
        if in_brief:
            first = row * settings.columns + batch.column
            part = slice(first, first + batch.width)
            _write_in_brief(curve, lanes, out.phase[part], out.objective[part])
        else:
            for i in range(batch.width):
                found.winners[i] = ridgeless_candidate(curve, found.settings[i].weights, minima[i])
                found.sizes[i] = size
            write_optima(out, found, batch, table.rows, settings.columns)
        batch = next_batch(batch, table.rows, settings.columns)


@kernel
def ridgeless_phases(table: Curves, settings: Settings, out: NDArray[np.int8]) -> None:
    """The phase alone, which few points need a search for."""
    chosen, phases = lanes_like(blank_setting()), lanes_like(0)
    batch = first_batch(table.rows, settings.columns)
    while batch.height:
        load_settings(chosen, settings, batch, table.rows)
        for index in range(batch.height):
            row = table.rows[batch.first + index]
            curve = ridgeless_curve(table.psi1[row], table.psi2[row])
            lanes = range(index * batch.width, (index + 1) * batch.width)
            if _evident_phases(curve, chosen, phases, lanes):
                for i in lanes:
                    if phases[i] == OPEN:
                        phases[i] = phase_of(ridgeless_minimum(curve, chosen[i].weights))
        write_phases(out, phases, batch, table.rows, settings.columns)
        batch = next_batch(batch, table.rows, settings.columns)
