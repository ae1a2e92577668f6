"""`certify` as users meet it: in Python, in `point`, and as the task of a sweep."""

import json
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from flint import ctx

import rfr_sweep as rfr
from rfr_sweep.errors import InputError
from rfr_sweep.results.result import prepared
from rfr_sweep.results.status import status
from tests.atlas.stores import make_atlas, pdf_pages
from tests.engine.support import ROOT, command

inf = np.inf
PLANE = {"psi1": [0.5, 1, 2, 3, 8, 20], "psi2": [0.7, 3, 9], "snr": 1, "alpha": 0.25}


def only(**inputs):
    return {name: array.item() for name, array in rfr.certify(**inputs).items()}


def test_an_exact_tie_is_not_proved_and_its_neighbours_are():
    alphas = [np.nextafter(0.5, 0), 0.5, np.nextafter(0.5, 1)]
    proof = rfr.certify(psi1=1, psi2=2, lam=0, snr=1, alpha=alphas)  # α_C = ψ₂/(2ψ₂ − ψ₁ + ν)
    assert proof.proved.values.tolist() == [1, 0, 1]
    assert proof.phase.values.tolist() == [1, 1, 3]
    assert proof.margin[1] == 0 and 0 < proof.margin[0] < 1e-15
    assert proof.objective_low[1] <= 1.5 <= proof.objective_high[1]


def test_the_precision_rises_until_a_minute_lead_is_proved():
    """For a huge ν, O/F₁² = 1 − 2t + ν t²/ψ₂ near t = 0. It falls by ψ₂/ν, at t = ψ₂/ν."""
    tiny = only(psi1=inf, psi2=3, lam=0, f1=1e-60, tau=1)
    assert (tiny["phase"], tiny["proved"]) == (2, 1)
    assert tiny["t"] == pytest.approx(3e-120, rel=1e-15, abs=0)
    assert tiny["margin"] == pytest.approx(3e-240, rel=1e-15, abs=0)


def test_the_bounds_are_the_floats_on_either_side():
    """With infinite width and data, O = (1 − α)(1 − t)² + α t², whose least value is α (1 − α)."""
    for alpha in np.random.default_rng(52).random(20):
        proof = only(psi1=inf, psi2=inf, lam=1, snr=1, alpha=alpha, variance="free")
        low, high = proof["objective_low"], proof["objective_high"]
        assert low < Fraction(alpha) * (1 - Fraction(alpha)) < high == np.nextafter(low, 1)
        assert (proof["phase"], proof["proved"], proof["margin"]) == (1, 1, inf)


@pytest.mark.parametrize("variance", ["free", [0.05, 1]])
@pytest.mark.parametrize(
    "inputs",
    [
        {"psi1": [0.5, 1, 3, inf], "psi2": [1, 3, inf], "f1": 2, "tau": [0, 1], "f_star": 0},
        {"ratio": [0.3, 1, 1 + 2**-52, 7], "psi2": [0.7, 3, inf], "snr": 2, "f_star": 0.5},
    ],
    ids=["psi1", "ratio"],
)
def test_it_answers_the_lattice_of_optimize(inputs, variance):
    inputs = inputs | {"lam": [0, 0.1], "alpha": [0, 0.3, 1], "variance": variance}
    proof, best = rfr.certify(**inputs), rfr.optimize(**inputs)
    xr.testing.assert_identical(proof.phase, best.phase)
    np.testing.assert_array_equal(proof.proved, best.phase != 4)
    np.testing.assert_allclose(proof.t, best.t, rtol=1e-8)
    for bound in (proof.objective_low, proof.objective_high):
        np.testing.assert_allclose(bound, best.objective, rtol=1e-14)


@pytest.mark.parametrize(
    "inputs",
    [{"psi1": 8, "psi2": 3, "tau": 0}, {"ratio": inf, "psi2": inf}],
    ids=["no signal", "a limit with a level end"],
)
def test_what_the_objective_does_not_decide_is_not_proved(inputs):
    proof = only(**inputs, lam=0, snr=1)
    assert [proof[name] for name in ("proved", "margin", "objective_high")] == [0, 0, 0]


def test_threads_and_the_callers_precision_change_no_bit():
    inputs = PLANE | {"lam": [0, 1e-9, 0.1], "variance": 1}
    expected = rfr.certify(**inputs, threads=1)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ctx.workprec(11):
            xr.testing.assert_identical(rfr.certify(**inputs, threads=3), expected)
            assert ctx.prec == 11
    finally:
        sys.setswitchinterval(interval)


@pytest.mark.parametrize("key", ["d", "f2", "spectrum", "data"])
def test_other_models_are_refused_by_name(key, store):
    inputs = {"psi1": 2, "psi2": 3, "lam": 0, "snr": 1, key: 24}
    with pytest.raises(InputError, match=f"certify takes no {key}: it does not serve the"):
        rfr.certify(**inputs)
    with pytest.raises(InputError, match=f"certify takes no {key}: it does not serve the"):
        rfr.run({"task": "certify", **inputs}, store)


def test_point_proves_nothing_about_another_model():
    options = ["point", "--psi1", 8, "--psi2", 3, "--lam", 0.01, "--snr", 1, "--certify"]
    result = command(*options, "--spectrum", "eigenvalues = [16, 1]")
    assert result.exit_code == 2 and "certify takes no spectrum" in result.stderr


def test_without_flint_the_error_says_what_to_install():
    code = "import sys; sys.modules['flint'] = None; from rfr_sweep.cli import main; main()"
    options = "point --psi1 8 --psi2 3 --lam 0 --snr 1 --certify"
    arguments = [sys.executable, "-c", code, *options.split()]
    result = subprocess.run(arguments, capture_output=True, text=True, cwd=ROOT)
    assert result.returncode == 2
    assert "python-flint" in result.stderr and '".[certify]"' in result.stderr


def test_point_prints_bounds_that_still_hold():
    options = ["point", "--psi1", 8, "--psi2", 3, "--lam", 0.01, "--snr", 1, "--certify"]
    answer = json.loads(command(*options, "--json").stdout)
    proof = only(psi1=8, psi2=3, lam=0.01, snr=1, variance=answer["variance"])
    assert answer["certificate"] == proof | {"phase": "nonlinear", "proved": True}
    words = {
        line.split()[0]: line.split() for line in command(*options).stdout.splitlines() if line
    }
    assert words["proof"][1:] == ["nonlinear,", "proved"]
    assert 0 <= Fraction(proof["objective_low"]) - Fraction(words["bounds"][1]) < 1e-16
    assert 0 <= Fraction(words["bounds"][-1]) - Fraction(proof["objective_high"]) < 1e-16
    assert 0 <= 1 - Fraction(words["margin"][1]) / Fraction(proof["margin"]) < 1e-5


@pytest.mark.parametrize(
    ("psi2", "expected"), [(2, "linear, not proved"), (1, "none: there is no optimum")]
)
def test_point_says_when_there_is_no_proof(psi2, expected):
    options = f"point --psi1 1 --psi2 {psi2} --lam 0 --snr 1 --alpha 0.5 --certify"
    assert expected in command(*options.split()).stdout


@pytest.mark.parametrize("rounding", [{"dtype": "float32"}, {"digits": 4}])
def test_a_store_does_not_round_the_bounds(rounding, store):
    spec = {"task": "certify", **PLANE, "lam": 0, **rounding}
    with pytest.raises(InputError, match="proved bounds objective_low, objective_high, margin"):
        rfr.run(spec, store)
    assert rfr.run(spec | {"outputs": ["phase", "proved", "t"]}, store, quiet=True).proved.any()


def test_a_sweep_with_a_hole_proves_nothing_there_and_resumes(store, tmp_path):
    inputs = PLANE | {"lam": 0.01, "variance": 1}
    spec, expected = {"task": "certify", **inputs}, rfr.certify(**inputs)
    rfr.run(spec, store, quiet=True)
    for shard in store.glob("*/c/0/0"):
        shard.unlink()
    assert json.loads(command("status", store, "--verify", "--json").stdout)["complete"] is False
    assert not xr.open_zarr(store).proved.any()
    xr.testing.assert_equal(rfr.run(spec, store, quiet=True).load(), expected)
    atlas = make_atlas(store, tmp_path / "atlas")
    assert any("proved" in page for page in pdf_pages(atlas)[1:])
    lines = rfr.boundaries(rfr.optimize(**inputs), "psi1", "psi2")
    pd.testing.assert_frame_equal(rfr.boundaries(expected, "psi1", "psi2"), lines)
    assert len(pd.read_csv(atlas / "boundaries.csv")) == len(lines) > 0


@pytest.mark.parametrize("outputs", [None, "proved"])
def test_a_missing_cell_is_no_disagreement_and_no_result(outputs):
    cells = rfr.certify(**PLANE, lam=0, outputs=outputs).assign_attrs(complete=False)
    for array in cells.values():
        array[0] = 0 if array.dtype.kind == "i" else np.nan
    assert rfr.boundaries(cells).psi1.min() >= 1
    assert (status(prepared(cells))[0] == 0).all() and (status(prepared(cells))[1] != 0).all()
