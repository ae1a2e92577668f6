"""Which of a store's files are not what was written. Nothing here changes them."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from io import BytesIO
from itertools import islice
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.machine import available_cores
from rfr_sweep.store.files import Storage
from rfr_sweep.store.manifest import holds_axis
from rfr_sweep.store.metadata import (
    DOCUMENT,
    Document,
    array_documents,
    backup_key,
    coord_key,
    from_backup,
    from_bytes,
)
from rfr_sweep.store.parts import Tiles
from rfr_sweep.store.shards import DamagedError, ShardFile, decode_chunk
from rfr_sweep.store.store import Store, documents_of
from rfr_sweep.store.tiling import StoredArray

MISSING = "it is missing"

_MOST_READERS = 16
_SHARDS_AT_ONCE = 1024

Faults = Iterator[tuple[str, str]]  # a file's key, and what is wrong with it


def coordinate_faults(store: Store, root: Document) -> Faults:
    """The coordinates that are lost, damaged, or hold other values than the manifest records."""
    nodes = documents_of(store.storage, root, store.tiling.names)
    for name in filter(nodes.__contains__, store.tiling.coords):
        try:
            read_coordinate(store, root, name, nodes[name])
        except DamagedError as error:
            yield coord_key(name, len(nodes[name]["shape"])), str(error)


def read_coordinate(store: Store, root: Document, name: str, node: Document) -> NDArray[Any]:
    """The values of the coordinate whose document is `node`. Raises DamagedError at any fault."""
    manifest, shape = root["attributes"]["manifest"], node["shape"]
    if (content := store.storage.read(coord_key(name, len(shape)))) is None:
        # When xarray writes a coordinate again, Zarr drops a chunk that holds only its fill.
        is_fill = [holds_axis(manifest, name, np.full(shape, n)) for n in (0, 1)] == [True, False]
        if not (is_fill and node["fill_value"] == 0):
            raise DamagedError(MISSING)
        return np.zeros(shape, node["data_type"])
    values = decode_chunk(content, node["data_type"])
    if values.size != prod(shape) or not holds_axis(manifest, name, values.reshape(shape)):
        raise DamagedError("its values differ from the manifest's")
    return values.reshape(shape)


def document_faults(store: Store, root: Document) -> Faults:
    """The arrays' documents that are lost or changed, and a damaged copy of the root's attributes.

    Users may add attributes, and Zarr adds empty entries when it rewrites one: neither is a fault.
    """
    for name in store.tiling.names:
        key, copy = f"{name}/{DOCUMENT}", array_documents(root).get(name, {})
        if (content := store.storage.read(key)) is None:
            yield key, MISSING
        elif not (own := from_bytes(content)):
            yield key, "it is not a JSON object"
        elif any(own.get(k) != v for k, v in copy.items() if v and k != "attributes"):
            yield key, "it differs from its copy in the root"
    content = store.storage.read(key := backup_key(store.tiling.arrays[-1].name))
    if content is not None and from_backup(content) is None:
        yield key, "a checksum fails"


def shard_faults(store: Store, tiles: Tiles) -> Faults:
    tiling = store.tiling
    with ThreadPoolExecutor(min(available_cores(), _MOST_READERS)) as pool:
        for array in tiling.arrays:
            keys = (array.key(tiling.position(int(tile))) for tile in tiles)
            while batch := list(islice(keys, _SHARDS_AT_ONCE)):
                reasons = pool.map(partial(_shard_fault, store.storage, array), batch)
                yield from ((k, why) for k, why in zip(batch, reasons, strict=True) if why)


def _shard_fault(storage: Storage, array: StoredArray, key: str) -> str | None:
    try:
        if (content := storage.read(key)) is not None:
            ShardFile(array, BytesIO(content)).compressed_chunks()
    except DamagedError as error:
        return str(error)
    return None
