"""What `evaluate` and `tune_ridge` take with `data`, what they say, and what a store keeps."""

import json
import pickle

import numpy as np
import pytest
import xarray as xr

import rfr_sweep as rfr
from rfr_sweep.api.in_memory import compute_dataset
from rfr_sweep.errors import InputError
from tests.atlas.stores import make_atlas, pdf_pages

X = np.random.default_rng(0).normal(size=(100, 4))
Y = np.abs(X[:, 0]) + X[:, 1]
CALL = {"activation": "relu", "data": (X, Y), "psi1": 5, "lam": 0.01}


class Counted:
    """An activation that counts, in all its copies, how often the rows' moments are taken."""

    large_calls = 0

    def __call__(self, x):
        Counted.large_calls += np.size(x) > 20_000
        return np.tanh(x - 0.25)


def test_one_decomposition_serves_every_tile_and_call():
    axes = {"psi1": [1, 2, 30], "psi2": [1, 25], "lam": [0, 0.1]}
    plan = rfr.evaluate.plan(Counted(), data=(X, Y), **axes)
    before, whole = Counted.large_calls, compute_dataset(plan).test_error
    assert (once := Counted.large_calls) > before
    for index in np.ndindex(whole.shape):
        tile = pickle.loads(pickle.dumps(plan)).compute(tuple(slice(i, i + 1) for i in index))
        assert tile["test_error"].item() == whole[index]
    rfr.tune_ridge(plan.task.activations[0], data=(X.copy(), Y), psi1=7)
    assert Counted.large_calls == once


def test_other_rows_scales_and_functions_get_their_own():
    relu = rfr.Activation.named("relu")
    changes = [{}, {"data": (X, Y**2)}, {"scale": "sphere"}]
    changes += [{"activation": rfr.Activation(relu.mu1, relu.mu_star, relu.mu0, "relu")}]
    assert len({rfr.evaluate(**CALL | change).test_error.item() for change in changes}) == 4


def test_a_long_table_is_subsampled_with_a_seed_and_a_note():
    with pytest.warns(UserWarning, match="subsample of 50 of the 100 rows, drawn with seed"):
        first, again, other = (rfr.evaluate(**CALL, max_rows=50, seed=s) for s in (1, 1, 2))
    assert first.test_error == again.test_error != other.test_error
    assert (first.n_train, first.rows_used) == (50, 50) and "subsample" in first.data_convention


def test_a_test_set_is_left_out_with_a_note():
    with pytest.warns(UserWarning, match="test set of 100 rows is left out"):
        found = rfr.evaluate(**CALL | {"data": (X, Y, X, -Y)})
    assert found.test_error == rfr.evaluate(**CALL, psi2=25).test_error


DESCRIBED = {"mu1": 1, "mu_star": 1, "derivative_norm1": 1, "derivative_norm2": 2}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"psi2": [1, 25.25]}, "n = psi2 d reaches 101, but the estimate uses only 100 rows"),
        ({"psi2": 20, "max_rows": 50}, "only 50 rows.* raise max_rows up to 100"),
        ({"psi2": np.inf}, "psi2 = inf"),
        ({"psi1": 0.1}, "N = psi1 d rounds to 0"),
        ({"snr": 1}, "takes no snr"),
        ({"alpha": 0.5}, "takes no alpha"),
        ({"outputs": "sensitivity"}, "'sensitivity'.* simulate measures"),
        ({"data": (X, 0 * Y)}, "target y is constant"),
        ({"d": 5}, "X has 4 columns"),
        ({"d": 4, "f2": 1}, "takes no f2"),
        ({"activation": DESCRIBED}, "only its moments"),
        ({"activation": np.exp, "data": (1e3 * X, Y), "scale": "none"}, "scale X or σ down"),
        ({"data": None, "psi2": 1, "snr": 1, "target": "y"}, "target needs data"),
    ],
)
def test_what_it_cannot_serve_is_refused_by_name(change, message):
    with pytest.raises(InputError, match=message):
        rfr.evaluate(**CALL | change)


def test_there_is_no_optimum_on_data():
    with pytest.raises(InputError, match="does not serve the data model"):
        rfr.optimize(data=(X, Y), psi1=1, psi2=1, lam=0)


def test_a_store_records_the_hash_and_is_drawn(store, tmp_path):
    axes = {"activation": ["linear", "relu"], "psi1": [0.5, 2, 50], "psi2": [1, 5, 25]}
    spec = {"task": "tune_ridge", "data": (X, Y), **axes}
    stored = rfr.run(spec, store)
    xr.testing.assert_equal(stored, rfr.tune_ridge(data=(X, Y), **axes))
    digest = rfr.simulate(**CALL, repeats=1).data_sha256
    assert stored.data_sha256 == json.loads(stored.spec)["data"]["sha256_only"] == digest
    with pytest.raises(InputError, match="data_sha256: the store has"):
        rfr.run(spec | {"data": (X, -Y)}, store)
    cover, *pages = pdf_pages(make_atlas(store, tmp_path / "atlas"))
    assert "includes the label noise" in cover and "Which of 2 activations" in pages[-1]
