"""Writing a batch of optima to the output arrays."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.kernels.simd.batches import Batch, LaneRun, Rows, blank_setting, run_at, run_count
from rfr_sweep.kernels.simd.lanes import Lanes, in_callers_frame, lanes_like
from rfr_sweep.theory.jit import called, inlined
from rfr_sweep.theory.optimum import Candidate, Report, no_candidate, phase_of, report_of
from rfr_sweep.theory.setting import Setting
from rfr_sweep.variables import Floats


class Optima(NamedTuple):
    """Flat output arrays. One that is not wanted is empty."""

    phase: NDArray[np.int8]
    objective: Floats
    test_error: Floats
    sensitivity: Floats
    mu1: Floats
    mu_star: Floats
    t: Floats
    y: Floats
    linear_share: Floats


class Found(NamedTuple):
    """A batch's lanes. `sizes` are what a winner's shape is per unit of."""

    winners: Lanes[Candidate]
    settings: Lanes[Setting]
    sizes: Lanes[float]
    phases: Lanes[int]  # in place of the winners, where nothing else is wanted


@in_callers_frame
def empty_found() -> Found:
    return Found(
        lanes_like(no_candidate()), lanes_like(blank_setting()), lanes_like(0.0), lanes_like(0)
    )


@inlined
def _report(found: Found, lane: int) -> Report:
    return report_of(found.winners[lane], found.settings[lane], found.sizes[lane])


@inlined
def _write_run(out: Optima, found: Found, run: LaneRun) -> None:
    """A loop an output, which computes only its own field. An unwanted one's slice is empty."""
    lane, part = run.lane, slice(run.point, run.point + run.length)
    phase, objective, error = out.phase[part], out.objective[part], out.test_error[part]
    sensitivity, mu1, mu_star = out.sensitivity[part], out.mu1[part], out.mu_star[part]
    t, y, share = out.t[part], out.y[part], out.linear_share[part]
    for i in range(len(phase)):
        phase[i] = phase_of(found.winners[lane + i])
    for i in range(len(objective)):
        objective[i] = _report(found, lane + i).objective
    for i in range(len(error)):
        error[i] = _report(found, lane + i).test_error
    for i in range(len(sensitivity)):
        sensitivity[i] = _report(found, lane + i).sensitivity
    for i in range(len(mu1)):
        mu1[i] = _report(found, lane + i).mu1
    for i in range(len(mu_star)):
        mu_star[i] = _report(found, lane + i).mu_star
    for i in range(len(t)):
        t[i] = _report(found, lane + i).t
    for i in range(len(y)):
        y[i] = _report(found, lane + i).y
    for i in range(len(share)):
        share[i] = _report(found, lane + i).linear_share


@called
def write_optima(out: Optima, found: Found, batch: Batch, rows: Rows, columns: int) -> None:
    for index in range(run_count(batch, rows)):
        _write_run(out, found, run_at(batch, rows, columns, index))


@called
def write_phases(
    out: NDArray[np.int8], phases: Lanes[int], batch: Batch, rows: Rows, columns: int
) -> None:
    for index in range(run_count(batch, rows)):
        run = run_at(batch, rows, columns, index)
        part = out[run.point : run.point + run.length]
        for i in range(run.length):
            part[i] = phases[run.lane + i]


@inlined
def write_found(
    out: Optima, found: Found, is_phase_alone: bool, batch: Batch, rows: Rows, columns: int
) -> None:
    if is_phase_alone:
        write_phases(out.phase, found.phases, batch, rows, columns)
    else:
        write_optima(out, found, batch, rows, columns)
