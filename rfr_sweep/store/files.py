"""What a place that holds files must do. A reader sees each file whole or not at all."""

import errno
import time
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from io import BytesIO
from typing import Any, BinaryIO, NamedTuple, TypeVar

T = TypeVar("T")

PARTIAL = ".partial"

# A step that another driver undoes is tried again. Each driver undoes it once or twice at most.
RETRIES = 100
_SECONDS_BETWEEN_TRIES = 0.01

# How a write fails when a driver that finishes sweeps away all the staged files.
SWEPT_AWAY = (errno.ENOENT, errno.ESTALE)

Files = Iterable[tuple[str, Iterable[bytes]]]  # each file's key and pieces
Guard = Callable[[], object]


class File(NamedTuple):
    key: str
    size: int
    modified: float = 0  # where a crash can tear a file


class Storage(ABC):
    """Keys are relative paths with "/". Failures are OSErrors. Instances pickle."""

    @property
    @abstractmethod
    def address(self) -> str:
        """A text that is the same however the place was typed."""

    @abstractmethod
    def read(self, key: str) -> bytes | None:
        """The file's content, or None if there is no such file."""

    @abstractmethod
    def stage(self, files: Files, guard: Guard) -> Callable[[], None]:
        """Make the files, and return the rest of the work, which only waits for the disk.

        Unless `guard` raises, they are then published in their order, and safe from a power cut.
        """

    @abstractmethod
    def create(self, key: str, content: bytes) -> None:
        """Write a file, unless it exists."""

    @abstractmethod
    def files(self, folder: str = "") -> Iterator[File]:
        """Every file under `folder`."""

    @abstractmethod
    def look_up(self, keys: Iterable[str]) -> Iterator[File]:
        """Those of the files that exist, without a listing."""

    @abstractmethod
    def names(self) -> list[str]:
        """The files and folders at the top."""

    @abstractmethod
    def delete(self, key: str) -> None:
        """Delete a file or a whole folder, if it exists."""

    @abstractmethod
    def flush(self, folder: str, with_files: bool) -> None:
        """Make the names under `folder` outlast a power cut, and on request their contents."""

    @abstractmethod
    def for_xarray(self) -> dict[str, Any]:
        """The arguments with which `xarray.open_zarr` finds this place."""

    @property
    def can_list(self) -> bool:
        return True

    def open(self, key: str) -> BinaryIO:
        """The file, to read parts of it. Raises FileNotFoundError if there is none."""
        if (content := self.read(key)) is None:
            raise FileNotFoundError(key)
        return BytesIO(content)

    def commit(self, files: Files, guard: Guard) -> None:
        self.stage(files, guard)()

    def write(self, key: str, content: bytes, guard: Guard = lambda: None) -> None:
        retried(lambda: self.commit([(key, [content])], guard), *SWEPT_AWAY)

    def add(self, files: Mapping[str, bytes], guard: Guard) -> None:
        """Write files that others may be writing too, with the same contents, and reading."""
        self.commit([(key, [content]) for key, content in files.items()], guard)

    def free_bytes(self) -> int | None:
        """The room that is left, where that is known."""
        return None

    def without_new_empty_folder(self) -> AbstractContextManager[None]:
        """On leaving, remove the top folder if it was made meanwhile and holds nothing."""
        return nullcontext()


def partial_key(key: str) -> str:
    return f"{key}.{uuid.uuid4().hex}{PARTIAL}"


def retried(step: Callable[[], T], *codes: int) -> T:
    """The result of `step`, which is tried again while it fails with one of these error codes."""
    for attempt in range(RETRIES):
        try:
            return step()
        except OSError as error:
            if error.errno not in codes:
                raise
        time.sleep(_SECONDS_BETWEEN_TRIES if attempt else 0)
    return step()
