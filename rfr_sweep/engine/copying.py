"""Copying into one tile what an earlier store holds of it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from itertools import product
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.store.overlap import Link, Overlap, spread
from rfr_sweep.store.runs import Runs, copy_runs, runs_along, shards_under
from rfr_sweep.store.shards import DamagedError, ShardFile
from rfr_sweep.store.store import StoreChangedError
from rfr_sweep.store.tiling import USUAL_TILES, Shape
from rfr_sweep.variables import Arrays

# What becomes of a point. Each follows a number of points in a run's summary.
COPIED = "copied"
NEW = "outside its lattice"
UNFINISHED = "in tiles that it has not finished"
DAMAGED = "in damaged shards"
UNREADABLE = "in files that could not be read"
SLIVERS = "in slivers of its chunks, and quicker to compute than to unpack"

_SECONDS_PER_WASTED_POINT = 1e-7  # of a tile's time. Unpacking a point takes about a quarter of it.


@dataclass
class Copying:
    """What became of some points, and the first thing that went wrong."""

    points: Counter[str] = field(default_factory=Counter)
    trouble: str | None = None


@dataclass(frozen=True)
class _Window:
    """A part of the tile that is a box of the old lattice too."""

    index: tuple[Any, ...]  # into the tile. It fixes the axes that the old lattice has otherwise.
    new_axes: tuple[int, ...]  # the others, in the old lattice's order
    old_axes: tuple[int, ...]  # and what they are there
    old_rank: int

    def view(self, array: NDArray[Any]) -> NDArray[Any]:
        """The window's part of a tile's array, with the axes of the old lattice."""
        order = np.argsort(np.argsort(self.new_axes)).tolist()
        part = np.moveaxis(array[self.index], order, range(len(order)))
        return np.expand_dims(part, [a for a in range(self.old_rank) if a not in self.old_axes])


@dataclass(frozen=True)
class _Piece:
    """What one tile of the old store gives to a window."""

    window: _Window
    position: Shape  # of the old tile
    runs: Runs

    @property
    def points(self) -> int:
        return prod(sum(run.wanted for run in runs) for runs in self.runs)

    def mark(self, mask: NDArray[np.bool_]) -> None:
        view = self.window.view(mask)
        for box in product(*self.runs):
            view[tuple(run.target for run in box)] = True


def copy_held(
    overlap: Overlap, out: Arrays, shape: Shape, seconds: float
) -> tuple[NDArray[np.bool_], Copying]:
    """Copy into `out`, the arrays of a tile of this `shape` that takes `seconds` to compute.

    Returns which points are still to compute. Their cells may hold anything.
    """
    copying, held, failed = Copying(), overlap.points, []
    for piece, is_worth_it in _worth_reading(overlap, len(shape), seconds):
        fate, trouble = _copy(overlap, piece, out) if is_worth_it else (SLIVERS, None)
        copying.points[fate] += piece.points
        copying.trouble = copying.trouble or trouble
        failed += [] if fate == COPIED else [piece]
    is_left = _points_left(overlap, failed, shape)
    if trouble := _change_of(overlap):
        is_left, copying = np.ones(shape, bool), Copying(Counter({UNREADABLE: held}), trouble)
    copying.points[NEW] = prod(shape) - held
    return is_left, copying


def _points_left(overlap: Overlap, failed: list[_Piece], shape: Shape) -> NDArray[np.bool_]:
    """Only broadcast along the axes that have not grown, which keeps the search for boxes short."""
    grown = [link for link in overlap.links if not link.is_held.all()]
    gaps = (spread(~link.is_held, link.new_axes, len(shape)) for link in grown)
    is_left = np.broadcast_to(reduce(np.logical_or, gaps, np.array(False)), shape)
    if failed:
        is_left = is_left.copy()
    for piece in failed:
        piece.mark(is_left)
    return is_left


def _worth_reading(overlap: Overlap, rank: int, seconds: float) -> Iterator[tuple[_Piece, bool]]:
    """Each piece, and whether to copy it.

    A chunk is unpacked whole. Where inserted values have shifted the lattice, a tile meets four
    times its own points in the old chunks, and a quick task computes the rims in less time.
    """
    chunk = prod(overlap.arrays[0].chunk[: len(overlap.store.tiling.shape)])
    allowance = max(USUAL_TILES.points, seconds / _SECONDS_PER_WASTED_POINT)
    pieces = [(p, chunk * prod(map(len, p.runs)) - p.points) for p in _pieces(overlap, rank)]
    for piece, waste in sorted(pieces, key=lambda pair: pair[1] / pair[0].points):
        allowance -= waste
        yield piece, allowance >= 0


def _pieces(overlap: Overlap, rank: int) -> Iterator[_Piece]:
    tiling, old_rank = overlap.store.tiling, len(overlap.store.tiling.shape)
    plain = sorted(filter(_is_plain, overlap.links), key=lambda link: link.old_axes)
    others = [link for link in overlap.links if not _is_plain(link)]
    new_axes = tuple(link.new_axes[0] for link in plain)
    wanted = {link.old_axes[0]: link.places[:, 0] for link in plain}
    old_axes = tuple(wanted)
    for places in product(*(np.argwhere(link.is_held).tolist() for link in others)):
        fixed: dict[int, int] = {}
        for link, place in zip(others, places, strict=True):
            fixed |= zip(link.new_axes, place, strict=True)
            wanted |= zip(link.old_axes, link.places[tuple(place)][:, None], strict=True)
        index = (*(fixed.get(axis, slice(None)) for axis in range(rank)), ...)
        window = _Window(index, new_axes, old_axes, old_rank)
        indices = [wanted[axis] for axis in range(old_rank)]
        for position, runs in shards_under(indices, tiling.tile, overlap.arrays[0].chunk):
            yield _Piece(window, position, runs)


def _is_plain(link: Link) -> bool:
    return len(link.new_axes) == len(link.old_axes) == 1


def _copy(overlap: Overlap, piece: _Piece, out: Arrays) -> tuple[str, str | None]:
    """What became of the piece's points, and anything that went wrong."""
    storage, rank = overlap.store.storage, len(piece.position)
    for array in overlap.arrays:
        key = array.key(piece.position)
        own = zip(array.shape[rank:], array.shard[rank:], array.chunk[rank:], strict=True)
        runs = (*piece.runs, *(runs_along(np.arange(n), *cut)[0] for n, *cut in own))
        try:
            with storage.open(key) as file:
                copy_runs(ShardFile(array, file), runs, piece.window.view(out[array.name]))
        except FileNotFoundError:
            return UNFINISHED, None
        except DamagedError as error:
            return DAMAGED, f"{key} of {storage} is damaged: {error}"
        except OSError as error:
            return UNREADABLE, f"{key} of {storage} cannot be read: {error}"
    return COPIED, None


def _change_of(overlap: Overlap) -> str | None:
    """Why what has been read from the old store cannot be trusted."""
    try:
        if not overlap.is_unchanged():
            return f"another version or device has begun to write to {overlap.store.storage}"
    except (OSError, StoreChangedError) as error:
        return str(error)
    return None
