"""Computing a part of a plan into a worker's buffers, and compiling for that beforehand."""

from contextlib import suppress

from rfr_sweep.api.plan import Plan
from rfr_sweep.store.scratch import Scratch
from rfr_sweep.store.tiling import Tiling
from rfr_sweep.variables import OUTPUTS, Arrays

_REHEARSED_SECONDS = 0.05
# The sizes that a rehearsal tries, from the most like a real tile: the most values of an axis along
# which points share work, and whether each other axis keeps both its ends or only the first.
_REHEARSALS = ((128, True), (16, True), (2, True), (1, False))


def rehearsal(plan: Plan, tiling: Tiling) -> Plan | None:
    """A few points that need the sweep's kernels, or None if there is nothing quick to compile.

    The regimes lie at the ends of the axes, and a kernel may follow how much work is shared.
    """
    ends = {dim: slice(0, size, max(size - 1, 1)) for dim, size in plan.sizes.items()}
    steps = dict(zip(plan.sizes, tiling.tile, strict=True))
    for side, with_ends in _REHEARSALS:
        cuts = ends if with_ends else dict.fromkeys(ends, slice(1))
        shared = {dim: slice(min(steps[dim], side)) for dim in plan.shared_dims}
        part = plan.part(tuple((cuts | shared).values()))
        if plan.task.compiles and guessed_seconds(part) <= _REHEARSED_SECONDS:
            return part
    return None


def rehearse(trial: Plan) -> None:
    with suppress(Exception):  # the tiles will report it, each with its place
        compute_part(trial, Scratch())


def guessed_seconds(part: Plan) -> float:
    return part.points * part.task.seconds_per_point(part.inputs.variables)


def compute_part(part: Plan, scratch: Scratch) -> Arrays:
    out = {
        name: scratch.array(name, tuple(part.output_sizes(name).values()), OUTPUTS[name].dtype)
        for name in part.outputs
    }
    return part.compute(tuple(slice(0, size) for size in part.sizes.values()), out)
