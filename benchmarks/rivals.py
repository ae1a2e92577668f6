"""What a user would do instead: SciPy at each point, or a sweep library round one-point calls."""

from itertools import product
from math import sqrt

import numpy as np
import xyzpy
from scipy.optimize import brentq, minimize_scalar

import rfr_sweep as rfr
from benchmarks import baseline, problems
from benchmarks.timing import interleaved_rates, print_rates


def scipy_minimum(psi1: float, psi2: float, lam: float, snr: float, alpha: float) -> float:
    """Brent's bounded search. It never tries the ends themselves, so they are tried too."""
    psi, k = min(psi1, psi2), lam * psi1 * psi2

    def cost(t: float) -> float:
        c = psi - t
        if lam > 0:
            linear, constant = psi1 + psi2 - 2 * t + k, (psi1 - t) * (psi2 - t) - k * t / (1 - t)
            c = 2 * constant / (linear + sqrt(linear * linear - 4 * constant))
        return baseline.objective(psi1, psi2, 1 / snr, alpha, t, c)

    end = min(1, psi)
    if lam > 0:
        end = brentq(lambda t: (psi1 - t) * (psi2 - t) * (1 - t) - k * t, 0, end)
    found = minimize_scalar(cost, bounds=(0, end), method="bounded", options={"xatol": 1e-10})
    return snr * min(found.fun, cost(0), cost(end * (1 - 1e-12)))  # the end itself can be 0/0


def _one_point(**point: float) -> float:
    return float(rfr.optimize(**point, variance=1, outputs="objective").objective)


def _compare(ridgeless: bool, repeats: int) -> None:
    axes = problems.lattice(ridgeless, n_psi=16, n_lam=3, n_snr=4, n_alpha=4)
    lists = {name: np.atleast_1d(axis).tolist() for name, axis in axes.items()}
    runner = xyzpy.Runner(_one_point, var_names="objective")

    def by_scipy() -> np.ndarray:
        return np.array([scipy_minimum(*point) for point in product(*lists.values())])

    def by_us() -> np.ndarray:
        return rfr.optimize(**axes, variance=1, outputs="objective", threads=1).objective.values

    workloads = {
        "SciPy": lambda: by_scipy().size,
        "xyzpy": lambda: runner.run_combos(lists, verbosity=0).objective.size,
        "one call": lambda: by_us().size,
    }
    missed = by_scipy() > by_us().ravel() * (1 + 1e-6)
    print(f"{'ridgeless' if ridgeless else 'fixed variance'}, {missed.size} points")
    print_rates(interleaved_rates(workloads, repeats), {"one call": "SciPy"})
    print(f"  SciPy is over 1e-6 above the global minimum at {missed.sum()} ({missed.mean():.2%})")


def main(repeats: int) -> None:
    _compare(True, repeats)
    _compare(False, repeats)
