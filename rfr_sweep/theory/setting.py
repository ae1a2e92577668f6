"""The target, the noise and α. The mathematics works in units of F₁², and this scales it back."""

from typing import NamedTuple

from rfr_sweep.theory.jit import inlined
from rfr_sweep.theory.risk import Weights


class Setting(NamedTuple):
    weights: Weights
    f1_sq: float
    f_star_sq: float


@inlined
def setting_of(signal: float, is_snr: bool, tau: float, f_star: float, alpha: float) -> Setting:
    """`signal` is the SNR or F₁."""
    noise = tau * tau + f_star * f_star
    f1_sq = signal * noise if is_snr else signal * signal
    nu = (1.0 if is_snr else noise) / (signal if is_snr else f1_sq)
    return Setting(Weights(nu, alpha), f1_sq, f_star * f_star)


@inlined
def scaled(value: float, setting: Setting) -> float:
    """With no signal and no noise a risk is 0, even where its factor is infinite."""
    return 0.0 if setting.f1_sq == 0 and abs(value) > 0 else setting.f1_sq * value


@inlined
def scaled_error(error: float, setting: Setting) -> float:
    return scaled(error, setting) + setting.f_star_sq


@inlined
def scaled_objective(objective: float, setting: Setting) -> float:
    return scaled(objective, setting) + (1 - setting.weights.alpha) * setting.f_star_sq
