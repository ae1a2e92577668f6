"""Running a request's work beside the server, and stopping it when nobody waits for it."""

import asyncio
import threading
import warnings
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Any, TypeVar

from numba.core import event

T = TypeVar("T")

_current = threading.local()  # the `errand` of each thread


class Errand:
    """The work for one request: whether anyone still waits for it, and its warnings."""

    def __init__(self) -> None:
        self.is_abandoned = False
        self.warnings: list[str] = []

    def track(self, items: Sequence[T], description: str = "") -> Iterator[T]:
        """The items, until the errand is abandoned. It takes the place of a progress bar."""
        for item in items:
            if self.is_abandoned:
                raise CancelledError
            yield item

    def run(self, work: Callable[["Errand"], T]) -> T:
        _current.errand = self
        return work(self)


class Workers(event.Listener):  # type: ignore[misc]
    """A thread for each lane, so that slow work holds up only its own kind.

    It takes over Python's warnings, which go to the errand that caused them. So the explorer has a
    process to itself.
    """

    def __init__(self) -> None:
        self._lanes: dict[Hashable, ThreadPoolExecutor] = defaultdict(lambda: ThreadPoolExecutor(1))
        self._compilations = 0
        event.register("numba:compile", self)
        warnings.simplefilter("always", UserWarning)
        warnings.showwarning = _note_warning

    async def run(self, lane: Hashable, work: Callable[[Errand], T]) -> T:
        """If this is cancelled, work that waits never starts, and work under way stops soon."""
        errand = Errand()
        try:
            return await asyncio.wrap_future(self._lanes[lane].submit(errand.run, work))
        finally:
            errand.is_abandoned = True

    @property
    def is_compiling(self) -> bool:
        return self._compilations > 0

    def on_start(self, _: Any) -> None:
        self._compilations += 1

    def on_end(self, _: Any) -> None:
        self._compilations -= 1


def _note_warning(
    message: Warning | str, category: type[Warning], *place: Any, **more: Any
) -> None:
    if category is UserWarning and (errand := getattr(_current, "errand", None)):
        errand.warnings.append(str(message))
