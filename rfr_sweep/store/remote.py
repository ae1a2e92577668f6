"""Files under an fsspec URL."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from rfr_sweep.errors import RunError
from rfr_sweep.store.files import File, Files, Guard, Storage, partial_key

_REQUESTS_AT_ONCE = 16
_KEYS_A_DELETION = 1000  # the most that S3 takes
_CONDITIONAL_ATTEMPTS = 3
_SETTLING_SECONDS = 0.25  # for a rival's upload to land


@dataclass(frozen=True)
class Remote(Storage):
    """Each process makes its own connection, with its own credentials."""

    url: str
    options: Mapping[str, Any] = field(repr=False)

    def __str__(self) -> str:
        return self.url

    def locate(self, key: str) -> tuple[Any, str]:
        from fsspec.core import url_to_fs

        system, root = url_to_fs(self.url, **{**self.options, "use_listings_cache": False})
        return system, f"{root}/{key}".rstrip("/") if root else key

    @property
    def address(self) -> str:
        system, path = self.locate("")
        return system.unstrip_protocol(path)

    @property
    def can_list(self) -> bool:
        return not self.url.lower().startswith(("http://", "https://"))

    def for_xarray(self) -> dict[str, Any]:
        return {"store": self.url, "storage_options": dict(self.options) or None}

    def read(self, key: str) -> bytes | None:
        system, path = self.locate(key)
        with _as_os_errors(), suppress(FileNotFoundError):
            return system.cat_file(path)
        return None

    def stage(self, files: Files, guard: Guard) -> Callable[[], None]:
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
        return lambda: None

    def flush(self, folder: str, with_files: bool) -> None:
        """An upload that has been answered is safe."""

    def create(self, key: str, content: bytes) -> None:
        """Servers differ in how they refuse a conditional write, so look at what is there."""
        for _ in range(_CONDITIONAL_ATTEMPTS):
            with suppress(OSError):
                return self._put(key, content, "create")
            time.sleep(_SETTLING_SECONDS)
            if self.read(key) is not None:
                return None
        # This server has no such write. Of two rivals, both then read the one that landed last.
        self._put(key, content, "overwrite")
        return time.sleep(2 * _SETTLING_SECONDS)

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

    def files(self, folder: str = "") -> Iterator[File]:
        system, root = self.locate("")
        for entry in self._list(folder):
            key = entry["name"].removeprefix(root).strip("/")
            if entry["type"] != "directory":
                yield File(key, entry["size"])
            elif key.count("/") < 2:  # a row of tiles at a time keeps a listing small
                yield from self.files(key)
            else:
                with _as_os_errors():
                    found = system.find(entry["name"], detail=True)
                for path, info in found.items():
                    yield File(path.removeprefix(root).strip("/"), info["size"])

    def look_up(self, keys: Iterable[str]) -> Iterator[File]:
        queue = iter(keys)
        with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
            while batch := list(islice(queue, 64 * _REQUESTS_AT_ONCE)):
                yield from filter(None, pool.map(self._file, batch))

    def _file(self, key: str) -> File | None:
        system, path = self.locate(key)
        with _as_os_errors(), suppress(FileNotFoundError):
            size = system.size(path)  # a web server need not tell it
            return File(key, len(system.cat_file(path)) if size is None else size)
        return None

    def names(self) -> list[str]:
        return [entry["name"].rstrip("/").rpartition("/")[2] for entry in self._list("")]

    def _list(self, folder: str) -> list[dict[str, Any]]:
        if not self.can_list:
            return []
        system, path = self.locate(folder)
        with _as_os_errors(), suppress(FileNotFoundError):
            entries = system.ls(path, detail=True)
            # Some tools mark a folder with an empty object of its name, and a zip may list it.
            return [e for e in entries if e["size"] or e["name"].strip("/") != path.strip("/")]
        return []

    def delete(self, key: str) -> None:
        system, path = self.locate(key)
        # Not `rm`, which would expand a `*` or `[` in the store's name into other stores.
        with _as_os_errors(), suppress(FileNotFoundError):
            files = system.find(path)
            if len(files) > 1 and hasattr(system, "call_s3"):
                _delete_in_batches(system, files)
                files = system.find(path)
            for file in files:
                system.rm_file(file)


def _delete_in_batches(s3: Any, files: list[str]) -> None:
    """Some servers lack this request, and it fails silently for single keys. So files may stay."""
    bucket = s3.split_path(files[0])[0]
    keys = ({"Key": file.removeprefix(f"{bucket}/")} for file in files)
    with suppress(OSError):
        while batch := list(islice(keys, _KEYS_A_DELETION)):
            s3.call_s3("delete_objects", Bucket=bucket, Delete={"Objects": batch, "Quiet": True})


@contextmanager
def _as_os_errors() -> Iterator[None]:
    """Each back end has errors of its own, for missing credentials or a dead endpoint."""
    try:
        yield
    except OSError:
        raise
    except Exception as error:
        raise OSError(f"{type(error).__name__}: {error}") from error
