"""Ridge regression for any number of penalties from one factorisation."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from rfr_sweep.variables import Floats

_WORST_GRAM_CONDITION = 1e8  # which leaves eight digits


class Fit(NamedTuple):
    weights: Floats
    residuals: Floats


class Ridge:
    """The minimisers of ‖targets − features a‖² + penalty ‖a‖², one for each column of targets.

    The Gram matrix on the smaller side is five times faster than the SVD, but it squares the
    condition number. The SVD serves the penalties that are too small to make up for that.
    """

    def __init__(self, features: Floats, targets: Floats) -> None:
        self._features, self._targets = features, targets
        self._is_wide = features.shape[1] >= features.shape[0]

    def fit(self, penalty: float) -> Fit:
        """At penalty 0, the least-squares solution of least norm."""
        values, vectors, projections = self._gram_spectrum
        if not values[0] + penalty > values[-1] / _WORST_GRAM_CONDITION:
            singular, right, projections = self._svd
            return self._fit_of(right.T @ (projections / (singular + penalty / singular)[:, None]))
        solution = vectors @ (projections / (values + penalty)[:, None])
        if self._is_wide:  # the fit may be nearly exact, and subtracting would leave only its error
            return Fit(self._features.T @ solution, penalty * solution)
        return self._fit_of(solution)

    def _fit_of(self, weights: Floats) -> Fit:
        return Fit(weights, self._targets - self._features @ weights)

    @cached_property
    def _gram_spectrum(self) -> tuple[Floats, Floats, Floats]:
        z, y = self._features, self._targets
        values, vectors = np.linalg.eigh(z @ z.T if self._is_wide else z.T @ z)
        return values, vectors, vectors.T @ (y if self._is_wide else z.T @ y)

    @cached_property
    def _svd(self) -> tuple[Floats, Floats, Floats]:
        """Without the directions that are only rounding, as in a rank-deficient matrix."""
        left, singular, right = np.linalg.svd(self._features, full_matrices=False)
        rounding = singular[0] * max(self._features.shape) * np.finfo(float).eps
        rank = np.count_nonzero(singular > rounding)
        return singular[:rank], right[:rank], left[:, :rank].T @ self._targets
