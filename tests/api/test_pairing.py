"""Arguments meet by their labels."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import rfr_sweep as rfr
from rfr_sweep.errors import InputError

REST = {"psi2": 3, "snr": 0.2}


def test_a_tuned_ridge_follows_its_labels():
    tuned = rfr.tune_ridge("relu", psi1=[0.5, 2, 8], **REST)
    found = rfr.evaluate("relu", psi1=[8, 2, 0.5], **REST, lam=tuned.best_lam)
    assert found.test_error.sel(psi1=8).item() == pytest.approx(0.1406, abs=5e-5)


@pytest.mark.parametrize(
    ("names", "psi1"),
    [
        (["tanh", "relu"], [0.5, 2, 8, np.inf]),
        (["ReLU", "tanh"], [np.inf, 0.5 * (1 + 1e-14), 8]),
        (["tanh"], xr.DataArray([8, 2], dims="psi1")),
        (["relu", "tanh"], {"log": [0.5, 8], "num": 3}),
    ],
)
def test_any_order_or_part_of_any_input_gives_the_tuned_risk(names, psi1, store):
    spec = {"activation": ["relu", "tanh"], "psi1": [0.5, 2, 8, np.inf], **REST}
    tuned = rfr.run({"task": "tune_ridge", **spec}, store)
    found = rfr.evaluate(names, psi1=psi1, **REST, lam=tuned.best_lam)
    np.testing.assert_allclose(
        found.test_error, rfr.tune_ridge(names, psi1=psi1, **REST).test_error
    )


@pytest.mark.parametrize(
    ("names", "psi1", "message"),
    [(["relu"], [1, 8], "no value at psi1 = 1.0"), (["gelu"], [2, 8], "activation = 'gelu'")],
)
def test_labels_that_are_not_there_are_refused_with_the_way_round(names, psi1, message):
    ridge = rfr.tune_ridge(["relu"], psi1=[2, 8], **REST).best_lam
    with pytest.raises(InputError, match=f"{message}.*drop_vars"):
        rfr.evaluate(names, psi1=psi1, **REST, lam=ridge)
    found = rfr.evaluate(names, psi1=psi1, **REST, lam=ridge.drop_vars(["psi1", "activation"]))
    np.testing.assert_array_equal(found.lam, ridge)


def test_a_multiple_of_a_coordinate_pairs_by_that_coordinate():
    tuned = rfr.tune_ridge("relu", psi1=[2, 8], **REST)
    found = rfr.evaluate("relu", psi1=2 * tuned.psi1, **REST, lam=tuned.best_lam)
    assert (found.psi1.values.tolist(), list(found.lam)) == ([4, 16], list(tuned.best_lam.values))


def test_stacked_inputs_give_a_result_that_unstacks():
    tuned = rfr.tune_ridge(["relu", "tanh"], psi1=[2, 8], psi2=[1, 3, np.inf], snr=[1, 2])
    cases = tuned.stack(case=("psi1", "psi2", "activation"))
    levels = {name: cases[name] for name in ("psi1", "psi2", "activation")}
    found = rfr.evaluate(**levels, snr=[1, 2], lam=cases.best_lam).unstack("case")
    finite = {"psi2": [1, 3]}
    xr.testing.assert_equal(
        found.test_error.reset_coords(drop=True).transpose(*tuned.test_error.dims).sel(finite),
        tuned.test_error.reset_coords(drop=True).sel(finite),
    )
    with pytest.raises(InputError, match="psi1 is a level of the stacked dimension 'case'"):
        rfr.optimize(psi1=2 * cases.psi1, psi2=cases.psi2, lam=0, snr=1)


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_data_frame_gives_the_grid_and_says_how_to_get_its_rows():
    frame = pd.DataFrame({name: [1.0, 2, 4] for name in ("psi1", "psi2", "lam", "snr")})
    with pytest.warns(UserWarning, match=r"\*\*frame\.to_xarray\(\)") as caught:
        assert rfr.optimize(**frame, variance=1).phase.size == 81
    assert caught[0].filename == __file__
    assert rfr.optimize(**frame.to_xarray(), variance=1).phase.dims == ("index",)
    assert rfr.optimize(psi1=frame.psi1, psi2=3, lam=0, snr=1).phase.size == 3
