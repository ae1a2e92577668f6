"""The estimate on a user's rows against simulating them, and the time and memory of `advise`."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import rfr_sweep as rfr

ROWS, COLUMNS, SIDE = 2000, 100, 64


def _seconds(function, **arguments) -> float:
    """Of processor time, on one thread."""
    start = time.process_time()
    function(**arguments, threads=1)
    return time.process_time() - start


def _map(x, y, side: int) -> None:
    rows, d = x.shape
    psi1, psi2 = (np.geomspace(16, most, side) / d for most in (2 * rows, 0.8 * rows))
    call = {"activation": "relu", "data": (x, y), "lam": np.geomspace(1e-5, 10, 32)}
    call["outputs"] = "test_error"
    ours = _seconds(rfr.evaluate, **call, psi1=psi1, psi2=psi2)
    # The middle of each of 8 × 8 equal parts of the map, with one repeat in place of five.
    some = slice(side // 16, None, max(side // 8, 1))
    sample = {"psi1": psi1[some], "psi2": psi2[some], "repeats": 1}
    theirs = _seconds(rfr.simulate, **call, **sample) * 5 * (side / len(psi1[some])) ** 2
    print(f"  a map of {side} N × {side} n × 32 λ on {rows:,} rows: {ours:.2f} s of one core")
    print(f"  simulate with 5 repeats, extrapolated: {theirs:,.0f} s, or {theirs / ours:,.0f}×")


def _advise(x, y) -> None:
    with tempfile.TemporaryDirectory() as folder:
        pd.DataFrame(x).assign(y=y).to_csv(path := Path(folder, "table.csv"), index=False)
        command = ["-m", "rfr_sweep", "advise", path, "--target", "y", "--features", "512"]
        start = time.perf_counter()
        subprocess.run([sys.executable, *command], check=True, capture_output=True)
        seconds, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    busy, peak = used.ru_utime + used.ru_stime, used.ru_maxrss * 1024
    print(
        f"  advise on {len(x):,} × {x.shape[1]}, with 512 features: {seconds:.1f} s, "
        f"{busy:.1f} s of processor time, {peak / 1e9:.2f} GB"
    )


def main(repeats: int, rows: int = ROWS, side: int = SIDE) -> None:
    """One run each: a second estimate would find its decomposition done."""
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, COLUMNS)) * np.geomspace(1, 0.05, COLUMNS)
    y = np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] + 0.3 * random.normal(size=rows)
    _advise(x, y)  # first, since a child's peak memory starts from its parent's
    _map(x, y, side)
