"""An existing store: what it holds, and the few changes that are made to it.

There is no record of progress. A tile is done when all its shards exist and are not empty.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from rfr_sweep.errors import InputError, RunError
from rfr_sweep.store.files import PARTIAL, File, Storage
from rfr_sweep.store.metadata import (
    DOCUMENT,
    FORMAT_VERSION,
    GENERATOR,
    Document,
    array_documents,
    attributes_of,
    backup_key,
    describes,
    from_backup,
    from_bytes,
    to_bytes,
)
from rfr_sweep.store.parts import Tiles
from rfr_sweep.store.storage import Location, storage_at
from rfr_sweep.store.tiling import StoredArray, Tiling
from rfr_sweep.variables import OUTPUTS

DELETING = "deleting"  # the root attribute of a store that is being overwritten
_RESHAPED = (
    "is not laid out as rfr-sweep left it: xarray's append_dim has extended it, it is a copy by "
    f"another program, or its {DOCUMENT} is damaged. It cannot be resumed, verified or reused, "
    "but xarray and `rfr-sweep atlas` may still read it. Sweep into another store, or replace this "
    "one by giving --overwrite to the command that made it."
)


class UnknownRootError(InputError):
    """No root says that the files are a sweep's. They are another program's, or it is lost."""


class LayoutError(InputError):
    """The root is a sweep's, but the arrays are not as it describes them."""


def open_store(store: Location, storage_options: Mapping[str, Any] | None = None) -> xr.Dataset:
    """Open a store lazily and without Dask, so that a slice reads only its own chunks."""
    storage = storage_at(store, storage_options)
    return open_lazily(storage, require_root(storage))


def open_lazily(storage: Storage, root: Document) -> xr.Dataset:
    consolidated = bool(array_documents(root))
    return xr.open_zarr(
        **storage.for_xarray(), chunks=None, consolidated=consolidated, zarr_format=3
    )


def read_root(storage: Storage) -> Document | None:
    """The root document, or None if there is none. That of any other program is refused."""
    try:
        content = storage.read(DOCUMENT)
    except NotADirectoryError:
        raise UnknownRootError(
            f"{storage} is a file or lies in one, and a store is a folder"
        ) from None
    except OSError as error:
        raise InputError(f"cannot read {storage}: {error}") from None
    if content is None:
        return None
    attrs = attributes_of(root := from_bytes(content))
    version = attrs.get("format_version")
    if attrs.get("generator") != GENERATOR or not isinstance(version, int):
        raise unknown_root(storage, f"its {DOCUMENT} is damaged or another program's")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{storage} has format {version}, and this version of rfr-sweep reads formats up to "
            f"{FORMAT_VERSION}: upgrade rfr-sweep"
        )
    return root


def require_root(storage: Storage) -> Document:
    root = read_root(storage)
    if root is None or DELETING in root["attributes"]:
        raise unknown_root(storage, f"it has no {DOCUMENT} of a sweep")
    return root


def find_backup(storage: Storage) -> dict[str, Any] | None:
    """The root's attributes from their second copy, if there is a sound one."""
    keys = [backup_key(name) for name in storage.names() if name in OUTPUTS]
    return next(filter(None, (from_backup(storage.read(key)) for key in keys)), None)


def unknown_root(storage: Storage, reason: str) -> UnknownRootError:
    remedy = "the `rfr-sweep run` that made it restores them"
    cause = 'xarray\'s to_zarr(mode="a")'
    with suppress(OSError):
        if attrs := find_backup(storage):
            if not _is_intact(storage, from_bytes(storage.read(DOCUMENT)) | {"attributes": attrs}):
                return UnknownRootError(f"{storage} {_RESHAPED}")
            return UnknownRootError(
                f"{storage} has lost the attributes in its {DOCUMENT}, as happens after {cause}. "
                f"Nothing else is lost: {remedy}."
            )
        if OUTPUTS.keys() & set(storage.names()):
            reason += f". If it was one until {cause} erased its attributes, {remedy}"
            reason += ", unless append_dim has extended it too"
    return UnknownRootError(f"{storage} is not an rfr-sweep store: {reason}. It is left as it is.")


def _is_intact(storage: Storage, root: Document) -> bool:
    """Whether the arrays are as the root's attributes describe them."""
    try:
        tiling = Tiling.from_json(root["attributes"]["layout"])
        json.loads(root["attributes"]["manifest"])
        if not all(map(str.isidentifier, tiling.names)):  # they become paths
            return False
        nodes = documents_of(storage, root, tiling.names)
        # A run can write a document that is lost, but not one that the root's list lacks.
        expected = [a for a in tiling.arrays if a.name in nodes or array_documents(root)]
        return all(describes(nodes[array.name], array) for array in expected)
    except (KeyError, TypeError, ValueError):
        return False


def _fingerprint(attrs: Mapping[str, Any]) -> str:
    return hashlib.sha256(f"{attrs.get('manifest')}{attrs.get('layout')}".encode()).hexdigest()


class StoreChangedError(RunError):
    """The store is no longer the one that this run was writing."""


@dataclass(frozen=True)
class Store:
    """Where a store lies and how it is cut. It is small enough to travel with every tile."""

    storage: Storage
    tiling: Tiling
    fingerprint: str  # of the sweep in it, by which a writer notices that it has been replaced

    @classmethod
    def find(cls, storage: Storage) -> "Store":
        return cls.of(storage, require_root(storage))

    @classmethod
    def of(cls, storage: Storage, root: Document) -> "Store":
        if not _is_intact(storage, root):
            raise LayoutError(f"{storage} {_RESHAPED}")
        attrs = root["attributes"]
        return cls(storage, Tiling.from_json(attrs["layout"]), _fingerprint(attrs))

    def root(self) -> Document:
        """The root as it is now. Every write calls this last, so as not to mix two sweeps."""
        root = from_bytes(self.storage.read(DOCUMENT))
        if _fingerprint(attributes_of(root)) != self.fingerprint:
            raise StoreChangedError(
                f"{self.storage} was deleted or overwritten during this run, or is out of a "
                "worker's reach"
            )
        return root

    def write(self, key: str, content: bytes) -> None:
        self.storage.write(key, content, self.root)

    def set_attributes(self, **attrs: Any) -> None:
        root = self.root()
        if not attrs.items() <= root["attributes"].items():
            self.write(DOCUMENT, to_bytes(root | {"attributes": root["attributes"] | attrs}))

    def shards(self, array: StoredArray, tiles: Tiles | None = None) -> Iterator[tuple[int, File]]:
        """Those shards of `array` that are not empty, by tile. Given `tiles`, nothing is listed."""
        if tiles is None and self.storage.can_list:
            files = self.storage.files(array.name)
        else:
            asked = range(self.tiling.tiles) if tiles is None else tiles
            files = self.storage.look_up(array.key(self.tiling.position(int(t))) for t in asked)
        for file in files:
            if file.size and (tile := self.tiling.tile_of(array, file.key)) is not None:
                yield tile, file

    def lacking(self, array: StoredArray) -> NDArray[np.bool_]:
        """By tile, whether `array` has no shard there."""
        lacks = np.ones(self.tiling.tiles, bool)
        for tile, _ in self.shards(array):
            lacks[tile] = False
        return lacks

    def inventory(self, tiles: Tiles | None = None) -> "Inventory":
        """What the store holds of `tiles`, which must ascend, or of all its tiles."""
        inventory = Inventory.empty(np.arange(self.tiling.tiles) if tiles is None else tiles)
        found = np.zeros(len(inventory.tiles), np.uint8)
        for array in self.tiling.arrays:
            for tile, file in self.shards(array, tiles):
                place = tile if tiles is None else tiles.searchsorted(tile)
                found[place] += 1
                inventory.sizes[place] += file.size
                inventory.modified[place] = max(inventory.modified[place], file.modified)
        inventory.is_done[:] = found == len(self.tiling.arrays)
        return inventory

    def retract(self, keys: list[str]) -> None:
        """Delete files. A kill must not leave a store with holes that claims to be complete."""
        self.set_attributes(complete=False)
        for key in keys:
            self.storage.delete(key)
        self.set_attributes(complete=False)  # a driver may have finished meanwhile

    def sweep_partial_files(self) -> None:
        """Remove what killed writers left."""
        files = (file for name in self.tiling.names for file in self.storage.files(name))
        for key in [f.key for f in files if f.key.endswith(PARTIAL)] + staged_at_top(self.storage):
            self.storage.delete(key)


def documents_of(storage: Storage, root: Document, names: list[str]) -> dict[str, Document]:
    """The arrays' documents as a reader finds them: in the root, or else in their own files."""
    if nodes := array_documents(root):
        return nodes
    return {n: node for n in names if (node := from_bytes(storage.read(f"{n}/{DOCUMENT}")))}


def staged_at_top(storage: Storage) -> list[str]:
    return [name for name in storage.names() if name.startswith("zarr.") and name.endswith(PARTIAL)]


@dataclass(frozen=True)
class Inventory:
    """What one look at a store found of some of its tiles."""

    tiles: Tiles  # that were looked for. The other arrays have an entry for each.
    is_done: NDArray[np.bool_]
    sizes: NDArray[np.int64]
    modified: NDArray[np.float64]

    @classmethod
    def empty(cls, tiles: Tiles) -> "Inventory":
        return cls(tiles, *(np.zeros(len(tiles), kind) for kind in (bool, np.int64, float)))

    @property
    def stored_bytes(self) -> int:
        return int(self.sizes.sum())

    @property
    def done(self) -> Tiles:
        return self.tiles[self.is_done]

    @cached_property
    def missing(self) -> Tiles:
        return self.tiles[~self.is_done]

    def latest(self, most_bytes: float) -> Tiles:
        """The tiles that were done last: at least one, and as many as hold `most_bytes`."""
        order = np.argsort(-self.modified[self.is_done], kind="stable")
        sizes = self.sizes[self.is_done][order]
        return self.done[order][sizes.cumsum() - sizes < most_bytes]
