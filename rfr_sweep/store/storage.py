"""From a path or a URL, as a user types it, to the files that it names."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from rfr_sweep.errors import InputError, install_hint
from rfr_sweep.store.files import Storage
from rfr_sweep.store.folder import Folder
from rfr_sweep.store.remote import Remote

Location = str | os.PathLike[str]


def storage_at(location: Location, options: Mapping[str, Any] | None = None) -> Storage:
    text = os.fspath(location)
    if not text.strip():
        raise InputError("the store's path is empty")
    if text.lower().startswith("file:/"):
        return Folder(_path_of_url(text).absolute())
    if "://" not in text:
        return Folder(Path(text).expanduser().absolute())
    remote = Remote(text.rstrip("/"), dict(options or {}))
    try:
        remote.locate("")
    except Exception as error:  # each back end has errors of its own
        hint = f"; {install_hint('s3')}" if isinstance(error, ImportError) and "s3" in text else ""
        raise InputError(f"cannot use the store {text}: {error}{hint}") from None
    return remote


def _path_of_url(url: str) -> Path:
    """fsspec also takes file://relative/path, and leaves a percent sign as it is."""
    text = re.sub(r"(?i)^file:(//(localhost(?=/))?)?", "", url)
    host, slash, _ = text.partition("/")
    if host and slash and not Path(host).expanduser().is_dir():
        raise InputError(
            f"{url} names the host {host}, and there is no such folder here either. Give a path "
            "on this machine, as in file:///data/sweep.zarr."
        )
    path = Path(text).expanduser()
    return path if path.exists() else Path(unquote(text)).expanduser()
