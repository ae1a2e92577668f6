"""Tables that would mislead get the right advice, or a note that names the cause.

Unless a test says otherwise there are 200 rows, y = ab + a + noise of 0.1, and 128 features.
"""

import hashlib
import json
import warnings

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from click.testing import CliRunner

import rfr_sweep as rfr
from rfr_sweep.api.advice import Measured
from rfr_sweep.cli import main
from rfr_sweep.errors import InputError
from tests.engine.support import shards

A, B, NOISE, *OTHERS = np.random.default_rng(0).normal(size=(6, 200))
FRAME = pd.DataFrame({"a": A, "b": B, "y": A * B + A + 0.1 * NOISE})
ROUNDED = np.array([0.3, 0.1 + 0.2] * 100)
DROWNED = FRAME.assign(**{f"c{index}": 1000 * other for index, other in enumerate(OTHERS)})


@pytest.fixture
def advise(tmp_path):
    def advise(frame, *options, as_json=True):
        frame.to_csv(path := tmp_path / "table.csv", index=False)
        words = ["advise", str(path), "--target=y", "--features=128", *options]
        result = CliRunner().invoke(main, words + ["--json"] * as_json, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout) if as_json else result.output

    return advise


def tuned(frame, activation="softplus", **options):
    psi1 = 128 / (frame.shape[1] - 1)
    return rfr.tune_ridge(activation, **{"data": frame, "target": "y", "psi1": psi1} | options)


def said_by(function, *arguments, **options):
    with warnings.catch_warnings(record=True, action="always") as caught:
        function(*arguments, **options)
    return " ".join(str(each.message) for each in caught)


def test_columns_that_drown_the_others_are_the_first_thing_said_and_auto_scales_them(advise):
    assert advise(DROWNED, as_json=False).startswith("Note: The columns differ in size")
    answer = advise(DROWNED, "--scale=auto")
    assert (answer["scale"], answer["activation"], answer["notes"]) == ("columns", "softplus", [])
    assert answer["measured"] < 0.03


@pytest.mark.parametrize("function", [rfr.evaluate, rfr.simulate])
def test_the_functions_warn_only_if_no_scale_is_given(function):
    call = {"activation": "relu", "data": DROWNED, "target": "y", "psi1": 4, "lam": 0.1}
    assert "scale='auto'" in said_by(function, **call)
    assert not said_by(function, **call, scale="global")
    assert not said_by(function, **call | {"data": FRAME})
    assert not said_by(function, **call | {"data": FRAME.assign(b=2 * B, y=A + B)})  # an exact fit


def test_auto_keeps_sizes_that_help_whatever_the_other_inputs():
    faint = FRAME.assign(**{f"c{n}": 0.01 * np.roll(NOISE, n) for n in range(1, 13)})
    for frame, scale in ((faint, "global"), (DROWNED, "columns")):
        plans = [
            rfr.tune_ridge.plan(name, data=frame, target="y", psi1=psi1, scale="auto", **others)
            for name, psi1, others in [("linear", 1, {}), ("sin", 99, {"seed": 5, "max_rows": 9})]
        ]
        assert [plan.attrs["scale"] for plan in plans] == [scale, scale]
    assert not said_by(tuned, faint)


def test_a_code_for_missing_spoils_the_fit_until_it_is_given():
    frame = FRAME.assign(b=FRAME.b.mask(FRAME.index % 10 == 0, -200))
    assert "--missing -200" in said_by(tuned, frame)
    with pytest.warns(UserWarning, match="20 rows of 200"):
        assert tuned(frame, missing=-200).test_error < 0.02


@pytest.mark.parametrize("name", ["id", "row.names", "Serial No.", "S.No", "Obs", "Sr. No.", "ID#"])
def test_a_serial_number_does_not_give_a_sorted_target_away(name):
    frame = FRAME.assign(y=np.sort(NOISE))
    frame.insert(0, name, np.delete(np.arange(1, 202), 50))
    with pytest.warns(UserWarning, match="only labels the rows"):
        assert tuned(frame).test_error == pytest.approx(NOISE.var(), rel=0.05)


@pytest.mark.parametrize(("scale", "unit"), [("columns", 1), ("global", 2.0**100)])
def test_a_column_that_varies_by_rounding_is_constant(scale, unit, advise):
    frame = FRAME.assign(c=unit * ROUNDED)
    answer = advise(frame, f"--scale={scale}")
    exec(answer["code"], found := {})
    assert found["measured"] == pytest.approx(answer["measured"], rel=1e-4)
    assert answer["measured"] < 0.02 and "only by rounding" in answer["notes"][0]
    with pytest.warns(UserWarning, match="only by rounding counts as constant: 'c'"):
        rounded = tuned(frame, scale=scale)
    assert rounded.test_error == tuned(FRAME.assign(c=0.3), scale=scale).test_error


@pytest.mark.parametrize("task", ["evaluate", "simulate"])
@pytest.mark.parametrize(("column", "resumes"), [(ROUNDED, False), (np.full(200, 0.3), True)])
def test_a_store_that_took_rounding_for_data_does_not_resume(task, column, resumes, store):
    """The first release hashed the numbers as they were written, and fitted those."""
    x, y = np.c_[A, B, column], FRAME.y.to_numpy()
    np.savez(data := store.with_name("rows.npz"), X=x, y=y)
    spec = {"task": task, "activation": "relu", "data": str(data), "psi1": [4], "lam": 0.1}
    begun = rfr.run(spec, store, quiet=True).load()
    as_written = hashlib.sha256(b"(200, 3) 0" + x.tobytes() + y.tobytes()).hexdigest()
    root = store / "zarr.json"
    root.write_text(root.read_text().replace(begun.data_sha256, as_written))
    shards(store, "test_error")[0].unlink()
    if resumes:
        xr.testing.assert_equal(rfr.run(spec, store, quiet=True), begun)
    else:
        with pytest.raises(InputError, match="data_sha256"):
            rfr.run(spec, store, quiet=True)


@pytest.mark.parametrize("jitter", [0, 1e-10])
def test_repeated_rows_are_named(jitter):
    twice = pd.concat([FRAME[:150], FRAME[:150] + jitter])
    assert "of the 300 rows are repeats" in said_by(tuned, twice, "relu", psi1=300)


@pytest.mark.parametrize("size", [1e4, 1e8])
def test_an_estimate_that_rests_on_rounding_says_so(size):
    call = {"data": FRAME.assign(c=size * OTHERS[0]), "target": "y", "psi1": 64 / 3}
    assert "unreliable" in said_by(rfr.evaluate, "tanh", **call, lam=0, scale="global")
    assert not said_by(rfr.evaluate, "tanh", **call, lam=0.01, scale="global")
    assert not said_by(rfr.evaluate, "tanh", **call, lam=0, scale="columns")


def test_a_smooth_kernel_on_few_directions_is_named_where_it_fails():
    call = {"data": FRAME.assign(b=100 * B), "target": "y", "psi1": 32, "scale": "global"}
    names = ["linear", "quadratic", "relu", "tanh"]
    assert "too few directions for tanh, so" in said_by(rfr.evaluate, names, **call, lam=0)
    assert not said_by(rfr.evaluate, names, **call, lam=1e-4)
    assert not said_by(rfr.evaluate, names, **call | {"psi1": 2}, lam=0)


def test_one_far_row_neither_spoils_a_measurement_nor_makes_a_tie(advise):
    held_out = np.random.default_rng(0).permutation(200)[-1]
    frame = FRAME.assign(
        y=np.tanh(2 * A) + 0.15 * NOISE, b=FRAME.b.mask(FRAME.index == held_out, 15)
    )
    answer = advise(frame)
    measured = {each["activation"]: each["measured"] for each in answer["candidates"]}
    assert measured["sin"] < 0.05 and measured["softplus"] < 0.15
    assert all(measured[name] < 2 * answer["measured"] for name in answer["tied"])


def test_a_few_huge_losses_do_not_hide_a_loser():
    sound = Measured(0.03 * NOISE[:40] ** 2)
    assert sound.beats(Measured(np.r_[6, sound.losses[1:]]))
    assert not sound.beats(Measured(np.r_[0.2, sound.losses[1:]]))


def test_a_steady_lead_counts_only_if_it_matters():
    assert [Measured(A**2).beats(Measured(A**2 + lead)) for lead in (1e-5, 0.01)] == [False, True]


def test_a_leader_that_loses_to_the_mean_is_not_advised(advise):
    held_out = np.random.default_rng(0).permutation(60)[-12:]
    frame = FRAME[:60].assign(y=FRAME.y[:60].mask(FRAME.index[:60].isin(held_out), 0))
    text = advise(frame, as_json=False)
    assert "Do not rely on this ranking" in text and "\nUse " not in text


def test_the_units_change_nothing(advise):
    clean = advise(FRAME[:80])
    for x_unit, y_unit in ((1e-100, 1e90), (1e90, 1e-90)):
        scaled = advise(FRAME[:80] * [x_unit, x_unit, y_unit])
        assert all(scaled[key] == clean[key] for key in ("activation", "tied", "better", "notes"))
        for key in ("predicted", "measured", "standard_error"):
            assert scaled[key] / y_unit**2 == pytest.approx(clean[key], rel=1e-3)


@pytest.mark.parametrize(
    ("units", "scale"),
    [([1e-160, 1e-160, 1], None), ([1e-160, 1, 1], "columns"), ([1, 1, 1e-160], "auto")],
)
def test_numbers_whose_squares_vanish_are_refused(units, scale):
    with pytest.raises(InputError, match=r"varies by only .*e-1[56]"):
        tuned(FRAME * units, scale=scale)
