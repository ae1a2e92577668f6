"""The target, the noise and α. The mathematics works in units of F₁², and this scales it back."""

from typing import NamedTuple

from rfr_sweep.theory.jit import inlined
from rfr_sweep.theory.risk import Weights

# What a `signal` is. The last leaves the risks in units of F₁², to be scaled later.
F1, SNR, SNR_UNSCALED = range(3)


class Setting(NamedTuple):
    weights: Weights
    f1_sq: float
    f_star_sq: float


@inlined
def setting_of(signal: float, kind: int, tau: float, f_star: float, alpha: float) -> Setting:
    """The setting of a user's inputs. `kind` says what `signal` is."""
    noise = tau * tau + f_star * f_star
    f1_sq = signal * signal if kind == F1 else signal * noise
    weights = Weights((noise if kind == F1 else 1.0) / (f1_sq if kind == F1 else signal), alpha)
    if kind == SNR_UNSCALED:
        return Setting(weights, 1.0, 0.0)
    return Setting(weights, f1_sq, f_star * f_star)


@inlined
def scaled(value: float, setting: Setting) -> float:
    """With no signal and no noise a risk is 0, even where its factor is infinite."""
    return 0.0 if setting.f1_sq == 0 and abs(value) > 0 else setting.f1_sq * value


@inlined
def scaled_error(error: float, setting: Setting) -> float:
    """A test error in the user's units, with F★²."""
    return scaled(error, setting) + setting.f_star_sq


@inlined
def scaled_objective(objective: float, setting: Setting) -> float:
    """An objective in the user's units, with its share of F★²."""
    return scaled(objective, setting) + (1 - setting.weights.alpha) * setting.f_star_sq
