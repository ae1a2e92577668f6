"""The explorer's server, as a user starts it and as its page asks it."""

import base64
import json
import signal
import socket
import subprocess
import sys
import time
import tomllib
import zlib
from urllib.parse import urlsplit

import numpy as np
import psutil
import pytest
from click.testing import CliRunner

import rfr_sweep as rfr
from rfr_sweep.cli import main
from rfr_sweep.errors import InputError
from rfr_sweep.explorer.request import MOST_BYTES, MOST_CELLS
from tests.explorer.support import ROOT, fetch, running

SETTING = {"snr": 1, "alpha": 0.3, "lam": 0.01, "variance": 1}
OWN = {"name": 'two "scales" \\ 𝛾', "eigenvalues": [16, 1], "multiplicity": [1, 4]}
PATHS = ["cells", "lines", "numbers", "explanation", "proof", "code", "pdf", "svg"]


def axis(name, low=0.1, high=100, log=True):
    return {"name": name, "low": low, "high": high, "log": log}


VIEW = {"model": "paper", "values": SETTING, "axes": [axis("psi1"), axis("psi2")], "num": 8}


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    """With a spec's own spectrum, and a browser that only notes its address."""
    folder = tmp_path_factory.mktemp("explorer")
    spec, browser = folder / "view.toml", folder / "browser"
    spec.write_text(
        "psi1 = [1, 2]\npsi2 = 3\nlam = 0\nsnr = 1\n[spectrum]\n"
        + "".join(f"{key} = {json.dumps(v, ensure_ascii=False)}\n" for key, v in OWN.items()),
        encoding="utf-8",
    )
    browser.write_text(
        f'#!/bin/sh\necho "$1" > {folder}/part && mv {folder}/part {folder}/opened\n'
    )
    browser.chmod(0o700)
    with running(spec, BROWSER=str(browser)) as (process, url):
        yield process, url, folder


@pytest.fixture
def url(started):
    return started[1]


def answer(url, path, request):
    status, body = fetch(url, path, request)
    assert status == 200, body
    return json.loads(body)


def unpacked(array):
    dtype = np.dtype(array["dtype"])
    planes = np.frombuffer(zlib.decompress(base64.b64decode(array["bytes"])), np.uint8)
    return planes.reshape(dtype.itemsize, -1).T.copy().view(dtype).ravel()


def test_it_listens_on_loopback_only(started):
    process, url, _ = started
    listening = [c.laddr for c in psutil.Process(process.pid).net_connections() if not c.raddr]
    assert listening == [("127.0.0.1", urlsplit(url).port)]


@pytest.mark.parametrize("query", ["", "token=", "token=wrong", "token=%C3%A9"])
def test_nothing_is_served_without_the_token(url, query):
    assert fetch(url)[0] == fetch(url, "status")[0] == 200
    asked = [("", None), ("status", None), ("unknown", None), *((path, VIEW) for path in PATHS)]
    assert {fetch(url, path, body, query)[0] for path, body in asked} == {403}


def test_another_host_is_refused_and_another_port_is_not(url):
    for host in ("example.test", "localhost.example.test:80", "127.0.0.1@example.test", ""):
        assert fetch(url, "status", Host=host)[0] == 403, host
    for host in ("localhost:9999", "127.0.0.1:1", "[::1]:9999", "LOCALHOST"):
        assert fetch(url, "status", Host=host)[0] == 200, host


def test_the_browser_is_started_with_an_address_that_works_once(started):
    process, url, folder = started
    for _ in range(600):
        if (folder / "opened").exists():
            break
        time.sleep(0.1)
    opened = (folder / "opened").read_text().strip()
    assert urlsplit(url).query not in opened
    assert [fetch(opened)[0], fetch(opened)[0]] == [302, 403]
    assert process.stdout.read() == ""  # neither it nor the browser keeps a reader waiting


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"model": "os.system"}, "unknown model"),
        ({"spec": "view.toml"}, "unknown key 'spec'"),
        ({"values": SETTING | {"data": "rows.csv"}}, "unknown input 'data'"),
        ({"values": SETTING | {"snr": "1+1"}}, "is not a number"),
        ({"values": SETTING | {"snr": [1, 2]}}, "snr cannot be"),
        ({"values": SETTING | {"snr": True}}, "is not a number"),
        ({"values": SETTING | {"snr": -1}}, "outside its allowed range"),
        ({"values": {"snr": 1}}, "lam is missing"),
        ({"values": []}, "values cannot be"),
        ({"model": "teacher", "values": {"teacher": "math.sin", "d": 5}}, "unknown teacher"),
        ({"model": "teacher", "values": {"d": 5, "lam": 1}}, "teacher is missing"),
        ({"model": "spectrum", "values": SETTING}, "spectrum is missing"),
        ({"num": MOST_CELLS + 1}, f"the limit, {MOST_CELLS:,}"),
        ({"num": 1}, "2 cells or more"),
        ({"axes": []}, "1 or 2 axes"),
        ({"axes": [axis("psi1")] * 2}, "which differ"),
        ({"axes": [axis("psi1"), axis("psi2"), axis("tau")]}, "at most two"),
        ({"axes": [axis("psi1", 2, 1), axis("psi2")]}, "must rise"),
        ({"axes": [axis("psi1", 0, 1), axis("psi2")]}, "reaches or crosses 0"),
        ({"axes": [{"name": "psi1"}]}, "an axis has the keys"),
        ({"output": "secret"}, "unknown output"),
        (
            {
                "model": "power_law",
                "values": SETTING | {"size": 1e6, "psi1": 1, "psi2": 2},
                "axes": [axis("capacity", 0.1, 1), axis("source", 0.1, 1)],
                "num": 1024,
            },
            "limit is 120 s",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_is_refused_with_its_reason(url, change, reason):
    status, body = fetch(url, "cells", VIEW | change)
    assert status == 400 and reason in body.decode()


def test_a_body_that_is_no_table_or_too_long_is_refused(url):
    for body in (b"", b"\xff", b"[]", b"[" * MOST_BYTES):
        assert fetch(url, "cells", body)[0] == 400
    # Only the length is sent, so the answer did not wait for the body.
    status, body = fetch(url, "cells", b"", **{"Content-Length": str(MOST_BYTES + 1)})
    assert status == 413 and str(MOST_BYTES) in body.decode()


@pytest.mark.parametrize(
    ("model", "values", "axes"),
    [
        (
            "paper",
            SETTING | {"psi2": "inf", "lam": 0.5},
            [axis("alpha", 0, 1, False), axis("psi1")],
        ),
        ("paper", SETTING | {"psi2": 3, "variance": "free"}, [axis("ratio", 1, 1.0001)]),
        (
            "teacher",
            {"teacher": "tanh", "psi2": 50, "tau": 0.1, "lam": 1},
            [axis("psi1"), axis("d", 3, 6)],
        ),
        ("quadratic", {"d": 9, "f1": 1, "f2": 1, "lam": 1}, [axis("psi1"), axis("psi2")]),
        (
            "power_law",
            SETTING | {"size": 20, "source": 1, "psi2": 3},
            [axis("psi1"), axis("capacity", 0, 1, False)],
        ),
        ("spectrum", SETTING | {"spectrum": OWN["name"]}, [axis("psi1"), axis("psi2")]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.filterwarnings("ignore:At d = 20")
def test_the_exported_spec_and_call_give_the_cells(url, model, values, axes, tmp_path):
    view = {"model": model, "values": values, "axes": axes, "num": 6, "output": "objective"}
    cells, code = answer(url, "cells", view), answer(url, "code", view)
    exec(code["python"].rstrip().rpartition("\n")[0], called := {})  # without the drawing
    stored = rfr.run(tomllib.loads(code["spec"]), tmp_path / "view.zarr", quiet=True)
    names = [each["name"] for each in axes]
    for result in (called["best"], stored):
        assert [result[name].values.tolist() for name in names] == cells["places"]
        for name, array in [("phase", cells["status"]), ("objective", cells["values"])]:
            shown = unpacked(array)
            own = result[name].transpose(*names[::-1]).values.ravel().astype(shown.dtype)
            np.testing.assert_array_equal(own, shown)
    assert ("effective dimension" in str(cells["warnings"])) == (model == "power_law")


def test_competing_minima_are_those_of_a_fine_landscape(url):
    point = SETTING | {"psi1": 0.45, "psi2": 0.8}
    minima = answer(url, "explanation", {"model": "paper", "values": point})["landscape"]["minima"]
    ends = rfr.landscape(**point, num=2000).objective.values[[-1, 0]]
    assert [minimum["isLeast"] for minimum in minima] == [True, False]
    assert [minimum["objective"] for minimum in minima] == pytest.approx(ends, rel=1e-9)


def test_a_port_in_use_is_named(url):
    port = urlsplit(url).port
    ended = CliRunner().invoke(main, ["explore", "--no-browser", "--port", str(port)])
    assert ended.exit_code == 2 and not ended.stdout
    assert ended.stderr.startswith(f"Error: cannot listen on port {port}: address already in use")
    with pytest.raises(InputError, match="already in use"):
        rfr.explore(port=port, browser=False)
    with pytest.raises(InputError, match="port"):
        rfr.explore(port=65536)


def test_from_python_it_returns_at_once_and_ends_with_its_parent():
    script = "import rfr_sweep as rfr; rfr.explore(browser=False); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": ROOT}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as parent:
        url = parent.stdout.readline().strip()
        assert fetch(url, "status")[0] == 200
        [server] = psutil.Process(parent.pid).children()
        assert urlsplit(url).query.removeprefix("token=") not in " ".join(server.cmdline())
        parent.send_signal(signal.SIGKILL)
    for _ in range(600):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", urlsplit(url).port)):
                return
        time.sleep(0.1)
    pytest.fail("the server outlived its parent")
