"""Computing a whole plan in this process, on all its cores."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product
from math import ceil, prod
from typing import Any

import xarray as xr

from rfr_sweep.api.plan import Plan, Region
from rfr_sweep.errors import InputError
from rfr_sweep.machine import available_cores, available_memory
from rfr_sweep.numeric import read_whole
from rfr_sweep.text import unquoted
from rfr_sweep.variables import Arrays, Domain

THREADS_VARIABLE = "RFR_SWEEP_THREADS"
# A box is long enough to hide Python's part, which holds the GIL, and short enough for Ctrl-C.
_SECONDS_PER_BOX = 0.02, 0.25
_MOST_SHARED_POINTS = 2**21
_MOST_CURVES = 2**16  # a box makes arrays of this length, which should stay in the cache
_SMALL_RESULT_BYTES, _SMALL_SCRATCH_BYTES = 2**25, 2**24  # not worth asking what memory is free


def compute_dataset(plan: Plan) -> xr.Dataset:
    return plan.dataset(compute_arrays(plan))


def compute_arrays(plan: Plan) -> Arrays:
    threads = _thread_count(plan.threads)
    _refuse_if_too_large(plan)
    threads = _threads_that_fit(plan, threads)
    values = plan.allocate(tuple(plan.sizes.values()))
    fill, regions = partial(_fill, plan, values), list(_regions(plan, threads))
    if threads == 1 or len(regions) == 1:
        for region in regions:
            fill(region)
    else:
        # A pool a call: no thread outlives it, so a later fork is safe.
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(fill, regions))
    return values


def _thread_count(requested: Any) -> int:
    name = "threads"
    if requested is None and (text := os.environ.get(THREADS_VARIABLE, "").strip()):
        name, requested = THREADS_VARIABLE, unquoted(text)
    if requested is None:
        return available_cores()
    return read_whole(name, requested, Domain(1, with_low=True, whole=True))


def _refuse_if_too_large(plan: Plan) -> None:
    needed = plan.points * plan.bytes_per_point
    if needed > _SMALL_RESULT_BYTES and needed > (free := available_memory()):
        raise InputError(
            f"the results of {plan.points:.3g} points need {needed / 1e9:.3g} GB of memory, and "
            f"{free / 1e9:.3g} GB is available. Write them to a store with rfr_sweep.run or "
            "`rfr-sweep run`, or ask for fewer outputs."
        )


def _threads_that_fit(plan: Plan, threads: int) -> int:
    """Each thread needs the task's scratch memory, such as one simulated model."""
    needed = plan.task.scratch_bytes(plan.inputs.variables)
    if needed <= _SMALL_SCRATCH_BYTES:
        return threads
    free = available_memory() - plan.points * plan.bytes_per_point
    if needed > free:
        raise InputError(
            f"the largest point of this {plan.task.name} call needs {needed / 1e9:.3g} GB of "
            f"memory, and {free / 1e9:.3g} GB is available"
        )
    return min(threads, free // needed)


def _regions(plan: Plan, threads: int) -> Iterator[Region]:
    """Boxes of even size that are whole along the shared dimensions, then along the last ones."""
    cost = plan.task.seconds_per_point(plan.inputs.variables)
    least, most = (seconds / cost for seconds in _SECONDS_PER_BOX)
    points = min(max(plan.points / (2 * threads if threads > 1 else 1), least), most)
    shared, steps = plan.shared_dims, dict.fromkeys(plan.sizes, 1)
    if plan.device == "cpu":
        points = min(points, _MOST_CURVES * prod(plan.sizes[dim] for dim in shared))
    separate = plan.task.separate_axes
    for dim in sorted(plan.sizes, key=lambda dim: (dim in shared, dim not in separate))[::-1]:
        room = (_MOST_SHARED_POINTS if dim in shared else points) // prod(steps.values())
        steps[dim] = ceil(plan.sizes[dim] / ceil(plan.sizes[dim] / max(room, 1)))
    cuts = (
        [slice(start, min(start + steps[dim], size)) for start in range(0, size, steps[dim])]
        for dim, size in plan.sizes.items()
    )
    return product(*cuts)


def _fill(plan: Plan, values: Arrays, region: Region) -> None:
    box: Any = (*region, ...)  # the ellipsis keeps a 0-d array a view
    views = {name: array[box] for name, array in values.items()}
    if all(view.flags.c_contiguous for view in views.values()):
        plan.compute(region, views)
        return
    for name, part in plan.compute(region).items():
        views[name][...] = part
