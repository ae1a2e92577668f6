"""The labelled axis of teachers. A result carries the powers of each at each of its d."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
import xarray as xr

from rfr_sweep.activations.resolve import resolve_named
from rfr_sweep.activations.teacher import Teacher, as_typed, from_definitions, read_teacher
from rfr_sweep.errors import InputError
from rfr_sweep.tasks.inputs import Given, Variables, read_inputs
from rfr_sweep.tasks.labelled import LabelledAxis, combinations
from rfr_sweep.variables import DIMENSIONS, INPUTS, Variable

_DEFINITION = "teacher_definition"
_MEANING = Variable("teacher's powers and their remainder, as JSON", "g", "$g$")


class Teachers(LabelledAxis[Teacher]):
    key = "teacher"
    described_by: ClassVar = {"teacher": ("name", INPUTS["teacher"])}
    typed = staticmethod(as_typed)
    from_description = staticmethod(from_definitions)

    @staticmethod
    def resolve(value: Any) -> tuple[Teacher, ...]:
        return resolve_named("teacher", value, read_teacher)

    @staticmethod
    def as_data(item: Teacher) -> Any:
        return item.data

    @classmethod
    def take(cls, given: Given) -> tuple[Self, Given]:
        """Each function is measured here, so that all boxes and workers have the same powers."""
        axis, given = super().take(given)
        sizes = np.unique(read_inputs({"d": DIMENSIONS}, d=given["d"]).variables["d"]).tolist()
        return cls(tuple(teacher.measured_at(sizes) for teacher in axis)), given

    def coords(self, inputs: Variables) -> dict[str, xr.Variable]:
        sizes = dict(inputs[self.key].sizes) | dict(inputs["d"].sizes)
        pairs, which = combinations(*(inputs[k].set_dims(sizes).values for k in (self.key, "d")))
        texts = np.array([self[index].definition(d) for index, d in pairs], object)
        definition = xr.Variable(tuple(sizes), texts[which, ...], _MEANING.attrs, fastpath=True)
        return super().coords(inputs) | {_DEFINITION: definition}

    def settings(self) -> dict[str, Any]:
        return {"teachers": [{"name": each.name, "sha256": _digest(each.data)} for each in self]}

    @classmethod
    def identities(cls, coords: Variables, settings: Given) -> dict[str, xr.Variable]:
        """At each d apart: a Python function's settings are its powers at all of a sweep's d."""
        return {cls.key: coords[cls.key] + coords[_DEFINITION]}

    @classmethod
    def restored(cls, dataset: xr.Dataset) -> dict[str, Any]:
        if lost := [name for name in (cls.key, _DEFINITION) if name not in dataset.coords]:
            raise InputError(f"it has lost its {lost[0]}")
        labels = dataset[cls.key].reset_coords(drop=True)
        both = xr.broadcast(labels, dataset[_DEFINITION].reset_coords(drop=True))
        texts = defaultdict(set)
        for name, text in zip(*(array.values.ravel().tolist() for array in both), strict=True):
            texts[name].add(text)
        teachers = {name: cls.from_description(name, texts[name]) for name in texts}
        items = np.array([teachers[name] for name in labels.values.ravel().tolist()], object)
        return {cls.key: xr.DataArray(items.reshape(labels.shape), dims=labels.dims)}


def _digest(data: str | Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(data).encode()).hexdigest()
