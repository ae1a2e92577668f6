"""Showing how far a search has come, once it has lasted long enough for a user to wonder."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from threading import Event, Thread
from typing import TypeVar

from rfr_sweep.results.reading import Track
from rfr_sweep.text import format_seconds

T = TypeVar("T")

_LONGEST_PAUSE = 60  # seconds between two lines of a log


def when_slow(items: Sequence[T], description: str, patience: float = 2) -> Iterator[T]:
    """After `patience` seconds, report on standard error: in place on a terminal, else in lines.

    A thread of its own reports, so that one long item is no silence either.
    """
    start, done, over = time.monotonic(), 0, Event()

    def state() -> str:
        spent = format_seconds(time.monotonic() - start)
        return f"{description}: {100 * done // max(len(items), 1)}%, {spent}"

    reporter = Thread(target=_report, args=(state, over, patience), daemon=True)
    reporter.start()
    try:
        for item in items:
            yield item
            done += 1
    finally:
        over.set()
        reporter.join()


@contextmanager
def step(description: str, track: Track = when_slow) -> Iterator[None]:
    """Work that cannot be counted, shown as one item."""
    for _ in track([description], description):
        yield


def _report(state: Callable[[], str], over: Event, pause: float) -> None:
    if over.wait(pause):
        return
    with suppress(OSError):  # a dropped login or a full log must not stop the search
        in_place = sys.stderr.isatty()
        form = "\r{:<50}" if in_place else "{}\n"
        while not over.is_set():
            print(form.format(state()), end="", file=sys.stderr, flush=True)
            pause = 0.5 if in_place else min(1.5 * pause or 1, _LONGEST_PAUSE)
            over.wait(pause)
        print(form.format(state()), end="\n" * in_place, file=sys.stderr, flush=True)
