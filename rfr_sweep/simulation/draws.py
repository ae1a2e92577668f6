"""The random parts of a model: its first layer, and the synthetic data."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from math import sqrt
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rfr_sweep.activations.teacher import Teacher
from rfr_sweep.spectrum import Spectrum
from rfr_sweep.variables import Floats

SYNTHETIC_TEST_POINTS = 2000


class Stream(IntEnum):
    """Each part has a random stream of its own, so that its size does not shift the others."""

    FIRST_LAYER = 0
    TARGET = 1
    TRAINING_POINTS = 2
    NOISE = 3
    TEST_POINTS = 4
    PROBES = 5
    DIRECTIONS = 6


@dataclass(frozen=True)
class Draw:
    """All that decides a model's random parts. A larger N or n adds rows to a smaller one's."""

    seed: int
    repeat: int
    d: int
    width: int  # N
    n_train: int

    def generator(self, stream: Stream) -> Generator:
        key = (self.repeat, self.d, int(stream))
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=key))

    def on_sphere(self, stream: Stream, rows: int) -> Floats:
        return to_sphere(self.generator(stream).standard_normal((rows, self.d)))


class Sample(NamedTuple):
    """Points as rows. The labels have a column for each part of the target."""

    x_train: Floats
    y_train: Floats
    x_test: Floats
    y_test: Floats


def to_sphere(rows: Floats) -> Floats:
    """Each row at length √d, unless it is 0."""
    sizes = np.sqrt(np.mean(rows * rows, axis=1, keepdims=True))
    return rows / np.where(sizes > 0, sizes, 1)


def _sphere(draw: Draw) -> Floats:
    return draw.on_sphere(Stream.FIRST_LAYER, draw.width)


def _xavier(draw: Draw) -> Floats:
    bound = 1 / sqrt(draw.d)
    return draw.generator(Stream.FIRST_LAYER).uniform(-bound, bound, (draw.width, draw.d))


def _kaiming(draw: Draw) -> Floats:
    deviation = sqrt(2 / draw.width)
    return draw.generator(Stream.FIRST_LAYER).normal(0, deviation, (draw.width, draw.d))


FIRST_LAYERS: dict[str, Callable[[Draw], Floats]] = {
    "sphere": _sphere,
    "xavier": _xavier,
    "kaiming": _kaiming,
}


@dataclass(frozen=True)
class Synthetic:
    """Points on the sphere, with the target ⟨β, x⟩ + (F★/d)(xᵀGx − tr G) and normal noise.

    The target may have a further quadratic part, whose mean square is exactly F₂².
    """

    has_f2: bool = False

    def sample(self, draw: Draw) -> Sample:
        """The labels' columns are the parts that F₁, F★, τ and F₂ multiply."""
        target = draw.generator(Stream.TARGET)
        beta, form = target.standard_normal(draw.d), target.standard_normal((draw.d, draw.d))
        harmonics = [_unit_harmonic(target, draw.d)] if self.has_f2 else []

        def labels(x: Floats, noise: Floats) -> Floats:
            quadratic = (_quadratic_form(form, x) - np.trace(form)) / draw.d
            learnable = (_quadratic_form(harmonic, x) for harmonic in harmonics)
            return np.column_stack([x @ beta / np.linalg.norm(beta), quadratic, noise, *learnable])

        return _on_sphere(draw, labels)

    @property
    def n_test(self) -> int:
        return SYNTHETIC_TEST_POINTS


def taught_sample(teacher: Teacher, draw: Draw) -> Sample:
    """Points on the sphere. The labels' columns are the teacher's target, and the noise."""
    beta = draw.generator(Stream.TARGET).standard_normal(draw.d)

    def labels(x: Floats, noise: Floats) -> Floats:
        return np.column_stack([teacher.target(x @ beta / np.linalg.norm(beta), draw.d), noise])

    return _on_sphere(draw, labels)


def _on_sphere(draw: Draw, labels: Callable[[Floats, Floats], Floats]) -> Sample:
    """`labels` takes points and their noise. The test points have none."""
    x_train = draw.on_sphere(Stream.TRAINING_POINTS, draw.n_train)
    x_test = draw.on_sphere(Stream.TEST_POINTS, SYNTHETIC_TEST_POINTS)
    noise = draw.generator(Stream.NOISE).standard_normal(draw.n_train)
    return Sample(x_train, labels(x_train, noise), x_test, labels(x_test, np.zeros(len(x_test))))


def gaussian_sample(spectrum: Spectrum, draw: Draw) -> Sample:
    """Normal points with a diagonal covariance. The target has exactly the spectrum's signal."""
    space = np.repeat(np.arange(len(spectrum.signal)), spectrum.dimensions(draw.d))
    both = spectrum.eigenvalues[space], spectrum.test_eigenvalues[space]
    training, test = (variances / variances.mean() for variances in both)
    target = draw.generator(Stream.TARGET)
    beta, form = target.standard_normal(draw.d), target.standard_normal((draw.d, draw.d))
    powers = np.bincount(space, training * beta * beta)
    beta *= np.sqrt(spectrum.signal / np.where(powers > 0, powers, 1))[space]

    def examples(stream: Stream, variances: Floats, noise: Floats) -> tuple[Floats, Floats]:
        x = draw.generator(stream).standard_normal((len(noise), draw.d)) * np.sqrt(variances)
        quadratic = (_quadratic_form(form, x) - np.diag(form) @ variances) / draw.d
        return x, np.column_stack([x @ beta, quadratic, noise])

    noise = draw.generator(Stream.NOISE).standard_normal(draw.n_train)
    return Sample(
        *examples(Stream.TRAINING_POINTS, training, noise),
        *examples(Stream.TEST_POINTS, test, np.zeros(SYNTHETIC_TEST_POINTS)),
    )


def _quadratic_form(form: Floats, x: Floats) -> Floats:
    return np.sum((x @ form) * x, axis=1)


def _unit_harmonic(generator: Generator, d: int) -> Floats:
    """A symmetric A without trace, for which xᵀAx has the mean square 1 on the sphere."""
    form = generator.standard_normal((d, d))
    form += form.T
    form[np.diag_indices(d)] -= np.trace(form) / d
    return form * (sqrt((d + 2) / (2 * d)) / np.linalg.norm(form))
