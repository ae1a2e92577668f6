"""The kernel cache, with real processes and a private copy of the package."""

import os
import pty
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import rfr_sweep

# A tiny kernel with a callee in another file. It prints 1 − 1/4, and where its code came from.
SCRIPT = """
import sys
sys.modules["scipy"] = None  # Numba does without it, and then starts sooner
from rfr_sweep.kernels.simd.cache import kernel
from rfr_sweep.theory.state import headroom_of

@kernel
def unused(): ...

@kernel
def headroom(psi1, psi2):
    return headroom_of(psi1, psi2)

print(headroom(4.0, 5.0), "cached" if headroom.stats.cache_hits else "compiled")
"""


@pytest.fixture
def home(tmp_path):
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(rfr_sweep.__file__).parent, tmp_path / "rfr_sweep", ignore=ignore)
    return tmp_path


def start(home, cache="cache", prelude="", stderr=None):
    environment = os.environ | {"RFR_SWEEP_CACHE": str(home / cache), "PYTHONPATH": str(home)}
    command = [sys.executable, "-B", "-c", prelude + SCRIPT]
    return subprocess.Popen(
        command, cwd=home, env=environment, stdout=subprocess.PIPE, stderr=stderr, text=True
    )


def answer(process):
    return process.communicate(timeout=300)[0].strip()


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_racing_compilers_damage_and_edits(home):
    racers = [start(home) for _ in range(3)]
    assert [answer(racer)[:5] for racer in racers] == ["0.75 "] * 3
    (entry,) = (home / "cache").iterdir()  # only the kernel that was needed, and no leftovers
    assert answer(start(home)) == "0.75 cached"

    whole = entry.read_bytes()
    middle = len(whole) // 2
    for damaged in (b"", whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]):
        entry.write_bytes(damaged)
        assert answer(start(home)) == "0.75 compiled"

    variables = home / "rfr_sweep" / "variables.py"
    edit(variables, "test error", "risk")  # which no kernel holds
    assert answer(start(home)) == "0.75 cached"
    edit(variables, "UNDEFINED = 4", "UNDEFINED = 5")
    assert answer(start(home)) == "0.75 compiled"

    edit(home / "rfr_sweep" / "theory" / "state.py", "1 - 1 / psi", "1 - 2 / psi")
    assert answer(start(home)) == "0.5 compiled"


def test_nothing_needs_to_be_writable(home):
    (home / "file").touch()  # no folder can be made below a file, even by root
    before = sorted(home.rglob("*"))
    assert answer(start(home, "file/cache")) == "0.75 compiled"
    assert sorted(home.rglob("*")) == before


def test_a_numba_without_its_private_parts_still_compiles(home):
    prelude = """
from numba.core import caching
hidden = vars(caching).pop("NullCache")
import rfr_sweep.kernels.simd.cache
caching.NullCache = hidden  # Numba itself needs it
"""
    assert answer(start(home, prelude=prelude)) == "0.75 compiled"
    assert not (home / "cache").exists()


def test_a_command_tells_its_terminal_when_it_compiles(home):
    terminal, stderr = pty.openpty()
    for source in ("compiled", "cached"):
        process = start(home, prelude="import rfr_sweep.cli as c; c.main.callback()", stderr=stderr)
        assert answer(process) == f"0.75 {source}"
    os.close(stderr)
    with os.fdopen(terminal, "rb", 0) as screen:
        assert screen.read(999) == b"Kernels are compiled on first use. This takes a while...\r\n"
