"""Runs the device code under Numba's CUDA simulator, and compares it with the CPU's results."""

import sys

import numpy as np
import xarray as xr

import rfr_sweep as rfr
from benchmarks import gpu as gpu_benchmark
from rfr_sweep.kernels.cuda import use_gpu
from tests.points import INPUTS, reference, scattered, take
from tests.theory.test_reference import assert_optimum


def assert_same(function, *args, **kwargs):
    on_gpu, on_cpu = (function(*args, **kwargs, device=device) for device in ("cuda", "cpu"))
    xr.testing.assert_allclose(on_gpu, on_cpu, rtol=1e-8, atol=0)
    np.testing.assert_allclose(on_gpu.objective, on_cpu.objective, rtol=1e-12)


def main(store):
    lattice = {"ratio": [0.5, 1, 1.1], "psi2": 1.5, "lam": [0, 1e-9, 0.1], "snr": [0.3, 4]}
    lattice |= {"tau": [1, 2], "alpha": np.linspace(0, 1, 18)}
    assert_same(rfr.optimize, **lattice, variance=2)
    one_curve = {"psi1": 2, "psi2": 3, "lam": 0.1, "snr": 1, "alpha": np.linspace(0, 1, 300)}
    assert_same(rfr.optimize, **one_curve, variance=1)
    few = {"psi1": [0.7, np.inf], "psi2": 3, "lam": [0, 0.1], "f1": [1, 2], "alpha": [0, 0.4]}
    assert_same(rfr.optimize, **few, variance="free", outputs=["objective", "mu1", "linear_share"])
    assert_same(rfr.evaluate, ["relu", "linear"], **few)
    table = xr.DataArray([[1.0, 2.0], [3.0, 4.0]], dims=["b", "a"])
    assert_same(
        rfr.evaluate, "tanh", psi1=table.T, psi2=3, lam=[0.1, 1], snr=table[0], alpha=table / 9
    )

    rows = reference("optimum")
    rows = take(rows, np.flatnonzero(rows["variance"] == 1)[::6])
    assert_optimum(rfr.optimize(**scattered(rows, INPUTS), variance=1, device="cuda"), rows)

    stored = rfr.run(few | {"variance": 1}, store, device="cuda")
    assert stored.attrs["device"] == "cuda"
    xr.testing.assert_allclose(stored.load(), rfr.optimize(**few, variance=1), rtol=1e-8)

    use_gpu(5)  # counted round the one simulated device
    gpu_benchmark.main(repeats=1, n_psi=2, n_lam=1, n_snr=2, n_alpha=2)
    print("the same")


if __name__ == "__main__":
    sys.setswitchinterval(2e-4)  # the simulator spins while it waits for its threads
    main(sys.argv[1])
