"""Calls of `optimize` on one core, once its kernels are loaded. Run as a module, it times one."""

import sys
import time
from functools import partial
from typing import Any

import numpy as np

import rfr_sweep as rfr
from benchmarks import problems
from benchmarks.side_by_side import Row, Side

_CALLS_A_PROCESS = 3


def _arguments(problem: str, quick: bool) -> dict[str, Any]:
    if problem.startswith("plane"):
        psi = np.geomspace(0.1, 100, 7 if quick else 700)
        return {"psi1": psi, "psi2": psi, "lam": 0.01, "snr": 1, "alpha": 0.25 * ("α" in problem)}
    lattice = problems.lattice(ridgeless=problem != "fixed", n_psi=4 if quick else 128)
    return lattice | {"outputs": ["phase"] if problem == "phase" else problems.TWO_OUTPUTS}


def _least_seconds(problem: str, quick: bool, processor_time: bool) -> float:
    """The first call loads the kernels, and is never the quickest."""
    clock = time.process_time if processor_time else time.perf_counter
    arguments, times = _arguments(problem, quick), []
    for _ in range(1 + _CALLS_A_PROCESS):
        start = clock()
        rfr.optimize(**arguments, variance=1, threads=1)
        times.append(clock() - start)
    return min(times)


def _seconds(problem: str, side: Side) -> float:
    return float(side.python("-m", __name__, problem, side.quick, side.processor_time))


ROWS = [
    Row("700 × 700 plane at a fixed variance", partial(_seconds, "plane")),
    Row("the same at α = 0.25", partial(_seconds, "plane with α")),
    Row("lattice at a fixed variance", partial(_seconds, "fixed")),
    Row("ridgeless lattice", partial(_seconds, "ridgeless")),
    Row("ridgeless lattice, phase only", partial(_seconds, "phase")),
]

if __name__ == "__main__":
    print(_least_seconds(sys.argv[1], *(flag == "True" for flag in sys.argv[2:])))
