"""Picking cells out of shards, by a list of indices along each axis.

Place i of the result gets the cell at the list's ith index. Where that is negative, nothing is
wanted, and the place may be set to anything.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.store.shards import ShardFile
from rfr_sweep.store.tiling import Shape

Indices = NDArray[np.intp]


class ChunkRun(NamedTuple):
    """A stretch of the list along one axis, whose indices lie in one chunk."""

    chunk: int  # within its shard
    source: slice  # of the chunk
    picks: Indices | None  # from that, if the indices do not rise in equal steps
    target: slice  # of the result
    wanted: int  # how many of its indices are not negative


Runs = tuple[list[ChunkRun], ...]  # those of one shard, along each axis


def shards_under(
    lists: Sequence[Indices], shard: Shape, chunk: Shape
) -> Iterator[tuple[Shape, Runs]]:
    """The position of each shard that has wanted cells, and the runs in it."""
    for found in product(*(runs.items() for runs in map(runs_along, lists, shard, chunk))):
        yield tuple(position for position, _ in found), tuple(runs for _, runs in found)


def runs_along(indices: Indices, shard: int, chunk: int) -> dict[int, list[ChunkRun]]:
    """The runs along one axis, by the position of their shard."""
    found: dict[int, list[ChunkRun]] = {}
    places = np.flatnonzero(indices >= 0)
    starts = np.flatnonzero(np.diff(indices[places] // chunk, prepend=-1))
    for stretch in np.split(places, starts)[1:]:
        # Copying the unwanted places too is far quicker than skipping them at uneven steps.
        target = as_slice(stretch) or slice(stretch[0], stretch[-1] + 1)
        within, first = indices[target] % chunk, int(indices[stretch[0]])
        source, picks = (even, None) if (even := as_slice(within)) else (slice(None), within)
        run = ChunkRun(first % shard // chunk, source, picks, target, len(stretch))
        found.setdefault(first // shard, []).append(run)
    return found


def as_slice(indices: Indices) -> slice | None:
    """The slice that picks the same, if the indices rise in equal steps."""
    steps = np.diff(indices)
    step = int(steps[0]) if len(steps) else 1
    is_even = step > 0 and (steps == step).all()
    return slice(int(indices[0]), int(indices[-1]) + 1, step) if is_even else None


def copy_runs(shard: ShardFile, runs: Runs, result: NDArray[Any]) -> None:
    """Set the places of `result` that the runs name to the shard's cells."""
    for box in product(*runs):
        chunk, sources, picks, targets, _ = zip(*box, strict=True) if box else [()] * 5
        if (cells := shard.chunk(chunk)) is None:  # Zarr drops a chunk of fill on writing it again
            result[targets] = shard.array.fill
            continue
        cells = cells[sources]
        for axis, indices in enumerate(picks):
            if indices is not None:
                cells = cells.take(indices, axis)
        result[targets] = cells
