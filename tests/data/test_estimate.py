"""The estimate on a user's rows, against simulation and against plain linear algebra."""

import numpy as np
import pytest
import xarray as xr
from scipy.optimize import brentq
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits

import rfr_sweep as rfr
from rfr_sweep.models.data.kernel import kernel_matrix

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


def test_at_infinite_width_on_all_rows_it_is_the_error_of_leaving_one_out():
    x, y, lams = X[:60], Y[:60], np.array([1e-6, 1e-3, 1])
    kernel, squares = kernel_of("tanh", x), []
    for row, others in enumerate(~np.eye(60, dtype=bool)):
        grams = kernel[others][:, others] + 60 * lams[:, None, None] / 6 * np.eye(59)
        squares.append((np.linalg.solve(grams, y[others]) @ kernel[row, others] - y[row]) ** 2)
    found = rfr.evaluate("tanh", data=(x, y), scale="none", psi1=np.inf, psi2=10, lam=lams)
    np.testing.assert_allclose(found.test_error, np.mean(squares, axis=0), rtol=1e-7)


def test_on_rows_that_are_all_alike_it_is_generalised_cross_validation():
    """Points evenly spaced on a circle have equal leverages."""
    size, angles = 40, 2 * np.pi * np.arange(40) / 40
    x, y = np.column_stack([np.cos(angles), np.sin(angles)]), Y[:size]
    values, vectors = np.linalg.eigh(kernel_of("step", x) / size)
    powers = (y @ vectors) ** 2 / size

    def in_full(width, n, lam):
        def state(z):
            s = np.exp(z) / (values + np.exp(z))
            g = np.sum(1 - s)
            return s, max(1 - g / width, 0), max(1 - g / n, 0), s.sum() / (2 * size * np.exp(z))

        s, a, b, _ = state(brentq(lambda z: np.prod(state(z)[1:3]) - lam * state(z)[3], -30, 30))
        h, residual = s @ (1 - s) * s.sum() / (s @ s), size * powers @ s**2 / (s @ s)
        overlap = size * powers @ s / s.sum()
        return (a * residual + h / width * overlap) / (a * b + h * (a / n + b / width))

    axes = {"psi1": [2, 10, 300, np.inf], "psi2": [2, 10, 20], "lam": [1e-5, 1e-2, 10]}
    found = rfr.evaluate("step", data=(x, y), scale="none", **axes).test_error.to_series()
    expected = [in_full(2 * psi1, 2 * psi2, lam) for psi1, psi2, lam in found.index]
    np.testing.assert_allclose(found, expected, rtol=1e-6)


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


@pytest.mark.parametrize("twins", [1, 60])
def test_repeated_rows_do_not_make_interpolation_look_exact(twins):
    call = {"activation": "relu", "data": (np.r_[X, X[:twins]], np.r_[Y, Y[:twins]]), "psi1": 100}
    on_all = rfr.tune_ridge(**call, psi2=(240 + twins) / 6)
    call |= {"lam": [1e-6, on_all.best_lam.item()], "outputs": "test_error"}
    measured = rfr.simulate(**call, repeats=20).test_error.mean("repeat")
    np.testing.assert_allclose(rfr.evaluate(**call).test_error, measured, rtol=0.2)
    assert on_all.test_error > 0.6 * measured.min()


def test_rows_far_from_the_others_count_with_their_own_error():
    """A tiny ridge fits them exactly. With equal leverages the estimate would be far too low."""
    call = {"activation": "sin", "data": load_breast_cancer(return_X_y=True), "psi1": 8}
    call |= {"lam": [1e-9, 1e-3], "outputs": "test_error"}
    measured = rfr.simulate(**call, repeats=6).test_error.mean("repeat")
    estimated = rfr.evaluate(**call).test_error
    assert estimated[0] > 10 * estimated[1] and measured[0] > 10 * measured[1]


def test_rows_of_a_few_discrete_inputs_all_count():
    x = np.random.default_rng(3).integers(2, size=(300, 3))
    y = (x[:, 0] ^ x[:, 1]) + 0.5 * np.random.default_rng(4).normal(size=300)
    assert rfr.tune_ridge("relu", data=(x, y), psi1=30).test_error == pytest.approx(0.25, rel=0.15)
