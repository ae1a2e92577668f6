"""The work of one tile, wherever it runs: compute it, encode it, write its shards."""

import errno
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.api.plan import Plan
from rfr_sweep.engine.computing import compute_part
from rfr_sweep.engine.copying import NEW, Copying
from rfr_sweep.engine.reuse import reuse_part
from rfr_sweep.store.files import Files
from rfr_sweep.store.overlap import Overlap
from rfr_sweep.store.scratch import Scratch, borrowed_scratch
from rfr_sweep.store.shards import encode_shard
from rfr_sweep.store.store import Store, StoreChangedError
from rfr_sweep.store.tiling import Tiling
from rfr_sweep.variables import OUTPUTS, Arrays


@dataclass(frozen=True)
class Outcome:
    """All that returns to the driver. A failure is a value, so that the other tiles go on."""

    tile: int
    counts: tuple[int, ...] = ()  # of the tallied output's categories
    error: str | None = None
    is_fatal: bool = False  # every other tile would fail too
    copying: Copying | None = None  # in a run that reuses a store


@dataclass(frozen=True)
class PlannedTile:
    """All that a worker needs to compute one tile and write it."""

    store: Store
    tile: int
    plan: Plan  # with only this tile's stretch of each axis
    overlap: Overlap | None = None  # of this tile with a store to copy from

    @classmethod
    def of(
        cls, store: Store, plan: Plan, tile: int, overlap: Overlap | None = None
    ) -> "PlannedTile":
        region = store.tiling.region(tile)
        return cls(store, tile, plan.part(region), overlap and overlap.part(region))

    def run(self) -> Outcome:
        return self.stage()()

    def stage(self) -> Callable[[], Outcome]:
        """Compute and encode the tile, and return a function that gives its files their names.

        That function only waits for the disk, so it may overlap the next tile.
        """
        try:
            with borrowed_scratch() as scratch:
                tiling = self.store.tiling
                files, outcome = tile_files(self.plan, tiling, self.tile, self.overlap, scratch)
                publish = self.store.storage.stage(files, self.store.root)
        except Exception as error:
            failure = self._failure(error)
            return lambda: failure
        return partial(self._finish, publish, outcome)

    def _finish(self, publish: Callable[[], None], outcome: Outcome) -> Outcome:
        try:
            publish()
        except Exception as error:
            return self._failure(error)
        return outcome

    def _failure(self, error: Exception) -> Outcome:
        if isinstance(error, StoreChangedError):
            return Outcome(self.tile, error=str(error), is_fatal=True)
        is_full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
        return Outcome(self.tile, error=f"{type(error).__name__}: {error}", is_fatal=is_full)


def tile_files(
    part: Plan, tiling: Tiling, tile: int, overlap: Overlap | None, scratch: Scratch
) -> tuple[Files, Outcome]:
    """The shards of the tile whose plan is `part`, and its outcome if they get written."""
    copying: Copying | None
    if overlap and overlap.points:
        values, copying = reuse_part(part, overlap, tiling, scratch)
        is_rounded = overlap.is_rounded
    else:
        values, is_rounded = compute_part(part, scratch), False
        copying = Copying(Counter({NEW: part.points})) if overlap else None
    counts = count_categories(part.tallied, values[part.tallied]) if part.tallied else ()
    files = shard_files(tiling, tile, values, scratch, is_rounded)
    return files, Outcome(tile, counts, copying=copying)


def shard_files(
    tiling: Tiling, tile: int, values: Arrays, scratch: Scratch, is_rounded: bool = False
) -> Iterator[tuple[str, Iterator[bytes]]]:
    """Lazy, so that each chunk goes from the compressor to its file through the cache."""
    position = tiling.position(tile)
    for array in tiling.arrays:
        yield array.key(position), encode_shard(array, values[array.name], scratch, is_rounded)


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
