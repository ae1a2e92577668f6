"""What a run says while it compiles, and while it waits."""

import re
import time

import numpy as np

from rfr_sweep.engine.computing import rehearsal
from rfr_sweep.engine.preflight import RunOptions
from rfr_sweep.engine.progress import Reporter
from rfr_sweep.engine.run import run_spec
from rfr_sweep.spec.reading import Spec, read_spec
from rfr_sweep.store.storage import storage_at
from rfr_sweep.store.tiling import choose_tiling
from tests.engine.toy import Toy, sweep, toy_plan


def test_a_run_without_progress_says_what_it_waits_for(store, capsys):
    spec = Spec(toy_plan(tiles=1, seconds=0.5), "float64", None, {})
    run_spec(spec, storage_at(store), RunOptions(), Reporter(patience=0.05))
    assert capsys.readouterr().err.count("Waiting for 1 tile to be computed") > 1


def test_compiling_is_over_before_the_rate_is_counted(store, capsys, monkeypatch):
    calls, clock = [], time.monotonic

    class Compiled(Toy):
        def compute(self, block, out, device):
            calls.append(block.shape)
            super().compute(block, out, device)

        def seconds_per_point(self, inputs):
            return 1e-7

    monkeypatch.setattr(time, "monotonic", lambda: clock() + 1e6 * bool(calls))
    sweep(toy_plan(task=Compiled), store)
    said = capsys.readouterr().err
    assert "Compiling took 11.6 days" in said
    assert float(re.search(r"(\S+) points/s", said)[1]) > 100 * 160 / 1e6


def test_a_rehearsal_has_every_regime_and_few_points():
    psi = {"log": [0.1, 100], "num": 1000}
    axes = {"psi1": [psi, np.inf], "psi2": psi, "lam": [0, 0.1, 1], "snr": psi, "variance": 1}
    plan = read_spec(axes).plan
    trial = rehearsal(plan, choose_tiling(plan, "float64"))
    assert trial.coords["lam"].values.tolist() == [0, 1]
    assert trial.coords["psi1"].values.tolist() == [0.1, np.inf]
    assert trial.points < 2000
