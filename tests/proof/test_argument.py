"""The proof's own steps, against values and identities that owe nothing to it."""

from itertools import pairwise
from math import prod

import numpy as np
import pytest
from flint import arb, ctx, fmpq, fmpq_mpoly_ctx, fmpq_poly

import rfr_sweep as rfr
from rfr_sweep.proof.curves import ExactProblem, T, objective
from rfr_sweep.proof.roots import roots
from tests.oracle import Curve, mp
from tests.points import INPUTS, REGIMES, hard_points, reference, scattered, take, variance_of


def assert_encloses(proof, least):
    """`least` is the true minimum, rounded to the nearest float, or to 0 below 1e-28."""
    low, high = proof.objective_low.values, proof.objective_high.values
    assert ((low - 1e-28 <= least) & (least <= high + 1e-28)).all()
    assert (high - low <= 5e-16 * high).all()


def test_every_reference_row_is_proved():
    table = reference("optimum")
    for variance in np.unique(table["variance"]):
        rows = take(table, table["variance"] == variance)
        proof = rfr.certify(**scattered(rows, INPUTS), variance=variance or "free")
        defined = rows["phase"] != 4
        np.testing.assert_array_equal(proof.phase, rows["phase"])
        np.testing.assert_array_equal(proof.proved, defined)
        np.testing.assert_array_equal(proof.margin > 0, defined)
        np.testing.assert_allclose(proof.t, rows["t"], rtol=3e-16, atol=1e-28)
        assert_encloses(proof.isel(point=defined), rows["objective"][defined])


@pytest.mark.parametrize("regime", REGIMES)
def test_bounds_and_margins_hold_for_the_published_polynomials(regime):
    points, variance = hard_points(regime, 12, seed=50), variance_of(regime)
    proof = rfr.certify(**scattered(points), variance=variance)
    curves = [Curve(**take(points, i), variance=variance) for i in range(12)]
    best = [curve.optimum() for curve in curves]
    assert proof.phase.values.tolist() == [row["phase"] for row in best]
    assert_encloses(proof, np.array([row["objective"] for row in best]))
    for curve, row, margin in zip(curves, best, proof.margin.values, strict=True):
        if row["phase"] == 2:
            ends = min(curve.objective_at(curve.t_at(mp.mpf(logit))) for logit in (-100, 110))
            assert margin == pytest.approx(float(ends - curve.objective_at(row["t"])), rel=1e-6)


@pytest.mark.parametrize("seed", range(20))
def test_roots_are_all_found_once_however_they_crowd(seed):
    rng, top = np.random.default_rng(seed), fmpq(3, 4)
    centres = [fmpq(0), top, top / 2, fmpq(1, 3)]
    planted = centres + [
        centre + int(rng.choice([-1, 1])) * fmpq(10) ** -int(rng.integers(1, 40))
        for centre in centres * 2
    ]
    nearly_real = (T - fmpq(1, 5)) ** 2 + fmpq(10) ** -60
    polynomial = nearly_real * prod((T - root) ** int(rng.integers(1, 4)) for root in planted)
    found = list(roots(fmpq_poly(polynomial).numer(), top))
    assert all(one.after < other.before for one, other in pairwise(found))
    for root, expected in zip(found, sorted({r for r in planted if 0 < r < top}), strict=True):
        assert root.before < expected < root.after
        for bits in (8, 256):  # too few bits give a wide ball, and never a wrong one
            with ctx.workprec(bits):
                ball = root.ball()
            with ctx.workprec(2000):
                assert ball.overlaps(arb(expected))
        assert ball.rel_accuracy_bits() > 64


@pytest.mark.parametrize("factor", ["B", "V", "SB", "SV"])
def test_no_risk_falls_as_c_grows(factor):
    """So the linear activations are the best when the scale is free.

    The numerator of each derivative has no negative coefficient in ψ₁ − g, ψ₂ − g, c and t/s.
    """
    u1, u2, t, g = fmpq_mpoly_ctx.get(("u1", "u2", "t", "g")).gens()
    (plain, delta), (noisy, _) = (
        objective(ExactProblem(u1, u2, nu, int(factor[0] == "S")), t, 1 - g * u1, 1 - g * u2)
        for nu in (0, 1)
    )
    part = noisy - plain if factor.endswith("V") else plain
    numerator = part.derivative("g") * delta - part * delta.derivative("g")
    room1, room2, c, odds = fmpq_mpoly_ctx.get(("room1", "room2", "c", "odds")).gens()
    per_s = 1 + odds
    g_per_s = odds + c * per_s
    fractions = [(per_s, room * per_s + g_per_s) for room in (room1, room2)]
    fractions += [(odds, per_s), (g_per_s, per_s)]
    cleared = sum(
        coefficient
        * prod(
            above**power * below ** (degree - power)
            for (above, below), power, degree in zip(
                fractions, powers, numerator.degrees(), strict=True
            )
        )
        for powers, coefficient in numerator.terms()
    )
    assert min(cleared.coeffs()) > 0
