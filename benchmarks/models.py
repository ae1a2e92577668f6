"""The spectral models on one core, beside vectorised NumPy and the isotropic kernels."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import rfr_sweep as rfr
from benchmarks import baseline, problems
from benchmarks.timing import Workload, interleaved_rates, print_rates

_NUMPY_POINTS = 20_000


def spectrum_of(blocks: int) -> rfr.Spectrum:
    """Over three decades, with an isotropic β."""
    return rfr.Spectrum(np.geomspace(1, 1e-3, blocks), np.geomspace(1, 30, blocks))


def numpy_objective(activation: rfr.Activation, spectrum: rfr.Spectrum, *columns: Any) -> Any:
    """The formulas of docs/models.md as one would write them, with F₁ = 1."""
    psi1, psi2, lam, nu, alpha = columns
    gamma, rho, power = spectrum.eigenvalues, spectrum.multiplicity, spectrum.signal
    e, tail, u1, u2 = activation.mu1**2 * gamma, activation.mu_star**2, 1 / psi1, 1 / psi2
    w = 1 / (activation.variance * (u1 + u2) + lam)
    for _ in range(100):
        s = 1 / (1 + np.outer(w, e))
        root = np.sqrt((u1 - u2) ** 2 + 4 * u1 * u2 * lam * w)
        excess = w * (tail + s @ (rho * e)) - 2 * (1 - lam * w) / (u1 + u2 + root)
        step = excess / (tail + (s * s) @ (rho * e) + lam / root)
        if np.abs(step / w).max() < 1e-10:
            break
        w = w - step
    t = np.outer(w, e) * s
    tt, ts = t * t, t * s
    q, h, missed, overlap = tt @ rho, tail * w + ts @ rho, (s * s) @ power, ts @ power
    a, b = 1 - (q + h) * u1, 1 - (q + h) * u2
    delta = a * b + (a * u2 + b * u1) * h
    fitted = u2 * ((missed + nu) * (a + h * u1) + u1 * h * overlap) / delta
    unfitted = u1 * (overlap * (b + h * u2) + u2 * h * (missed + nu)) / delta
    sensitivity = tt @ (power / gamma) + tt @ (rho / gamma) * fitted + ts @ (rho / gamma) * unfitted
    return (1 - alpha) * (missed + q * fitted + h * unfitted) + alpha * sensitivity


def _ours(function: Callable[..., Any], inputs: dict[str, Any], **options: Any) -> Workload:
    return lambda: function(**inputs, **options, threads=1).objective.size


def _evaluate(repeats: int) -> None:
    relu, eight, columns = (
        rfr.Activation.named("relu"),
        spectrum_of(8),
        baseline.sample(_NUMPY_POINTS),
    )
    evaluate, scattered = partial(rfr.evaluate, relu), problems.scattered(False, _NUMPY_POINTS)
    ours = evaluate(**scattered, spectrum=eight)
    if not np.allclose(numpy_objective(relu, eight, *columns), ours.objective / ours.snr, 1e-6, 0):
        raise SystemExit("the yardstick disagrees with us")
    lattice = problems.lattice(False, n_psi=48)
    workloads = {
        "NumPy": lambda: numpy_objective(relu, eight, *columns).size,
        "8 blocks": _ours(evaluate, lattice, spectrum=eight, outputs="objective"),
        "8 blocks, all default outputs": _ours(evaluate, lattice, spectrum=eight),
        "8 blocks, scattered": _ours(evaluate, scattered, spectrum=eight, outputs="objective"),
        "d = 24": _ours(evaluate, lattice, d=24, f2=1, outputs="objective"),
    }
    print("evaluate, ReLU: the objective")
    rates = interleaved_rates(workloads, repeats)
    print_rates(rates, dict.fromkeys(list(workloads)[1:], "NumPy"))


def _optimize(repeats: int) -> None:
    optimize = partial(rfr.optimize, outputs=problems.TWO_OUTPUTS)
    lattice = problems.lattice(False, n_psi=32)
    workloads = {"isotropic": _ours(optimize, lattice, variance=1)}
    for count in (8, 16, 32, 10_000):
        name = f"spectrum of {count:,} eigenvalues"
        workloads[name] = _ours(optimize, lattice, variance=1, spectrum=spectrum_of(count))
    one_ridge = lattice | {"lam": 1}  # more would only repeat its problems
    workloads["d = 24"] = _ours(optimize, one_ridge, d=24, f2=1, variance="free")
    print("optimize: phase and objective")
    rates = interleaved_rates(workloads, repeats)
    print_rates(rates, dict.fromkeys(list(workloads)[1:], "isotropic"))


def _planes(repeats: int) -> None:
    plane = problems.plane(200)
    workloads = {
        "isotropic": _ours(rfr.optimize, plane),
        "8 blocks": _ours(rfr.optimize, plane, spectrum=spectrum_of(8)),
        "d = 24": _ours(rfr.optimize, plane | {"variance": "free"}, d=24, f2=1),
    }
    print("optimize: the default outputs of a 200 × 200 plane")
    rates = interleaved_rates(workloads, repeats)
    print_rates(rates, dict.fromkeys(list(workloads)[1:], "isotropic"))


def main(repeats: int) -> None:
    with threadpool_limits(1):
        _evaluate(repeats)
        _optimize(repeats)
        _planes(repeats)
