"""Reading slices of a local store without Zarr, which spends far longer on a chunk than its codecs.

The arrays are lazy in the way that xarray's guide to new backends prescribes.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from xarray.backends import BackendArray
from xarray.core import indexing

from rfr_sweep.store.metadata import Document, array_documents
from rfr_sweep.store.runs import copy_runs, shards_under
from rfr_sweep.store.shards import ShardFile, shard_codecs
from rfr_sweep.store.tiling import StoredArray, Tiling


def read_directly(dataset: xr.Dataset, folder: Path, tiling: Tiling, root: Document) -> xr.Dataset:
    """The store's `dataset`, still lazy. An array that is encoded in another way stays Zarr's."""
    direct, documents = {}, array_documents(root)
    for array in tiling.arrays:
        document = documents.get(array.name, {})
        if array.shape and document.get("codecs") == shard_codecs(array):
            old = dataset[array.name].variable
            lazy = indexing.LazilyIndexedArray(_Shards(folder, array))
            direct[array.name] = xr.Variable(old.dims, lazy, old.attrs, old.encoding)
    return dataset.assign(direct)


class _Shards(BackendArray):
    def __init__(self, folder: Path, array: StoredArray) -> None:
        self.folder, self.array = folder, array
        self.shape, self.dtype = array.shape, np.dtype(array.dtype)

    def __getitem__(self, key: Any) -> NDArray[Any]:
        support = indexing.IndexingSupport.OUTER
        return indexing.explicit_indexing_adapter(key, self.shape, support, self._read)

    def _read(self, key: tuple[Any, ...]) -> NDArray[Any]:
        wanted = [np.arange(size)[part] for size, part in zip(self.shape, key, strict=True)]
        values = np.full([index.size for index in wanted], self.array.fill, self.dtype)
        indices = list(map(np.atleast_1d, wanted))
        for position, runs in shards_under(indices, self.array.shard, self.array.chunk):
            path = self.folder / self.array.key(position)
            with suppress(FileNotFoundError), path.open("rb") as file:  # or not computed yet
                copy_runs(ShardFile(self.array, file), runs, values)
        return values.reshape([index.size for index in wanted if index.ndim])
