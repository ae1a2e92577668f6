"""Stores after a power cut, and after xarray has written to them."""

import errno
import fcntl
import json
import os
import shutil
import stat
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import rfr_sweep as rfr
from rfr_sweep.engine.preflight import RunLimits
from rfr_sweep.errors import InputError
from rfr_sweep.store.parts import ArrayPart
from rfr_sweep.store.shards import encode_chunk
from tests.engine.support import command, contents, shards
from tests.engine.test_format_1 import FIXTURE, assert_whole
from tests.engine.toy import started, sweep, toy_plan

pytestmark = pytest.mark.filterwarnings("ignore:Consolidated metadata")


def edit_attributes(store, **changes):
    root = json.loads((store / "zarr.json").read_text())
    root["attributes"] = {k: v for k, v in (root["attributes"] | changes).items() if v is not None}
    (store / "zarr.json").write_text(json.dumps(root))


def tear(path):
    """The length and the index have reached the disk, and a block before them has not."""
    path.write_bytes(bytes(24) + path.read_bytes()[24:])


def test_all_reaches_the_disk_before_it_is_named_or_called_complete(store, monkeypatch):
    flushed, fsync, replace, checked = set(), os.fsync, os.replace, []

    def flush(descriptor):
        flushed.add(os.fstat(descriptor).st_ino)
        fsync(descriptor)

    def rename(source, target):
        if not str(target).endswith(".partial"):
            assert Path(source).stat().st_ino in flushed
        if b'"complete": true' in Path(source).read_bytes():
            checked.extend(p for p in store.rglob("*") if stat.S_ISDIR(p.stat().st_mode))
            assert {path.stat().st_ino for path in checked} <= flushed
        replace(source, target)
        flushed.discard(Path(target).parent.stat().st_ino)

    monkeypatch.setattr(os, "fsync", flush)
    monkeypatch.setattr(os, "replace", rename)
    sweep(toy_plan(), store)
    assert (store / "phase/c/3" in checked, store.stat().st_ino in flushed) == (True, True)


@pytest.mark.parametrize("has_full_flush", [True, False])
def test_macos_empties_the_drives_cache_and_new_parents_are_flushed(
    tmp_path, monkeypatch, has_full_flush
):
    fully, plainly = set(), set()

    def control(descriptor, request):
        if not (has_full_flush and request == 51):
            raise OSError(errno.ENOTSUP, "not on this file system")
        fully.add(os.fstat(descriptor).st_ino)

    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", control)
    monkeypatch.setattr(os, "fsync", lambda descriptor: plainly.add(os.fstat(descriptor).st_ino))
    store = sweep(toy_plan(), tmp_path / "new" / "store.zarr", part=ArrayPart(0, 2))
    flushed, others = (fully, plainly) if has_full_flush else (plainly, fully)
    lasting = [*shards(store), store / "zarr.json", store, store.parent, tmp_path]
    assert ({path.stat().st_ino for path in lasting} - flushed, others) == (set(), set())


@pytest.mark.parametrize("part", [None, ArrayPart(0, 1)])
def test_a_resume_computes_a_torn_shard_again(store, log, undisturbed, part):
    tear(shards(sweep(toy_plan(), store), "objective")[2])
    edit_attributes(store, complete=False)
    assert contents(sweep(toy_plan(log=log), store, part=part)) == undisturbed()
    assert started(log) == [3]


@pytest.mark.parametrize(("flushed", "again"), [(1, [2]), (None, [1, 2])])
def test_it_reads_the_latest_shards_and_all_that_were_never_flushed(store, log, flushed, again):
    oldest, latest = shards(sweep(toy_plan(), store), "objective")[:2]
    tear(oldest), tear(latest)
    os.utime(latest, (2e9, 2e9))
    edit_attributes(store, complete=False, shards_flushed=flushed)
    sweep(toy_plan(log=log), store, limits=RunLimits(bytes_read_again=1))
    assert started(log) == again


def test_a_part_does_not_complete_a_store_with_another_parts_torn_shard(store):
    tear(shards(sweep(toy_plan(), store, part=ArrayPart(0, 2)))[0])
    edit_attributes(store, shards_flushed=None)
    sweep(toy_plan(), store, part=ArrayPart(1, 2))
    assert command("status", store, "--parts", 2).stdout == "0\n"


@pytest.mark.parametrize("verify", [False, True])
@pytest.mark.parametrize(
    ("key", "values"),
    [("snr/c/0", np.linspace(0.5, 8, 40)), ("psi1/c/0", np.zeros(4)), ("psi2/c", np.array(4.0))],
)
def test_coordinates_are_held_to_the_manifest(store, key, values, verify):
    before = contents(sweep(toy_plan(), store))
    (store / key).write_bytes(encode_chunk(values))
    if verify:
        result = command("status", store, "--verify")
        assert (result.exit_code, f"damaged {key}: its values" in result.stdout) == (1, True)
    assert contents(sweep(toy_plan(), store)) == before


def append(store):
    (2 * xr.open_zarr(store, chunks=None).objective).rename("twice").to_zarr(store, mode="a")


def append_and_cut(store):
    append(store)
    (root := store / "zarr.json").write_bytes(root.read_bytes()[:100])


def append_and_delete(store):
    append(store)
    (store / "zarr.json").unlink()


@pytest.mark.parametrize("harm", [append, append_and_cut, append_and_delete])
def test_the_same_run_restores_a_lost_root_and_keeps_the_users_variable(store, log, harm):
    before = xr.open_zarr(sweep(toy_plan(), store)).load()
    harm(store)
    harmed, result = contents(store), command("status", store)
    assert (result.exit_code, "`rfr-sweep run` that made it restores" in result.stderr) == (2, True)
    with pytest.raises(InputError, match="scale: the store has 1"):
        sweep(toy_plan(scale=2.0), store)
    assert contents(store) == harmed
    after = xr.open_zarr(sweep(toy_plan(log=log), store), consolidated=True)
    xr.testing.assert_identical(after.drop_vars("twice"), before)
    np.testing.assert_array_equal(after.twice, 2 * before.objective)
    assert (started(log), command("status", store, "--verify").exit_code) == ([], 0)


@pytest.mark.parametrize("keeps_attributes", [True, False])
def test_the_advice_after_an_append_along_an_axis_works(store, undisturbed, keeps_attributes):
    more = xr.open_zarr(sweep(toy_plan(), store), chunks=None).isel(psi1=[0]).load()
    more = more.assign_coords(psi1=[9.0]).drop_encoding()
    (more if keeps_attributes else more.drop_attrs(deep=False)).to_zarr(store, append_dim="psi1")
    result = command("status", store)
    assert (result.exit_code, "restores" in result.stderr) == (2, False)
    assert "append_dim" in result.stderr and "--overwrite" in result.stderr
    with pytest.raises(InputError, match="--overwrite"):
        sweep(toy_plan(), store)
    assert xr.open_zarr(store).psi1.values.tolist() == [1, 2, 3, 4, 9]
    assert contents(sweep(toy_plan(), store, overwrite=True)) == undisturbed()


def test_the_copy_follows_the_versions_that_wrote_to_the_store(store):
    sweep(toy_plan(), store)
    edit_attributes(store, results_versions="1,2")
    append(sweep(toy_plan(), store))
    assert xr.open_zarr(sweep(toy_plan(), store)).attrs["results_versions"] == "1,2"


def test_a_damaged_copy_is_found_and_written_again(store):
    before = contents(sweep(toy_plan(), store))
    (store / "phase/sweep.json").write_bytes(before["phase/sweep.json"].replace(b"toy", b"tov"))
    assert "damaged phase/sweep.json" in command("status", store, "--verify").stdout
    assert contents(sweep(toy_plan(), store)) == before


@pytest.mark.parametrize("harm", [append, append_and_cut])
def test_a_store_without_a_copy_is_restored_only_by_its_own_spec(store, harm):
    spec = json.loads(xr.open_zarr(shutil.copytree(FIXTURE, store)).attrs["spec"])
    harm(store)
    harmed = contents(store)
    for change, difference in [
        ({"variance": 1 + 1e-9}, "differs in tile"),
        ({"snr": [1, 6]}, "snr/c/0: its values differ"),
        ({"outputs": ["phase", "objective"]}, "holds the outputs"),
        ({"dtype": "float32"}, "is float64"),
    ]:
        with pytest.raises(InputError, match=difference):
            rfr.run(spec | change, store)
    assert contents(store) == harmed
    restored = rfr.run(spec, store).load()
    assert_whole(restored.drop_vars("twice"))
    assert command("status", store, "--verify").exit_code == 0
