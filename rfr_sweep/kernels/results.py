"""Writing a batch of optima to the output arrays."""

from math import sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.kernels.batches import Batch, Floats, Rows, Run, run_at, run_count
from rfr_sweep.kernels.lanes import Lanes
from rfr_sweep.theory.jit import called, inlined
from rfr_sweep.theory.optimum import Candidate, linear_share, phase_of
from rfr_sweep.theory.setting import Setting, scaled, scaled_error, scaled_objective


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


@inlined
def _write_run(out: Optima, found: Found, run: Run) -> None:
    """A loop an output. The slice of an unwanted one is empty, so it costs nothing."""
    winners, settings, sizes = found
    lane, part = run.lane, slice(run.point, run.point + run.length)
    phase, objective, error = out.phase[part], out.objective[part], out.test_error[part]
    sensitivity, mu1, mu_star = out.sensitivity[part], out.mu1[part], out.mu_star[part]
    t, y, share = out.t[part], out.y[part], out.linear_share[part]
    for i in range(len(phase)):
        phase[i] = phase_of(winners[lane + i])
    for i in range(len(objective)):
        objective[i] = scaled_objective(winners[lane + i].objective, settings[lane + i])
    for i in range(len(error)):
        error[i] = scaled_error(winners[lane + i].error, settings[lane + i])
    for i in range(len(sensitivity)):
        sensitivity[i] = scaled(winners[lane + i].sensitivity, settings[lane + i])
    for i in range(len(mu1)):
        mu1[i] = sqrt(sizes[lane + i] * winners[lane + i].shape.mu1_sq)
    for i in range(len(mu_star)):
        mu_star[i] = sqrt(sizes[lane + i] * winners[lane + i].shape.mu_star_sq)
    for i in range(len(t)):
        t[i] = winners[lane + i].position.t
    for i in range(len(y)):
        y[i] = winners[lane + i].position.y
    for i in range(len(share)):
        share[i] = linear_share(winners[lane + i].shape)


@called
def write_optima(out: Optima, found: Found, batch: Batch, rows: Rows, columns: int) -> None:
    for index in range(run_count(batch, rows)):
        _write_run(out, found, run_at(batch, rows, columns, index))
