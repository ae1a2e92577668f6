"""The model against the plainest possible implementation, on the same draws."""

import numpy as np
import pytest

from rfr_sweep import Activation, simulate
from rfr_sweep.simulation.draws import FIRST_LAYERS, Draw, Synthetic
from rfr_sweep.simulation.ridge import Ridge

D, F1, F_STAR, TAU = 12, 1.3, 0.6, 0.4
SLOPES = {
    "relu": (lambda x: np.maximum(x, 0), lambda x: 1.0 * (x > 0)),
    "tanh": (np.tanh, lambda x: 1 / np.cosh(x) ** 2),
    "affine": (lambda x: 0.5 - 2 * x, lambda x: np.full_like(x, -2)),
}


def plain_ridge(features, labels, penalty):
    width = features.shape[1]
    stacked = np.vstack([features, np.sqrt(penalty) * np.eye(width)])
    return np.linalg.lstsq(stacked, np.append(labels, np.zeros(width)))[0]


def plain_model(name, draw, init, lam):
    sigma, slope = SLOPES[name]
    sample, theta = Synthetic().sample(draw), FIRST_LAYERS[init](draw) / np.sqrt(D)
    y, truth = (labels @ [F1, F_STAR, TAU] for labels in (sample.y_train, sample.y_test))
    features = sigma(sample.x_train @ theta.T)
    a = plain_ridge(features, y, draw.n_train * draw.width * lam / D)
    gradients = (slope(sample.x_test @ theta.T) * a) @ theta
    return {
        "test_error": np.mean((sigma(sample.x_test @ theta.T) @ a - truth) ** 2),
        "train_error": np.mean((features @ a - y) ** 2),
        "weight_norm": a @ a,
        "sensitivity": np.sum(gradients.mean(axis=0) ** 2),
        "gradient_norm": np.sum(gradients**2) / len(gradients),
    }


@pytest.mark.parametrize("init", FIRST_LAYERS)
@pytest.mark.parametrize(("psi1", "psi2"), [(0.5, 3), (2, 4), (3, 3), (5, 2), (3, 0.5)])
@pytest.mark.parametrize("name", SLOPES)
def test_every_measure_matches_a_plain_implementation(name, psi1, psi2, init):
    runs = simulate(
        SLOPES[name][0], d=D, psi1=psi1, psi2=psi2, lam=[0, 1e-12, 0.1], f1=F1, f_star=F_STAR,
        tau=TAU, repeats=1, seed=4, init=init,
    ).squeeze()  # fmt: skip
    draw = Draw(seed=4, repeat=0, d=D, width=int(runs.N), n_train=int(runs.n_train))
    # ReLU's difference quotient is off at the few points that lie within a step of its kink, and
    # random directions measure the gradient's spread to about 4%.
    tolerances = {"sensitivity": 1e-3 if name == "relu" else 1e-5}
    tolerances["gradient_norm"] = 1e-6 if name == "affine" else 0.15
    for lam in runs.lam.values:
        for measure, expected in plain_model(name, draw, init, lam).items():
            close = pytest.approx(expected, rel=tolerances.get(measure, 1e-6), abs=1e-14)
            assert float(runs[measure].sel(lam=lam)) == close, (measure, lam)


@pytest.mark.parametrize("shape", [(30, 50), (50, 30)])
@pytest.mark.parametrize("rank", [0, 7, 30])
def test_no_penalty_gives_the_least_norm_at_any_rank(shape, rank):
    normal = np.random.default_rng(0).standard_normal
    features, labels = normal((shape[0], rank)) @ normal((rank, shape[1])), normal((shape[0], 2))
    expected = np.linalg.pinv(features, rcond=1e-12) @ labels
    np.testing.assert_allclose(Ridge(features, labels).fit(0).weights, expected, atol=1e-8)


@pytest.mark.parametrize("width", [20, 35])
def test_the_residuals_of_a_nearly_exact_fit_keep_their_digits(width):
    normal = np.random.default_rng(0).standard_normal
    left, right = np.linalg.qr(normal((20, 20)))[0], np.linalg.qr(normal((width, 20)))[0]
    singular, labels, penalty = np.geomspace(1, 1e-3, 20), normal((20, 1)), 1e-15
    expected = (left * (penalty / (singular**2 + penalty))) @ left.T @ labels
    found = Ridge((left * singular) @ right.T, labels).fit(penalty).residuals
    assert np.linalg.norm(found - expected) < 1e-8 * np.linalg.norm(expected)


def test_a_tiny_nonlinear_part_is_not_mistaken_for_rounding():
    activations = [Activation(1, 1e-3), Activation(1, 1e-9), Activation(1, 0)]
    runs = simulate(activations, d=40, psi1=4, psi2=2, lam=0, snr=1, repeats=1).squeeze()
    assert (runs.train_error[:2] < 1e-8).all()
    assert runs.train_error[2] > 0.2


def test_a_function_that_is_linear_only_near_zero_is_not_taken_for_linear():
    x = np.random.default_rng(0).normal(0, 1000, (50, 3))
    runs = simulate(
        lambda z: np.clip(z, -99, 99), data=(x, x[:, 0] ** 2), scale="none", psi1=200, lam=0
    )
    assert (runs.train_error < 1e-6).all()


def test_one_factorisation_serves_every_ridge_and_target(monkeypatch):
    shapes, eigh = [], np.linalg.eigh
    monkeypatch.setattr(np.linalg, "eigh", lambda gram: shapes.append(gram.shape) or eigh(gram))
    lam = np.linspace(0, 1, 150)
    simulate("relu", d=10, psi1=[2, 9], psi2=4, lam=lam, snr=[1, 2], tau=[1, 3], repeats=1)
    assert sorted(shapes) == [(20, 20), (40, 40)]


@pytest.mark.parametrize(
    ("init", "variance", "bound"),
    [("sphere", 1, 10), ("xavier", 1 / 300, 0.1), ("kaiming", 2 / 400, np.inf)],
)
def test_first_layers_have_their_stated_scale(init, variance, bound):
    theta = FIRST_LAYERS[init](Draw(seed=0, repeat=0, d=100, width=400, n_train=1))
    assert np.mean(theta**2) == pytest.approx(variance, rel=0.03)
    assert np.abs(theta).max() <= bound


def test_the_parts_of_the_target_are_orthonormal():
    sample = Synthetic().sample(Draw(seed=0, repeat=0, d=100, width=1, n_train=20_000))
    np.testing.assert_allclose(np.sum(sample.x_train**2, axis=1), 100)
    np.testing.assert_allclose(sample.y_train.T @ sample.y_train / 20_000, np.eye(3), atol=0.06)
    assert not sample.y_test[:, 2].any()
