"""A run from start to end. Python's `run` and the command both come through `run_spec`."""

from __future__ import annotations

import errno
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Any

import xarray as xr

from rfr_sweep.engine import steps
from rfr_sweep.engine.executors.base import Executor
from rfr_sweep.engine.executors.threads import Threads
from rfr_sweep.engine.preflight import RunOptions, Sweep
from rfr_sweep.engine.progress import Reporter, opening_lines
from rfr_sweep.engine.recovery import restore_root
from rfr_sweep.engine.tally import Tally
from rfr_sweep.errors import RESUME_HINT, InputError, RunError
from rfr_sweep.spec.reading import Spec, SpecSource, read_spec
from rfr_sweep.store.files import Storage, partial_key
from rfr_sweep.store.metadata import DOCUMENT
from rfr_sweep.store.parts import ArrayPart
from rfr_sweep.store.storage import Location, storage_at
from rfr_sweep.store.store import Inventory, UnknownRootError, open_store
from rfr_sweep.text import counted, format_bytes, format_seconds

_FAILED_WRITES = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)


def run(
    spec: SpecSource,
    store: Location,
    client: Any = None,
    *,
    workers: int | None = None,
    part: str | None = None,
    overwrite: bool = False,
    reuse: Location | None = None,
    device: str | None = None,
    storage_options: Mapping[str, Any] | None = None,
    quiet: bool = False,
) -> xr.Dataset:
    """Sweep `spec`, a TOML file or a dict, into the Zarr store at a path or an fsspec URL.

    The same call again resumes an unfinished store. Without `client` or `workers`, the tiles run
    on the spec's [cluster] if it has one, and else on all the cores of this machine.

    Parameters:
        spec: the path of a TOML file, or a dict with the same keys.
        store: a path or an fsspec URL.
        client: a Dask client, a scheduler's address or its file, to run the tiles on.
        workers: the number of threads of this machine to run them on.
        part: such as "3/100". Only that share of the tiles runs, on this machine.
        overwrite: whether to replace a store that is already there, in place of resuming it.
        reuse: the path or URL of an earlier store. The points that it holds are copied from it.
        device: "cpu" or "cuda", in place of the spec's.
        storage_options: for fsspec, such as the endpoint of an S3 service. They serve both stores.
        quiet: whether to print no progress.

    Returns:
        The store as a Dataset, opened lazily.

    >>> import tempfile
    >>> import rfr_sweep as rfr
    >>> spec = {"psi1": {"log": [2, 8], "num": 3}, "psi2": 3, "lam": 0, "snr": 1}
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     rfr.run(spec, f"{folder}/first.zarr", quiet=True).phase.values.tolist()
    [1, 1, 2]
    """
    checked, storage = read_spec(spec, device), storage_at(store, storage_options)
    share = None if part is None else ArrayPart.read(part)
    old = None if reuse is None else storage_at(reuse, storage_options)
    options = RunOptions(client, workers, overwrite, part=share, reuse=old)
    run_spec(checked, storage, options, Reporter(quiet))
    return open_store(store, storage_options)


def run_spec(spec: Spec, storage: Storage, options: RunOptions, reporter: Reporter) -> None:
    try:
        with reporter.waiting(f"the files of {storage}"):
            _run(_found(spec, storage, options, reporter), storage, reporter)
    except OSError as error:
        raise RunError(f"cannot write {storage}: {error}\n{RESUME_HINT}") from error


def _found(spec: Spec, storage: Storage, options: RunOptions, reporter: Reporter) -> Sweep:
    """The sweep, with what its store soundly holds."""
    check = partial(Sweep.checked, spec, storage, options)
    try:
        sweep = check()
    except UnknownRootError as refusal:
        try:
            with reporter.waiting(f"a check that {storage} holds this sweep"):
                if not restore_root(spec, storage, options.overwrite):
                    raise
        except NotADirectoryError:
            raise refusal from None
        if not options.overwrite:
            reporter.note(f"Note: the attributes in {DOCUMENT} were lost, and are now restored.")
        sweep = check()
    store, most = sweep.existing, options.limits.bytes_read_again
    return (
        check() if store and steps.discard_torn(store, sweep.inventory, most, reporter) else sweep
    )


def _run(sweep: Sweep, storage: Storage, reporter: Reporter) -> None:
    start, part = time.monotonic(), sweep.options.part
    for note in (*sweep.advice, str(sweep)):
        reporter.note(note)
    if sweep.reuse and sweep.points_left:
        reporter.note(str(sweep.reuse))
    with storage.without_new_empty_folder():
        tally, inventory = _fill(sweep, storage, reporter)
    is_complete = steps.finalise(sweep, tally.store, reporter)
    shares = [] if part else tally.summary(sweep.options.limits.tiles_read_back)
    points = counted(tally.store.tiling.points_in(inventory.tiles), "point")
    tiles = f"{tally.tiles_computed:,} of {counted(len(inventory.tiles), 'tile')}"
    heading = (
        f"{f'ArrayPart {part} is done' if part else 'Complete'}: {points} in "
        f"{format_bytes(inventory.stored_bytes)}. This run "
        f"{'wrote' if sweep.overlap else 'computed'} {tiles} in "
        f"{format_seconds(time.monotonic() - start)}."
    )
    if part and not is_complete:
        ending = [f"`rfr-sweep status STORE --parts {part.count}` names the parts that are left."]
    else:
        ending = [*(["The store is complete."] if part else shares), "", *opening_lines(storage)]
    if sweep.reuse and tally.tiles_computed:
        ending.insert(0, sweep.reuse.summary(tally.copying.points))
    reporter.result("\n".join([heading, *ending]))


def _fill(sweep: Sweep, storage: Storage, reporter: Reporter) -> tuple[Tally, Inventory]:
    plan = sweep.spec.plan
    if sweep.existing and not sweep.points_left:
        return Tally(plan, sweep.existing, reporter), sweep.inventory
    sweep.check_disk(storage)
    with _probe(storage):  # now, because the wait in a queue can take hours
        pass
    with _executor(sweep, reporter) as executor:
        with _probe(storage) as probe, reporter.waiting(executor.awaited):
            executor.check(storage, probe, plan.device)
        tally = Tally(plan, steps.initialise(sweep, storage, reporter), reporter)
        reporter.note(f"Running on {executor}")
        return tally, steps.compute(sweep, tally, executor, reporter)


def _executor(sweep: Sweep, reporter: Reporter) -> AbstractContextManager[Executor]:
    if sweep.is_local:
        return nullcontext(Threads(sweep.local_workers()))
    from rfr_sweep.engine.executors import distributed

    if (queue := sweep.queue()) is not None:
        return distributed.from_queue(queue, reporter, sweep.options.limits)
    return distributed.from_client(sweep.options.client, reporter, sweep.options.limits)


@contextmanager
def _probe(storage: Storage) -> Iterator[str]:
    """A file that shows the store to be writable, and that workers can look for."""
    key = partial_key(DOCUMENT)
    try:
        storage.write(key, key.encode())
    except OSError as error:
        if error.errno in _FAILED_WRITES:
            raise
        raise InputError(f"cannot write {storage}: {error}") from None
    try:
        yield key
    finally:
        storage.delete(key)
