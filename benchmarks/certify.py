"""The time that a proof takes in each regime, on the scattered points of the other benchmarks."""

from functools import partial
from statistics import median
from typing import Any

import rfr_sweep as rfr
from benchmarks.problems import scattered
from benchmarks.timing import interleaved_rates

POINTS = 1000


def _prove(arguments: dict[str, Any]) -> int:
    return rfr.certify(**arguments, threads=1).proved.size


def main(repeats: int) -> None:
    regimes = {
        "ridgeless": scattered(True, POINTS),
        "free scale": scattered(False, POINTS) | {"variance": "free"},
        "fixed variance": scattered(False, POINTS) | {"variance": 1},
    }
    workloads = {name: partial(_prove, arguments) for name, arguments in regimes.items()}
    print("certify, on one core")
    for name, rates in interleaved_rates(workloads, repeats).items():
        print(f"  {name:20}{1e3 / median(rates):6.2f} ms a point")
