"""The tables of the spectral models, computed with mpmath at 60 digits."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import rfr_sweep as rfr

# Some rows lie where the model is not what a user may mean, and the calls say so.
pytestmark = pytest.mark.filterwarnings("error", "ignore:.*(beyond learning|the best quadratic)")

LISTS = ["eigenvalues", "multiplicity", "signal", "test_eigenvalues"]
TEXTS = [*LISTS, "activation", "variance", "kind", "teacher", "shares"]
POINT = ["psi1", "psi2", "lam", "f1", "snr", "tau", "f_star", "alpha"]
RISKS = ["objective", "test_error", "sensitivity", "train_error", "weight_norm"]


def table(name):
    path = Path(__file__).parents[1] / "reference" / f"{name}.csv"
    return pd.read_csv(path, dtype=str).apply(lambda c: c if c.name in TEXTS else c.map(float))


def by_row(values):
    return xr.DataArray(np.array(list(values), object), dims="row")


def inputs(rows, *more):
    names = [name for name in (*POINT, *more) if name in rows]
    return {name: xr.DataArray(rows[name].to_numpy(), dims="row") for name in names}


def numbers(text):
    return list(map(float, text.split()))


def spectra(rows):
    lists = rows[LISTS].map(numbers)
    return by_row(rfr.Spectrum(*row) for row in lists.itertuples(index=False))


def assert_agree(found, rows, names, rtol):
    for name in names:
        np.testing.assert_allclose(found[name], rows[name], rtol=rtol, atol=1e-24, err_msg=name)


def test_risks_on_the_sphere():
    rows = table("sphere_evaluate")
    found = rfr.evaluate(by_row(rows.activation), **inputs(rows, "d", "f2"))
    assert_agree(found, rows, RISKS, 1e-6)


def test_optima_on_the_sphere():
    rows = table("sphere_optimum")
    found = rfr.optimize(**inputs(rows, "d", "f2"), variance="free")
    np.testing.assert_array_equal(found.phase, rows.phase)
    assert_agree(found, rows, ["objective"], 1e-9)
    assert_agree(found, rows, ["t", "t2", "mu1", "mu_star"], 1e-5)


def test_risks_with_a_spectrum():
    rows = table("spectrum_evaluate")
    activations = by_row(map(rfr.Activation, rows.mu1, rows.mu_star))
    found = rfr.evaluate(activations, spectrum=spectra(rows), **inputs(rows))
    assert_agree(found, rows, RISKS, 1e-10)


@pytest.mark.parametrize("free", [True, False])
def test_optima_with_a_spectrum(free):
    rows = table("spectrum_optimum")
    rows = rows[(rows.variance == "free") == free]
    variance = "free" if free else xr.DataArray(rows.variance.to_numpy(float), dims="row")
    found = rfr.optimize(spectrum=spectra(rows), **inputs(rows), variance=variance)
    np.testing.assert_array_equal(found.phase, rows.phase)
    assert_agree(found, rows, ["objective"], 1e-10)
    assert_agree(found, rows, ["mu1", "mu_star"], 1e-6)


def teachers(rows):
    return by_row(t if t.isalpha() else {"powers": numbers(t)} for t in rows.teacher)


def test_risks_with_a_teacher():
    rows = table("teacher_evaluate")
    found = rfr.evaluate(by_row(rows.activation), teacher=teachers(rows), **inputs(rows, "d"))
    assert_agree(found, rows, RISKS, 1e-6)


def test_optima_with_a_teacher():
    rows = table("teacher_optimum")
    outputs = ["phase", "degree", "objective", "shares"]
    found = rfr.optimize(
        teacher=teachers(rows), **inputs(rows, "d"), variance="free", outputs=outputs
    )
    np.testing.assert_array_equal(found.phase, rows.phase)
    np.testing.assert_array_equal(found.degree, rows.degree)
    assert_agree(found, rows, ["objective"], 1e-8)
    shares = [np.pad(t, (0, 16 - len(t))) for t in map(numbers, rows.shares)]
    np.testing.assert_allclose(found.shares, shares, rtol=1e-5)
