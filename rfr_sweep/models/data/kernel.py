"""An activation's kernel on given rows, Kᵢⱼ = E σ(⟨θ, xᵢ⟩/√d) σ(⟨θ, xⱼ⟩/√d)."""

import numpy as np

from rfr_sweep.activations import Activation
from rfr_sweep.activations.sphere import gegenbauer, sphere_moments
from rfr_sweep.errors import InputError
from rfr_sweep.variables import Floats

_DEGREE = 24
_VALUES_AT_ONCE = 2**15  # which stay in the cache
_SAME_DIRECTION = 1 - 1e-12
_LARGEST_MOMENT = 1e60  # whose fourth power can still be summed


def kernel_matrix(activation: Activation, x: Floats) -> Floats:
    """Only its lower triangle is valid."""
    (size, d), radii = x.shape, np.linalg.norm(x, axis=1)
    mu, rest = _moments(activation, d, radii)
    directions = x / np.where(radii > 0, radii, 1)[:, None]
    kernel, step = directions @ directions.T, max(_VALUES_AT_ONCE // size, 1)
    degree = int(np.flatnonzero(mu.any(axis=1)).max(initial=0))
    for start in range(0, size, step):
        rows, columns = slice(start, start + step), slice(0, start + step)
        cosines = np.clip(kernel[rows, columns], -1, 1)
        # The higher degrees are taken to vanish between different directions.
        total = np.outer(rest[rows], rest[columns]) * (cosines > _SAME_DIRECTION)
        for moments, polynomial in zip(mu, gegenbauer(d, cosines, degree), strict=False):
            if moments.any():
                total += moments[rows, None] * polynomial * moments[columns]
        kernel[rows, columns] = total
    return kernel


def _moments(activation: Activation, d: int, radii: Floats) -> tuple[Floats, Floats]:
    """μₖ for each degree and row, and the root mean square of the rest."""
    function = activation.realisation
    try:
        if d == 1:  # the sphere is two points
            ahead, behind = function(radii), function(-radii)
            mu, rest = np.array([ahead + behind, ahead - behind]) / 2, np.zeros_like(radii)
        else:
            moments = sphere_moments(function, d, _DEGREE, radii)
            mu, rest = np.ascontiguousarray(moments.mu.T), np.sqrt(moments.rest[:, -1])
        if not np.all(np.abs(mu) < _LARGEST_MOMENT):
            raise InputError("its values are too large")
    except InputError as error:
        raise InputError(
            f"the activation {activation.name!r} cannot act on these rows: {error}; "
            "scale X or σ down"
        ) from None
    return mu, rest
