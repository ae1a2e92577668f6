"""Giving a store its root back, after xarray has erased its attributes or a copy has cut it."""

import json
from dataclasses import replace

import numpy as np

from rfr_sweep.engine.computing import compute_part
from rfr_sweep.engine.tile import describe_tile, shard_files
from rfr_sweep.errors import InputError
from rfr_sweep.spec.reading import Spec
from rfr_sweep.store.creation import require_same_sweep
from rfr_sweep.store.damage import coordinate_faults
from rfr_sweep.store.files import Storage
from rfr_sweep.store.metadata import (
    DOCUMENT,
    FLUSHED,
    Document,
    attributes_of,
    describes,
    from_bytes,
    group_document,
    root_document,
    to_bytes,
)
from rfr_sweep.store.parts import dealt
from rfr_sweep.store.scratch import Scratch
from rfr_sweep.store.shards import DamagedError, decode_cells
from rfr_sweep.store.store import Store, find_backup
from rfr_sweep.store.tiling import StoredArray, Tiling, choose_tiling
from rfr_sweep.variables import OUTPUTS

_SAMPLE_TILES = 16
_LAST_BITS = 1e-14  # relative: versions of the kernels differ by this little on one sweep


def restore_root(spec: Spec, storage: Storage, overwrite: bool) -> bool:
    """False if the files are no sweep's. Another spec is refused, and nothing is then written."""
    before = storage.read(DOCUMENT)
    if (attrs := find_backup(storage)) is None:
        attrs = _attributes_by_trial(spec, storage)
    elif not overwrite:
        require_same_sweep(spec, storage, attrs)
    if attrs is None:
        return False
    left = from_bytes(before)  # the user's own attributes, and a list that has their variables
    root = left | group_document(attributes_of(left) | attrs | {"complete": False})
    if not overwrite:
        Store.of(storage, root)  # which refuses arrays that have changed their shape
    if storage.read(DOCUMENT) == before:  # or another part was first
        storage.write(DOCUMENT, to_bytes(root))
    return True


def _attributes_by_trial(spec: Spec, storage: Storage) -> Document | None:
    """Without a copy, the store is this sweep's if its arrays, axes and sample tiles are."""
    nodes = {name: from_bytes(storage.read(f"{name}/{DOCUMENT}")) for name in storage.names()}
    nodes = {name: node for name, node in nodes.items() if node}
    if not (arrays := {n: a for n in OUTPUTS if (a := _our_array(n, nodes.get(n, {}), spec))}):
        return None
    wanted = choose_tiling(spec.plan, spec.dtype, digits=spec.digits)
    if set(arrays) != set(spec.plan.outputs):
        raise _refusal(storage, f"it holds the outputs {', '.join(arrays)}")
    for ours in wanted.arrays:
        theirs, dims = arrays[ours.name], nodes[ours.name].get("dimension_names") or []
        is_alike = replace(theirs, shard=ours.shard, chunk=ours.chunk) == ours
        if not is_alike or dims != list(spec.plan.output_sizes(ours.name)):
            raise _refusal(storage, f"its {ours.name} is {theirs.dtype} of {theirs.shape} {dims}")
    if lacks := [name for name in spec.plan.inputs.variables if name not in nodes]:
        raise _refusal(storage, f"it has no coordinate {lacks[0]}")
    tiling = Tiling(
        wanted.shape,
        arrays[wanted.arrays[-1].name].shard[: len(wanted.shape)],
        tuple(arrays[array.name] for array in wanted.arrays),
        tuple(name for name in wanted.coords if name in nodes),
    )
    root = group_document(_as_of_the_first_version(root_document(spec, tiling)["attributes"]))
    store = Store.of(storage, root)
    for key, why in coordinate_faults(store, root):
        raise _refusal(storage, f"{key}: {why.replace('manifest', 'spec')}")
    _compare_sample(spec, store)
    return root["attributes"]


def _our_array(name: str, node: Document, spec: Spec) -> StoredArray | None:
    """The output that the document describes, if a run wrote it."""
    try:
        shard = tuple(node["chunk_grid"]["configuration"]["chunk_shape"])
        chunk = tuple(node["codecs"][0]["configuration"]["chunk_shape"]) if shard else ()
        array = StoredArray(name, node["data_type"], tuple(node["shape"]), shard, chunk)
        candidates = (replace(array, digits=digits) for digits in (None, spec.digits))
        return next((a for a in candidates if describes(node, a)), None)
    except (LookupError, TypeError):
        return None


def _as_of_the_first_version(attrs: Document) -> Document:
    """What wrote the tiles is unknown, so every later correction is taken to apply."""
    manifest = json.dumps(json.loads(attrs["manifest"]) | {"results_version": 1})
    unknown = {"rfr_sweep_version": "unknown", "library_versions": "{}"}
    kept = {name: value for name, value in attrs.items() if name != FLUSHED}
    return kept | unknown | {"manifest": manifest, "results_version": 1}


def _compare_sample(spec: Spec, store: Store) -> None:
    tiling, scratch = store.tiling, Scratch()
    order = dealt(tiling.tiles)
    for tile in order[store.inventory().is_done[order]][:_SAMPLE_TILES].tolist():
        values = compute_part(spec.plan.part(tiling.region(tile)), scratch)
        files = shard_files(tiling, tile, values, scratch)
        for array, (key, pieces) in zip(tiling.arrays, files, strict=True):
            try:
                theirs = decode_cells(array, store.storage.read(key) or b"")
            except DamagedError as error:
                raise _refusal(store.storage, f"{key} is damaged: {error}") from None
            ours = decode_cells(array, b"".join(pieces))
            if not np.allclose(ours, theirs, _LAST_BITS, 0, equal_nan=True):
                place = describe_tile(spec.plan, tiling, tile)
                raise _refusal(store.storage, f"its {array.name} differs in {place}")


def _refusal(storage: Storage, difference: str) -> InputError:
    return InputError(
        f"{storage} has lost the attributes in its {DOCUMENT}, and seems to hold another sweep: "
        f"{difference}. Only the spec that made it can restore them. It is left as it is."
    )
