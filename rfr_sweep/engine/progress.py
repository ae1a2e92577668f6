"""What a run tells its user. Notes and progress go to stderr, and the summary to stdout."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread
from typing import TextIO

from rfr_sweep.store.files import Storage
from rfr_sweep.store.folder import Folder
from rfr_sweep.text import format_seconds

Advance = Callable[[int], None]
Awaited = str | Callable[[], str]  # what follows "Waiting for"

_SECONDS_BETWEEN_LINES = (2.0, 60.0)  # at first, and in a long run
_MOST_SECONDS_BETWEEN_REMINDERS = 600


def opening_lines(storage: Storage) -> list[str]:
    store, imports = json.dumps(str(storage), ensure_ascii=False), ["import xarray as xr"]
    if isinstance(storage, Folder) and "::" in store:  # which Zarr takes for a chain of URLs
        store, imports = f"zarr.storage.LocalStore({store})", [*imports, "import zarr"]
    return [*imports, f"ds = xr.open_zarr({store}, chunks=None)"]


class Meter:
    """Points done, and the rate of this run alone."""

    def __init__(self, done: int, total: int) -> None:
        self.done, self.total = done, total
        self._done_before, self._start = done, time.monotonic()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._start

    def __str__(self) -> str:
        text = f"{self.done:,} of {self.total:,} points ({self.done * 100 // max(self.total, 1)}%)"
        if self.done == self._done_before:
            return text
        rate = (self.done - self._done_before) / max(self.elapsed, 1e-9)
        return (
            f"{text}, {rate:.3g} points/s, {format_seconds((self.total - self.done) / rate)} left"
        )


class Reporter:
    def __init__(self, quiet: bool = False, patience: float = 30) -> None:
        """`patience` is the seconds without progress after which a run says what it waits for."""
        self.quiet, self._patience = quiet, patience
        self._awaited: list[Awaited] = []  # the last is the closest cause
        self._progressed = self._reminded = time.monotonic()

    def note(self, text: str) -> None:
        self._print(text, sys.stderr)

    def result(self, text: str) -> None:
        self._print(text, sys.stdout)

    def _print(self, text: str, stream: TextIO) -> None:
        if not self.quiet:
            with suppress(OSError):  # a dropped login or a full log must not stop the sweep
                print(text, file=stream, flush=True)

    @contextmanager
    def progress(self, done: int, total: int) -> Iterator[Advance]:
        show = self._bar if not self.quiet and sys.stderr.isatty() else self._lines
        with show(Meter(done, total)) as advance:

            def record(points: int) -> None:
                self._progressed = time.monotonic()
                advance(points)

            yield record

    @contextmanager
    def compiling(self) -> Iterator[None]:
        self.note("Compiling the kernels, unless they are cached...")
        start = time.monotonic()
        with self.waiting("the kernels to compile"):
            yield
        self.note(f"Compiling took {format_seconds(time.monotonic() - start)}")

    @contextmanager
    def waiting(self, awaited: Awaited) -> Iterator[None]:
        """Reminders come from a thread of their own, since this one may be stuck in a read."""
        stop, self._progressed = Event(), time.monotonic()
        if not self._awaited:
            Thread(target=self._remind, args=[stop], name="rfr-sweep-watch", daemon=True).start()
        self._awaited.append(awaited)
        try:
            yield
        finally:
            stop.set()
            self._awaited.pop()
            self._progressed = time.monotonic()

    def _remind(self, stop: Event) -> None:
        while not stop.wait(self._patience / 10):
            now = time.monotonic()
            waited = now - self._progressed
            pause = min(max(waited / 4, self._patience), _MOST_SECONDS_BETWEEN_REMINDERS)
            for awaited in self._awaited[-1:] if min(waited, now - self._reminded) > pause else ():
                what = awaited if isinstance(awaited, str) else awaited()
                self.note(f"Waiting for {what} ({format_seconds(waited)} so far)")
                self._reminded = now

    @contextmanager
    def _lines(self, meter: Meter) -> Iterator[Advance]:
        due = 0.0

        def advance(points: int) -> None:
            nonlocal due
            meter.done += points
            if meter.elapsed >= due or meter.done == meter.total:
                self.note(str(meter))
                shortest, longest = _SECONDS_BETWEEN_LINES
                due = meter.elapsed + min(max(meter.elapsed / 4, shortest), longest)

        yield advance

    @contextmanager
    def _bar(self, meter: Meter) -> Iterator[Advance]:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn

        columns = BarColumn(bar_width=None), TextColumn("{task.description}", markup=False)
        bar = Progress(*columns, console=Console(stderr=True), refresh_per_second=4)
        task = bar.add_task(str(meter), total=meter.total, completed=meter.done)

        def advance(points: int) -> None:
            meter.done += points
            bar.update(task, completed=meter.done, description=str(meter))

        bar.start()
        try:
            yield advance
        finally:
            with suppress(OSError):
                bar.stop()
