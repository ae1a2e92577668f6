"""The work of one tile, wherever it runs: compute it, encode it, write its shards."""

import errno
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.api.plan import Plan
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


@dataclass(frozen=True)
class TileJob:
    store: Store
    tile: int
    part: Plan  # with only this tile's stretch of each axis

    @classmethod
    def of(cls, store: Store, plan: Plan, tile: int) -> "TileJob":
        return cls(store, tile, plan.part(store.tiling.region(tile)))

    @property
    def seconds(self) -> float:
        """The task's own guess."""
        return self.part.points * self.part.task.seconds_per_point(self.part.inputs.variables)

    def run(self) -> Outcome:
        try:
            with borrowed_scratch() as scratch:
                values = compute_part(self.part, scratch)
                files = shard_files(self.store.tiling, self.tile, values, scratch)
                self.store.storage.commit(files, self.store.root)
                name = self.part.tallied
                return Outcome(self.tile, count_categories(name, values[name]) if name else ())
        except StoreChangedError as error:
            return Outcome(self.tile, error=str(error), is_fatal=True)
        except Exception as error:
            is_full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
            return Outcome(self.tile, error=f"{type(error).__name__}: {error}", is_fatal=is_full)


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
