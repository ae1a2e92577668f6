"""A spec's [cluster] table, on a real Slurm."""

import os
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from itertools import product
from pathlib import Path

import dask.config
import numpy as np
import psutil
import pytest

import rfr_sweep as rfr
from rfr_sweep.engine.executors import batch_jobs
from rfr_sweep.engine.progress import Reporter
from rfr_sweep.errors import InputError, RunError
from rfr_sweep.spec.cluster_table import SYSTEMS, read_queue_options
from rfr_sweep.spec.reading import read_spec
from rfr_sweep.store.creation import create_store, write_supporting_files
from rfr_sweep.store.parts import owners
from rfr_sweep.store.storage import storage_at
from rfr_sweep.store.tiling import TileLimits, choose_tiling
from tests.engine.slurm import missing_programs, one_node_slurm
from tests.engine.support import ROOT, background, command, contents, wait_until
from tests.engine.toy import closed, sweep, toy_plan

SPEC = "psi1 = [1, 2, 8]\npsi2 = 3\nlam = 0\nsnr = [1, 5]\n"


@pytest.fixture(scope="module")
def running_slurm():
    if missing := missing_programs():
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"Slurm is not installed: no {', '.join(missing)}")
    with one_node_slurm() as slurm:
        yield slurm


@pytest.fixture
def slurm(running_slurm, monkeypatch):
    monkeypatch.setenv("SLURM_CONF", str(running_slurm.configuration))
    monkeypatch.setenv("PYTHONPATH", str(ROOT))  # for the toy task
    yield running_slurm
    running_slurm.wait_for_no_jobs()  # however a run ends, it releases its jobs


@pytest.fixture
def table(tmp_path):
    return {"cores": 1, "memory": "1GB", "interface": "lo", "log_directory": str(tmp_path / "logs")}


def spec_file(folder, table):
    lines = [f"{key} = {value!r}" for key, value in table.items()]
    (path := folder / "spec.toml").write_text("\n".join([SPEC, "[cluster]", *lines]))
    return path


def test_the_command_runs_on_slurm(slurm, table, store, tmp_path, monkeypatch):
    monkeypatch.setenv("SQUEUE_PARTITION", "another")
    spec = spec_file(tmp_path, table | {"job_extra_directives": ["--nice=5"]})
    result = command("run", spec, "-o", store)
    assert result.exit_code == 0
    assert "Dashboard: http://127.0.0.1:" in result.stderr
    assert ("has ended" in result.stderr, "Compiling took" in result.stderr) == (False, True)
    monkeypatch.delenv("SQUEUE_PARTITION")
    command("run", spec, "-o", tmp_path / "local", "--workers", 1)
    assert contents(store) == contents(tmp_path / "local")


@pytest.fixture
def submit(slurm, store, tmp_path, monkeypatch):
    """Runs the recipe as the docs print it, on this spec and store."""
    (tmp_path / "spec.toml").write_text(SPEC)
    (tmp_path / "sweeps").symlink_to(ROOT / "sweeps")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    printed = re.search(
        r"^sweeps/submit-array [^#\n]*", (ROOT / "docs/cluster.md").read_text(), re.M
    )
    script, *words = printed[0].replace("/scratch/big.zarr", str(store)).split()

    def run(*sbatch_options, parts=words[-1], run_options=()):
        command = [script, *sbatch_options, *words[:-1], str(parts), *run_options]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return run


def queued_parts(slurm):
    """The part of each task in the queue, by the task's name."""
    parts = {}
    for job in set(slurm.call("squeue", "--noheader", "--format=%F").split()):
        first = int(
            re.search(r"Command=.* 2000 (\d+)", slurm.call("scontrol", "show", "job", job))[1]
        )
        tasks = slurm.call("squeue", "--array", "--noheader", "--format=%K", f"--job={job}")
        parts |= {f"{job}_{index}": first + int(index) for index in tasks.split()}
    return parts


def test_more_parts_than_an_array_holds_and_then_the_scattered_rest(slurm, submit, store, tmp_path):
    """The tasks are held in the queue, and only the last of them runs."""
    (tmp_path / "spec.toml").write_text(
        SPEC.replace("[1, 2, 8]", "{log = [1, 9], num = 2000}") + 'outputs = ["phase"]'
    )
    assert submit("--hold").returncode == 0
    assert sorted(queued_parts(slurm).values()) == list(range(2000))
    slurm.call("scancel", "--me")
    slurm.wait_for_no_jobs()

    spec = read_spec(tmp_path / "spec.toml")
    tiling = choose_tiling(spec.plan, spec.dtype, TileLimits(points=2))
    write_supporting_files(create_store(spec, storage_at(store), tiling, False), spec)
    owner = owners(tiling, 2000)
    for tile, array in product(np.flatnonzero(owner % 3 == 0).tolist(), tiling.arrays):
        (path := store / array.key(tiling.position(tile))).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"only listed")
    assert submit("--hold").returncode == 0
    parts = queued_parts(slurm)
    assert sorted(parts.values()) == [k for k in range(2000) if k % 3]
    last = max(parts, key=parts.get)
    slurm.call("scontrol", "release", last)
    wait_until(lambda: not slurm.call("squeue", "--noheader", f"--job={last}"), pause=0.1)
    slurm.call("scancel", "--me")
    assert command("status", store, "--parts", 2000).stdout.endswith(",1996-1997\n")


def test_the_recipe_finishes_a_sweep_and_then_submits_nothing(slurm, submit, store, tmp_path):
    rfr.run({"psi1": 2, "psi2": 3, "lam": 0, "snr": 5}, tmp_path / "old")
    assert submit("--cpus-per-task=1", parts=2, run_options=["--reuse", "old"]).returncode == 0
    slurm.wait_for_no_jobs()
    logs = "".join(path.read_text() for path in tmp_path.glob("slurm-*.out"))
    assert "Reused 1 of 6 points" in logs
    command("run", tmp_path / "spec.toml", "-o", tmp_path / "local")
    assert contents(store) == contents(tmp_path / "local")
    again = submit(parts=2)
    assert (again.returncode, "nothing is submitted" in again.stdout, slurm.jobs()) == (0, True, [])
    assert (submit(parts=0).returncode, slurm.jobs()) == (2, [])


def test_a_job_that_is_ended_is_replaced(slurm, table, store, log, undisturbed, capsys):
    import_module("dask_jobqueue")  # which the pool's thread could not
    cluster = read_queue_options(table | {"cores": 2, "processes": 2}, [])
    with ThreadPoolExecutor(1) as pool, closed(gate := store.with_name("gate")):
        run = pool.submit(sweep, toy_plan(log=log, gate=gate), store, cluster=cluster)
        wait_until(lambda: log.exists() or (run.done() and run.result()))
        [job] = slurm.jobs()
        slurm.call("scancel", job)  # the same signals as at the walltime
        wait_until(lambda: job not in slurm.jobs(), pause=0.1)
    assert contents(run.result()) == undisturbed()
    assert f"Job {job} has ended" in capsys.readouterr().err


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_in_the_queue_releases_the_jobs(slurm, table, store, tmp_path, number):
    spec = spec_file(tmp_path, table | {"jobs": 2, "cores": 64})  # more than the node has
    with background("-m", "rfr_sweep", "run", spec, "-o", store) as driver:
        assert any("Waiting for workers" in line for line in driver.stdout)
        assert len(slurm.jobs()) == 2
        sockets = psutil.Process(driver.pid).net_connections()
        assert {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
        driver.send_signal(number)
        output = driver.communicate(timeout=120)[0]
    assert ("Traceback" in output, f"stopped by {number.name}" in output) == (False, True)
    assert (driver.returncode, store.exists()) == (1, False)


def test_a_request_that_slurm_refuses_is_reported(slurm, table, store, tmp_path):
    result = command("run", spec_file(tmp_path, table | {"queue": "nowhere"}), "-o", store)
    assert (result.exit_code, "invalid partition" in result.stderr) == (1, True)


def test_jobs_that_never_connect_are_not_submitted_for_ever(slurm, table, store):
    with (
        dask.config.set({"jobqueue.slurm.job-script-prologue": ["exit 1"]}),
        pytest.raises(RunError, match="3 jobs in a row ended before a worker connected"),
    ):
        sweep(toy_plan(), store, cluster=read_queue_options(table, []))


@pytest.mark.filterwarnings("ignore:OAR Job memory")
@pytest.mark.parametrize("system", SYSTEMS)
def test_each_system_is_reached_by_name(system, table, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))  # so that no real queue gets a job
    table |= {"system": system} | ({"disk": "1GB"} if system == "htcondor" else {})
    program = {"slurm": "sbatch", "lsf": "bsub", "oar": "oar", "htcondor": "condor_submit"}
    with (
        pytest.raises((InputError, RunError), match=program.get(system, "[qm]sub")),
        batch_jobs.batch_jobs(read_queue_options(table, []), Reporter()),
    ):
        pass


def test_another_thread_is_told_to_import_the_library_first(table, store, monkeypatch):
    monkeypatch.delitem(sys.modules, "dask_jobqueue", raising=False)
    with ThreadPoolExecutor(1) as pool, pytest.raises(InputError, match="only the main thread"):
        pool.submit(sweep, toy_plan(), store, cluster=read_queue_options(table, [])).result()


def test_a_missing_extra_is_named(table, store, monkeypatch):
    monkeypatch.setitem(sys.modules, "dask_jobqueue", None)
    with pytest.raises(InputError, match=r"pip install .*\[cluster\]"):
        sweep(toy_plan(), store, cluster=read_queue_options(table, []))
