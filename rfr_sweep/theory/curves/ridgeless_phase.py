"""The phase at λ = 0 without a search, where the slopes at the two ends leave no doubt."""

from rfr_sweep.theory.curves.curve import linear_end, origin
from rfr_sweep.theory.curves.ridgeless import Ridgeless, pole_weights, quintic_of, slope_terms
from rfr_sweep.theory.jit import inlined
from rfr_sweep.theory.optimum import Position
from rfr_sweep.theory.risk import Weights
from rfr_sweep.variables import Phase

OPEN, _LINEAR, _NONLINEAR, _PURELY_NONLINEAR, _ = map(int, Phase)

_CLEARLY = 1 + 1e-6  # far beyond rounding, and beyond where a search stops


@inlined
def _greatest_fall(curve: Ridgeless, weights: Weights, bend: float) -> float:
    """How far O′/2 can fall along the curve. It is 0 where O is convex."""
    near_pole, far_pole = pole_weights(curve, weights)
    far = curve.pole + curve.t_end
    least_poles = near_pole * (1 / (curve.pole * curve.psi)) + far_pole * (1 / (far * far * far))
    return max(2 * bend * _CLEARLY - least_poles, 0.0) * curve.t_end


@inlined
def evident_phase(curve: Ridgeless, weights: Weights) -> int:
    """The phase of `ridgeless_minimum`, or 0 where only that search can tell."""
    quintic = quintic_of(curve, weights)
    # From an end, the mean slope to any t is off that end's by half the greatest fall at most.
    fall = _greatest_fall(curve, weights, quintic.bend) / 2
    left_up, left_down, left_h = slope_terms(curve, quintic, origin(curve))
    right_up, right_down, right_h = slope_terms(curve, quintic, linear_end(curve))
    origin_wins = left_up > _CLEARLY * (left_down + fall * (left_h * left_h))
    end_wins = right_down > _CLEARLY * (right_up + fall * (right_h * right_h))
    no_end_is_least = (left_down > _CLEARLY * left_up) & (right_up > _CLEARLY * right_down)
    # Beyond these, terms may underflow, or a risk may count as infinite.
    is_moderate = (weights.nu < 1e15) & (curve.psi > 1e-15) & (curve.psi < 1e15)
    phase = _PURELY_NONLINEAR * origin_wins + _LINEAR * end_wins + _NONLINEAR * no_end_is_least
    return phase if is_moderate else OPEN


@inlined
def is_at_an_end(phase: int) -> bool:
    """Whether a phase puts the minimum at an end of its curve."""
    return (phase == _LINEAR) | (phase == _PURELY_NONLINEAR)


@inlined
def end_of_phase(curve: Ridgeless, phase: int) -> Position:
    """The end at which such a phase puts the minimum."""
    return linear_end(curve) if phase == _LINEAR else origin(curve)
