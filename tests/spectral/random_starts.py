"""The optimum for a teacher against descents from random starts, which share no code with it.

Usage: scripts/random-starts [POINTS [SEED]]
"""

import sys
import warnings
from math import comb

import numpy as np
import xarray as xr
from numba import njit

import rfr_sweep as rfr

TOLERANCE = 1e-9
FLOOR = 1e-6  # of the teacher's mean square: differences in a smaller error are relative to this
STARTS = 24


def block_sizes(d):
    return np.array([comb(d + k - 1, k) - comb(d + k - 3, d - 1) for k in range(1, 17)], float) / d


def problem(rng):
    """Half have a width beside the rank of the first few degrees, and some lie on it or at ∞."""

    def spread(low, high):
        return np.exp(rng.uniform(np.log(low), np.log(high)))

    d = round(spread(3, 40) if rng.random() < 0.9 else spread(40, 1e5))
    rho, powers = block_sizes(d), np.zeros(16)
    count = rng.integers(2, 8) if rng.random() < 0.95 else rng.integers(8, 17)
    on = rng.choice(min(count + rng.integers(4), 16), count, replace=False)
    on = np.sort(on) if rng.random() < 0.7 else on
    is_close = rng.random() < 0.5  # in the power per mode, so that the degrees compete
    falls = np.cumprod([spread(1, 50 if is_close else 10) for _ in on])
    powers[on] = (rho[on] if is_close else 1) / falls
    powers /= powers.sum()
    if rho[on].sum() > 1e11:  # the widths would leave the range in which results are promised
        return problem(rng)
    order = np.argsort(-powers / rho)[:count]
    last = rng.integers(count)
    offset = spread(1e-3, 0.5) if rng.random() < 0.7 else spread(1e-9, 1e-3)
    beside = 1 + offset * rng.choice([1, -1, 0], p=[0.6, 0.3, 0.1])
    psi = rho[order][: last + 1].sum() * (beside if rng.random() < 0.5 else spread(0.05, 20))
    other = psi * (1 + (spread(1e-4, 1) if rng.random() < 0.2 else spread(0.1, 1e5)))
    other = rng.choice([other, psi, np.inf], p=[0.92, 0.04, 0.04])
    psi1, psi2 = (psi, other) if rng.random() < 0.7 else (other, psi)
    tau = spread(1e-3, 3) * (rng.random() < 0.95)
    if rng.random() < 0.3 and psi2 < np.inf:  # a second minimum needs a noise per mode like this
        tau = np.sqrt(psi2 * (powers / rho)[order[last]] / spread(2, 50))
    return powers, d, psi1, psi2, tau


@njit(error_model="numpy")
def error_and_slopes(power, rho, psi1, psi2, noise, t, s, slopes):
    """The formula of docs/models.md. Shares beyond Σ ρ t = ψ are first scaled down to it."""
    psi, u1, u2 = min(psi1, psi2), 1 / psi1, 1 / psi2
    g, room, small = 0.0, psi, 0.0
    for k in range(len(t)):
        g += rho[k] * t[k]
        room -= rho[k] * (t[k] > 0.5)
        small += rho[k] * (s[k] if t[k] > 0.5 else -t[k])
    cut = max(-(room + small) / g, 0.0)
    near = max(room + small, 0.0) / psi if psi < np.inf else 1.0
    far = near + g * (1 - cut) * abs(u1 - u2)
    a, b = (near, far) if psi1 < psi2 else (far, near)
    h, q, missed, overlap = 0.0, 0.0, 0.0, 0.0
    for k in range(len(t)):
        t[k], s[k] = t[k] * (1 - cut), s[k] + t[k] * cut
        h, q = h + rho[k] * t[k] * s[k], q + rho[k] * t[k] ** 2
        missed, overlap = missed + power[k] * s[k] ** 2, overlap + power[k] * t[k] * s[k]
    m = a * u2 + b * u1
    delta = a * b + m * h
    spread = u2 * ((q + h) * h * u1 + a * q)
    error = (a * missed + h * u1 * (missed + overlap) + noise * spread) / delta
    y, along = error + noise, 0.0
    for k in range(len(t)):
        bend = a * power[k] + rho[k] * (y * m - u1 * (missed + noise + overlap))
        pull = power[k] * (2 * a + h * u1) - rho[k] * u1 * (overlap + 2 * u2 * h * y)
        slopes[k] = (2 * t[k] * bend - pull) / delta
        along += slopes[k] * t[k]
    for k in range(len(t) if cut > 0 else 0):
        slopes[k] = (1 - cut) * slopes[k] - along * rho[k] / g
    return error if error < np.inf else np.inf


@njit(error_model="numpy")
def at_angles(power, rho, psi1, psi2, noise, x, gradient, t, s):
    """At t = sin² x times its range, so that no bound is left."""
    psi = min(psi1, psi2)
    for k in range(len(x)):
        top, sine = min(1.0, psi / rho[k]), np.sin(x[k])
        t[k], s[k] = top * sine**2, 1 - top + top * np.cos(x[k]) ** 2
    error = error_and_slopes(power, rho, psi1, psi2, noise, t, s, gradient)
    for k in range(len(x)):
        gradient[k] *= min(1.0, psi / rho[k]) * np.sin(2 * x[k])
    return error


@njit(error_model="numpy")
def descent(power, rho, psi1, psi2, noise, x):
    """BFGS with backtracking."""
    n = len(x)
    old, new, step, bent, trial, t, s = np.zeros((7, n))
    value = at_angles(power, rho, psi1, psi2, noise, x, old, t, s)
    inverse = np.eye(n) * (0.3 / (np.abs(old).max() + 1e-300))
    for _ in range(100 + 30 * n):
        longest, length, lower = 0.0, 0.0, np.inf
        for i in range(n):
            step[i] = 0
            for j in range(n):
                step[i] -= inverse[i, j] * old[j]
            longest = max(longest, abs(step[i]))
        for cuts in range(24):
            length = min(1.0, 0.5 / longest) / 3.0**cuts
            for i in range(n):
                trial[i] = x[i] + length * step[i]
            lower = at_angles(power, rho, psi1, psi2, noise, trial, new, t, s)
            if lower < value:
                break
        if not lower < value:
            break
        bend, weighted = 0.0, 0.0
        for i in range(n):
            bent[i] = 0
            for j in range(n):
                bent[i] += inverse[i, j] * (new[j] - old[j])
            bend += length * step[i] * (new[i] - old[i])
            weighted += bent[i] * (new[i] - old[i])
        for i in range(n):
            for j in range(n):
                own = (1 + weighted / bend) * length * step[i] * step[j]
                change = length * (own - bent[i] * step[j] - step[i] * bent[j]) / bend
                inverse[i, j] += change if bend > 0 else inverse[i, j]
            x[i], old[i] = trial[i], new[i]
        value = lower
    return value


def least_of_descents(powers, d, psi1, psi2, tau, rng):
    """Each start has the degrees in a random state: nearly off, nearly unshrunk, or in between."""
    power, rho = powers[powers > 0], block_sizes(d)[powers > 0]
    starts = np.pi / 2 * rng.beta(0.5, 0.5, (STARTS, len(power)))
    # Half keep the degrees in the order of their power per mode, with the last few nearly off.
    place = np.argsort(np.argsort(-power / rho))
    starts[::2] = -np.sort(-starts[::2])[:, place]
    starts[::2] *= np.where(place > rng.integers(len(power), size=(STARTS // 2, 1)), 0.01, 1)
    if psi1 == psi2:  # the formula is 0/0 on the ridgeless edge, so no start may lie beyond it
        used = np.sin(starts) ** 2 @ np.minimum(rho / psi1, 1)
        starts = np.arcsin(np.sin(starts) / np.sqrt(np.maximum(used / 0.99, 1))[:, None])
    return min(descent(power, rho, psi1, psi2, tau**2, start) for start in starts)


def error_at(powers, d, psi1, psi2, tau, shares):
    """A corner, where the formula is 0/0, is approached as an activation would.

    At ψ₁ = ψ₂ its limit depends on the way there, so each degree also takes all the slack in turn.
    """
    arguments = powers, block_sizes(d), psi1, psi2, tau**2
    one_by_one = 1e-12 * np.eye(16)[shares > 0] if psi1 == psi2 else []
    return min(
        error_and_slopes(*arguments, shares * (1 - by), 1 - shares + shares * by, np.empty(16))
        for by in (0, 1e-12, 1e-20, *one_by_one)
    )


def optima(rows):
    powers, *numbers = zip(*rows, strict=True)
    columns = dict(zip(("d", "psi1", "psi2", "tau"), map(list, numbers), strict=True))
    columns["teacher"] = [{"powers": each, "name": str(i)} for i, each in enumerate(powers)]
    arrays = {name: xr.DataArray(values, dims="point") for name, values in columns.items()}
    outputs = ["degree", "objective", "shares", "moments"]
    return rfr.optimize(**arrays, lam=1, variance="free", outputs=outputs, threads=1)


def compared(count, seed):
    """The optima, with how far each lies above the best descent and the error at its own shares."""
    rng = np.random.default_rng(seed)
    rows = [problem(rng) for _ in range(count)]
    found = optima(rows)
    others = {
        "excess": [least_of_descents(*row, rng) for row in rows],
        "mismatch": [error_at(*row, t) for row, t in zip(rows, found.shares.values, strict=True)],
    }
    found = found.assign_coords(point=range(count))
    return found.assign({n: (found.objective - v) / np.add(v, FLOOR) for n, v in others.items()})


def main(count=100_000, seed=0):
    warnings.filterwarnings("ignore", ".*(degree 1[56] is on|outside)")
    found = compared(count, seed)
    is_above = ~(found.excess <= TOLERANCE)
    missed = is_above | ~(abs(found.mismatch) <= 1e-5)
    ridgeless = (np.isinf(found.moments) & (found.shares < 1)).any("k")
    is_finite = np.isfinite(found.psi1 + found.psi2)
    print(f"{count:,} points, of which {int(ridgeless.sum()):,} have a ridgeless optimum")
    print(f"of those, with finite widths: {int((ridgeless & is_finite).sum())}")
    print(f"above the best of {STARTS} descents by more than {TOLERANCE:g}: {int(is_above.sum())}")
    print(f"below it by more than 1e-6: {int((found.excess < -1e-6).sum())}")
    print(f"the greatest excess is {float(found.excess.max()):.2g}")
    print(f"the errors at its shares differ by at most {float(abs(found.mismatch).max()):.2g}")
    if missed.any():
        table = found.drop_dims("k").sel(point=missed).to_dataframe()
        shown = ["d", "psi1", "psi2", "tau", "degree", "objective", "excess", "mismatch"]
        sys.exit(table.sort_values("excess", ascending=False)[shown].head(30).to_string())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
