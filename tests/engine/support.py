"""Processes, files and waiting, for the engine's tests."""

import multiprocessing.forkserver
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import xarray as xr
from click.testing import CliRunner

from rfr_sweep.cli import main

ROOT = Path(__file__).parents[2]


def forkserver():
    """It starts processes in milliseconds. Dask's workers use it too, so it must start first."""
    context = multiprocessing.get_context("forkserver")
    modules = ("engine.run", "store.status", "engine.executors.distributed")
    context.set_forkserver_preload([f"rfr_sweep.{name}" for name in modules])
    multiprocessing.forkserver.ensure_running()
    return context


def command(*arguments):
    """Run rfr-sweep in this process. Any exception but an exit is a test's failure."""
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@contextmanager
def background(*arguments, **options):
    """A Python process, with its output in one pipe, that does not outlive the block."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "cwd": ROOT} | options
    with subprocess.Popen([sys.executable, *map(str, arguments)], text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def start(function, *arguments):
    process = forkserver().Process(target=function, args=arguments, daemon=True)
    process.start()
    return process


def exit_code(process):
    process.join(120)
    return process.exitcode


def wait_until(condition, seconds=120, pause=0.005):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(pause)
    return result


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def shards(store, name="phase"):
    return sorted(p for p in Path(store, name).glob("c/**/*[0-9]") if p.is_file())


def assert_same_dataset(stored, expected):
    """Identical, but for the attributes that only a store has."""
    assert expected.attrs.items() <= stored.attrs.items()
    xr.testing.assert_identical(stored.drop_attrs(deep=False), expected.drop_attrs(deep=False))
