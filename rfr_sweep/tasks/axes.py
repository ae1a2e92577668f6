"""The labelled axes: activations and spectra."""

import json
import reprlib
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, TypeAlias

from rfr_sweep.activations import Activation, resolve_activations
from rfr_sweep.activations.resolve import resolve_named
from rfr_sweep.activations.tables import as_data, as_typed, from_label, require_function
from rfr_sweep.errors import InputError
from rfr_sweep.spectrum import Spectrum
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


class Spectra(LabelledAxis[Spectrum]):
    """A result carries each spectrum in full, as text beside its name."""

    key = "spectrum"
    described_by: ClassVar = {
        "spectrum": ("name", INPUTS["spectrum"]),
        "spectrum_definition": ("definition", Variable("spectrum, as JSON", "Σ", r"$\Sigma$")),
    }

    @staticmethod
    def resolve(value: Any) -> tuple[Spectrum, ...]:
        return resolve_named("spectrum", value, _spectrum)

    @staticmethod
    def as_data(item: Spectrum) -> dict[str, Any]:
        return Spectra.from_description(item.name, item.definition)

    @staticmethod
    def from_description(name: str, definition: str) -> dict[str, Any]:
        return {**json.loads(definition), "name": name}

    def settings(self) -> dict[str, Any]:
        return {"spectra": [{"name": each.name, "sha256": each.digest} for each in self]}


def _spectrum(value: Any) -> Spectrum:
    if isinstance(value, Spectrum):
        return value
    if isinstance(value, Mapping):
        return Spectrum.from_table(value)
    raise InputError(
        f"spectrum holds {reprlib.repr(value)}, which is no spectrum. Give "
        "rfr_sweep.Spectrum(eigenvalues), or in a spec a table such as { eigenvalues = [16, 1] }."
    )
