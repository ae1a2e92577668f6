"""Reading part of a store in bounded memory, touching only the chunks that hold that part."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from math import prod
from typing import Any, Protocol, TypeVar

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from rfr_sweep.errors import RunError
from rfr_sweep.results.lattice import Counts, Picks, Weights, cut_until, names, sizes

T = TypeVar("T")

CELLS_PER_READ = 2**22


class Track(Protocol):
    """Iterates over `items`, and may show the progress."""

    def __call__(self, items: Sequence[T], description: str, /) -> Iterable[T]: ...


def silently(items: Sequence[T], description: str) -> Iterable[T]:
    return items


def read(
    dataset: xr.Dataset, picks: Picks, track: Track = silently, cells_per_read: int = CELLS_PER_READ
) -> xr.Dataset:
    """The picked cells, in memory. A dimension without picks is read whole.

    Zarr's own orthogonal indexing builds an index array as large as each shard that it touches, so
    this reads plain boxes and picks from them.
    """
    picks = {dim: picks.get(dim, np.arange(size)) for dim, size in sizes(dataset).items()}
    shape = [index.size for index in picks.values()]
    values = {name: np.empty(shape, dataset[name].dtype) for name in names(dataset)}
    for box in track(list(product(*_runs(dataset, picks, cells_per_read))), "Reading"):
        wanted = [index[run] for index, run in zip(picks.values(), box, strict=True)]
        source = {dim: slice(i[0], i[-1] + 1) for dim, i in zip(picks, wanted, strict=True)}
        for name, target in values.items():
            target[box] = _pick(_load(dataset[name], source), wanted)
    variables = {name: (tuple(picks), values[name], dataset[name].attrs) for name in values}
    return xr.Dataset(variables, dataset.isel(picks).coords, dataset.attrs)


def _load(array: xr.DataArray, box: Mapping[str, slice]) -> NDArray[Any]:
    try:
        return array.variable.isel(box).transpose(*box).values
    except Exception as error:  # each file system, checksum and codec has errors of its own
        raise RunError(
            f"could not read {array.name}: {error}\n"
            "`rfr-sweep status STORE --verify` finds damaged tiles, and a new run recomputes them."
        ) from error


def _pick(box: NDArray[Any], wanted: list[NDArray[np.intp]]) -> NDArray[Any]:
    for axis, index in enumerate(wanted):
        if index.size < box.shape[axis]:
            box = box.take(index - index[0], axis)
    return box


def chunk_sizes(dataset: xr.Dataset) -> dict[str, int]:
    """The shape of the least that can be read. In memory that is one cell."""
    encoding = dataset[names(dataset)[0]].encoding
    # Only the names are taken from preferred_chunks: newer versions of xarray put the shards there.
    stored = dict(
        zip(encoding.get("preferred_chunks", ()), encoding.get("chunks", ()), strict=False)
    )
    return {dim: stored.get(dim, 1) for dim in sizes(dataset)}


def within_read_limit(
    dataset: xr.Dataset, counts: Counts, *groups: Weights, most_decoded: int
) -> Counts:
    """`counts`, cut until their chunks are soon read. A group is used up before the next is cut."""
    chunks, full, variables = chunk_sizes(dataset), sizes(dataset), len(dataset.data_vars)

    def fits(counts: Counts) -> bool:
        decoded = prod(min(counts[dim] * chunks[dim], size) for dim, size in full.items())
        return decoded * variables <= most_decoded

    for weights in groups:
        counts = cut_until(fits, counts, weights)
    return counts


def _runs(dataset: xr.Dataset, picks: Picks, cells_per_read: int) -> list[list[slice]]:
    """Each dimension's picks, cut where they skip a chunk, and where a box would be too large."""
    chunks, cells, runs = chunk_sizes(dataset), 1, {}
    in_memory = "preferred_chunks" not in dataset[names(dataset)[0]].encoding
    # Whole chunks first. Then the last dimensions, along which a shard's chunks lie side by side.
    for dim in sorted(picks, key=lambda dim: chunks[dim] > 1)[::-1]:
        index = picks[dim]
        longest = max(cells_per_read // cells // chunks[dim], 1) * chunks[dim]
        skips = (np.diff(index // chunks[dim]) > 1) & (not in_memory)
        cuts = np.flatnonzero(skips | (np.diff(index // longest) > 0)) + 1
        starts, stops = np.r_[0, cuts], np.r_[cuts, index.size]
        runs[dim] = [slice(start, stop) for start, stop in zip(starts, stops, strict=True)]
        cells *= int(np.max(index[stops - 1] - index[starts])) + 1
    return [runs[dim] for dim in picks]
