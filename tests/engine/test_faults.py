"""Real processes are killed, starved of disk and raced. The store must come out the same."""

import shutil
import signal
from itertools import count

import numpy as np
import pytest
import xarray as xr

from rfr_sweep.api.in_memory import compute_dataset
from tests.engine import faults
from tests.engine.support import (
    background,
    command,
    contents,
    exit_code,
    shards,
    start,
    wait_until,
)
from tests.engine.toy import started, sweep, toy_plan

TWO_TILES = {"tiles": 2}


def after_a_fault_at_every_step(fault, prepare, function, store, *arguments):
    for step in count():
        shutil.rmtree(store, ignore_errors=True)
        prepare()
        code = exit_code(start(faults.with_fault, fault, step, function, store, *arguments))
        if code == faults.UNTOUCHED:
            assert step > 3
            return
        yield code


def assert_honest(store, *plans):
    """A store that opens shows only true cells of one sweep, and all of them if it is complete."""
    if command("status", store).exit_code == 2:
        return
    with xr.open_zarr(store, chunks=None) as found:
        computed = found.phase.values != 0
        assert computed.all() or not found.attrs["complete"]
        wanted = [compute_dataset(plan).objective.values[computed] for plan in plans]
        assert any(np.array_equal(found.objective.values[computed], values) for values in wanted)


@pytest.mark.parametrize(
    ("fault", "codes"), [(faults.kill, {-signal.SIGKILL}), (faults.fill_disk, {0, faults.FAILED})]
)
def test_a_fault_at_any_write_loses_nothing(fault, codes, store, log, undisturbed):
    expected, seen = undisturbed(**TWO_TILES), set()
    for code in after_a_fault_at_every_step(fault, lambda: None, faults.drive, store, TWO_TILES):
        seen.add(code)
        assert_honest(store, toy_plan(**TWO_TILES))
        done = [int(path.parent.name) + 1.0 for path in shards(store)]
        log.unlink(missing_ok=True)
        assert contents(sweep(toy_plan(log=log, **TWO_TILES), store)) == expected
        assert sorted(done + started(log)) == [1, 2]
    assert seen == codes


def test_a_kill_at_any_step_of_an_overwrite_mixes_nothing(store, tmp_path, undisturbed):
    old, new = {"tiles": 1}, {"tiles": 1, "scale": 2.0}
    original, expected = sweep(toy_plan(**old), tmp_path / "old"), undisturbed(**new)
    for code in after_a_fault_at_every_step(
        faults.kill, lambda: shutil.copytree(original, store), faults.drive, store, new, True
    ):
        assert code == -signal.SIGKILL
        assert_honest(store, toy_plan(**old), toy_plan(**new))
        untouched = (store / "zarr.json").read_bytes() == (original / "zarr.json").read_bytes()
        assert contents(sweep(toy_plan(**new), store, overwrite=untouched)) == expected


def test_a_kill_during_verification_never_leaves_a_complete_store_with_holes(store, undisturbed):
    def damage():
        for path in shards(sweep(toy_plan(), store), "objective")[:2]:
            path.write_bytes(b"damaged")

    for _ in after_a_fault_at_every_step(faults.kill, damage, faults.verify, store):
        assert len(shards(store, "objective")) == 4 or not xr.open_zarr(store).attrs["complete"]
        assert command("status", store, "--verify").exit_code == 1
        assert contents(sweep(toy_plan(), store)) == undisturbed()


def test_a_write_that_the_system_cuts_short_leaves_no_shard(store, undisturbed):
    sweep(toy_plan(), store)
    shards(store, "objective")[1].unlink()
    command("status", store, "--verify")  # so that the next run's first large write is the shard
    process = start(faults.drive_with_small_files, store, {}, 200)
    assert exit_code(process) == faults.FAILED
    assert len(shards(store, "objective")) == 3
    assert not list(store.rglob("*.partial"))
    assert contents(sweep(toy_plan(), store)) == undisturbed()


def test_drivers_that_race_on_one_sweep_all_finish_it(store, undisturbed):
    expected = undisturbed()
    for _ in range(10):
        shutil.rmtree(store, ignore_errors=True)
        drivers = [start(faults.drive, store, {}) for _ in range(3)]
        assert list(map(exit_code, drivers)) == [0, 0, 0]
        assert contents(store) == expected


def test_of_drivers_that_race_with_different_sweeps_one_is_refused(store, undisturbed):
    sweeps = [{"scale": 1.0}, {"scale": 2.0}]
    expected = [undisturbed(**options) for options in sweeps]
    for _ in range(10):
        shutil.rmtree(store, ignore_errors=True)
        codes = list(map(exit_code, [start(faults.drive, store, options) for options in sweeps]))
        assert sorted(codes) == [0, faults.REFUSED]
        assert contents(store) == expected[codes.index(0)]


def test_a_driver_whose_store_is_overwritten_stops_without_touching_it(store, log, undisturbed):
    first = start(faults.drive, store, {"tiles": 1000, "seconds": 0.02, "log": log})
    wait_until(lambda: len(started(log)) > 2)
    sweep(toy_plan(tiles=20, scale=2.0), store, overwrite=True)
    assert exit_code(first) == faults.FAILED
    assert contents(store) == undisturbed(tiles=20, scale=2.0)


SPEC = """
psi1 = { log = [0.1, 100], num = 256 }
psi2 = { log = [0.1, 100], num = 128 }
lam = { log = [1e-3, 1], num = 6 }
snr = { log = [0.1, 10], num = 16 }
alpha = { linear = [0, 0.7], num = 8 }
variance = 1
outputs = ["phase", "t"]
dtype = "float32"
"""


def test_the_command_resumes_after_each_kind_of_signal(store, tmp_path):
    (spec := tmp_path / "spec.toml").write_text(SPEC)
    assert command("run", spec, "-o", tmp_path / "whole").exit_code == 0
    arguments = ["-m", "rfr_sweep", "run", spec, "-o", store, "--workers", 1]
    for number in (signal.SIGINT, signal.SIGKILL, signal.SIGTERM):
        before = len(shards(store))
        with background(*arguments) as driver:
            wait_until(lambda before=before: len(shards(store)) > before)
            driver.send_signal(number)
            output = driver.communicate(timeout=120)[0]
        if number != signal.SIGKILL:
            assert driver.returncode == 1
            assert f"stopped by {number.name}" in output
            assert "Traceback" not in output
        assert command("status", store).exit_code == 1
    left = 12 - len(shards(store))
    assert (
        f"computed {left} of 12 tiles" in command("run", spec, "-o", store, "--workers", 2).stdout
    )
    assert contents(store) == contents(tmp_path / "whole")
