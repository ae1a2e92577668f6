"""Solving the state equation in all lanes: `state.solve` with the steps outside."""

from rfr_sweep.kernels.lanes import Lanes
from rfr_sweep.theory.jit import inlined
from rfr_sweep.theory.state import MOST_STEPS, Estimate, Model, first_estimate, improved


@inlined
def solve_lanes(models: Lanes[Model], roots: Lanes[Estimate], count: int) -> None:
    for i in range(count):
        roots[i] = first_estimate(models[i])
    for _ in range(MOST_STEPS):
        pending = 0
        for i in range(count):
            roots[i] = estimate = improved(models[i], roots[i])
            pending |= estimate.pending
        if not pending:
            break
