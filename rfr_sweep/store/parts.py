"""Sharing a store's tiles among the jobs of an array. A share follows from the number of tiles."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count, groupby
from math import gcd

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.errors import InputError
from rfr_sweep.text import as_count

MOST_PARTS = 1_000_000
_GOLDEN_SECTION = (5**0.5 - 1) / 2

Tiles = NDArray[np.intp]


@dataclass(frozen=True)
class Part:
    index: int
    count: int

    @classmethod
    def read(cls, typed: object) -> "Part":
        if not (found := re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", str(typed))):
            raise InputError(f"a part is K/N, as in 0/100, not {typed!r}")
        index, parts = int(found[1]), as_count("the number of parts", found[2], MOST_PARTS)
        if index >= parts:
            raise InputError(
                f"there is no part {index}/{parts}: they count from 0, so the last is "
                f"{parts - 1}/{parts}, as with sbatch --array=0-{parts - 1}"
            )
        return cls(index, parts)

    def __str__(self) -> str:
        return f"{self.index}/{self.count}"

    def share(self, tiles: int) -> Tiles:
        """A stretch of the dealt tiles, in ascending order."""
        start, stop = (-(-index * tiles // self.count) for index in (self.index, self.index + 1))
        return np.sort(dealt(np.arange(start, stop), tiles))


def dealt(turns: Tiles, tiles: int) -> Tiles:
    """The tile of each turn, in an order of which any stretch is spread over every axis.

    The cost of a tile follows its place, so neither blocks nor every Nth tile would cost the same.
    """
    return turns * _stride(tiles) % tiles


def parts_with(wanted: Tiles, tiles: int, parts: int) -> list[int]:
    turns = wanted * pow(_stride(tiles), -1, tiles) % tiles
    return np.unique(turns * parts // tiles).tolist()


def as_ranges(numbers: Iterable[int]) -> str:
    """Ascending numbers as `sbatch --array` takes them: "0,3-5"."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0])]
    return ",".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)


def _stride(tiles: int) -> int:
    return next(n for n in count(round(tiles * _GOLDEN_SECTION)) if gcd(n, tiles) == 1)
