"""Sharing a store's tiles among the jobs of an array. A share follows from the tiling alone."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count, groupby
from math import gcd

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.errors import InputError
from rfr_sweep.numeric import read_count
from rfr_sweep.store.tiling import Tiling

MOST_PARTS = 1_000_000
_GOLDEN_SECTION = (5**0.5 - 1) / 2

Tiles = NDArray[np.intp]


@dataclass(frozen=True)
class ArrayPart:
    index: int
    count: int

    @classmethod
    def read(cls, typed: object) -> "ArrayPart":
        if not (found := re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", str(typed))):
            raise InputError(f"a part is K/N, as in 0/100, not {typed!r}")
        index, parts = int(found[1]), read_count("the number of parts", found[2], MOST_PARTS)
        if index >= parts:
            raise InputError(
                f"there is no part {index}/{parts}: they count from 0, so the last is "
                f"{parts - 1}/{parts}, as with sbatch --array=0-{parts - 1}"
            )
        return cls(index, parts)

    def __str__(self) -> str:
        return f"{self.index}/{self.count}"

    def share(self, tiling: Tiling) -> Tiles:
        return np.flatnonzero(owners(tiling, self.count) == self.index)


def owners(tiling: Tiling, parts: int) -> NDArray[np.intp]:
    """Each tile's part. Those at the edges are smaller, so each size is shared out by itself."""
    sizes = tiling.points_of(np.arange(tiling.tiles))
    owner = np.empty(tiling.tiles, np.intp)
    held_tiles, held_points = np.zeros((2, parts), np.int64)
    for size in np.unique(sizes)[::-1]:
        tiles = np.flatnonzero(sizes == size)
        counts = np.full(parts, len(tiles) // parts)
        counts[np.lexsort((held_points, held_tiles))[: len(tiles) % parts]] += 1
        owner[tiles[dealt(len(tiles))]] = np.repeat(np.arange(parts), counts)
        held_tiles += counts
        held_points += counts * size
    return owner


def dealt(tiles: int) -> Tiles:
    """The tiles of a box, in an order of which any stretch is spread over every axis.

    The cost of a tile follows its place, so neither blocks nor every Nth tile would cost the same.
    """
    stride = next(n for n in count(round(tiles * _GOLDEN_SECTION)) if gcd(n, tiles) == 1)
    return np.arange(tiles) * stride % tiles


def parts_with(tiles: Tiles, tiling: Tiling, parts: int) -> list[int]:
    return np.unique(owners(tiling, parts)[tiles]).tolist()


def as_ranges(numbers: Iterable[int]) -> str:
    """Ascending numbers as `sbatch --array` takes them: "0,3-5"."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0])]
    return ",".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
