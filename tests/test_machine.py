import os
import resource

import psutil
import pytest

import rfr_sweep as rfr
from rfr_sweep.errors import InputError
from rfr_sweep.machine import available_cores
from tests.engine.support import exit_code, start


@pytest.mark.parametrize(
    ("files", "quota"),
    [
        ({"cpu.max": "50000 100000\n"}, 1),
        ({"cpu.max": "150000 100000\n"}, 2),
        ({"cpu.max": "max 100000\n"}, None),
        ({"cpu/cpu.cfs_quota_us": "100000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, None),
    ],
)
def test_a_cpu_quota_limits_the_cores(tmp_path, files, quota):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    unlimited = available_cores(tmp_path / "none")
    assert available_cores(tmp_path) == min(quota or unlimited, unlimited)


@pytest.mark.parametrize("name", ["NSLOTS", "NCPUS", "LSB_DJOB_NUMPROC", "SLURM_CPUS_PER_TASK"])
@pytest.mark.parametrize(("text", "cores"), [("3", 3), ("100", 64), ("0", 64), ("", 64)])
def test_a_batch_job_has_the_cores_that_it_was_given(monkeypatch, tmp_path, name, text, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(64), raising=False)
    monkeypatch.setattr(os, "environ", {name: text})
    assert available_cores(tmp_path) == cores


def work_under(kind, used, store):
    """With room for the libraries, and not for a tile as well."""
    limit = getattr(psutil.Process().memory_info(), used) + 550_000_000
    resource.setrlimit(kind, (limit, limit))
    psi = {"log": [0.1, 100], "num": 2048}
    lattice = {"psi1": psi, "psi2": psi, "lam": 0, "snr": 1}
    with pytest.raises(InputError, match=r"1 worker of .* would not fit .* ulimit"):
        rfr.run(lattice, store)
    with pytest.raises(InputError, match="GB is available"):
        rfr.optimize(**lattice)


@pytest.mark.skipif(not psutil.LINUX, reason="other systems do not enforce these limits")
@pytest.mark.parametrize("limit", [(resource.RLIMIT_AS, "vms"), (resource.RLIMIT_DATA, "data")])
def test_the_memory_checks_see_a_ulimit(store, limit):
    assert (exit_code(start(work_under, *limit, store)), store.exists()) == (0, False)
