"""An object store: moto's S3 server on loopback, with dummy credentials."""

import os
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from unittest.mock import Mock

import fsspec
import pandas as pd
import pytest
import xarray as xr
from distributed import Client
from moto.server import ThreadedMotoServer

import rfr_sweep as rfr
from rfr_sweep.errors import InputError, RunError
from rfr_sweep.store.parts import ArrayPart
from rfr_sweep.store.storage import storage_at
from tests.engine.support import assert_same_dataset, command
from tests.engine.test_cluster import LOOPBACK
from tests.engine.toy import started, sweep, toy_plan


@pytest.fixture(scope="module")
def endpoint():
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    url = "http://{}:{}".format(*server.get_host_and_port())
    environment = {
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_ENDPOINT_URL": url,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "NO_PROXY": "127.0.0.1",
    }
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in environment.items():
            patch.setenv(name, value)
        fsspec.get_filesystem_class("s3").clear_instance_cache()
        yield url
    server.stop()


@pytest.fixture
def s3(endpoint):
    return fsspec.filesystem("s3", endpoint_url=endpoint, use_listings_cache=False)


@pytest.fixture
def url(s3):
    s3.mkdir(bucket := uuid.uuid4().hex)
    return f"s3://{bucket}/sweeps/store.zarr"


def objects(s3, url):
    prefix = url.removeprefix("s3://") + "/"
    return {path.removeprefix(prefix): s3.cat_file(path) for path in s3.find(url)}


def test_a_sweep_to_s3_is_the_in_memory_result(url, endpoint):
    arguments = {"psi1": [1, 2, 8], "psi2": 3, "lam": 0, "snr": [1, 5], "outputs": ["phase", "t"]}
    options = {"endpoint_url": endpoint, "secret": "not-to-be-stored", "key": "dummy"}
    stored = rfr.run(arguments, url, storage_options=options)
    assert_same_dataset(stored, rfr.optimize(**arguments))
    assert_same_dataset(xr.open_zarr(url), rfr.optimize(**arguments))
    assert "not-to-be-stored" not in str(stored.attrs)


def test_a_store_on_s3_has_an_atlas(url, tmp_path):
    spec = {"psi1": {"log": [0.1, 100], "num": 9}, "psi2": [0.5, 3], "lam": 0, "snr": 1}
    rfr.run(spec | {"outputs": ["phase"]}, url)
    assert command("atlas", url, "-o", tmp_path).exit_code == 0
    found = pd.read_csv(tmp_path / "boundaries.csv")
    expected = rfr.boundaries(rfr.optimize(**spec), "psi1", "psi2")
    assert len(found) and sorted(found.psi1) == pytest.approx(sorted(expected.psi1))


def test_resume_verify_and_overwrite(s3, url, log, undisturbed):
    with pytest.raises(RunError, match="the toy broke"):
        sweep(toy_plan(fails_at=(2,)), url)
    s3.pipe_file(f"{url}/objective/c/3/0", s3.cat_file(f"{url}/objective/c/3/0")[:-1])
    result = command("status", url, "--verify")
    assert (result.exit_code, "damaged objective/c/3/0" in result.stdout) == (1, True)
    assert objects(s3, sweep(toy_plan(log=log), url)) == undisturbed()
    assert started(log) == [2, 4]

    with pytest.raises(InputError, match="psi1: the store has"):
        sweep(toy_plan(tiles=2), url)
    s3.pipe_file(f"{url}.notes", b"mine")
    assert objects(s3, sweep(toy_plan(tiles=2), url, overwrite=True)) == undisturbed(tiles=2)
    assert s3.cat_file(f"{url}.notes") == b"mine"


def test_dask_workers_write_to_s3(s3, url, undisturbed):
    options = {"processes": False, "protocol": "tcp", "set_as_default": False}
    with Client(n_workers=2, **options, **LOOPBACK) as client:
        assert objects(s3, sweep(toy_plan(tiles=2), url, client)) == undisturbed(tiles=2)


def test_an_upload_that_overlaps_an_overwrite_is_taken_back(s3, url):
    guard = Mock(side_effect=[None, RunError("overwritten")])
    with pytest.raises(RunError, match="overwritten"):
        storage_at(url).commit([("phase/c/0", [b"stale"])], guard)
    assert objects(s3, url) == {}


def test_only_the_first_root_is_written(url):
    storage = storage_at(url)
    for content in (b"first", b"second"):
        storage.create("zarr.json", content)
    assert storage.read("zarr.json") == b"first"


@pytest.mark.parametrize(
    ("code", "rival"), [(501, None), (501, b"theirs"), (409, b"theirs"), (412, b"theirs")]
)
def test_any_refusal_of_a_conditional_write_creates_the_root_or_joins_it(endpoint, code, rival):
    held = [rival] if rival else []

    class Handler(BaseHTTPRequestHandler):
        def do_PUT(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            is_conditional = "If-None-Match" in self.headers
            held.extend([] if is_conditional else [body])
            self.answer(code if is_conditional else 200, b"")

        def do_GET(self):
            self.answer(*((200, held[-1]) if held else (404, b"")))

        def answer(self, status, body):
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body * (self.command != "HEAD"))

        do_HEAD, protocol_version = do_GET, "HTTP/1.1"

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        options = {"endpoint_url": f"http://127.0.0.1:{server.server_port}"}
        storage_at("s3://bucket/store", options).create("zarr.json", b"ours")
        server.shutdown()
    assert held == [rival or b"ours"]


def test_parts_complete_a_store_on_s3(s3, url, undisturbed):
    for k in (1, 0):
        sweep(toy_plan(tiles=2), url, part=ArrayPart(k, 2))
    assert objects(s3, url) == undisturbed(tiles=2)


@pytest.mark.parametrize("suffix", ["", "/data.csv"])
def test_other_objects_are_never_touched(s3, url, suffix):
    s3.pipe_file(url + suffix, b"mine")
    with pytest.raises(InputError, match="never overwritten"):
        sweep(toy_plan(), url, overwrite=True)
    assert list(objects(s3, url).values()) == [b"mine"]


def test_a_missing_bucket_is_bad_input(endpoint):
    with pytest.raises(InputError, match="bucket does not exist"):
        sweep(toy_plan(), "s3://no-such-bucket/store.zarr")


@pytest.mark.parametrize("batches_fail", [False, True])
def test_an_overwrite_deletes_in_batches_and_only_its_own(s3, url, batches_fail):
    """A name with brackets is a pattern to fsspec, and this one matches its neighbour."""
    ours, neighbour, requests = f"{url}[1]", f"{url}1/phase/c/0", []
    s3.pipe_file(neighbour, b"mine")
    for row in range(3 if batches_fail else 20):
        s3.pipe_file(f"{ours}/phase/c/{row}", b"shard")

    def record(request, event_name, **_):
        requests.append(operation := event_name.rpartition(".")[2])
        if batches_fail and operation == "DeleteObjects":  # as when no key may be deleted so
            request.data = b"<Delete><Object><Key>none</Key></Object></Delete>"

    # Options of its own give it a client of its own.
    storage = storage_at(ours, {"config_kwargs": {"user_agent_extra": uuid.uuid4().hex}})
    storage.locate("")[0].s3.meta.events.register("before-sign.s3", record)
    storage.delete("phase")
    deletions = [name for name in requests if name.startswith("Delete")]
    assert deletions == ["DeleteObjects", *["DeleteObject"] * 3 * batches_fail]
    assert s3.find(url.rpartition("/")[0]) == [neighbour.removeprefix("s3://")]


def test_a_store_on_s3_is_reused(s3, url, log, undisturbed):
    old = storage_at(sweep(toy_plan(tiles=2), f"{url}.old"))
    s3.rm_file(f"{old}/objective/c/0/0")
    assert objects(s3, sweep(toy_plan(tiles=3, log=log), url, reuse=old)) == undisturbed(tiles=3)
    assert started(log) == [1, 3]
