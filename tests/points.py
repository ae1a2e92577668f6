"""Scattered points for the tests: the reference rows, and seeded random ones."""

import csv
from pathlib import Path

import numpy as np
import xarray as xr

import rfr_sweep as rfr

INPUTS = ("psi1", "psi2", "lam", "f1", "tau", "f_star", "alpha")
REGIMES = ("ridgeless", "free", "fixed")


def reference(name):
    """Columns of a reference file. An empty variance, which means "free", becomes 0."""
    with (Path(__file__).parent / "reference" / f"{name}.csv").open() as file:
        rows = list(csv.DictReader(file))
    return {key: np.array([float(r[key] or 0) for r in rows]) for key in rows[0] if key != "kind"}


def scattered(columns, names=None):
    return {name: xr.DataArray(columns[name], dims="point") for name in names or columns}


def take(columns, index):
    return {name: values[index] for name, values in columns.items()}


def log_uniform(rng, low, high, count):
    return np.exp(rng.uniform(np.log(low), np.log(high), count))


def variance_of(regime):
    return "free" if regime == "free" else 1.0


def hard_points(regime, count, seed):
    """Points of the whole range, most of them next to ψ₁ = ψ₂ or ψ = 1, or with an infinite ψ."""
    rng = np.random.default_rng(seed)

    def nudge():
        return 1 + rng.choice([-1, 1], count) * log_uniform(rng, 1e-9, 0.3, count)

    def width():
        choices = [log_uniform(rng, 1e-3, 1e6, count), log_uniform(rng, 0.3, 10, count), nudge()]
        return np.choose(rng.choice(4, count, p=[0.4, 0.3, 0.25, 0.05]), [*choices, 1.0])

    psi1, psi2, kind = width(), width(), rng.random(count)
    psi1 = np.where((kind < 0.3) | (psi1 == psi2), psi2 * nudge(), psi1)
    psi1, psi2 = np.where(kind > 0.95, np.inf, psi1), np.where(abs(kind - 0.9) < 0.03, np.inf, psi2)
    return {
        "psi1": psi1,
        "psi2": psi2,
        "lam": log_uniform(rng, 1e-12, 1e6, count) * (regime != "ridgeless"),
        "snr": log_uniform(rng, 1e-4, 1e6, count),
        "alpha": np.where(rng.random(count) < 0.2, 0, rng.random(count)),
    }


def next_to_boundaries(points, variance, seed, nearest=1e-6):
    """The points whose phase depends on α, with α moved to just beside a change."""

    def phase(alpha):
        inputs = scattered(points | {"alpha": alpha})
        return rfr.optimize(**inputs, variance=variance, outputs="phase").phase.values

    rng, count = np.random.default_rng(seed), len(points["alpha"])
    low = np.zeros(count)
    high = np.where(phase(points["alpha"]) != phase(low), points["alpha"], 0.999)
    first = phase(low)
    changes = phase(high) != first
    for _ in range(40):
        middle = (low + high) / 2
        same = phase(middle) == first
        low, high = np.where(same, middle, low), np.where(same, high, middle)
    offset = rng.choice([-1, 1], count) * log_uniform(rng, nearest, 1e-2, count)
    alpha = high + offset * np.minimum(high, 1 - high)
    return take(points | {"alpha": alpha}, changes & (high > 1e-3))
