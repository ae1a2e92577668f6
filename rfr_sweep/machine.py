"""What this process may use. A batch job or a container often gets less than its host has."""

import os
from pathlib import Path

import psutil

_CGROUPS = Path("/sys/fs/cgroup")


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def available_memory() -> int:
    """Bytes that can be allocated without swapping or passing a control group's limit."""
    in_use = psutil.Process().memory_info().rss
    room = [max(limit - in_use, 0) for limit in _cgroup_limits()]
    return min([psutil.virtual_memory().available, *room])


def _cgroup_limits() -> list[int]:
    """The memory limits of this process's control groups and their parents, version 1 or 2."""
    try:
        memberships = Path("/proc/self/cgroup").read_text().splitlines()
    except OSError:
        return []
    groups = [Path(line.split(":", 2)[-1].lstrip("/")) for line in memberships]
    files = {
        file
        for group in groups
        for level in (group, *group.parents)
        for file in (
            _CGROUPS / level / "memory.max",
            _CGROUPS / "memory" / level / "memory.limit_in_bytes",
        )
    }
    texts = [file.read_text().strip() for file in files if os.access(file, os.R_OK)]
    return [int(text) for text in texts if text.isdecimal()]
