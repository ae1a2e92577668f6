"""Values computed with mpmath at 110 digits, where anything below 1e-28 is written as 0."""

import numpy as np
import pytest
import xarray as xr

import rfr_sweep as rfr
from tests.kernels.named import KERNELS, optimum_by
from tests.points import INPUTS, reference, scattered, take

OPTIMUM = reference("optimum")
OPTIMUM_OUTPUTS = ("objective", "test_error", "sensitivity", "mu1", "mu_star", "t")
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]


def assert_optimum(found, expected):
    np.testing.assert_array_equal(found["phase"], expected["phase"])
    for name in OPTIMUM_OUTPUTS:
        rtol = 1e-12 if name == "objective" else 1e-8
        np.testing.assert_allclose(found[name], expected[name], rtol, 1e-24, err_msg=name)


@pytest.mark.parametrize("kernel", KERNELS)
def test_optimum_by_each_kernel(kernel):
    points = {name: OPTIMUM[name] for name in (*INPUTS, "variance")}
    assert_optimum(optimum_by(kernel, points, ["phase", *OPTIMUM_OUTPUTS]), OPTIMUM)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("variance", np.unique(OPTIMUM["variance"]))
def test_optimum_as_scattered_points(variance, device):
    rows = take(OPTIMUM, OPTIMUM["variance"] == variance)
    found = rfr.optimize(**scattered(rows, INPUTS), variance=variance or "free", device=device)
    assert_optimum(found, rows)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("variance", np.unique(OPTIMUM["variance"]))
def test_optimum_on_the_diagonal_of_lattices(variance, device):
    chosen = np.flatnonzero(OPTIMUM["variance"] == variance)
    for group in np.array_split(chosen, len(chosen) // 3):
        rows = take(OPTIMUM, group)
        axes = {name: rows[name] for name in INPUTS}
        lattice = rfr.optimize(**axes, variance=variance or "free", device=device)
        diagonal = (np.arange(len(group)),) * len(INPUTS)
        assert_optimum({name: array.values[diagonal] for name, array in lattice.items()}, rows)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("alpha_axis", [False, True])
def test_evaluate(device, alpha_axis):
    rows = reference("evaluate")
    activations = list(map(rfr.Activation, rows["mu1"], rows["mu_star"]))
    inputs = scattered(rows, INPUTS)
    if alpha_axis:
        inputs["alpha"] = inputs["alpha"] * xr.DataArray(np.linspace(1, 0, 19), dims="other")
    found = rfr.evaluate(xr.DataArray(activations, dims="point"), **inputs, device=device)
    for name, values in found.isel(other=0, missing_dims="ignore").items():
        rtol = 1e-8 if name.startswith("d_") else 1e-12
        np.testing.assert_allclose(values, rows[name], rtol, 1e-24, err_msg=name)
