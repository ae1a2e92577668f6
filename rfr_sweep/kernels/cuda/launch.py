"""Running a block on the device: axes in, kernels, and results back through pinned memory.

Each caller borrows a stream with its own buffers. So while one thread waits for its copy, or
compresses its tile, the kernels of the next run.
"""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from threading import Semaphore
from typing import Any, NamedTuple

import numpy as np

from rfr_sweep.kernels.cuda import chosen_gpu
from rfr_sweep.kernels.cuda.axes import Axes, pack_axes
from rfr_sweep.kernels.cuda.per_curve import COLUMNS_PER_WARP, WARP, scanned_curves
from rfr_sweep.kernels.cuda.per_point import assessed_points, ridgeless_points, searched_points
from rfr_sweep.kernels.cuda.points import cuda
from rfr_sweep.kernels.minimum.curves import with_ridge
from rfr_sweep.kernels.simd.table import Table
from rfr_sweep.theory.assessment import Assessment, Derivatives
from rfr_sweep.theory.curves.curve import FREE_VARIANCE
from rfr_sweep.theory.optimum import Report
from rfr_sweep.variables import Arrays

# A small call cannot fill the device, and the user can do nothing about that.
warnings.filterwarnings("ignore", message=r".*Grid size \d+ will likely result in GPU under")

_THREADS = 128
_LEAST_SHARED_COLUMNS = 4  # with fewer, a warp's other threads would mostly idle


class Call(NamedTuple):
    kernel: Any
    blocks: int
    threads: int
    extra: tuple[Any, ...] = ()


@dataclass(frozen=True)
class Launch:
    table: Table
    axes: Axes
    calls: list[Call]
    fields: tuple[str, ...]  # the float outputs that the kernels can give, in their order

    @property
    def points(self) -> int:
        return self.table.rows * self.table.columns


def optimum_launch(inputs: Arrays) -> Launch:
    table, kind, calls = Table.of(inputs), (with_ridge(inputs),), []
    if (inputs["lam"] == 0).any():
        calls.append(_per_point(ridgeless_points, table))
    if (inputs["lam"] > 0).any():
        shared = Call(
            scanned_curves, table.rows * -(-table.columns // COLUMNS_PER_WARP), WARP, kind
        )
        is_shared = table.columns >= _LEAST_SHARED_COLUMNS
        calls.append(shared if is_shared else _per_point(searched_points, table, kind))
    axes = pack_axes(inputs, table, inputs.get("variance", FREE_VARIANCE))
    return Launch(table, axes, calls, Report._fields)


def assessment_launch(inputs: Arrays) -> Launch:
    table = Table.of(inputs)
    axes = pack_axes(inputs, table, inputs["mu1_sq"], inputs["mu_star_sq"])
    fields = Assessment._fields + Derivatives._fields
    return Launch(table, axes, [_per_point(assessed_points, table)], fields)


def _per_point(kernel: Any, table: Table, extra: tuple[Any, ...] = ()) -> Call:
    return Call(kernel, -(-table.rows * table.columns // _THREADS), _THREADS, extra)


class Channel:
    """A stream, with device and pinned buffers that grow to the largest block so far."""

    def __init__(self) -> None:
        self.stream = cuda.stream()
        self._buffers: dict[str, tuple[Any, Any]] = {}

    def _pair(self, dtype: str, size: int) -> tuple[Any, Any]:
        size = max(size, 1)
        if dtype not in self._buffers or len(self._buffers[dtype][1]) < size:
            on_device = cuda.device_array(size, dtype, stream=self.stream)
            self._buffers[dtype] = on_device, cuda.pinned_array(size, dtype)
        on_device, pinned = self._buffers[dtype]
        return on_device[:size], pinned[:size]

    def start(self, launch: Launch, outputs: list[str]) -> None:
        floats = [name for name in outputs if name != "phase"]
        slots = [
            floats.index(name) * launch.points if name in floats else -1 for name in launch.fields
        ]
        send = partial(cuda.to_device, stream=self.stream)
        axes = tuple(map(send, launch.axes))
        phases, values = (
            self._pair("i1", launch.points),
            self._pair("f8", len(floats) * launch.points),
        )
        out = (phases[0], values[0], send(np.array(slots, np.int64)))
        for kernel, blocks, threads, extra in launch.calls:
            kernel[blocks, threads, self.stream](axes, out, launch.points, *extra)
        self._in_flight = axes, out  # their memory must outlive the kernels

    def collect(self, launch: Launch, outputs: list[str]) -> Arrays:
        """The outputs of the last launch, in the table's order. They last until the next one."""
        floats = [name for name in outputs if name != "phase"]
        phases, values = (
            self._pair("i1", launch.points),
            self._pair("f8", len(floats) * launch.points),
        )
        for on_device, pinned in (phases, values):
            on_device.copy_to_host(pinned, stream=self.stream)
        self.stream.synchronize()
        rows = {
            name: values[1][i * launch.points : (i + 1) * launch.points]
            for i, name in enumerate(floats)
        }
        return rows | {"phase": phases[1]}


_idle: defaultdict[int, list[Channel]] = defaultdict(list)
# A few keep the device and the bus busy. One for each thread of a large host would pin gigabytes.
_free_channels = Semaphore(4)


@contextmanager
def borrowed_channel() -> Iterator[Channel]:
    gpu = chosen_gpu()
    with _free_channels, cuda.gpus[gpu]:
        try:
            channel = _idle[gpu].pop()
        except IndexError:
            channel = Channel()
        yield channel
        _idle[gpu].append(channel)


def run_launch(launch: Launch, out: Arrays) -> None:
    with borrowed_channel() as channel:
        channel.start(launch, list(out))
        results = channel.collect(launch, list(out))
        for name, array in out.items():
            view = launch.table.in_table_order(array)
            view[...] = results[name].reshape(view.shape)
