import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from rfr_sweep import simulate
from rfr_sweep.api.in_memory import compute_dataset
from rfr_sweep.errors import InputError, RunError
from rfr_sweep.simulation.draws import Draw
from rfr_sweep.simulation.user_data import SCALINGS, UserData
from rfr_sweep.tables.examples import read_examples

X = np.random.default_rng(0).normal(5, [1, 2, 30, 0.1], (200, 4))
SLOPE = np.array([1, -2, 0.1, 3])
Y = X @ SLOPE
CALL = {"psi1": 5, "lam": [0, 0.1], "repeats": 2}


def sample(data, scale="none", repeat=0):
    draw = Draw(seed=0, repeat=repeat, d=4, width=1, n_train=100)
    return UserData.of(read_examples(data)).at_scale(scale, scale).sample(draw)


def with_value(array, index, value):
    array = array.copy()
    array[index] = value
    return array


def test_a_linear_model_finds_a_linear_target_and_its_slope():
    runs = simulate("linear", data=(X, Y), scale="none", psi1=5, lam=0)
    assert (int(runs.d), int(runs.N), int(runs.n_train), int(runs.n_test)) == (4, 20, 160, 40)
    np.testing.assert_allclose(runs.test_error, 0, atol=1e-12)
    np.testing.assert_allclose(runs.sensitivity, SLOPE @ SLOPE)
    np.testing.assert_allclose(runs.gradient_norm, SLOPE @ SLOPE)


def test_the_test_rows_are_held_out_and_change_with_the_repeat():
    first, second = (sample((X, np.arange(200)), repeat=repeat) for repeat in (0, 1))
    assert len(np.union1d(first.y_train, first.y_test)) == 140
    np.testing.assert_array_equal(first.x_test, X[first.y_test[:, 0].astype(int)])
    assert set(first.y_test[:, 0]) != set(second.y_test[:, 0])


def test_a_test_set_of_the_users_own_is_kept():
    drawn = sample((X[:150], Y[:150], X[150:], Y[150:]))
    np.testing.assert_array_equal(drawn.x_test, X[150:])
    assert set(drawn.y_train[:, 0]) <= set(Y[:150])


@pytest.mark.parametrize(("scale", "axis"), [("global", None), ("columns", 0), ("sphere", 1)])
def test_the_scaling_is_as_stated_and_never_sees_the_test_rows(scale, axis):
    drawn, other = (sample((X, Y, size * X, size * Y), scale) for size in (1, 9))
    np.testing.assert_allclose(np.mean(drawn.x_train**2, axis=axis), 1)
    assert drawn.y_train.mean() == pytest.approx(0, abs=1e-12)
    np.testing.assert_array_equal(drawn.x_train, other.x_train)
    np.testing.assert_array_equal(drawn.y_train, other.y_train)
    assert SCALINGS[scale] in simulate("relu", data=(X, Y), scale=scale, **CALL).data_convention


def test_a_constant_column_stays_out_of_the_model():
    drawn = sample((with_value(X, (slice(None), 1), 0.1), Y), "columns")
    assert not drawn.x_train[:, 1].any()


def test_files_frames_and_bytes_give_what_arrays_give(tmp_path):
    pixels = np.abs(X).astype(np.uint8)
    np.savez_compressed(tmp_path / "data.npz", X=np.asfortranarray(pixels), y=Y[:, None])
    expected = simulate("relu", data=(pixels.astype(float), Y), **CALL)
    for data in (tmp_path / "data.npz", (pd.DataFrame(pixels), pd.Series(Y))):
        xr.testing.assert_identical(simulate("relu", data=data, **CALL), expected)


def test_a_file_travels_as_its_path_and_may_not_change(tmp_path):
    path = tmp_path / "data.npz"
    np.savez(path, X=X, y=Y)
    plan = simulate.plan("relu", data=str(path), **CALL)
    assert len(pickle.dumps(plan)) < X.nbytes
    np.savez(path, X=X, y=with_value(Y, 7, 0))
    assert simulate.plan("relu", data=path, **CALL).task.settings() != plan.task.settings()
    with pytest.raises(RunError, match="has changed"):
        compute_dataset(plan)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"data": (with_value(X, (3, 1), np.nan), Y)}, r"X\[3, 1\] is nan"),
        ({"data": (X, with_value(Y, 9, np.inf))}, r"y\[9\] is inf"),
        ({"data": (np.ma.masked_greater(X, 9), Y)}, "masked"),
        ({"data": (X, Y[1:])}, r"y has shape \(199,\).* 200 rows"),
        ({"data": (X, X)}, "y has shape"),
        ({"data": (Y, Y)}, "rows × columns"),
        ({"data": (X, Y, X[:, :2], Y)}, "X_test has 2"),
        ({"data": (X, Y.astype(str))}, "real numbers"),
        ({"data": ([[1, 2], [3]], [1, 2])}, "not a dense array"),
        ({"data": (X[:2], Y[:2])}, "too few rows"),
        ({"data": X}, r"must be \(X, y\)"),
        ({"data": {"X": X, "y": Y, "X_test": X}}, "lacks y_test"),
        ({"data": "nowhere.npz"}, "cannot read the data file"),
        ({"data": __file__}, "not an .npz file"),
        ({"psi2": 41}, "too few rows.* only 160"),
        ({"d": 5}, "X has 4 columns"),
        ({"tau": 1}, "tau describes the synthetic target"),
        ({"test_fraction": 1}, "test_fraction = 1"),
        ({"data": (X, Y, X, Y), "test_fraction": 0.5}, "its own test set"),
        ({"scale": "column"}, "did you mean 'columns'"),
        ({"activation": np.exp, "data": (1e3 * X, Y), "scale": "none"}, "scale X or σ down"),
    ],
)
def test_bad_data_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        simulate(**{"activation": "relu", "data": (X, Y)} | CALL | change)


class LeavesAMark:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_file_is_never_unpickled(tmp_path):
    mark = LeavesAMark(tmp_path / "mark")
    np.savez(tmp_path / "objects.npz", X=np.array([mark]), y=Y)
    (tmp_path / "pickle.npz").write_bytes(pickle.dumps(mark))
    for name, message in (("objects.npz", "never unpickled"), ("pickle.npz", "not an .npz")):
        with pytest.raises(InputError, match=message):
            simulate("relu", data=tmp_path / name, **CALL)
    assert not mark.path.exists()


@pytest.mark.parametrize(
    "names", [("X", "y", "Xtest", "ytest"), ("x_train", "Y_train", "test_x", "Y-Test")]
)
def test_a_test_set_is_found_in_any_spelling(tmp_path, names):
    arrays = X[:150], Y[:150], X[150:], Y[150:]
    np.savez(tmp_path / "data.npz", **dict(zip(names, arrays, strict=True)))
    expected = simulate("relu", data=arrays, **CALL)
    xr.testing.assert_identical(simulate("relu", data=tmp_path / "data.npz", **CALL), expected)


def test_no_other_array_is_left_out_in_silence():
    with pytest.raises(InputError, match="holds test_rows, test_labels: name a test set X_test"):
        simulate("relu", data={"X": X, "y": Y, "test_rows": X, "test_labels": Y}, **CALL)
    with pytest.warns(UserWarning, match="and not X_val, y_val"):
        simulate("relu", data={"X": X, "y": Y, "X_val": X, "y_val": Y, "latest": 3}, **CALL)


def test_rows_that_are_indexed_in_another_order_are_pointed_out():
    with pytest.warns(UserWarning, match="X and y have different indexes"):
        simulate.plan("relu", data=(pd.DataFrame(X), pd.Series(Y).sort_values()), **CALL)
