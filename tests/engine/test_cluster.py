"""Real Dask clusters on loopback."""

import logging
import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import dask.config
import pytest
from distributed import Client, LocalCluster, get_task_stream

import rfr_sweep as rfr
from rfr_sweep.engine.executors import distributed as cluster_module
from rfr_sweep.engine.executors.workers import check_workers, gpu_slot
from rfr_sweep.engine.preflight import RunLimits, RunOptions
from rfr_sweep.engine.progress import Reporter
from rfr_sweep.engine.run import run_spec
from rfr_sweep.errors import InputError, RunError
from rfr_sweep.spec.reading import Spec
from rfr_sweep.store.folder import Folder
from rfr_sweep.tasks.task import History
from tests.engine.support import (
    assert_same_dataset,
    background,
    command,
    contents,
    forkserver,
    free_port,
    shards,
    wait_until,
)
from tests.engine.toy import Recording, closed, run_tiled, started, sweep, toy_plan

LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "worker_dashboard_address": "127.0.0.1:0",
    "threads_per_worker": 1,
}
QUICK_RESTARTS = {
    "distributed.worker.multiprocessing-method": "forkserver",
    "distributed.scheduler.allowed-failures": 0,
    # Or LocalCluster gives up a worker that happens to be down 15 s after an earlier death.
    "distributed.deploy.lost-worker-timeout": "1h",
}


@pytest.fixture(scope="module")
def processes():
    forkserver()
    with (
        dask.config.set(QUICK_RESTARTS),
        LocalCluster(n_workers=2, **LOOPBACK) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def client(processes):
    processes.wait_for_workers(2, timeout=120)
    return processes


@pytest.fixture
def empty_cluster():
    with LocalCluster(n_workers=0, processes=False, protocol="tcp", **LOOPBACK) as cluster:
        yield cluster


def test_a_client_an_address_and_a_scheduler_file_give_the_local_files(client, tmp_path):
    spec = tmp_path / "spec.toml"
    spec.write_text("psi1 = [1, 2, 8]\npsi2 = 3\nlam = 0\nsnr = [1, 5]\n[cluster]\njobs = 2")
    client.write_scheduler_file(tmp_path / "scheduler.json")
    assert_same_dataset(
        rfr.run(spec, tmp_path / "client", client),
        rfr.optimize(psi1=[1, 2, 8], psi2=3, lam=0, snr=[1, 5]),
    )
    places = {
        "local": ["--workers", 1],
        "address": ["--scheduler", client.scheduler.address],
        "file": ["--scheduler", tmp_path / "scheduler.json"],
    }
    for name, options in places.items():
        assert command("run", spec, "-o", tmp_path / name, *options).exit_code == 0
        assert contents(tmp_path / name) == contents(tmp_path / "client")
    assert client.status == "running"


def test_the_scheduler_holds_a_window_of_tasks_and_then_none(client, store, undisturbed):
    tasks, most = client.cluster.scheduler.tasks, 0
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(sweep, toy_plan(tiles=200), store, client)
        while wait([run], timeout=0.005).not_done:
            most = max(most, len(tasks))
    assert 1 < most < 100
    assert contents(run.result()) == undisturbed(tiles=200)
    wait_until(lambda: not tasks)


def test_short_tiles_share_tasks_and_give_the_same_files(client, tmp_path):
    spec = {"task": "thresholds", "psi1": range(1, 21), "psi2": range(1, 11), "snr": 1}
    spec["outputs"] = ["alpha_l"]
    with get_task_stream(client) as stream:
        run_tiled(spec, tmp_path / "cluster", client, points=1)
    run_tiled(spec, tmp_path / "local", points=1)
    tasks = [task for task in stream.data if task["key"].startswith("tiles-")]
    assert 16 < len(tasks) < len(shards(tmp_path / "cluster", "alpha_l")) / 2 == 100
    assert contents(tmp_path / "cluster") == contents(tmp_path / "local")


@pytest.mark.parametrize(
    ("seconds", "threads", "tiles_per_slot", "expected"),
    [(0.25, 8, 1000, 1), (0.25, 1000, 1000, 40), (0.25, 1000, 3, 1), (300, 1000, 1000, 1)],
)
def test_only_many_short_tiles_are_bundled(seconds, threads, tiles_per_slot, expected):
    assert cluster_module.tiles_per_task(seconds, threads, tiles_per_slot) == expected


def test_the_tiles_of_a_killed_worker_are_run_again(client, store, log, undisturbed):
    victim = min(client.run(os.getpid).values())
    plan = toy_plan(tiles=12, log=log, gate=(gate := log.with_name("gate")))
    with ThreadPoolExecutor(1) as pool, closed(gate):
        run = pool.submit(sweep, plan, store, client)
        wait_until(lambda: len(started(log)) == 2)  # one on each worker
        os.kill(victim, signal.SIGKILL)
    assert contents(run.result()) == undisturbed(tiles=12)
    assert len(started(log)) > 12


def test_a_tile_that_kills_its_workers_takes_no_other_with_it(client, store):
    with pytest.raises(RunError, match=r"(?s)1 of 8 tiles.*tile 2 \(psi1 3, .*workers kept dying"):
        sweep(toy_plan(tiles=8, dies_at=(3,)), store, client)
    assert len(shards(store)) == 7


def test_a_tile_that_raises_is_reported_after_the_others(client, store):
    with pytest.raises(RunError, match=r"tile 0 \(psi1 1, .*ZeroDivisionError: the toy broke"):
        sweep(toy_plan(fails_at=(1,)), store, client)
    assert len(shards(store)) == 3


def set_version(version):
    rfr.__version__ = version


@pytest.fixture
def outdated_worker(client):
    worker = min(client.nthreads())
    client.run(set_version, "0.0.0", workers=[worker])
    yield worker
    client.run(set_version, rfr.__version__)


def test_a_worker_with_another_version_is_refused_first(client, store, outdated_worker):
    with pytest.raises(InputError, match=f"{outdated_worker} has version 0.0.0"):
        sweep(toy_plan(), store, client)
    assert not store.exists()


def test_it_computes_nothing_if_it_joins_late(client, store, outdated_worker, monkeypatch):
    monkeypatch.setattr(cluster_module, "check_workers", lambda *arguments: None)
    with pytest.raises(RunError, match=r"joined late has version 0\.0\.0"):
        sweep(toy_plan(tiles=20, seconds=0.02), store, client)


def test_a_worker_with_other_kernels_writes_nothing(client, store, monkeypatch):
    plan = toy_plan()
    monkeypatch.setattr(type(plan.task), "history", History(2))
    with pytest.raises(RunError, match="results_version 1, and the driver's 2"):
        sweep(plan, store, client)
    assert not shards(store)


def test_a_worker_of_this_version_with_other_code_writes_nothing(
    empty_cluster, store, tmp_path, monkeypatch
):
    package = shutil.copytree(Path(rfr.__file__).parent, tmp_path / "rfr_sweep")
    for edited in (package / "atlas" / "__init__.py", package / "theory" / "risk.py"):
        edited.write_bytes(edited.read_bytes() + b"EDITED = True\n")
    crlf = package / "api" / "plan.py"
    crlf.write_bytes(crlf.read_bytes().replace(b"\n", b"\r\n"))
    address = empty_cluster.scheduler_address
    spec = {"task": "simulate", "activation": "relu", "d": 2, "psi1": 1, "psi2": 3, "lam": 1}
    spec["snr"] = 1  # and this task has no kernel, which the edited copy would compile anew
    options = ["--no-nanny", "--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"]
    with background("-m", "distributed.cli.dask_worker", address, *options, cwd=tmp_path):
        with pytest.raises(InputError, match=r"worker \S+ has .* its theory/risk\.py differs"):
            rfr.run(spec, store, address)
        assert not store.exists()
        monkeypatch.setattr(cluster_module, "check_workers", lambda *arguments: None)
        with pytest.raises(RunError, match=r"joined late has .* its code differs"):
            rfr.run(spec, store, address)
    assert store.exists() and not shards(store, "test_error")


def test_a_worker_that_sees_another_folder_is_refused_first(client, tmp_path, monkeypatch):
    """A relative path stands for a disk that each machine has for itself."""
    monkeypatch.chdir(tmp_path)
    storage = Folder(Path("on-each-machine.zarr"))
    spec = Spec(toy_plan(), "float64", None, {})
    with pytest.raises(InputError, match="cannot reach the store"):
        run_spec(spec, storage, RunOptions(client), Reporter())
    assert not list(tmp_path.iterdir())


def test_workers_on_one_host_claim_different_gpus_and_keep_them(client):
    slots = client.run(gpu_slot)
    assert len(set(slots.values())) == 2
    assert client.run(gpu_slot) == slots


def test_the_gpu_is_looked_for_on_the_workers(client, store):
    client.run(os.putenv, "CUDA_VISIBLE_DEVICES", "")
    with pytest.raises(InputError, match=r"worker tcp://127\.0\.0\.1"):
        sweep(toy_plan(device="cuda"), store, client)
    assert not store.exists()


def test_with_no_workers_it_says_so_and_waits(empty_cluster, store, capsys, undisturbed):
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(sweep, toy_plan(), store, empty_cluster.scheduler_address)
        wait_until(lambda: "Waiting for workers" in capsys.readouterr().err)
        empty_cluster.scale(1)
    assert contents(run.result()) == undisturbed()


def test_an_adaptive_cluster_with_no_workers_gets_some(empty_cluster, store, undisturbed):
    empty_cluster.adapt(minimum=0, maximum=1, interval="50ms")
    assert contents(sweep(toy_plan(), store, empty_cluster)) == undisturbed()


def test_workers_that_stay_paused_end_the_run(store):
    tiny = {"memory_limit": "1MB", "silence_logs": logging.CRITICAL}
    with LocalCluster(n_workers=1, processes=False, protocol="tcp", **tiny, **LOOPBACK) as cluster:
        wait_until(lambda: not cluster.scheduler.running)
        with pytest.raises(RunError, match="Dask has paused 1 of 1 worker near the memory limit"):
            sweep(toy_plan(), store, cluster, limits=RunLimits(paused_seconds=0.1))


def test_a_scheduler_without_this_package_is_named_first(store, tmp_path):
    file, loopback = tmp_path / "scheduler.json", ["--dashboard-address", "127.0.0.1:0"]
    code = "import sys; sys.modules['rfr_sweep'] = None; import dask.__main__ as m; m.main()"
    options = ["--host", "127.0.0.1", "--port", 0, "--no-dashboard", "--scheduler-file", file]
    with background("-c", code, "scheduler", *options, *loopback):
        wait_until(file.exists)
        with pytest.raises(InputError, match=r"the scheduler \S+ cannot import rfr_sweep"):
            sweep(toy_plan(), store, file)
    assert not store.exists()


def test_each_worker_probes_the_store_with_a_key_of_its_own(client, store):
    (store / "probe").parent.mkdir()
    (store / "probe").write_text("probe")
    check_workers(client, Recording(store), "probe", "cpu")
    assert len(set((store / "written").read_text().split()) - {"probe"}) == 2
    assert {path.name for path in store.iterdir()} == {"probe", "written"}


def test_a_lost_scheduler_ends_the_run(empty_cluster, store, undisturbed):
    empty_cluster.scale(1)
    with ThreadPoolExecutor(1) as pool:
        plan = toy_plan(tiles=100, seconds=0.05)
        run = pool.submit(sweep, plan, store, empty_cluster.scheduler_address)
        wait_until(lambda: shards(store))
        empty_cluster.close()
    with pytest.raises(RunError, match="connection to the Dask scheduler is lost"):
        run.result()
    assert contents(sweep(toy_plan(tiles=100), store)) == undisturbed(tiles=100)


def test_a_scheduler_that_does_not_answer_is_reported(store):
    with pytest.raises(RunError, match="cannot reach the scheduler"):
        sweep(
            toy_plan(),
            store,
            f"tcp://127.0.0.1:{free_port()}",
            limits=RunLimits(connect_seconds=0.5),
        )


def test_workers_copy_from_the_store_to_reuse(client, tmp_path, store, log, undisturbed, capsys):
    old = Folder(sweep(toy_plan(tiles=3), tmp_path / "old.zarr"))
    assert contents(sweep(toy_plan(tiles=5, log=log), store, client, reuse=old)) == undisturbed(
        tiles=5
    )
    assert (started(log), "Reused 120 of 200 points" in capsys.readouterr().out) == ([4, 5], True)
