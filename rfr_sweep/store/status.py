"""How far a store is, and whether its files are what was written."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from math import prod

import numpy as np

from rfr_sweep.errors import InputError, RunError
from rfr_sweep.store.creation import is_unbegun
from rfr_sweep.store.damage import MISSING, coordinate_faults, document_faults, shard_faults
from rfr_sweep.store.files import Storage
from rfr_sweep.store.metadata import array_documents
from rfr_sweep.store.parts import as_ranges, parts_with
from rfr_sweep.store.store import Store, UnknownRootError
from rfr_sweep.text import counted, format_bytes

_MOST_LISTED = 20


@dataclass(frozen=True)
class Status:
    """`status --json` prints these fields. The defaults describe a store yet to be made."""

    store: str
    task: str | None = None
    complete: bool = False
    points: int = 0
    points_done: int = 0
    tiles: int = 0
    tiles_done: int = 0
    bytes: int = 0
    verified: bool = False
    # Coordinates and metadata; and shards, if the store claimed to be complete.
    missing: list[str] = field(default_factory=list)
    damaged: dict[str, str] = field(default_factory=dict)  # the reason, by file
    delete_error: str | None = None  # why the damaged files are still there
    missing_parts: str | None = None  # on request, as `sbatch --array` takes them
    digits: int | None = None  # that the floats keep, if they are rounded

    def lines(self) -> Iterator[str]:
        if not self.tiles:
            yield f"{self.store}: there is no store yet"
            return
        state = "complete" if self.complete else "not complete"
        yield f"{self.store}: {self.task}, {state}"
        yield f"points  {self.points_done:,} of {self.points:,} ({self._percent}%)"
        yield f"tiles   {self.tiles_done:,} of {self.tiles:,}"
        yield f"size    {format_bytes(self.bytes)}"
        if self.digits:
            yield f"floats  rounded to {counted(self.digits, 'significant digit')}"
        yield from _listed([f"missing {key}" for key in self.missing])
        yield from _listed([f"damaged {key}: {why}" for key, why in self.damaged.items()])
        if self.delete_error:
            yield f"The damaged files could not be deleted: {self.delete_error}"
        elif self.damaged and self.verified:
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


def read_status(storage: Storage, verify: bool = False, parts: int | None = None) -> Status:
    """With `verify`, read every file, and delete the damaged ones so that a run remakes them.

    Of `parts`, all are missing if every one of them died before it had made the store.
    """
    try:
        return _status(Store.find(storage), verify, parts)
    except UnknownRootError:
        with suppress(InputError, OSError):
            if parts and is_unbegun(storage):
                return Status(str(storage), missing_parts=as_ranges(range(parts)))
        raise
    except OSError as error:
        raise RunError(f"cannot read {storage}: {error}") from error


def _status(store: Store, verify: bool, parts: int | None) -> Status:
    tiling, root, inventory = store.tiling, store.root(), store.inventory()
    claimed = root["attributes"].get("complete") is True
    faults = dict([*document_faults(store, root), *coordinate_faults(store, root)])
    missing = [key for key, why in faults.items() if why == MISSING]
    missing += [] if array_documents(root) else ["consolidated metadata"]
    missing += _missing_shards(store) if claimed and len(inventory.missing) else []
    damaged = {key: why for key, why in faults.items() if why != MISSING}
    delete_error = None
    if verify:
        damaged |= shard_faults(store, np.flatnonzero(inventory.sizes))
    if verify and (missing or damaged):
        delete_error, inventory = _retract(store, list(damaged)), store.inventory()
    complete = claimed and not (missing or damaged or len(inventory.missing))
    # Any part finalises a store that has all its tiles, so name the first.
    to_run = inventory.missing if complete or len(inventory.missing) else np.zeros(1, np.intp)
    return Status(
        store=str(store.storage),
        task=json.loads(root["attributes"]["manifest"])["task"],
        complete=complete,
        points=prod(tiling.shape),
        points_done=tiling.points_in(inventory.done),
        tiles=tiling.tiles,
        tiles_done=len(inventory.done),
        bytes=inventory.stored_bytes,
        verified=verify,
        missing=missing,
        damaged=damaged,
        delete_error=delete_error if damaged else None,
        missing_parts=as_ranges(parts_with(to_run, tiling, parts)) if parts else None,
        digits=root["attributes"].get("digits"),
    )


def _retract(store: Store, damaged: list[str]) -> str | None:
    try:
        store.retract(damaged)
    except OSError as error:
        return str(error)
    return None


def _missing_shards(store: Store) -> list[str]:
    return [
        array.key(store.tiling.position(tile))
        for array in store.tiling.arrays
        for tile in np.flatnonzero(store.lacking(array)).tolist()
    ]
