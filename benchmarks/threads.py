"""What a second thread gains in memory, and what holds it back."""

import resource
import time
from statistics import median
from typing import Any

import rfr_sweep as rfr
from benchmarks import problems


def _times(arguments: dict[str, Any], threads: int) -> tuple[float, float, float]:
    """Seconds on the wall, in this program, and in the system, which maps fresh pages."""
    before, start = resource.getrusage(resource.RUSAGE_SELF), time.perf_counter()
    rfr.optimize(**arguments, variance=1, outputs=problems.TWO_OUTPUTS, threads=threads)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF)
    return wall, after.ru_utime - before.ru_utime, after.ru_stime - before.ru_stime


def main(repeats: int) -> None:
    print("ridgeless lattice, 2 threads against 1")
    for side in (128, 512):
        lattice = problems.lattice(ridgeless=True, n_psi=side)
        _times(lattice, 1)
        pairs = [(_times(lattice, 1), _times(lattice, 2)) for _ in range(repeats)]
        print(
            f"  {side} × {side} curves: {median(one[0] / two[0] for one, two in pairs):.2f}× as "
            f"fast, with {median(sum(two[1:]) / two[0] for _, two in pairs):.2f} cores busy, "
            f"{median(sum(two[1:]) / sum(one[1:]) for one, two in pairs):.2f}× the processor time, "
            f"{median(two[2] / sum(two[1:]) for _, two in pairs):.0%} of it in the system",
            flush=True,
        )
