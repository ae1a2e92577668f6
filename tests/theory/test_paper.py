"""The figures, theorems and closed forms of Wang and Bento (2023), and those that extend them."""

import numpy as np
import pytest
import xarray as xr

import rfr_sweep as rfr
from tests.points import hard_points, scattered

INF = np.inf
LINEAR, NONLINEAR, PURELY_NONLINEAR = 1, 2, 3


def test_figure_1a_the_noiseless_optimum_is_linear_and_exact():
    best = rfr.optimize(psi1=[0.5, 1, 2, 4, 15], psi2=3, lam=0, f1=1, tau=0)
    assert (best.phase == LINEAR).all()
    assert best.test_error.values.tolist() == [pytest.approx(0.6), 0, 0, 0, 0]


def test_figure_1b_the_optimum_is_linear_up_to_five_inclusive():
    best = rfr.optimize(psi1=[1, 4.999, 5, 5 + 1e-12, 15], psi2=3, lam=0, f1=1, tau=1)
    assert best.phase.values.tolist() == [LINEAR] * 3 + [NONLINEAR] * 2


def test_figure_1c():
    setting = {"psi1": INF, "psi2": 10, "f1": 1, "tau": np.sqrt([0.2, 10])}
    relu = rfr.tune_ridge("relu", **setting)
    best = rfr.optimize(**setting, lam=[1e-3, 1, 100], variance="free")
    assert relu.best_lam[0] == 0
    assert [f"{x:#.3g}" for x in relu.test_error.values] == ["0.0220", "0.512"]
    for errors in best.test_error.values:
        assert [f"{x:#.3g}" for x in errors] == ["0.0217", "0.512"]


def test_infinite_data_wants_no_ridge_at_all():
    """The slope in λ vanishes at 0 here, so rounding must not decide."""
    widths = np.geomspace(0.01, 100, 41)
    tuned = rfr.tune_ridge(["relu", "tanh", "linear"], psi1=widths, psi2=INF, snr=1)
    assert (tuned.best_lam == 0).all()


def test_figure_1d_the_optimum_is_far_below_relu():
    setting = {"psi1": INF, "psi2": 10, "f1": 10, "tau": 0.2**0.5}
    best = rfr.optimize(**setting, lam=1, variance="free").test_error
    assert best < rfr.tune_ridge("relu", **setting).test_error / 5


def test_linear_at_zero_ridge_is_a_limit():
    setting = {"psi1": 2, "psi2": 3, "f1": 1, "tau": 1}
    assert rfr.optimize(**setting, lam=0).test_error == pytest.approx(2)
    assert rfr.evaluate(rfr.Activation(1, 1e-9), **setting, lam=0).test_error == pytest.approx(2)
    assert rfr.evaluate("linear", **setting, lam=0).test_error == pytest.approx(0.5)
    assert rfr.optimize(**setting, lam=1e-9, variance=1).test_error < 0.5


def test_the_ridgeless_boundary_without_sensitivity():
    inputs = scattered(hard_points("ridgeless", 20_000, seed=20)) | {"alpha": 0}
    psi1, psi2, snr = inputs["psi1"], inputs["psi2"], inputs["snr"]
    linear = psi1 - psi2 <= snr * (psi2 - 1) ** 2 * np.minimum(1, psi2) / 2
    assert ((rfr.optimize(**inputs).phase == LINEAR) == linear).all()


def test_the_wide_boundary_at_fixed_variance_includes_its_edge():
    powers = 2.0 ** np.arange(-9, 10)
    best = rfr.optimize(psi1=INF, psi2=powers, lam=powers, snr=powers, variance=2)
    assert ((best.phase == LINEAR) == (best.lam / 2 >= 1 / (best.snr * best.psi2))).all()


def test_theorem_10_every_member_of_the_family_is_optimal():
    setting = {"psi1": INF, "psi2": 4, "lam": 0.01, "snr": 2, "alpha": 0.3}
    best = rfr.optimize(**setting, variance="free")
    t = float(best.t)
    family = [rfr.Activation(np.sqrt(t * (m * m + 0.04) / (1 - t) / (4 - t)), m) for m in (0, 1, 9)]
    assert family[0].mu1 == pytest.approx(float(best.mu1), rel=1e-9)
    np.testing.assert_allclose(rfr.evaluate(family, **setting).objective, best.objective, 1e-12)


def test_theorem_11_at_unit_width():
    alpha = np.array([0.1, 0.25, 0.5, 0.9, 1])
    outputs = ["t", "x", "curvature"]
    best = rfr.optimize(
        psi1=1, psi2=INF, lam=1, snr=1, alpha=alpha, variance="free", outputs=outputs
    )
    t = np.minimum(1, 1 / np.sqrt(alpha) - 1)
    np.testing.assert_allclose(best.t, t, rtol=1e-9)
    np.testing.assert_allclose(best.x, 2 * t - 1, rtol=1e-9)
    np.testing.assert_allclose(best.curvature, 4 / (1 + t) ** 3, rtol=1e-9)


def test_x_is_the_papers_variable_only_in_its_regimes():
    axes = {"psi1": [2, 9, INF], "psi2": 3, "lam": [0, 0.1], "snr": 1, "outputs": ["t", "x"]}
    free, fixed = (rfr.optimize(**axes, variance=variance) for variance in ("free", 1))
    np.testing.assert_allclose(free.x.sel(lam=0), free.t.sel(lam=0) - [2, 3, 3])
    assert free.x.sel(lam=0.1).isnull().values.tolist() == [True, True, False]
    assert fixed.x.sel(lam=0.1).isnull().all()


def test_an_exact_tie_goes_to_the_larger_t():
    setting = {"psi1": 2, "psi2": 2.25, "snr": 0.5}  # α_C = 1/2, and the objective is concave
    phases = rfr.optimize(**setting, lam=0, alpha=[0.5, 0.5 + 1e-12]).phase
    assert phases.values.tolist() == [LINEAR, PURELY_NONLINEAR]


def test_a_flat_end_is_one_critical_point():
    roots = rfr.optimize(psi1=5, psi2=3, lam=0, snr=1, outputs="critical_t").critical_t
    assert roots.dropna("root").values.tolist() == [1]


def test_thresholds_match_their_closed_forms_below_interpolation():
    psi1 = xr.DataArray([0.1, 0.5, 1 - 1e-9, 1 + 1e-9, 1.5, 2.9], dims="psi1")
    found, psi2, nu = rfr.thresholds(psi1=psi1, psi2=3, snr=2), 3, 0.5
    expected = {
        "alpha_l": psi2 / (psi2 + 1 + nu),
        "alpha_c": psi2 / (2 * psi2 - psi1 + np.maximum(0, 1 - psi1) + nu),
        "alpha_r": psi2 / (3 * psi2 + 1 - 2 * np.minimum(1 + psi1, 2 * psi1) + nu),
        "beta2": psi1 + psi1 / (1 + psi1),
        "beta3": psi1 + abs(1 - psi1) * np.minimum(psi1, 1 / psi1),
    }
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values, rtol=1e-13, err_msg=name)


@pytest.fixture(scope="module")
def ridgeless():
    rng = np.random.default_rng(21)
    psi2 = 10 ** rng.uniform(-1, 1, 20_000)
    psi1 = psi2 * np.exp(rng.normal(0, 0.4, psi2.size))
    snr, alpha = 10 ** rng.uniform(-1, 2, psi2.size), rng.uniform(0.01, 1, psi2.size)
    inputs = scattered({"psi1": psi1, "psi2": psi2, "snr": snr, "alpha": alpha})
    best = rfr.optimize(**inputs, lam=0, outputs=["phase", "slope"])
    return inputs, xr.merge([rfr.thresholds(**inputs), best], compat="equals")


@pytest.mark.parametrize("over", [False, True])
def test_table_1_thresholds_predict_the_phase(ridgeless, over):
    p = ridgeless[1].where((ridgeless[1].psi1 > ridgeless[1].psi2) == over, drop=True)
    left, right, wider = p.alpha >= p.alpha_l, p.alpha <= p.alpha_r, np.maximum(p.psi1, p.psi2)
    convex, concave = wider >= p.beta1, wider <= p.beta3
    assert ((p.slope <= 0) == right).all()
    assert (p.beta1 >= p.beta2).all() and (p.beta2 >= p.beta3).all()
    by_ends = xr.where(p.alpha <= p.alpha_c, LINEAR, PURELY_NONLINEAR)
    by_slopes = xr.where(right, LINEAR, xr.where(left, PURELY_NONLINEAR, NONLINEAR))
    for applies, phase in ((convex, by_slopes), (concave | (left & right), by_ends)):
        assert applies.sum() > 300
        assert ((p.phase == phase) | ~applies).all()
    assert ((p.phase == NONLINEAR) | left | right).all()


def test_beta1_is_where_convexity_ends(ridgeless):
    inputs, p = ridgeless
    curve = rfr.landscape(**inputs, lam=0, num=120, outputs=["t", "objective"])
    bend = (curve.objective.diff("node") / curve.t.diff("node")).diff("node").min("node")
    room = (np.maximum(p.psi1, p.psi2) - p.beta1) / abs(p.psi1 - p.psi2)
    assert ((bend > 0) == (room > 0))[abs(room) > 0.05].all()


def test_alpha_r_at_unit_width_is_not_its_closed_form():
    """The closed form is the limit ψ₁ → 1, where a layer at the end changes the slope there."""
    alpha_r = float(rfr.thresholds(psi1=1, psi2=3, snr=2).alpha_r)
    closed_form = 3 / (3 * 3 + 1 - 2 * 2 + 0.5)
    alpha = [closed_form + 0.01, alpha_r - 1e-9, alpha_r + 1e-9]
    slope = rfr.optimize(psi1=1, psi2=3, lam=0, snr=2, alpha=alpha, outputs="slope").slope
    assert (slope < 0).values.tolist() == [True, True, False]


def test_beta3_is_continuous_at_unit_width():
    """W″(t_R) tends to ∞ as ψ → 1, though at ψ = 1 itself it is finite, and below W″(0)."""
    found = rfr.thresholds(psi1=[1 - 1e-9, 1, 1 + 1e-9], psi2=3, snr=1, alpha=0.1)
    np.testing.assert_allclose(found.beta3, 1, atol=1e-8)
    at_end = rfr.optimize(psi1=1, psi2=3, lam=0, snr=1, alpha=0.1, outputs="curvature").curvature
    literal_beta3 = 1 + 2 * 0.1 / (at_end + 2 * 0.1 / 2)
    assert literal_beta3 == pytest.approx(5) and literal_beta3 > found.beta2[1]
