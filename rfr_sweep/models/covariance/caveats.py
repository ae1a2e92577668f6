"""Warnings of spectra with few dimensions. One that holds for many spectra is given once."""

from bisect import bisect_left

import numpy as np

from rfr_sweep.models.learnable import simulated_quadratic
from rfr_sweep.spectrum import Spectrum
from rfr_sweep.tasks.axes import Activations, Spectra
from rfr_sweep.tasks.inputs import Variables

LEAST_EFFECTIVE_DIMENSION = 100


def few_dimensions(spectra: Spectra, inputs: Variables, consequence: str) -> list[str]:
    """At the call's least `d`, or else at each spectrum's own size, where that is known."""
    d = int(inputs["d"].min()) if "d" in inputs else None

    def effective(spectrum: Spectrum) -> float:
        return spectrum.effective_dimension(size) if (size := d or spectrum.size) else np.inf

    def has_few(spectrum: Spectrum) -> bool:
        return effective(spectrum) < LEAST_EFFECTIVE_DIMENSION

    steepest = spectra.steepest(inputs)
    if not (few := list(filter(has_few, steepest))):
        return []
    worst = min(few, key=effective)
    extent = f" {len(few):,} of the {len(spectra):,} spectra are below it." * (len(few) > 1)
    if "capacity" in inputs:
        rest = [float(inputs["source"].max())] if "source" in inputs else []
        index, values = steepest.index(worst), np.unique(inputs["capacity"]).tolist()
        first = bisect_left(values, True, key=lambda c: has_few(spectra.at(index, c, *rest)))
        extent += f" For {spectra[index].name!r}, that holds from capacity = {values[first]:g} up."
    return [
        f"At d = {d or worst.size}, the spectrum {worst.name!r} has an effective dimension of "
        f"{effective(worst):.3g}. Below about {LEAST_EFFECTIVE_DIMENSION}, {consequence}.{extent}"
    ]


def empty_eigenspaces(spectra: Spectra, inputs: Variables) -> list[str]:
    d = int(inputs["d"].min())
    empty = [each for each in spectra.steepest(inputs) if not each.dimensions(d).all()]
    others = f" So it is in {len(empty):,} of the {len(spectra):,} spectra." * (len(empty) > 1)
    return [
        f"At d = {d}, an eigenspace of {first.name!r} has less than one dimension.{others}"
        for first in empty[:1]
    ]


def learned_quadratic(spectra: Spectra, inputs: Variables, activations: Activations) -> list[str]:
    """The fewer the effective dimensions, the sooner `simulate`'s F★ is learned."""
    share = min(each.effective_dimension(1) for each in spectra.steepest(inputs))
    return simulated_quadratic(inputs, activations, share)
