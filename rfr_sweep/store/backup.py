"""The second copy of the root's attributes, which xarray erases when it appends a variable.

It lies in an array's folder, because Zarr warns of any unknown name at the top.
"""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from rfr_sweep.store.files import Storage
from rfr_sweep.store.metadata import attributes_of, from_bytes, to_bytes
from rfr_sweep.store.tiling import Tiling
from rfr_sweep.variables import OUTPUTS

_NAME = "sweep.json"


def backup_key(tiling: Tiling) -> str:
    return f"{tiling.arrays[-1].name}/{_NAME}"


def to_backup(attrs: Mapping[str, Any]) -> bytes:
    kept = {name: value for name, value in attrs.items() if name != "complete"}
    return to_bytes({"attributes": kept, "sha256": _digest(kept)})


def from_backup(content: bytes | None) -> dict[str, Any] | None:
    """The attributes, or None if the copy is missing or damaged."""
    document = from_bytes(content)
    attrs = attributes_of(document)
    return attrs if document.get("sha256") == _digest(attrs) else None


def find_backup(storage: Storage) -> dict[str, Any] | None:
    keys = [f"{name}/{_NAME}" for name in storage.names() if name in OUTPUTS]
    return next(filter(None, (from_backup(storage.read(key)) for key in keys)), None)


def _digest(attrs: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(attrs).encode()).hexdigest()
