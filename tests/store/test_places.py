"""The ways in which users name a store."""

import shutil

import pytest

from rfr_sweep.store.store import open_store
from tests.atlas.test_command import serving
from tests.engine.support import command, contents, shards
from tests.engine.toy import started, sweep, toy_plan


def assert_sees_a_missing_shard(store, place):
    for code in (0, 1):
        result = command("status", place(), "--verify")
        assert result.exit_code == code, result.output
        assert ("missing objective/c/1/0" in result.stdout) == bool(code)
        assert open_store(place()).sizes == {"psi1": 4, "snr": 40}
        (store / "objective/c/1/0").unlink(missing_ok=True)


@pytest.mark.parametrize("inner", ["", "store.zarr"])
def test_a_zip_file(store, tmp_path_factory, inner):
    def zipped():
        top = store.parent if inner else store
        archive = shutil.make_archive(tmp_path_factory.mktemp("zip") / "s", "zip", top)
        return f"zip://{inner}::{archive}"

    assert_sees_a_missing_shard(sweep(toy_plan(), store), zipped)


def test_a_web_server(store):
    with serving(sweep(toy_plan(), store).parent) as address:
        assert_sees_a_missing_shard(store, lambda: f"{address}/{store.name}")


@pytest.mark.parametrize("form", ["file://localhost{}", "file:{}", "FILE://{}"])
def test_a_file_url(tmp_path, form):
    store = tmp_path / "my sweep.zarr"
    url = form.format(store).replace(" ", "%20")
    sweep(toy_plan(), url)
    assert_sees_a_missing_shard(store, lambda: url)


@pytest.mark.parametrize(
    ("place", "message"),
    [("file://elsewhere/s.zarr", "names the host elsewhere"), ("zip://::absent.zip", "absent.zip")],
)
def test_a_place_that_cannot_be_used_is_named(place, message):
    result = command("status", place)
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_a_folder_with_two_colons(tmp_path, capsys):
    store, names = sweep(toy_plan(), tmp_path / "a::b"), {}
    exec(capsys.readouterr().out.split("\n\n")[-1], names)
    assert names["ds"].attrs["complete"]
    assert_sees_a_missing_shard(store, lambda: store)


def test_shards_behind_a_link(store, tmp_path, log):
    before = contents(sweep(toy_plan(), store) / "objective/c")
    (store / "objective/c").rename(tmp_path / "elsewhere")
    (store / "objective/c").symlink_to(tmp_path / "elsewhere")
    assert_sees_a_missing_shard(store, lambda: store)
    assert len(shards(sweep(toy_plan(log=log), store))) == 4
    assert (started(log), contents(tmp_path / "elsewhere")) == ([2], before)
