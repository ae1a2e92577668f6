"""The `spec` of a store gives the same sweep again, or says what it lacks."""

import json

import numpy as np
import pytest
import xarray as xr

import rfr_sweep as rfr
from rfr_sweep.errors import InputError

POINT = {"psi1": [1, 4], "psi2": 2, "lam": 0.1}
SIMULATE = {"task": "simulate", **POINT, "snr": 1, "d": 5, "repeats": 1}
EVALUATE = {"task": "evaluate", **POINT, "snr": 1, "outputs": ["test_error", "gradient_norm"]}
RELU = rfr.Activation.named("relu")


def relu(x):
    """Not the named one."""
    return np.maximum(x, 0.5)


def recorded(spec, store):
    return json.loads(rfr.run(spec, store).attrs["spec"])


@pytest.mark.parametrize(
    ("spec", "activation"),
    [
        (SIMULATE, RELU),
        (SIMULATE, [RELU, "ReLU", RELU.scaled_to(2), rfr.Activation(1, 0.2, name="Mine")]),
        (EVALUATE, [relu, np.sign, RELU.scaled_to(2).scaled_to(3)]),
    ],
)
def test_it_repeats_and_resumes_the_sweep(spec, activation, store, tmp_path):
    again = recorded(spec | {"activation": activation}, store)
    xr.testing.assert_identical(rfr.run(again, tmp_path / "again"), rfr.run(again, store))


def test_a_function_is_asked_for_and_never_replaced(store, tmp_path):
    again = recorded(SIMULATE | {"activation": relu}, store)
    with pytest.raises(InputError, match="'relu' was given as a Python function"):
        rfr.run(again, tmp_path / "again")
    assert rfr.run(again | {"activation": relu}, store).attrs["complete"]


def test_a_quadratic_does_not_resume_the_function_with_its_moments(store):
    rfr.run(SIMULATE | {"activation": RELU}, store)
    quadratic = rfr.Activation(RELU.mu1, RELU.mu_star, RELU.mu0, "relu")
    with pytest.raises(InputError, match="another sweep"):
        rfr.run(SIMULATE | {"activation": quadratic}, store)


def test_arrays_are_asked_for(store):
    x = np.random.default_rng(0).normal(size=(40, 3))
    spec = {"task": "simulate", "activation": "relu", **POINT, "data": (x, x[:, 0])}
    with pytest.raises(InputError, match="lacks X and y; it holds sha256_only"):
        rfr.run(recorded(spec, store), store)


def test_ranges_give_a_call_the_labels_of_a_store(store):
    axes = {"psi1": {"log": [0.1, 100], "num": 16}, "lam": [{"log": [1e-3, 1], "num": 5}, 0]}
    arguments = axes | {"psi2": 3, "snr": 1, "variance": {"linear": [0.1, 0.7], "num": 4}}
    xr.testing.assert_equal(rfr.run(arguments, store), rfr.optimize(**arguments))


LAWS = [[rfr.Spectrum.power_law(200, c, s) for s in (0.5, 1)] for c in (0, 0.125, 0.25)]


@pytest.mark.parametrize(
    "arrays",
    [
        {"spectrum": xr.DataArray(LAWS, {"capacity": [0, 0.125, np.inf], "source": ["1", "b"]})},
        {"spectrum": xr.DataArray(LAWS[0], dims="law")},
        {"activation": xr.DataArray(["relu", "tanh", "relu"], dims="activation")},
        {"activation": xr.DataArray([["relu", RELU.scaled_to(2)]], dims=["row", "psi1"])},
        {"activation": xr.DataArray(["relu", "tanh"], {"psi1": [4, 1]})},
        {"teacher": xr.DataArray([["relu", "tanh"]], dims=["row", "column"]), "d": 5, "snr": None},
    ],
)
def test_it_keeps_the_dimensions_of_an_array_of_objects(arrays, store, tmp_path):
    arguments = POINT | {"snr": 1, "activation": "relu"} | arrays
    again = recorded({"task": "evaluate", **arguments}, store)
    second = rfr.run(again, tmp_path / "again")
    xr.testing.assert_equal(second, rfr.evaluate(**arguments))
    xr.testing.assert_identical(second, rfr.run(again, store))


@pytest.mark.parametrize("dim", ["psi1", "own"])
def test_a_list_does_not_resume_an_array_of_the_same_items(dim, store):
    rfr.run(EVALUATE | {"activation": xr.DataArray(["relu", "tanh"], dims=dim)}, store, part="1/2")
    with pytest.raises(InputError, match="dimensions: the store has"):
        rfr.run(EVALUATE | {"activation": ["relu", "tanh"]}, store)


def test_sorting_an_axis_keeps_the_activation_of_each_value(store):
    activation = xr.DataArray(["relu", "tanh"], dims="psi1")
    stored = rfr.run(EVALUATE | {"activation": activation, "psi1": [4, 1]}, store)
    assert stored.activation.sel(psi1=4) == "relu"


def test_numbers_with_dimensions_of_their_own_are_refused(store):
    scattered = xr.DataArray([0.5, 1], dims="cell")
    law = {"size": 9, "capacity": scattered, "source": 1}
    for arguments in ({"lam": scattered}, {"spectrum": law}):
        with pytest.raises(InputError, match="a lattice of 1-D axes"):
            rfr.run(EVALUATE | {"activation": "relu"} | arguments, store)
