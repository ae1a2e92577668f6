"""The optimum at finite d against a dense search that shares no code with it.

Usage: scripts/globality [POINTS [SEED]]
"""

import sys

import numpy as np
import xarray as xr
from numba import njit

import rfr_sweep as rfr

TOLERANCE = 1e-9
NAMES = ("d", "psi1", "psi2", "f1", "f2", "tau", "alpha")
_ODDS = np.sinh(np.linspace(-3.2, 3.2, 159)) * 2  # logarithms, from −24 to 24
NODES = np.concatenate([[-800], _ODDS, [800]])  # the ends are 0 and 1


def problems(count, seed):
    """Half have a width beside 1, ρ₂ or 1 + ρ₂, and some lie on those, on ψ₁ = ψ₂ or at ∞."""
    rng = np.random.default_rng(seed)

    def spread(low, high):
        return np.exp(rng.uniform(np.log(low), np.log(high), count))

    def share(probability):
        return rng.random(count) < probability

    d = np.round(np.where(share(0.9), spread(3, 200), spread(200, 1e5)))
    rho = (d + 2) * (d - 1) / (2 * d)
    corner = np.choose(rng.integers(3, size=count), [1, rho, 1 + rho])
    offset = rng.choice([-1, 1], count) * np.where(
        share(0.7), spread(1e-3, 0.3), spread(1e-9, 1e-3)
    )
    psi = np.where(
        share(0.5), corner * (1 + offset * share(0.9)), spread(0.05, 20) * spread(1, rho)
    )
    other = psi * (1 + np.where(share(0.3), spread(1e-4, 1), spread(0.1, 1e3)) * share(0.95))
    other, is_wide = np.where(share(0.05), np.inf, other), share(0.4)
    tau = np.where(share(0.5), spread(0.05, 3), spread(1e-3, 0.1)) * share(0.95)
    alpha = rng.random(count) * np.where(share(0.8), share(0.7), spread(1e-4, 1))
    widths = np.where(is_wide, other, psi), np.where(is_wide, psi, other)
    return dict(zip(NAMES, (d, *widths, np.ones(count), spread(0.03, 30), tau, alpha), strict=True))


@njit(error_model="numpy", inline="always")
def objective(problem, x, x_rest, y, y_rest):
    """At the share y of the range of t₂, and the share x of what that leaves to t₁."""
    d, psi1, psi2, f1, f2, tau, alpha = problem
    rho, psi, u1, u2 = (d + 2) * (d - 1) / (2 * d), min(psi1, psi2), 1 / psi1, 1 / psi2
    top = min(1, psi / rho)
    spare = max(psi - rho, 0) + min(psi, rho) * y_rest
    excess = (psi - 1) - rho * top * y if y < 0.5 else max(psi - rho, 0) - 1 + rho * top * y_rest
    most = min(1, spare)
    t1, s1, t2, s2 = most * x, max(-excess, 0) + most * x_rest, top * y, 1 - top + top * y_rest
    near = (max(excess, 0) + most * x_rest) / psi
    far = near + (t1 + rho * t2) * abs(u1 - u2)
    a, b = (near, far) if psi1 < psi2 else (far, near)
    q, h = t1 * t1 + rho * t2 * t2, t1 * s1 + rho * t2 * s2
    missed, overlap = (f1 * s1) ** 2 + (f2 * s2) ** 2, f1 * f1 * t1 * s1 + f2 * f2 * t2 * s2
    noise, delta = tau * tau, a * b + (a * u2 + b * u1) * h
    error = a * missed + h * u1 * (missed + overlap) + noise * u2 * ((q + h) * h * u1 + a * q)
    phi = u1 * overlap * (b * s1 + h * u2) + u2 * (missed + noise) * (a * t1 + h * u1)
    value = ((1 - alpha) * error + alpha * t1 * phi) / delta + alpha * (f1 * t1) ** 2
    return value if value < np.inf else np.inf


@njit(error_model="numpy")
def expit(x):
    return 1 / (1 + np.exp(-x))


@njit(error_model="numpy")
def zoomed(problem, x, y):
    """A pattern search in the log odds. A coordinate that is at an end stays there."""
    best, step = np.inf, 0.2
    for _ in range(400):
        before, x0, y0 = best, x, y
        for i in range(-2, 3):
            for j in range(-2, 3):
                u, v = x0 + i * step, y0 + j * step
                value = objective(problem, expit(u), expit(-u), expit(v), expit(-v))
                if value < best:
                    best, x, y = value, u, v
        step *= 1.5 if best < before * (1 - 1e-13) else 0.25
        if step < 1e-6:
            break
    return best


@njit(error_model="numpy")
def dense_minimum(problem):
    """The best of 161 × 161 nodes, after zooming in on the four lowest local minima among them."""
    share, rest, size = expit(NODES), expit(-NODES), len(NODES)
    values = np.full((size + 2, size + 2), np.inf)
    for j in range(size):
        row = values[j + 1, 1:]
        for i in range(size):
            row[i] = objective(problem, share[i], rest[i], share[j], rest[j])
    starts = [(np.inf, 0, 0)]
    for j in range(1, size + 1):
        for i in range(1, size + 1):
            v = values[j, i]
            is_lowest = v < values[j, i - 1] and v <= values[j, i + 1]
            if is_lowest and v < values[j - 1, i] and v <= values[j + 1, i]:
                starts.append((v, i - 1, j - 1))
    best, starts = np.inf, sorted(starts)
    for _, i, j in starts[:4]:
        best = min(best, zoomed(problem, NODES[i], NODES[j]))
    return best


def objective_at(problem, t1, t2):
    d, psi = problem[0], min(problem[1:3])
    rho = (d + 2) * (d - 1) / (2 * d)
    x, y = min(1, t1 / max(min(1, psi - rho * t2), 1e-300)), t2 / min(1, psi / rho)
    return objective(problem, x, 1 - x, y, 1 - y)


def compared(count, seed):
    """The optima, with `excess`: how far each lies above the dense search, relative to it."""
    inputs = problems(count, seed)
    arrays = {name: xr.DataArray(values, dims="point") for name, values in inputs.items()}
    found = rfr.optimize(**arrays, lam=1, variance="free", threads=1)
    rows = list(zip(*inputs.values(), strict=True))
    dense = np.array(list(map(dense_minimum, rows)))
    # The zoom can stall in a narrow valley. Then the optimum's own place must confirm its value.
    for i in np.flatnonzero(found.objective < dense * (1 - TOLERANCE)):
        dense[i] = min(dense[i], objective_at(rows[i], float(found.t[i]), float(found.t2[i])))
    return found.assign(excess=(found.objective - dense) / (dense + 1e-20))


def main(count=100_000, seed=0):
    found = compared(count, seed)
    missed = ~(found.excess <= TOLERANCE)
    ridgeless = np.isinf(found.mu1 + found.mu_star) & (found.t < 1) & (found.t2 < 1)
    print(f"{count:,} points, of which {int(ridgeless.sum()):,} have their optimum at a b = 0")
    print(f"above the dense search by more than {TOLERANCE:g}: {int(missed.sum())}")
    print(f"below it by more than 1e-6: {int((found.excess < -1e-6).sum())}")
    print(
        f"the excess runs from {float(found.excess.min()):.2g} to {float(found.excess.max()):.2g}"
    )
    if missed.any():
        table = found.sel(point=missed).to_dataframe().sort_values("excess", ascending=False)
        sys.exit(table[[*NAMES, "t", "t2", "excess"]].head(30).to_string())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
