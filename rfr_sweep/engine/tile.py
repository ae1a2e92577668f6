"""The work of one tile, wherever it runs: compute it, encode it, write its shards."""

import errno
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.api.plan import Plan
from rfr_sweep.store.scratch import Scratch, borrowed_scratch
from rfr_sweep.store.shards import encode_shard
from rfr_sweep.store.store import Store, StoreChangedError
from rfr_sweep.store.tiling import Tiling
from rfr_sweep.variables import OUTPUTS, Arrays

_REHEARSED_SECONDS = 0.05
# The sizes that a rehearsal tries, from the most like a real tile: the most values of an axis along
# which points share work, and whether each other axis keeps both its ends or only the first.
_REHEARSALS = ((128, True), (16, True), (2, True), (1, False))


@dataclass(frozen=True)
class Outcome:
    """All that returns to the driver. A failure is a value, so that the other tiles go on."""

    tile: int
    counts: tuple[int, ...] = ()  # of the tallied output's categories
    error: str | None = None
    is_fatal: bool = False  # every other tile would fail too


@dataclass(frozen=True)
class PlannedTile:
    """All that a worker needs to compute one tile and write it."""

    store: Store
    tile: int
    plan: Plan  # with only this tile's stretch of each axis

    @classmethod
    def of(cls, store: Store, plan: Plan, tile: int) -> "PlannedTile":
        return cls(store, tile, plan.part(store.tiling.region(tile)))

    def run(self) -> Outcome:
        return self.stage()()

    def stage(self) -> Callable[[], Outcome]:
        """Compute and encode the tile, and return a function that gives its files their names.

        That function only waits for the disk, so it may overlap the next tile.
        """
        try:
            with borrowed_scratch() as scratch:
                values, name = compute_part(self.plan, scratch), self.plan.tallied
                counts = count_categories(name, values[name]) if name else ()
                files = shard_files(self.store.tiling, self.tile, values, scratch)
                publish = self.store.storage.stage(files, self.store.root)
        except Exception as error:
            failure = self._failure(error)
            return lambda: failure
        return partial(self._finish, publish, counts)

    def _finish(self, publish: Callable[[], None], counts: tuple[int, ...]) -> Outcome:
        try:
            publish()
        except Exception as error:
            return self._failure(error)
        return Outcome(self.tile, counts)

    def _failure(self, error: Exception) -> Outcome:
        if isinstance(error, StoreChangedError):
            return Outcome(self.tile, error=str(error), is_fatal=True)
        is_full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
        return Outcome(self.tile, error=f"{type(error).__name__}: {error}", is_fatal=is_full)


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


def shard_files(
    tiling: Tiling, tile: int, values: Arrays, scratch: Scratch
) -> Iterator[tuple[str, Iterator[bytes]]]:
    """Lazy, so that each chunk goes from the compressor to its file through the cache."""
    position = tiling.position(tile)
    for array in tiling.arrays:
        yield array.key(position), encode_shard(array, values[array.name], scratch)


def count_categories(output: str, values: NDArray[Any]) -> tuple[int, ...]:
    """From category 1 on. Cells that are not computed, such as a chunk's padding, are left out."""
    codes = range(1, len(OUTPUTS[output].categories))
    return tuple(int(np.count_nonzero(values == code)) for code in codes)


def describe_tile(plan: Plan, tiling: Tiling, tile: int) -> str:
    """Such as "tile 3 (psi1 0.1 to 2, lam 0)"."""
    coords, spans = plan.coords, []
    for dim, part in zip(plan.sizes, tiling.region(tile), strict=True):
        ends = coords[dim].values[[part.start, part.stop - 1]].tolist()
        texts = dict.fromkeys(end if isinstance(end, str) else f"{end:.6g}" for end in ends)
        spans.append(f"{dim} {' to '.join(texts)}")
    return f"tile {tile} ({', '.join(spans) or 'the only point'})"
