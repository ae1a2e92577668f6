"""Compiles every device kernel to PTX, with the arguments that a launch gives it. Needs no GPU."""

import gc
from types import SimpleNamespace
from unittest import mock

import numba
import numpy as np

from rfr_sweep.kernels.cuda.launch import assessment_launch, cuda, optimum_launch

HOPPER = (9, 0)


def all_launches():
    for alphas in (1, 8):
        inputs = {name: np.ones((1, 1)) for name in ("psi1", "psi2", "snr", "tau", "f_star")}
        inputs |= {"lam": np.array([[0.0], [1.0]]), "alpha": np.zeros((1, alphas))}
        yield from map(optimum_launch, (inputs | {"variance": np.ones((1, 1))}, inputs))
    yield assessment_launch(inputs | dict.fromkeys(("mu1_sq", "mu_star_sq"), np.ones((1, 1))))


def main():
    gc.disable()  # the compiler keeps nearly all that it makes
    out = (np.empty(1, "i1"), np.empty(1), np.empty(1, "i8"))
    launches = {
        (
            call.kernel,
            tuple(map(numba.typeof, (tuple(launch.axes), out, launch.points, *call.extra))),
        )
        for launch in all_launches()
        for call in launch.calls
    }
    # Compiling a callee asks the current device for its architecture, and nothing else.
    device = SimpleNamespace(compute_capability=HOPPER)
    with mock.patch("numba.cuda.dispatcher.get_current_device", return_value=device):
        for kernel, signature in launches:
            ptx, _ = cuda.compile_ptx(kernel.py_func, signature, cc=HOPPER)
            print(kernel.py_func.__name__, ptx.count(".entry"), ".f64" in ptx, ".f32" in ptx)


if __name__ == "__main__":
    main()
