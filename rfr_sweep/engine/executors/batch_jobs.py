"""Keeping a number of batch jobs alive through dask-jobqueue.

Dask's own scaling does not replace a job that was cancelled or reached its walltime. So its
cluster object provides the scheduler and the job scripts, and the jobs are kept here.
"""

import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from itertools import count
from threading import current_thread, main_thread
from types import ModuleType
from typing import Any

from rfr_sweep.engine.progress import Reporter
from rfr_sweep.errors import RESUME_HINT, InputError, RunError, install_hint
from rfr_sweep.spec.cluster_table import SYSTEMS, QueueOptions
from rfr_sweep.text import counted

_GRACE_SECONDS = 30  # for a job to restart a worker that died
_QUEUE_SECONDS = (2, 30)  # the least and the most between looks at the queue
_FAILED_STARTS_PER_JOB = 3
_REFUSED_SUBMISSIONS = 10


@contextmanager
def batch_jobs(options: QueueOptions, reporter: Reporter) -> Iterator["BatchJobs"]:
    with _scheduler(options) as cluster:
        jobs = BatchJobs(cluster, options, reporter)
        try:
            jobs.replenish()
            submitted = counted(options.jobs, f"{options.system} job")
            reporter.note(f"Submitted {submitted}. Dashboard: {cluster.dashboard_link}")
            yield jobs
        finally:
            jobs.release()


def _import_dask_jobqueue() -> ModuleType:
    """On import it takes over Ctrl-C, to exit with 0 as if all were done. That is undone here."""
    handler = signal.getsignal(signal.SIGINT)
    if "dask_jobqueue" not in sys.modules and current_thread() is not main_thread():
        raise InputError(
            "only the main thread can import dask_jobqueue: import it there, before another "
            "thread runs a [cluster] table"
        )
    try:
        return import_module("dask_jobqueue")
    except ImportError:
        raise InputError(
            f"a [cluster] table needs dask-jobqueue: {install_hint('cluster')}"
        ) from None
    finally:
        if handler is not None and signal.getsignal(signal.SIGINT) is not handler:
            signal.signal(signal.SIGINT, handler)


def _scheduler(options: QueueOptions) -> Any:
    dask_jobqueue = _import_dask_jobqueue()
    from rfr_sweep.engine.executors.job_scripts import cluster_arguments

    arguments = cluster_arguments(options)
    try:
        return getattr(dask_jobqueue, SYSTEMS[options.system])(**arguments)
    except (OSError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"[cluster] cannot start on {options.system}: {error}") from None


@dataclass
class _BatchJob:
    handle: Any  # dask-jobqueue's
    last_heard: float = field(default_factory=time.monotonic)  # submitted, or last connected
    is_connected: bool = False
    has_worked: bool = False
    state: str = ""  # as the system last gave it


class BatchJobs:
    def __init__(self, cluster: Any, options: QueueOptions, reporter: Reporter) -> None:
        self.cluster, self._options, self._reporter = cluster, options, reporter
        self._jobs: dict[str, _BatchJob] = {}
        self._numbers = count()
        self._failed_starts = self._refusals = 0
        self._has_had_workers = False
        self._last_look = time.monotonic()
        self._next_submission = 0.0

    def __str__(self) -> str:
        jobs = list(self._jobs.values())
        if not jobs:
            return "no job could be submitted yet"
        states = ", ".join(sorted({job.state for job in jobs if job.state}))
        shown = f", which the queue shows as {states}" if states else ""
        submitted = counted(len(jobs), f"{self._options.system} job")
        return f"none has connected from {submitted} such as {jobs[0].handle.job_id}{shown}"

    def replenish(self) -> None:
        for name in self._ended():
            self._retire(name)
        while len(self._jobs) < self._options.jobs and time.monotonic() >= self._next_submission:
            self._submit()

    def release(self) -> None:
        while self._jobs:
            self.cluster.sync(self._jobs.popitem()[1].handle.close)

    def _ended(self) -> set[str]:
        self._take_roll()
        now = time.monotonic()
        silent = {name: job for name, job in self._jobs.items() if not job.is_connected}
        silences = {name: now - job.last_heard for name, job in silent.items()}
        ended = {n for n, job in silent.items() if job.has_worked and silences[n] > _GRACE_SECONDS}
        # A job that has waited for hours is asked after less often, to spare the controller.
        shortest, longest = _QUEUE_SECONDS
        pause = min(max(min(silences.values(), default=0) / 5, shortest), longest)
        if silent and now - self._last_look > pause:
            self._last_look = now
            ended |= self._gone_from_queue(silent)
        return ended

    def _take_roll(self) -> None:
        # The workers of job "job7" are named "job7", or "job7-0", "job7-1" and so on.
        workers = list(self.cluster.scheduler.workers.values())
        connected = {str(worker.name).partition("-")[0] for worker in workers}
        for name, job in self._jobs.items():
            job.is_connected = name in connected
            if job.is_connected:
                job.last_heard = time.monotonic()
            if job.is_connected and not job.has_worked:
                job.has_worked = self._has_had_workers = True
                self._failed_starts = 0

    def _gone_from_queue(self, jobs: dict[str, _BatchJob]) -> set[str]:
        """Only Slurm is asked. Without an answer, a job is taken to be alive."""
        gone, queues = set(), {}
        for name, job in jobs.items() if self._options.system == "slurm" else ():
            if (place := job.handle.cluster_flags) not in queues:
                queues[place] = job.handle.queue_states()
            if (states := queues[place]) is not None:
                job.state = states.get(job.handle.job_id, "")
                gone |= set() if job.handle.job_id in states else {name}
        return gone

    def _retire(self, name: str) -> None:
        job = self._jobs.pop(name)
        self.cluster.sync(job.handle.close)
        self._failed_starts += not job.has_worked
        if self._failed_starts >= _FAILED_STARTS_PER_JOB * self._options.jobs:
            logs = job.handle.log_directory or "the current folder"
            raise RunError(
                f"{self._failed_starts} jobs in a row ended before a worker connected. See the log "
                f"of job {job.handle.job_id} in {logs}, and check that the nodes have this Python "
                f"environment and can reach {self.cluster.scheduler_address}.\n{RESUME_HINT}"
            )
        self._reporter.note(f"Job {job.handle.job_id} has ended. Submitting another.")

    def _submit(self) -> None:
        name, template = f"job{next(self._numbers)}", self.cluster.new_spec
        handle = template["cls"](self.cluster.scheduler_address, name=name, **template["options"])
        self._jobs[name] = _BatchJob(handle)  # first, so that an interrupt still releases it
        try:
            self.cluster.sync(handle.start)
            self._refusals = 0
        except (OSError, RuntimeError, ValueError) as error:
            del self._jobs[name]
            self._refused(
                f"{handle.submit_command} failed: {str(error).split('stderr:')[-1].strip()}"
            )

    def _refused(self, message: str) -> None:
        """At the start it is the spec's fault. Later it may be a busy controller."""
        self._refusals += 1
        if not self._has_had_workers:
            raise RunError(message)
        if not self._jobs and self._refusals >= _REFUSED_SUBMISSIONS:
            raise RunError(f"{message}\n{RESUME_HINT}")
        self._reporter.note(f"{message}\nTrying again in {_GRACE_SECONDS} s.")
        self._next_submission = time.monotonic() + _GRACE_SECONDS
