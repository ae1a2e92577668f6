"""The labelled axes: activations and spectra."""

import json
import reprlib
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
import xarray as xr

from rfr_sweep.activations import Activation, resolve_activations
from rfr_sweep.activations.resolve import is_single, resolve_named
from rfr_sweep.activations.tables import as_data, as_typed, from_label, require_function
from rfr_sweep.errors import InputError
from rfr_sweep.spectrum import EXPONENTS, PowerLaws, Spectrum, standard_table
from rfr_sweep.tasks.inputs import Given, Variables, axis_values, read_inputs
from rfr_sweep.tasks.labelled import LabelledAxis
from rfr_sweep.variables import INPUTS, OUTPUTS, Variable

_OneSpectrum: TypeAlias = Spectrum | Mapping[str, Any]
SpectrumLike: TypeAlias = _OneSpectrum | Iterable[_OneSpectrum]


class Activations(LabelledAxis[Activation]):
    """A result carries each activation's name, μ₁ and μ★."""

    key = "activation"
    described_by: ClassVar = {
        "activation": ("name", INPUTS["activation"]),
        "activation_mu1": ("mu1", OUTPUTS["mu1"]),
        "activation_mu_star": ("mu_star", OUTPUTS["mu_star"]),
    }
    resolve = staticmethod(resolve_activations)
    as_data = staticmethod(as_data)
    from_description = staticmethod(from_label)
    typed = staticmethod(as_typed)

    def settings(self) -> dict[str, Any]:
        keys = ("name", "mu0", "mu1", "mu_star")
        return {
            "activations": [{key: getattr(a, key) for key in keys} for a in self],
            # They tell a function from the quadratic with its moments. As text: JSON has no ∞.
            "derivative_norms": [repr(a.derivative_norm2) for a in self],
        }

    def require_functions(self) -> None:
        """Refuse an activation that was a Python function, and of which only moments are left."""
        for activation in self:
            require_function(activation)


class Spectra(LabelledAxis[Spectrum | PowerLaws]):
    """A result carries each spectrum in full, as text beside its name.

    If a call sweeps `capacity` or `source`, every item is a PowerLaws, and those are inputs.
    """

    key = "spectrum"
    described_by: ClassVar = {
        "spectrum": ("name", INPUTS["spectrum"]),
        "spectrum_definition": ("definition", Variable("spectrum, as JSON", "Σ", r"$\Sigma$")),
    }
    inner_axes = EXPONENTS
    chosen_by: ClassVar = (key, *EXPONENTS)  # the inputs that decide a point's spectrum

    @staticmethod
    def resolve(value: Any) -> tuple[Spectrum | PowerLaws, ...]:
        return resolve_named("spectrum", value, _spectrum)

    @staticmethod
    def as_data(item: Spectrum | PowerLaws) -> dict[str, Any]:
        return {**json.loads(item.definition), "name": item.name}

    @staticmethod
    def from_description(name: str, definition: str) -> dict[str, Any] | PowerLaws:
        table = {**json.loads(definition), "name": name}
        is_whole = "eigenvalues" in table or table.keys() >= set(EXPONENTS)
        return table if is_whole else PowerLaws(name, definition)

    @classmethod
    def unpacked(cls, value: Any) -> dict[str, Any]:
        is_list = isinstance(value, list | tuple)
        split = [_without_axes(item) for item in (value if is_list else [value])]
        if not any(axes for _, axes in split):
            return {cls.key: value}
        items, (axes, *others) = zip(*split, strict=True)
        for other in others:
            _require_same_axes(axes, other)
        return {cls.key: list(items) if is_list else items[0], **axes}

    @classmethod
    def take(cls, given: Given) -> tuple[Self, Given]:
        spectra, given = super().take(given)
        axes = read_inputs(**{key: given[key] for key in EXPONENTS if key in given})
        spectra.steepest(axes.variables)  # which refuses a power law past the limits
        return spectra, given

    @classmethod
    def inner_inputs(cls, dataset: xr.Dataset) -> list[str]:
        definitions = np.ravel(dataset.coords.get("spectrum_definition", []))[:1]
        items = (cls.from_description("", str(text)) for text in definitions)
        return [axis for item in items if isinstance(item, PowerLaws) for axis in item.axes]

    @classmethod
    def restored(cls, dataset: xr.Dataset) -> dict[str, Any]:
        if lost := [name for name in cls.inner_inputs(dataset) if name not in dataset.coords]:
            raise InputError(f"it has lost its {lost[0]}")
        return super().restored(dataset)

    def settings(self) -> dict[str, Any]:
        return {"spectra": [{"name": each.name, "sha256": each.digest} for each in self]}

    @classmethod
    def identities(cls, coords: Variables, settings: Given) -> dict[str, xr.Variable]:
        """The exponents stand apart, since a power law is the same alone and on an axis of them."""
        definitions = coords["spectrum_definition"]
        tables = [json.loads(text) for text in definitions.values.flat]
        columns = {key: [table.pop(key, np.inf) for table in tables] for key in EXPONENTS}
        columns[cls.key] = list(map(json.dumps, tables))
        return {
            name: definitions.copy(data=np.reshape(column, definitions.shape))
            for name, column in columns.items()
        }

    def at(self, index: int, *exponents: float) -> Spectrum:
        """The spectrum of a point, from those of the inputs `chosen_by` that the call has."""
        item = self[index]
        return item.at(*exponents) if isinstance(item, PowerLaws) else item

    def steepest(self, inputs: Variables) -> list[Spectrum]:
        """Each item at its greatest capacity, where it has the fewest effective dimensions."""
        exponents = [float(inputs[name].max()) for name in EXPONENTS if name in inputs]
        return [self.at(index, *exponents) for index in range(len(self))]


def _spectrum(value: Any) -> Spectrum | PowerLaws:
    if isinstance(value, Spectrum | PowerLaws):
        return value
    if isinstance(value, Mapping):
        return Spectrum.from_table(value)
    raise InputError(
        f"spectrum holds {reprlib.repr(value)}, which is no spectrum. Give "
        "rfr_sweep.Spectrum(eigenvalues), or in a spec a table such as { eigenvalues = [16, 1] }."
    )


def _without_axes(item: Any) -> tuple[Any, dict[str, Any]]:
    """What is left of one spectrum's table, and the exponents that it gives as lists or ranges."""
    table = standard_table(item) if isinstance(item, Mapping) else {}
    axes = {
        key: table.pop(key)
        for key in EXPONENTS
        if isinstance(table.get(key), Mapping) or not is_single(table.get(key))
    }
    return PowerLaws.from_table(table) if axes else item, axes


def _require_same_axes(one: Given, other: Given) -> None:
    for key in {**one, **other}:
        values = (axis_values(key, axes[key]) for axes in (one, other))
        if key not in one or key not in other or not np.array_equal(*values):
            raise InputError(
                f"{key} is an axis of the whole call, so every spectrum of the list must be a "
                f"power law with the same values of {key}. Make a call for each of the others."
            )
