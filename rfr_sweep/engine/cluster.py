"""Running tiles on a Dask cluster, through a window that keeps the scheduler's memory flat."""

import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from distributed import Client, Future, KilledWorker, as_completed

from rfr_sweep._version import __version__
from rfr_sweep.engine.executor import Executor, JobMaker, Listener
from rfr_sweep.engine.queue_options import QueueOptions
from rfr_sweep.engine.report import Reporter, counted, format_seconds
from rfr_sweep.engine.scratch import release_scratch
from rfr_sweep.engine.storage import Storage
from rfr_sweep.engine.tally import RESUME_HINT
from rfr_sweep.engine.tile import Outcome
from rfr_sweep.engine.workers import check_workers, run_tile
from rfr_sweep.errors import InputError, RunError

_CONNECT_SECONDS = 10
_POLL_SECONDS = 0.01
_CENSUS_SECONDS = 0.5
_REMINDER_SECONDS = 60
_TASKS_PER_THREAD = 3
_SMALLEST_WINDOW = 16


@contextmanager
def from_client(target: Any, reporter: Reporter) -> Iterator[Executor]:
    """A client of the user's stays open. One that is made here is closed."""
    if isinstance(target, Client):
        yield Cluster(target, reporter)
    else:
        with _connect(target) as client:
            yield Cluster(client, reporter)


@contextmanager
def from_queue(options: QueueOptions, reporter: Reporter) -> Iterator[Executor]:
    from rfr_sweep.engine.batch_jobs import batch_jobs

    with (
        batch_jobs(options, reporter) as jobs,
        Client(jobs.cluster, set_as_default=False) as client,
    ):
        yield Cluster(client, reporter, upkeep=jobs.replenish)


def _connect(target: Any) -> Client:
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
        return Client(**where, timeout=_CONNECT_SECONDS, set_as_default=False)
    except OSError as error:
        raise RunError(f"cannot reach the scheduler {target}: {error}") from None
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"cannot use {target!r} as a scheduler: {error}") from None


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

    def run(self, make_job: JobMaker, tiles: Iterable[int], listener: Listener) -> None:
        # Dask blames a worker's death on all its tasks. Running alone clears the innocent ones.
        suspects = {tile for tile, count in self._killings.items() if count > 1}
        accused = []

        def unsuspected() -> Iterator[int]:
            for tile in tiles:
                if tile in suspects:
                    accused.append(tile)
                else:
                    yield tile

        self._slide(make_job, unsuspected(), listener)
        for tile in accused:
            self._slide(make_job, iter([tile]), listener)
        with suppress(OSError):
            self._client.run(release_scratch, on_error="ignore")

    def _slide(self, make_job: JobMaker, tiles: Iterator[int], listener: Listener) -> None:
        finished = as_completed(loop=self._client.loop, with_results=True, raise_errors=False)
        running: dict[Future, int] = {}
        try:
            while True:
                self._take_census()
                window = max(_TASKS_PER_THREAD * sum(self._threads.values()), _SMALLEST_WINDOW)
                if batch := list(islice(tiles, max(0, window - len(running)))):
                    futures = self._submit(make_job, batch)
                    running.update(zip(futures, batch, strict=True))
                    finished.update(futures)
                if not running:
                    return
                if not finished.has_ready():
                    time.sleep(_POLL_SECONDS)
                for future, result in finished.next_batch(block=False):
                    future.release()
                    listener(self._outcome(running.pop(future), result))
        finally:
            if running and self._client.status == "running":
                self._client.cancel(list(running))

    def _submit(self, make_job: JobMaker, tiles: list[int]) -> list[Future]:
        keys = [f"tile-{uuid.uuid4().hex}" for _ in tiles]
        jobs = [make_job(tile) for tile in tiles]
        with self._connected():
            return self._client.map(run_tile, jobs, [__version__] * len(jobs), key=keys, pure=False)

    def _outcome(self, tile: int, result: Any) -> Outcome:
        if isinstance(result, Outcome):
            return result
        error = result[1] if isinstance(result, tuple) else result
        if isinstance(error, KilledWorker):
            self._killings[tile] += 1
            return Outcome(tile, error="its workers kept dying, for want of memory or walltime")
        return Outcome(tile, error=f"{type(error).__name__}: {error}")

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
