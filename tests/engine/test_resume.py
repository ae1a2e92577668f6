"""What a run does with a path that already holds something, and with tiles that fail."""

import json
import re

import numpy as np
import pytest
import xarray as xr
import zarr

import rfr_sweep as rfr
from rfr_sweep.engine.preflight import RunLimits
from rfr_sweep.errors import InputError, RunError
from rfr_sweep.store import storage
from rfr_sweep.store.store import open_store
from rfr_sweep.store.tiling import TileLimits
from tests.engine.support import contents, shards
from tests.engine.toy import started, sweep, toy_plan

SPEC = {"psi1": {"log": [0.1, 10], "num": 20}, "psi2": [1, 3], "lam": 0, "snr": 1}


def test_a_finished_store_is_left_alone(store, log):
    sweep(toy_plan(), store)
    times = {path: path.stat().st_mtime_ns for path in store.rglob("*")}
    sweep(toy_plan(log=log), store)
    assert started(log) == []
    assert times == {path: path.stat().st_mtime_ns for path in store.rglob("*")}


def test_a_tile_that_keeps_failing_is_reported_after_the_others(store, log, undisturbed):
    with pytest.raises(RunError, match=r"tile 1 \(psi1 2, snr 0.5 to 9\).*the toy broke"):
        sweep(toy_plan(fails_at=(2,)), store)
    unfinished = xr.open_zarr(store)
    assert unfinished.attrs["complete"] is False
    assert (unfinished.phase != 0).all("snr").values.tolist() == [True, False, True, True]
    assert (unfinished.phase.sel(psi1=2) == 0).all()
    assert unfinished.objective.sel(psi1=2).isnull().all()
    assert contents(sweep(toy_plan(log=log), store)) == undisturbed()
    assert started(log) == [2]


def test_a_tile_that_fails_once_is_run_again(store, log, undisturbed):
    plan = toy_plan(fails_at=(2, 3), only_once=True, log=log)
    assert contents(sweep(plan, store)) == undisturbed()
    assert started(log) == [1, 2, 2, 3, 3, 4]


def test_a_long_list_of_failures_is_cut_short(store):
    with pytest.raises(RunError, match=r"(?s)30 of 30 tiles kept failing.*10 tiles not listed"):
        sweep(toy_plan(tiles=30, fails_at=range(31)), store)


@pytest.mark.parametrize(
    ("change", "keys"),
    [
        ({"snr": 2}, ["snr"]),
        ({"snr": [1]}, ["snr"]),
        ({"snr": None, "f1": 1}, ["snr", "f1"]),
        ({"psi1": [*np.geomspace(0.1, 10, 20)[:-2], 9, 10], "tau": 2}, ["psi1", "tau"]),
        ({"variance": 1}, ["variance"]),
        ({"dtype": "float32", "outputs": ["phase"]}, ["dtype", "outputs"]),
    ],
)
def test_another_spec_is_refused_with_the_keys_that_differ(store, change, keys):
    rfr.run(SPEC, store)
    before = contents(store)
    with pytest.raises(InputError, match="holds another sweep") as refusal:
        rfr.run(SPEC | change, store)
    assert re.findall(r"(\w+): the store has", str(refusal.value)) == keys
    assert contents(store) == before


def test_the_spelling_and_the_cluster_do_not_count(store):
    first = rfr.run(SPEC, store).load()
    again = {"SNR": "1", "lambda": 0.0, "psi2": [3, 1, 3], "psi1": first.psi1.values, "tau": 1}
    xr.testing.assert_identical(rfr.run(again | {"cluster": {"jobs": 9}}, store), first)


def test_other_data_in_the_same_file_is_refused(store, tmp_path):
    spec = {
        "task": "simulate",
        "activation": "relu",
        "psi1": 2,
        "lam": 1,
        "data": tmp_path / "a.npz",
    }
    x = np.random.default_rng(0).normal(size=(40, 3))
    np.savez(spec["data"], X=x, y=x[:, 0])
    rfr.run(spec, store)
    np.savez(spec["data"], X=x, y=x[:, 1])
    with pytest.raises(InputError, match="data_sha256"):
        rfr.run(spec, store)


def test_a_resume_keeps_the_layout_of_the_store(store, undisturbed):
    expected = undisturbed()
    shards(sweep(toy_plan(), store))[2].unlink()
    assert contents(sweep(toy_plan(), store, limits=RunLimits(TileLimits(seconds=1e9)))) == expected


def test_a_users_attribute_survives_a_resume(store):
    shards(sweep(toy_plan(), store))[0].unlink()
    zarr.open_group(store, use_consolidated=False).attrs["note"] = "mine"
    resumed = xr.open_zarr(sweep(toy_plan(), store), consolidated=True)
    assert (resumed.attrs["note"], resumed.attrs["complete"]) == ("mine", True)


def test_the_summary_counts_the_tiles_of_earlier_runs(store, capsys):
    phase = xr.open_zarr(sweep(toy_plan(), store)).phase.values
    shares = f"linear {np.mean(phase == 1):.1%}, nonlinear {np.mean(phase == 2):.1%}"
    assert f"Phases: {shares}" in capsys.readouterr().out
    shards(store)[0].unlink()
    sweep(toy_plan(), store)
    assert f"Phases: {shares}" in capsys.readouterr().out
    sweep(toy_plan(), store, limits=RunLimits(tiles_read_back=2))
    assert "Phases, from a sample" in capsys.readouterr().out


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize(
    "files",
    [
        {"": "a file"},
        {"thesis/chapter.tex": "text"},
        {"zarr.json": '{"zarr_format": 3, "node_type": "group", "attributes": {}}'},
        {"zarr.json": '{"attributes": {"format_version": 1, "complete": true}}'},
        {"zarr.json": "{"},
        {".zgroup": '{"zarr_format": 2}'},
    ],
)
def test_what_is_not_a_store_is_never_touched(store, files, overwrite):
    for name, text in files.items():
        (store / name).parent.mkdir(parents=True, exist_ok=True)
        (store / name).write_text(text)
    before = contents(store.parent)
    for attempt in (
        lambda: sweep(toy_plan(), store, overwrite=overwrite),
        lambda: open_store(store),
    ):
        with pytest.raises(InputError, match=re.escape(str(store))):
            attempt()
    assert contents(store.parent) == before


def test_an_overwrite_replaces_the_arrays_and_keeps_the_users_files(store, undisturbed):
    sweep(toy_plan(tiles=6, outputs=["critical_t", "phase"]), store)
    (store / "notes.txt").write_text("mine")
    sweep(toy_plan(scale=2.0), store, overwrite=True)
    assert contents(store) == undisturbed(scale=2.0) | {"notes.txt": b"mine"}


def test_a_newer_format_is_refused(store):
    root = json.loads((sweep(toy_plan(), store) / "zarr.json").read_text())
    root["attributes"]["format_version"] = 2
    (store / "zarr.json").write_text(json.dumps(root))
    for attempt in (lambda: sweep(toy_plan(), store, overwrite=True), lambda: open_store(store)):
        with pytest.raises(InputError, match="upgrade rfr-sweep"):
            attempt()


@pytest.mark.filterwarnings("ignore:Consolidated metadata")
def test_a_copy_made_by_xarray_opens_but_does_not_resume(store, tmp_path):
    original = open_store(sweep(toy_plan(), store)).load()
    original.drop_encoding().to_zarr(tmp_path / "copy")
    xr.testing.assert_identical(open_store(tmp_path / "copy"), original)
    with pytest.raises(InputError, match="a copy by another program"):
        sweep(toy_plan(), tmp_path / "copy")


def test_a_sweep_too_large_for_its_disk_is_refused_at_the_start(store):
    huge = {name: {"log": [0.1, 10], "num": 2000} for name in ("psi1", "psi2", "snr")}
    with pytest.raises(InputError, match=r"needs about [\d.]+ TB of disk space"):
        rfr.run(huge | {"lam": 0, "alpha": {"linear": [0, 0.9], "num": 1000}}, store)
    assert not store.exists()


def test_a_sweep_that_fits_only_when_compressed_runs(store, monkeypatch):
    monkeypatch.setattr(storage.Folder, "free_bytes", lambda self: 500_000)
    axis = {"log": [0.1, 10], "num": 1000}
    spec = {"psi1": axis, "psi2": axis, "lam": 0, "snr": 1, "outputs": ["phase"]}
    assert rfr.run(spec, store).phase.nbytes == 1_000_000


def test_workers_that_do_not_fit_in_memory_are_refused(store):
    limits = RunLimits(memory=lambda: 1500)
    with pytest.raises(InputError, match="2 workers of 1 kB would not fit"):
        sweep(toy_plan(), store, workers=2, limits=limits)
    assert len(shards(sweep(toy_plan(), store, limits=limits))) == 4
