"""A GPU beside its machine's own cores: the kernel alone, with the copy back, and end to end."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import rfr_sweep as rfr
from benchmarks import problems
from benchmarks.timing import interleaved_rates, print_rates
from rfr_sweep.kernels.cuda import require_gpu


def _compare(ridgeless: bool, repeats: int, sizes: dict[str, int]) -> None:
    from rfr_sweep.kernels.cuda.launch import borrowed_channel, optimum_launch

    axes = problems.lattice(ridgeless, **sizes) | {"tau": 1, "f_star": 0, "variance": 1}
    grids = np.ix_(*(np.atleast_1d(axis).astype(float) for axis in axes.values()))
    launch, outputs = optimum_launch(dict(zip(axes, grids, strict=True))), problems.TWO_OUTPUTS
    arguments: dict[str, Any] = axes | {"outputs": outputs}

    def on_device(copy_back: bool) -> int:
        with borrowed_channel() as channel:
            channel.start(launch, outputs)
            if copy_back:
                channel.collect(launch, outputs)
            channel.stream.synchronize()
        return launch.points

    def to_store(device: str) -> int:
        with tempfile.TemporaryDirectory() as folder:
            return rfr.run(arguments, Path(folder) / "store", device=device, quiet=True).phase.size

    workloads = {
        "CPU cores": lambda: rfr.optimize(**arguments).phase.size,
        "GPU kernel": partial(on_device, False),
        "GPU kernel and copy": partial(on_device, True),
        "CPU run": partial(to_store, "cpu"),
        "GPU run": partial(to_store, "cuda"),
    }
    yardsticks = {
        "GPU kernel": "CPU cores",
        "GPU kernel and copy": "CPU cores",
        "GPU run": "CPU run",
    }
    print(f"{'ridgeless' if ridgeless else 'fixed variance'}, {launch.points:.3g} points")
    print_rates(interleaved_rates(workloads, repeats), yardsticks)


def main(repeats: int, **sizes: int) -> None:
    require_gpu()
    _compare(True, repeats, sizes or {"n_psi": 1024})
    _compare(False, repeats, sizes or {"n_psi": 384})
