"""One eigendecomposition for each activation and set of rows in a process, however many ask."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import lru_cache
from threading import Lock

import numpy as np

from rfr_sweep.activations import Activation
from rfr_sweep.models.data.estimate import ErrorEstimate
from rfr_sweep.models.data.kernel import kernel_matrix
from rfr_sweep.models.data.rows import Rows
from rfr_sweep.models.data.sums import tabulate
from rfr_sweep.simulation.blas import single_threaded_blas

_PROBE = np.sinh(np.linspace(-12, 12, 1001))
_FINDING = Lock()


@dataclass
class _Place:
    lock: Lock = field(default_factory=Lock)
    estimate: ErrorEstimate | None = None


def estimate_for(rows: Rows, activation: Activation) -> ErrorEstimate:
    with _FINDING:
        place = _place(rows.key, _fingerprint(activation))
    with place.lock:
        if place.estimate is None:
            with single_threaded_blas():
                place.estimate = _estimate(rows, activation)
        return place.estimate


@lru_cache(maxsize=1024)  # of about 20 kB
def _place(*key: Hashable) -> _Place:
    return _Place()


def _fingerprint(activation: Activation) -> Hashable:
    """By its values, since a worker gets a new copy of a function with every tile."""
    with np.errstate(all="ignore"):
        values = hash(activation.realisation(_PROBE).tobytes())
    return activation.mu0, activation.mu1, activation.mu_star, values


def _estimate(rows: Rows, activation: Activation) -> ErrorEstimate:
    x, y, *_ = rows.sample()
    table = tabulate(kernel_matrix(activation, x), y[:, 0], rows.source.is_centred)
    return ErrorEstimate.of(table, y, rows.source.d)
