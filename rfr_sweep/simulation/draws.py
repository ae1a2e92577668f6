"""The random parts of a model: its first layer, and the synthetic data."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from math import sqrt
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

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


class Synthetic:
    """Points on the sphere, with the target ⟨β, x⟩ + (F★/d)(xᵀGx − tr G) and normal noise."""

    def sample(self, draw: Draw) -> Sample:
        """The labels' columns are the parts that F₁, F★ and τ multiply."""
        target = draw.generator(Stream.TARGET)
        beta, form = target.standard_normal(draw.d), target.standard_normal((draw.d, draw.d))

        def labels(x: Floats, noise: Floats) -> Floats:
            quadratic = (np.sum((x @ form) * x, axis=1) - np.trace(form)) / draw.d
            return np.column_stack([x @ beta / np.linalg.norm(beta), quadratic, noise])

        x_train = draw.on_sphere(Stream.TRAINING_POINTS, draw.n_train)
        x_test = draw.on_sphere(Stream.TEST_POINTS, self.n_test)
        noise = draw.generator(Stream.NOISE).standard_normal(draw.n_train)
        return Sample(
            x_train, labels(x_train, noise), x_test, labels(x_test, np.zeros(self.n_test))
        )

    @property
    def n_test(self) -> int:
        return SYNTHETIC_TEST_POINTS
