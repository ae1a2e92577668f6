"""Everything in a store but its shards, built in memory: Zarr documents and coordinates."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from typing import Any

import numpy as np
import xarray as xr

from rfr_sweep._version import __version__
from rfr_sweep.api.plan import Plan
from rfr_sweep.spec.reading import Spec
from rfr_sweep.store.manifest import make_manifest, plain, to_json
from rfr_sweep.store.shards import chunk_codecs, encode_chunk, is_text, shard_codecs
from rfr_sweep.store.tiling import StoredArray, Tiling
from rfr_sweep.tasks.inputs import Variables
from rfr_sweep.variables import OUTPUTS

FORMAT_VERSION = 1
GENERATOR = "rfr-sweep"
DOCUMENT = "zarr.json"
# A root attribute. Without it, the shards were not flushed, and a crash may have torn any.
FLUSHED = "shards_flushed"

_LIBRARIES = ("dask", "numba", "numcodecs", "numpy", "scipy", "xarray", "zarr")

Document = dict[str, Any]


def root_document(spec: Spec, tiling: Tiling) -> Document:
    attrs = {
        **plain(spec.plan.attrs),
        **({"digits": spec.digits} if spec.digits else {}),
        "generator": GENERATOR,
        "format_version": FORMAT_VERSION,
        "complete": False,
        FLUSHED: 1,
        "device": spec.plan.device,
        "spec": to_json(spec.canonical),
        "results_version": spec.plan.task.history.version,
        "rfr_sweep_version": __version__,
        "library_versions": to_json(_library_versions()),
        "manifest": make_manifest(spec.plan, spec.dtype, spec.digits),
        "layout": tiling.to_json(),
    }
    return group_document(attrs) | consolidated(spec.plan, tiling)


def group_document(attrs: Mapping[str, Any]) -> Document:
    return {"zarr_format": 3, "node_type": "group", "attributes": dict(attrs)}


def consolidated(plan: Plan, tiling: Tiling, others: Document | None = None) -> Document:
    """The root's copy of every array's document. `others` are those that a user added."""
    arrays = {array.name: array for array in tiling.arrays}
    coords = _stored_coords(plan, tiling)
    nodes = {name: _output_document(plan, arrays[name], coords) for name in plan.outputs}
    nodes |= {name: _coord_document(coord) for name, coord in coords.items()}
    nodes |= others or {}
    return {
        "consolidated_metadata": {"kind": "inline", "must_understand": False, "metadata": nodes}
    }


def array_documents(root: Document) -> dict[str, Document]:
    return (root.get("consolidated_metadata") or {}).get("metadata", {})


def coord_key(name: str, rank: int) -> str:
    return f"{name}/c" + "/0" * rank


def supporting_files(plan: Plan, tiling: Tiling, root: Document) -> dict[str, bytes]:
    """The coordinates' chunks and the arrays' own documents."""
    coords, nodes = _stored_coords(plan, tiling).items(), array_documents(root).items()
    chunks = {coord_key(name, coord.ndim): encode_chunk(coord.values) for name, coord in coords}
    return chunks | {f"{n}/{DOCUMENT}": to_bytes(node) for n, node in nodes if n in tiling.names}


def to_bytes(document: Document) -> bytes:
    return json.dumps(document, indent=1).encode()


def from_bytes(content: bytes | None) -> Document:
    """Empty if the file is missing, or is no JSON object."""
    try:
        return dict(json.loads(content or b""))
    except (TypeError, ValueError):
        return {}


def attributes_of(document: Document) -> dict[str, Any]:
    attrs = document.get("attributes")
    return attrs if isinstance(attrs, dict) else {}


def backup_key(output: str) -> str:
    """The file with a second copy of the root's attributes, which xarray erases when it appends.

    It lies in an output's folder, because Zarr warns of any unknown name at the top.
    """
    return f"{output}/sweep.json"


def to_backup(attrs: Mapping[str, Any]) -> bytes:
    kept = {name: value for name, value in attrs.items() if name != "complete"}
    return to_bytes({"attributes": kept, "sha256": _digest(kept)})


def from_backup(content: bytes | None) -> dict[str, Any] | None:
    """The attributes, or None if the copy is missing or damaged."""
    document = from_bytes(content)
    attrs = attributes_of(document)
    return attrs if document.get("sha256") == _digest(attrs) else None


def _digest(attrs: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(attrs).encode()).hexdigest()


def encoding(array: StoredArray) -> Document:
    """The entries of an output's document that say how its files are to be read."""
    return _encoding(array.shape, array.shard, np.dtype(array.dtype), shard_codecs(array))


def describes(document: Document, array: StoredArray) -> bool:
    return encoding(array).items() <= document.items()


def _stored_coords(plan: Plan, tiling: Tiling) -> Variables:
    """A store keeps the coordinates that it began with, also if a later version gives more."""
    return {name: coord for name, coord in plan.coords.items() if name in tiling.coords}


def _output_document(plan: Plan, array: StoredArray, coords: Variables) -> Document:
    attrs = OUTPUTS[array.name].attrs
    # xarray learns from this attribute which arrays are coordinates without being dimensions.
    if others := [name for name, coord in coords.items() if coord.dims != (name,)]:
        attrs = attrs | {"coordinates": " ".join(others)}
    return encoding(array) | _description(list(plan.output_sizes(array.name)), attrs)


def _coord_document(coord: xr.Variable) -> Document:
    stored = _encoding(coord.shape, coord.shape, coord.dtype, chunk_codecs(coord.dtype))
    return stored | _description(list(coord.dims), coord.attrs)


def _encoding(
    shape: tuple[int, ...], file_shape: tuple[int, ...], dtype: np.dtype[Any], codecs: list[Any]
) -> Document:
    return {
        "shape": list(shape),
        "data_type": "string" if is_text(dtype) else dtype.name,
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": list(file_shape)}},
        "chunk_key_encoding": {"name": "default", "configuration": {"separator": "/"}},
        "fill_value": "" if is_text(dtype) else {"f": "NaN", "b": False}.get(dtype.kind, 0),
        "codecs": codecs,
    }


def _description(dims: list[Any], attrs: Mapping[Any, Any]) -> Document:
    names = {"dimension_names": dims} if dims else {}
    return {"attributes": plain(attrs), **names, "zarr_format": 3, "node_type": "array"}


@cache
def _library_versions() -> dict[str, str]:
    versions = {}
    for name in _LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions
