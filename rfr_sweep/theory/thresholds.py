"""The thresholds of the paper's Table 1, on both sides of ψ₁ = ψ₂."""

from typing import NamedTuple

from rfr_sweep.theory.curves.curve import linear_end, origin
from rfr_sweep.theory.curves.ridgeless import (
    Quintic,
    Ridgeless,
    RidgelessProblem,
    pole_weights,
    quintic_of,
    ridgeless_curvature,
    rise_terms,
    slope_terms,
)
from rfr_sweep.theory.jit import inlined, sqrt
from rfr_sweep.theory.limits import limit
from rfr_sweep.theory.optimum import Position
from rfr_sweep.theory.risk import Weights


class ThresholdValues(NamedTuple):
    alpha_l: float
    alpha_c: float
    alpha_r: float
    beta1: float
    beta2: float
    beta3: float


@inlined
def _conditions(curve: Ridgeless, quintic: Quintic) -> tuple[float, float, float]:
    """Multiples of O′(0), O(t_R) − O(0) and O′(t_R). Each is linear in the quintic."""
    left = slope_terms(curve, quintic, origin(curve))
    rise = rise_terms(curve, quintic, linear_end(curve))
    right = slope_terms(curve, quintic, linear_end(curve))
    return left[0] - left[1], rise[0] - rise[1], right[0] - right[1]


@inlined
def _alphas(curve: Ridgeless, nu: float) -> tuple[float, float, float]:
    """α_L, α_C and α_R: where each of the conditions is zero."""
    zero, one = quintic_of(curve, Weights(nu, 0.0)), quintic_of(curve, Weights(nu, 1.0))
    # The noise term is the same at any α. Subtracting here lets it cancel exactly.
    fall = Quintic(-one.alpha, 0.0, zero.fit, -one.push, zero.pull, -one.bend)
    value, rate = _conditions(curve, zero), _conditions(curve, fall)
    return (
        value[0] / rate[0],
        limit(value[1] / rate[1], True),
        limit(value[2] / rate[2], True),
    )


@inlined
def _betas(curve: Ridgeless, weights: Weights) -> tuple[float, float, float]:
    """β₁, β₂ and β₃: the max(ψ₁, ψ₂) at which a curvature changes its sign."""
    # Below the interpolation threshold W″ is proportional to α, which so drops out, also at 0.
    alpha = weights.alpha if curve.widths.gap > 0 else 1.0
    near_pole, far_pole = pole_weights(curve, Weights(weights.nu, alpha))
    only_w = RidgelessProblem(Quintic(0.0, 0.0, 0.0, 0.0, 0.0, 0.0), near_pole, far_pole, 0.0)
    balance = sqrt(sqrt(near_pole / far_pole))  # (√ψ − t)/(√ψ + t) where W″ is least
    y = max(2 * curve.pole * balance / (1 + balance) - curve.pole_distance, 0.0)
    least = ridgeless_curvature(curve, only_w, Position(curve.t_end - y, y))
    at_origin = ridgeless_curvature(curve, only_w, origin(curve))
    at_end = ridgeless_curvature(curve, only_w, linear_end(curve))
    # As ψ → 1, W″(t_R) → ∞. Taking that limit keeps β₃ continuous, and the least of the three.
    beta3 = curve.psi + (0.0 if curve.psi == 1 else 2 * alpha / at_end)
    return curve.psi + 2 * alpha / least, curve.psi + 2 * alpha / at_origin, beta3


@inlined
def thresholds_of(curve: Ridgeless, weights: Weights) -> ThresholdValues:
    """All six thresholds of a ridgeless curve."""
    alpha_l, alpha_c, alpha_r = _alphas(curve, weights.nu)
    beta1, beta2, beta3 = _betas(curve, weights)
    return ThresholdValues(alpha_l, alpha_c, alpha_r, beta1, beta2, beta3)
