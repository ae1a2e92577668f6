"""The time to a first result in a fresh process, with an empty kernel cache and with a full one."""

import os
import subprocess
import sys
import tempfile
import time
from statistics import median

_CALL = "import rfr_sweep as rfr; rfr.{}psi1=[2, 4], psi2=3, snr=1)"
_SCALAR = "import rfr_sweep as rfr; rfr.optimize(psi1=2, psi2=3, lam=0.1, snr=1, variance=1)"
_POINT = ["-m", "rfr_sweep", "point", "--psi1", "2", "--psi2", "3", "--snr", "1", "--lam", "0.1"]
COMMANDS = {
    "rfr-sweep --help": ["-m", "rfr_sweep", "--help"],
    "optimize, ridgeless": ["-c", _CALL.format("optimize(lam=0, ")],
    "optimize, fixed variance": ["-c", _CALL.format("optimize(lam=0.1, variance=1, ")],
    "evaluate": ["-c", _CALL.format("evaluate('relu', lam=0.1, ")],
    "optimize, without axes": ["-c", _SCALAR],
    "rfr-sweep point": _POINT,
}


def _seconds(arguments: list[str], cache: str) -> float:
    start, environment = time.perf_counter(), os.environ | {"RFR_SWEEP_CACHE": cache}
    subprocess.run([sys.executable, *arguments], env=environment, check=True, capture_output=True)
    return time.perf_counter() - start


def main(repeats: int) -> None:
    for name, arguments in COMMANDS.items():
        with tempfile.TemporaryDirectory() as cache:
            cold = _seconds(arguments, cache)
            cached = median(_seconds(arguments, cache) for _ in range(repeats))
        print(f"  {name:28}{cold:6.2f} s cold {cached:6.2f} s cached", flush=True)
