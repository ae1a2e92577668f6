"""Seeing that a job asks for its cores and memory, where dask-jobqueue would leave them out.

Sites spell these requests differently. So one that the user has written is checked, not rewritten.
"""

import re
from collections.abc import Callable
from typing import Any

from dask.utils import parse_bytes

from rfr_sweep.engine.executors.job_memory import job_option
from rfr_sweep.errors import InputError
from rfr_sweep.spec.cluster_table import DIRECTIVES, QueueOptions

Arguments = dict[str, Any]  # of dask-jobqueue's cluster

_NAME_STARTS = r"(?<![\w.-])"  # so that gpu_mem is not taken for mem
_SGE_MEMORY = rf"{_NAME_STARTS}(mem|mem_free|mf|m_mem_free|virtual_free|vf|[hs]_(vmem|rss|data))="


def _on_sge(options: QueueOptions, arguments: Arguments) -> None:
    """Cores come through a parallel environment, which each site names, and memory is a slot's."""
    cores, directives = _cores(options), arguments[DIRECTIVES]
    requests = " ".join([*directives, job_option(options, "resource_spec") or ""])
    slots = re.findall(r"-pe \S+ (\S+)", requests)
    if slots[-1:] != [str(cores)] and (slots or cores > 1):
        raise InputError(
            f"cluster.cores = {cores} needs a parallel environment of that size on sge, as in "
            f'{DIRECTIVES} = ["-pe smp {cores}"]. `qconf -spl` lists those of your site.'
        )
    if (memory := _megabytes(options)) and not re.search(_SGE_MEMORY, requests):
        directives.append(f"-l mem_free={-(-memory // cores)}M")


def _on_pbs(options: QueueOptions, arguments: Arguments) -> None:
    """A `resource_spec` replaces the line with the cores and memory, as does a second `select`."""
    cores, memory = _cores(options), _megabytes(options)
    own = job_option(options, "resource_spec")
    lines = [own or "", *(line for line in arguments[DIRECTIVES] if line.startswith("-l"))]
    selects = [line for line in lines[1:] if "select=" in line]
    request = selects[-1] if selects else " ".join(lines)
    hosts, asked = (_numbers(names, request) for names in ("select|nodes", "ncpus|ppn|procs"))
    if own is None and not selects and asked <= {cores}:
        return
    if "+" in request or hosts - {1} or asked != {cores} or _pbs_megabytes(request, cores) < memory:
        key = DIRECTIVES if selects or own is None else "resource_spec"
        raise InputError(
            f"cluster.{key} takes the place of cluster.cores and cluster.memory on "
            f"{options.system}, so {request.strip()!r} must ask for them on one node, as in "
            f"select=1:ncpus={cores}:mem={memory}mb or nodes=1:ppn={cores},mem={memory}mb"
        )


def _pbs_megabytes(request: str, cores: int) -> float:
    """The most that the request names. `pmem` is for each core."""
    sizes = re.findall(rf"{_NAME_STARTS}(p?)v?mem=(\d+)([kmgt]?)", request.lower())
    units = {"": 2**-20, "k": 2**-10, "m": 1, "g": 2**10, "t": 2**20}
    return max((int(n) * units[unit] * (cores if p else 1) for p, n, unit in sizes), default=0)


def _on_oar(options: QueueOptions, arguments: Arguments) -> None:
    """All the resources stand in one `-l`, and `resource_spec` replaces the usual one."""
    cores, own = _cores(options), job_option(options, "resource_spec")
    example = f'resource_spec = "/nodes=1/core={cores}"'
    for line in arguments[DIRECTIVES]:
        if line.startswith(("-l", "--resource")):
            raise InputError(
                f"cluster.{DIRECTIVES}: oar would take {line!r} as an alternative to "
                f"cluster.cores, and not as an addition. Give all the resources as in {example}."
            )
    if own is None:
        return
    hosts, asked = (_numbers(names, own) for names in ("nodes|host|network_address", "core"))
    if "+" in own or (hosts != {1} and cores > 1) or asked != {cores}:
        raise InputError(
            f"cluster.resource_spec takes the place of cluster.cores on oar, so {own!r} must ask "
            f"for them on one node, as in {example}"
        )


def _on_htcondor(options: QueueOptions, arguments: Arguments) -> None:
    directives = arguments[DIRECTIVES]
    arguments["disk"] = job_option(options, "disk") or "1GB"  # it must be given, and is hardly used
    if "job_name" in options.job_options:
        directives["batch_name"] = arguments["job_name"]
    if seconds := arguments.pop("walltime", None):
        overdue = f"(JobStatus == 2 && time() - EnteredCurrentStatus > {seconds})"
        own = directives.get("periodic_remove")
        directives["periodic_remove"] = f"({own}) || {overdue}" if own else overdue


def _cores(options: QueueOptions) -> int:
    return job_option(options, "cores") or 1


def _megabytes(options: QueueOptions) -> int:
    """Of a job, rounded up. A batch system's megabyte has 2²⁰ bytes."""
    return -(-parse_bytes(job_option(options, "memory") or 0) // 2**20)


def _numbers(names: str, request: str) -> set[int]:
    """The counts that the request gives for any of the resources `names`, such as "ncpus|ppn"."""
    return set(map(int, re.findall(rf"{_NAME_STARTS}(?:{names})=(\d+)", request)))


# By system. Each completes the arguments, or refuses the key that stands in the way.
REQUESTERS: dict[str, Callable[[QueueOptions, Arguments], None]] = {
    "sge": _on_sge,
    "pbs": _on_pbs,
    "moab": _on_pbs,
    "oar": _on_oar,
    "htcondor": _on_htcondor,
}
