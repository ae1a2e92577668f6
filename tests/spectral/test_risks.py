"""The spectral risks against the oracle, also where blocks are dropped, merged or paired."""

from math import pi, sqrt

import mpmath as mp
import numpy as np
import pytest
from scipy.special import gammaln

import rfr_sweep as rfr
from tests.spectral import oracle

RELU = rfr.Activation.named("relu")
pytestmark = pytest.mark.filterwarnings("ignore:.*effective dimension")


def assert_matches(found, expected, rtol):
    for name, value in expected.items():
        assert float(found[name]) == pytest.approx(float(value), rel=rtol, abs=0), name


def linear_blocks(spectrum, activation, convert=np.asarray):
    names = "eigenvalues", "multiplicity", "signal", "test_eigenvalues"
    gamma, rho, power, test = (convert(getattr(spectrum, name)) for name in names)
    e, tail = activation.mu1**2 * gamma, activation.mu_star**2
    return dict(e=e, rho=rho, power=power, tail=tail, kappa=1 / gamma, shift=test / gamma)  # noqa: C408


@pytest.mark.parametrize("seed", range(25))
def test_wide_spectra_match_mpmath(seed):
    rng = np.random.default_rng(seed)
    count = rng.integers(2, 7)
    spectrum = rfr.Spectrum(*(10 ** rng.uniform(-span, 0, count) for span in (12, 3, 6, 6)))
    activation = rfr.Activation(1, rng.choice([0, 1e-6, 0.3]))
    psi1, psi2, lam, tau = 10 ** rng.uniform([-2, -2, -14, -3], [3, 3, 2, 1])
    psi2 = rng.choice([psi2, psi1, psi1 * (1 + 1e-9)])
    found = rfr.evaluate(
        activation, spectrum=spectrum, psi1=psi1, psi2=psi2, lam=lam, f1=1, tau=tau
    )
    with mp.workdps(60):
        numbers = dict(
            zip(
                ["psi1", "psi2", "lam", "noise"],
                oracle.exact([psi1, psi2, lam, tau**2]),
                strict=True,
            )
        )
        expected = oracle.risks(**linear_blocks(spectrum, activation, oracle.exact), **numbers)
    assert_matches(found, expected, 1e-11)


@pytest.mark.parametrize("capacity", [0.2, 1.5, 4])
def test_a_long_spectrum_is_compressed_to_1e_9(capacity):
    law, rng = rfr.Spectrum.power_law(10_000, capacity, 0.3), np.random.default_rng(0)
    test = law.eigenvalues * rng.uniform(0, 3, law.size)
    spectrum = rfr.Spectrum(law.eigenvalues, signal=law.signal, test_eigenvalues=test)
    for activation in (RELU, rfr.Activation(1, 0)):
        for psi1, psi2, lam in 10 ** rng.uniform([-3, -3, -4], [1, 1, 0], (4, 3)):
            point = {"psi1": psi1, "psi2": psi2, "lam": lam}
            expected = oracle.risks(**linear_blocks(spectrum, activation), **point, noise=1)
            assert_matches(
                rfr.evaluate(activation, spectrum=spectrum, f1=1, **point), expected, 1e-9
            )


def test_a_published_power_law():
    """Simon et al. (2024) have 1.64122 for eigenvalues and powers i^−1.5, n = 256 and N = 10."""
    size = 10_000
    total = np.sum(np.arange(1, size + 1) ** -1.5)
    found = rfr.evaluate(
        rfr.Activation(sqrt(total), 0), spectrum=rfr.Spectrum.power_law(size, 1.5, 1 / 6),
        psi1=10 / size, psi2=256 / size, lam=10 / 256, f1=sqrt(total), tau=sqrt(0.5),
    )  # fmt: skip
    assert float(found.test_error) + 0.5 == pytest.approx(1.64122, rel=1e-4)


@pytest.mark.parametrize(("counts", "d"), [([1] * 60, 60), ([2, 5, 13], 20)])
def test_pair_blocks_are_those_of_every_pair_of_dimensions(counts, d):
    rng = np.random.default_rng(1)
    spectrum = rfr.Spectrum(rng.lognormal(size=len(counts)), counts, *rng.random((2, len(counts))))
    blocks, point = linear_blocks(spectrum, RELU), {"psi1": 9, "psi2": 14, "lam": 1e-3}
    gamma, shift = (np.repeat(v, counts) for v in (spectrum.eigenvalues, blocks["shift"]))
    pairs, shifts = (np.outer(v, v)[np.triu_indices(d)] for v in (gamma, shift))
    mu2_sq, ones = 1 / (4 * pi), np.ones(len(pairs) + 1)
    more = {"e": d * np.append(mu2_sq * pairs / pairs.sum(), RELU.mu0**2), "rho": ones / d}
    more |= {"power": 0 * ones, "kappa": 0 * ones, "shift": np.append(shifts, 1)}
    blocks |= {name: np.append(blocks[name], values) for name, values in more.items()}
    expected = oracle.risks(**blocks | {"tail": RELU.mu_star**2 - mu2_sq}, **point, noise=1)
    assert_matches(rfr.evaluate(RELU, spectrum=spectrum, d=d, f1=1, **point), expected, 1e-9)


@pytest.mark.parametrize(("psi", "lam"), [(0.5, 0.1), (20, 1e-3), (300, 1e-6)])
def test_dropped_degrees_change_nothing_on_the_smallest_sphere(psi, lam):
    """At d = 3, the moments of |x| are Legendre's, and known for any degree."""
    half = np.arange(1, 50_000)
    logs = gammaln(2 * half - 1) - half * np.log(4) - gammaln(half) - gammaln(half + 2)
    counts = np.append(1, 4 * half + 1)
    e, power = 9 * np.append(0.5, np.exp(logs)) ** 2, (counts == 5) * 1.0
    point = {"psi1": psi, "psi2": 1.7 * psi, "lam": lam}
    expected = oracle.risks(e, counts / 3, power, 0, **point, noise=2)
    found = rfr.evaluate("abs", d=3, f1=1, f2=1, **point)
    assert_matches(found, expected | {"test_error": expected["test_error"] + 1}, 1e-8)


def test_a_truncation_that_cannot_be_bounded_is_named():
    with pytest.warns(UserWarning, match="degrees above 1024 of step"):
        rfr.evaluate(["tanh", "step"], d=3, psi1=1e4, psi2=2e4, lam=0, snr=1)


def test_a_large_sphere_is_the_limit():
    call = {"psi1": [0.5, 4], "psi2": 3, "lam": [0, 0.1], "f1": 1, "alpha": 0.3}
    found = rfr.evaluate(["relu", "tanh"], d=10**9, f2=0.5, **call)
    for name, values in found.items():
        limit = rfr.evaluate(["relu", "tanh"], f_star=0.5, **call)[name]
        np.testing.assert_allclose(values, limit, rtol=1e-6)


def test_a_mean_slope_without_a_linear_part_has_a_sensitivity():
    """On this sphere x³ − 2.5x has μ₁ = 0, and its mean slope is 0.5."""
    call = {"d": 10, "psi1": 8, "psi2": 5, "lam": 0.1, "f1": 1, "outputs": "sensitivity"}
    at, beside = rfr.evaluate(
        [lambda x, c=c: x**3 - c * x for c in (2.5, 2.5 + 1e-7)], **call
    ).sensitivity
    assert float(at) == pytest.approx(float(beside), rel=1e-5) and at > 1e-3


@pytest.mark.parametrize("activation", ["linear", "relu"])
def test_an_eigenvalue_of_zero_is_the_limit_of_small_ones(activation):
    spectra = [rfr.Spectrum([4, 1, least], None, [1, 1, 0], [1, 1, 1]) for least in (0, 1e-14)]
    call = {"psi1": [0.5, 4], "psi2": 3, "snr": 2, "alpha": [0, 0.3], "spectrum": spectra}
    for found in (
        rfr.evaluate(activation, **call, lam=0.01, d=30),
        rfr.optimize(**call, lam=0.01, variance=1),
        rfr.optimize(**call, lam=0.01, variance="free"),
    ):
        np.testing.assert_allclose(*found.objective.transpose("spectrum", ...), rtol=1e-9)
