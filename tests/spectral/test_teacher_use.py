"""`teacher` as users meet it: its spellings, its record in a result, sweeps, and mistakes."""

import json
import re

import numpy as np
import pytest
import xarray as xr
from click.testing import CliRunner

import rfr_sweep as rfr
from experiments.teachers import contest
from rfr_sweep.cli import main
from rfr_sweep.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")

POINT = {"d": 10, "psi1": 60, "psi2": 120, "lam": 1, "tau": 0.1}
BEST = POINT | {"variance": "free"}


def steep(z):
    return np.tanh(2 * z)


def test_a_cubic_teacher_is_learned_by_a_cubic_activation():
    best = rfr.optimize(teacher={"powers": [0, 0, 1]}, **BEST)
    assert list(best) == ["phase", "degree", "objective", "test_error"] and "k" not in best.coords
    assert (best.phase, best.degree) == (3, 3) and best.test_error < 0.003


def test_a_name_a_function_and_their_powers_are_one_teacher():
    named = rfr.optimize(teacher="Tanh", **BEST)
    record = json.loads(named.teacher_definition.item())
    listed = {"powers": [*record["powers"], record["remainder"]], "name": "listed"}
    teachers = [np.tanh, rfr.Activation.named("tanh"), listed, lambda z: 3 + np.tanh(z)]
    found = rfr.optimize(teacher=teachers, **BEST)
    assert found.teacher.values.tolist() == ["tanh", "tanh (2)", "listed", "lambda"]
    np.testing.assert_allclose(found.test_error, float(named.test_error), rtol=1e-12)


def test_two_powers_have_the_risks_of_f1_and_f2():
    point = POINT | {"psi1": [0.5, 60], "lam": [0, 0.1], "alpha": 0.3}
    ours = rfr.evaluate(["relu", "tanh"], teacher={"powers": [4, 0.25]}, **point)
    theirs = rfr.evaluate(["relu", "tanh"], f1=2, f2=0.5, **point)
    for name in theirs:
        np.testing.assert_allclose(ours[name], theirs[name], rtol=1e-12)


@pytest.mark.parametrize("teacher", ["relu", {"powers": [0.5, 0, 1]}])
def test_the_optimum_simulates_to_its_error(teacher):
    point = {"teacher": teacher, "d": 8, "psi1": 30, "psi2": 50, "lam": 1, "tau": 0.3}
    best = rfr.optimize(variance="free", **point)
    errors = rfr.simulate(rfr.optimal_activation(best), repeats=12, outputs="test_error", **point)
    mean, error = errors.test_error.mean(), errors.test_error.std() / 12**0.5
    assert abs(mean - best.test_error) < 0.05 * best.test_error + 3 * error < best.test_error / 4


def test_in_simulation_the_optimum_beats_tuned_relu_and_the_teachers_own_activation():
    degree, errors = contest(rfr.Activation.from_function(steep), d=8, width=40, rows=300)
    theory, mean, error = np.transpose(errors)
    assert degree == 3 and (abs(mean - theory) < 0.05 * theory + 3 * error).all()
    assert (mean[0] + 3 * error[0] < mean[1:]).all()


def test_a_store_of_a_function_is_solved_again_without_it(tmp_path):
    spec = BEST | {"teacher": steep, "d": [6, 7, 9], "psi1": [0.5, 30, 400], "digits": 2}
    first = rfr.run(spec, tmp_path / "first")
    exact = rfr.optimize(**{key: spec[key] for key in spec if key != "digits"})
    np.testing.assert_array_equal(first.degree, exact.degree)
    table = rfr.boundaries(xr.open_zarr(tmp_path / "first").sel(d=[6, 9]), "psi1")
    assert table.equals(rfr.boundaries(exact.sel(d=[6, 9]), "psi1"))
    assert {(1, 3), (3, 5)} <= set(zip(table.degree_below, table.degree_above, strict=True))
    assert len(rfr.phase_lines(first, x="psi1", y="d"))
    recorded = json.loads(first.attrs["spec"])
    for part in ("1/2", "0/2"):
        rfr.run(recorded, tmp_path / "second", part=part)
    xr.testing.assert_equal(xr.open_zarr(tmp_path / "second"), first)
    rfr.run(recorded, tmp_path / "first")  # it resumes as the same sweep
    with pytest.raises(InputError, match="another sweep"):
        rfr.run(
            spec | {"teacher": rfr.Activation.from_function(np.sin, "steep")}, tmp_path / "first"
        )
    with pytest.raises(InputError, match="not recorded at d = 8: give the function again"):
        rfr.run(recorded | {"d": 8}, tmp_path / "third")
    with pytest.raises(InputError, match="needs the function itself"):
        rfr.simulate("relu", teacher=recorded["teacher"], **POINT | {"d": 6})


def test_a_spec_spells_teachers_as_python_does(tmp_path):
    (path := tmp_path / "spec.toml").write_text(
        'Teacher = ["ReLU", { Powers = [1, "0", 0.5], name = "1" }]\n'
        'd = 10\npsi1 = 60\npsi2 = 120\nlam = 1\ntau = 0.1\nvariance = "free"\n'
        'outputs = ["degree", "shares"]\n'
    )
    teachers = ["relu", {"powers": [1, 0, 0.5], "name": "1"}]
    called = rfr.optimize(teacher=teachers, **BEST, outputs=["degree", "shares"])
    xr.testing.assert_equal(rfr.run(path, tmp_path / "store"), called)
    assert called.k.values.tolist() == list(range(1, 17))


def test_the_last_degrees_are_warned_of_only_where_they_are_on():
    point = BEST | {"teacher": "sign", "d": 3, "psi2": 1000}
    assert rfr.optimize(**point | {"psi1": [5, 30]}).degree.max() == 13
    for psi1 in (50, np.geomspace(0.1, 36, 9000)):
        with pytest.warns(UserWarning, match="'sign', degree 15 is on"):
            assert rfr.optimize(**point | {"psi1": psi1}).degree.max() == 15


def test_a_listed_degree_above_16_is_warned_of_where_it_could_be_learned():
    point = BEST | {"teacher": {"powers": [1, *[0] * 15, 0.25]}, "d": 3}  # degree 17 has 35 modes
    assert rfr.optimize(**point | {"psi1": 11}).test_error > 0.25
    with pytest.warns(UserWarning, match="degrees above 16 .* mean square of 0.25"):
        rfr.optimize(**point | {"psi1": 12})


def test_the_greatest_d_serves_in_a_range_and_for_an_activation():
    point = POINT | {"teacher": "relu", "d": {"log": [10, 1e9], "num": 2}}
    best = rfr.optimize(variance="free", **point)
    found = rfr.evaluate(rfr.optimal_activation(best), **point)
    np.testing.assert_allclose(found.test_error, best.test_error, rtol=1e-3)


def test_the_printed_formula_has_the_optimums_error_though_its_terms_cancel():
    point = {"teacher": "relu", "d": 3, "psi1": 20.1, "psi2": 7e4, "lam": 1, "tau": 0.0016}
    best = rfr.optimize(variance="free", **point)
    printed = eval(f"lambda x: {rfr.optimal_activation(best).realisation}")
    with pytest.warns(UserWarning, match="degrees above 16"):
        assert rfr.evaluate(printed, **point).test_error < 1.001 * best.test_error


def test_a_teacher_beside_data_is_named_as_the_clash():
    with pytest.raises(InputError, match=r"with data.* takes no teacher"):
        rfr.evaluate("relu", teacher="tanh", data="table.csv", **POINT)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"teacher": {"powers": [1, -0.5]}}, "powers = -0.5 is outside"),
        ({"teacher": {"powers": [1, np.nan]}}, "powers = nan is outside"),
        ({"teacher": {"powers": []}}, "powers is empty"),
        ({"teacher": {"powers": 1}}, "no list of the mean squares"),
        ({"teacher": {"powers": [0, 0]}}, "is constant"),
        ({"teacher": {"powers": [0] * 16 + [1]}}, "no power in degrees 1 to 16"),
        ({"teacher": {"power": [1]}}, "did you mean 'powers'"),
        ({"teacher": {"powers": [1], "mu1": 1}}, "take no mu1"),
        ({"teacher": {"powers": [1], "d": 10}}, "d beside teacher"),
        ({"teacher": [1, 0, 0.5]}, '{"powers": [1, 0, 0.5]}'),
        ({"teacher": []}, "teacher is empty"),
        ({"teacher": "tahn"}, "unknown teacher 'tahn'; did you mean 'tanh'"),
        ({"teacher": lambda z: 0 * z + 2}, "at d = 10, the teacher 'lambda' is constant"),
        (
            {"teacher": lambda z: z > 4, "d": [100, 10]},
            "at d = 10, the teacher 'lambda' is constant",
        ),
        ({"teacher": np.log}, "NaN"),
        ({"d": None}, "d is missing"),
        ({"d": 2}, "d = 2.0 is outside"),
        *(({key: 1}, f"takes no {key}") for key in ("snr", "f1", "f2", "f_star")),
        ({"spectrum": {"eigenvalues": [1, 2]}}, "takes no spectrum"),
    ],
)
@pytest.mark.parametrize("task", ["optimize", "evaluate", "tune_ridge", "simulate"])
def test_a_bad_teacher_is_refused_before_any_work(task, change, message):
    own = {"variance": "free"} if task == "optimize" else {"activation": "relu"}
    given = POINT | own | {"teacher": "tanh"} | change
    given = {key: v for key, v in given.items() if (key, task) != ("lam", "tune_ridge")}
    with pytest.raises(InputError, match=re.escape(message)):
        getattr(rfr, task).plan(**given)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"alpha": [0, 0.1]}, "only alpha = 0"),
        ({"lam": 0}, "with teacher, optimize needs lam > 0"),
        ({"variance": 1}, 'with teacher, optimize needs variance = "free"'),
        ({"outputs": "sensitivity"}, "the teacher model has no others"),
    ],
)
def test_what_optimize_cannot_serve_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        rfr.optimize.plan(teacher="tanh", **BEST | change)


def test_point_describes_the_polynomial():
    def point(*options):
        fixed = ["--d", "10", "--psi1", "60", "--psi2", "120", "--lam", "1", "--tau", "0.1"]
        return CliRunner().invoke(main, ["point", *fixed, "--teacher", *options])

    best = rfr.optimize(teacher="tanh", **BEST, outputs=["degree", "test_error", "shares"])
    answer = json.loads(point("tanh", "--json").stdout, parse_constant=pytest.fail)
    assert (answer["degree"], answer["test_error"]) == (best.degree, best.test_error)
    assert answer["shares"] == best.shares.values[:3].tolist() and answer["moments"][0] == "inf"
    assert "x**3" in point("tanh").stdout and "x**2" in point("{ powers = [0, 1] }").stdout
    assert "takes no f_star" in point("tanh", "--f-star", "1").stderr
