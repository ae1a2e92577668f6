"""Stores that another version began or finished."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import rfr_sweep as rfr
from rfr_sweep.errors import InputError
from rfr_sweep.models.isotropic.optimum import Optimize
from rfr_sweep.tasks.task import Correction, History
from tests.engine.support import command, contents, shards
from tests.engine.toy import Toy, started, sweep, toy_plan


class Rounded(Toy):
    history = History(2)


class Corrected(Toy):
    history = History(3, (Correction(3, "the sine was wrong"),))


class Later(Corrected):
    history = History(4, Corrected.history.corrections)


class WithMoreCoordinates(Toy):
    def coords(self, inputs):
        return {"twice": 2 * inputs["psi1"]}


def unfinished(store, task=Toy):
    shards(sweep(toy_plan(task=task), store))[0].unlink()
    return store


@pytest.mark.parametrize(("first", "then"), [(Toy, Rounded), (Toy, Corrected), (Later, Toy)])
def test_a_finished_store_is_returned_as_it_is(store, log, capsys, first, then):
    before = contents(sweep(toy_plan(task=first), store))
    assert contents(sweep(toy_plan(task=then, log=log), store)) == before
    assert started(log) == []
    assert ("the sine was wrong" in capsys.readouterr().err) == (then is Corrected)


@pytest.mark.parametrize(
    ("first", "then", "both"), [(Toy, Rounded, "1,2"), (Corrected, Later, "3,4")]
)
def test_an_unfinished_one_resumes_and_records_both_versions(store, log, capsys, first, then, both):
    attrs = xr.open_zarr(sweep(toy_plan(task=then, log=log), unfinished(store, first))).attrs
    assert (attrs["results_versions"], attrs["complete"], started(log)) == (both, True, [1])
    assert f"mixes the results versions {both}" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("first", "then", "message"),
    [(Rounded, Later, "the sine was wrong"), (Rounded, Toy, "upgrade rfr-sweep")],
)
def test_a_resume_never_crosses_a_correction(store, first, then, message):
    before = contents(unfinished(store, first))
    with pytest.raises(InputError, match=message) as refusal:
        sweep(toy_plan(task=then), store)
    assert "--overwrite" not in str(refusal.value)
    assert contents(store) == before


@pytest.mark.parametrize(("psi2", "resumes"), [(3, True), (np.inf, False)])
def test_a_correction_stops_only_the_sweeps_that_it_touches(store, monkeypatch, psi2, resumes):
    spec = {"ratio": [0.5, 2], "psi2": psi2, "lam": 0, "snr": 1}
    with monkeypatch.context() as earlier:
        earlier.setattr(Optimize, "history", History(1))
        rfr.run(spec, store)
    shards(store)[0].unlink()
    if resumes:
        assert rfr.run(spec, store).attrs["results_versions"] == "1,2"
    else:
        with pytest.raises(InputError, match="ratio at psi2 = inf"):
            rfr.run(spec, store)


def test_a_store_never_gains_a_coordinate(store, undisturbed):
    root = json.loads((unfinished(store) / "zarr.json").read_text())
    del root["consolidated_metadata"]
    (store / "zarr.json").write_text(json.dumps(root))
    assert contents(sweep(toy_plan(task=WithMoreCoordinates), store)) == undisturbed()


def test_a_simulation_with_an_old_manifest_resumes(store):
    shutil.copytree(Path(__file__).parent / "format_1_simulate.zarr", store)
    before = xr.open_zarr(store).load()
    shards(store, "test_error")[0].unlink()
    xr.testing.assert_allclose(rfr.run(json.loads(before.attrs["spec"]), store), before, rtol=1e-8)
    assert command("status", store, "--verify").exit_code == 0
