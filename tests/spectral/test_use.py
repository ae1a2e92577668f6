"""The spectral models as users meet them: arguments, warnings, stores, atlases and `point`."""

import json

import numpy as np
import pytest
import xarray as xr
from click.testing import CliRunner

import rfr_sweep as rfr
from rfr_sweep.cli import main
from rfr_sweep.errors import InputError
from tests.atlas.stores import make_atlas, pdf_pages

POINT = {"psi1": 2, "psi2": 3, "lam": 0.1, "snr": 1}
TWO = rfr.Spectrum([16, 1], [1, 4], name="two")
PSI = {"log": [0.2, 100], "num": 10}
DESCRIBED = {"mu1": 1, "mu_star": 1, "derivative_norm1": 1, "derivative_norm2": 2}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([],), "eigenvalues is empty"),
        (([1, -1],), r"eigenvalues\[1\] = -1"),
        (([1, np.nan],), r"eigenvalues\[1\] = nan"),
        (([0, 0],), "0 throughout"),
        ((np.eye(2),), "eigvalsh"),
        (("12",), "list of numbers"),
        (([1, 1e-40],), "span more than the limit"),
        (([1, 2], [1, 0]), "positive"),
        (([1, 2], [1]), "multiplicity has length 1 and eigenvalues has length 2"),
        (([1, 0], None, [1, 1]), "signal must be 0"),
        (([1, 2], None, None, [1, np.inf]), r"test_eigenvalues\[1\] = inf"),
    ],
)
def test_a_bad_spectrum_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        rfr.Spectrum(*arguments)


@pytest.mark.parametrize(
    ("task", "arguments", "message"),
    [
        ("evaluate", {"f2": 1}, "f2 needs d"),
        ("evaluate", {"d": 2}, "d = 2.0 is outside"),
        ("evaluate", {"d": 9, "f2": 1, "spectrum": TWO}, "takes no f2"),
        ("evaluate", {"spectrum": [16, 1]}, r"Spectrum\(eigenvalues\)"),
        ("evaluate", {"spectrum": []}, "spectrum is empty"),
        ("evaluate", {"spectrum": {"size": 9, "capacity": 1}}, "size, capacity and source"),
        ("evaluate", {"d": 9, "outputs": "d_lam"}, "d_lam"),
        ("evaluate", {"d": 9, "device": "cuda"}, "cuda"),
        ("evaluate", {"d": 9, "activation": DESCRIBED}, "needs the function itself"),
        ("evaluate", {"d": 9, "activation": DESCRIBED, "spectrum": TWO}, "the function itself"),
        ("optimize", {"d": 9}, 'needs variance = "free"'),
        ("optimize", {"d": 9, "variance": 1}, 'needs variance = "free"'),
        ("optimize", {"d": 9, "variance": "free", "lam": [0, 1]}, "needs lam > 0"),
        ("optimize", {"d": 9, "variance": 1, "spectrum": TWO}, "takes no d"),
        ("landscape", {"spectrum": TWO}, "does not serve the spectrum model"),
        ("simulate", {"d": 2, "spectrum": TWO}, "get no dimension"),
        ("simulate", {"d": 9, "f2": 1, "spectrum": TWO}, "takes no f2"),
    ],
)
def test_what_no_model_serves_is_refused_before_any_work(task, arguments, message):
    activation = {"activation": "relu"} if task in ("evaluate", "simulate") else {}
    with pytest.raises(InputError, match=message):
        getattr(rfr, task).plan(**POINT | activation | arguments)


@pytest.mark.filterwarnings("error")
def test_few_effective_dimensions_are_warned_of_where_a_size_is_known():
    steep, flat = (rfr.Spectrum.power_law(400, capacity, 0.5) for capacity in (1.5, 0.3))
    with pytest.warns(UserWarning, match="effective dimension of 5.2"):
        rfr.optimize(**POINT, variance=1, spectrum=[flat, steep])
    with pytest.warns(UserWarning, match="At d = 50"):
        rfr.evaluate("tanh", **POINT, spectrum=TWO, d=[50, 5000])
    rfr.optimize(**POINT, variance=1, spectrum=[flat, TWO])
    rfr.evaluate("linear", **POINT, spectrum=steep)


def test_the_new_dimensions_follow_the_released_ones():
    best = rfr.optimize(**POINT | {"snr": [1, 2]}, variance=[1, 2], spectrum=[TWO, TWO])
    assert best.phase.dims == ("snr", "variance", "spectrum")
    assert best.spectrum.values.tolist() == ["two", "two (2)"]
    assert "f2" not in rfr.evaluate("relu", **POINT, d=9).coords


def test_a_store_records_its_spectrum_and_resumes_with_no_other(store):
    table = {"Eigenvalues": [16, "1"], "multiplicity": [1, 4], "name": "two"}
    spec = {**POINT, "psi1": PSI, "variance": 1, "spectrum": table}
    stored = rfr.run(spec, store)
    xr.testing.assert_equal(stored.load(), rfr.optimize(**spec | {"spectrum": TWO}))
    rfr.run(json.loads(stored.attrs["spec"]), store)
    with pytest.raises(InputError, match="spectra: the store has"):
        rfr.run(spec | {"spectrum": table | {"signal": [1, 1]}}, store)


def test_a_store_resumes_with_no_other_function(store):
    relu = rfr.Activation.named("relu")
    spec = {"task": "evaluate", **POINT, "d": 9, "activation": relu}
    rfr.run(spec, store)
    with pytest.raises(InputError, match="derivative_norms"):
        rfr.run(
            spec | {"activation": rfr.Activation(relu.mu1, relu.mu_star, relu.mu0, "relu")}, store
        )


def test_the_quadratic_part_switches_on_where_its_slope_changes_sign():
    """That is at P₂/ρ₂ = u₁(J + 2u₂hY)/(2a + hu₁), in the state of the best linear activation."""
    call = {"d": 24, "psi1": 2, "psi2": 3, "lam": 1, "f1": 1, "variance": "free"}
    found = rfr.boundaries(rfr.optimize(f2=[0.1, 3], **call), "f2")
    linear = rfr.optimize(f2=found.f2.item() * (1 - 1e-10), **call)
    t, total = float(linear.t), float(linear.test_error) + 1
    h = t * (1 - t)
    per_mode = (h + 2 * h * total / 3) / 2 / (2 - t + h / 2)
    assert found.f2.item() ** 2 == pytest.approx(per_mode * 26 * 23 / 48, rel=1e-8)
    assert found.kind.item() == "continuous"


@pytest.mark.parametrize(
    ("model", "words"),
    [
        ({"d": 12, "f2": 1, "variance": "free"}, ["sphere", "best linear activation"]),
        ({"spectrum": [TWO, rfr.Spectrum([1], name="one")], "variance": 1}, ["Gaussian", "two"]),
    ],
)
def test_an_atlas_shows_the_model(model, words, store, tmp_path):
    rfr.run({**POINT, "psi1": PSI, "psi2": PSI, "outputs": "phase", **model}, store)
    folder = make_atlas(store, tmp_path / "atlas")
    text = " ".join(" ".join(pdf_pages(folder)).split())
    assert all(word in text for word in words)
    assert len((folder / "boundaries.csv").read_text().splitlines()) > 10


def point(*options):
    arguments = ["point", "--psi1=25", "--psi2=25", "--lam=0.1", "--f1=1", "--tau=0.5", *options]
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_point_serves_both_models():
    answer = json.loads(point("--d=24", "--f2=1", "--json"))
    assert answer["test_error"] == pytest.approx(0.231, abs=5e-4)
    assert "saves 78.0%" in point("--d=24", "--f2=1")
    answer = json.loads(
        point("--spectrum", "{ eigenvalues = [16, 1], multiplicity = [1, 4] }", "--json")
    )
    relu = rfr.evaluate("relu", psi1=25, psi2=25, lam=0.1, f1=1, tau=0.5, spectrum=TWO)
    assert answer["activation"]["test_error"] == relu.test_error
