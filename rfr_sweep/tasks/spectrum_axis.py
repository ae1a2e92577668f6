"""The `spectrum` input. A result carries each spectrum in full, as text beside its name."""

import json
import reprlib
from collections.abc import Iterable, Mapping, Set
from copy import copy
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from rfr_sweep.activations.resolve import is_single
from rfr_sweep.errors import InputError
from rfr_sweep.spectrum import Spectrum
from rfr_sweep.tasks.inputs import Values
from rfr_sweep.tasks.labelled import from_coords, labels_of, read_labelled
from rfr_sweep.tasks.task import Task, Variables
from rfr_sweep.text import unused_name
from rfr_sweep.variables import INPUTS

_One: TypeAlias = Spectrum | Mapping[str, Any]
SpectrumLike: TypeAlias = _One | Iterable[_One]

_DEFINITION = "spectrum_definition"


def read_spectra(value: SpectrumLike) -> tuple[tuple[Spectrum, ...], Values]:
    """The spectra, and the `spectrum` input that indexes them."""
    return read_labelled(value, _resolve)


def _resolve(value: Any) -> tuple[Spectrum, ...]:
    """A name that is taken gets a number, so that each can be selected by its label."""
    if isinstance(value, Set):
        raise InputError("spectrum is a set, which has no order: give a list")
    found: dict[str, Spectrum] = {}
    for spectrum in map(copy, map(_resolve_one, [value] if is_single(value) else value)):
        spectrum.name = unused_name(spectrum.name, found)
        found[spectrum.name] = spectrum
    if not found:
        raise InputError("spectrum is empty: give at least one")
    return tuple(found.values())


def _resolve_one(value: Any) -> Spectrum:
    value = np.asarray(value).item() if getattr(value, "ndim", None) == 0 else value
    if isinstance(value, Spectrum):
        return value
    if isinstance(value, Mapping):
        return Spectrum.from_table(value)
    raise InputError(
        f"spectrum holds {reprlib.repr(value)}, which is no spectrum. Give "
        "rfr_sweep.Spectrum(eigenvalues), or in a spec a table such as { eigenvalues = [16, 1] }."
    )


def _table(name: str, definition: str) -> dict[str, Any]:
    return {**json.loads(definition), "name": name}


@dataclass(frozen=True)
class SpectrumTask(Task):
    """A task whose `spectrum` input indexes `spectra`. It goes first among a task's bases."""

    spectra: tuple[Spectrum, ...]

    @classmethod
    def typed(cls, key: str, value: Any) -> Any:
        return value if key == "spectrum" else super().typed(key, value)

    @classmethod
    def labels(cls, key: str, value: Any) -> NDArray[Any]:
        return labels_of(*read_spectra(value)) if key == "spectrum" else super().labels(key, value)

    @classmethod
    def restored(cls, dataset: xr.Dataset) -> dict[str, Any]:
        tables = from_coords(dataset, ("spectrum", _DEFINITION), _table)
        return super().restored(dataset) | {"spectrum": tables}

    def settings(self) -> dict[str, Any]:
        digests = [{"name": each.name, "sha256": each.digest} for each in self.spectra]
        return super().settings() | {"spectra": digests}

    def recorded(self, inputs: Variables) -> dict[str, Any]:
        tables = [_table(each.name, each.definition) for each in self.spectra]
        spectrum = tables if inputs["spectrum"].ndim else tables[0]
        return super().recorded(inputs) | {"spectrum": spectrum}

    def coords(self, inputs: Variables) -> dict[str, xr.Variable]:
        index = inputs["spectrum"]
        texts = np.array([(each.name, each.definition) for each in self.spectra], object)
        names, definitions = (column[index.values, ...] for column in texts.T)
        return super().coords(inputs) | {
            "spectrum": xr.Variable(index.dims, names, INPUTS["spectrum"].attrs),
            _DEFINITION: xr.Variable(index.dims, definitions, {"long_name": "spectrum, as JSON"}),
        }
