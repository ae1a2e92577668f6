"""Simulation and theory share no formula, so their agreement checks both."""

from functools import cache

import numpy as np
import pytest

import rfr_sweep as rfr

D, REPEATS = 100, 16
STANDARD_ERRORS = 3
FINITE_SIZE_ALLOWANCE = 5 / D  # relative; docs/validation.md shows the gap shrinking with d
MEASURES = ["test_error", "sensitivity", "train_error", "weight_norm", "gradient_norm"]
TARGET = {"f1": 1, "f_star": 0.5, "tau": 0.7}
SIZES = {"under": {"psi1": 1.5, "psi2": 4}, "over": {"psi1": 5, "psi2": 2}}
LAMS = np.array([0, 0.03, 0.3])


@cache
def simulated(activation, size):
    return rfr.simulate(activation, d=D, **SIZES[size], lam=LAMS, **TARGET, repeats=REPEATS)


def disagreeing(runs, theory):
    """The measures that are too far from the theory at any point."""
    runs, theory = runs[list(theory)].reset_coords(drop=True), theory.reset_coords(drop=True)
    assert runs.notnull().to_dataarray().all()
    mean, error = runs.mean("repeat"), runs.std("repeat", ddof=1) / np.sqrt(REPEATS)
    allowed = STANDARD_ERRORS * error + FINITE_SIZE_ALLOWANCE * theory + 1e-12
    close = abs(mean - theory) <= allowed
    assert close.sizes == mean.sizes
    return [name for name in theory if not close[name].all()]


def predicted(activation, size, lam=LAMS):
    theory = rfr.evaluate(activation, **SIZES[size], lam=lam, **TARGET, outputs=MEASURES)
    return theory.assign_coords(lam=LAMS)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("activation", ["relu", "tanh", "linear"])
def test_common_activations_agree(activation, size):
    assert disagreeing(simulated(activation, size), predicted(activation, size)) == []


@pytest.mark.parametrize("power", [1, -1])
@pytest.mark.parametrize("size", SIZES)
def test_the_check_fails_if_the_ridge_is_off_by_psi1(size, power):
    wrong = predicted("relu", size, LAMS * SIZES[size]["psi1"] ** power)
    found = disagreeing(simulated("relu", size), wrong)
    assert "weight_norm" in found
    if size == "over":  # where the factor is 5, and not 1.5
        assert set(found) == set(MEASURES)


@pytest.mark.parametrize("norm", [1, 2])
@pytest.mark.parametrize(("size", "alpha"), [("under", 0.6), ("over", 0.1), ("over", 0.5)])
def test_the_optimal_activations_reach_the_optimum(size, alpha, norm):
    point = SIZES[size] | TARGET | {"lam": 0.03}
    best = rfr.optimize(**point, alpha=alpha, variance=1)
    assert best.mu_star > 0.1
    activation = rfr.simplest_activation(mu1=best.mu1, mu_star=best.mu_star, norm=norm)
    theory = rfr.evaluate(activation, **point, outputs=MEASURES)
    theory = theory.assign(test_error=best.test_error, sensitivity=best.sensitivity)
    assert disagreeing(rfr.simulate(activation, d=D, **point, repeats=REPEATS), theory) == []


def test_a_jump_has_a_sensitivity_but_no_finite_gradient_norm():
    runs, theory = simulated("sign", "under"), predicted("sign", "under")
    assert np.isinf(runs.gradient_norm).all()
    assert disagreeing(runs, theory.drop_vars("gradient_norm")) == []
