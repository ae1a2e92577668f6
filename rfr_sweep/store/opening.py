"""Opening results to look at them: a store, with what it lacks, or whatever xarray has saved."""

import warnings
from dataclasses import dataclass, field

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from rfr_sweep.errors import InputError, RunError
from rfr_sweep.store.damage import coordinate_faults
from rfr_sweep.store.files import Storage
from rfr_sweep.store.folder import Folder
from rfr_sweep.store.slicing import read_directly
from rfr_sweep.store.store import LayoutError, Store, UnknownRootError, open_lazily
from rfr_sweep.store.tiling import Shape
from rfr_sweep.text import counted
from rfr_sweep.variables import INPUTS


@dataclass(frozen=True)
class Results:
    dataset: xr.Dataset  # whose attribute `complete` follows the files
    tile: Shape = ()
    gaps: dict[str, NDArray[np.bool_]] = field(default_factory=dict)  # tiles, by output
    notes: tuple[str, ...] = ()


def open_results(storage: Storage) -> Results:
    try:
        store = Store.find(storage)
    except (LayoutError, UnknownRootError) as refusal:
        return Results(_saved_by_xarray(storage, refusal))
    try:
        return _checked(store)
    except OSError as error:
        raise RunError(f"cannot read {storage}: {error}") from error


def _checked(store: Store) -> Results:
    tiling, root = store.tiling, store.root()
    if faults := [f"{key}: {why}" for key, why in coordinate_faults(store, root)]:
        raise RunError(
            f"{store.storage} has a lost or damaged coordinate ({'; '.join(faults)}). "
            "`rfr-sweep status STORE --verify` finds all such files, and a new run restores them."
        )
    dataset = open_lazily(store.storage, root)
    if isinstance(store.storage, Folder):
        dataset = read_directly(dataset, store.storage.path, tiling, root)
    gaps = {array.name: store.lacking(array).reshape(tiling.grid) for array in tiling.arrays}
    lacks = [f"{counted(int(gap.sum()), 'shard')} of {n}" for n, gap in gaps.items() if gap.any()]
    if not lacks:
        return Results(dataset)
    note = (
        f"The store is marked complete, but lacks {', '.join(lacks)}. Was it copied whole? "
        "`rfr-sweep status STORE` lists the files, and a new run computes them."
    )
    notes = (note,) if dataset.attrs.get("complete") else ()
    return Results(dataset.assign_attrs(complete=False), tiling.tile, gaps, notes)


def _saved_by_xarray(storage: Storage, refusal: InputError) -> xr.Dataset:
    try:
        dataset = _open(storage)
    except Exception:  # each format and codec has errors of its own
        raise refusal from None
    if "task" not in dataset.attrs:
        raise refusal
    for name in INPUTS.keys() & dataset.coords.keys():
        if dataset[name].isnull().any():
            raise RunError(f"{storage} has lost the values of its coordinate {name}")
    return dataset


def _open(storage: Storage) -> xr.Dataset:
    if isinstance(storage, Folder) and storage.path.is_file():
        return xr.open_dataset(storage.path)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of metadata that is not consolidated
        return xr.open_zarr(**storage.for_xarray(), chunks=None)
