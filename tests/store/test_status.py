import json

import pytest
import xarray as xr

from rfr_sweep.errors import RunError
from tests.engine import faults
from tests.engine.support import command, contents, shards, start, wait_until
from tests.engine.toy import started, sweep, toy_plan


def status(store, *options):
    result = command("status", store, "--json", *options)
    return result.exit_code, json.loads(result.stdout)


def flip(path, position):
    content = bytearray(path.read_bytes())
    content[position] ^= 4
    path.write_bytes(content)


DAMAGE = {
    "missing": lambda path: path.unlink(),
    "empty": lambda path: path.write_bytes(b""),
    "truncated": lambda path: path.write_bytes(path.read_bytes()[:-9]),
    "a bit of a chunk": lambda path: flip(path, 20),
    "a bit near the end": lambda path: flip(path, -7),
    "doubled": lambda path: path.write_bytes(path.read_bytes() * 2),
}


def test_a_sound_store(store):
    before = contents(sweep(toy_plan(), store))
    code, found = status(store, "--verify")
    assert (code, found["complete"], found["damaged"], found["missing"]) == (0, True, {}, [])
    assert (found["points"], found["points_done"], found["tiles_done"]) == (160, 160, 4)
    assert contents(store) == before


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
@pytest.mark.parametrize(
    ("key", "recomputed"),
    [("objective/c/2/0", [3]), ("phase/c/0/0", [1]), ("snr/c/0", []), ("psi2/c", [])],
)
def test_verify_finds_the_damage_and_a_run_mends_just_that(store, log, damage, key, recomputed):
    before = contents(sweep(toy_plan(), store))
    damage(store / key)
    code, found = status(store, "--verify")
    assert (code, found["complete"]) == (1, False)
    assert {*found["damaged"], *found["missing"]} == {key}
    assert json.loads((store / "zarr.json").read_text())["attributes"]["complete"] is False
    assert contents(sweep(toy_plan(log=log), store)) == before
    assert started(log) == recomputed
    assert status(store, "--verify")[0] == 0


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_an_arrays_own_document_is_mended(store, damage):
    before = contents(sweep(toy_plan(), store))
    damage(store / "phase/zarr.json")
    assert status(store, "--verify")[0] == 1
    assert contents(sweep(toy_plan(), store)) == before


def test_without_verify_a_missing_shard_is_seen_and_nothing_changes(store):
    shards(sweep(toy_plan(), store), "objective")[1].unlink()
    before, result = contents(store), command("status", store)
    assert result.exit_code == 1
    assert "120 of 160 (75%)" in result.stdout
    assert "missing objective/c/1/0" in result.stdout
    assert contents(store) == before


def test_a_reader_gets_an_error_and_not_a_wrong_number(store):
    flip(shards(sweep(toy_plan(), store), "objective")[0], 30)
    with pytest.raises(ValueError, match="checksum"):
        xr.open_zarr(store).load()


def test_a_run_that_meets_damage_points_to_verify(store):
    flip(shards(sweep(toy_plan(), store))[0], 20)
    with pytest.raises(RunError, match=r"phase/c/0/0 is damaged.*--verify"):
        sweep(toy_plan(), store)


def test_progress_shows_during_a_run(store):
    driver = start(faults.drive, store, {"tiles": 2000, "seconds": 0.02})
    try:
        wait_until(lambda: shards(store))
        code, found = status(store, "--verify")
        assert (code, found["complete"], found["damaged"]) == (1, False, {})
        assert found["points_done"] == 40 * found["tiles_done"] > 0
        wait_until(lambda: status(store)[1]["tiles_done"] > found["tiles_done"])
    finally:
        driver.kill()
        driver.join()


def test_no_store_is_bad_input(store):
    result = command("status", store)
    assert (result.exit_code, "is not an rfr-sweep store" in result.stderr) == (2, True)
