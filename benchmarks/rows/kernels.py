"""Calls on one core, once their kernels are loaded. Run as a module, it times one of them."""

import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Any

import rfr_sweep as rfr
from benchmarks import problems
from benchmarks.models import spectrum_of
from benchmarks.side_by_side import Row, Side

_CALLS_A_PROCESS = 3
_QUICK_SIDE = 4

Call = Callable[[], object]


def _plane(side: int, **options: Any) -> Call:
    return partial(rfr.optimize, **problems.plane(side) | options, threads=1)


def _lattice(side: int, ridgeless: bool, outputs: list[str]) -> Call:
    lattice = problems.lattice(ridgeless, n_psi=side)
    return partial(rfr.optimize, **lattice, variance=1, outputs=outputs, threads=1)


def _scattered_risks(side: int) -> Call:
    points, spectrum = problems.scattered(False, side**2), spectrum_of(8)
    return partial(
        rfr.evaluate, "relu", **points, spectrum=spectrum, outputs="objective", threads=1
    )


def _sweep(side: int, **options: Any) -> Call:
    axes = {name: list(values) for name, values in problems.lattice(False, n_psi=side).items()}
    spec = axes | {"lam": [0, *axes["lam"][1:]], "variance": 1} | options
    return partial(rfr.run, spec, "store", workers=1, quiet=True)


_PHASE, _BOTH = ["phase"], problems.TWO_OUTPUTS
# Each call, by its row's name, with the number of values of each ψ, its floor and its aim.
_CALLS: dict[str, tuple[Callable[[int], Call], int, float, float]] = {
    "plane at a fixed variance": (_plane, 700, 0.9, 1),
    "plane at α = 0.25": (partial(_plane, alpha=0.25), 700, 0.9, 1),
    "plane, phase alone": (partial(_plane, outputs=_PHASE), 700, 1.2, 3),
    "lattice at a fixed variance": (partial(_lattice, ridgeless=False, outputs=_BOTH), 128, 0.9, 1),
    "lattice, phase alone": (partial(_lattice, ridgeless=False, outputs=_PHASE), 128, 2, 4),
    "ridgeless lattice": (partial(_lattice, ridgeless=True, outputs=_BOTH), 128, 0.9, 1),
    "ridgeless, phase alone": (partial(_lattice, ridgeless=True, outputs=_PHASE), 128, 0.9, 1),
    "plane at d = 24": (partial(_plane, d=24, f2=1, variance="free"), 200, 1.3, 5),
    "plane with 8 blocks": (partial(_plane, spectrum=spectrum_of(8)), 200, 1, 3),
    "evaluate with 8 blocks, scattered": (_scattered_risks, 500, 1, 3),
    "sweep of the phase alone": (partial(_sweep, outputs=_PHASE), 128, 0.9, 1),
    "sweep of phase and objective": (partial(_sweep, outputs=_BOTH), 128, 0.9, 1),
    "sweep of the default outputs": (_sweep, 128, 1.05, 1.5),
    "sweep with digits = 4": (partial(_sweep, digits=4), 128, 1.1, 1.5),
}


def _least_seconds(name: str, quick: bool, processor_time: bool) -> float:
    """The first call loads the kernels, and is never the quickest."""
    clock = time.process_time if processor_time else time.perf_counter
    (prepared, side, _, _), times = _CALLS[name], []
    call = prepared(_QUICK_SIDE if quick else side)
    for _ in range(1 + _CALLS_A_PROCESS):
        # A sweep leaves a store, and deleting that is no part of its time.
        with tempfile.TemporaryDirectory(dir=Path.cwd()) as folder, chdir(folder):
            start = clock()
            call()
            times.append(clock() - start)
    return min(times)


def _seconds(name: str, side: Side) -> float:
    return float(side.python("-m", __name__, name, side.quick, side.processor_time))


ROWS = [Row(name, partial(_seconds, name), *call[2:]) for name, call in _CALLS.items()]

if __name__ == "__main__":
    print(_least_seconds(sys.argv[1], *(flag == "True" for flag in sys.argv[2:])))
