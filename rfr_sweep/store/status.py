"""How far a store is, and whether its files are what was written."""

import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import islice
from math import prod

from rfr_sweep.errors import RunError
from rfr_sweep.machine import available_cores
from rfr_sweep.store.metadata import DOCUMENT, Document, array_documents, coord_key
from rfr_sweep.store.shards import DamagedError, read_chunks, without_checksum
from rfr_sweep.store.storage import Storage
from rfr_sweep.store.store import Store
from rfr_sweep.store.tiling import StoredArray
from rfr_sweep.text import counted, format_bytes

_MOST_LISTED = 20
_MOST_READERS = 16
_SHARDS_AT_ONCE = 1024


@dataclass(frozen=True)
class Status:
    """`status --json` prints these fields."""

    store: str
    task: str
    complete: bool
    points: int
    points_done: int
    tiles: int
    tiles_done: int
    bytes: int
    verified: bool
    missing: list[str]  # coordinates and metadata; and shards, if the store claimed to be complete
    damaged: dict[str, str]  # the reason, by file
    delete_error: str | None  # why the damaged files are still there

    def lines(self) -> Iterator[str]:
        state = "complete" if self.complete else "not complete"
        yield f"{self.store}: {self.task}, {state}"
        yield f"points  {self.points_done:,} of {self.points:,} ({self._percent}%)"
        yield f"tiles   {self.tiles_done:,} of {self.tiles:,}"
        yield f"size    {format_bytes(self.bytes)}"
        yield from _listed([f"missing {key}" for key in self.missing])
        yield from _listed([f"damaged {key}: {why}" for key, why in self.damaged.items()])
        if self.delete_error:
            yield f"The damaged files could not be deleted: {self.delete_error}"
        elif self.damaged:
            yield f"Deleted {counted(len(self.damaged), 'damaged file')}."
        elif self.verified:
            yield "All the checksums hold."
        if not self.complete:
            yield "Unless it is still going, `rfr-sweep run` without --overwrite computes the rest."

    @property
    def _percent(self) -> int:
        return self.points_done * 100 // self.points


def _listed(lines: list[str]) -> list[str]:
    more = [f"and {len(lines) - _MOST_LISTED:,} more"] if len(lines) > _MOST_LISTED else []
    return lines[:_MOST_LISTED] + more


def read_status(storage: Storage, verify: bool = False) -> Status:
    """With `verify`, read every file, and delete the damaged ones so that a run remakes them."""
    try:
        return _status(Store.find(storage), verify)
    except OSError as error:
        raise RunError(f"cannot read {storage}: {error}") from error


def _status(store: Store, verify: bool) -> Status:
    tiling, root = store.tiling, store.root()
    claimed = root["attributes"].get("complete") is True
    missing = _missing_support(store, root) + (_missing_shards(store) if claimed else [])
    damaged = dict([*_damaged_support(store, root), *_damaged_shards(store)]) if verify else {}
    delete_error = _retract(store, list(damaged)) if verify and (missing or damaged) else None
    survey = store.survey()
    return Status(
        store=str(store.storage),
        task=json.loads(root["attributes"]["manifest"])["task"],
        complete=claimed and not (missing or damaged or len(survey.missing)),
        points=prod(tiling.shape),
        points_done=tiling.points_in(survey.done),
        tiles=tiling.tiles,
        tiles_done=len(survey.done),
        bytes=survey.stored_bytes,
        verified=verify,
        missing=missing,
        damaged=damaged,
        delete_error=delete_error if damaged else None,
    )


def _retract(store: Store, damaged: list[str]) -> str | None:
    """Clear `complete` first: a kill must not leave a store with holes that claims to be whole."""
    try:
        store.set_attributes(complete=False)
        for key in damaged:
            store.storage.delete(key)
        store.set_attributes(complete=False)  # a driver may have finished meanwhile
    except OSError as error:
        return str(error)
    return None


def _supporting_keys(store: Store, root: Document) -> dict[str, Document | None]:
    """Each array's document, with the root's copy of it, and each coordinate's chunk."""
    nodes = array_documents(root)
    documents = {f"{name}/{DOCUMENT}": nodes.get(name) for name in store.tiling.names}
    ranks = {name: len(nodes[name]["shape"]) for name in store.tiling.coords if name in nodes}
    return documents | dict.fromkeys(coord_key(name, rank) for name, rank in ranks.items())


def _missing_support(store: Store, root: Document) -> list[str]:
    missing = [key for key in _supporting_keys(store, root) if not store.storage.read(key)]
    return missing if array_documents(root) else [*missing, "consolidated metadata"]


def _missing_shards(store: Store) -> list[str]:
    missing = []
    for array in store.tiling.arrays:
        absent = (store.shard_sizes(array) == 0).nonzero()[0].tolist()
        missing += [array.key(store.tiling.position(tile)) for tile in absent]
    return missing


def _damaged_support(store: Store, root: Document) -> Iterator[tuple[str, str]]:
    for key, copy in _supporting_keys(store, root).items():
        if (content := store.storage.read(key)) is None:
            continue
        try:
            if key.endswith(DOCUMENT):
                _check_document(content, copy)
            else:
                without_checksum(content)
        except DamagedError as error:
            yield key, str(error)


def _check_document(content: bytes, copy: Document | None) -> None:
    """Users may add attributes, and Zarr adds empty entries when it rewrites a document."""
    try:
        own = dict(json.loads(content))
    except (TypeError, ValueError):
        raise DamagedError("it is not a JSON object") from None
    if any(own.get(k) != v for k, v in (copy or {}).items() if v and k != "attributes"):
        raise DamagedError("it differs from its copy in the root")


def _damaged_shards(store: Store) -> Iterator[tuple[str, str]]:
    with ThreadPoolExecutor(min(available_cores(), _MOST_READERS)) as pool:
        for array in store.tiling.arrays:
            keys = (array.key(store.tiling.position(tile)) for tile, _ in store.shards(array))
            while batch := list(islice(keys, _SHARDS_AT_ONCE)):
                reasons = pool.map(partial(_damage, store.storage, array), batch)
                yield from sorted((k, why) for k, why in zip(batch, reasons, strict=True) if why)


def _damage(storage: Storage, array: StoredArray, key: str) -> str | None:
    try:
        if (content := storage.read(key)) is not None:
            read_chunks(array, content)
    except DamagedError as error:
        return str(error)
    return None
