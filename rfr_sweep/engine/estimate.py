"""What a sweep will need, from a few tiles that are computed and compressed but not written."""

import time
from dataclasses import dataclass, replace
from math import prod

import numpy as np

from rfr_sweep.api.plan import Plan
from rfr_sweep.engine.tile import tile_files
from rfr_sweep.store.overlap import Overlap
from rfr_sweep.store.scratch import Scratch
from rfr_sweep.store.tiling import Tiling

_MOST_TILES = 24
_MOST_TILES_WITH_REUSE = 1000  # most of them may be copied, and the few others take all the time
_MOST_SECONDS = 4.0
_SUSPECT_SECONDS = 0.4
_CHEAP_SECONDS = 1e-4
_BLOCK_BYTES = 4096  # the least that a file takes on a disk


@dataclass(frozen=True)
class TileSample:
    tiles: int
    seconds_per_point: float  # on one core, to compute and compress
    bytes_per_point: float


def sample_tiles(plan: Plan, tiling: Tiling, overlap: Overlap | None = None) -> TileSample:
    """Tiles can differ in cost, so the time scales the task's own guess and is not averaged."""
    most = min(tiling.tiles, _MOST_TILES_WITH_REUSE if overlap else _MOST_TILES)
    chosen = np.random.default_rng(0).choice(tiling.tiles, most, False)
    scratch, seconds, guessed = Scratch(), 0.0, 0.0
    sizes: list[int] = []
    for tile in chosen.tolist():
        part = plan.part(region := tiling.region(tile))
        held = overlap and overlap.part(region)
        elapsed, size = _measure(part, tiling, tile, held, scratch)
        # Any tile may be the first to need some kernel, and compiling is no cost of a point.
        if _guess(part) < _CHEAP_SECONDS and (elapsed > _SUSPECT_SECONDS or not sizes):
            elapsed, size = _measure(part, tiling, tile, held, scratch)
        sizes.append(size)
        seconds += elapsed
        guessed += _guess(part) * part.points
        if seconds > _MOST_SECONDS:
            break
    points = tiling.points_in(chosen[: len(sizes)])
    return TileSample(len(sizes), _guess(plan) * seconds / guessed, sum(sizes) / points)


def _guess(plan: Plan) -> float:
    return plan.task.seconds_per_point(plan.inputs.variables)


def _measure(
    part: Plan, tiling: Tiling, tile: int, overlap: Overlap | None, scratch: Scratch
) -> tuple[float, int]:
    start = time.perf_counter()
    files, _ = tile_files(part, tiling, tile, overlap, scratch)
    size = sum(max(sum(map(len, pieces)), _BLOCK_BYTES) for _, pieces in files)
    return time.perf_counter() - start, size


def bytes_on_disk(plan: Plan, tiling: Tiling, points: int, free: int) -> float:
    """An upper bound if that is below `free`, which needs no sample; otherwise an estimate."""
    raw = sum(prod(array.shape) * np.dtype(array.dtype).itemsize for array in tiling.arrays)
    bound = (1.05 * raw + file_count(tiling) * _BLOCK_BYTES) * points / plan.points
    if bound <= free:
        return bound
    return points * sample_tiles(replace(plan, device="cpu"), tiling).bytes_per_point


def file_count(tiling: Tiling) -> int:
    """The shards, a document for the root and each array, the root's copy, and each coordinate."""
    return tiling.tiles * len(tiling.arrays) + 2 + len(tiling.names) + len(tiling.coords)


def bytes_per_worker(plan: Plan, tiling: Tiling, is_reusing: bool = False) -> int:
    """One thread's buffers: a tile's outputs, and its largest shard padded and reordered.

    In a run that reuses a store, the computed outputs lie beside those of the whole tile.
    """
    shard = 8 * max(prod(array.shard) for array in tiling.arrays)
    outputs = prod(tiling.tile) * plan.bytes_per_point * (2 if is_reusing else 1)
    return outputs + 2 * shard + plan.task.scratch_bytes(plan.inputs.variables)
