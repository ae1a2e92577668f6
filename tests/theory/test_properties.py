"""Identities between the tasks, on many seeded points."""

import numpy as np
import pytest
import xarray as xr

import rfr_sweep as rfr
from tests.points import REGIMES, hard_points, reference, scattered, take, variance_of

INF = np.inf
SLACK = 1 + 1e-12


def activations_of(optimum):
    moments = zip(optimum.mu1.values, optimum.mu_star.values, strict=True)
    return xr.DataArray([rfr.Activation(*pair) for pair in moments], dims="point")


@pytest.mark.parametrize("regime", REGIMES)
def test_no_node_of_the_landscape_beats_the_optimum(regime):
    inputs = scattered(hard_points(regime, 10_000, seed=10)) | {"variance": variance_of(regime)}
    best = rfr.optimize(**inputs).objective
    lowest = rfr.landscape(**inputs, num=400, outputs="objective").objective.min("node")
    assert (best <= lowest * SLACK).all()
    assert (lowest <= 1.001 * best).mean() > 0.9


@pytest.mark.parametrize("regime", REGIMES)
def test_the_returned_activation_attains_the_optimum(regime):
    points = hard_points(regime, 3000, seed=11)
    best = rfr.optimize(**scattered(points), variance=variance_of(regime))
    # At λ = 0 and ψ > 1 `linear` is a limit that μ★ = 0 undercuts, and μ₁ = ∞ is not attained.
    only_a_limit = (points["lam"] == 0) & (best.phase == 1)
    only_a_limit &= np.minimum(points["psi1"], points["psi2"]) > 1
    attained = np.isfinite(best.mu1.values)
    best, only_a_limit = best.isel(point=attained), only_a_limit.values[attained]
    found = rfr.evaluate(activations_of(best), **scattered(take(points, attained))).objective.values
    expected = best.objective.values
    np.testing.assert_allclose(found[~only_a_limit], expected[~only_a_limit], rtol=1e-12)
    assert (found[only_a_limit] <= expected[only_a_limit] * SLACK).all()


@pytest.mark.parametrize("regime", ["ridgeless", "fixed"])
def test_no_activation_of_the_same_variance_does_better(regime):
    inputs = scattered(hard_points(regime, 3000, seed=12))
    odds = np.geomspace(1e-14, 1e6, 60)
    rivals = [rfr.Activation(*np.sqrt([2.5 / (1 + q), 2.5 * q / (1 + q)])) for q in odds]
    risks = rfr.evaluate(rivals, **inputs, outputs=["objective", "excess"])
    best = rfr.optimize(**inputs, variance=2.5).objective
    assert (best <= risks.objective * SLACK).all()
    assert (abs(risks.objective - risks.excess - best) <= 1e-12 * risks.objective).all()


def test_a_free_scale_is_at_least_as_good_as_any_variance():
    inputs = scattered(hard_points("fixed", 20_000, seed=13))
    free = rfr.optimize(**inputs, variance="free")
    assert (free.phase == 1).all()
    assert (free.objective <= rfr.optimize(**inputs, variance=1).objective * SLACK).all()


def test_only_the_ridge_per_variance_matters():
    points = hard_points("fixed", 1000, seed=14)
    one = rfr.optimize(**scattered(points), variance=1)
    four = rfr.optimize(**scattered(points | {"lam": 4 * points["lam"]}), variance=4)
    np.testing.assert_array_equal(four.objective, one.objective)
    np.testing.assert_array_equal(four.mu_star, 2 * one.mu_star)


@pytest.mark.parametrize("activation", ["relu", "linear", "tanh", "abs", rfr.Activation(1e-3, 1)])
def test_no_ridge_beats_the_tuned_one(activation):
    inputs = scattered(hard_points("fixed", 2000, seed=15))
    del inputs["lam"]
    tuned = rfr.tune_ridge(activation, **inputs)
    grid = rfr.evaluate(activation, **inputs, lam=[0, *np.geomspace(1e-14, 1e9, 200), INF])
    assert (tuned.objective <= grid.objective.min("lam") * SLACK).all()
    again = rfr.evaluate(activation, **inputs, lam=tuned.best_lam)
    np.testing.assert_array_equal(again.objective, tuned.objective)


@pytest.mark.parametrize("regime", REGIMES)
def test_critical_points_are_the_turns_of_the_landscape(regime):
    rng = np.random.default_rng(16)
    points = hard_points(regime, 3000, seed=16)
    points |= {"psi1": rng.uniform(0.5, 3, 3000), "psi2": rng.uniform(0.5, 3, 3000)}
    points |= {"snr": 10 ** rng.uniform(-1, 2, 3000), "lam": np.clip(points["lam"], 0, 1e-2)}
    inputs = scattered(points) | {"variance": variance_of(regime)}
    best = rfr.optimize(**inputs, outputs=["phase", "t", "critical_t"])
    curve = rfr.landscape(**inputs, num=1500, outputs=["t", "objective"])
    steps = curve.objective.diff("node").values
    turns = (steps[:, 1:] * steps[:, :-1] < 0).sum(axis=1)
    # The nodes cannot show a root that is next to an end.
    roots = best.critical_t
    visible = ((roots > curve.t.isel(node=1)) & (roots < curve.t.isel(node=-2))).sum("root")
    assert visible.max() >= (3 if regime != "free" else 2)
    assert (roots.count("root") >= turns).all()
    assert (visible <= turns).all()
    assert not (best.critical_t.diff("root") < 0).any()
    inside = best.where(best.phase == 2, drop=True)
    assert (abs(inside.critical_t / inside.t - 1).min("root") < 1e-9).all()


def test_the_root_dimension_has_room_to_spare():
    rows = reference("optimum")
    rows = take(rows, rows["variance"] == 1)
    inputs = scattered(rows, ("psi1", "psi2", "lam", "f1", "tau", "f_star", "alpha"))
    roots = rfr.optimize(**inputs, variance=1, outputs="critical_t").critical_t
    assert 4 <= roots.count("root").max() < roots.sizes["root"]


@pytest.mark.parametrize("variance", [1, "free"])
def test_every_corner_of_the_domain_has_an_answer(variance):
    widths = [1e-12, 1e-3, 0.5, 1 - 2**-53, 1, 1 + 2**-52, 2, 1e6, 1e12, INF]
    axes = {"psi1": widths, "psi2": widths, "lam": [0, 1e-300, 1e-30, 1e-12, 1, 1e12, 1e300]}
    axes |= {"f1": 1, "tau": [0, 1e-6, 1, 1e6], "alpha": [0, 1e-12, 0.5, 1 - 1e-12, 1]}
    best = rfr.optimize(**axes, variance=variance)
    undefined = (best.lam == 0) & (best.psi1 == best.psi2)
    assert ((best.phase == 4) == undefined).all()
    assert (best.drop_vars("phase").to_dataarray().isnull() == undefined).all()
    lowest = rfr.landscape(**axes, variance=variance, num=50).objective.min("node")
    assert ((best.objective <= lowest * SLACK + 1e-30) | undefined).all()
    risks = rfr.evaluate(["linear", "relu", "abs"], **axes)
    blank = undefined & (risks.activation != "linear")
    for name in ("objective", "test_error", "sensitivity", "train_error", "weight_norm"):
        assert (risks[name].isnull() == blank).all(), name


def test_the_landscape_follows_its_curve_and_resolves_the_layer():
    curve = rfr.landscape(psi1=2, psi2=3, lam=1e-9, snr=1, variance=1)
    t, c = curve.t.values, curve.c.values
    assert (t[0], c[-1], curve.linear_share[0], curve.linear_share[-1]) == (0, 0, 0, 1)
    assert 0 < np.diff(t).min() <= np.diff(t).max() < 0.011
    assert abs(np.diff(c)).max() < 0.25  # c falls from 1 to 0 within about 1e-8 of t = 1
    share = curve.linear_share.values
    for node in range(1, 199, 20):
        activation = rfr.Activation(np.sqrt(share[node]), np.sqrt(1 - share[node]))
        found = rfr.evaluate(activation, psi1=2, psi2=3, lam=1e-9, snr=1)
        assert float(found.objective) == pytest.approx(float(curve.objective[node]), rel=1e-6)
