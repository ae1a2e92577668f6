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

from rfr_sweep.api.plan import Plan
from rfr_sweep.engine.computing import guessed_seconds
from rfr_sweep.engine.executors.base import Executor, Listener, TilePlanner
from rfr_sweep.engine.executors.batch_jobs import BatchJobs, batch_jobs
from rfr_sweep.engine.executors.workers import (
    Bundle,
    check_scheduler,
    check_workers,
    rehearse_on_worker,
)
from rfr_sweep.engine.preflight import RunLimits
from rfr_sweep.engine.progress import Reporter
from rfr_sweep.engine.tile import Outcome
from rfr_sweep.errors import RESUME_HINT, InputError, RunError
from rfr_sweep.spec.cluster_table import QueueOptions
from rfr_sweep.store.files import Storage
from rfr_sweep.store.parts import Tiles
from rfr_sweep.store.scratch import release_scratch
from rfr_sweep.text import counted

_POLL_SECONDS = 0.01
_CENSUS_SECONDS = 0.5
_QUIET_SECONDS = 1  # without a result, before the workers' states are asked for
_STRAGGLER_SECONDS = 5
_TASKS_PER_THREAD = 3
_SMALLEST_WINDOW = 16
_MOST_TASKS_AT_ONCE = 64
_MOST_TILES_PER_TASK = 64
_DISPATCH_SECONDS = 0.01  # about twice what the driver and the scheduler spend on a task
_LONGEST_TASK_SECONDS = 10.0


@contextmanager
def from_client(target: Any, reporter: Reporter, limits: RunLimits) -> Iterator[Executor]:
    """A client of the user's stays open. One that is made here is closed."""
    if isinstance(target, Client):
        yield Cluster(target, reporter, limits)
    else:
        with _connect(target, limits.connect_seconds) as client:
            yield Cluster(client, reporter, limits)


@contextmanager
def from_queue(options: QueueOptions, reporter: Reporter, limits: RunLimits) -> Iterator[Executor]:
    with (
        batch_jobs(options, reporter) as jobs,
        Client(jobs.cluster, set_as_default=False) as client,
    ):
        yield Cluster(client, reporter, limits, jobs)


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
        self, client: Client, reporter: Reporter, limits: RunLimits, jobs: BatchJobs | None = None
    ) -> None:
        self._client, self._reporter, self._limits, self._jobs = client, reporter, limits, jobs
        self._threads: dict[str, int] = {}  # by worker
        self._next_census, self._is_idle = 0.0, False
        self._last_result = self._last_unpaused = time.monotonic()
        self._paused: list[str] = []
        self._killings: Counter[int] = Counter()

    def __str__(self) -> str:
        threads = counted(sum(self._threads.values()), "thread")
        return f"{counted(len(self._threads), 'Dask worker')} with {threads}"

    def awaited(self, work: str = "tasks") -> str:
        if self._paused:
            return f"memory: {self._shortage()}"
        if self._threads:
            return f"{work} on {self}"
        return f"workers: {self._jobs or 'none is connected to the scheduler'}"

    def check(self, storage: Storage, probe: str, device: str) -> None:
        with self._connected():
            check_scheduler(self._client)
        self._take_census()
        # An adaptive cluster starts a worker only for a task, and keeps one that holds a result.
        with self._connected():
            demand = self._client.submit(int, pure=False)
        try:
            self._wait_until(lambda: bool(self._threads))
            check_workers(self._client, storage, probe, device)
        finally:
            demand.release()

    def rehearse(self, trial: Plan) -> None:
        """The workers compile side by side. One that is busy or slow is not waited for long."""
        start, options = time.monotonic(), {"allow_other_workers": True, "pure": False}
        with self._connected():
            futures = [
                self._client.submit(rehearse_on_worker, trial, workers=[worker], **options)
                for worker in self._threads
            ]
        with self._reporter.waiting(lambda: self.awaited("the kernels to compile")):
            self._wait_until(lambda: not futures or any(future.done() for future in futures))
        self._last_result = time.monotonic()
        deadline = self._last_result + max(self._last_result - start, _STRAGGLER_SECONDS)
        self._wait_until(lambda: all(f.done() for f in futures) or time.monotonic() > deadline)

    def _wait_until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            time.sleep(_POLL_SECONDS)
            self._take_census()

    def run(self, plan_tile: TilePlanner, tiles: Tiles, listener: Listener) -> None:
        # Dask blames a worker's death on all its tasks. Running alone clears the innocent ones.
        is_suspect = np.isin(tiles, [tile for tile, count in self._killings.items() if count > 1])
        self._slide(plan_tile, tiles[~is_suspect], listener)
        for alone in tiles[is_suspect, None]:
            self._slide(plan_tile, alone, listener)
        with suppress(OSError):
            self._client.run(release_scratch, on_error="ignore")

    def _slide(self, plan_tile: TilePlanner, tiles: Tiles, listener: Listener) -> None:
        """Run the tiles, with only a few tasks for each thread at the scheduler at a time."""
        finished = as_completed(loop=self._client.loop, with_results=True, raise_errors=False)
        running: dict[Future, list[int]] = {}
        seconds = guessed_seconds(plan_tile(int(tiles[0])).plan) if len(tiles) else 1.0
        try:
            while running or len(tiles):
                self._take_census()
                bundles, tiles = self._next_bundles(tiles, seconds, len(running))
                if bundles:
                    futures = self._submit(plan_tile, bundles)
                    running.update(zip(futures, bundles, strict=True))
                    finished.update(futures)
                if not finished.has_ready():
                    time.sleep(_POLL_SECONDS)
                for future, result in finished.next_batch(block=False):
                    future.release()
                    self._last_result = time.monotonic()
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

    def _submit(self, plan_tile: TilePlanner, bundles: list[list[int]]) -> list[Future]:
        keys = [f"tiles-{uuid.uuid4().hex}" for _ in bundles]
        tasks = [Bundle.of(list(map(plan_tile, bundle))) for bundle in bundles]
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
        """Now and then: count the workers, replace ended batch jobs, and check the memory."""
        if (now := time.monotonic()) < self._next_census:
            return
        self._next_census = now + _CENSUS_SECONDS
        if self._jobs:
            self._jobs.replenish()
        with self._connected():
            self._threads = self._client.nthreads()
            self._watch_memory(now)
        if not self._threads and not self._is_idle:
            self._reporter.note("No workers are connected. Waiting for workers...")
        self._is_idle = not self._threads

    def _watch_memory(self, now: float) -> None:
        """Dask pauses a worker that is short of memory, and would leave it so for ever."""
        is_quiet = now - self._last_result > _QUIET_SECONDS
        workers = self._client.scheduler_info(n_workers=-1)["workers"] if is_quiet else {}
        self._paused = [name for name, worker in workers.items() if worker["status"] == "paused"]
        tasks = [worker["metrics"].get("task_counts", {}) for worker in workers.values()]
        if not self._paused or any(counts.get("executing") for counts in tasks):
            self._last_unpaused = now
        elif now - self._last_unpaused > self._limits.paused_seconds:
            raise RunError(
                f"{self._shortage()}, and no tile can start. Give the workers more memory, or "
                f"start them with --memory-limit 0.\n{RESUME_HINT}"
            )
        if self._paused:
            self._client.run(release_scratch, workers=self._paused, on_error="ignore")

    def _shortage(self) -> str:
        workers = counted(len(self._threads), "worker")
        return f"Dask has paused {len(self._paused):,} of {workers} near the memory limit"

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
