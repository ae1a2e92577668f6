"""Seeded points of the whole documented range, a third of them where a search has most to fear."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import xarray as xr
from flint import arb, arb_series, ctx
from scipy.optimize import brentq

import rfr_sweep as rfr
from rfr_sweep.accuracy import LEAST_RIDGE_AT_THRESHOLD, WIDEST_RATIO, WIDEST_SCALE
from rfr_sweep.proof.curves import ExactProblem, objective
from rfr_sweep.variables import Floats

Points = dict[str, Floats]  # a variance of 0 stands for "free"
Rng = np.random.Generator

RANGES = {"psi1": (1e-3, 1e6), "psi2": (1e-3, 1e6), "lam": (1e-12, 1e6), "snr": (1e-4, 1e6)}
_BUSIEST = {"psi1": (0.1, 100), "psi2": (0.1, 100), "lam": (1e-6, 10), "snr": (1e-2, 1e2)}
_REGIMES = {"ridgeless": 0.35, "free": 0.15, "fixed": 0.5}


def solved(task: Callable[..., xr.Dataset], points: Points, outputs: list[str]) -> Points:
    """`rfr.optimize` or `rfr.certify` at each point."""
    found = {name: np.empty(len(points["lam"])) for name in outputs}
    for free in np.unique(is_free := points["variance"] == 0):
        inputs = {k: xr.DataArray(v[is_free == free], dims="point") for k, v in points.items()}
        result = task(**inputs | ({"variance": "free"} if free else {}), outputs=outputs, threads=1)
        for name in outputs:
            found[name][is_free == free] = result[name].values
    return found


def anywhere(rng: Rng, count: int) -> Points:
    """Each input is even in its logarithm: over its range, or where the phases change most."""
    points = {
        name: np.where(
            rng.random(count) < 0.6,
            _spread(rng, *ends, count),
            _spread(rng, *_BUSIEST[name], count),
        )
        for name, ends in RANGES.items()
    }
    for name in ("psi1", "psi2"):
        points[name][rng.random(count) < 0.05] = np.inf
    regime = rng.choice(list(_REGIMES), count, p=list(_REGIMES.values()))
    both_infinite = np.isinf(points["psi1"]) & np.isinf(points["psi2"])
    points["lam"][(regime == "ridgeless") & ~both_infinite] = 0
    variance = np.where(rng.random(count) < 0.7, 1, _spread(rng, 0.01, 100, count))
    small = _spread(rng, 1e-8, 1, count)
    alphas: list[Any] = [rng.random(count), 0, small, 1 - small, 1]
    return points | {
        "variance": np.where(regime == "free", 0, variance),
        "alpha": np.choose(rng.choice(5, count, p=[0.62, 0.2, 0.08, 0.08, 0.02]), alphas),
        "tau": _spread(rng, 0.1, 10, count),
        "f_star": np.where(rng.random(count) < 0.8, 0, _spread(rng, 0.01, 1, count)),
    }


def beside_singularities(rng: Rng, count: int) -> Points:
    """At ψ = 1 or ψ₁ = ψ₂ or both, or between 1e-15 and 0.1 from there."""
    points = anywhere(rng, count)

    def near(values: Floats | float) -> Floats:
        return values * (1 + _offsets(rng, 1e-15, 0.1, count) * (rng.random(count) < 0.85))

    kind = rng.choice(3, count, p=[0.4, 0.4, 0.2])
    one = np.where(kind == 0, np.minimum(points["psi1"], RANGES["psi1"][1]), near(1.0))
    other = np.where(kind == 1, points["psi2"], near(one))
    other = np.where((one == other) & (points["lam"] == 0), np.nextafter(other, np.inf), other)
    swap = rng.random(count) < 0.5
    return points | {"psi1": np.where(swap, other, one), "psi2": np.where(swap, one, other)}


def far_out(rng: Rng, count: int, with_ratio: bool) -> Points:
    """Up to the edges of the range that draws no warning, in many inputs at once."""
    points, special = anywhere(rng, count), beside_singularities(rng, count)
    is_special = rng.random(count) < 0.3
    points = {name: np.where(is_special, special[name], points[name]) for name in points}

    def far(reach: float, share: float, otherwise: Any) -> Floats:
        """For this share of the points, of which a seventh lie on each edge. 0 and ∞ stay."""
        drawn = reach ** rng.uniform(-1.4, 1.4, count).clip(-1, 1)
        stays = (rng.random(count) > share) | (otherwise == 0) | np.isinf(otherwise)
        return np.where(stays, otherwise, drawn)

    psi1, psi2 = (far(WIDEST_RATIO, 0.5, points[name]) for name in ("psi1", "psi2"))
    with np.errstate(invalid="ignore"):
        ratio = points["psi1"] / points["psi2"]
        psi1 = np.where(abs(ratio - 1) < 0.2, ratio * psi2, psi1)
        ratio = np.where(np.isinf(psi2), far(WIDEST_RATIO, 0.3, 0.5), psi1 / psi2)
    ridge = far(1e200, 0.2, far(1 / LEAST_RIDGE_AT_THRESHOLD, 0.4, points["lam"]))
    ridge = np.where(psi1 == psi2, np.maximum(ridge, LEAST_RIDGE_AT_THRESHOLD), ridge)
    variance = far(WIDEST_SCALE, 0.2, points["variance"])
    scale = far(WIDEST_SCALE, 0.3, 1)
    del points["psi1"]
    return points | {
        **({"ratio": ratio} if with_ratio else {"psi1": psi1}),
        "psi2": psi2,
        "lam": ridge * np.where(variance > 0, variance, 1),
        "variance": variance,
        "snr": far(WIDEST_RATIO, 0.7, points["snr"]),
        "alpha": np.minimum(far(1e100, 0.2, points["alpha"]), 1),
        "tau": points["tau"] * scale,
        "f_star": points["f_star"] * scale,
    }


def beside_boundaries(rng: Rng, count: int) -> Points:
    """Beside a change of phase, or a jump inside one, on the way between two random points.

    The distance is between 1e-10 and 1e-2 of that way.
    """
    start, stop = anywhere(rng, 6 * count), anywhere(rng, 6 * count)
    with np.errstate(all="ignore"):
        rates = {name: np.log(stop[name] / start[name]) for name in RANGES}
    rates = {name: np.where(np.isfinite(rate), rate, 0) for name, rate in rates.items()}
    turn = (stop["alpha"] - start["alpha"]) * (start["alpha"] > 0)

    def at(x: Floats) -> Points:
        moved = {name: start[name] * np.exp(x * rate) for name, rate in rates.items()}
        return start | moved | {"alpha": np.clip(start["alpha"] + x * turn, 0, 1)}

    def optimum(x: Floats) -> Floats:
        return np.array([*solved(rfr.optimize, at(x), ["phase", "t", "linear_share"]).values()])

    low, high = np.zeros(6 * count), np.ones(6 * count)
    at_low, at_high = optimum(low), optimum(high)
    for _ in range(40):
        here = optimum(middle := (low + high) / 2)
        is_below = abs(here - at_low).sum(0) > abs(here - at_high).sum(0)
        low, at_low = np.where(is_below, low, middle), np.where(is_below, at_low, here)
        high, at_high = np.where(is_below, middle, high), np.where(is_below, here, at_high)
    changes = np.flatnonzero(abs(at_high - at_low).sum(0) > 1e-3)
    chosen = rng.choice(changes, count, replace=len(changes) < count)
    beside = at(np.clip(low + _offsets(rng, 1e-10, 1e-2, 6 * count), 0, 1))
    return {name: values[chosen] for name, values in beside.items()}


def beside_critical_points(rng: Rng, count: int, known: int) -> Points:
    """Where two minima merge. α moves by 1e-8 to 0.1, and the SNR follows the line of jumps."""
    psi1, psi2, lam, alpha, *slopes = rng.choice(_critical_points(known), count).T
    offset = _offsets(rng, 1e-8, 0.1, count)
    alpha = alpha + offset * alpha * (1 - alpha)
    bias, variance, sensitivity_bias, sensitivity_variance = slopes
    snr = abs(
        ((1 - alpha) * variance + alpha * sensitivity_variance)
        / ((1 - alpha) * bias + alpha * sensitivity_bias)
    )
    snr *= 1 + abs(offset) ** 1.5 * _offsets(rng, 1e-3, 10, count)  # the width of the cusp
    points = {"psi1": psi1, "psi2": psi2, "lam": lam, "snr": snr, "alpha": alpha}
    return anywhere(rng, count) | points | {"variance": np.ones(count)}


@cache
def _critical_points(count: int) -> Floats:
    """Rows of ψ₁, ψ₂, λ, α and the slopes of B, V, SB and SV, at minima with O′ = O″ = O‴ = 0."""
    rng = np.random.default_rng(0)
    found: list[list[float]] = []
    while len(found) < count:
        psi1, psi2, lam = (float(_spread(rng, *_BUSIEST[k], 1)[0]) for k in ("psi1", "psi2", "lam"))
        found += _critical_on_curve(psi1, psi2, lam * (rng.random() < 0.8))
    return np.array(found)


def _critical_on_curve(psi1: float, psi2: float, lam: float) -> list[list[float]]:
    """At each t, one mix of the four factors has O′ = O″ = O‴ = 0. Some are mixes of a (ν, α)."""

    def weights(x: float) -> tuple[Floats, Floats]:
        series = _factor_series(psi1, psi2, lam, min(1, psi1, psi2) / (1 + np.exp(-x)))
        minors = [np.linalg.det(np.delete(series[:3], i, axis=1)) * (-1) ** i for i in range(4)]
        return np.array(minors) / (sum(minors) or 1), series

    def mismatch(x: float) -> float:
        w = weights(x)[0]
        return float(w[0] * w[3] - w[1] * w[2])

    grid, found = np.linspace(-4, 12, 25), []
    for i in np.flatnonzero(np.diff(np.sign([mismatch(x) for x in grid]))):
        w, series = weights(brentq(mismatch, grid[i], grid[i + 1], maxiter=20, disp=False))
        is_mix = (w > 0).all() and np.isclose(w[0] * w[3], w[1] * w[2], 1e-9, 0)
        if is_mix and series[3] @ w > 0 and RANGES["snr"][0] < w[0] / w[1] < RANGES["snr"][1]:
            found.append([psi1, psi2, lam, w[2] + w[3], *series[0]])
    return found


def _factor_series(psi1: float, psi2: float, lam: float, at: float) -> Floats:
    """Taylor coefficients 1 to 4 in t, with a column for each of B, V, SB and SV. Or zeros."""
    with ctx.workprec(200):
        t, u1, u2 = arb_series([at, 1], prec=5), 1 / arb(psi1), 1 / arb(psi2)
        half, constant = (u1 + u2 + lam) / 2, 1 - lam * t * t / (1 - t)
        g = constant / (half + (half * half - u1 * u2 * constant).sqrt())
        if not g[0] > at:  # beyond the linear end
            return np.zeros((4, 4))
        corners = [ExactProblem(u1, u2, nu, alpha) for alpha in (0, 1) for nu in (0, 1)]  # type: ignore
        parts = (objective(corner, t, 1 - g * u1, 1 - g * u2) for corner in corners)
        b, b_v, sb, sb_sv = (numerator / delta for numerator, delta in parts)
        return np.array([[float(f[n]) for f in (b, b_v - b, sb, sb_sv - sb)] for n in range(1, 5)])


def _spread(rng: Rng, low: float, high: float, count: int) -> Floats:
    return np.exp(rng.uniform(np.log(low), np.log(high), count))


def _offsets(rng: Rng, low: float, high: float, count: int) -> Floats:
    return rng.choice([-1, 1], count) * _spread(rng, low, high, count)
