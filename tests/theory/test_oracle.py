"""Seeded random points against the published polynomials."""

import numpy as np
import pytest

import rfr_sweep as rfr
from tests.kernels.named import KERNELS, optimum_by
from tests.oracle import Curve, Point, mp
from tests.points import REGIMES, hard_points, next_to_boundaries, scattered, take, variance_of
from tests.theory.test_reference import OPTIMUM_OUTPUTS, assert_optimum


def each(points):
    return [take(points, i) for i in range(len(points["alpha"]))]


def assert_matches_oracle(points, variance):
    rows = [Curve(**point, variance=variance).optimum() for point in each(points)]
    expected = {name: [row[name] for row in rows] for name in rows[0]}
    points = points | {"variance": 0 if variance == "free" else variance}
    for kernel in KERNELS:
        assert_optimum(optimum_by(kernel, points, ["phase", *OPTIMUM_OUTPUTS]), expected)


@pytest.mark.parametrize("regime", REGIMES)
def test_optimum(regime):
    assert_matches_oracle(hard_points(regime, 150, seed=1), variance_of(regime))


@pytest.mark.parametrize("regime", ["ridgeless", "fixed"])
def test_optimum_next_to_phase_boundaries(regime):
    points = next_to_boundaries(hard_points(regime, 150, seed=2), 1.0, seed=3)
    assert len(points["alpha"]) > 50
    assert_matches_oracle(points, 1.0)


@pytest.mark.parametrize("regime", REGIMES)
def test_slope_curvature_and_critical_points(regime):
    points, variance = hard_points(regime, 40, seed=4), variance_of(regime)
    points["lam"] = np.where(points["lam"] > 0, np.maximum(points["lam"], 1e-5), 0)
    outputs = ["t", "slope", "curvature", "critical_t"]
    found = rfr.optimize(**scattered(points), variance=variance, outputs=outputs)
    for i, point in enumerate(each(points)):
        curve, here = Curve(**point, variance=variance), found.isel(point=i)

        def derivative(t, order, curve=curve):
            t = min(max(mp.mpf(t), curve.end * 1e-22), curve.end * (1 - mp.mpf(1e-22)))
            return float(mp.diff(curve.objective_at, t, order, h=curve.end * 1e-30))

        slope, t = derivative(curve.end, 1), float(here.t)
        if np.isfinite(here.slope):
            assert float(here.slope) == pytest.approx(slope, rel=1e-8)
        else:
            assert slope > 1e30
        at_end = t == pytest.approx(float(curve.end), rel=1e-15)
        if at_end or t < 0.999999 * curve.end:  # nearer the end, a float t does not fix the place
            curvature = derivative(curve.end if at_end else t, 2)
            assert float(here.curvature) == pytest.approx(curvature, rel=1e-7, abs=1e-24)
        for root in here.critical_t.dropna("root").values:
            sides = [derivative(root * (1 + side), 1) for side in (-1e-9, 1e-9)]
            assert sides[0] * sides[1] < 0 or (root == float(curve.end) and abs(sides[1]) < 1e-15)


def test_evaluate_and_its_derivatives():
    points, rng = hard_points("fixed", 40, seed=5), np.random.default_rng(6)
    flat_in_lam = {"psi1": 0.5, "psi2": np.inf, "lam": 1e-12, "snr": 1, "alpha": 0}
    for point in [*each(points), flat_in_lam]:
        activation = rfr.Activation(*10 ** rng.uniform(-3, 1, 2))
        found, oracle = rfr.evaluate(activation, **point), Point(**point)
        at = [mp.mpf(activation.mu1) ** 2, mp.mpf(activation.mu_star) ** 2, oracle.lam]
        risks = oracle.evaluate(*at)
        for name, value in zip(("objective", "test_error", "sensitivity"), risks, strict=True):
            assert float(found[name]) == pytest.approx(float(value), rel=1e-12, abs=0)
        for i, name in enumerate(("d_mu1_sq", "d_mu_star_sq", "d_lam")):
            step = at[i] * 1e-15
            moved = oracle.evaluate(*(x + step * (i == j) for j, x in enumerate(at)))
            slope = float((moved[0] - risks[0]) / step)
            assert float(found[name]) == pytest.approx(slope, rel=1e-8, abs=1e-24)
