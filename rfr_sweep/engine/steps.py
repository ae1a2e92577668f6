"""The three steps of any run: initialise the store, compute tiles, and finalise it."""

from contextlib import suppress
from functools import partial
from math import inf

import numpy as np

from rfr_sweep.engine.computing import rehearsal
from rfr_sweep.engine.executors.base import Executor
from rfr_sweep.engine.preflight import Sweep
from rfr_sweep.engine.progress import Reporter
from rfr_sweep.engine.tally import Tally
from rfr_sweep.engine.tile import PlannedTile
from rfr_sweep.store.creation import create_store, write_supporting_files
from rfr_sweep.store.damage import shard_faults
from rfr_sweep.store.files import Storage
from rfr_sweep.store.manifest import MIXED, check_resumable, versions_in
from rfr_sweep.store.metadata import FLUSHED
from rfr_sweep.store.parts import dealt
from rfr_sweep.store.store import Inventory, Store
from rfr_sweep.text import counted

_ATTEMPTS = 3  # a run gives up after this many rounds in a row that finish no tile
_GLANCES = (8, 512)  # tiles that a part looks for, before it lists the whole store


def discard_torn(store: Store, inventory: Inventory, most_bytes: int, reporter: Reporter) -> bool:
    """Delete the damaged shards of an unfinished store, and say whether there were any.

    Shards that were not flushed are all read. Of flushed ones the latest are, since a disk may
    report a write that is still in its cache.
    """
    attrs = store.root()["attributes"]
    if (attrs.get("complete") and not len(inventory.missing)) or not inventory.modified.any():
        return False
    tiles = inventory.latest(most_bytes if FLUSHED in attrs else inf)
    with reporter.waiting(f"the checksums of {counted(len(tiles), 'tile')} of an earlier run"):
        torn = [key for key, _ in shard_faults(store, tiles)]
    if torn:
        reporter.note(f"Note: deleting {counted(len(torn), 'damaged shard')}, such as {torn[0]}.")
        store.retract(torn)
    return bool(torn)


def initialise(sweep: Sweep, storage: Storage, reporter: Reporter) -> Store:
    """Create the store or join it, and record what is about to write to it."""
    spec, plan = sweep.spec, sweep.spec.plan
    store = sweep.existing or create_store(spec, storage, sweep.tiling, sweep.options.overwrite)
    attrs, devices = store.root()["attributes"], {plan.device}
    check_resumable(attrs, plan, str(storage))  # another version may have created it meanwhile
    if done := len(sweep.inventory.done):
        reporter.note(f"Resuming: {done:,} of {len(sweep.inventory.tiles):,} tiles are done")
    if done or sweep.options.part:
        devices.update(attrs["device"].split(","))
    if len(devices) > 1:
        reporter.note("Note: this store mixes devices, which differ in the last digits.")
    writers = {"device": ",".join(sorted(devices))}
    if len(versions := versions_in(attrs) | {plan.task.history.version}) > 1:
        writers[MIXED] = ",".join(map(str, sorted(versions)))
        reporter.note(
            f"Note: this store mixes the results versions {writers[MIXED]}, which may differ in "
            "the last digits."
        )
    store.set_attributes(complete=False, **writers)
    write_supporting_files(store, spec)
    return store


def compute(sweep: Sweep, tally: Tally, executor: Executor, reporter: Reporter) -> Inventory:
    """Run what is missing of this run's share, and look again. Only files say that it is done."""
    plan, store, tiling = tally.plan, tally.store, tally.store.tiling
    if (trial := rehearsal(plan, tiling)) is not None:
        with reporter.compiling():
            executor.rehearse(trial)
    share = sweep.options.share(tiling)
    plan_tile = partial(PlannedTile.of, store, plan, overlap=sweep.overlap)
    inventory, fruitless = store.inventory(share), 0
    with (
        reporter.waiting(executor.awaited),
        reporter.progress(*map(tiling.points_in, (inventory.done, inventory.tiles))) as advance,
    ):
        while (before := len(inventory.missing)) and fruitless < _ATTEMPTS:
            tally.errors.clear()
            executor.run(plan_tile, inventory.missing, partial(tally.record, advance))
            with reporter.waiting(f"a listing of {store.storage}"):
                inventory = store.inventory(share)
            fruitless = 0 if len(inventory.missing) < before else fruitless + 1
    if len(inventory.missing):
        raise tally.failure_report(inventory)
    return inventory


def finalise(sweep: Sweep, store: Store, reporter: Reporter) -> bool:
    """After this run's share: mark the store as complete if it has all its tiles, and say so.

    Each part looks only after its own last shard, so of two that end together one sees them all.
    """
    write_supporting_files(store, sweep.spec)
    attrs = store.root()["attributes"]
    if sweep.options.part and not _has_all_tiles(store, FLUSHED in attrs, reporter):
        return False
    if not attrs.get("complete"):
        for name in store.tiling.names:
            store.storage.flush(name, with_files=FLUSHED not in attrs)
        store.set_attributes(complete=True)
    with suppress(OSError):  # a finished store may be read-only
        store.sweep_partial_files()
    return True


def _has_all_tiles(store: Store, is_flushed: bool, reporter: Reporter) -> bool:
    order = dealt(store.tiling.tiles)
    for count in _GLANCES:
        if len(store.inventory(np.sort(order[-count:])).missing):
            return False
    if len((inventory := store.inventory()).missing):
        return False
    return is_flushed or not discard_torn(store, inventory, 0, reporter)
