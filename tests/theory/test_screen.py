"""The margin that clears an interval with three nodes holds on every curve, for any weights."""

from functools import partial

import numba
import numpy as np
import pytest

from rfr_sweep.kernels.minimum.curves import curve_for, kind_of
from rfr_sweep.kernels.simd.compiler import OPTIONS
from rfr_sweep.theory.curves.curve import layer_width, linear_end, place_at
from rfr_sweep.theory.curves.fixed_shape import FixedShape
from rfr_sweep.theory.curves.fixed_variance import FixedVariance
from rfr_sweep.theory.jit import inlined
from rfr_sweep.theory.risk import Factors, Weights
from rfr_sweep.theory.search.intervals import between, inner_slopes, span_from
from rfr_sweep.theory.search.screen import chord_margins, extra_margin
from rfr_sweep.theory.spectral.curve import (
    FIXED_SHAPE,
    end_equation,
    spectral_curve,
    spectral_layer,
)
from rfr_sweep.theory.spectral.state import Blocks, Target, first_estimate, solve_from
from tests.points import hard_points, log_uniform

STEPS = 12
HUGE = 1e100
# SB′ has three roots in one interval of this curve, one at each node.
TRIPLE_ROOT = [1.144205, 1.414125, 0.019533]


@inlined
def node(values, step):
    return Factors(values[step, 0], values[step, 1], values[step, 2], values[step, 3])


@inlined
def measure(curve, layer, values, shares):
    """For each factor, the most of its margin that the slope takes in any interval."""
    start = linear_end(curve)
    while start.t > 0:
        span = span_from(start, curve.t_end, layer)
        for step in range(STEPS + 1):
            slopes = inner_slopes(curve, layer, place_at(curve, between(span, step / STEPS)))
            for factor in range(4):
                values[step, factor] = slopes[factor]
        nodes = node(values, 0), node(values, STEPS // 2), node(values, STEPS)
        margins, start = chord_margins(span, layer, nodes), span.stop
        middle = place_at(curve, between(span, 0.5))
        for factor in range(4):
            weights = Weights(HUGE * (factor % 2), float(factor // 2))  # of this factor alone
            extra = extra_margin(curve, (middle, weights)) / (HUGE if factor % 2 else 1)
            margin = margins[factor] + (span.stop.y + layer) * extra
            for step in range(STEPS):
                half, x = 2 * step // STEPS, 2 * step % STEPS
                one, two = nodes[half][factor], nodes[half + 1][factor]
                stray = abs(values[step, factor] - one - (two - one) * x / STEPS)
                if stray > shares[factor] * margin:
                    shares[factor] = stray / margin


@numba.njit(**OPTIONS)
def measure_isotropic(kind, curves, values, shares):
    for i in range(len(curves)):
        curve = curve_for(kind, curves[i, 0], curves[i, 1], curves[i, 2])
        measure(curve, layer_width(curve), values, shares[i])


@numba.njit(**OPTIONS)
def measure_spectral(curves, tables, values, shares):
    for i in range(len(curves)):
        psi1, psi2, ridge, mass, finest = curves[i]
        blocks = Blocks(tables[i], 0.0, mass, 1.0, finest, 1.0)
        equation = end_equation(blocks, psi1, psi2, ridge)
        root = solve_from(blocks, equation, first_estimate(blocks, equation))
        curve = spectral_curve(blocks, Target(1.0, 0.0), equation, ridge, root)
        measure(curve, spectral_layer(curve, place_at(curve, linear_end(curve))), values, shares[i])


def isotropic_shares(kind, curves):
    shares = np.zeros((len(curves), 4))
    measure_isotropic(kind_of(kind), curves, np.empty((STEPS + 1, 4)), shares)
    return shares


def spectral_shares(ridge_of, curves):
    """A curve is ψ₁, ψ₂ and λ, and four blocks' eigenvalues, sizes, signals and shifts."""
    e, rho, power, shift = curves[:, 3:].reshape(-1, 4, 4).swapaxes(0, 1)
    e, rho, power = e / e.max(1)[:, None], rho / rho.sum(1)[:, None], power / power.sum(1)[:, None]
    tables = np.dstack([e, rho, power, shift * rho, shift * power, rho / e, power / e, 0 * e])
    numbers = np.column_stack([curves[:, :2], ridge_of(curves[:, 2]), (e * rho).sum(1), e.min(1)])
    shares = np.zeros((len(curves), 4))
    measure_spectral(numbers, np.ascontiguousarray(tables), np.empty((STEPS + 1, 4)), shares)
    return shares


def worst_shares(shares_of, curves, rng, climbing):
    """For each factor, the greatest share that a random climb from the worst curves reaches."""
    shares = shares_of(curves)
    for factor in range(4):
        worst = np.argsort(-shares[:, factor])[:climbing]
        climbers, heights = curves[worst], shares[worst, factor]
        for _ in range(200):
            strides = log_uniform(rng, 1e-5, 0.3, (len(worst), 1))
            tried = climbers * np.exp(strides * rng.normal(size=climbers.shape))
            found = shares_of(tried)[:, factor]
            climbers[found > heights] = tried[found > heights]
            heights = np.maximum(heights, found)
        yield heights.max(), climbers[heights.argmax()]


@pytest.mark.parametrize("kind", [FixedVariance, FixedShape])
def test_no_curve_comes_near_its_margin(kind):
    rng, hard = np.random.default_rng(40), hard_points("fixed", 20_000, seed=41)
    common = log_uniform(rng, 0.1, 10, (20_000, 3)) ** [1, 1, 3]
    curves = np.vstack([np.column_stack([hard["psi1"], hard["psi2"], hard["lam"]]), common])
    curves[::3, 2] *= kind is FixedVariance  # the other kind has a curve at 0: the linear one
    curves = np.vstack([curves, TRIPLE_ROOT])
    for share, curve in worst_shares(partial(isotropic_shares, kind), curves, rng, 50):
        assert 0.05 < share < 0.25, curve


@pytest.mark.parametrize(
    "ridge_of",
    [np.abs, np.zeros_like, lambda lam: FIXED_SHAPE + 0 * lam],
    ids=["fixed", "ridgeless", "free"],
)
def test_no_curve_of_a_spectrum_comes_near_its_margin(ridge_of):
    rng = np.random.default_rng(42)
    curves = log_uniform(rng, 0.02, 50, (3000, 19)) ** [1, 1, 2, *[1] * 16]
    for share, curve in worst_shares(partial(spectral_shares, ridge_of), curves, rng, 10):
        assert 0.05 < share < 1 / 3, curve
