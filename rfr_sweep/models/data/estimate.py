"""The test error at any N, n and λ, from sums over the M rows.

One unknown, the ridge x on the kernel, fixes the state. The fit has g degrees of freedom, and with
a = 1 − g/N and b = 1 − g/n the model's ridge is λ = ab/w. docs/data.md has the formulas.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.interpolate import BSpline, make_interp_spline
from scipy.optimize.elementwise import find_minimum, find_root

from rfr_sweep.models.data.sums import LeaveOneOutSums, Tabulation
from rfr_sweep.variables import Floats

_POINTS_AT_ONCE = 2**14
# Shares of the way from λ = 0 to ∞. The second shows whether the error falls at all from λ = 0.
_SCAN = np.r_[0, 1e-7, np.linspace(0, 1, 257)[1:]]
_ROUNDING = 1e-9  # relative. A ridge of 0 or ∞ is the answer unless another is better by this.
_LOST = 1e-10  # of the largest eigenvalue


class _State(NamedTuple):
    a: Floats
    b: Floats
    w: Floats
    error: Floats


@dataclass(frozen=True)
class ErrorEstimate:
    """Its methods take 1-D arrays of N, which may be ∞, of n ≤ M, and of λ."""

    logarithms: BSpline  # of the sums, as functions of z = ln x
    low: float
    high: float
    rank: int
    smallest: float  # of the eigenvalues that count
    largest: float
    size: int  # M
    d: int
    mean_square: float  # of y

    @classmethod
    def of(cls, table: Tabulation, y: Floats, d: int) -> "ErrorEstimate":
        z, sums, rank, smallest, largest = table
        logarithms = np.log(np.column_stack(sums).clip(np.finfo(float).tiny))
        spline = make_interp_spline(z, logarithms, k=5)
        return cls(spline, z[0], z[-1], rank, smallest, largest, len(y), d, float(np.mean(y * y)))

    def test_error(self, width: Floats, n: Floats, lam: Floats) -> Floats:
        return _in_batches(self._test_error, _POINTS_AT_ONCE, width, n, lam)

    def best_ridge(self, width: Floats, n: Floats) -> Floats:
        return _in_batches(self._best_ridge, 16 * _POINTS_AT_ONCE // len(_SCAN), width, n)

    def tuned(self, width: int) -> tuple[float, float]:
        """The best ridge that a solver can use, for training on all the rows, and its error.

        Below that range, rounding spoils a fit by the normal equations. Above, nothing is fitted.
        """
        sizes = np.array([float(width)]), np.array([float(self.size)])
        lam = self.best_ridge(*sizes).clip(
            1e-10 * self.d * self.largest, 1e4 * self.d * self.largest
        )
        return lam.item(), self.test_error(*sizes, lam).item()

    def rests_on_rounding(self, width: float, lam: float) -> bool:
        """Whether the fit reaches eigenvalues that are lost in rounding, as a smooth kernel's are.

        A polynomial's end well above that, and its others are truly 0.
        """
        z = self._solve(*np.array([[width], [self.size], [lam]], float)).item()
        return bool(max(np.exp(z), self.smallest) < _LOST * self.largest)

    def _state(self, z: Floats, width: Floats, n: Floats) -> _State:
        sums = LeaveOneOutSums(*np.exp(np.moveaxis(self.logarithms(z), -1, 0).copy()))
        unused, ratio = sums.unused, sums.left / sums.left_squared
        h = sums.partial * ratio
        with np.errstate(divide="ignore", invalid="ignore"):
            # In this order nothing cancels where N or n is the rank.
            a = np.where(width < np.inf, (width - self.rank + unused) / width, 1)
            b = (n - self.rank + unused) / n
            a0, b0 = a.clip(0), b.clip(0)
            on_all_rows = (a0 + sums.partial / width) * sums.error + sums.scatter / width
            error = on_all_rows * (sums.left * ratio / self.size)
            error /= a0 * b0 + h * (a0 / n + b0 / width)
        w = (self.size - self.rank + unused) / (self.size * self.d * np.exp(z))
        return _State(a, b, w, error)

    def _solve(self, width: Floats, n: Floats, lam: Floats) -> Floats:
        """z, or the end of the range beyond which it lies."""

        def excess(z: Floats, width: Floats, n: Floats, lam: Floats) -> Floats:
            a, b, w, _ = self._state(z, width, n)
            # The smaller of a and b at which ab = λw. Unlike ab − λw, this has one simple root.
            gap, product = np.abs(a - b), np.minimum(lam, 1e200 / np.maximum(w, 1)) * w
            needed = 2 * product / (gap + np.sqrt(gap * gap + 4 * product) + 1e-300)
            return np.minimum(a, b) - np.minimum(needed, 2)

        tolerances = {"xatol": 1e-13}
        found = find_root(
            excess, (self.low, self.high), args=(width, n, lam), tolerances=tolerances
        )
        return np.where(
            found.success, found.x, np.where(found.f_bracket[0] > 0, self.low, self.high)
        )

    def _test_error(self, width: Floats, n: Floats, lam: Floats) -> Floats:
        return self._error_at(self._solve(width, n, lam), width, n, lam)

    def _error_at(self, z: Floats, width: Floats, n: Floats, lam: Floats) -> Floats:
        """`z` is what `_solve` gives for the other arguments."""
        error = self._state(z, width, n).error
        at_threshold = (lam == 0) & (width == n) & (n <= self.rank)
        error = np.where(at_threshold, np.inf, error)
        return np.where((lam == np.inf) | (self.rank == 0), self.mean_square, error)

    def _best_ridge(self, width: Floats, n: Floats) -> Floats:
        """The error is explicit in z, so this scans z and polishes the best node."""
        no_ridge = np.zeros_like(n)
        start = self._solve(width, n, no_ridge)
        nodes = start[:, None] + (self.high - start[:, None]) * _SCAN
        errors = self._state(nodes, width[:, None], n[:, None]).error
        errors[:, 0] = self._error_at(start, width, n, no_ridge)
        best = errors.argmin(axis=1).clip(1, len(_SCAN) - 2)
        bracket = tuple(nodes[np.arange(len(n)), best + shift] for shift in (-1, 0, 1))
        found = find_minimum(
            lambda *point: np.minimum(self._state(*point).error, 1e300), bracket, args=(width, n)
        )
        a, b, w, least = self._state(np.where(found.success, found.x, bracket[1]), width, n)
        enough = least * (1 + _ROUNDING)
        ridge = np.where(errors[:, 0] <= enough, 0, a.clip(0) * b.clip(0) / w)
        return np.where(self.mean_square <= np.minimum(enough, errors[:, 0]), np.inf, ridge)


def _in_batches(function: Callable[..., Floats], size: int, *arrays: Floats) -> Floats:
    starts = range(0, len(arrays[0]), size)
    return np.concatenate([function(*(a[i : i + size] for a in arrays)) for i in starts])
