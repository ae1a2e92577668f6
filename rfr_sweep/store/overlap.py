"""The points that an earlier store has in common with a new sweep, and where it keeps them.

Two points are the same if every input has the same value, and nothing else that decides their bits
differs between the sweeps. Only the earlier store's root and coordinates are read here.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import prod
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from rfr_sweep.api.plan import Region
from rfr_sweep.spec.reading import Spec
from rfr_sweep.store.damage import read_coordinate
from rfr_sweep.store.manifest import differences, make_manifest, versions_in
from rfr_sweep.store.metadata import Document
from rfr_sweep.store.shards import DamagedError
from rfr_sweep.store.store import Store, documents_of
from rfr_sweep.store.tiling import StoredArray
from rfr_sweep.tasks.labelled import LabelledAxis
from rfr_sweep.text import counted
from rfr_sweep.variables import INPUTS

ABSENT = -1  # in place of an index, for a value that the old store lacks

_Inputs = dict[str, xr.Variable]


class NoOverlapError(Exception):
    """No point of the old store is one of the new sweep's. The message says why."""


@dataclass(frozen=True)
class Link:
    """Where the values of one input lie in the old lattice, or of several that share a dimension.

    An input has one axis in each lattice as a rule, and none where it is a scalar.
    """

    new_axes: tuple[int, ...]
    old_axes: tuple[int, ...]
    is_held: NDArray[np.bool_]  # with a dimension for each of `new_axes`
    places: NDArray[np.intp]  # the same, and a last one with the index along each of `old_axes`

    def part(self, region: Region) -> "Link":
        cut: Any = (*(region[axis] for axis in self.new_axes), ...)
        return replace(self, is_held=self.is_held[cut], places=self.places[cut])


@dataclass(frozen=True)
class Overlap:
    """The old lattice holds a point if every link holds its value. Its shards may be missing."""

    store: Store
    writers: tuple[str, set[int]]  # the devices and the results versions that had written to it
    arrays: tuple[StoredArray, ...]  # those that the new sweep has too
    links: tuple[Link, ...]

    @classmethod
    def of(cls, store: Store, spec: Spec) -> "Overlap":
        """Raises NoOverlapError if there is nothing to copy."""
        root, plan = store.root(), spec.plan
        old = json.loads(root["attributes"]["manifest"])
        new = json.loads(make_manifest(plan, spec.dtype))
        labelled = [part for part in vars(plan.task).values() if isinstance(part, LabelledAxis)]
        _require_same_problem(old, new, labelled, spec)
        _require_same_writers(root["attributes"], spec)
        arrays = _usable_arrays(store, spec)
        described = [name for axis in labelled for name in axis.coords(plan.inputs.variables)]
        coords, old_dims = _stored_coords(store, root, [*old["axes"], *described])
        items = [
            (axis, [key for key in axis.settings() if key in old["settings"]]) for axis in labelled
        ]
        ours, theirs = _inputs(new, plan.coords, items), _inputs(old, coords, items)
        links = (
            _link(names, ours, theirs, list(plan.sizes), old_dims) for names in _tied(ours, theirs)
        )
        return cls(store, _writers(root["attributes"]), arrays, tuple(links))

    def part(self, region: Region) -> "Overlap":
        """The overlap with a box of the new lattice."""
        return replace(self, links=tuple(link.part(region) for link in self.links))

    @property
    def points(self) -> int:
        return prod(int(link.is_held.sum()) for link in self.links)

    @property
    def is_rounded(self) -> bool:
        """If so, to the digits that the new sweep keeps."""
        return any(array.digits for array in self.arrays)

    def points_done(self) -> int:
        """Of those points, the ones whose shards exist. This lists the old store."""
        tiling = self.store.tiling
        lacking = np.any([self.store.lacking(array) for array in self.arrays], axis=0)
        points = (~lacking).reshape(tiling.grid).astype(np.int64)
        for link in self.links:
            by_tile = np.zeros([tiling.grid[axis] for axis in link.old_axes], np.int64)
            tiles = link.places[link.is_held] // [tiling.tile[axis] for axis in link.old_axes]
            np.add.at(by_tile, tuple(tiles.T), 1 if link.old_axes else len(tiles))
            points = points * spread(by_tile, link.old_axes, points.ndim)
        return int(points.sum())

    def is_unchanged(self) -> bool:
        """Whether what was read up to now is still of the store that was compared."""
        return _writers(self.store.root()["attributes"]) == self.writers


def spread(array: NDArray[Any], axes: tuple[int, ...], rank: int) -> NDArray[Any]:
    """`array`, whose dimensions are these ascending `axes` of a lattice, ready to broadcast."""
    return np.expand_dims(array, [axis for axis in range(rank) if axis not in axes])


def _require_same_problem(
    old: Document, new: Document, labelled: list[LabelledAxis[Any]], spec: Spec
) -> None:
    of_items = {key for axis in labelled for key in axis.settings()}
    inner = {name for axis in labelled for name in axis.inner_axes}

    def problem(manifest: Document) -> str:
        scalars, sizes = _scalar_inputs(manifest), manifest["own_sizes"]
        settings = manifest["settings"].items()
        facts = {key: manifest[key] for key in ("task", "model") if key in manifest} | {
            "inputs": [name for name in INPUTS if name in {*manifest["axes"], *scalars} - inner],
            "settings": {k: v for k, v in settings if k not in of_items and k not in scalars},
            "own_sizes": {k: sizes[k] for k in new["own_sizes"] if k in old["own_sizes"]},
            "results_version": None,
        }
        return json.dumps(facts)

    if lines := differences(problem(old), problem(new), spec.plan.task):
        raise NoOverlapError(f"it holds another problem ({lines[0]})")


def _scalar_inputs(manifest: Document) -> _Inputs:
    """Some inputs are a setting while they have one value, and an axis when they have more."""
    return {
        name: xr.Variable((), np.array(value, float), fastpath=True)
        for name, value in manifest["settings"].items()
        if name in INPUTS and isinstance(value, int | float)
    }


def _writers(attrs: Mapping[str, Any]) -> tuple[str, set[int]]:
    return attrs["device"], versions_in(attrs)


def _require_same_writers(attrs: Mapping[str, Any], spec: Spec) -> None:
    (device, versions), ours = _writers(attrs), spec.plan.task.history.version
    if versions != {ours}:
        raise NoOverlapError(
            f"it has results_version {' and '.join(map(str, sorted(versions)))}, whose bits "
            f"differ from those of this rfr-sweep's {ours}"
        )
    if device != spec.plan.device:
        raise NoOverlapError(
            f"it was computed on the device {device}, whose last digits differ from those of "
            f"{spec.plan.device}"
        )


def _usable_arrays(store: Store, spec: Spec) -> tuple[StoredArray, ...]:
    """The old arrays of the new outputs, if their values round to just what a fresh run stores."""
    arrays = {array.name: array for array in store.tiling.arrays}
    if lacks := [name for name in spec.plan.outputs if name not in arrays]:
        raise NoOverlapError(f"it lacks {', '.join(lacks)}, so every point must be solved again")
    for array in (arrays[name] for name in spec.plan.outputs):
        kept = array.dtype, array.digits
        is_exact = np.dtype(array.dtype).kind != "f" or kept == ("float64", None)
        if not is_exact and kept != (spec.dtype, spec.digits):
            raise NoOverlapError(
                f"its floats are rounded to {_precision(*kept)}, and this run stores "
                f"{_precision(spec.dtype, spec.digits)}. Lost digits do not come back, and "
                "rounding twice can differ from rounding once"
            )
    return tuple(arrays[name] for name in spec.plan.outputs)


def _precision(dtype: str, digits: int | None) -> str:
    return f"{counted(digits, 'digit')} in {dtype}" if digits else dtype


def _stored_coords(store: Store, root: Document, names: list[str]) -> tuple[_Inputs, list[str]]:
    """These coordinates of the store, and the dimensions of its lattice."""
    nodes, coords = documents_of(store.storage, root, store.tiling.names), {}
    try:
        for name in names:
            values = read_coordinate(store, root, name, nodes[name])
            coords[name] = xr.Variable(_dims(nodes[name]), values, fastpath=True)
        dims = _dims(nodes[name := store.tiling.arrays[0].name])
    except (DamagedError, KeyError):
        raise NoOverlapError(
            f"its {name} is lost or damaged. The `rfr-sweep run` that made it mends that"
        ) from None
    return coords, dims[: len(store.tiling.shape)]


def _dims(node: Document) -> list[str]:
    return node.get("dimension_names") or []


def _inputs(
    manifest: Document, coords: _Inputs, labelled: list[tuple[LabelledAxis[Any], list[str]]]
) -> _Inputs:
    """The values that name a sweep's points. Each labelled axis comes with its settings' keys."""
    inputs = {name: coords[name] for name in manifest["axes"]} | _scalar_inputs(manifest)
    for axis, keys in labelled:
        identities = axis.identities(coords, {key: manifest["settings"][key] for key in keys})
        inputs = identities | inputs | {axis.key: identities[axis.key]}
    return inputs


def _tied(ours: _Inputs, theirs: _Inputs) -> list[list[str]]:
    """The inputs in groups, such that those of one dimension in either lattice are together."""
    groups: list[tuple[list[str], set[Any]]] = []
    for name in ours:
        names, dims = [name], {*ours[name].dims, *theirs[name].dims}
        for group in [group for group in groups if group[1] & dims]:
            groups.remove(group)
            names, dims = group[0] + names, group[1] | dims
        groups.append((names, dims))
    return [names for names, _ in groups]


def _link(
    names: list[str], ours: _Inputs, theirs: _Inputs, new_dims: list[str], old_dims: list[str]
) -> Link:
    new_axes, new_shape, new_rows = _rows([ours[name] for name in names], new_dims)
    old_axes, old_shape, old_rows = _rows([theirs[name] for name in names], old_dims)
    known, firsts = np.unique(old_rows, return_index=True)
    nearest = known.searchsorted(new_rows).clip(max=len(known) - 1)
    if not (is_held := known[nearest] == new_rows).any():
        raise NoOverlapError(f"it has none of this sweep's values of {' and '.join(names)}")
    every_place = np.indices(old_shape).reshape(len(old_shape), len(old_rows)).T
    places = np.where(is_held[:, None], every_place[firsts[nearest]], ABSENT)
    return Link(
        new_axes, old_axes, is_held.reshape(new_shape), places.reshape(*new_shape, len(old_axes))
    )


def _rows(
    variables: list[xr.Variable], lattice: list[str]
) -> tuple[tuple[int, ...], tuple[int, ...], NDArray[Any]]:
    """The axes that the variables span, their lengths, and the values at each place, in C order."""
    found = {dim: size for variable in variables for dim, size in variable.sizes.items()}
    sizes = {dim: found[dim] for dim in lattice if dim in found}
    columns = [variable.set_dims(sizes).values.ravel() for variable in variables]
    rows = np.fromiter(zip(*columns, strict=True), object) if columns[1:] else columns[0]
    return tuple(map(lattice.index, sizes)), tuple(sizes.values()), rows
