"""A spec's [cluster] table.

Its values end up in a shell script, and a spec never runs code. So only resource requests are
taken, in characters that mean nothing to a shell. All else belongs in Dask's own configuration.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from rfr_sweep.errors import InputError
from rfr_sweep.numeric import read_count
from rfr_sweep.text import choice, standard_name, with_standard_keys

SYSTEMS = {
    "slurm": "SLURMCluster",
    "pbs": "PBSCluster",
    "sge": "SGECluster",
    "lsf": "LSFCluster",
    "oar": "OARCluster",
    "moab": "MoabCluster",
    "htcondor": "HTCondorCluster",
}
LOOPBACK_DASHBOARD = "127.0.0.1:0"
DIRECTIVES = "job_extra_directives"

_MOST = 10_000
_COUNTS = ("jobs", "cores", "processes")
_SIZES = ("memory", "disk")
_WORDS = (
    *("walltime", "queue", "account", "project", "resource_spec", "job_name", "interface"),
    *("log_directory", "local_directory", "dashboard_address"),
)
_KEYS = ("system", *_COUNTS, *_SIZES, *_WORDS, DIRECTIVES)
_SHELL_KEYS = ("job_script_prologue", "env_extra", "python", "shebang", "worker_extra_args")
_WORD = r"[\w./:@][\w./:@=,+-]*"
REQUESTS = {  # the directives that a spec may give
    "slurm": (
        "--clusters --constraint --exclude --exclusive --gpus --gpus-per-node --gres --hint "
        "--mail-type --mail-user --nice --no-requeue --nodelist --qos --requeue --reservation "
        "--time-min -C -M"
    ),
    "pbs": "-l",
    "sge": "-l -pe",
    "lsf": "-gpu",
    "oar": "-l",
    "moab": "-l",
    "htcondor": "accounting_group accounting_group_user priority request_gpus",
}
_CONFIGURATION = "your own Dask configuration, such as ~/.config/dask/jobqueue.yaml"


@dataclass(frozen=True)
class QueueOptions:
    system: str
    jobs: int
    dashboard_address: str | None
    job_options: Mapping[str, Any]  # keyword arguments for dask-jobqueue


def read_queue_options(table: Any, spec_keys: Iterable[str]) -> QueueOptions:
    if not isinstance(table, Mapping):
        raise InputError('cluster must be a table: [cluster], then system = "slurm" and so on')
    for key in table:
        if standard_name(key, spec_keys):
            raise InputError(f"{key} comes after [cluster], so TOML puts it there: move it above")
        if standard_name(key, _SHELL_KEYS):
            raise InputError(f"cluster.{key} would run code: set it in {_CONFIGURATION}")
    given = with_standard_keys(table, _KEYS, "[cluster] key")
    system = choice("cluster system", given.pop("system", "slurm"), SYSTEMS)
    options = {key: _value(key, value) for key, value in given.items()}
    if options.get("processes", 1) > options.get("cores", _MOST):
        raise InputError("cluster.processes must not exceed cluster.cores")
    jobs, dashboard_address = options.pop("jobs", 1), options.pop("dashboard_address", None)
    return QueueOptions(system, jobs, dashboard_address, options)


def _value(key: str, value: Any) -> Any:
    if key in _COUNTS:
        return read_count(f"cluster.{key}", value, _MOST)
    if key == DIRECTIVES:
        if isinstance(value, Mapping):  # as HTCondor's are in dask-jobqueue
            value = [f"{name}={item}" for name, item in value.items()]
        return [_directive(item) for item in (value if isinstance(value, list) else [value])]
    text = str(value).strip()  # TOML reads an unquoted 01:00:00 as a time, which prints the same
    if key in _SIZES:
        if not re.fullmatch(r"\d+(\.\d+)? ?[kmgt](i?b)?", text, re.IGNORECASE):
            raise InputError(f'cluster.{key} = {value!r} must be a size with a unit, as in "16GB"')
    elif not re.fullmatch(_WORD, text):
        raise InputError(
            f"cluster.{key} = {value!r} may hold only letters, digits and . / : @ = , + - _. "
            f"Any other value can be set in {_CONFIGURATION}"
        )
    return text


def _directive(value: Any) -> str:
    names = dict.fromkeys(" ".join(REQUESTS.values()).split())
    text = re.sub(" += +", "=", str(value).strip())
    flag = re.fullmatch(rf"({'|'.join(names)})(={_WORD}|( {_WORD})*)", text)
    if not flag or not (flag[2] or text.startswith("-")):
        raise InputError(
            f"cluster.{DIRECTIVES}: {value!r} is not a plain resource request, which is one of "
            f"{' '.join(names)} with its value. "
            f"Any other directive can be set in {_CONFIGURATION}"
        )
    return text
