"""A store holds what the in-memory call gives, for every task, and plain xarray reads it."""

import json
import os
import pty
import re
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
import xarray as xr

import rfr_sweep as rfr
from rfr_sweep.errors import InputError
from tests.engine.support import assert_same_dataset, background, command, contents
from tests.engine.toy import run_tiled, sweep, toy_plan

INF = float("inf")
GRID = {"psi1": [0.3, 0.7, 1, 2, 3, 9, INF], "psi2": [0.5, 1, 3, 8, INF], "snr": [0.5, 1, 5]}
POINT = {"psi1": 6, "psi2": 3, "lam": 0, "snr": 1}
CALLS = {
    "every regime": ("optimize", GRID | {"lam": [0, 0.01, 1], "tau": [0.5, 1], "variance": 1}),
    "variances": ("optimize", GRID | {"lam": [0, 0.01], "variance": {"log": [0.05, 1], "num": 3}}),
    "own dimension": ("optimize", GRID | {"lam": 0, "outputs": ["phase", "critical_t"]}),
    "one point": ("optimize", POINT | {"outputs": ["phase", "t", "critical_t"]}),
    "lists of one": ("optimize", {"ratio": [2], "psi2": [3], "lam": [0], "f1": [1]}),
    "activations": ("evaluate", GRID | {"lam": [0, 1], "activation": ["tanh", "relu", np.sin]}),
    "one activation": ("tune_ridge", GRID | {"activation": rfr.Activation(mu1=1, mu_star=0.5)}),
    "landscape": ("landscape", GRID | {"lam": 0.1, "variance": 1, "num": 37}),
    "thresholds": ("thresholds", GRID),
    "simulate": ("simulate", POINT | {"activation": ["relu", "tanh"], "d": [5, 8], "repeats": 9}),
}


# So that small lattices have several tiles and chunks, with ragged edges.
run_in_small_tiles = partial(run_tiled, points=30, chunk_cells=6, chunk_side=2, one_chunk_points=0)


@pytest.fixture
def spec_file(tmp_path):
    assert command("init", tmp_path / "first").exit_code == 0
    return tmp_path / "first.toml"


@pytest.mark.parametrize("run", [run_in_small_tiles, rfr.run], ids=["small", "usual"])
@pytest.mark.parametrize(("task", "arguments"), CALLS.values(), ids=CALLS)
def test_the_store_is_the_dataset_of_the_call(task, arguments, run, store):
    expected = getattr(rfr, task)(**arguments)
    assert_same_dataset(run({"task": task, **arguments}, store), expected)
    assert command("status", store, "--verify").exit_code == 0


def test_float32_rounds_the_outputs_and_not_the_axes(store):
    arguments = GRID | {"lam": [0, 0.1], "variance": 1}
    exact = rfr.optimize(**arguments)
    stored = run_in_small_tiles(arguments | {"dtype": np.float32}, store)
    floats = {name: exact[name].astype("float32") for name in exact.drop_vars("phase")}
    assert_same_dataset(stored, exact.assign(floats))
    assert (stored.t.dtype, stored.phase.dtype, stored.psi1.dtype) == ("float32", "int8", "float64")


def test_the_files_do_not_depend_on_the_workers(tmp_path):
    for workers in (1, 3):
        run_in_small_tiles(CALLS["every regime"][1], tmp_path / str(workers), workers=workers)
    assert contents(tmp_path / "1") == contents(tmp_path / "3")


def test_the_printed_lines_open_the_store_without_a_warning_or_this_package(tmp_path, capsys):
    task, arguments = CALLS["activations"]
    rfr.run({"task": task, **arguments}, tmp_path / 'a "quoted" \\ [name].zarr')
    lines = capsys.readouterr().out.splitlines()[-2:]
    check = (
        "import sys; ds.load(); print(ds.activation.values.tolist(), 'rfr_sweep' in sys.modules)"
    )
    with background("-W", "error", "-c", "\n".join([*lines, check])) as reader:
        assert reader.communicate()[0] == "['tanh', 'relu', 'sin'] False\n"


def test_the_root_is_strict_json_and_describes_the_sweep(store):
    stored = rfr.run(CALLS["every regime"][1], store)
    attrs = json.loads((store / "zarr.json").read_text(), parse_constant=pytest.fail)["attributes"]
    assert json.loads(attrs["spec"], parse_constant=pytest.fail)["psi1"][-1] == "inf"
    wanted = {"format_version": 1, "complete": True, "variance": 1, "device": "cpu"}
    assert (wanted | {"rfr_sweep_version": rfr.__version__}).items() <= attrs.items()
    assert json.loads(attrs["library_versions"])["numpy"] == np.__version__
    assert stored.phase.attrs["flag_meanings"].split()[:2] == ["not_computed", "linear"]


def test_the_starter_runs_with_plain_progress_and_a_summary(spec_file, store):
    result = command("run", spec_file, "-o", store)
    assert result.exit_code == 0
    assert re.search(r"589,824 of 589,824 points \(100%\), \S+ points/s, .* left", result.stderr)
    assert "\x1b" not in result.stderr
    assert f"linear {float((xr.open_zarr(store).phase == 1).mean()):.1%}" in result.stdout


def test_a_terminal_gets_a_bar(spec_file, store):
    reader, writer = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "120", "PYTHONIOENCODING": "utf-8"}
    arguments = ["-m", "rfr_sweep", "run", spec_file, "-o", store]
    with (
        background(*arguments, stderr=writer, env=environment) as run,
        os.fdopen(reader, "rb") as screen,
    ):
        os.close(writer)
        assert any("━" in line.decode() and b"points/s" in line for line in screen)
        assert run.wait(120) == 0


def test_a_closed_output_does_not_stop_the_sweep(spec_file, store):
    with background("-m", "rfr_sweep", "run", spec_file, "-o", store) as run:
        run.stdout.close()
        run.wait(120)
    assert command("status", store).exit_code == 0


def test_init_never_overwrites(spec_file):
    spec_file.write_text("mine")
    assert command("init", spec_file).exit_code == 2
    assert spec_file.read_text() == "mine"


@pytest.mark.parametrize(
    ("change", "advice"),
    [({"lam": [0.1, 1], "variance": "free"}, "variance = 1"), ({"tau": [1, 2]}, "sweep f1")],
)
def test_an_axis_that_cannot_change_the_phase_is_pointed_out_first(store, capsys, change, advice):
    rfr.run(POINT | change, store)
    assert advice in capsys.readouterr().err.splitlines()[0]


def test_quiet_prints_nothing(store, capsys):
    rfr.run(POINT, store, quiet=True)
    assert capsys.readouterr() == ("", "")


def test_a_dry_run_writes_nothing_and_foretells_the_files_and_their_size(spec_file, store):
    forecast = command("run", spec_file, "-o", store, "--dry-run").stdout
    assert not store.exists()
    assert all(f"\n{row} " in forecast for row in ("points", "tiles", "memory a worker", "time"))
    command("run", spec_file, "-o", store)
    files = contents(store)
    assert re.search(r"files +(\d+)", forecast)[1] == str(len(files))
    size = float(re.search(r"size on disk +about ([\d.]+) MB", forecast)[1])
    assert size == pytest.approx(sum(map(len, files.values())) / 1e6, rel=0.02)
    assert "1 already done" in command("run", spec_file, "-o", store, "--dry-run").stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--workers", 0], "workers = 0"),
        (["--workers", 2, "--scheduler", "tcp://127.0.0.1:1"], "not both"),
        (["--scheduler", "absent.json"], "neither a scheduler file"),
        (["--device", "tpu"], "'tpu'"),
        (["-o", "nosuch://place"], "nosuch"),
        (["-o", ""], "path is empty"),
    ],
)
def test_a_bad_option_is_refused(spec_file, store, options, message):
    result = command("run", spec_file, "-o", store, *options)
    assert (result.exit_code, message in result.stderr, store.exists()) == (2, True, False)


def test_a_path_through_a_file_is_refused(spec_file):
    result = command("run", spec_file, "-o", spec_file / "store")
    assert (result.exit_code, "is a file or lies in one" in result.stderr) == (2, True)


@pytest.mark.parametrize("url", ["file://{}/store", "memory://{}/store"])
def test_a_url_serves_as_a_store(tmp_path, url):
    url, (_, arguments) = url.format(tmp_path), CALLS["own dimension"]
    rfr.run(POINT, url)
    stored = run_in_small_tiles(arguments, url, overwrite=True)
    assert_same_dataset(stored, rfr.optimize(**arguments))
    assert command("status", url, "--verify").exit_code == 0


def test_a_missing_gpu_is_refused_before_any_work(spec_file, store):
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "", "NUMBA_ENABLE_CUDASIM": "0"}
    arguments = ["-m", "rfr_sweep", "run", spec_file, "-o", store, "--device", "cuda"]
    run = subprocess.run([sys.executable, *arguments], capture_output=True, env=environment)
    assert (run.returncode, b"cuda" in run.stderr.lower(), store.exists()) == (2, True, False)


def test_a_task_without_a_device_says_so(store):
    with pytest.raises(InputError, match="thresholds runs only on the cpu"):
        rfr.run({"task": "thresholds", **GRID}, store, device="cuda")


def test_the_store_records_every_device_that_computed_it(store, monkeypatch):
    monkeypatch.setattr("rfr_sweep.engine.executors.threads.require_device", lambda device: None)
    assert xr.open_zarr(sweep(toy_plan(device="cuda"), store)).attrs["device"] == "cuda"
    (store / "phase/c/0/0").unlink()
    assert xr.open_zarr(sweep(toy_plan(), store)).attrs["device"] == "cpu,cuda"
