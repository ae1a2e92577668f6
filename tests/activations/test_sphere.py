"""Moments on the sphere, against mpmath's quadrature and Gegenbauer polynomials."""

import mpmath as mp
import numpy as np
import pytest

from rfr_sweep import Activation
from rfr_sweep.activations.sphere import mean_slope, multiplicity, sphere_moments


def expectation(function, d, kinks=()):
    """Over x = u/√d."""

    def weighted(g):
        return mp.quad(lambda x: g(x) * (1 - x * x) ** (mp.mpf(d - 3) / 2), [-1, *kinks, 1])

    return float(weighted(function) / weighted(lambda x: 1))


@pytest.mark.parametrize("d", [3, 4, 12])
def test_a_kink_is_found_at_every_radius(d):
    radii = [0.8, 5.0]
    moments = sphere_moments(lambda x: np.maximum(x - 0.7, 0), d, 5, radii)
    order = mp.mpf(d - 2) / 2
    for row, radius in enumerate(radii):
        for k in (0, 2, 5):
            norm = multiplicity(d, k) ** 0.5 / mp.gegenbauer(k, order, 1)
            exact = norm * expectation(
                lambda x, k=k, r=radius: r * x > 0.7 and (r * x - 0.7) * mp.gegenbauer(k, order, x),
                d,
                [0.7 / radius],
            )
            assert moments.mu[row, k] == pytest.approx(float(exact), abs=1e-12)


@pytest.mark.parametrize("d", [3, 4, 5, 30])
def test_the_mean_slope(d):
    exact = expectation(lambda x: mp.sech(d**0.5 * x) ** 2, d, [0])
    assert mean_slope(np.tanh, d) == pytest.approx(exact, rel=1e-9)
    assert mean_slope(np.abs, d) == 0


@pytest.mark.parametrize("name", ["relu", "tanh", "step", "sin"])
def test_a_large_sphere_is_gaussian(name):
    activation = Activation.named(name)
    mu, rest = sphere_moments(activation.function, 10**9, 4)
    expected = activation.mu0, activation.mu1, activation.mu_star
    np.testing.assert_allclose([mu[0], mu[1], rest[1] ** 0.5], expected, atol=1e-8)
    assert mean_slope(activation.function, 10**9) == pytest.approx(activation.mu1, abs=1e-8)


@pytest.mark.parametrize("d", [2, 3, 24, 10**6])
def test_a_polynomial_has_no_higher_degree(d):
    mu, rest = sphere_moments(lambda x: x * x + 3 * x, d, 16)
    np.testing.assert_allclose(mu[:3], [1, 3, (d - 1) / multiplicity(d, 2) ** 0.5], rtol=1e-13)
    assert not mu[3:].any() and not rest[2:].any()
