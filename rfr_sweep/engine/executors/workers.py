"""What runs on a Dask worker, and the checks that a worker must pass."""

import hashlib
import os
import pkgutil
import tempfile
import threading
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from pathlib import Path
from typing import IO, Any

from distributed import Client, Status, get_worker, secede
from distributed.protocol.pickle import dumps, loads

import rfr_sweep
from rfr_sweep._version import __version__
from rfr_sweep.api.plan import Plan
from rfr_sweep.engine.computing import rehearse
from rfr_sweep.engine.executors.base import require_device
from rfr_sweep.engine.tile import Outcome, PlannedTile
from rfr_sweep.errors import InputError
from rfr_sweep.store.files import Storage, partial_key
from rfr_sweep.store.metadata import DOCUMENT

_VERSION = "rfr_sweep:__version__"
_PACKAGE = Path(rfr_sweep.__file__).parent
_READS_RESULTS = ("atlas", "boundary", "cli", "explorer", "results")  # no tile depends on these

# By file, the code that decides what a worker writes. It is read at import, so that it describes
# what is in memory even if the files are edited later; and as text, so line endings do not count.
SOURCE_DIGESTS = {
    name.as_posix(): hashlib.sha256(path.read_text(encoding="utf-8").encode()).hexdigest()
    for path in _PACKAGE.rglob("*.py")
    if (name := path.relative_to(_PACKAGE)).parts[0] not in _READS_RESULTS
    and all(map(str.isidentifier, name.with_suffix("").parts))  # not an editor's copy
}

_claim_lock = threading.Lock()
_claim: list[tuple[int, IO[bytes]]] = []


def check_scheduler(client: Client) -> None:
    try:
        client.run_on_scheduler(pkgutil.resolve_name, f"{__name__}:__name__")
    except ImportError as error:
        raise InputError(
            f"the scheduler {client.scheduler.address} cannot import rfr_sweep: {error}. It reads "
            "every task, so install the same rfr-sweep there as here and on the workers."
        ) from None


def check_workers(client: Client, storage: Storage, probe: str, device: str) -> None:
    """Refuse workers with other code, or that cannot see the file `probe` or use the device."""
    _check_code(client)
    for worker, error in _ask(client, _reach, storage, probe).items():
        # Another driver, on finishing the store, may have swept the probe away.
        if error is not None and storage.read(probe) is not None:
            raise InputError(
                f"worker {worker} cannot reach the store {storage}: {error}. Put it on a file "
                "system that all the workers share, or in an object store."
            )
    for worker, error in _ask(client, require_device, device).items():
        if error is not None:
            raise InputError(f"worker {worker}: {error}")


def _check_code(client: Client) -> None:
    for worker, found in _values_of(client, _VERSION):
        if found != __version__:
            raise InputError(_version_mismatch(f"worker {worker}", found, __version__))
    for worker, found in _values_of(client, f"{__name__}:SOURCE_DIGESTS"):
        if differing := found.items() ^ SOURCE_DIGESTS.items():
            raise InputError(_code_mismatch(f"worker {worker}", f"its {min(differing)[0]}"))


def _values_of(client: Client, name: str) -> Iterator[tuple[str, Any]]:
    """Each worker, with its value of the "module:variable" `name`."""
    # A function of the standard library, because the worker may lack this package altogether.
    for worker, found in _ask(client, pkgutil.resolve_name, name).items():
        if isinstance(found, Exception):
            raise InputError(f"worker {worker} cannot import rfr_sweep: {found}")
        yield worker, found


def _ask(client: Client, function: Any, *args: Any) -> dict[str, Any]:
    """Each worker's answer or error. One that was pre-empted meanwhile has no say."""
    answers = client.run(function, *args, on_error="return")
    alive = client.nthreads()
    return {worker: answer for worker, answer in answers.items() if worker in alive}


def _reach(storage: Storage, probe: str) -> None:
    if storage.read(probe) is None:
        raise OSError("it does not see a file that the driver has just written there")
    # A key of its own: GCS throttles writes to one object, and Windows locks it.
    storage.write(key := partial_key(DOCUMENT), probe.encode())
    storage.delete(key)


def rehearse_on_worker(trial: Plan) -> None:
    _take_device(trial.device)
    rehearse(trial)


def _take_device(device: str) -> None:
    if device == "cuda":
        from rfr_sweep.kernels.cuda import require_gpu, use_gpu

        require_gpu()
        use_gpu(gpu_slot())


@dataclass(frozen=True)
class Bundle:
    """The tiles of one Dask task, packed so that the scheduler holds a few opaque kilobytes."""

    driver_version: str
    driver_code: str  # a digest of the driver's `SOURCE_DIGESTS`
    results_version: int  # the driver's, for a task that is defined outside this package
    first_tile: int
    packed_tiles: bytes = field(repr=False)

    @classmethod
    def of(cls, tiles: list[PlannedTile]) -> "Bundle":
        first, packed = tiles[0], zlib.compress(dumps(tiles), 1)
        return cls(__version__, _code(), first.plan.task.history.version, first.tile, packed)

    def run(self) -> list[Outcome]:
        if error := self._refusal():
            return [Outcome(self.first_tile, error=error, is_fatal=True)]
        tiles: list[PlannedTile] = loads(zlib.decompress(self.packed_tiles))
        if (results := tiles[0].plan.task.history.version) != self.results_version:
            error = (
                f"a worker's kernels have results_version {results}, and the driver's "
                f"{self.results_version}: install the same rfr-sweep on both"
            )
            return [Outcome(self.first_tile, error=error, is_fatal=True)]
        _take_device(tiles[0].plan.device)
        with ThreadPoolExecutor(1) as disk:
            finishing = [disk.submit(tile.stage()) for tile in tiles]
            # A closing worker holds the lock that `secede` needs, and waits 30 s for this task.
            if not finishing[-1].done() and get_worker().status == Status.running:
                secede()  # the worker may start another task while this one waits for the disk
        return [tile.result() for tile in finishing]

    def _refusal(self) -> str | None:
        """Why this worker must not compute. It may have joined after `check_workers` ran."""
        who = "a worker that joined late"
        if (version := pkgutil.resolve_name(_VERSION)) != self.driver_version:
            return _version_mismatch(who, version, self.driver_version)
        return _code_mismatch(who, "its code") if _code() != self.driver_code else None


def _version_mismatch(who: str, theirs: str, ours: str) -> str:
    return f"{who} has version {theirs} of rfr-sweep, and the driver {ours}: install one on both"


def _code_mismatch(who: str, what: str) -> str:
    return (
        f"{who} has the driver's version of rfr-sweep, but {what} differs, and so may its "
        "results. Install the same code on both, and restart whichever has the older in memory."
    )


@cache
def _code() -> str:
    return hashlib.sha256(repr(sorted(SOURCE_DIGESTS.items())).encode()).hexdigest()


def gpu_slot() -> int:
    """The lowest number that no other worker with the same GPUs holds.

    The claim is a lock on a file, which ends with the process. So the successor of a dead worker
    takes over its GPU.
    """
    with _claim_lock:
        if not _claim:
            _claim.append(next(claim for slot in count() if (claim := _try_slot(slot))))
        return _claim[0][0]


def _try_slot(slot: int) -> tuple[int, IO[bytes]] | None:
    import fcntl

    # Batch jobs that share a host each number their own GPUs from 0.
    scope = [os.environ.get(name) for name in ("CUDA_VISIBLE_DEVICES", "SLURM_JOB_ID")]
    digest = hashlib.sha256(repr([os.uname().nodename, os.getuid(), scope]).encode()).hexdigest()
    file = (Path(tempfile.gettempdir()) / f"rfr-sweep-gpu-{digest[:12]}-{slot}.lock").open("ab")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return slot, file
