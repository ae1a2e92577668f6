"""Simulations as the task of a spec."""

from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from distributed import Client, LocalCluster

import rfr_sweep as rfr
from rfr_sweep.errors import InputError
from rfr_sweep.spec.reading import read_spec
from tests.engine.toy import run_tiled

CALL = {
    "activation": ["relu", {"mu1": 1, "mu_star": 0.5}], "d": 60, "psi1": [1, 4], "psi2": 3,
    "lam": [0, 0.1], "snr": 1, "repeats": 3, "seed": 7,
}  # fmt: skip
SPEC = {"task": "simulate", **CALL}


def assert_same_numbers(stored, expected):
    for name in [*expected.data_vars, "N", "n_train", "activation"]:
        assert stored[name].values.tolist() == expected[name].values.tolist()


def test_a_cluster_with_other_tiles_gives_the_same_bits(tmp_path):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=2, **options) as cluster,
        Client(cluster) as client,
    ):
        stored = run_tiled(SPEC, tmp_path / "store", client, seconds=1e-9)
    assert stored.test_error.encoding["shards"] == (1, 2, 1, 1)
    assert_same_numbers(stored, rfr.simulate(**CALL))


def test_a_spec_finds_its_data_resumes_and_refuses_other_data(tmp_path):
    x = np.random.default_rng(0).normal(size=(60, 3))
    np.savez(tmp_path / "Rows.npz", X=x, y=x[:, 0] ** 2)
    spec, store = tmp_path / "spec.toml", tmp_path / "store"
    spec.write_text(
        'task = "simulate"\nactivation = "abs"\ndata = "Rows.npz"\npsi1 = 4\nlam = [0, 1]'
    )
    first = rfr.run(spec, store).load()
    assert_same_numbers(first, rfr.simulate("abs", data=(x, x[:, 0] ** 2), psi1=4, lam=[0, 1]))

    (store / "test_error/c/0/0").unlink()
    xr.testing.assert_equal(rfr.run(spec, store), first)

    np.savez(tmp_path / "Rows.npz", X=x, y=x[:, 1] ** 2)
    with pytest.raises(InputError, match="data_sha256"):
        rfr.run(spec, store)


def test_a_model_that_is_too_large_is_refused_before_the_store_is_made(tmp_path):
    with pytest.raises(InputError, match=r"[GT]B.*memory"):
        rfr.run(SPEC | {"d": 10**6}, tmp_path / "store")
    assert not (tmp_path / "store").exists()


def test_the_shipped_spec_is_valid():
    plan = read_spec(Path(__file__).parents[2] / "sweeps/simulation.toml").plan
    assert plan.sizes == {"ratio": 7, "lam": 10, "snr": 2, "activation": 3, "repeat": 10}
