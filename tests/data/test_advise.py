"""`rfr-sweep advise`, whose closing lines of scikit-learn are an independent check of it."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import rfr_sweep as rfr
from rfr_sweep.activations import NAMES
from rfr_sweep.cli import main

RNG = np.random.default_rng(0)
X = RNG.normal(size=(80, 3)) * [1, 2, 0.5] + [0, 1, -1]
FRAME = pd.DataFrame(X, columns=list("abc")).assign(y=5 + X[:, 0] ** 2 + 0.1 * RNG.normal(size=80))


def advise(folder, *options, frame=FRAME, text=None, name="table.csv", exit_code=0):
    (folder / name).write_text(text or frame.to_csv(index=False))
    arguments = ["advise", str(folder / name), "--target", "Y", "--features", "30", *options]
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result


def run(code):
    namespace = {}
    exec(code, namespace)
    return namespace


@pytest.mark.parametrize(
    ("scale", "unit"), [("global", 1), ("columns", 1), ("sphere", 1e-30), ("none", 1)]
)
def test_its_lines_of_scikit_learn_give_the_measured_error(scale, unit, tmp_path):
    frame = FRAME * [unit, unit, unit, 1]
    answer = json.loads(advise(tmp_path, "--scale", scale, "--json", frame=frame).stdout)
    found = run(answer["code"])
    assert found["measured"] == pytest.approx(answer["measured"], rel=1e-5)
    assert found["model"].regressor_[-1].alpha == pytest.approx(answer["alpha"], rel=1e-5)
    held_out = found["y"][found["test"]] - found["y"][found["train"]].mean()
    mean = {"measured": np.mean(held_out**2), "standard_error": np.std(held_out**2, ddof=1) / 4}
    assert answer["predicting_the_mean"] == pytest.approx(mean)


def test_it_ranks_by_an_estimate_that_never_sees_the_held_out_rows(tmp_path):
    answer = json.loads(advise(tmp_path, "--json").stdout)
    candidates = pd.DataFrame(answer["candidates"]).set_index("activation")
    assert set(candidates.index) == set(NAMES) and candidates.predicted.is_monotonic_increasing
    assert answer["activation"] == candidates.index[0]
    name, train = answer["activation"], FRAME.iloc[run(answer["code"])["train"]]
    tuned = rfr.tune_ridge(name, data=train, target="y", psi1=10, psi2=64 / 3)
    assert answer["predicted"] == pytest.approx(tuned.test_error.item())
    on_all = rfr.tune_ridge(name, data=FRAME, target="y", psi1=10, psi2=80 / 3)
    assert answer["lam"] == pytest.approx(on_all.best_lam.item())


def test_the_text_ends_in_lines_that_read_an_untidy_file(tmp_path):
    text = "Results\n\n" + FRAME.to_csv(sep=";", decimal=",").replace("\n", "\n;;;;\n\n", 2)
    result = advise(tmp_path, text=text, name='it\'s {"a"}.csv')
    words = " ".join(result.stdout.split())
    assert "Column 1 only labels the rows" in words and "predicting the mean" in words
    assert "s: 0%" in result.stderr and "s: 100%" in result.stderr  # with no terminal
    found = run(result.stdout[result.stdout.index("import numpy") :])
    clean = json.loads(advise(tmp_path, "--json").stdout)
    assert found["measured"] == pytest.approx(clean["measured"], rel=1e-5)


def test_the_model_pickles_takes_the_files_columns_and_clamps_them(tmp_path):
    frame = FRAME.assign(kind=["u", "v", "w", "u"] * 20, new=FRAME.b > 1, name=FRAME.c.map(hash))
    frame = frame.assign(name="n" + frame.name.astype(str), spare=1.0)
    frame.loc[3, "a"], frame.loc[4, "b"] = np.nan, -200
    options = "--drop", "spare", "--missing", "-200", "--scale", "auto", "--json"
    answer = json.loads(advise(tmp_path, *options, frame=frame).stdout)
    found = run(answer["code"])
    assert found["measured"] == pytest.approx(answer["measured"], rel=1e-5)
    model = pickle.loads(pickle.dumps(found["model"]))
    rows = pd.read_csv(tmp_path / "table.csv").drop([3, 4]).drop(columns="y").iloc[:, ::-1]
    np.testing.assert_allclose(model.predict(rows), found["model"].predict(found["X"]))
    far, edge = (model.predict(rows.assign(a=a)) for a in (1e6, rows.a.max()))
    np.testing.assert_allclose(far, edge)


def test_noise_gets_a_finite_ridge_and_no_claim(tmp_path):
    noise = FRAME.assign(y=np.tile([1, -1], 40), a=1000 * FRAME.a)
    words = " ".join(advise(tmp_path, frame=noise).stdout.split())
    assert "cannot be told apart from" in words and "not measurably better than" in words
    assert "--scale columns" in words and "gains nothing that the rows can show" in words
    answer = json.loads(advise(tmp_path, "--json", frame=noise).stdout)
    assert all(0 < each["lam"] < np.inf for each in [answer, *answer["candidates"]])


def test_enough_rows_tell_a_clear_loser_apart(tmp_path):
    x = np.random.default_rng(1).uniform(-1, 1, (200, 3))
    frame = pd.DataFrame(x).assign(y=x[:, 0] * x[:, 1])
    answer = json.loads(advise(tmp_path, "--json", frame=frame).stdout)
    odd = {"linear", "tanh", "sign"}  # which cannot learn an even target
    assert odd.isdisjoint([answer["activation"], *answer["tied"], *answer["better"]])
    assert answer["measured"] < answer["predicting_the_mean"]["measured"] / 10
    linear = next(each for each in answer["candidates"] if each["activation"] == "linear")
    assert answer["gain_over_linear"] == pytest.approx(1 - answer["measured"] / linear["measured"])


def test_a_long_table_is_subsampled_with_a_note(tmp_path):
    answer = json.loads(advise(tmp_path, "--max-rows", "30", "--seed", "3", "--json").stdout)
    assert "subsample of 30 of the 80 rows" in answer["notes"][0]
    assert run(answer["code"])["measured"] == pytest.approx(answer["measured"], rel=1e-5)


@pytest.mark.parametrize(
    ("options", "frame", "message"),
    [
        (["--features", "0"], FRAME, "--features = 0 must be a whole number"),
        (["--features", "1e9"], FRAME, "the limit, 1,000,000"),
        (["--scale", "column"], FRAME, "did you mean 'columns'"),
        (["--target", "z"], FRAME, "unknown target column 'z'"),
        (["--max-rows", "3"], FRAME, "advice needs 20"),
        ([], FRAME[:10], "advice needs 20"),
        (
            [],
            FRAME.assign(town=["Leeds", *range(79)]),
            "'Leeds', in line 2",
        ),
    ],
)
def test_bad_input_is_refused(options, frame, message, tmp_path):
    assert message in advise(tmp_path, *options, frame=frame, exit_code=2).stderr
