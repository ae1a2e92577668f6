"""Gaussian inputs with any covariance spectrum, and a linear target."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import ClassVar, Self

import numpy as np

from rfr_sweep.activations import Activation
from rfr_sweep.errors import InputError
from rfr_sweep.kernels.infinite_data import keeping_the_ratio
from rfr_sweep.models.covariance.covariance import Covariance
from rfr_sweep.models.finite import Simulate
from rfr_sweep.models.isotropic.base import POINT
from rfr_sweep.models.isotropic.optimum import Optimize
from rfr_sweep.models.risks import (
    AT_BEST_RIDGE,
    TUNED_OUTPUTS,
    BlockRisks,
    Lists,
    untuned_outputs,
    without_ridge,
)
from rfr_sweep.simulation.draws import Draw, Sample, gaussian_sample
from rfr_sweep.spectrum import Spectrum
from rfr_sweep.tasks.axes import Spectra
from rfr_sweep.tasks.inputs import Given, Inputs, Variables
from rfr_sweep.tasks.labelled import combinations
from rfr_sweep.tasks.task import REQUIRED, History, Model, sharing
from rfr_sweep.theory.spectral.state import Blocks
from rfr_sweep.variables import CONVENTIONS, Arrays

LEAST_EFFECTIVE_DIMENSION = 100
_NOT_GAUSSIAN = ("f2", "data", "target", "test_fraction", "scale")

SPECTRUM = Model(
    "spectrum",
    "spectrum",
    CONVENTIONS
    | {
        "spectrum_convention": (
            "The inputs are Gaussian, with eigenvalues rescaled to mean 1. The test error is that "
            "of the test eigenvalues, and t is weighted by the signal. The limit d -> infinity is "
            f"unreliable where (tr C)^2 / tr C^2 is below about {LEAST_EFFECTIVE_DIMENSION}."
        )
    },
)


def _few_dimensions(spectrum: Spectrum, d: int | None, consequence: str) -> list[str]:
    if d is None or (effective := spectrum.effective_dimension(d)) >= LEAST_EFFECTIVE_DIMENSION:
        return []
    return [
        f"At d = {d}, the spectrum {spectrum.name!r} has an effective dimension of "
        f"{effective:.3g}. Below about {LEAST_EFFECTIVE_DIMENSION}, {consequence}."
    ]


@dataclass(frozen=True)
class EvaluateWithSpectrum(BlockRisks):
    spectra: Spectra

    model = SPECTRUM
    arguments: ClassVar[Given] = {"activation": REQUIRED, **POINT, "d": None, "spectrum": REQUIRED}

    @classmethod
    def read(cls, given: Given) -> tuple[Self, Inputs]:
        if given["d"] is None:
            return super().read({key: value for key, value in given.items() if key != "d"})
        task, inputs = super().read(given)
        task.activations.require_functions()
        return task, inputs

    def assess(self, inputs: Arrays, out: Arrays) -> None:
        with keeping_the_ratio(inputs, out) as finite:
            super().assess(finite, out)

    def lists(self, inputs: Arrays) -> Lists:
        keys = [inputs[name] for name in ("spectrum", "activation", "d") if name in inputs]
        distinct, which = combinations(*keys)
        return [self._blocks(*key) for key in distinct], which

    def caveats(self, inputs: Variables) -> list[str]:
        if not any(activation.mu_star for activation in self.activations):
            return []
        if "d" not in inputs:
            advice = "the limit d → ∞ is unreliable for a non-linear activation: give d"
            return [note for s in self.spectra for note in _few_dimensions(s, s.size, advice)]
        d, advice = int(inputs["d"].min()), "large errors can remain with pair blocks: use simulate"
        return [note for s in self.spectra for note in _few_dimensions(s, d, advice)] + [
            f"At d = {d}, an eigenspace of {s.name!r} has less than one dimension."
            for s in self.spectra
            if not s.dimensions(d).all()
        ]

    @cached_property
    def _covariances(self) -> list[Covariance]:
        return [Covariance(spectrum) for spectrum in self.spectra]

    @cached_property
    def _known(self) -> dict[tuple[int, int, int | None], Blocks]:
        return {}

    def _blocks(self, spectrum: int, activation: int, d: int | None = None) -> Blocks:
        if (key := (spectrum, activation, d)) not in self._known:
            self._known[key] = self._covariances[spectrum].blocks(self.activations[activation], d)
        return self._known[key]


@dataclass(frozen=True)
class TuneWithSpectrum(EvaluateWithSpectrum):
    name = "tune_ridge"
    arguments = without_ridge(EvaluateWithSpectrum.arguments)
    default_outputs = TUNED_OUTPUTS
    optional_outputs = untuned_outputs(EvaluateWithSpectrum)
    traits = AT_BEST_RIDGE


@dataclass(frozen=True)
class OptimizeWithSpectrum(Optimize):
    """It has the isotropic model's curves and phases."""

    spectra: Spectra

    model = SPECTRUM
    arguments: ClassVar[Given] = {**Optimize.arguments, "spectrum": REQUIRED}
    optional_outputs = ("linear_share",)
    devices = ("cpu",)
    history = History()

    def fill(self, inputs: Arrays, out: Arrays, device: str) -> None:
        from rfr_sweep.kernels.spectral.optimum import fill_optimum

        others = {name: array for name, array in inputs.items() if name != "spectrum"}
        fill_optimum(self._lists, inputs["spectrum"], self.variance.among(others), out)

    def caveats(self, inputs: Variables) -> list[str]:
        advice = (
            "the optimum of the limit d → ∞ is unreliable, and may lose to a linear activation. "
            "Check it with evaluate(..., d=...) or simulate"
        )
        return [note for s in self.spectra for note in _few_dimensions(s, s.size, advice)]

    def seconds_per_point(self, inputs: Variables) -> float:
        blocks = min(max(len(each.eigenvalues) for each in self.spectra), 128)
        return (1e-7 + 3e-6 / sharing(self, inputs)) * (1 + blocks / 8)

    @cached_property
    def _lists(self) -> list[Blocks]:
        return [Covariance(each).blocks(Activation(1, 0)) for each in self.spectra]


@dataclass(frozen=True)
class SimulateWithSpectrum(Simulate):
    spectra: Spectra

    model = SPECTRUM
    arguments: ClassVar[Given] = {
        **{k: v for k, v in Simulate.arguments.items() if k not in _NOT_GAUSSIAN},
        "spectrum": REQUIRED,
    }

    @classmethod
    def read(cls, given: Given) -> tuple[Self, Inputs]:
        spectra, given = Spectra.take(given)
        task, inputs = Simulate.read({**dict.fromkeys(_NOT_GAUSSIAN), **given})
        for spectrum, d in product(spectra, np.unique(inputs.variables["d"]).tolist()):
            if not spectrum.dimensions(d).all():
                raise InputError(
                    f"at d = {d}, some of the {len(spectrum.signal):,} eigenspaces of "
                    f"{spectrum.name!r} get no dimension: give a larger d"
                )
        return cls(**vars(task), spectra=spectra), inputs

    def sample(self, draw: Draw, spectrum: int) -> Sample:
        return gaussian_sample(self.spectra[spectrum], draw)
