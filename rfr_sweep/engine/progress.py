"""What a run tells its user. Notes and progress go to stderr, and the summary to stdout."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TextIO

from rfr_sweep.text import format_seconds

Advance = Callable[[int], None]

_SECONDS_BETWEEN_LINES = (2.0, 60.0)  # at first, and in a long run


def opening_lines(location: str) -> list[str]:
    quoted = json.dumps(location, ensure_ascii=False)
    return ["import xarray as xr", f"ds = xr.open_zarr({quoted}, chunks=None)"]


class Meter:
    """Points done, and the rate of this run alone."""

    def __init__(self, done: int, total: int) -> None:
        self.done, self.total = done, total
        self._done_before, self._start = done, time.monotonic()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._start

    def __str__(self) -> str:
        text = f"{self.done:,} of {self.total:,} points ({self.done * 100 // self.total}%)"
        if self.done == self._done_before:
            return text
        rate = (self.done - self._done_before) / max(self.elapsed, 1e-9)
        return (
            f"{text}, {rate:.3g} points/s, {format_seconds((self.total - self.done) / rate)} left"
        )


@dataclass(frozen=True)
class Reporter:
    quiet: bool = False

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
            yield advance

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
