"""The margin that clears an interval with three nodes holds on every curve, for any weights."""

import numba
import numpy as np
import pytest

from rfr_sweep.kernels.minimum.curves import curve_for, kind_of
from rfr_sweep.theory.curves.curve import layer_width, linear_end, place_at
from rfr_sweep.theory.curves.fixed_shape import FixedShape
from rfr_sweep.theory.curves.fixed_variance import FixedVariance
from rfr_sweep.theory.jit import inlined
from rfr_sweep.theory.risk import Factors
from rfr_sweep.theory.search.intervals import between, inner_slopes, span_from
from rfr_sweep.theory.search.screen import chord_margins
from tests.points import hard_points, log_uniform

STEPS = 12
# SB′ has three roots in one interval of this curve, one at each node.
TRIPLE_ROOT = [1.144205, 1.414125, 0.019533]


@inlined
def node(values, step):
    return Factors(values[step, 0], values[step, 1], values[step, 2], values[step, 3])


@numba.njit(error_model="numpy")
def measure(kind, curves, values, shares):
    for i in range(len(curves)):
        curve = curve_for(kind, curves[i, 0], curves[i, 1], curves[i, 2])
        layer, start = layer_width(curve), linear_end(curve)
        while start.t > 0:
            span = span_from(start, curve.t_end, layer)
            for step in range(STEPS + 1):
                slopes = inner_slopes(curve, layer, place_at(curve, between(span, step / STEPS)))
                for factor in range(4):
                    values[step, factor] = slopes[factor]
            nodes = node(values, 0), node(values, STEPS // 2), node(values, STEPS)
            margins, start = chord_margins(span, layer, nodes), span.stop
            for step in range(STEPS):
                half, x = 2 * step // STEPS, 2 * step % STEPS
                for factor in range(4):
                    one, two = nodes[half][factor], nodes[half + 1][factor]
                    stray = abs(values[step, factor] - one - (two - one) * x / STEPS)
                    if stray > shares[i, factor] * margins[factor]:
                        shares[i, factor] = stray / margins[factor]


def shares_used(kind, curves):
    """For each curve and factor, the most of its margin that the slope takes in any interval."""
    shares = np.zeros((len(curves), 4))
    measure(kind_of(kind), curves, np.empty((STEPS + 1, 4)), shares)
    return shares


@pytest.mark.parametrize("kind", [FixedVariance, FixedShape])
def test_no_curve_comes_near_its_margin(kind):
    rng, hard = np.random.default_rng(40), hard_points("fixed", 20_000, seed=41)
    common = log_uniform(rng, 0.1, 10, (20_000, 3)) ** [1, 1, 3]
    curves = np.vstack([np.column_stack([hard["psi1"], hard["psi2"], hard["lam"]]), common])
    curves[::3, 2] *= kind is FixedVariance  # the other kind has a curve at 0: the linear one
    shares = shares_used(kind, curves := np.vstack([curves, TRIPLE_ROOT]))
    for factor in range(4):
        worst = np.argsort(-shares[:, factor])[:50]
        climbers, heights = curves[worst], shares[worst, factor]
        for _ in range(200):
            strides = log_uniform(rng, 1e-5, 0.3, (len(worst), 1))
            tried = climbers * np.exp(strides * rng.normal(size=climbers.shape))
            found = shares_used(kind, tried)[:, factor]
            climbers[found > heights] = tried[found > heights]
            heights = np.maximum(heights, found)
        assert 0.05 < heights.max() < 0.25, climbers[heights.argmax()]
