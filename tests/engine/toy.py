"""A task that the engine does not know: instant, cut into small tiles, and able to misbehave."""

import os
import signal
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rfr_sweep.api.plan import Plan
from rfr_sweep.engine.preflight import RunLimits, RunOptions
from rfr_sweep.engine.progress import Reporter
from rfr_sweep.engine.run import run_spec
from rfr_sweep.spec.reading import Spec, read_spec
from rfr_sweep.store.folder import Folder
from rfr_sweep.store.storage import storage_at
from rfr_sweep.store.store import open_store
from rfr_sweep.store.tiling import TileLimits
from rfr_sweep.tasks.inputs import read_inputs
from rfr_sweep.tasks.task import Task


@dataclass(frozen=True)
class Toy(Task):
    """One tile a value of psi1. Only `scale` changes the results."""

    scale: float = 1.0
    log: Path | None = None  # gets a line for each tile that starts
    seconds: float = 0.0
    gate: Path | None = None  # while this file exists, a tile that has started waits
    fails_at: tuple[float, ...] = ()
    dies_at: tuple[float, ...] = ()
    only_once: bool = False  # whether a tile that is in the log behaves

    name = "toy"
    default_outputs = ("phase", "objective")
    optional_outputs = ("critical_t",)
    shared_axes = ("snr",)
    devices = ("cpu", "cuda")

    def compute(self, block, out, device):
        psi1, snr = block.inputs["psi1"], block.inputs["snr"]
        self._act(psi1.item(0))
        values = self.scale * np.sin(psi1 * snr) + psi1
        for name, array in out.items():
            if name == "phase":
                array[...] = 1 + (psi1 > snr)
            else:
                array[...] = values if name == "objective" else values[..., None] * np.arange(3)

    def _act(self, psi1):
        behaves = self.only_once and psi1 in started(self.log)
        if self.log:
            with self.log.open("a") as file:
                file.write(f"{psi1}\n")
        time.sleep(self.seconds)
        while self.gate and self.gate.exists():
            time.sleep(0.01)
        if psi1 in self.dies_at and not behaves:
            os.kill(os.getpid(), signal.SIGKILL)
        if psi1 in self.fails_at and not behaves:
            raise ZeroDivisionError("the toy broke")

    def settings(self):
        return {"scale": self.scale}

    def own_sizes(self, output):
        return {"root": 3} if output == "critical_t" else {}

    def seconds_per_point(self, inputs):
        return 1e3


class Recording(Folder):
    def write(self, key, content):
        with (self.path / "written").open("a") as file:
            file.write(f"{key}\n")
        super().write(key, content)


def toy_plan(tiles=4, outputs=None, device="cpu", task=Toy, **options):
    inputs = read_inputs(psi1=np.arange(1.0, tiles + 1), psi2=3, snr=np.linspace(0.5, 9, 40))
    return Plan.of(task(**options), inputs, outputs, device)


def sweep(plan, store, client=None, *, cluster=None, **options):
    spec = Spec(plan, "float64", cluster, {})
    run_spec(spec, storage_at(store), RunOptions(client, **options), Reporter())
    return store


def run_tiled(spec, store, client=None, *, workers=None, overwrite=False, **tiles):
    """`rfr.run`, with other limits on the tiles."""
    options = RunOptions(client, workers, overwrite, RunLimits(TileLimits(**tiles)))
    run_spec(read_spec(spec), storage_at(store), options, Reporter())
    return open_store(store)


@contextmanager
def closed(gate):
    """Holds the tiles in hand, however slow the test is."""
    gate.touch()
    try:
        yield
    finally:
        gate.unlink()


def started(log):
    """The psi1 of each tile that was started, in order of size."""
    return sorted(map(float, log.read_text().split())) if log.exists() else []
