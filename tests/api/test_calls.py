"""The shape of results, and the refusal of bad input."""

import inspect
from types import SimpleNamespace

import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

import rfr_sweep as rfr
from rfr_sweep.models import TASKS
from rfr_sweep.tasks.task import REQUIRED

GOOD = {"psi1": 2, "psi2": 3, "lam": 0, "snr": 1}


def test_numbers_are_scalar_coordinates_and_sequences_are_dimensions_in_a_fixed_order():
    found = rfr.evaluate(
        ["relu", "tanh"], alpha=[0, 1], f1=(1, 2), lam=0.1, psi2=[3], ratio=range(1, 4)
    )
    assert found.objective.dims == ("ratio", "psi2", "f1", "alpha", "activation")
    assert (found.lam.dims, float(found.tau)) == ((), 1)
    assert rfr.optimize(**GOOD, outputs="critical_t").critical_t.dims == ("root",)


def test_data_arrays_keep_their_labels():
    psi1 = xr.DataArray([2, 9], coords={"model": ["small", "large"]})
    assert rfr.optimize(**GOOD | {"psi1": psi1}).phase.sel(model="large") == 2


def test_ratio_and_f1_are_other_spellings():
    spelled = rfr.optimize(ratio=[0.5, 4], psi2=2, lam=0.1, f1=10, tau=3, f_star=4, variance=1)
    usual = rfr.optimize(psi1=[1, 8], psi2=2, lam=0.1, snr=4, tau=3, f_star=4, variance=1)
    for name in usual:
        np.testing.assert_array_equal(spelled[name], usual[name])


def test_no_noise_at_a_fixed_snr_gives_that_optimum_with_no_risk():
    best = rfr.optimize(**GOOD | {"psi1": 9}, tau=[0, 1])
    assert best.t[0] == best.t[1] < 1
    assert best.objective[0] == 0 < best.objective[1]


def test_the_interpolation_threshold_is_marked_and_stops_nothing():
    best = rfr.optimize(psi1=[2, 3, np.inf], psi2=[3, np.inf], lam=0, snr=1)
    assert (best.phase == 4).values.tolist() == [[False, False], [True, False], [False, True]]
    risks = rfr.evaluate(["linear", "relu"], psi1=3, psi2=3, lam=0, snr=1)
    np.testing.assert_allclose(risks.objective, [0.5, np.nan])
    assert risks.d_lam.isnull().all()


def test_optional_outputs_of_evaluate():
    setting = {"psi1": 4, "psi2": 3, "lam": 0.05, "f1": 2, "tau": 0.5}
    names = ["test_error", "sensitivity", "weight_norm", "bias", "variance_term", "gradient_norm"]
    relu = rfr.evaluate("relu", **setting, outputs=[*names, "excess", "t", "c"])
    relu = SimpleNamespace(**{name: float(value) for name, value in relu.items()})
    assert relu.test_error == pytest.approx(4 * relu.bias + 0.25 * relu.variance_term)
    assert relu.gradient_norm == pytest.approx(relu.sensitivity + (0.5 - 0.25) * relu.weight_norm)
    assert relu.t / (1 - relu.t) / relu.c == pytest.approx(0.25 / (0.25 - 1 / (2 * np.pi)))
    best = rfr.optimize(**setting, variance=0.5 - 1 / (2 * np.pi))
    assert relu.excess == pytest.approx(relu.test_error - float(best.test_error), rel=1e-12)
    assert rfr.evaluate("sign", **setting, outputs="gradient_norm").gradient_norm == np.inf


def test_an_infinite_ridge_or_a_constant_fits_nothing():
    setting = {"psi1": 4, "psi2": 3, "f1": 2, "outputs": ["test_error", "excess", "t"]}
    for found in (
        rfr.evaluate("relu", lam=np.inf, **setting),
        rfr.evaluate(rfr.Activation(0, 0, mu0=1), lam=[0, 1], **setting),
    ):
        np.testing.assert_allclose(found.to_dataarray().T - [4, 0, 0], 0, atol=1e-14)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"psi1": [1, -2]}, r"psi1 = -2.0 .* \(0, inf\]"),
        ({"psi2": np.nan}, "psi2 = nan"),
        ({"alpha": 1.5}, r"alpha = 1.5 .* \[0, 1\]"),
        ({"lam": np.inf}, "lam = inf"),
        ({"snr": np.inf}, "give f1"),
        ({"f1": 1}, "snr or f1, not both"),
        ({"ratio": 1}, "psi1 or ratio, not both"),
        ({"snr": None}, "give snr or f1"),
        ({"tau": "1"}, "not a number"),
        ({"tau": True}, "not a number"),
        ({"tau": [2, True]}, "not a number"),
        ({"psi1": xr.DataArray([1, 2], dims="t")}, "name 't'"),
        ({"tau": []}, "tau is empty"),
        ({"tau": [[1, 2]]}, "DataArray"),
        ({"lam": 0.1}, '(?s)variance = 1.*variance = "free"'),
        ({"variance": 0}, "variance = 0"),
        ({"variance": [1, "free"]}, '"free" alone'),
        ({"outputs": ["objectve"]}, "did you mean 'objective'"),
        ({"outputs": []}, "outputs is empty"),
        ({"lamda": 1}, "did you mean 'lam'"),
        ({"device": "tpu"}, "cpu, cuda"),
        ({"threads": 0}, "threads = 0"),
        (dict.fromkeys(("psi1", "psi2", "snr"), np.arange(1, 100_000)), "rfr_sweep.run"),
    ],
)
def test_bad_input_is_refused_by_name(change, message):
    with pytest.raises(ValueError, match=message):
        rfr.optimize(**GOOD | change)


def magnitudes(low, high):
    return st.floats(low, high).map(lambda exponent: 10.0**exponent)


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(magnitudes(-3, 6), magnitudes(-3, 6), magnitudes(-12, 6), magnitudes(-4, 6))
def test_more_weight_on_sensitivity_trades_error_for_it(psi1, psi2, lam, snr):
    alpha = np.linspace(0, 1, 33)
    best = rfr.optimize(psi1=psi1, psi2=psi2, lam=lam, snr=snr, alpha=alpha, variance=1)
    error, sensitivity = best.test_error.values, best.sensitivity.values
    assert (error[:-1] <= error[1:] * (1 + 1e-8)).all()
    assert (sensitivity[1:] <= sensitivity[:-1] * (1 + 1e-8)).all()


@pytest.mark.parametrize("name", [name for name in rfr.__all__ if name[0] != "_"])
def test_help_opens_with_a_signature_that_can_be_read(name):
    assert len(str(inspect.signature(getattr(rfr, name)))) < 330


@pytest.mark.parametrize("task", TASKS, ids=lambda task: f"{task.name}, {task.model.name}")
def test_a_function_shows_the_arguments_and_defaults_of_its_models(task):
    shown = inspect.signature(getattr(rfr, task.name)).parameters
    assert task.arguments.keys() <= shown.keys()
    for key, default in task.arguments.items():
        assert default is REQUIRED or shown[key].default in (default, None)
