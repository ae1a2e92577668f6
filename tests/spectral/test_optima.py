"""The spectral optima are attained, and nothing in a dense search beats them."""

import numpy as np
import pytest
import xarray as xr
from scipy.special import expit

import rfr_sweep as rfr
from tests.spectral import globality

pytestmark = pytest.mark.filterwarnings("ignore:.*effective dimension")

GRID = {
    "psi1": [0.03, 0.4, 1, 7],
    "psi2": [0.2, 1.1, 30],
    "snr": [0.3, 1e3],
    "alpha": [0, 1e-3, 0.4],
}
RIDGES = np.geomspace(1e-26, 1e4, 1500)
LADDER = rfr.Spectrum(100.0 ** -np.arange(10), signal=[1, 0] * 5, name="ladder")
SPECTRA = [LADDER, rfr.Spectrum([30, 1, 0.01], [1, 4, 9], [1, 3, 1], [1, 2, 1])]
SPHERE = {"d": 24, "lam": 0.1, "f1": 1, "tau": 0.5, "variance": "free"}


def assert_lowest(best, rivals, dim):
    assert (best.objective <= rivals.objective.min(dim) * (1 + 1e-12)).all()


def test_the_best_scale_is_the_best_of_many_minima():
    call = {**GRID, "psi1": [0.4, 1, 3], "spectrum": SPECTRA}
    best, rivals = (
        rfr.optimize(lam=1, variance="free", **call),
        rfr.evaluate("linear", lam=RIDGES, **call),
    )
    assert_lowest(best, rivals, "lam")
    attained = rfr.evaluate("linear", lam=1 / best.mu1**2, **call)
    np.testing.assert_allclose(attained.objective, best.objective, rtol=1e-11)
    turns = np.sign(rivals.objective.diff("lam")).diff("lam") == 2
    assert turns.sum("lam").max() >= 5


@pytest.mark.parametrize("lam", [0, 1e-7, 0.02])
def test_the_best_shape_is_global(lam):
    call = {"lam": lam, "spectrum": SPECTRA, **GRID}
    odds = [-800, *np.linspace(-60, 60, 1201)]
    best = rfr.optimize(variance=1, **call)
    rivals = rfr.evaluate(
        [rfr.Activation(*expit([x, -x]) ** 0.5, name=str(x)) for x in odds], **call
    )
    assert_lowest(best, rivals, "activation")
    # At λ = 0, linear is the limit of a vanishing μ★.
    own = xr.apply_ufunc(np.frompyfunc(rfr.Activation, 2, 1), best.mu1, best.mu_star + 1e-25)
    np.testing.assert_allclose(rfr.evaluate(own, **call).objective, best.objective, rtol=1e-10)


@pytest.mark.parametrize(
    "model",
    [{"d": [5, 24], "f2": [0, 2]}, {"spectrum": SPECTRA[1], "d": 40}],
    ids=["sphere", "pairs"],
)
def test_the_best_ridge_is_global(model):
    call = {"activation": ["relu", "tanh", "abs", "quadratic"], **GRID, **model}
    rivals = rfr.evaluate(lam=[0, *RIDGES[800::2], np.inf], outputs="objective", **call)
    assert_lowest(rfr.tune_ridge(**call), rivals, "lam")


def test_no_dense_search_beats_the_optimum_on_the_sphere():
    found = globality.compared(1500, seed=1)
    assert found.excess.min() > -1e-6 and found.excess.max() <= globality.TOLERANCE
    assert not found.excess.isnull().any()


def test_the_simplest_activation_attains_the_optimum_on_the_sphere():
    for psi1, psi2, f2, alpha in [
        (2, 3, 1, 0),
        (5, 8, 2, 0.3),
        (25, 9, 10, 0.6),
        (3, 9, 10, 0.9),
    ]:
        point = {"d": 24, "psi1": psi1, "psi2": psi2, "lam": 0.1, "f1": 1, "f2": f2, "alpha": alpha}
        best = rfr.optimize(**point, variance="free")
        found = rfr.evaluate(
            rfr.simplest_activation(best.mu1, best.mu_star, d=24),
            **point,
            outputs=["objective", "t", "t2"],
        )
        for name, values in found.items():
            assert float(values) == pytest.approx(float(best[name]), rel=1e-11, abs=1e-20)


def test_infinite_width_gives_bayes_rule():
    best = rfr.optimize(psi1=np.inf, psi2=[0.5, 13.5, 90], f2=[0.3, 2], **SPHERE)
    np.testing.assert_allclose(best.mu_star / best.mu1 / best.f2, 1, rtol=1e-10)


def test_infinite_data_wants_no_ridge():
    """The optimum lies on the ridgeless edge, with a slope of 0, or both degrees are unshrunk."""
    rho = 26 * 23 / 48
    psi1 = [*np.geomspace(0.1, 100, 40), 1, rho, 1 + rho, np.inf]
    best = rfr.optimize(psi1=psi1, psi2=np.inf, f2=[0.3, 3, 30], **SPHERE)
    np.testing.assert_allclose(
        (best.t + rho * best.t2) / np.minimum(best.psi1, 1 + rho), 1, rtol=1e-12
    )
    assert (np.isinf(best.mu1) == (best.t > 0)).all()
    assert (np.isinf(best.mu_star) == (best.t2 > 0)).all()


def test_without_a_quadratic_part_the_sphere_has_the_optimum_of_the_limit():
    psi = [0.25, 1, 1 + 1e-9, 3, np.inf]
    call = {**GRID, "psi1": psi, "psi2": psi, "alpha": [0, 0.3, 1], "tau": [0, 2], "f_star": [0, 1]}
    found, limit = (rfr.optimize(**call, lam=0.1, variance="free", d=d) for d in (7, None))
    assert (found.phase == 1).all() and not found.t2.any()
    for name in ("objective", "mu1", "t"):
        np.testing.assert_allclose(found[name], limit[name], rtol=1e-7, atol=1e-24, err_msg=name)


def test_the_gain_is_over_the_tuned_linear_activation():
    call = {"d": 24, "psi1": [0.5, 5, 25], "psi2": [3, 25], "snr": 4, "tau": [0, 0.5], "f2": 1}
    best = rfr.optimize(**call, lam=1, variance="free", outputs=["objective", "gain"])
    linear = rfr.tune_ridge("linear", **call).objective
    np.testing.assert_allclose(best.gain, 1 - best.objective / linear, atol=1e-12)
    assert best.gain.max() > 0.75 and best.gain.min() == 0


@pytest.mark.parametrize(
    ("function", "model"),
    [
        (rfr.optimize, {"d": 9, "f2": 0.3, "lam": 1, "variance": "free"}),
        (rfr.optimize, {"spectrum": LADDER, "lam": 1e-4, "variance": 1}),
        (rfr.evaluate, {"activation": "relu", "d": 4, "f2": 0.3, "lam": 1e-4}),
        (rfr.tune_ridge, {"activation": "relu", "d": 4, "f2": 0.3}),
    ],
)
def test_a_point_has_the_same_bits_in_a_lattice_and_alone(function, model):
    settings = {"snr": np.geomspace(0.1, 1e4, 17), "alpha": np.linspace(0, 1, 9) ** 3}
    lattice = function(psi1=[0.3, 1.01, 6, 900], psi2=[1, 5.9, 700], **settings, **model)
    points = lattice.stack(point=list(lattice.dims))
    alone = function(
        **{n: xr.DataArray(points[n].values, dims="case") for n in lattice.dims}, **model
    )
    for name, values in alone.items():
        np.testing.assert_array_equal(values, points[name], err_msg=name)


@pytest.mark.parametrize("psi2", [2, 7.8, 20, 300])
def test_beside_a_singular_corner_nothing_linear_does_better(psi2):
    axes = {"psi1": 1 + np.geomspace(1e-11, 1e-2, 150), "psi2": psi2, "alpha": [0, 0.1]}
    axes |= {"lam": 1, "f1": [1, 5**0.5], "variance": "free"}
    best, linear = rfr.optimize(**axes, d=24, f2=1), rfr.optimize(**axes, f_star=1)
    assert (best.objective <= linear.objective * (1 + 1e-14)).all()


def test_a_ratio_to_no_noise_is_pointed_out():
    with pytest.warns(UserWarning, match="linear part 0.*give f1"):
        rfr.evaluate.plan("relu", psi1=2, psi2=3, lam=1, snr=1, tau=[0, 1], d=6, f2=1)


def test_eigenvalues_that_round_below_zero_are_zero():
    assert rfr.Spectrum([16, 1, -1e-17]).digest == rfr.Spectrum([16, 1, 0]).digest
