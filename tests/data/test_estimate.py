"""The estimate on a user's rows, against simulation and against the formulas summed in full."""

import numpy as np
import pytest
import xarray as xr
from scipy.optimize import brentq
from sklearn.datasets import load_diabetes, load_digits

import rfr_sweep as rfr
from rfr_sweep.api.models.data.kernel import kernel_matrix

RNG = np.random.default_rng(0)
X = RNG.normal(size=(240, 6)) * [3, 2, 1, 1, 0.5, 0.2]
Y = np.sin(X[:, 0]) + X[:, 1] * X[:, 2] / 2 + X[:, 3] + 0.3 * RNG.normal(size=240)


def kernel_of(activation, x):
    lower = np.tril(kernel_matrix(rfr.Activation.named(activation), x))
    return lower + np.tril(lower, -1).T


@pytest.mark.parametrize("d", [1, 2, 3, 40])
def test_the_kernels_have_their_closed_forms(d):
    """ReLU's is the arc-cosine kernel of Cho and Saul, on the sphere as for normal weights."""
    x = np.random.default_rng(d).normal(size=(150, d)) * np.geomspace(0.1, 10, 150)[:, None]
    x[0], x[1] = 0, x[2]
    radii = np.linalg.norm(x, axis=1).clip(1e-100)
    sizes = np.outer(radii, radii) / d
    angles = np.arccos(np.clip(x @ x.T / d / sizes, -1, 1))
    relu = sizes * (np.sin(angles) + (np.pi - angles) * np.cos(angles)) / (2 * np.pi)
    np.testing.assert_allclose(kernel_of("linear", x), x @ x.T / d, atol=1e-10)
    assert np.all(np.abs(kernel_of("relu", x) - relu) <= 3e-5 * sizes + 1e-30)


def summed_in_full(values, vectors, width, n, lam):
    size, d = X.shape
    powers = (Y @ vectors) ** 2 / size

    def state(z):
        s = np.exp(z) / (values + np.exp(z))
        g = np.sum(1 - s)
        return s, 1 - g / width, 1 - g / n, s.sum() / (size * d * np.exp(z))

    def excess(z):
        _, a, b, w = state(z)
        return max(a, 0) * max(b, 0) - lam * w

    s, a, b, _ = state(brentq(excess, -30, 30, xtol=1e-14))
    h, residual = s @ (1 - s) * s.sum() / (s @ s), size * powers @ s**2 / (s @ s)
    overlap = max(size * powers @ s / s.sum(), residual)
    return (a * residual + h / width * overlap) / (a * b + h * (a / n + b / width))


def test_the_tabulated_sums_give_what_the_full_ones_give():
    axes = {"psi1": [1, 20, 300, np.inf], "psi2": [2, 20, 40], "lam": [1e-7, 1e-3, 10]}
    found = rfr.evaluate("tanh", data=(X, Y), scale="none", **axes).test_error.to_series()
    spectrum = np.linalg.eigh(kernel_of("tanh", X) / len(X))
    expected = [summed_in_full(*spectrum, 6 * a, 6 * b, lam) for a, b, lam in found.index]
    np.testing.assert_allclose(found, expected, rtol=1e-8)


@pytest.mark.parametrize("scale", ["global", "columns", "sphere", "none"])
def test_it_lies_over_the_simulation(scale):
    call = {"data": load_diabetes(return_X_y=True), "scale": scale, "outputs": "test_error"}
    call |= {"activation": ["linear", "relu"], "ratio": [0.25, 3], "psi2": 15, "lam": [1e-3, 0.3]}
    measured = rfr.simulate(**call, repeats=12, test_fraction=0.6).test_error.mean("repeat")
    estimated = rfr.evaluate(**call).test_error
    xr.testing.assert_allclose(estimated, measured.drop_vars("n_test"), rtol=0.08)
    assert estimated.max() > 1.1 * estimated.min()


def test_it_sees_that_relu_beats_a_linear_activation_on_digits():
    x, y = load_digits(return_X_y=True)
    tuned = rfr.tune_ridge(["linear", "relu"], data=(x[::3], y[::3]), psi1=8)
    ridges = {"lam": tuned.best_lam, "repeats": 30, "outputs": "test_error"}
    runs = rfr.simulate(["linear", "relu"], data=(x[::3], y[::3]), psi1=8, **ridges)
    assert (tuned.N, tuned.n_train) == (runs.N, runs.n_train)
    np.testing.assert_allclose(tuned.test_error, runs.test_error.mean("repeat"), rtol=0.15)
    assert tuned.test_error[1] < 0.6 * tuned.test_error[0]


@pytest.mark.parametrize("activation", ["linear", "relu", "sign", "quadratic"])
def test_no_ridge_beats_the_tuned_one(activation):
    call = {"data": (X, Y), "psi1": [0.2, 1, 20, 21, 500, np.inf], "psi2": [0.5, 1, 20, 40]}
    tuned = rfr.tune_ridge(activation, **call)
    ridges = [0, *np.geomspace(1e-9, 1e4, 260), np.inf]
    least = rfr.evaluate(activation, **call, lam=ridges).test_error.min("lam", skipna=False)
    assert (tuned.test_error <= least * (1 + 1e-8)).all()
    np.testing.assert_allclose(tuned.test_error, least, rtol=1e-3)
    again = rfr.evaluate(activation, **call, lam=tuned.best_lam)
    np.testing.assert_array_equal(again.test_error, tuned.test_error)


def test_the_ends_of_the_ridge_are_its_limits():
    call = {"data": (X, Y), "psi1": [0.5, 1, 5, 50], "psi2": [3, 20]}
    risks = rfr.evaluate(["linear", "relu"], **call, lam=[0, 1e-14, 1e9, np.inf]).test_error
    np.testing.assert_allclose(risks.isel(lam=0), risks.isel(lam=1), rtol=1e-5)
    np.testing.assert_allclose(risks.isel(lam=[2, 3]), Y.var(), rtol=1e-6)
    peak = rfr.evaluate(["linear", "relu"], data=(X, Y), ratio=1, psi2=5, lam=0).test_error
    assert peak[0] < np.inf == peak[1]


def test_a_noiseless_line_needs_no_ridge_and_nothing_learns_from_a_zero():
    line = rfr.tune_ridge("linear", data=(X, X[:, 0]), psi1=2)
    assert line.best_lam == 0 and line.test_error < 1e-15
    nothing = rfr.tune_ridge(rfr.Activation(0, 0), data=(X, Y), psi1=2)
    assert nothing.best_lam == np.inf and nothing.test_error == pytest.approx(Y.var())


def test_centring_does_not_make_a_wide_table_look_learnable():
    """Centred rows have an eigenvalue 0 with no target along it, as a perfect fit would."""
    x, noise = np.random.default_rng(1).normal(size=(60, 200)), np.random.default_rng(2).random(60)
    tuned = rfr.tune_ridge(["linear", "tanh"], data=(x, noise), psi1=10, psi2=60 / 200)
    assert (tuned.test_error > 0.8 * noise.var()).all()


def test_a_repeated_row_does_not_make_interpolation_look_exact():
    call = {"activation": "relu", "psi1": 500}
    clean = rfr.tune_ridge(data=(X, Y), psi2=40, **call)
    with pytest.warns(UserWarning, match="inputs of 1 row repeat"):
        twin = rfr.tune_ridge(data=(np.r_[X, X[:1]], np.r_[Y, Y[:1]]), psi2=241 / 6, **call)
    np.testing.assert_allclose(twin.test_error, clean.test_error, rtol=1e-9)


def test_rows_of_a_few_discrete_inputs_all_count():
    x = np.random.default_rng(3).integers(2, size=(300, 3))
    y = (x[:, 0] ^ x[:, 1]) + 0.5 * np.random.default_rng(4).normal(size=300)
    assert rfr.tune_ridge("relu", data=(x, y), psi1=30).test_error == pytest.approx(0.25, rel=0.15)
