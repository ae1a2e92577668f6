"""Measuring one model at many ridges and targets, and what that costs."""

from collections.abc import Collection
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.simulation.features import CHUNK_ROWS
from rfr_sweep.simulation.model import GRADIENT_PROBES, FiniteModel
from rfr_sweep.variables import Floats

_RIDGES_AT_ONCE = 128
_FLOPS_PER_SECOND = 3e10


def measure_points(
    model: FiniteModel, lams: Floats, amplitudes: Floats, names: Collection[str]
) -> dict[str, Floats]:
    """The measures at each point: a λ, and a column of sizes for the target's parts."""
    distinct, which = np.unique(lams, return_inverse=True)
    starts = range(0, len(distinct), _RIDGES_AT_ONCE)
    batches = [model.measure(distinct[i : i + _RIDGES_AT_ONCE], names) for i in starts]
    results = {
        name: _quadratic_forms(np.concatenate([b[name] for b in batches]), which, amplitudes)
        for name in names
    }
    if model.features.has_jumps and "gradient_norm" in results:
        results["gradient_norm"][results["gradient_norm"] > 0] = np.inf
    return results


def _quadratic_forms(matrices: Floats, which: NDArray[np.intp], amplitudes: Floats) -> Floats:
    """Term by term, since the order of a library's sum may depend on the number of points."""
    total = np.zeros(len(which))
    for i, j in product(range(len(amplitudes)), repeat=2):
        total += amplitudes[i] * amplitudes[j] * matrices[which, i, j]
    return np.maximum(total, 0)


def model_bytes(width: Any, n_train: Any, d: Any, n_test: Any) -> Any:
    """An upper bound on a model's memory, which is reached where the SVD is needed."""
    smaller, rows = np.minimum(width, n_train), width + n_train
    factorisation = 4 * width * n_train + 7 * smaller**2
    points = (4 * (rows + n_test + GRADIENT_PROBES) + d) * d
    return 8 * (factorisation + points + (8 * CHUNK_ROWS + 12 * _RIDGES_AT_ONCE) * rows)


def model_seconds(width: Any, n_train: Any, d: Any, n_test: Any) -> Any:
    smaller, passes = np.minimum(width, n_train), n_train + 2 * (n_test + GRADIENT_PROBES)
    training = smaller * width * n_train + 5 * smaller**3
    return 0.01 + (training + 2 * passes * (width * (d + 100) + d * d)) / _FLOPS_PER_SECOND
