"""Keeping BLAS to one thread.

The workers already fill the cores, and a threaded BLAS sums in an order that depends on its
number of threads, so the same seed would give other bits with other workers.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

from threadpoolctl import OpenBLASController, threadpool_limits


class _SharedLimit:
    """The limit may be the whole process's, so only the last thread to leave lifts it."""

    def __init__(self) -> None:
        self._lock, self._users = Lock(), 0

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock, _in_control():
            # Every user sets it, because some builds keep a limit for each thread.
            limit = threadpool_limits(1, user_api="blas")
            if not self._users:
                self._restore = limit.restore_original_limits
            self._users += 1
        try:
            yield
        finally:
            with self._lock, _in_control():
                self._users -= 1
                if not self._users:
                    self._restore()


@contextmanager
def _in_control() -> Iterator[None]:
    """Newer threadpoolctl heeds only the thread that set a limit first, until that is cleared."""
    clear = getattr(OpenBLASController, "clear_controlling_thread", lambda force: None)
    clear(force=True)
    yield
    clear(force=True)


single_threaded_blas = _SharedLimit()
