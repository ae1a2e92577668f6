"""Running tiles on a Dask cluster, through a window that keeps the scheduler's memory flat."""

import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import numpy as np
from distributed import Client, Future, KilledWorker, as_completed

from rfr_sweep.engine.executors.base import Executor, JobMaker, Listener, Tiles
from rfr_sweep.engine.executors.workers import Bundle, check_workers
from rfr_sweep.engine.progress import Reporter
from rfr_sweep.engine.tile import Outcome
from rfr_sweep.errors import RESUME_HINT, InputError, RunError
from rfr_sweep.spec.cluster_table import QueueOptions
from rfr_sweep.store.scratch import release_scratch
from rfr_sweep.store.storage import Storage
from rfr_sweep.text import counted, format_seconds

_POLL_SECONDS = 0.01
_CENSUS_SECONDS = 0.5
_REMINDER_SECONDS = 60
_TASKS_PER_THREAD = 3
_SMALLEST_WINDOW = 16
_MOST_TASKS_AT_ONCE = 64
_MOST_TILES_PER_TASK = 64
_DISPATCH_SECONDS = 0.01  # about twice what the driver and the scheduler spend on a task
_LONGEST_TASK_SECONDS = 10.0


@contextmanager
def from_client(target: Any, reporter: Reporter, connect_seconds: float) -> Iterator[Executor]:
    """A client of the user's stays open. One that is made here is closed."""
    if isinstance(target, Client):
        yield Cluster(target, reporter)
    else:
        with _connect(target, connect_seconds) as client:
            yield Cluster(client, reporter)


@contextmanager
def from_queue(options: QueueOptions, reporter: Reporter) -> Iterator[Executor]:
    from rfr_sweep.engine.executors.batch_jobs import batch_jobs

    with (
        batch_jobs(options, reporter) as jobs,
        Client(jobs.cluster, set_as_default=False) as client,
    ):
        yield Cluster(client, reporter, upkeep=jobs.replenish)


def _connect(target: Any, seconds: float) -> Client:
    where = {"address": target}
    if isinstance(target, str | PathLike):
        target = fspath(target)
        if "://" not in target and Path(target).expanduser().is_file():
            where = {"scheduler_file": str(Path(target).expanduser())}
        elif not target.rpartition(":")[2].isdecimal():
            raise InputError(
                f"the scheduler {target!r} is neither a scheduler file that exists nor an "
                "address such as tcp://HOST:8786"
            )
    try:
        return Client(**where, timeout=seconds, set_as_default=False)
    except OSError as error:
        raise RunError(f"cannot reach the scheduler {target}: {error}") from None
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"cannot use {target!r} as a scheduler: {error}") from None


def tiles_per_task(seconds_per_tile: float, threads: int, tiles_per_slot: int) -> int:
    """Enough for one scheduler to keep all the threads busy, and fewer towards the end."""
    seconds = min(threads * _DISPATCH_SECONDS, _LONGEST_TASK_SECONDS)
    return max(1, int(min(seconds / seconds_per_tile, tiles_per_slot // 2, _MOST_TILES_PER_TASK)))


class Cluster(Executor):
    def __init__(
        self, client: Client, reporter: Reporter, upkeep: Callable[[], None] = lambda: None
    ) -> None:
        self._client, self._reporter, self._upkeep = client, reporter, upkeep
        self._threads: dict[str, int] = {}  # by worker
        self._next_census = self._next_reminder = 0.0
        self._idle_since: float | None = None
        self._killings: Counter[int] = Counter()

    def __str__(self) -> str:
        threads = counted(sum(self._threads.values()), "thread")
        return f"{counted(len(self._threads), 'Dask worker')} with {threads}"

    def check(self, storage: Storage, probe: str, device: str) -> None:
        self._take_census()
        while not self._threads:
            time.sleep(_CENSUS_SECONDS)
            self._take_census()
        check_workers(self._client, storage, probe, device)

    def run(self, make_job: JobMaker, tiles: Tiles, listener: Listener) -> None:
        # Dask blames a worker's death on all its tasks. Running alone clears the innocent ones.
        is_suspect = np.isin(tiles, [tile for tile, count in self._killings.items() if count > 1])
        self._slide(make_job, tiles[~is_suspect], listener)
        for alone in tiles[is_suspect, None]:
            self._slide(make_job, alone, listener)
        with suppress(OSError):
            self._client.run(release_scratch, on_error="ignore")

    def _slide(self, make_job: JobMaker, tiles: Tiles, listener: Listener) -> None:
        finished = as_completed(loop=self._client.loop, with_results=True, raise_errors=False)
        running: dict[Future, list[int]] = {}
        seconds = make_job(int(tiles[0])).seconds if len(tiles) else 1.0
        try:
            while running or len(tiles):
                self._take_census()
                bundles, tiles = self._next_bundles(tiles, seconds, len(running))
                if bundles:
                    futures = self._submit(make_job, bundles)
                    running.update(zip(futures, bundles, strict=True))
                    finished.update(futures)
                if not finished.has_ready():
                    time.sleep(_POLL_SECONDS)
                for future, result in finished.next_batch(block=False):
                    future.release()
                    for outcome in self._outcomes(running.pop(future), result):
                        listener(outcome)
        finally:
            if running and self._client.status == "running":
                self._client.cancel(list(running))

    def _next_bundles(
        self, tiles: Tiles, seconds: float, running: int
    ) -> tuple[list[list[int]], Tiles]:
        """The tasks that fill the window, and the tiles that are left."""
        threads = sum(self._threads.values())
        window = max(_TASKS_PER_THREAD * threads, _SMALLEST_WINDOW)
        size = tiles_per_task(seconds, threads, len(tiles) // window)
        count = min(len(tiles), size * min(max(0, window - running), _MOST_TASKS_AT_ONCE))
        return [tiles[i : i + size].tolist() for i in range(0, count, size)], tiles[count:]

    def _submit(self, make_job: JobMaker, bundles: list[list[int]]) -> list[Future]:
        keys = [f"tiles-{uuid.uuid4().hex}" for _ in bundles]
        tasks = [Bundle.of(list(map(make_job, bundle))) for bundle in bundles]
        with self._connected():
            return self._client.map(Bundle.run, tasks, key=keys, pure=False)

    def _outcomes(self, tiles: list[int], result: Any) -> list[Outcome]:
        if isinstance(result, list):
            return result
        error = result[1] if isinstance(result, tuple) else result
        message = f"{type(error).__name__}: {error}"
        if isinstance(error, KilledWorker):
            self._killings.update(tiles)
            message = "its workers kept dying, for want of memory or walltime"
        return [Outcome(tile, error=message) for tile in tiles]

    def _take_census(self) -> None:
        if (now := time.monotonic()) < self._next_census:
            return
        self._next_census = now + _CENSUS_SECONDS
        self._upkeep()
        with self._connected():
            self._threads = self._client.nthreads()
        if self._threads:
            self._idle_since = None
        elif self._idle_since is None or now >= self._next_reminder:
            self._idle_since = self._idle_since or now
            self._next_reminder = now + _REMINDER_SECONDS
            waited = f" for {format_seconds(now - self._idle_since)}" * (now > self._idle_since)
            self._reporter.note(f"No workers are connected. Waiting for workers{waited}...")

    @contextmanager
    def _connected(self) -> Iterator[None]:
        lost = RunError(f"the connection to the Dask scheduler is lost.\n{RESUME_HINT}")
        if self._client.status != "running":
            raise lost
        try:
            yield
        except Exception as error:
            if isinstance(error, OSError) or self._client.status != "running":
                raise lost from error
            raise
