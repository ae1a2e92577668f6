"""The searches of `ridgeless_minimum` in all lanes: the steps outside, and the points inside."""

from typing import NamedTuple

from rfr_sweep.kernels.simd.lanes import (
    Lanes,
    are_stragglers,
    in_callers_frame,
    in_short_vectors,
    lanes_like,
)
from rfr_sweep.theory.curves.ridgeless import (
    MOST_STEPS,
    Ridgeless,
    RidgelessProblem,
    Search,
    Step,
    advanced,
    descend,
    from_left,
    lower_of,
    newton_step,
    problem_of,
    ridgeless_curve,
    rival_search,
)
from rfr_sweep.theory.jit import ByType, inlined
from rfr_sweep.theory.risk import Weights


class OwnCurves(NamedTuple):
    """A curve for each lane."""

    lanes: Lanes[Ridgeless]


LaneCurves = Ridgeless | OwnCurves


class NewtonLanes(NamedTuple):
    problems: Lanes[RidgelessProblem]
    lefts: Lanes[Search]
    rights: Lanes[Search]
    steps: Lanes[Step]


@in_callers_frame
def empty_newton_lanes() -> NewtonLanes:
    example = ridgeless_curve(1.0, 2.0)
    problem, search = problem_of(example, Weights(0.0, 0.0)), from_left(example)
    return NewtonLanes(
        lanes_like(problem), lanes_like(search), lanes_like(search), lanes_like(Step(0.0, 0.0))
    )


@inlined
def _shared(curve: Ridgeless, lane: int) -> Ridgeless:
    return curve


@inlined
def _own(curves: OwnCurves, lane: int) -> Ridgeless:
    return curves.lanes[lane]


_curve_in = ByType({Ridgeless: _shared, OwnCurves: _own}, "(curves, lane) → the lane's curve.")


@inlined
def _without_finished_tail(searches: Lanes[Search], count: int) -> int:
    """`count`, less the last lanes that have finished. Some lane must be pending.

    It pays because along a rising SNR the last lanes finish first.
    """
    needed = count
    while not searches[needed - 1].pending:
        needed -= 1
    return min(count, in_short_vectors(needed))


@inlined
def _descend_lanes(
    curves: LaneCurves, work: NewtonLanes, searches: Lanes[Search], count: int
) -> None:
    problems, steps = work.problems, work.steps
    pending, steps_left = count, MOST_STEPS
    while steps_left and not are_stragglers(pending, count):
        pending, steps_left = 0, steps_left - 1
        for i in range(count):
            steps[i] = newton_step(_curve_in(curves, i), problems[i], searches[i])
        for i in range(count):
            search = advanced(_curve_in(curves, i), problems[i], searches[i], steps[i])
            searches[i] = search
            pending += search.pending
        count = _without_finished_tail(searches, count) if pending else 0
    for i in range(count):
        if searches[i].pending:
            end = descend(_curve_in(curves, i), problems[i], searches[i], steps_left)
            searches[i] = Search(end, 0)


@inlined
def search_lanes(curves: LaneCurves, work: NewtonLanes, count: int) -> None:
    """Leave the minimum of each of the problems in `work.lefts`."""
    problems, lefts, rights, _ = work
    for i in range(count):
        lefts[i] = from_left(_curve_in(curves, i))
    _descend_lanes(curves, work, lefts, count)
    rivals = 0
    for i in range(count):
        rivals |= rival_search(_curve_in(curves, i), problems[i], lefts[i].position).pending
    if rivals:
        for i in range(count):
            rights[i] = rival_search(_curve_in(curves, i), problems[i], lefts[i].position)
        _descend_lanes(curves, work, rights, count)
        for i in range(count):
            left, right = lefts[i].position, rights[i].position
            lefts[i] = Search(lower_of(_curve_in(curves, i), problems[i], left, right), 0)
