"""Writing the figures: here, or in a second process while this one makes the other files."""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from rfr_sweep.atlas.figures.series import PRINT_STYLE
from rfr_sweep.machine import collect_garbage_rarely
from rfr_sweep.results.reading import Track

# The usual level takes 1.7 times as long, to save a quarter of the bytes.
_SAVING: dict[str, dict[str, Any]] = {"png": {"pil_kwargs": {"compress_level": 3}}}


@dataclass(frozen=True)
class Printout:
    """The cover and the figures of an atlas, and the folder that they are written to."""

    folder: Path
    cover: Callable[[], Figure]
    drawings: dict[str, Callable[[], Figure]]  # by the stem of the file name
    formats: tuple[str, ...]

    def steps(self) -> Iterator[None]:
        """Write one figure at each step. It uses up the drawings, which frees their cells."""
        with matplotlib.style.context(PRINT_STYLE), PdfPages(self.folder / "atlas.pdf") as pdf:
            pdf.savefig(self.cover())
            for stem in list(self.drawings):
                self._save(self.drawings.pop(stem)(), stem, pdf)
                gc.collect(1)  # a figure is full of cycles, and holds its pictures
                yield

    def _save(self, figure: Figure, stem: str, pdf: PdfPages) -> None:
        pdf.savefig(figure)
        for suffix in self.formats:
            figure.savefig(self.folder / f"{stem}.{suffix}", **_SAVING.get(suffix, {}))


@dataclass
class Printer:
    """A Printout holds every cell that is drawn, so it is made when needed, and not kept."""

    process: "subprocess.Popen[bytes] | None"
    _stems: list[str] = field(default_factory=list)

    def begin(self, make_printout: Callable[[], Printout]) -> None:
        if self.process and self.process.stdin:
            self._stems = list((printout := make_printout()).drawings)
            with suppress(BrokenPipeError), self.process.stdin as pipe:
                pickle.dump(printout, pipe, pickle.HIGHEST_PROTOCOL)

    def finish(self, make_printout: Callable[[], Printout], track: Track) -> None:
        """What the other process fails at is done again here, where a failure shows its cause."""
        if self.process and self.process.stdout:
            for _ in track(self._stems, "Figures"):
                self.process.stdout.readline()
            if self.process.wait() == 0:
                return
        steps = (printout := make_printout()).steps()
        for _ in track(list(printout.drawings), "Figures"):
            next(steps)
        next(steps, None)


@contextmanager
def printer(apart: bool) -> Iterator[Printer]:
    """The process starts at once, since it takes a while to import Matplotlib."""
    if not apart:
        yield Printer(None)
        return
    command = [sys.executable, "-P", "-m", __name__]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=nowhere, env=environment
    ) as process:
        try:
            yield Printer(process)
        finally:
            process.kill()


if __name__ == "__main__":
    collect_garbage_rarely()
    # All cells are in memory. xarray would spend half a second importing this to find that out.
    sys.modules.setdefault("dask.array", None)  # type: ignore[arg-type]
    for _ in pickle.load(sys.stdin.buffer).steps():
        print(flush=True)  # which also ends this process, if nobody reads it any more
    os._exit(0)  # the files are closed, and freeing the figures would only delay the parent
