"""The first layer: x ↦ σ(Θx/√d), and its slopes."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import isinf, sqrt

import numpy as np

from rfr_sweep.activations import Activation
from rfr_sweep.errors import InputError
from rfr_sweep.variables import Floats

CHUNK_ROWS = 128  # of features at a time, which keeps the temporaries in cache
_LARGEST_FEATURE = 1e140  # whose squares can still be summed


def chunks(rows: int) -> Iterator[slice]:
    return (slice(start, start + CHUNK_ROWS) for start in range(0, rows, CHUNK_ROWS))


@dataclass(frozen=True)
class FeatureMap:
    activation: Activation
    weights: Floats  # Θ/√d, a row for each feature

    def __call__(self, x: Floats) -> Floats:
        features = np.empty((len(x), len(self.weights)))
        for rows in chunks(len(x)):
            features[rows] = self._activate(x[rows] @ self.weights.T)
        return features

    @property
    def has_jumps(self) -> bool:
        """Whether σ′ is no square-integrable function, as for a step."""
        return isinf(self.activation.derivative_norm2)

    def slope_step(self, x: Floats) -> float:
        """The step of the difference quotient, for points like `x`.

        A jump's mean slope is the density of the points on it, and it takes a wide step to see it.
        """
        typical = sqrt(np.mean(x * x) * np.mean(self.weights**2) * x.shape[1]) or 1.0
        return typical * (0.1 if self.has_jumps else 1e-4)

    def slopes(self, x: Floats, step: float) -> Floats:
        """σ′ of each feature at each point, by differences, since σ may be any function."""
        inner = x @ self.weights.T
        return (self._activate(inner + step) - self._activate(inner - step)) / (2 * step)

    def low_rank_factors(self, x: Floats) -> tuple[Floats, Floats] | None:
        """(F, Q) with self(x) = F Qᵀ and d + 1 orthonormal columns in Q, if σ is affine."""
        if self.activation.mu_star > 0 or min(len(x), len(self.weights)) <= x.shape[1] + 1:
            return None
        # The moments say nothing about inputs that are far outside the normal law's range.
        reach = np.linalg.norm(x, axis=1).max() * np.linalg.norm(self.weights, axis=1).max()
        probe = np.linspace(-reach, reach, 101)
        mu0, mu1, values = self.activation.mu0, self.activation.mu1, self._activate(probe)
        if np.abs(values - mu0 - mu1 * probe).max() > 1e-14 * np.abs(values).max():
            return None
        constants = np.full(len(self.weights), mu0)
        basis, triangle = np.linalg.qr(np.column_stack([mu1 * self.weights, constants]))
        return x @ triangle[:, :-1].T + triangle[:, -1], basis

    def _activate(self, inner: Floats) -> Floats:
        values = self.activation.realisation(inner)
        if not (usable := np.abs(values) < _LARGEST_FEATURE).all():
            raise InputError(
                f"the activation {self.activation.name!r} is {values[~usable][0]:.3g} at "
                f"{inner[~usable][0]:.6g}, an input that the model meets; scale X or σ down"
            )
        return values
