"""The risks of explicit blocks, by bisection. It works on arrays of mpmath numbers or of floats.

The test error is in the form of Simon, Karkada, Ghosh and Belkin (2024), which cancels freely.
"""

import mpmath as mp
import numpy as np


def exact(values):
    return np.array([mp.mpf(float(value)) for value in values], object)


def risks(e, rho, power, tail, psi1, psi2, lam, noise, kappa=0, shift=1):
    """`noise` is F★² + τ². The test error leaves out F★²."""
    low, high = 0 * lam + 1e-40, 0 * lam + 1e60
    for _ in range(130):
        w = (low * high) ** 0.5
        g = (rho * e * w / (1 + e * w)).sum() + tail * w
        is_below = g < min(psi1, psi2) and (1 - g / psi1) * (1 - g / psi2) > lam * w
        low, high = (w, high) if is_below else (low, w)
    t = e * w / (1 + e * w)
    s, q, a, b = 1 - t, (rho * t * t).sum(), 1 - g / psi1, 1 - g / psi2
    overfitting = 1 / (1 - (q * (psi1 - 2 * g) + g * g) / (psi2 * (psi1 - q)))
    total = overfitting * ((power * (s - a * t * s * psi1 / (psi1 - q))).sum() + noise)

    h, missed, overlap = g - q, (power * s * s).sum() + noise, (power * t * s).sum()
    delta = a * b + (a / psi2 + b / psi1) * h

    def phi(t, s):
        return (overlap * (b * s + h / psi2) / psi1 + missed * (a * t + h / psi1) / psi2) / delta

    errors = power * s * s + rho * t * phi(t, s)
    return {
        "test_error": total - noise + ((shift - 1) * errors).sum(),
        "sensitivity": (kappa * (power * t * t + rho * t * phi(t, s))).sum(),
        "train_error": b * b * total,
        "weight_norm": w * phi(0, 1),
    }
