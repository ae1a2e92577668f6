"""What a run would do, without writing anything."""

from collections.abc import Iterator
from dataclasses import replace
from math import prod

from rfr_sweep.engine.estimate import file_count, sample_tiles
from rfr_sweep.engine.executors.base import require_device
from rfr_sweep.engine.preflight import Sweep
from rfr_sweep.errors import InputError
from rfr_sweep.store.files import Storage
from rfr_sweep.text import counted, format_bytes, format_seconds


def forecast(sweep: Sweep, storage: Storage | None) -> Iterator[str]:
    """The lines to print."""
    plan, tiling = sweep.spec.plan, sweep.tiling
    yield from sweep.advice
    if sweep.is_local:
        require_device(plan.device)
    else:  # the GPUs are the workers', and this machine may have none
        plan = replace(plan, device="cpu")
    sample = sample_tiles(plan, tiling, sweep.overlap)
    seconds, workers = sample.seconds_per_point * sweep.points_left, _workers(sweep)
    duration = f"about {format_seconds(seconds)} on one {plan.device} worker"
    if workers > 1:
        duration += f", or {format_seconds(seconds / workers)} on {workers:,}"
    done = f", {len(sweep.inventory.done):,} already done" if sweep.existing else ""
    rounded = f", {counted(sweep.spec.digits, 'digit')}" if sweep.spec.digits else ""
    if part := sweep.options.part:
        done = f"; part {part} has {len(sweep.inventory.tiles):,}{done}"
    rows = {
        "task": f"{plan.task.name}: {', '.join(plan.outputs)} ({sweep.spec.dtype}{rounded})",
        "lattice": sweep.lattice,
        "points": f"{plan.points:,}",
        **({"reused": sweep.reuse.forecast(plan.points)} if sweep.reuse else {}),
        "tiles": f"{tiling.tiles:,} of up to {counted(prod(tiling.tile), 'point')}{done}",
        "files": f"{file_count(tiling):,}",
        "size on disk": f"about {format_bytes(sample.bytes_per_point * plan.points)}",
        "memory a worker": f"{format_bytes(sweep.worker_bytes)} of buffers",
        "time": f"{duration}, if the storage keeps up",
    }
    yield from (f"{name:<16} {text}" for name, text in rows.items())
    yield f"Estimated from {counted(sample.tiles, 'tile')} on this machine. Nothing was written."
    try:
        sweep.queue()
        if storage:
            sweep.check_disk(storage)
    except InputError as error:
        yield f"Warning: {error}"


def _workers(sweep: Sweep) -> int:
    if sweep.is_local:
        return sweep.local_workers()
    if cluster := sweep.spec.cluster:
        return min(cluster.jobs * cluster.job_options.get("cores", 1), len(sweep.inventory.missing))
    return 1
