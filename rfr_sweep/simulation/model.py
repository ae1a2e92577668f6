"""One drawn model, trained and measured for any ridge."""

from collections.abc import Collection
from functools import cached_property
from math import sqrt

import numpy as np

from rfr_sweep.activations import Activation
from rfr_sweep.simulation.draws import FIRST_LAYERS, Draw, Sample, Stream
from rfr_sweep.simulation.features import FeatureMap, chunks
from rfr_sweep.simulation.ridge import Ridge
from rfr_sweep.variables import Floats

GRADIENT_PROBES = 2000


class FiniteModel:
    """f(x) = Σ aᵢ σ(⟨θᵢ, x⟩/√d), where a minimises (1/n) Σ (y − f)² + (Nλ/d) ‖a‖².

    The weights are linear in the labels, so each measure is a quadratic form in the sizes of the
    target's parts. One training therefore serves every F₁, F★ and τ.

    Arrays of weights have the axes (ridge, feature, part). NumPy multiplies such a stack one matrix
    at a time, so no bit of a ridge's result depends on which other ridges are asked for.
    """

    def __init__(self, draw: Draw, sample: Sample, activation: Activation, init: str) -> None:
        self._draw, self._sample = draw, sample
        self.features = FeatureMap(activation, FIRST_LAYERS[init](draw) / sqrt(draw.d))
        factors = self.features.low_rank_factors(sample.x_train)
        self._basis: Floats | None
        design, self._basis = factors or (self.features(sample.x_train), None)
        self._ridge = Ridge(design, sample.y_train)

    def measure(self, lams: Floats, names: Collection[str]) -> dict[str, Floats]:
        """For each named measure, the matrix of its quadratic form at each λ."""
        scale = self._draw.n_train * self._draw.width / self._draw.d
        fits = [self._ridge.fit(scale * lam) for lam in lams.tolist()]
        solutions, residuals = map(np.stack, zip(*fits, strict=True))
        weights = solutions if self._basis is None else self._basis @ solutions
        measures = {
            "test_error": lambda: self._test_error(weights),
            "sensitivity": lambda: _squares(self._mean_gradient(weights)),
            "train_error": lambda: _squares(residuals) / self._draw.n_train,
            "weight_norm": lambda: _squares(weights),
            "gradient_norm": lambda: self._gradient_norm(weights),
        }
        return {name: measures[name]() for name in names}

    def _test_error(self, weights: Floats) -> Floats:
        x, y = self._sample.x_test, self._sample.y_test
        errors = (self.features(x[rows]) @ weights - y[rows] for rows in chunks(len(x)))
        return np.asarray(sum(map(_squares, errors))) / len(x)

    def _mean_gradient(self, weights: Floats) -> Floats:
        return self.features.weights.T @ (self._mean_slopes[:, None] * weights)

    def _gradient_norm(self, weights: Floats) -> Floats:
        """The mean gradient's square, plus the spread around it.

        The spread is measured along one random direction for each point. That is unbiased, and
        d times cheaper than whole gradients.
        """
        x = self._sample.x_test
        points = x[self._draw.generator(Stream.PROBES).integers(len(x), size=GRADIENT_PROBES)]
        directions = self._draw.on_sphere(Stream.DIRECTIONS, GRADIENT_PROBES)
        total = _squares(self._mean_gradient(weights))
        for rows in chunks(GRADIENT_PROBES):
            deviations = self.features.slopes(points[rows], self._step) - self._mean_slopes
            along = directions[rows] @ self.features.weights.T
            total += _squares((deviations * along) @ weights) / GRADIENT_PROBES
        return total

    @cached_property
    def _step(self) -> float:
        return self.features.slope_step(self._sample.x_test)

    @cached_property
    def _mean_slopes(self) -> Floats:
        x = self._sample.x_test
        sums = (self.features.slopes(x[rows], self._step).sum(axis=0) for rows in chunks(len(x)))
        return np.asarray(sum(sums)) / len(x)


def _squares(stack: Floats) -> Floats:
    """The inner products of the columns of each matrix."""
    return stack.swapaxes(1, 2) @ stack
