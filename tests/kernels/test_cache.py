"""The kernel cache, with real processes and a private copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import rfr_sweep

# The smallest kernel. It prints β₂, and whether the kernel came from the cache.
SCRIPT = """
import rfr_sweep as rfr
beta2 = float(rfr.thresholds(psi1=1, psi2=3, snr=1).beta2)
from rfr_sweep.kernels.thresholds import _thresholds
print(round(beta2, 9), "cached" if _thresholds.stats.cache_hits else "compiled")
"""


@pytest.fixture
def home(tmp_path):
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(rfr_sweep.__file__).parent, tmp_path / "rfr_sweep", ignore=ignore)
    return tmp_path


def start(home, cache="cache"):
    environment = os.environ | {"RFR_SWEEP_CACHE": str(home / cache), "PYTHONPATH": str(home)}
    command = [sys.executable, "-B", "-c", SCRIPT]
    return subprocess.Popen(command, cwd=home, env=environment, stdout=subprocess.PIPE, text=True)


def answer(process):
    return process.communicate(timeout=300)[0].strip()


def test_racing_compilers_damage_and_edits(home):
    racers = [start(home) for _ in range(3)]
    assert [answer(racer)[:4] for racer in racers] == ["1.5 "] * 3
    (entry,) = (home / "cache").iterdir()  # only the kernel that was needed, and no leftovers
    assert answer(start(home)) == "1.5 cached"

    whole = entry.read_bytes()
    middle = len(whole) // 2
    for damaged in (b"", whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]):
        entry.write_bytes(damaged)
        assert answer(start(home)) == "1.5 compiled"
    assert answer(start(home)) == "1.5 cached"

    callee = home / "rfr_sweep" / "theory" / "curves" / "ridgeless.py"
    callee.write_text(callee.read_text().replace("return 2 * _curvature", "return 4 * _curvature"))
    assert answer(start(home)) == "1.25 compiled"


def test_nothing_needs_to_be_writable(home):
    (home / "file").touch()  # no folder can be made below a file, even by root
    before = sorted(home.rglob("*"))
    assert answer(start(home, "file/cache")) == "1.5 compiled"
    assert sorted(home.rglob("*")) == before
