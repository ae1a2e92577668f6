"""A [cluster] table in the terms of each batch system. What one cannot serve is refused by name."""

import os
import re
import shlex
import subprocess
from contextlib import suppress
from inspect import signature
from pathlib import Path
from typing import Any

import dask_jobqueue
from dask_jobqueue.core import Job
from dask_jobqueue.lsf import LSFJob
from dask_jobqueue.slurm import SLURMJob

from rfr_sweep.engine.executors.job_memory import configured
from rfr_sweep.engine.executors.job_requests import REQUESTERS, Arguments
from rfr_sweep.errors import InputError
from rfr_sweep.spec.cluster_table import (
    DIRECTIVES,
    LOOPBACK_DASHBOARD,
    REQUESTS,
    SYSTEMS,
    QueueOptions,
)

# The short walltimes that each system's manual allows, beside [D-]HH:MM:SS.
_OWN_WALLTIMES = {"sge": r"\d+", "htcondor": "(?!)"}


class SlurmJob(SLURMJob):
    """It is followed and cancelled on the cluster that took it, whatever the shell's filters."""

    cluster_flags: tuple[str, ...] = ()

    async def _submit_job(self, script_filename: str) -> str:
        answer = await super()._submit_job(script_filename)
        if found := re.search(r"\d(?: on cluster |;)([\w.-]+)", answer):
            self.cluster_flags = (f"--clusters={found[1]}",)
        return answer

    async def close(self) -> None:
        if self.job_id:
            with suppress(RuntimeError):  # it has ended already
                command = [*shlex.split(self.cancel_command), *self.cluster_flags, self.job_id]
                await self._call(command, env=_without_filters())

    def queue_states(self) -> dict[str, str] | None:
        """The state of each of the user's jobs, or None if Slurm does not say."""
        command = [
            "squeue",
            *self.cluster_flags,
            "--me",
            "--all",
            "--noheader",
            "--format=%i %T %r",
        ]
        try:
            listing = subprocess.check_output(
                command, env=_without_filters(), stderr=subprocess.DEVNULL, text=True, timeout=20
            )
        except (OSError, subprocess.SubprocessError):
            return None
        rows = (line.strip().partition(" ") for line in listing.splitlines())
        return {job: state.removesuffix(" None") for job, _, state in rows}


def _without_filters() -> dict[str, str]:
    return {k: v for k, v in os.environ.items() if not k.startswith(("SQUEUE_", "SCANCEL_"))}


class LsfJob(LSFJob):
    async def _submit_job(self, script_filename: str) -> str:
        """The library's own sends bsub's errors to /dev/null."""
        if not self.use_stdin:
            return await super()._submit_job(script_filename)
        with Path(script_filename).open("rb") as script:
            return await self._call(shlex.split(self.submit_command), stdin=script)


def cluster_arguments(options: QueueOptions) -> Arguments:
    """For dask-jobqueue's cluster of that system."""
    system = options.system
    library_job = getattr(dask_jobqueue, SYSTEMS[system]).job_cls
    arguments = {"job_name": "rfr-sweep", **options.job_options}
    if "walltime" in arguments and system != "slurm":
        arguments["walltime"] = _walltime(system, arguments["walltime"])
    arguments[DIRECTIVES] = _directives(options)
    if request := REQUESTERS.get(system):
        request(options, arguments)
    known = {*signature(library_job.__init__).parameters, *signature(Job.__init__).parameters}
    if unknown := sorted(set(arguments) - known):
        raise InputError(f"cluster.{unknown[0]} means nothing to {system}: leave it out")
    scheduler = {"dashboard_address": LOOPBACK_DASHBOARD}
    scheduler |= configured(options, "scheduler-options") or {}
    if options.dashboard_address:
        scheduler["dashboard_address"] = options.dashboard_address
    # Each worker serves pages too. Dask has nothing to spill, so its own memory limit could only
    # pause a worker for ever. The user's arguments come later, and so prevail.
    worker = ["--dashboard-address", LOOPBACK_DASHBOARD, "--memory-limit", "0"]
    return arguments | {
        "job_cls": {"slurm": SlurmJob, "lsf": LsfJob}.get(system, library_job),
        "scheduler_options": scheduler,
        "worker_extra_args": worker + (configured(options, "worker-extra-args") or []),
    }


def _directives(options: QueueOptions) -> Any:
    """Those of the user's configuration, and then the spec's."""
    system, given = options.system, options.job_options.get(DIRECTIVES, [])
    allowed = REQUESTS[system].split()
    for directive in given:
        if re.split("[ =]", directive)[0] not in allowed:
            raise InputError(
                f"cluster.{DIRECTIVES}: {directive!r} is not for {system}, where a spec may give "
                f"{', '.join(allowed)}"
            )
    own = configured(options, "job-extra-directives") or configured(options, "job-extra")
    if system == "htcondor":
        return {**(own or {}), **dict(re.split("[ =]+", text, maxsplit=1) for text in given)}
    return [*(own or []), *given]


def _walltime(system: str, typed: str) -> str:
    if found := re.fullmatch(r"(?:(\d+)-)?(\d+):(\d\d?):(\d\d?)", typed):
        days, hours, minutes, seconds = (int(part or 0) for part in found.groups())
        total = ((days * 24 + hours) * 60 + minutes) * 60 + seconds
        if system == "lsf":  # whole minutes
            return "{:02}:{:02}".format(*divmod(-(-total // 60), 60))
        clock = f"{total // 3600:02}:{total // 60 % 60:02}:{total % 60:02}"
        return str(total) if system == "htcondor" else clock
    if not re.fullmatch(_OWN_WALLTIMES.get(system, r"\d+(:\d\d?)?"), typed):
        raise InputError(f'cluster.walltime = {typed!r} is unclear to {system}: write "HH:MM:SS"')
    return typed
