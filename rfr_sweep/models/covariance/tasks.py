"""Gaussian inputs with any covariance spectrum, and a linear target."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, ClassVar, Self

import numpy as np

from rfr_sweep.activations import Activation
from rfr_sweep.errors import InputError
from rfr_sweep.kernels.infinite_data import keeping_the_ratio
from rfr_sweep.models.covariance.caveats import (
    LEAST_EFFECTIVE_DIMENSION,
    empty_eigenspaces,
    few_dimensions,
    learned_quadratic,
)
from rfr_sweep.models.covariance.covariance import Covariances, seconds_to_build
from rfr_sweep.models.finite import Simulate
from rfr_sweep.models.given_data import DATA_OPTIONS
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
from rfr_sweep.tasks.axes import Spectra
from rfr_sweep.tasks.inputs import Given, Inputs, Variables
from rfr_sweep.tasks.task import REQUIRED, History, Model, sharing
from rfr_sweep.variables import CONVENTIONS, Arrays

_NOT_GAUSSIAN = ("f2", "data", "test_fraction", *DATA_OPTIONS)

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


@dataclass(frozen=True)
class EvaluateWithSpectrum(BlockRisks):
    spectra: Spectra

    model = SPECTRUM
    arguments: ClassVar[Given] = {"activation": REQUIRED, **POINT, "d": None, "spectrum": REQUIRED}
    separate_axes = Spectra.chosen_by

    @classmethod
    def read(cls, given: Given) -> tuple[Self, Inputs]:
        task, inputs = super().read({k: v for k, v in given.items() if k != "d" or v is not None})
        if "d" in inputs.variables:
            task.activations.require_functions()
        return task, inputs

    def assess(self, inputs: Arrays, out: Arrays) -> None:
        with keeping_the_ratio(inputs, out) as finite:
            super().assess(finite, out)

    def lists(self, inputs: Arrays) -> Lists:
        return self._covariances.lists(inputs)

    def caveats(self, inputs: Variables) -> list[str]:
        if not any(activation.mu_star for activation in self.activations):
            return []
        if "d" not in inputs:
            advice = "the limit d → ∞ is unreliable for a non-linear activation: give d"
            return few_dimensions(self.spectra, inputs, advice)
        advice = "large errors can remain with pair blocks: use simulate"
        return [
            *few_dimensions(self.spectra, inputs, advice),
            *empty_eigenspaces(self.spectra, inputs),
            *learned_quadratic(self.spectra, inputs, self.activations),
        ]

    def seconds_per_point(self, inputs: Variables) -> float:
        return super().seconds_per_point(inputs) + seconds_to_build(self.spectra, inputs)

    @cached_property
    def _covariances(self) -> Covariances:
        return Covariances(self.spectra, self.activations.items)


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
    separate_axes = Spectra.chosen_by
    history = History()

    def fill(self, inputs: Arrays, out: Arrays, device: str) -> None:
        from rfr_sweep.kernels.spectral.optimum import fill_optimum

        others = {name: array for name, array in inputs.items() if name not in Spectra.chosen_by}
        lists, which = self._covariances.lists(inputs)
        fill_optimum(lists, which, self.variance.among(others), out, self.method_for(inputs))

    def caveats(self, inputs: Variables) -> list[str]:
        advice = (
            "the optimum of the limit d → ∞ is unreliable, and may lose to a linear activation. "
            "Check it with evaluate(..., d=...) or simulate"
        )
        return few_dimensions(self.spectra, inputs, advice)

    def seconds_per_point(self, inputs: Variables) -> float:
        blocks = min(max(each.eigenspaces for each in self.spectra), 128)
        solving = (1e-7 + 3e-6 / sharing(self, inputs)) * (1 + blocks / 8)
        return solving + seconds_to_build(self.spectra, inputs)

    @cached_property
    def _covariances(self) -> Covariances:
        return Covariances(self.spectra, [Activation(1, 0)])


@dataclass(frozen=True)
class SimulateWithSpectrum(Simulate):
    spectra: Spectra

    model = SPECTRUM
    arguments: ClassVar[Given] = {
        **{k: v for k, v in Simulate.arguments.items() if k not in _NOT_GAUSSIAN},
        "spectrum": REQUIRED,
    }
    sampled_by = Spectra.chosen_by

    @classmethod
    def read(cls, given: Given) -> tuple[Self, Inputs]:
        spectra, given = Spectra.take(given)
        task, inputs = Simulate.read({**dict.fromkeys(_NOT_GAUSSIAN), **given})
        sizes = np.unique(inputs.variables["d"]).tolist()
        for spectrum, d in product(spectra.steepest(inputs.variables), sizes):
            if not spectrum.dimensions(d).all():
                raise InputError(
                    f"at d = {d}, some of the {len(spectrum.signal):,} eigenspaces of "
                    f"{spectrum.name!r} get no dimension: give a larger d"
                )
        return cls(**vars(task), spectra=spectra), inputs

    def caveats(self, inputs: Variables) -> list[str]:
        return learned_quadratic(self.spectra, inputs, self.activations)

    def sample(self, draw: Draw, *chosen: Any) -> Sample:
        return gaussian_sample(self.spectra.at(*chosen), draw)
