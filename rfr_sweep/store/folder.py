"""Files on a local or network file system, where a rename is atomic.

On NFS, a file that another node replaces or deletes fails with ESTALE until it is looked up again.
"""

import errno
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from rfr_sweep.store.files import (
    PARTIAL,
    RETRIES,
    SWEPT_AWAY,
    File,
    Files,
    Guard,
    Storage,
    partial_key,
    retried,
)

if os.name == "posix":
    import fcntl

_Moves = list[tuple[Path, Path]]  # from a staged file to its place
_BYTES_A_WRITE = 2**21  # a write for each chunk costs the kernel more, and passes the GIL around
_CANNOT_FLUSH = (errno.EINVAL, errno.ENOTSUP, errno.ENOSYS, errno.EACCES, errno.EPERM, errno.EROFS)


@dataclass(frozen=True)
class Folder(Storage):
    path: Path

    def __str__(self) -> str:
        return str(self.path)

    @property
    def address(self) -> str:
        return self.path.resolve().as_posix()

    def open(self, key: str) -> BinaryIO:
        return retried(lambda: (self.path / key).open("rb"), errno.ESTALE)

    def read(self, key: str) -> bytes | None:
        try:
            return retried((self.path / key).read_bytes, errno.ESTALE)
        except (FileNotFoundError, IsADirectoryError):
            return None
        except NotADirectoryError:
            if self.path.is_dir():
                return None
            raise

    def stage(self, files: Files, guard: Guard) -> Callable[[], None]:
        return partial(self._publish, self._staged(files), guard, Path.replace)

    def _staged(self, files: Files) -> _Moves:
        moves = []
        try:
            for key, pieces in files:
                moves.append((staged := self.path / partial_key(key), self.path / key))
                with _open_new(staged) as file:
                    file.writelines(pieces)
        except BaseException:
            _discard(moves)
            raise
        return moves

    def _publish(self, moves: _Moves, guard: Guard, move: Callable[[Path, Path], object]) -> None:
        with self._flushed(moves):
            guard()
            for staged, target in moves:
                try:
                    move(staged, target)
                except FileNotFoundError:
                    # Another driver swept it away, on finishing the store or on overwriting it.
                    # Its own copy is as good as ours, but for the top files, which change.
                    guard()
                    if target.parent == self.path or not target.exists():
                        raise

    def create(self, key: str, content: bytes) -> None:
        self.add({key: content}, lambda: None)

    def add(self, files: Mapping[str, bytes], guard: Guard) -> None:
        """A file that exists stays, so that no reader on another node loses it."""
        pieces = [(key, [content]) for key, content in files.items()]
        retried(lambda: self._publish(self._staged(pieces), guard, _link), *SWEPT_AWAY)

    @contextmanager
    def _flushed(self, moves: _Moves) -> Iterator[None]:
        """A file gets its name only after its content is on the disk, so none is ever torn."""
        lasting = [(staged, target) for staged, target in moves if target.suffix != PARTIAL]
        try:
            for staged, _ in lasting:
                _flush(staged)
            yield
        finally:
            _discard(moves)
        if any(target.parent == self.path for _, target in lasting):  # the rest depends on these
            self._flush_path()

    def _flush_path(self) -> None:
        """The top folder, and those above it, which may be as new and hold its name."""
        top = self.path.resolve()
        for folder in (top, *top.parents):
            _flush(folder)
            if os.path.ismount(folder):
                return

    def flush(self, folder: str, with_files: bool) -> None:
        for parent, _, files in os.walk(self.path / folder, followlinks=True):
            for name in (*(files if with_files else ()), ""):
                _flush(Path(parent, name))

    def files(self, folder: str = "") -> Iterator[File]:
        # Other processes rename and delete while this one looks.
        scan = partial(os.scandir, self.path / folder)
        with suppress(FileNotFoundError), retried(scan, errno.ESTALE) as entries:
            for entry in entries:
                key = f"{folder}/{entry.name}" if folder else entry.name
                yield from self.files(key) if entry.is_dir() else _file(key, entry)

    def look_up(self, keys: Iterable[str]) -> Iterator[File]:
        for key in keys:
            yield from _file(key, self.path / key)

    def for_xarray(self) -> dict[str, Any]:
        from zarr.storage import LocalStore

        # As text, a path with "::" in it would be taken for a chain of URLs.
        return {"store": LocalStore(self.path, read_only=True)}

    def names(self) -> list[str]:
        with suppress(FileNotFoundError):
            return retried(partial(os.listdir, self.path), errno.ESTALE)
        return []

    def delete(self, key: str) -> None:
        retried(partial(_delete, self.path / key), errno.ESTALE)

    def free_bytes(self) -> int | None:
        for folder in (self.path, *self.path.parents):
            with suppress(FileNotFoundError):
                return retried(partial(shutil.disk_usage, folder), errno.ESTALE).free
        return None

    @contextmanager
    def without_new_empty_folder(self) -> Iterator[None]:
        is_new = not retried(self.path.exists, errno.ESTALE)
        try:
            yield
        finally:
            with suppress(OSError):
                if is_new:
                    self.path.rmdir()


def _delete(target: Path) -> None:
    if target.is_symlink() or not target.is_dir():
        target.unlink(missing_ok=True)
        return
    for _ in range(10):  # the workers of another driver may still be staging files in it
        shutil.rmtree(target, ignore_errors=True)
        if not target.exists():
            return
    shutil.rmtree(target)


def _file(key: str, place: "Path | os.DirEntry[str]") -> list[File]:
    try:
        found = retried(place.stat, errno.ESTALE)
    except FileNotFoundError:
        return []
    return [File(key, found.st_size, found.st_mtime)]


def _flush(path: Path) -> None:
    """Of a file or a folder, if it is still there and its file system can."""
    try:
        descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
        try:
            _flush_descriptor(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        if error.errno not in (*SWEPT_AWAY, *_CANNOT_FLUSH):
            raise


def _flush_descriptor(descriptor: int) -> None:
    """On macOS fsync leaves the data in the drive's cache, but some file systems have no more."""
    if full_flush := os.name == "posix" and getattr(fcntl, "F_FULLFSYNC", None):
        with suppress(OSError):
            fcntl.fcntl(descriptor, full_flush)
            return
    os.fsync(descriptor)


def _link(staged: Path, target: Path) -> None:
    """Give the staged file its name, unless a file has that already."""
    try:
        target.hardlink_to(staged)
    except OSError:  # it exists, or this file system has no hard links
        if not target.exists():
            staged.replace(target)


def _discard(moves: _Moves) -> None:
    for staged, _ in moves:
        with suppress(OSError):
            staged.unlink()


def _open_new(path: Path) -> BinaryIO:
    for _ in range(RETRIES):  # another driver may remove an empty folder between the two steps
        with suppress(FileNotFoundError):
            return path.open("wb", _BYTES_A_WRITE)
        with suppress(FileExistsError):
            path.parent.mkdir(parents=True)
    return path.open("wb", _BYTES_A_WRITE)
