"""The `point` command, and the command's start-up."""

import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

import rfr_sweep as rfr
from rfr_sweep.cli import main


def point(options):
    return CliRunner().invoke(main, ["point", *options.split()])


def answer(options):
    return json.loads(point(f"{options} --json").stdout, parse_constant=pytest.fail)


def test_linear_as_a_limit_comes_with_the_exactly_linear_risk():
    options = "--psi1 2 --psi2 3 --lam 0 --snr 1"
    found = answer(options)
    assert (found["phase"], found["linear_is_a_limit"]) == ("linear", True)
    assert (found["test_error"], found["exactly_linear"]["test_error"]) == pytest.approx((2, 0.5))
    assert all(text in point(options).stdout for text in ("only a limit", "relu", "Theorem 9"))
    assert not answer("--psi1 0.5 --psi2 3 --lam 0 --snr 1")["linear_is_a_limit"]


def test_the_optimum_has_the_activations_variance_unless_one_is_given():
    setting = {"psi1": 9, "psi2": 3, "lam": 0.01, "snr": 1}
    options = "--psi1 9 --psi2 3 --lam 0.01 --snr 1 --activation tanh"
    found = answer(options)
    excess = float(rfr.evaluate("tanh", **setting, outputs="excess").excess)
    assert found["activation"]["objective"] - found["objective"] == pytest.approx(excess)
    assert "x**2" in found["formulas"]["norm2"] and "clip" in found["formulas"]["norm1"]
    found = answer(f"{options} --variance 2")
    assert found["objective"] == rfr.optimize(**setting, variance=2).objective
    assert found["activation_at_variance"]["variance"] == pytest.approx(2)


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ("--psi1 3 --psi2 3 --lam 0 --snr 1", "interpolation threshold"),
        ("--psi1 2 --psi2 3 --lam 0 --snr 1 --alpha 1", "no minimum"),
        ("--psi1 inf --psi2 3 --lam 1 --f1 1 --tau 0 --variance free", "not attained"),
    ],
)
def test_settings_without_a_formula_say_why(options, text):
    assert text in point(options).stdout
    assert answer(options)["formulas"]["norm1"] is None


@pytest.mark.parametrize("bad", ["--alpha 2", "--f1 1", "--activation rleu", "--variance some"])
def test_bad_input_exits_with_2(bad):
    result = point(f"--psi1 2 --psi2 3 --lam 0 --snr 1 {bad}")
    assert result.exit_code == 2 and bad.split()[0].strip("-") in result.stderr


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "rfr_sweep", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert "point" in run.stdout and "click" in imported
    assert not imported & {"numba", "numpy", "xarray", "dask"}


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("--lam 0 --activation linear", "exactly linear activation (the last row) beats"),
        ("--lambda 0.1 --variance 1e-3", "another variance"),
    ],
)
def test_a_row_that_beats_the_optimum_is_explained(options, reason):
    options = f"--psi1 8 --psi2 3 --snr 1 {options}"
    assert answer(options)["activation"]["objective"] < answer(options)["objective"]
    assert reason in point(options).stdout
    assert "beats" not in point("--psi1 ∞ --psi2 3 --snr 1 --lam 0.1").stdout
