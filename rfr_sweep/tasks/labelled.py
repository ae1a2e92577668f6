"""Inputs that are objects with names. Kernels see an index into the list of those objects."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Self, SupportsIndex, TypeVar

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from rfr_sweep.activations.resolve import is_single
from rfr_sweep.errors import InputError
from rfr_sweep.tasks.inputs import Given, Values, Variables
from rfr_sweep.tasks.task import Names, Part, Task, part_kinds
from rfr_sweep.variables import Variable

T = TypeVar("T")


@dataclass(frozen=True)
class LabelledAxis(Part, ABC, Generic[T]):
    """The objects that the input `key` indexes. Each has a `name`, which is its label."""

    items: tuple[T, ...]

    key: ClassVar[str]
    # The coordinates that describe the items in a result: the attribute that each holds, and what
    # that means. The first is `key`, with the names.
    described_by: ClassVar[Mapping[str, tuple[str, Variable]]]
    # The keys of an item's table that become numeric inputs of a call, if they have several values.
    inner_axes: ClassVar[Names] = ()

    @staticmethod
    @abstractmethod
    def resolve(value: Any) -> tuple[T, ...]:
        """The items of an argument that gives one or a list, with distinct names."""

    @staticmethod
    @abstractmethod
    def as_data(item: T, /) -> Any:
        """The item as JSON values, which `resolve` reads back."""

    @staticmethod
    @abstractmethod
    def from_description(*values: Any) -> Any:
        """What `resolve` takes for the item with these values of the coordinates `described_by`."""

    @staticmethod
    def typed(value: Any) -> Any:
        """The argument, from the ways in which a spec may spell it."""
        return value

    @classmethod
    def unpacked(cls, value: Any) -> dict[str, Any]:
        """The argument by its key, and beside it those of the `inner_axes` that it sweeps."""
        return {cls.key: value}

    @classmethod
    def inner_inputs(cls, dataset: xr.Dataset) -> list[str]:
        """Those of the `inner_axes` that the call of this result swept."""
        return []

    @classmethod
    def read(cls, value: Any) -> tuple[Self, Values]:
        """The axis and its index. A DataArray keeps its dimensions, and its repeats share one."""
        if not (isinstance(value, xr.DataArray) and value.ndim):
            items = cls.resolve(value)
            return cls(items), 0 if is_single(value) else range(len(items))
        entries = value.values.ravel().tolist()
        keys = [entry if isinstance(entry, str) else id(entry) for entry in entries]
        distinct = dict(zip(keys, entries, strict=True))
        position = {key: index for index, key in enumerate(distinct)}
        indices = np.reshape([position[key] for key in keys], value.shape)
        return cls(cls.resolve(list(distinct.values()))), value.copy(data=indices)

    @classmethod
    def take(cls, given: Given) -> tuple[Self, Given]:
        axis, index = cls.read(given[cls.key])
        return axis, {**given, cls.key: index}

    def __getitem__(self, index: SupportsIndex) -> T:
        return self.items[index]

    def __iter__(self) -> Iterator[T]:
        return iter(self.items)

    def __len__(self) -> int:
        return len(self.items)

    def column(self, attribute: str, index: Values) -> NDArray[Any]:
        """An attribute of the items that `index` picks, in its shape."""
        values = [getattr(item, attribute) for item in self.items]
        return np.array(values, object if isinstance(values[0], str) else float)[
            np.asarray(index), ...
        ]

    def coords(self, inputs: Variables) -> dict[str, xr.Variable]:
        index = inputs[self.key]
        return {
            name: xr.Variable(
                index.dims, self.column(attribute, index.values), meaning.attrs, fastpath=True
            )
            for name, (attribute, meaning) in self.described_by.items()
        }

    def recorded(self, inputs: Variables) -> dict[str, Any]:
        tables = [self.as_data(item) for item in self.items]
        return {self.key: tables if inputs[self.key].ndim else tables[0]}

    @classmethod
    def identities(cls, coords: Variables, settings: Given) -> dict[str, xr.Variable]:
        """By input, values that are equal in two sweeps just where their items are the same.

        The arguments are what this axis's `coords` and `settings` gave in one sweep. Each setting
        has an entry for each item. Labels alone would not do: two items may both be called "mine".
        """
        labels = coords[cls.key]  # which are distinct, and first occur in the order of the items
        index = pd.factorize(labels.values.ravel())[0].reshape(labels.shape)
        texts = [json.dumps(item) for item in zip(*settings.values(), strict=True)]
        return {cls.key: labels.copy(data=np.array(texts, object)[index, ...])}

    @classmethod
    def restored(cls, dataset: xr.Dataset) -> dict[str, Any]:
        if lost := [name for name in cls.described_by if name not in dataset.coords]:
            raise InputError(f"it has lost its {lost[0]}")
        coords = xr.broadcast(*(dataset[name].reset_coords(drop=True) for name in cls.described_by))
        rows = list(zip(*(coord.values.ravel().tolist() for coord in coords), strict=True))
        distinct = {row: cls.from_description(*row) for row in set(rows)}
        items = np.array([distinct[row] for row in rows], object).reshape(coords[0].shape)
        return {cls.key: xr.DataArray(items, dims=coords[0].dims)}


def labelled_axes(kind: type[Task]) -> dict[str, type[LabelledAxis[Any]]]:
    """The classes of a task's labelled axes, by the name of the input."""
    return {p.key: p for p in part_kinds(kind).values() if issubclass(p, LabelledAxis)}


def unpacked(kind: type[Task], given: Given) -> dict[str, Any]:
    """The arguments, and beside them the axes that stand inside one, as `capacity` may."""
    inner = (axis.unpacked(given[key]) for key, axis in labelled_axes(kind).items() if key in given)
    return {**given, **{key: value for table in inner for key, value in table.items()}}


def combinations(*keys: NDArray[Any]) -> tuple[list[tuple[Any, ...]], NDArray[np.intp]]:
    """Each combination of the keys that occurs, in ascending order, and which each point has."""
    arrays = np.broadcast_arrays(*keys)
    table = np.stack(arrays, axis=-1).reshape(-1, len(keys))
    if len(table) == 1:  # as in each of a search's many calls, which sorting would slow down
        return [tuple(array.item() for array in arrays)], np.zeros(arrays[0].shape, np.intp)
    _, first, which = np.unique(table, axis=0, return_index=True, return_inverse=True)
    columns = (array.flat[first].tolist() for array in arrays)
    return list(zip(*columns, strict=True)), which.reshape(arrays[0].shape)


def groups(
    keys: Iterable[NDArray[Any]], shape: tuple[int, ...]
) -> Iterator[tuple[tuple[Any, ...], NDArray[np.intp]]]:
    """Each combination of the keys that occurs in a box, with the flat indices of its points."""
    distinct, which = combinations(*keys)
    which = np.broadcast_to(which, shape).ravel()
    members = np.split(np.argsort(which, kind="stable"), np.cumsum(np.bincount(which))[:-1])
    return zip(distinct, members, strict=True)
