"""The released code and this checkout, each in fresh processes with a kernel cache of its own."""

import compileall
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

RELEASED = "ad66451"
CHECKOUT = Path(__file__).parents[1]


@dataclass(frozen=True)
class Side:
    """One of the two versions. Its processes run in `folder`, which lasts for the benchmark."""

    package: Path  # holds rfr_sweep/ and sweeps/
    folder: Path
    quick: bool  # tiny sizes, to try the benchmark itself
    processor_time: bool  # in place of wall time, for a machine that is busy

    def python(self, *arguments: object) -> str:
        """What a fresh Python prints. It imports `benchmarks` from this checkout."""
        paths = os.pathsep.join(map(str, (self.package, CHECKOUT)))
        environment = {"PYTHONPATH": paths, "RFR_SWEEP_CACHE": str(self.folder / "kernels")}
        command = [sys.executable, *map(str, arguments)]
        run = subprocess.run(
            command, cwd=self.folder, env=os.environ | environment, capture_output=True, text=True
        )
        if run.returncode:
            raise SystemExit(f"{command} failed in {self.package}:\n{run.stderr}")
        return run.stdout

    def seconds(self, *arguments: object) -> float:
        """The time of a whole process, such as ("-m", "rfr_sweep", "--help")."""
        start = self._clock()
        self.python(*arguments)
        return self._clock() - start

    def empty_cache(self) -> None:
        shutil.rmtree(self.folder / "kernels", ignore_errors=True)

    def _clock(self) -> float:
        used = os.times()
        return used.children_user + used.children_system if self.processor_time else time.time()


@dataclass(frozen=True)
class Row:
    """A task whose time is compared. The floor and the aim are how many times faster it is."""

    name: str
    seconds: Callable[[Side], float]
    floor: float = 0.9  # no slower, but for the noise of a timing
    aim: float = 1
    prepare: Callable[[Side], object] = lambda side: None  # once a side, and not timed
    most_repeats: int = sys.maxsize


def both_sides(folder: Path, quick: bool, processor_time: bool) -> tuple[Side, Side]:
    """The released code, which git unpacks below `folder`, and this checkout."""
    archive, released = folder / "released.tar", folder / "released"
    command = ["git", "archive", "-o", archive, RELEASED, "rfr_sweep", "sweeps"]
    subprocess.run(command, cwd=CHECKOUT, check=True)
    shutil.unpack_archive(archive, released, filter="data")
    sides = []
    for name, package in (("before", released), ("now", CHECKOUT)):
        compileall.compile_dir(package / "rfr_sweep", quiet=1)  # as installing it does
        (folder / name).mkdir()
        sides.append(Side(package, folder / name, quick, processor_time))
    return sides[0], sides[1]
