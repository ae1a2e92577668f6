"""Rates and their ratios on a noisy machine."""

import time
from collections.abc import Callable, Mapping
from statistics import median

Workload = Callable[[], int]  # does the work, and returns how many distinct problems it solved
Rates = dict[str, list[float]]


def interleaved_rates(workloads: Mapping[str, Workload], repeats: int) -> Rates:
    """Each repeat runs every workload once, so that a slow spell slows them all alike."""
    for workload in workloads.values():
        workload()  # compiles, and warms the caches
    rates: Rates = {name: [] for name in workloads}
    for _ in range(repeats):
        for name, workload in workloads.items():
            start = time.perf_counter()
            points = workload()
            rates[name].append(points / (time.perf_counter() - start))
    return rates


def median_ratio(rates: Rates, name: str, yardstick: str) -> float:
    return median(ours / theirs for ours, theirs in zip(rates[name], rates[yardstick], strict=True))


def print_rates(rates: Rates, yardsticks: Mapping[str, str]) -> None:
    for name, values in rates.items():
        line = f"  {name:44}{median(values):9.3g} points/s"
        if yardstick := yardsticks.get(name):
            ratio = median_ratio(rates, name, yardstick)
            line += f"  {ratio:6.1f}×" if ratio > 2 else f"  {ratio:7.0%}"
            line += f"  against {yardstick}"
        print(line, flush=True)
