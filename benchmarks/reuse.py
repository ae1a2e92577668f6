"""A wider sweep that reuses a store, against a fresh run of it: time and peak memory.

The time is the processor's, on one worker, without starting Python or compiling.
"""

import os
import shutil
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

import rfr_sweep as rfr
from benchmarks.engine import in_fresh_process, peak_bytes

Spec = dict[str, Any]

PSI = np.geomspace(0.1, 100, 511)
SNRS = np.geomspace(0.1, 100, 17)
WITH_NINE_MORE = np.sort([*PSI[::2], *np.random.default_rng(0).uniform(0.1, 100, 9)])

SIMULATE = {"task": "simulate", "activation": "relu", "d": 60, "psi2": 3, "lam": [0.01, 1]}
SIMULATE |= {"psi1": np.linspace(1, 6, 10), "snr": 1, "repeats": 10}
OPTIMIZE = {"psi1": PSI[::2], "psi2": PSI[::2], "snr": SNRS[1:], "alpha": np.linspace(0, 0.7, 8)}

SIMULATE_CHANGES = {
    "a tenth more repeats": {"repeats": 11},
    "a tenth more widths": {"psi1": [*SIMULATE["psi1"], 3.5]},
}
OPTIMIZE_CHANGES = {
    "one more SNR": {"snr": SNRS},
    "one more SNR and α": {"snr": SNRS, "alpha": [*OPTIMIZE["alpha"], 0.8]},
    "ψ₂ twice as fine": {"psi2": PSI},
    "ψ₁ and ψ₂ twice as fine": {"psi1": PSI, "psi2": PSI},
    "9 values inserted in ψ₁ and ψ₂": dict.fromkeys(("psi1", "psi2"), WITH_NINE_MORE),
}
SWEEPS = {
    "simulate": (SIMULATE, SIMULATE_CHANGES),
    "optimize, variance = 1": (OPTIMIZE | {"lam": 0.01, "variance": 1}, OPTIMIZE_CHANGES),
    "optimize, ridgeless": (OPTIMIZE | {"lam": 0}, OPTIMIZE_CHANGES),
    "the same, phase alone": (OPTIMIZE | {"lam": 0, "outputs": ["phase"]}, OPTIMIZE_CHANGES),
}


def processor_seconds(spec: Spec, store: Path, old: Path | None) -> float:
    start = time.process_time()
    rfr.run(spec, store, workers=1, reuse=old, quiet=True)
    seconds = time.process_time() - start
    shutil.rmtree(store)
    return seconds


def time_ratio(spec: Spec, old: Path, repeats: int) -> float:
    """The first pair compiles, and is left out."""
    new = old.with_name("new")
    pairs = [[processor_seconds(spec, new, o) for o in (old, None)] for _ in range(repeats + 1)]
    return median(reusing / fresh for reusing, fresh in pairs[1:])


def peak_of_run(folder: Path, spec: Spec, old: Path) -> int:
    rfr.run(spec, folder / "new", workers=1, reuse=old, quiet=True)
    return peak_bytes(os.getpid())


def main(repeats: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        old = Path(folder, "old")
        for name, (spec, changes) in SWEEPS.items():
            rfr.run(spec, old, overwrite=True, quiet=True)
            print(name)
            for change, wider in changes.items():
                ratio = time_ratio(spec | wider, old, repeats)
                print(f"  {change:32}{ratio:5.2f} of a fresh run's time", flush=True)
        for psi in (PSI[::2], np.geomspace(0.1, 100, 768)):
            spec = OPTIMIZE | {"lam": 0, "psi1": psi, "psi2": psi}
            points = rfr.run(spec, old, overwrite=True, quiet=True).phase.size
            peak = in_fresh_process(None, peak_of_run, spec | {"snr": SNRS}, old)
            print(f"one more SNR on {points:.1e} points: at most {peak / 1e6:.0f} MB of memory")
