"""The optimum for a teacher, and `evaluate` along `d`, on one core. Run as a module, it times one.

The released code has no teacher, so its side finds the best quadratic on the same plane.
"""

import inspect
import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np

import rfr_sweep as rfr
from benchmarks.side_by_side import Row, Side


def _plane(size: int) -> Callable[[], object]:
    psi = np.geomspace(0.1, 1e4, size)
    has_teacher = "teacher" in inspect.signature(rfr.optimize).parameters
    target = {"teacher": "tanh"} if has_teacher else {"f1": 1, "f2": 1}
    point = {"d": 10, "psi1": psi, "psi2": psi, "lam": 1, "tau": 0.1, "variance": "free"}
    return partial(rfr.optimize, **point, **target, outputs=["phase", "objective"], threads=1)


def _along_d(size: int) -> Callable[[], object]:
    psi = np.geomspace(0.1, 100, 32)
    point = {"d": np.arange(10, 10 + size), "psi1": psi, "psi2": psi, "lam": 0.01, "snr": 1}
    return partial(rfr.evaluate, "relu", **point, threads=1)


def _timed(problem: str, size: int, processor_time: bool) -> float:
    clock = time.process_time if processor_time else time.perf_counter
    call = {"plane": _plane, "d": _along_d}[problem]
    call(2)()  # loads the kernels
    start = clock()
    call(size)()
    return clock() - start


def _seconds(problem: str, size: int, side: Side) -> float:
    return float(
        side.python("-m", __name__, problem, 4 if side.quick else size, side.processor_time)
    )


ROWS = [
    Row(
        "256 × 256 plane at d = 10: tanh teacher, against f2", partial(_seconds, "plane", 256), 0.1
    ),
    Row("evaluate at 100 values of d", partial(_seconds, "d", 100)),
    Row("evaluate at 1,000 values of d", partial(_seconds, "d", 1000), most_repeats=1),
]

if __name__ == "__main__":
    print(_timed(sys.argv[1], int(sys.argv[2]), sys.argv[3] == "True"))
