"""What this process may use. A batch job or a container often gets less than its host has."""

import gc
import os
from functools import cache
from pathlib import Path

import psutil

_CGROUPS = Path("/sys/fs/cgroup")
# Grid Engine, PBS, LSF and Slurm give a job's cores here, and need not bind it to them.
_CORES_OF_A_JOB = ("NSLOTS", "NCPUS", "LSB_DJOB_NUMPROC", "SLURM_CPUS_PER_TASK")
# What counts against `ulimit -v` beside arrays: the compiler and the libraries that are loaded
# after any check, and a worker's stacks and heaps, which are reserved but hardly touched.
_MAPPED_LATER, _MAPPED_BY_A_WORKER = 440_000_000, 100_000_000


def available_cores(cgroups: Path = _CGROUPS) -> int:
    """Those that the process may run on, and no more than a CPU quota or a batch job gives it."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    texts = [os.environ.get(name, "").strip() for name in _CORES_OF_A_JOB]
    of_job = [int(text) for text in texts if text.isdecimal() and int(text)]
    return min([cores or 1, *_cpu_quotas(cgroups), *of_job])


def collect_garbage_rarely() -> None:
    """For a command's own process. By default the collector takes a tenth of an atlas's time."""
    gc.set_threshold(100_000)


def available_memory() -> int:
    """Bytes that can be allocated without swapping, within any control group and any ulimit."""
    in_use = psutil.Process().memory_info().rss
    room = [*(limit - in_use for limit in _memory_limits()), *_room_under_ulimits()]
    return max(0, min([psutil.virtual_memory().available, *room]))


def worker_overhead() -> int:
    """The bytes of `available_memory` that a worker's threads take. Only a ulimit counts them."""
    return _MAPPED_BY_A_WORKER if _room_under_ulimits() else 0


def _room_under_ulimits() -> list[int]:
    """Under `ulimit -v` and `ulimit -d`, where they are set. They limit addresses, not pages."""
    if not psutil.LINUX:
        return []
    mapped = (process := psutil.Process()).memory_info()
    used = {psutil.RLIMIT_AS: mapped.vms, psutil.RLIMIT_DATA: mapped.data}
    limits = {kind: process.rlimit(kind)[0] for kind in used}
    return [n - used[k] - _MAPPED_LATER for k, n in limits.items() if n != psutil.RLIM_INFINITY]


def _memory_limits() -> list[int]:
    places = [(_CGROUPS, "memory.max"), (_CGROUPS / "memory", "memory.limit_in_bytes")]
    return [n for top, name in places for group in _groups() for n in _numbers(top / group / name)]


@cache
def _cpu_quotas(cgroups: Path) -> list[int]:
    """In cores, rounded up. Version 2 has one file for the quota and its period, and 1 has two."""
    pairs = [_numbers(cgroups / group / "cpu.max") for group in _groups()]
    for folder in (cgroups / "cpu" / group for group in _groups()):
        pairs += [_numbers(folder / "cpu.cfs_quota_us") + _numbers(folder / "cpu.cfs_period_us")]
    return [-(-pair[0] // pair[1]) for pair in pairs if len(pair) == 2]


def _groups() -> set[Path]:
    """This process's control groups, and their parents."""
    try:
        memberships = Path("/proc/self/cgroup").read_text().splitlines()
    except OSError:
        return set()
    groups = [Path(line.split(":", 2)[-1].lstrip("/")) for line in memberships]
    return {level for group in groups for level in (group, *group.parents)}


def _numbers(file: Path) -> list[int]:
    """Without "max" and -1, which stand for no limit."""
    words = file.read_text().split() if os.access(file, os.R_OK) else []
    return [int(word) for word in words if word.isdecimal()]
