"""An existing store: what it holds, and the few changes that are made to it.

There is no record of progress. A tile is done when all its shards exist and are not empty.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from rfr_sweep.errors import InputError, RunError
from rfr_sweep.store.metadata import (
    DOCUMENT,
    FORMAT_VERSION,
    GENERATOR,
    Document,
    array_documents,
    encoding,
    to_bytes,
)
from rfr_sweep.store.storage import PARTIAL, Location, Storage, storage_at
from rfr_sweep.store.tiling import StoredArray, Tiling

DELETING = "deleting"  # the root attribute of a store that is being overwritten


def open_store(store: Location, storage_options: Mapping[str, Any] | None = None) -> xr.Dataset:
    """Open a store lazily and without Dask, so that a slice reads only its own chunks."""
    storage = storage_at(store, storage_options)
    root = read_root(storage)
    if root is None or DELETING in root["attributes"]:
        raise _no_store(storage)
    options = dict(storage_options) if storage_options and "://" in str(storage) else None
    consolidated = bool(array_documents(root))
    return xr.open_zarr(
        str(storage), chunks=None, consolidated=consolidated, zarr_format=3, storage_options=options
    )


def read_root(storage: Storage) -> Document | None:
    """The root document, or None if there is none. That of any other program is refused."""
    try:
        content = storage.read(DOCUMENT)
    except NotADirectoryError:
        raise InputError(f"{storage} is a file or lies in one, and a store is a folder") from None
    except OSError as error:
        raise InputError(f"cannot read {storage}: {error}") from None
    if content is None:
        return None
    attrs = _attributes(content)
    version = attrs.get("format_version")
    if attrs.get("generator") != GENERATOR or not isinstance(version, int):
        raise InputError(
            f"{storage} is not an rfr-sweep store, or its {DOCUMENT} is damaged. "
            "It is left as it is."
        )
    if version > FORMAT_VERSION:
        raise InputError(
            f"{storage} has format {version}, and this version of rfr-sweep reads formats up to "
            f"{FORMAT_VERSION}: upgrade rfr-sweep"
        )
    return json.loads(content)


def _attributes(content: bytes | None) -> dict[str, Any]:
    try:
        return dict(json.loads(content or b"")["attributes"])
    except (KeyError, TypeError, ValueError):
        return {}


def _no_store(storage: Storage) -> InputError:
    return InputError(f"{storage} is not an rfr-sweep store: it has no {DOCUMENT} of a sweep")


def _fingerprint(attrs: Mapping[str, Any]) -> str:
    return hashlib.sha256(f"{attrs.get('manifest')}{attrs.get('layout')}".encode()).hexdigest()


class StoreChangedError(RunError):
    """The store is no longer the one that this run was writing."""


@dataclass(frozen=True)
class Store:
    """Small enough to travel with every tile."""

    storage: Storage
    tiling: Tiling
    fingerprint: str

    @classmethod
    def find(cls, storage: Storage) -> "Store":
        root = read_root(storage)
        if root is None or DELETING in root["attributes"]:
            raise _no_store(storage)
        return cls.of(storage, root)

    @classmethod
    def of(cls, storage: Storage, root: Document) -> "Store":
        try:
            tiling = Tiling.from_json(root["attributes"]["layout"])
            json.loads(root["attributes"]["manifest"])
            nodes = array_documents(root)
            intact = not nodes or all(
                encoding(array).items() <= nodes[array.name].items() for array in tiling.arrays
            )
            intact &= all(map(str.isidentifier, tiling.names))  # they become paths
        except (KeyError, TypeError, ValueError):
            intact = False
        if not intact:
            raise InputError(
                f"{storage} is not laid out as rfr-sweep left it: it is a copy by another "
                f"program, or its {DOCUMENT} is damaged. It cannot be resumed or verified."
            )
        return cls(storage, tiling, _fingerprint(root["attributes"]))

    def root(self) -> Document:
        """The root as it is now. Every write calls this last, so as not to mix two sweeps."""
        content = self.storage.read(DOCUMENT)
        if content is None or _fingerprint(_attributes(content)) != self.fingerprint:
            raise StoreChangedError(
                f"{self.storage} was deleted or overwritten during this run, or is out of a "
                "worker's reach"
            )
        return json.loads(content)

    def write(self, key: str, content: bytes) -> None:
        self.storage.write(key, content, self.root)

    def set_attributes(self, **attrs: Any) -> None:
        root = self.root()
        if not attrs.items() <= root["attributes"].items():
            self.write(DOCUMENT, to_bytes(root | {"attributes": root["attributes"] | attrs}))

    def shards(self, array: StoredArray) -> Iterator[tuple[int, int]]:
        """The tile and the size of each shard of `array` that exists."""
        for key, size in self.storage.files(array.name):
            if (tile := self.tiling.tile_of(array, key)) is not None:
                yield tile, size

    def shard_sizes(self, array: StoredArray) -> NDArray[np.int64]:
        """By tile. A missing file counts as empty, and Zarr reads both as nothing but fill."""
        sizes = np.zeros(self.tiling.tiles, np.int64)
        for tile, size in self.shards(array):
            sizes[tile] = size
        return sizes

    def survey(self) -> "Survey":
        is_done, stored_bytes = np.ones(self.tiling.tiles, bool), 0
        for sizes in map(self.shard_sizes, self.tiling.arrays):
            is_done &= sizes > 0
            stored_bytes += int(sizes.sum())
        return Survey(is_done, stored_bytes)

    def sweep_partial_files(self) -> None:
        """Remove what killed writers left."""
        inner = [
            k for n in self.tiling.names for k, _ in self.storage.files(n) if k.endswith(PARTIAL)
        ]
        for key in inner + staged_at_top(self.storage):
            self.storage.delete(key)


def staged_at_top(storage: Storage) -> list[str]:
    return [name for name in storage.names() if name.startswith("zarr.") and name.endswith(PARTIAL)]


@dataclass(frozen=True)
class Survey:
    is_done: NDArray[np.bool_]  # by tile
    stored_bytes: int

    @property
    def done(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.is_done)

    @cached_property
    def missing(self) -> NDArray[np.intp]:
        return np.flatnonzero(~self.is_done)
