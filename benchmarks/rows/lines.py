"""The lines of five 40 × 40 planes at finite d. Run as a module, it prints the time of one use."""

import io
import sys
import time
from functools import partial
from typing import Any

import numpy as np

import rfr_sweep as rfr
from benchmarks.side_by_side import Row, Side

_DIMENSIONS = [10, 24, 50, 100, 300]


def _planes(size: int, dimensions: list[int]) -> Any:
    psi = np.geomspace(0.1, 1000, size)
    setting = {"f1": 1, "f2": 0.5, "tau": 0.5, "lam": 1, "variance": "free"}
    return rfr.optimize(psi1=psi, psi2=psi, d=dimensions, **setting)


def _draw(best: Any, use: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure()
    axes = figure.subplots(1, best.d.size, squeeze=False)[0]
    if use == "one call":
        rfr.plot_phase(best, col="d", ax=axes)
    else:
        for d, ax in zip(best.d.values, axes, strict=True):
            rfr.plot_phase(best.sel(d=d), ax=ax)
    figure.savefig(io.BytesIO())


def _tabulate(best: Any) -> None:
    rfr.phase_lines(best)
    rfr.special_points(best)


def _seconds_here(use: str, quick: bool, processor_time: bool) -> float:
    """A plane without lines comes first, to load the kernels and the libraries."""
    clock = time.process_time if processor_time else time.perf_counter
    work = _tabulate if use == "tables" else partial(_draw, use=use)
    work(_planes(40, [10]).isel(psi1=[0, 1], psi2=[0, 1]))
    best = _planes(4, _DIMENSIONS[:1]) if quick else _planes(40, _DIMENSIONS)
    start = clock()
    work(best)
    return clock() - start


def _seconds(use: str, side: Side) -> float:
    return float(side.python("-m", __name__, use, side.quick, side.processor_time))


ROWS = [
    Row("five calls of plot_phase at finite d", partial(_seconds, "five calls"), 5, 15),
    Row("the same in one call", partial(_seconds, "one call"), 3, 8),
    Row("phase_lines and special_points of those planes", partial(_seconds, "tables"), 1.3, 4),
]

if __name__ == "__main__":
    print(_seconds_here(sys.argv[1], *(flag == "True" for flag in sys.argv[2:])))
