"""Files under a path or an fsspec URL. A reader sees each file whole or not at all."""

import os
import shutil
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

from rfr_sweep.errors import InputError, RunError, install_hint

PARTIAL = ".partial"

# A step that another driver undoes is tried again. Each driver undoes it once or twice at most.
_RETRIES = 100

Location = str | os.PathLike[str]
Files = Iterable[tuple[str, Iterable[bytes]]]  # each file's key and pieces
Guard = Callable[[], object]


class Storage(ABC):
    """Keys are relative paths with "/". Failures are OSErrors. Instances pickle."""

    @abstractmethod
    def read(self, key: str) -> bytes | None:
        """The file's content, or None if there is no such file."""

    @abstractmethod
    def commit(self, files: Files, guard: Guard) -> None:
        """Make all the files, call `guard`, and unless it raises, publish them in their order."""

    @abstractmethod
    def create(self, key: str, content: bytes) -> None:
        """Write a file, unless it exists."""

    @abstractmethod
    def files(self, folder: str = "") -> Iterator[tuple[str, int]]:
        """The key and size of every file under `folder`."""

    @abstractmethod
    def names(self) -> list[str]:
        """The files and folders at the top."""

    @abstractmethod
    def delete(self, key: str) -> None:
        """Delete a file or a whole folder, if it exists."""

    def write(self, key: str, content: bytes, guard: Guard = lambda: None) -> None:
        for _ in range(_RETRIES):  # a driver that finishes sweeps away all the staged files
            with suppress(FileNotFoundError):
                return self.commit([(key, [content])], guard)
        return self.commit([(key, [content])], guard)

    def free_bytes(self) -> int | None:
        """The room that is left, where that is known."""
        return None

    def without_new_empty_folder(self) -> AbstractContextManager[None]:
        """On leaving, remove the top folder if it was made meanwhile and holds nothing."""
        return nullcontext()


def storage_at(location: Location, options: Mapping[str, Any] | None = None) -> Storage:
    text = os.fspath(location)
    if not text.strip():
        raise InputError("the store's path is empty")
    if "://" not in text or text.startswith("file://"):
        return Folder(Path(text.removeprefix("file://")).expanduser().absolute())
    remote = Remote(text.rstrip("/"), dict(options or {}))
    try:
        remote.locate("")
    except (ImportError, TypeError, ValueError) as error:
        hint = f"; {install_hint('s3')}" if isinstance(error, ImportError) and "s3" in text else ""
        raise InputError(f"cannot use the store {text}: {error}{hint}") from None
    return remote


def partial_key(key: str) -> str:
    return f"{key}.{uuid.uuid4().hex}{PARTIAL}"


@dataclass(frozen=True)
class Folder(Storage):
    """A local or network file system, where a rename is atomic."""

    path: Path

    def __str__(self) -> str:
        return str(self.path)

    def read(self, key: str) -> bytes | None:
        try:
            return (self.path / key).read_bytes()
        except (FileNotFoundError, IsADirectoryError):
            return None

    def commit(self, files: Files, guard: Guard) -> None:
        with self._staged(files) as moves:
            guard()
            for staged, target in moves:
                try:
                    staged.replace(target)
                except FileNotFoundError:
                    # Another driver swept it away, on finishing the store or on overwriting it.
                    # Its own copy is as good as ours, but for the top files, which change.
                    guard()
                    if target.parent == self.path or not target.exists():
                        raise

    def create(self, key: str, content: bytes) -> None:
        with self._staged([(key, [content])]) as [(staged, target)]:
            try:
                target.hardlink_to(staged)
            except OSError:  # it exists, or this file system has no hard links
                if not target.exists():
                    staged.replace(target)

    @contextmanager
    def _staged(self, files: Files) -> Iterator[list[tuple[Path, Path]]]:
        moves = []
        try:
            for key, pieces in files:
                staged = self.path / partial_key(key)
                moves.append((staged, self.path / key))
                with _open_new(staged) as file:
                    file.writelines(pieces)
                    # After a power cut, all else can be made again from the files at the top.
                    if "/" not in key and not key.endswith(PARTIAL):
                        file.flush()
                        os.fsync(file.fileno())
            yield moves
        finally:
            for staged, _ in moves:
                with suppress(OSError):
                    staged.unlink()

    def files(self, folder: str = "") -> Iterator[tuple[str, int]]:
        # Other processes rename and delete while this one looks.
        with suppress(FileNotFoundError), os.scandir(self.path / folder) as entries:
            for entry in entries:
                key = f"{folder}/{entry.name}" if folder else entry.name
                if entry.is_dir(follow_symlinks=False):
                    yield from self.files(key)
                else:
                    with suppress(FileNotFoundError):
                        yield key, entry.stat().st_size

    def names(self) -> list[str]:
        with suppress(FileNotFoundError):
            return [entry.name for entry in self.path.iterdir()]
        return []

    def delete(self, key: str) -> None:
        target = self.path / key
        if target.is_symlink() or not target.is_dir():
            target.unlink(missing_ok=True)
            return
        for _ in range(10):  # the workers of another driver may still be staging files in it
            shutil.rmtree(target, ignore_errors=True)
            if not target.exists():
                return
        shutil.rmtree(target)

    def free_bytes(self) -> int | None:
        for folder in (self.path, *self.path.parents):
            with suppress(FileNotFoundError):
                return shutil.disk_usage(folder).free
        return None

    @contextmanager
    def without_new_empty_folder(self) -> Iterator[None]:
        is_new = not self.path.exists()
        try:
            yield
        finally:
            with suppress(OSError):
                if is_new:
                    self.path.rmdir()


def _open_new(path: Path) -> BinaryIO:
    for _ in range(_RETRIES):  # another driver may remove an empty folder between the two steps
        with suppress(FileNotFoundError):
            return path.open("wb")
        with suppress(FileExistsError):
            path.parent.mkdir(parents=True)
    return path.open("wb")


@dataclass(frozen=True)
class Remote(Storage):
    """An fsspec URL. Each process makes its own connection, with its own credentials."""

    url: str
    options: Mapping[str, Any] = field(repr=False)

    def __str__(self) -> str:
        return self.url

    def locate(self, key: str) -> tuple[Any, str]:
        from fsspec.core import url_to_fs

        system, root = url_to_fs(self.url, **{**self.options, "use_listings_cache": False})
        return system, f"{root}/{key}".rstrip("/")

    def read(self, key: str) -> bytes | None:
        system, path = self.locate(key)
        with _as_os_errors(), suppress(FileNotFoundError):
            return system.cat_file(path)
        return None

    def commit(self, files: Files, guard: Guard) -> None:
        contents = [(key, b"".join(pieces)) for key, pieces in files]
        guard()
        for key, content in contents:
            self._put(key, content, "overwrite")
        # An upload cannot be staged, so one that overlapped an overwrite is taken back.
        if uploads := [key for key, _ in contents if "/" in key]:
            try:
                guard()
            except RunError:
                for key in uploads:
                    self.delete(key)
                raise

    def create(self, key: str, content: bytes) -> None:
        with suppress(FileExistsError):
            self._put(key, content, "create")

    def _put(self, key: str, content: bytes, mode: str) -> None:
        system, path = self.locate(key)
        with _as_os_errors():
            if system.async_impl:  # an object store, where an upload is atomic
                system.pipe_file(path, content, mode=mode)
                return
            system.makedirs(path.rpartition("/")[0], exist_ok=True)
            system.pipe_file(staged := partial_key(path), content)
            if mode == "create" and system.exists(path):
                system.rm_file(staged)
            else:
                system.mv(staged, path)

    def files(self, folder: str = "") -> Iterator[tuple[str, int]]:
        system, root = self.locate("")
        for entry in self._list(folder):
            key = entry["name"].removeprefix(root).strip("/")
            if entry["type"] != "directory":
                yield key, entry["size"]
            elif key.count("/") < 2:  # a row of tiles at a time keeps a listing small
                yield from self.files(key)
            else:
                with _as_os_errors():
                    found = system.find(entry["name"], detail=True)
                for path, info in found.items():
                    yield path.removeprefix(root).strip("/"), info["size"]

    def names(self) -> list[str]:
        return [entry["name"].rstrip("/").rpartition("/")[2] for entry in self._list("")]

    def _list(self, folder: str) -> list[dict[str, Any]]:
        system, path = self.locate(folder)
        with _as_os_errors(), suppress(FileNotFoundError):
            entries = system.ls(path, detail=True)
            # Some tools mark a folder with an empty object of its name.
            return [e for e in entries if e["size"] or e["name"].rstrip("/") != path]
        return []

    def delete(self, key: str) -> None:
        system, path = self.locate(key)
        # Not `rm`, which would expand a `*` or `[` in the store's name into other stores.
        with _as_os_errors(), suppress(FileNotFoundError):
            for file in system.find(path):
                system.rm_file(file)


@contextmanager
def _as_os_errors() -> Iterator[None]:
    """Each back end has errors of its own, for missing credentials or a dead endpoint."""
    try:
        yield
    except OSError:
        raise
    except Exception as error:
        raise OSError(f"{type(error).__name__}: {error}") from error
