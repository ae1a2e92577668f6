"""Creating, resuming and overwriting a store, safely against a kill at any moment.

The root is written first and says whose the folder is. All else can be made again from the spec.
"""

import uuid

from rfr_sweep.errors import InputError
from rfr_sweep.spec.reading import Spec
from rfr_sweep.store.damage import coordinate_faults
from rfr_sweep.store.files import PARTIAL, Storage
from rfr_sweep.store.manifest import differences, make_manifest
from rfr_sweep.store.metadata import (
    DOCUMENT,
    FLUSHED,
    FORMAT_VERSION,
    GENERATOR,
    Document,
    array_documents,
    backup_key,
    consolidated,
    from_bytes,
    group_document,
    root_document,
    supporting_files,
    to_backup,
    to_bytes,
)
from rfr_sweep.store.store import (
    DELETING,
    Store,
    StoreChangedError,
    UnknownRootError,
    read_root,
    staged_at_top,
)
from rfr_sweep.store.tiling import Tiling


def store_to_resume(spec: Spec, storage: Storage, overwrite: bool) -> Store | None:
    """The store that a run would continue, or None for a new one. Changes nothing."""
    root = _root_or_empty(storage)
    if root is None or overwrite or DELETING in root["attributes"]:
        return None
    store = Store.of(storage, root)
    require_same_sweep(spec, storage, root["attributes"])
    _refuse_another_sweep(storage, _other_dimensions(spec, root))
    return store


def _other_dimensions(spec: Spec, root: Document) -> list[str]:
    """A manifest is the same for a list of activations as for a DataArray along any dimension."""
    output = spec.plan.outputs[0]
    wanted = list(spec.plan.output_sizes(output))
    stored = array_documents(root).get(output, {}).get("dimension_names", wanted)
    return [f"dimensions: the store has {stored}, this run has {wanted}"] * (stored != wanted)


def is_unbegun(storage: Storage) -> bool:
    """Whether nothing is there that a run would keep or refuse."""
    root = _root_or_empty(storage)
    return root is None or DELETING in root["attributes"]


def require_same_sweep(spec: Spec, storage: Storage, attrs: Document) -> None:
    wanted = make_manifest(spec.plan, spec.dtype, spec.digits)
    _refuse_another_sweep(storage, differences(attrs["manifest"], wanted, spec.plan.task))


def _refuse_another_sweep(storage: Storage, lines: list[str]) -> None:
    if lines:
        raise InputError(
            "\n  ".join([f"{storage} holds another sweep, so this run cannot resume it:", *lines])
            + f"\nChoose another store, where --reuse {storage} copies the points that both sweeps "
            "have. Or replace this one with --overwrite."
        )


def create_store(spec: Spec, storage: Storage, tiling: Tiling, overwrite: bool) -> Store:
    """Write a new root. If another driver gets there first, join it if it has the same sweep."""
    new, old = root_document(spec, tiling), _root_or_empty(storage)
    if old is None:
        storage.create(DOCUMENT, to_bytes(new))
    elif overwrite or DELETING in old["attributes"]:
        _replace(storage, old, new)
    if (store := store_to_resume(spec, storage, overwrite=False)) is None:
        raise StoreChangedError(f"another run is overwriting {storage}")
    return store


def write_supporting_files(store: Store, spec: Spec) -> None:
    """Write whichever of the documents, the coordinates and the root's copy are not sound."""
    storage, root = store.storage, store.root()
    if not array_documents(root):  # Zarr drops them when a user sets an attribute
        root |= consolidated(spec.plan, store.tiling, _users_documents(store))
        store.write(DOCUMENT, to_bytes(root))
    wrong = dict(coordinate_faults(store, root))
    files = {
        key: content
        for key, content in supporting_files(spec.plan, store.tiling, root).items()
        if key in wrong or (key.endswith(DOCUMENT) and not from_bytes(storage.read(key)))
    }
    attrs, key = root["attributes"], backup_key(store.tiling.arrays[-1].name)
    is_left_alone = attrs.get("complete") and FLUSHED not in attrs  # an earlier version finished it
    if not is_left_alone and storage.read(key) != (backup := to_backup(attrs)):
        files[key] = backup
    found = {key: storage.read(key) for key in files}
    if missing := {key: content for key, content in files.items() if found[key] is None}:
        storage.add(missing, store.root)
    for key, content in files.items():
        if found[key] not in (None, content):  # or another part has just written it
            store.write(key, content)


def _users_documents(store: Store) -> dict[str, Document]:
    storage, suffix = store.storage, f"/{DOCUMENT}"
    others = [
        n for n in storage.names() if n not in store.tiling.names and storage.read(n + suffix)
    ]
    keys = [
        file.key for name in others for file in storage.files(name) if file.key.endswith(suffix)
    ]
    return {k.removesuffix(suffix): node for k in keys if (node := from_bytes(storage.read(k)))}


def bytes_to_be_deleted(storage: Storage) -> int:
    root = read_root(storage)
    names = set(_array_names(root) if root else ()) & set(storage.names())
    return sum(file.size for name in names for file in storage.files(name))


def _root_or_empty(storage: Storage) -> Document | None:
    if (root := read_root(storage)) is not None:
        return root
    other = next((file.key for file in storage.files() if not file.key.endswith(PARTIAL)), None)
    # Another driver may have begun the store since the first look.
    if other is not None and (root := read_root(storage)) is None:
        raise UnknownRootError(
            f"{storage} exists and is not an rfr-sweep store (it holds {other or 'data'}). It is "
            "never overwritten: choose another path."
        )
    return root


def _replace(storage: Storage, old: Document, new: Document) -> None:
    """Delete the arrays and nothing else, under a root that says so and stops their writers."""
    names = sorted({*_array_names(old), *_array_names(new)})
    attrs = {"generator": GENERATOR, "format_version": FORMAT_VERSION, "complete": False}
    notice = to_bytes(group_document(attrs | {DELETING: names, "by": uuid.uuid4().hex}))

    def still_ours() -> None:
        if storage.read(DOCUMENT) != notice:
            raise StoreChangedError(f"another run is overwriting {storage}")

    storage.write(DOCUMENT, notice)
    # Only names from the listing are deleted, so no name in a document leads out of the store.
    for name in staged_at_top(storage) + [name for name in storage.names() if name in names]:
        still_ours()
        storage.delete(name)
    storage.write(DOCUMENT, to_bytes(new), still_ours)


def _array_names(root: Document) -> list[str]:
    attrs = root["attributes"]
    try:
        return attrs.get(DELETING) or Tiling.from_json(attrs["layout"]).names
    except (KeyError, TypeError, ValueError):
        return list(array_documents(root))
