"""What the engine adds to the kernels, in time and in memory.

Each measurement has a fresh process, so that its peak memory is its own.
"""

import argparse
import json
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import psutil
import xarray as xr

import rfr_sweep as rfr
from benchmarks.problems import TWO_OUTPUTS
from rfr_sweep.engine.computing import compute_part
from rfr_sweep.engine.preflight import RunLimits, RunOptions
from rfr_sweep.engine.progress import Reporter
from rfr_sweep.engine.run import run_spec
from rfr_sweep.engine.tile import PlannedTile, shard_files
from rfr_sweep.spec.reading import read_spec
from rfr_sweep.store import tiling as tilings
from rfr_sweep.store.creation import create_store, write_supporting_files
from rfr_sweep.store.parts import dealt
from rfr_sweep.store.scratch import Scratch
from rfr_sweep.store.shards import as_chunks, compressed
from rfr_sweep.store.storage import storage_at

# (ψ₁, ψ₂, λ), each with 16 SNRs and 8 values of α. No τ axis: every point is a distinct problem.
LATTICES = {
    "1e7": (128, 128, 5),
    "1e8": (384, 256, 8),
    "3e8": (640, 512, 8),
    "1e9": (1024, 1024, 8),
    "1e10": (1024, 1024, 75),
}


@dataclass(frozen=True)
class Measured:
    seconds_per_point: float
    peak_bytes: int


def lattice_spec(size: str, outputs: list[str] | None) -> dict[str, Any]:
    n_psi1, n_psi2, n_lam = LATTICES[size]
    return {
        "psi1": {"log": [0.1, 100], "num": n_psi1},
        "psi2": {"log": [0.1, 100], "num": n_psi2},
        "lam": [0, {"log": [1e-4, 1], "num": n_lam - 1}],
        "snr": {"log": [0.1, 100], "num": 16},
        "alpha": {"linear": [0, 0.7], "num": 8},
        "variance": 1,
        "outputs": outputs,
    }


def peak_bytes(pid: int) -> int:
    """Linux's high-water mark. Unlike getrusage, it does not inherit the parent's."""
    status = Path(f"/proc/{pid}/status").read_text()
    return 1024 * int(status.split("VmHWM:")[1].split()[0])


def warm_up(spec: dict[str, Any], folder: Path) -> None:
    rfr.run(spec | {"psi1": [1, 2], "psi2": 3}, folder / "warm-up", quiet=True)


def time_run(folder: Path, spec: dict[str, Any], workers: int) -> Measured:
    warm_up(spec, folder)
    start = time.perf_counter()
    points = rfr.run(spec, folder / "store", workers=workers, quiet=True).phase.size
    return Measured((time.perf_counter() - start) / points, peak_bytes(os.getpid()))


def time_floor(folder: Path, spec: dict[str, Any]) -> tuple[float, float]:
    """Seconds a point in the kernel, and to compress the same chunks and write plain files."""
    warm_up(spec, folder)
    plan, scratch = read_spec(spec).plan, Scratch()
    tiling = tilings.choose_tiling(plan, "float64")
    kernel = output = 0.0
    for tile in range(tiling.tiles):
        part, start = plan.part(tiling.region(tile)), time.perf_counter()
        values = compute_part(part, scratch)
        kernel += time.perf_counter() - start
        for array in tiling.arrays:
            chunks = as_chunks(array, values[array.name], scratch)  # the engine's cost: not timed
            start = time.perf_counter()
            with (folder / f"{array.name}-{tile}").open("wb") as file:
                for chunk in chunks:
                    file.write(compressed(chunk))
            output += time.perf_counter() - start
    return kernel / plan.points, output / plan.points


def in_fresh_process(parent: Path | None, function: Callable[..., Any], *arguments: Any) -> Any:
    os.sync()  # or the last measurement's writing would slow this one
    with (
        tempfile.TemporaryDirectory(dir=parent) as folder,
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
    ):
        return pool.submit(function, Path(folder), *arguments).result()


def throughput(options: argparse.Namespace) -> None:
    outputs = None if options.all_outputs else TWO_OUTPUTS
    small, large = ("1e7", "1e8") if options.quick else ("1e8", "1e9")
    cases = [(large, 1), (large, 2), (small, 2), ("1e7", 2)]
    runs: dict[tuple[str, int], list[Measured]] = {case: [] for case in cases}
    floors = []
    for _ in range(options.repeats):
        floors.append(in_fresh_process(options.folder, time_floor, lattice_spec(large, outputs)))
        for (size, workers), found in runs.items():
            spec = lattice_spec(size, outputs)
            found.append(in_fresh_process(options.folder, time_run, spec, workers))

    kernel, output = np.median(floors, axis=0)
    each = {case: median(run.seconds_per_point for run in found) for case, found in runs.items()}
    print(f"run, with {'the default outputs' if outputs is None else ' and '.join(outputs)}")
    print(f"  kernel {kernel * 1e9:.1f} ns a point; compression and plain files {output * 1e9:.1f}")
    for (size, workers), found in runs.items():
        peak = max(run.peak_bytes for run in found) / 1e6
        time_a_point = f"{each[size, workers] * 1e9:.1f} ns a point"
        print(f"  {size} points, {workers} worker(s): {time_a_point}, peak memory {peak:.0f} MB")
    print(
        f"  {large} points against kernel + plain files: {(kernel + output) / each[large, 1]:.0%}"
    )
    print(f"  2 workers against 1: {each[large, 1] / each[large, 2]:.2f}x")
    print(f"  time a point, {large} against {small}: {each[large, 2] / each[small, 2]:.2f}x")


@contextmanager
def dask_process(*arguments: Any) -> Iterator[psutil.Process]:
    loopback = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"]
    command = [sys.executable, "-m", "dask", *map(str, arguments), *loopback]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            yield psutil.Process(process.pid)
        finally:
            process.kill()


def run_many_tiles(folder: Path, tiles: int) -> str:
    """Tiles of one point, which fill a task as short tiles on a large cluster do."""
    axes = {"psi1": {"log": [0.1, 100], "num": tiles // 100}, "psi2": {"log": [1, 9], "num": 100}}
    spec, file = axes | {"lam": 0, "snr": 1, "outputs": ["phase"]}, folder / "scheduler.json"
    with (
        dask_process("scheduler", "--port", 0, "--scheduler-file", file) as scheduler,
        dask_process("worker", "--scheduler-file", file, "--nthreads", 2, "--no-nanny"),
    ):
        while not file.exists() and scheduler.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.1)
        rfr.run(spec | {"psi1": 1, "psi2": 2}, folder / "warm-up", file, quiet=True)
        processes = {"driver": psutil.Process(), "scheduler": scheduler}
        before = {name: sum(process.cpu_times()[:2]) for name, process in processes.items()}
        options = RunOptions(file, limits=RunLimits(tilings.TileLimits(points=1)))
        run_spec(read_spec(spec), storage_at(folder / "store"), options, Reporter(quiet=True))
        return "; ".join(
            f"{name} {peak_bytes(process.pid) / 1e6:.0f} MB and "
            f"{(sum(process.cpu_times()[:2]) - before[name]) / tiles * 1e3:.2f} ms a tile"
            for name, process in processes.items()
        )


def many_tiles(options: argparse.Namespace) -> None:
    print("peak memory and processor time on a Dask cluster")
    for tiles in (10**3, 10**4) if options.quick else (10**4, 10**5):
        print(f"  {tiles:,} tiles: {in_fresh_process(options.folder, run_many_tiles, tiles)}")


def write_ridgeless_slab(path: Path) -> None:
    """A store of 1e10 points with only the tiles that a plane at λ = 0 lies in."""
    spec = read_spec(lattice_spec("1e10", TWO_OUTPUTS))
    tiling = tilings.choose_tiling(spec.plan, spec.dtype)
    store = create_store(spec, storage_at(path), tiling, overwrite=False)
    write_supporting_files(store, spec)
    for tile in range(tiling.tiles):
        if tiling.position(tile)[2] == 0 and (
            error := PlannedTile.of(store, spec.plan, tile).run().error
        ):
            raise RuntimeError(error)


def time_plane(path: Path, **options: Any) -> str:
    process = psutil.Process()
    start, read = time.perf_counter(), process.io_counters().read_chars
    xr.open_zarr(path, **options).objective.sel(lam=0, snr=1, alpha=0.3).load()
    read = process.io_counters().read_chars - read
    return f"{time.perf_counter() - start:.2f} s, {read / 1e6:.1f} MB read"


def slices(options: argparse.Namespace) -> None:
    print("opening a store of 1e10 points, and reading a 1024 x 1024 plane of float64")
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        write_ridgeless_slab(path := Path(folder))
        time_plane(path, chunks=None)  # imports
        print(f"  chunks=None: {time_plane(path, chunks=None)}")
        print(f"  xarray's default: {time_plane(path)}")


def time_commands(spec: Path, store: Path, *option_lists: list[str]) -> float:
    """Wall seconds for commands that run side by side, from their start to a complete store."""
    os.sync()
    command, start = [sys.executable, "-m", "rfr_sweep", "run", spec, "-o", store], time.monotonic()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    runs = [subprocess.Popen([*command, *options], **quiet) for options in option_lists]
    codes, seconds = [run.wait() for run in runs], time.monotonic() - start
    if any(codes) or not xr.open_zarr(store, chunks=None).attrs["complete"]:
        raise RuntimeError(f"the commands ended with {codes}, and left no complete store")
    shutil.rmtree(store)
    return seconds


def job_array(options: argparse.Namespace) -> None:
    size = "1e7" if options.quick else "3e8"
    halves = [["--part", f"{k}/2", "--workers", "1"] for k in range(2)]
    with tempfile.TemporaryDirectory(dir=options.folder) as name:
        keys, folder = lattice_spec(size, TWO_OUTPUTS), Path(name)
        warm_up(keys, folder)
        lines = [f"{key} = {json.dumps(value).replace(':', ' =')}" for key, value in keys.items()]
        (spec := folder / "spec.toml").write_text("\n".join(lines))
        timed = partial(time_commands, spec, folder / "store")
        pairs = [(timed(*halves), timed(["--workers", "2"])) for _ in range(options.repeats)]
    parts, whole = np.median(pairs, axis=0)
    print(f"{size} points: two one-core parts {parts:.1f} s, --workers 2 {whole:.1f} s")
    print(f"  parts against workers: {median(a / b for a, b in pairs):.2f}x")


def time_flushing(folder: Path, spec: dict[str, Any], workers: int, flushes: bool) -> float:
    if not flushes:
        os.fsync = lambda descriptor: None  # in a process that ends with this measurement
    return time_run(folder, spec, workers).seconds_per_point


def flushing(options: argparse.Namespace) -> None:
    """What it costs that shards reach the disk, and what a second worker gains."""
    outputs = None if options.all_outputs else TWO_OUTPUTS
    spec = lattice_spec("1e7" if options.quick else "1e8", outputs)
    cases = [(workers, flushes) for workers in (1, 2) for flushes in (True, False)]
    times = [
        [in_fresh_process(options.folder, time_flushing, spec, *case) for case in cases]
        for _ in range(options.repeats)
    ]
    one, one_unflushed, two, two_unflushed = np.median(times, axis=0) * 1e9
    print(f"run, with {'the default outputs' if outputs is None else ' and '.join(outputs)}")
    for workers, ours, unflushed in [(1, one, one_unflushed), (2, two, two_unflushed)]:
        cost = f"flushing adds {ours / unflushed - 1:.0%}"
        print(f"  {workers} worker(s): {ours:.1f} ns a point, {unflushed:.1f} unflushed: {cost}")
    print(
        f"  2 workers against 1: {one / two:.2f}x, {one_unflushed / two_unflushed:.2f}x unflushed"
    )


def rounding(options: argparse.Namespace) -> None:
    plan, scratch = read_spec(lattice_spec("1e9", None)).plan, Scratch()
    cut = {n: tilings.choose_tiling(plan, "float64", digits=n) for n in (None, 8, 6, 4, 3)}
    tiles = dealt(cut[None].tiles)[: 2 if options.quick else 8]  # one at each λ
    costs = {digits: np.zeros(2) for digits in cut}
    for tile in tiles.tolist():
        exact = compute_part(plan.part(cut[None].region(tile)), scratch)
        for digits, tiling in cut.items():
            values, start = {name: v.copy() for name, v in exact.items()}, time.process_time()
            files = shard_files(tiling, tile, values, scratch)
            size = sum(len(piece) for _, pieces in files for piece in pieces)
            costs[digits] += size, (time.process_time() - start) * 1e9
    print(f"the default outputs, from {len(tiles)} tiles of 1e9 points")
    for digits, cost in costs.items():
        size, nanoseconds = cost / cut[None].points_in(tiles)
        print(f"  digits = {digits}: {size:.1f} bytes a point, encoded in {nanoseconds:.0f} ns")


PARTS = {
    "throughput": throughput,
    "tiles": many_tiles,
    "slices": slices,
    "array": job_array,
    "flush": flushing,
    "digits": rounding,
}


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("scripts/bench engine", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; by default all")
    parser.add_argument("--repeats", type=int, default=3, help="interleaved; medians are shown")
    parser.add_argument("--all-outputs", action="store_true", help="all seven default outputs")
    parser.add_argument("--quick", action="store_true", help="a tenth of the points and tiles")
    parser.add_argument("--folder", type=Path, help="for the stores; by default the temporary one")
    options = parser.parse_args(argv)
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"unknown part: {', '.join(unknown)}")
    for name in options.parts or PARTS:
        PARTS[name](options)


if __name__ == "__main__":
    main()
