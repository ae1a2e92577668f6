"""The best activation for any teacher on the sphere, point by point."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.kernels.simd.cache import kernel
from rfr_sweep.theory.spectral.polynomial import fill_best
from rfr_sweep.theory.spectral.threshold import TeacherProblem
from rfr_sweep.variables import Floats


class Polynomials(NamedTuple):
    """The last two have an axis for the degrees, from 1 on."""

    error: Floats
    degree: NDArray[np.int8]  # the highest that is on
    shares: Floats
    scales: Floats  # μₖ²/λ


def best_polynomials(
    tables: Floats,
    places: NDArray[np.intp],
    which: NDArray[np.intp],
    psi1: Floats,
    psi2: Floats,
    noise: Floats,
) -> Polynomials:
    """At points that broadcast.

    `which` picks each one's table, which is a `TeacherProblem.degrees` with further rows of r = 0,
    and with it its `places`: the row of each degree.
    """
    points = np.stack(np.broadcast_arrays(which, psi1, psi2, noise), axis=-1, dtype=np.float64)
    shape, by_degree = points.shape[:-1], (points.size // 4, places.shape[1])
    found = Polynomials(
        np.empty(by_degree[0]), np.zeros(by_degree[0], np.int8), *np.zeros((2, *by_degree))
    )
    counts = np.count_nonzero(tables[..., 0], axis=1)
    flat = np.ascontiguousarray(points).reshape(-1, 4)
    _search(tables, places, counts, flat, np.empty((2, places.shape[1])), found)
    return Polynomials._make(array.reshape(shape + array.shape[1:]) for array in found)


@kernel
def _search(
    tables: Floats,
    places: NDArray[np.intp],
    counts: NDArray[np.intp],
    points: Floats,
    by_row: Floats,
    out: Polynomials,
) -> None:
    for i in range(len(points)):
        which = int(points[i, 0])
        degrees = tables[which][: counts[which] + 1]
        problem = TeacherProblem(degrees, points[i, 1], points[i, 2], points[i, 3])
        out.error[i] = fill_best(problem, by_row[0], by_row[1])
        for k in range(places.shape[1]):
            row = places[which, k]
            if row < counts[which] and by_row[0, row] > 0:
                out.shares[i, k] = by_row[0, row]
                out.scales[i, k] = by_row[1, row]
                out.degree[i] = k + 1
