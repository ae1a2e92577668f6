"""The kernels on one core, through the public functions, beside vectorised NumPy."""

from collections.abc import Callable, Sequence
from functools import partial
from math import prod
from statistics import median
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import rfr_sweep as rfr
from benchmarks import baseline, companion, problems
from benchmarks.timing import Workload, interleaved_rates, print_rates

_BASELINE_POINTS, _SCATTERED_POINTS = 50_000, 1_000_000


def _numpy(solver: Callable[..., Any], columns: Sequence[Any]) -> Workload:
    def solve() -> int:
        baseline.rate(solver, columns)
        return len(columns[0])

    return solve


def _ours(function: Callable[..., Any], inputs: dict[str, Any], **options: Any) -> Workload:
    options = {"threads": 1} | options
    return lambda: prod(function(**inputs, **options).sizes.values())


def _check_agreement(solver: Callable[..., Any], columns: Sequence[Any], ours: Any) -> None:
    """Both sides must solve the same problems. The yardstick has F₁ = 1, and misses a few."""
    agree = np.isclose(solver(*columns), ours.objective / ours.snr, rtol=1e-6, atol=0).mean()
    if agree < 0.99:
        raise SystemExit(f"the yardstick agrees with us on only {agree:.1%} of its points")


def _optimize(ridgeless: bool, repeats: int) -> None:
    psi1, psi2, lam, nu, alpha = baseline.sample(_BASELINE_POINTS)
    solver = baseline.ridgeless if ridgeless else baseline.fixed_variance
    columns = (psi1, psi2, nu, alpha) if ridgeless else (psi1, psi2, lam, nu, alpha)
    optimize = partial(rfr.optimize, variance=1)
    _check_agreement(solver, columns, optimize(**problems.scattered(ridgeless, _BASELINE_POINTS)))
    lattice, two = problems.lattice(ridgeless), problems.TWO_OUTPUTS
    workloads = {
        "NumPy": _numpy(solver, columns),
        "lattice": _ours(optimize, lattice, outputs=two),
        "lattice, all default outputs": _ours(optimize, lattice),
        "scattered": _ours(optimize, problems.scattered(ridgeless, _SCATTERED_POINTS), outputs=two),
        "lattice, all cores": _ours(optimize, lattice, outputs=two, threads=None),
        "lattice, phase alone": _ours(optimize, lattice, outputs="phase"),
    }
    yardsticks = dict(zip(list(workloads)[1:], ["NumPy", "lattice"] * 2 + ["NumPy"], strict=True))
    print(f"optimize, {'ridgeless' if ridgeless else 'fixed variance'}: phase and objective")
    print_rates(interleaved_rates(workloads, repeats), yardsticks)


def _by_settings_a_curve(ridgeless: bool, repeats: int) -> None:
    psi1, psi2, *_ = baseline.lattice()
    workloads = {}
    for settings, side in ((1, 512), (8, 256), (128, 96)):
        widths = {
            "psi1": np.geomspace(*psi1[[0, -1]], side),
            "psi2": np.geomspace(*psi2[[0, -1]], side),
        }
        inputs = widths | {"lam": 0 if ridgeless else 0.01, "snr": np.geomspace(1, 10, settings)}
        workloads[str(settings)] = _ours(
            rfr.optimize, inputs, variance=1, outputs=problems.TWO_OUTPUTS
        )
    print(f"optimize, {'ridgeless' if ridgeless else 'fixed variance'}: the cost of a point")
    for settings, rates in interleaved_rates(workloads, repeats).items():
        print(f"  {settings:>3} settings a curve{1e9 / median(rates):9.3g} ns", flush=True)


def _evaluate(repeats: int) -> None:
    relu, columns = rfr.Activation.named("relu"), baseline.sample(_BASELINE_POINTS)
    solver, evaluate = (
        partial(companion.evaluate, relu.mu1, relu.mu_star),
        partial(rfr.evaluate, relu),
    )
    _check_agreement(solver, columns, evaluate(**problems.scattered(False, _BASELINE_POINTS)))
    lattice, scattered = (
        problems.lattice(False, n_psi=64),
        problems.scattered(False, _SCATTERED_POINTS),
    )
    workloads = {
        "NumPy": _numpy(solver, columns),
        "lattice": _ours(evaluate, lattice, outputs="objective"),
        "lattice, all default outputs": _ours(evaluate, lattice),
        "scattered": _ours(evaluate, scattered, outputs="objective"),
        "scattered, all default outputs": _ours(evaluate, scattered),
    }
    print("evaluate, ReLU: the objective")
    print_rates(interleaved_rates(workloads, repeats), dict.fromkeys(list(workloads)[1:], "NumPy"))


def main(repeats: int) -> None:
    with threadpool_limits(1):
        _optimize(True, repeats)
        _optimize(False, repeats)
        _evaluate(repeats)
        _by_settings_a_curve(True, repeats)
        _by_settings_a_curve(False, repeats)
