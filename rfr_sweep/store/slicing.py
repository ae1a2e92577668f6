"""Reading slices of a local store without Zarr, which spends far longer on a chunk than its codecs.

The arrays are lazy in the way that xarray's guide to new backends prescribes.
"""

from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from xarray.backends import BackendArray
from xarray.core import indexing

from rfr_sweep.store.metadata import Document, array_documents
from rfr_sweep.store.shards import ShardFile, shard_codecs
from rfr_sweep.store.tiling import StoredArray, Tiling


def read_directly(dataset: xr.Dataset, folder: Path, tiling: Tiling, root: Document) -> xr.Dataset:
    """The store's `dataset`, still lazy. An array that is encoded in another way stays Zarr's."""
    direct, documents = {}, array_documents(root)
    for array in tiling.arrays:
        document = documents.get(array.name, {})
        if array.shape and document.get("codecs") == shard_codecs(array):
            old = dataset[array.name].variable
            lazy = indexing.LazilyIndexedArray(_Shards(folder, array, document["fill_value"]))
            direct[array.name] = xr.Variable(old.dims, lazy, old.attrs, old.encoding)
    return dataset.assign(direct)


@dataclass(frozen=True)
class _Run:
    """The wanted indices along one axis that lie in one chunk."""

    chunk: int  # within its shard
    source: slice | NDArray[np.intp]
    target: slice


class _Shards(BackendArray):
    def __init__(self, folder: Path, array: StoredArray, fill: Any) -> None:
        self.folder, self.array = folder, array
        self.shape, self.dtype = array.shape, np.dtype(array.dtype)
        self.fill = self.dtype.type(fill)

    def __getitem__(self, key: Any) -> NDArray[Any]:
        support = indexing.IndexingSupport.OUTER
        return indexing.explicit_indexing_adapter(key, self.shape, support, self._read)

    def _read(self, key: tuple[Any, ...]) -> NDArray[Any]:
        wanted = [np.arange(size)[part] for size, part in zip(self.shape, key, strict=True)]
        values = np.full([index.size for index in wanted], self.fill)
        by_shard = map(_runs, map(np.atleast_1d, wanted), self.array.shard, self.array.chunk)
        for shard in product(*(runs.items() for runs in by_shard)):
            position, runs = zip(*shard, strict=True)
            self._copy(self.folder / self.array.key(position), runs, values)
        return values.reshape([index.size for index in wanted if index.ndim])

    def _copy(self, path: Path, runs: tuple[list[_Run], ...], values: NDArray[Any]) -> None:
        try:
            file = path.open("rb")
        except FileNotFoundError:  # not computed yet
            return
        with file:
            shard = ShardFile(self.array, file)
            for box in product(*runs):
                if (cells := shard.chunk(tuple(run.chunk for run in box))) is not None:
                    for axis, run in enumerate(box):
                        cells = cells[(*[slice(None)] * axis, run.source)]
                    values[tuple(run.target for run in box)] = cells


def _runs(index: NDArray[np.intp], shard: int, chunk: int) -> dict[int, list[_Run]]:
    """By shard."""
    found: dict[int, list[_Run]] = {}
    starts = np.flatnonzero(np.diff(index // chunk, prepend=-1)).tolist()
    for start, stop in zip(starts, [*starts[1:], index.size], strict=False):
        within, first = index[start:stop] % chunk, int(index[start])
        source = slice(within[0], within[-1] + 1) if np.all(np.diff(within) == 1) else within
        run = _Run(first % shard // chunk, source, slice(start, stop))
        found.setdefault(first // shard, []).append(run)
    return found
