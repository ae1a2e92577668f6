"""Job arrays: parts of one sweep that know nothing of each other."""

import os
import re
import shutil
import subprocess
from itertools import permutations, product
from math import prod

import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

import rfr_sweep as rfr
from rfr_sweep.errors import InputError
from rfr_sweep.store.parts import ArrayPart, as_ranges, parts_with
from rfr_sweep.store.storage import storage_at
from rfr_sweep.store.store import Store
from rfr_sweep.store.tiling import Tiling
from tests.engine import faults
from tests.engine.support import ROOT, command, contents, exit_code, shards, start
from tests.engine.test_upgrades import Later, Rounded
from tests.engine.toy import started, sweep, toy_plan


def is_complete(store):
    return xr.open_zarr(store).attrs["complete"]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 60), max_size=3), st.integers(1, 20))
def test_the_shares_hold_each_tile_once_and_are_of_one_size(shape, parts):
    tiling = Tiling(tuple(shape), (5,) * len(shape), (), ())
    shares = [ArrayPart(k, parts).share(tiling) for k in range(parts)]
    assert sorted(np.concatenate(shares)) == list(range(tiling.tiles))
    assert np.ptp([len(share) for share in shares]) <= 1
    assert np.ptp([tiling.points_in(share) for share in shares]) <= prod(tiling.tile)
    assert all(parts_with(s, tiling, parts) == [k] for k, s in enumerate(shares) if len(s))


@pytest.mark.parametrize(
    ("shape", "parts"),
    [((30, 30, 2), 2), *product([(100, 100, 2), (96, 96, 8), (20, 200, 9)], [2, 3, 8])],
)
def test_the_shares_cost_the_same_whichever_axis_sets_the_cost(shape, parts):
    tiling = Tiling(shape, (12, 12, 1), (), ())
    tiles = np.arange(tiling.tiles)
    for index, size in zip(np.unravel_index(tiles, tiling.grid), tiling.grid, strict=True):
        for each in (1 + 2 * (index > 0), 1 + 2 * index / size):
            cost = each * tiling.points_of(tiles)
            totals = [cost[ArrayPart(k, parts).share(tiling)].sum() for k in range(parts)]
            assert max(totals) < 1.1 * np.mean(totals)


def test_ranges_are_as_sbatch_takes_them():
    assert [as_ranges(n) for n in ([], [4], [0, 2, 3, 4, 7, 8])] == ["", "4", "0,2-4,7-8"]


@pytest.mark.parametrize("order", list(permutations(range(3)))[::2])
def test_the_last_part_completes_the_store(store, log, undisturbed, order):
    for number, k in enumerate(order):
        sweep(toy_plan(tiles=7, log=log), store, part=ArrayPart(k, 3))
        assert is_complete(store) == (number == 2)
        result = command("status", store, "--parts", 3)
        assert result.stdout.strip() == as_ranges(sorted(order[number + 1 :]))
    assert (result.exit_code, started(log)) == (0, [1, 2, 3, 4, 5, 6, 7])
    assert contents(store) == undisturbed(tiles=7)


def test_parts_that_start_and_end_together_complete_the_store(store, undisturbed):
    expected = undisturbed(tiles=3)
    for _ in range(4):
        shutil.rmtree(store, ignore_errors=True)
        parts = [start(faults.drive_part, store, {"tiles": 3}, k, 4) for k in range(4)]
        assert list(map(exit_code, parts)) == [0] * 4
        assert contents(store) == expected


def test_a_part_resumes_and_a_plain_run_finishes(store, log, undisturbed):
    shards(sweep(toy_plan(tiles=6), store, part=ArrayPart(1, 2)), "objective")[0].unlink()
    assert command("status", store, "--parts", 2).stdout == "0-1\n"
    sweep(toy_plan(tiles=6, log=log), store, part=ArrayPart(1, 2))
    assert len(started(log)) == 1
    assert contents(sweep(toy_plan(tiles=6, log=log), store)) == undisturbed(tiles=6)
    assert len(started(log)) == 4


def test_a_part_that_is_not_the_last_lists_no_array(store, monkeypatch):
    sweep(toy_plan(tiles=9), store, part=ArrayPart(0, 3))
    listed, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: listed.append(str(path)) or scandir(path))
    sweep(toy_plan(tiles=9), store, part=ArrayPart(1, 3))
    assert [path for path in listed if path.startswith(str(store))] == []
    assert len(shards(store)) == 6


def test_a_part_does_not_call_a_half_copied_store_complete(store, capsys):
    shards(sweep(toy_plan(), store))[0].unlink()
    sweep(toy_plan(), store, part=ArrayPart(1, 2))
    assert "names the parts that are left" in capsys.readouterr().out


def test_parts_obey_the_rules_of_upgrades(store):
    sweep(toy_plan(), store, part=ArrayPart(0, 3))
    sweep(toy_plan(task=Rounded), store, part=ArrayPart(1, 3))
    assert xr.open_zarr(store).attrs["results_versions"] == "1,2"
    for k in (0, 2):
        with pytest.raises(InputError, match="the sine was wrong"):
            sweep(toy_plan(task=Later), store, part=ArrayPart(k, 3))


@pytest.fixture
def spec(tmp_path):
    (path := tmp_path / "spec.toml").write_text("psi1 = 8\npsi2 = 3\nlam = 0\nsnr = 1\n[cluster]")
    return path


def test_a_part_runs_here_and_may_have_no_tile(spec, store):
    result = command("run", spec, "-o", store, "--part", "1/2")
    assert (result.exit_code, "ArrayPart 1/2 is done: 0 points" in result.stdout) == (0, True)
    assert rfr.run(spec, store, part="0/2").attrs["complete"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["2/2"], "count from 0"),
        (["/4"], "a part is K/N"),
        (["0/0"], "number of parts"),
        (["0/2", "--overwrite"], "cannot overwrite"),
        (["0/2", "--scheduler", "tcp://127.0.0.1:1"], "runs on this machine"),
    ],
)
def test_a_bad_part_is_refused(spec, store, options, message):
    result = command("run", spec, "-o", store, "--part", *options)
    assert (result.exit_code, message in result.stderr, store.exists()) == (2, True, False)


def test_a_store_that_lacks_only_its_mark_still_has_a_part_to_run(store):
    Store.find(storage_at(sweep(toy_plan(), store))).set_attributes(complete=False)
    assert command("status", store, "--parts", 3).stdout.strip().isdecimal()


@pytest.mark.parametrize("left", [None, "", "zarr.json.1f.partial"])
def test_all_parts_are_missing_if_they_died_before_making_the_store(store, left):
    if left is not None:
        store.mkdir()
        (store / left).touch()
    result = command("status", store, "--parts", 2000)
    assert (result.exit_code, result.stdout) == (1, "0-1999\n")
    assert "there is no store yet" in result.stderr
    assert '"missing_parts": "0"' in command("status", store, "--parts", 1, "--json").stdout


def test_no_part_is_named_for_a_folder_of_other_files(tmp_path):
    (tmp_path / "thesis.tex").touch()
    result = command("status", tmp_path, "--parts", 3)
    assert (result.exit_code, result.stdout) == (2, "")


def block_of(text, word):
    return next(block for block in text.split("```sh\n")[1:] if word in block.split("```")[0])


@pytest.mark.parametrize(
    ("directive", "index"),
    [("#PBS", "PBS_ARRAY_INDEX"), ("#$", "SGE_TASK_ID"), ("#BSUB", "LSB_JOBINDEX")],
)
def test_the_arrays_in_the_docs_run_every_part(tmp_path, directive, index):
    script = block_of((ROOT / "docs/cluster.md").read_text(), directive).split("```")[0]
    first, last = map(int, re.search(r"(\d+)-(\d+)", script).groups())
    echo = 'rfr-sweep() { echo "${@: -1}"; }\n'
    parts = [
        subprocess.check_output(
            ["bash", "-c", echo + script], env={index: str(k), "PBS_O_WORKDIR": tmp_path}, text=True
        ).strip()
        for k in (first, last)
    ]
    assert parts == [f"0/{last - first + 1}", f"{last - first}/{last - first + 1}"]
