"""What a sweep will need, from a few tiles that are computed and compressed but not written."""

import time
from dataclasses import dataclass, replace
from math import prod

import numpy as np

from rfr_sweep.api.plan import Plan
from rfr_sweep.engine.layout import Layout
from rfr_sweep.engine.scratch import Scratch
from rfr_sweep.engine.tile import compute_part, shard_files

_MOST_TILES = 12
_MOST_SECONDS = 2.0
_BLOCK_BYTES = 4096  # the least that a file takes on a disk


@dataclass(frozen=True)
class Sample:
    tiles: int
    seconds_per_point: float  # on one core, to compute and compress
    bytes_per_point: float


def sample_tiles(plan: Plan, layout: Layout) -> Sample:
    scratch = Scratch()
    compute_part(plan.part(tuple(slice(0, 1) for _ in layout.shape)), scratch)  # compiles
    chosen = np.random.default_rng(0).choice(layout.tiles, min(layout.tiles, _MOST_TILES), False)
    start, count, size = time.perf_counter(), 0, 0
    for tile in chosen.tolist():
        values = compute_part(plan.part(layout.region(tile)), scratch)
        files = shard_files(layout, tile, values, scratch)
        size += sum(max(sum(map(len, pieces)), _BLOCK_BYTES) for _, pieces in files)
        count += 1
        if time.perf_counter() - start > _MOST_SECONDS:
            break
    points = layout.points_in(chosen[:count])
    return Sample(count, (time.perf_counter() - start) / points, size / points)


def bytes_on_disk(plan: Plan, layout: Layout, points: int, free: int) -> float:
    """An upper bound if that is below `free`, which needs no sample; otherwise an estimate."""
    raw = sum(prod(array.shape) * np.dtype(array.dtype).itemsize for array in layout.arrays)
    bound = (1.05 * raw + file_count(layout) * _BLOCK_BYTES) * points / plan.points
    if bound <= free:
        return bound
    return points * sample_tiles(replace(plan, device="cpu"), layout).bytes_per_point


def file_count(layout: Layout) -> int:
    """The shards, a document for the root and each array, and a chunk for each coordinate."""
    return layout.tiles * len(layout.arrays) + 1 + len(layout.names) + len(layout.coords)


def bytes_per_worker(plan: Plan, layout: Layout) -> int:
    """One thread's buffers: a tile's outputs, and its largest shard padded and reordered."""
    shard = 8 * max(prod(array.shard) for array in layout.arrays)
    outputs = prod(layout.tile) * plan.bytes_per_point
    return outputs + 2 * shard + plan.task.scratch_bytes(plan.inputs.variables)
