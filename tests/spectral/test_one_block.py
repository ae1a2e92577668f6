"""One block is the isotropic model, also in the hard rows of its reference tables."""

import numpy as np
import pytest
import xarray as xr

import rfr_sweep as rfr
from tests.spectral.test_reference import RISKS, assert_agree, by_row, inputs, table

ONE = rfr.Spectrum([1])
SPLIT = rfr.Spectrum([3, 3, 3], multiplicity=[1, 2, 7], signal=[5, 0, 1])
PSI = [0.25, 1, 1.5, 3, np.inf]
GRID = {"psi2": PSI, "snr": [0.1, 50], "tau": [0, 2], "f_star": [0, 0.25], "alpha": [0, 0.3, 1]}
ACTIVATIONS = ["linear", "relu", "abs"]


def test_the_reference_risks():
    rows = table("evaluate")
    activations = by_row(map(rfr.Activation, rows.mu1, rows.mu_star))
    assert_agree(rfr.evaluate(activations, spectrum=ONE, **inputs(rows)), rows, RISKS, 1e-11)


@pytest.mark.parametrize("free", [True, False])
def test_the_reference_optima(free):
    rows = table("optimum")
    rows = rows[rows.variance.isna() == free]
    variance = "free" if free else xr.DataArray(rows.variance.to_numpy(float), dims="row")
    found = rfr.optimize(spectrum=ONE, **inputs(rows), variance=variance)
    np.testing.assert_array_equal(found.phase, rows.phase)
    assert_agree(found, rows, ["objective"], 1e-12)
    assert_agree(found, rows, ["test_error", "sensitivity", "mu1", "mu_star", "t"], 1e-8)


@pytest.mark.parametrize("width", ["psi1", "ratio"])
@pytest.mark.parametrize(
    ("task", "options"),
    [
        ("evaluate", {"activation": ACTIVATIONS, "lam": [0, 1e-9, 0.1, np.inf]}),
        ("tune_ridge", {"activation": ACTIVATIONS}),
        ("optimize", {"lam": [0, 1e-9, 0.1], "variance": "free"}),
        ("optimize", {"lam": [0, 1e-9, 0.1], "variance": [0.1, 2]}),
    ],
)
def test_every_output_at_the_limits(task, options, width):
    function, call = getattr(rfr, task), {width: PSI, **GRID, **options}
    declared = function.plan(**call, spectrum=SPLIT).task
    outputs = declared.default_outputs + declared.optional_outputs
    found, expected = (function(**call, outputs=outputs, spectrum=s) for s in (SPLIT, None))
    for name in outputs:
        np.testing.assert_allclose(found[name], expected[name], 1e-8, 1e-24, err_msg=name)
