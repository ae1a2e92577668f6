"""Solving the state equation in all lanes: `state.solve` with the steps outside."""

from rfr_sweep.kernels.simd.lanes import Lanes, are_stragglers, lanes_like
from rfr_sweep.theory.jit import inlined
from rfr_sweep.theory.state import (
    MOST_STEPS,
    Equation,
    RootEstimate,
    StraightLine,
    first_estimate,
    improved,
    solve_from,
    tangent_at,
)


@inlined
def solve_lanes(equations: Lanes[Equation], roots: Lanes[RootEstimate], count: int) -> None:
    tangents = lanes_like(StraightLine(0.0, 0.0))
    for i in range(count):
        roots[i] = first_estimate(equations[i])
    pending, steps_left = count, MOST_STEPS
    while steps_left and not are_stragglers(pending, count):
        pending, steps_left = 0, steps_left - 1
        for i in range(count):
            tangents[i] = tangent_at(equations[i], roots[i].w)
        for i in range(count):
            roots[i] = estimate = improved(equations[i], roots[i], tangents[i])
            pending += estimate.pending
    for i in range(count if pending else 0):
        if roots[i].pending:
            roots[i] = RootEstimate(solve_from(equations[i], roots[i], steps_left), 0)
