"""`digits` keeps what it says, and saves what it should."""

import json
from decimal import Decimal

import numpy as np
import pytest
import xarray as xr

import rfr_sweep as rfr
from rfr_sweep.errors import InputError
from rfr_sweep.store.rounding import round_in_place
from tests.atlas.stores import make_atlas, pdf_pages
from tests.engine.support import command, contents

PSI = {"log": [0.1, 100], "num": 12}
AXES = {"psi1": PSI, "psi2": PSI, "lam": 0, "snr": [0.5, 2]}


@pytest.mark.parametrize("digits", [1, 2, 4, 7, 15])
def test_no_value_moves_by_more_than_half_a_unit_of_its_last_digit(digits):
    random = np.random.default_rng(digits)
    edges = np.outer(10.0 ** np.arange(-30, 30), [1 - 1e-16, 1, 0.99995, 1.00005]).ravel()
    exact = np.r_[edges, random.normal(size=2000) * 10.0 ** random.uniform(-300, 300, 2000)]
    round_in_place(rounded := exact.copy(), digits)
    for before, after in zip(map(Decimal, exact), map(Decimal, rounded), strict=True):
        assert abs(after - before) <= Decimal(5).scaleb(before.adjusted() - digits)
    assert np.mean(rounded != exact) > 0.5


def test_special_values_stay():
    odd_nan = np.array(2**63 - 1).view(float)
    exact = np.array([0, -0.0, 1, 0.5, np.inf, -np.inf, np.nan, odd_nan, 5e-324, 1.797e308])
    round_in_place(rounded := exact.copy(), 4)
    assert rounded.tobytes() == exact.tobytes()


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_a_rounded_store_says_so_and_is_not_resumed_otherwise(store, dtype):
    spec, exact = AXES | {"Digits": "3", "dtype": dtype}, rfr.optimize(**AXES)
    rfr.run(spec, store)
    stored = xr.open_zarr(store)
    xr.testing.assert_allclose(stored, exact, rtol=5e-3, atol=0)
    xr.testing.assert_identical(stored.phase, exact.phase)
    assert stored.attrs["digits"] == json.loads(stored.attrs["spec"])["digits"] == 3
    status = command("status", store, "--verify")
    assert status.exit_code == 0 and "rounded to 3 significant digits" in status.stdout
    for other in ({"Digits": 4}, {"Digits": None}):
        with pytest.raises(InputError, match="digits: the store has 3"):
            rfr.run(spec | other, store)


def test_all_digits_are_the_default(store):
    assert "digits" not in rfr.run(AXES | {"digits": "All"}, store).attrs
    xr.testing.assert_equal(rfr.run(AXES, store), rfr.optimize(**AXES))
    with pytest.raises(InputError, match='For float32, give 1 to 6 or "all"'):
        rfr.run(AXES | {"digits": 7, "dtype": "float32"}, store)


def test_a_rounded_store_and_its_copy_give_the_exact_boundaries(store, tmp_path):
    stored, expected = rfr.run(AXES | {"digits": 2}, store), rfr.optimize(**AXES)
    stored.drop_encoding().to_zarr(tmp_path / "copy", consolidated=False)
    copy = xr.open_zarr(tmp_path / "copy", consolidated=False, chunks=None)
    for dataset in (stored, copy):
        assert rfr.boundaries(dataset).equals(rfr.boundaries(expected))
    with pytest.raises(InputError, match="disagrees with its inputs"):
        rfr.boundaries(copy.assign(objective=1.12 * copy.objective))


def test_an_atlas_claims_no_more_digits_than_the_store_has(store, tmp_path):
    rfr.run(AXES | {"digits": 2, "snr": 1, "outputs": ["phase", "objective"]}, store)
    cover, *figures = pdf_pages(make_atlas(store, tmp_path / "atlas"))
    assert "digits 2" in cover
    assert all("values rounded to 2 digits" in page for page in figures)


def test_four_digits_take_under_eight_bytes_a_point_as_foretold(store, tmp_path):
    (spec := tmp_path / "spec.toml").write_text(
        "psi1 = { log = [0.1, 100], num = 128 }\npsi2 = { log = [0.1, 100], num = 128 }\n"
        "lam = [0.001, 0.1]\nsnr = [0.5, 5]\nalpha = [0, 0.3]\nvariance = 1\ndigits = 4"
    )
    forecast = command("run", spec, "--dry-run").stdout
    points, size = rfr.run(spec, store).phase.size, sum(map(len, contents(store).values()))
    assert size <= 8 * points
    foretold = float(forecast.split("size on disk")[1].split()[1])
    assert foretold == pytest.approx(size / 1e3, rel=0.1)


@pytest.mark.parametrize(
    "keys",
    [
        {"digits": 0},
        {"digits": 2.5},
        {"digits": 16},
        {"digits": 7, "dtype": "float32"},
        {"digits": 4, "task": "certify"},
    ],
)
def test_digits_that_a_float_cannot_keep_are_refused(store, keys):
    with pytest.raises(InputError, match="digits"):
        rfr.run(AXES | keys, store)
