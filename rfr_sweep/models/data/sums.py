"""Leaving out each row in turn, for every ridge on the kernel, from one eigendecomposition.

With the eigenvalues ξ of K/M and a ridge x, each eigenvector is fitted by t = ξ/(ξ + x), and
s = 1 − t of it is left. Generalised cross-validation would give every row the mean of s. But a row
far from the others is fitted exactly however badly it is predicted, so here each has its own.
"""

from typing import NamedTuple

import numpy as np

from rfr_sweep.variables import Floats

_STEP = 0.25  # in z = ln x. A quintic spline then holds the sums to about 1e-8.
_MARGIN = 22.0  # in z. So far beyond the eigenvalues, the sums have reached their limits.
_ROWS_AT_ONCE = 256
_ROUNDING = 1e-9  # of a row's share in the null space


class LeaveOneOutSums(NamedTuple):
    """At each z = ln x. The last two are means over the rows, each left out of the fit."""

    unused: Floats  # Σs over the eigenvalues above 0: the rank less the degrees of freedom
    partial: Floats  # Σts
    left: Floats  # Σs
    left_squared: Floats  # Σs²
    error: Floats  # of infinitely many features
    scatter: Floats  # what N features add to it, times N − Σt²


class Tabulation(NamedTuple):
    z: Floats
    sums: LeaveOneOutSums
    rank: int
    smallest: float  # of the eigenvalues above rounding
    largest: float


def tabulate(kernel: Floats, y: Floats, is_centred: bool) -> Tabulation:
    """It reads the lower triangle of `kernel`."""
    size = len(y)
    values, vectors = np.linalg.eigh(kernel)  # SciPy's needs less memory, but holds the GIL
    zeros = np.count_nonzero(values <= max(values[-1], 0) * size * np.finfo(float).eps)
    values, null, vectors = values[zeros:] / size, vectors[:, :zeros], vectors[:, zeros:]
    ends = values[[0, -1]] if len(values) else np.ones(2)
    z = np.arange(np.log(ends[0]) - _MARGIN, np.log(ends[1]) + _MARGIN, _STEP)
    s, t = (part / (values[:, None] + np.exp(z)) for part in (np.exp(z), values[:, None]))

    # A centred y has no part along the constant. That is no evidence of a good fit, and with more
    # columns than rows it would be all the evidence. So that direction is taken out.
    constant = np.full(size, is_centred / np.sqrt(size))
    stretch = size / (size - is_centred)
    null_left = np.einsum("ij,ij->i", null, null) - (null @ (constant @ null)) ** 2
    null_left[null_left < _ROUNDING] = 0
    null_residual = null @ (y @ null) * (null_left > 0)
    along_y, along_constant = (y @ vectors)[:, None], (constant @ vectors)[:, None]
    residuals, constants, partial = s * along_y, np.sqrt(s) * along_constant, t * s

    error, uncertainty = np.zeros((2, len(z)))
    for start in range(0, size, _ROWS_AT_ONCE):
        part = vectors[rows := slice(start, start + _ROWS_AT_ONCE)]
        left = stretch * (null_left[rows, None] + part**2 @ s - (part @ constants) ** 2)
        error += np.sum(((null_residual[rows, None] + part @ residuals) / left) ** 2, axis=0) / size
        uncertainty += np.sum(part**2 @ partial / left**2, axis=0) / size
    scatter = uncertainty * np.sum(partial * along_y**2, axis=0)
    lefts = (stretch * (null_left.sum() + (1 - along_constant[:, 0] ** 2) @ v) for v in (s, s * s))
    left, left_squared = lefts
    sums = LeaveOneOutSums(s.sum(axis=0), partial.sum(axis=0), left, left_squared, error, scatter)
    return Tabulation(z, sums, len(values), float(ends[0]), float(ends[1]))
