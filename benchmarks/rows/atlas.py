"""Whole runs of `rfr-sweep atlas`. Run as a module, it makes one and prints its peak memory.

But for the quickstart, both sides draw the same store, which the released code sweeps. The largest
takes minutes and 3 GB of disk, so name a folder in RFR_SWEEP_BENCH_STORES to keep the stores.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import psutil

from benchmarks.side_by_side import Row, Side

_PSI = {"log": [0.1, 100], "num": 1024}
_ONE = {"psi2": 3, "lam": 0.01, "snr": 1, "variance": 1}
_SPECS: dict[str, Any] = {
    "billion": {
        "psi1": _PSI,
        "psi2": _PSI,
        "lam": [0, {"log": [1e-3, 1], "num": 7}],
        "snr": {"log": [0.1, 20], "num": 16},
        "alpha": [0, 0.1, 0.2, 0.3, 0.45, 0.6, 0.75, 0.9],
        "variance": 1,
        "outputs": ["phase", "objective"],
        "dtype": "float32",
    },
    "axis": {"psi1": _PSI | {"num": 10**6}, **_ONE},
    "tiny": {"psi1": _PSI | {"num": 8}, **_ONE, "lam": [0, 0.01], "snr": [1, 2]},
}
_SWEEP = "import json, sys, rfr_sweep; rfr_sweep.run(json.loads(sys.argv[1]), sys.argv[2])"


def _store(name: str, side: Side) -> Path:
    folder = Path(os.environ.get("RFR_SWEEP_BENCH_STORES", side.folder.parent)).absolute()
    return folder / f"{'tiny' if side.quick else name}.zarr"


def _sweep(spec: Any, store: Path, side: Side) -> None:
    side.python("-c", _SWEEP, json.dumps(spec), store)


def _prepare(name: str, side: Side) -> None:
    """Make the store if it is missing. A coarse copy compiles the kernels that its sweep does."""
    if not (store := _store(name, side)).exists():
        _sweep(_SPECS[store.stem], store, side)
    widths = {key: _PSI | {"num": 8} for key in ("psi1", "psi2")}
    _sweep(_SPECS[name] | widths, side.folder / f"coarse-{name}.zarr", side)


def _seconds_of(store: Path, options: tuple[str, ...], side: Side) -> float:
    arguments = "-m", __name__, "atlas", store, "-o", store.stem, *options
    wall, processor, peak = map(float, side.python(*arguments).split())
    print(f"  {store.stem}, {side.folder.name}: {peak / 1e9:.2f} GB", flush=True)
    return processor if side.processor_time else wall


def _watch(arguments: list[str]) -> tuple[float, float, int]:
    """Wall time, processor time, and the most that the command's processes hold together."""
    start, peak = time.perf_counter(), 0
    command = psutil.Popen(
        [sys.executable, "-m", "rfr_sweep", *arguments], stdout=subprocess.DEVNULL
    )
    while command.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(p.memory_info().rss for p in (command, *command.children())))
        time.sleep(0.05)
    if command.returncode:
        raise SystemExit(command.returncode)
    used = os.times()
    return time.perf_counter() - start, used.children_user + used.children_system, peak


def _row(title: str, name: str) -> Row:
    def seconds(side: Side) -> float:
        return _seconds_of(_store(name, side), (), side)

    return Row(title, seconds, prepare=partial(_prepare, name), most_repeats=1)


def _as_in_the_quickstart(side: Side) -> float:
    """With only the kernels that its own sweep has compiled, as a newcomer has them."""
    side.empty_cache()
    spec = _SPECS["tiny"] if side.quick else str(side.package / "sweeps" / "quickstart.toml")
    shutil.rmtree(store := side.folder / "quickstart.zarr", ignore_errors=True)
    _sweep(spec, store, side)
    return _seconds_of(store, ("--format=png", "--pages=1"), side)


ROWS = [
    Row("the quickstart's atlas", _as_in_the_quickstart, floor=1, aim=2),
    _row("the atlas of 1e9 points", "billion"),
    _row("the atlas of one axis of 1e6 values", "axis"),
]

if __name__ == "__main__":
    print(*_watch(sys.argv[1:]))
