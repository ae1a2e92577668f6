"""Where the model is not the user's problem, the call says so, and elsewhere it is silent."""

import subprocess
import sys
import warnings

import numpy as np
import pytest
import xarray as xr

import rfr_sweep as rfr

TARGET = {"f1": 1, "f_star": 1, "tau": 0.3}
LEARNED = {"d": 12, "psi1": 25, "psi2": 50, "lam": 1e-3, **TARGET}
CUBIC = {"d": 10, "psi1": 60, "psi2": 120, "lam": 1, **TARGET}  # it has 210 cubic modes
SENSITIVE = {"d": 24, "psi1": 300, "psi2": 3000, "lam": 1, "f1": 1, "tau": 0.1, "alpha": 0.1}


def without_ridge(call):
    return {name: value for name, value in call.items() if name != "lam"}


def warned(function, *arguments, **call):
    with warnings.catch_warnings(record=True, action="always") as caught:
        result = function(*arguments, **call)
    return result, [str(each.message) for each in caught]


def caveats(function, *arguments, **call):
    plan = function.plan(*arguments, **call)
    return plan.task.caveats(plan.inputs.variables)


def test_both_sides_say_that_the_simulated_f_star_is_learned():
    theory, [said] = warned(rfr.evaluate, "relu", **LEARNED)
    runs, [same] = warned(rfr.simulate, "relu", **LEARNED, repeats=1)
    assert said == same
    assert (
        "is a quadratic, which these sizes learn: at d = 12, min(N, n) reaches 300, for 77" in said
    )
    assert float(theory.test_error) == pytest.approx(1.175, abs=5e-4)
    assert runs.test_error < 0.2


@pytest.mark.parametrize("function", [rfr.evaluate, rfr.simulate])
@pytest.mark.parametrize(
    ("activation", "change", "count"),
    [
        ("relu", {"f_star": 0}, 0),
        ("relu", {"psi2": 1}, 0),
        ("relu", {"d": 400}, 0),
        ("relu", {"lam": 1}, 0),
        (["linear", "tanh"], {}, 0),
        ("relu", {"psi1": xr.DataArray([25, 1]), "psi2": xr.DataArray([1, 50])}, 0),
        ("relu", {"psi1": None, "ratio": [0.01, 2], "f_star": [0, 1], "d": [400, 12]}, 1),
        (["tanh", "relu", "abs"], {"psi1": [1, 25], "lam": [0, 1]}, 1),
    ],
)
def test_that_is_said_only_where_a_point_learns_it(function, activation, change, count):
    assert len(caveats(function, activation, **LEARNED | change)) == count


@pytest.mark.parametrize("function", [rfr.evaluate, rfr.simulate])
def test_few_effective_dimensions_learn_it_sooner(function):
    call = LEARNED | {"d": 200, "psi1": 2}
    for capacity, count in [(0, 0), (1.5, 1)]:
        said = caveats(function, "relu", spectrum=rfr.Spectrum.power_law(200, capacity, 1), **call)
        assert sum("is a quadratic" in each for each in said) == count


@pytest.mark.parametrize(
    ("change", "count"),
    [
        ({}, 1),
        ({"psi1": np.inf, "psi2": [1, 21.1]}, 1),
        ({"psi2": 21}, 0),
        ({"psi1": 20}, 0),
        ({"f_star": 0, "f2": 1}, 0),
    ],
)
def test_an_f_star_within_reach_of_a_cubic_points_to_teacher(change, count):
    said = caveats(rfr.optimize, **CUBIC | change, variance="free")
    assert ["as teacher" in each for each in said] == [True] * count


def test_that_holds_too_for_an_activation_with_a_cubic_part():
    call = without_ridge(CUBIC)
    assert "can learn a cubic" in caveats(rfr.tune_ridge, "tanh", **call)[0]
    assert not caveats(rfr.tune_ridge, "linear", **call)


def test_with_a_weight_on_the_sensitivity_the_optimum_is_only_the_best_quadratic():
    best, [said] = warned(rfr.optimize, **SENSITIVE, variance="free")
    assert "the best quadratic" in said
    assert rfr.tune_ridge("tanh", **without_ridge(SENSITIVE)).objective < 0.97 * best.objective
    assert not caveats(rfr.optimize, **SENSITIVE | {"alpha": [0, 1]}, variance="free")
    assert not caveats(rfr.optimize, **SENSITIVE | {"d": None}, variance="free")


def test_a_run_and_point_say_each_once(store, capsys):
    call = CUBIC | {"alpha": 0.1, "lam": 1e-6}
    rfr.run(call | {"variance": "free"}, store)
    options = [f"--{name}={value}" for name, value in call.items()]
    command = [sys.executable, "-m", "rfr_sweep", "point", "--activation=tanh", *options]
    point = subprocess.run(command, capture_output=True, text=True, check=True)
    for text in (capsys.readouterr().err, point.stderr):
        assert text.count("can learn a cubic") == text.count("the best quadratic") == 1
