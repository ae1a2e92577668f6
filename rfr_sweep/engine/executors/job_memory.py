"""Whether a batch job's memory holds its workers, known before any job is sent."""

from dataclasses import replace
from typing import Any

import dask.config
from dask.utils import parse_bytes

from rfr_sweep.errors import InputError
from rfr_sweep.spec.cluster_table import QueueOptions
from rfr_sweep.text import counted, format_bytes

PROCESS_BYTES = 340_000_000  # Python, the libraries and the kernels, before any tile


def job_option(options: QueueOptions, key: str) -> Any:
    """From the spec, or else from the user's Dask configuration."""
    return options.job_options.get(key) or configured(options, key)


def configured(options: QueueOptions, key: str) -> Any:
    return dask.config.get(f"jobqueue.{options.system}.{key}", None)


def fitted_to_memory(options: QueueOptions, thread_bytes: int, tiles: int) -> QueueOptions:
    """With the most processes that fit, up to Dask's usual number, unless the user chose."""
    from distributed.deploy.utils import nprocesses_nthreads

    cores, memory, chosen = (job_option(options, key) for key in ("cores", "memory", "processes"))
    if not cores or not memory:
        raise InputError('[cluster] needs cores and memory, as in cores = 8 and memory = "8GB"')
    if chosen and cores % chosen:
        raise InputError(
            f"cluster.processes = {chosen} does not divide cluster.cores = {cores}, so some cores "
            "would be idle. Choose a divisor, or leave processes out."
        )
    usual = [n for n in range(nprocesses_nthreads(cores)[0], 0, -1) if cores % n == 0]
    for processes in [chosen] if chosen else usual:
        needed = processes * PROCESS_BYTES + min(cores, tiles) * thread_bytes
        if needed <= parse_bytes(memory):
            return replace(options, job_options={**options.job_options, "processes": processes})
    raise InputError(
        f"cluster.memory = {memory!r} is too little: a job of {counted(cores, 'core')} needs "
        f"{format_bytes(needed)}, which is {format_bytes(PROCESS_BYTES)} a process and "
        f"{format_bytes(thread_bytes)} a core"
    )
