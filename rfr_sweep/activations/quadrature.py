"""The Gaussian moments of a function that may have kinks, jumps and poles anywhere."""

import math
import warnings

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.activations.moments import ArrayFunction, Moments
from rfr_sweep.activations.panels import Panels, refine, root_density, sample
from rfr_sweep.errors import InputError
from rfr_sweep.variables import Floats

_REACHES = (10, 14, 20, 28, 40, 52)  # no further than needed: plain formulas overflow out there
_NOISES = (1e-15, 1e-13, 1e-11, 1e-9, 3e-7)  # relative; the last admits single precision
_FURTHEST_EDGE = 14  # beyond it the normal density is too thin to ask for a halving
_PROMISED_ERROR = 1e-10
_POINTLIKE = 2.0**-40
_MOST_WEIGHT_AT_POLES = 1e-5


def measure(function: ArrayFunction) -> Moments:
    """The moments to 1e-10, or better. Those below the function's own rounding are exactly 0."""
    first = _cover_the_tails(function)
    size = float(np.abs(first.values * root_density(first.x)).max())
    panels, noise = _resolve(function, first, size)
    _refuse_poles(panels)
    floor = noise * _norm(panels.root_weights * panels.values)
    mu0, mu1, mu_star = (mu if abs(mu) > floor else 0.0 for mu in _hermite_moments(panels))
    if mu_star == 0:
        return Moments(mu0, mu1, 0.0, abs(mu1), abs(mu1))
    points = panels[_are_pointlike(panels)]
    is_steep, is_unbounded = _singularities(function, points, noise * points.rounding(size))
    norm1 = math.inf if is_unbounded else _total_variation(panels)
    norm2 = math.inf if is_steep else _norm(panels.root_weights * panels.slopes)
    return Moments(mu0, mu1, mu_star, norm1, norm2)


def rough_edges(function: ArrayFunction, reach: float) -> tuple[Floats, float]:
    """Points within `reach` that crowd round each kink, jump and turn, and the values' noise."""
    first = Panels.covering(function, min(max(reach, 1), _FURTHEST_EDGE))
    size = float(np.abs(first.values * root_density(first.x)).max())
    panels, noise = _resolve(function, first, size)
    halved = panels[panels.widths < 0.75 * first.widths[0]]
    return np.unique(halved.x[:, [0, -1]]), noise


def _cover_the_tails(function: ArrayFunction) -> Panels:
    for reach in _REACHES:
        panels = Panels.covering(function, reach)
        offset = np.median(panels.values[np.abs(panels.x) < 1])
        weighted = np.abs(panels.values - offset) * root_density(panels.x)
        if weighted[np.abs(panels.x) > reach - 0.5].max() < 1e-7 * weighted.max():
            return panels
    if not weighted.any():  # a constant
        return panels
    raise InputError("it is not square-integrable under the normal law: it grows too fast")


def _resolve(function: ArrayFunction, first: Panels, size: float) -> tuple[Panels, float]:
    """Panels at the lowest level of rounding noise that the function's values allow."""
    for noise in _NOISES:
        if (panels := refine(function, first, size, noise)) is None:
            continue
        if noise > _PROMISED_ERROR:
            warnings.warn(
                f"the activation's values are rough at a relative {noise:.0e}, as in single "
                "precision, so its moments are only about that accurate",
                stacklevel=4,
            )
        return panels, noise
    raise InputError("it is too irregular to integrate: it jumps or oscillates almost everywhere")


def _hermite_moments(panels: Panels) -> tuple[float, float, float]:
    """Each from what the one before leaves over, so that a small μ★ is not lost beside μ₀ or μ₁."""
    root, x, rest = panels.root_weights, panels.x, panels.values
    mu0 = mu1 = 0.0
    for _ in range(2):  # the second pass removes the rounding of the first
        constant = float(np.sum(root * (root * rest)))
        rest = rest - constant
        slope = float(np.sum(root * x * (root * rest)))
        rest = rest - slope * x
        mu0, mu1 = mu0 + constant, mu1 + slope
    return mu0, mu1, _norm(root * rest)


def _total_variation(panels: Panels) -> float:
    """E|σ′|, in which a jump counts with its height."""
    pointlike = _are_pointlike(panels)
    wide, points = panels[~pointlike], panels[pointlike]
    heights = np.abs(np.diff(points.values)).sum(axis=1)
    jumps = np.sum(heights * root_density(points.centres) ** 2)
    return float(jumps + np.sum(wide.root_weights * (wide.root_weights * np.abs(wide.slopes))))


def _singularities(function: ArrayFunction, points: Panels, rounding: Floats) -> tuple[bool, bool]:
    """Whether σ′², and whether |σ′|, has an infinite integral around any of the points.

    If σ changes like distanceᵖ, the first holds for p ≤ 1/2, with a jump as p = 0. The second
    holds if the change on one side alone does not shrink with the distance.
    """
    if not len(points.x):
        return False, False
    zoom, offsets = 256, 64 * points.widths[:, None] * np.array([-2, -1, 1, 2])
    near, far = (
        np.abs(np.diff(sample(function, points.centres[:, None] + scale * offsets)))
        for scale in (1, zoom)
    )
    floor = 100 * rounding
    is_steep = near.sum(axis=1) > floor + 0.95 * far.sum(axis=1) / math.sqrt(zoom)
    is_unbounded = near[:, ::2].sum(axis=1) > floor + 0.9 * far[:, ::2].sum(axis=1)
    return bool(is_steep.any()), bool(is_unbounded.any())


def _refuse_poles(panels: Panels) -> None:
    """A square-integrable function has next to none of its weight in pointlike panels."""
    weighted, pointlike = panels.root_weights * panels.values, _are_pointlike(panels)
    if _norm(weighted[pointlike]) > math.sqrt(_MOST_WEIGHT_AT_POLES) * _norm(weighted):
        pole = panels.centres[pointlike][np.abs(weighted[pointlike]).max(axis=1).argmax()]
        raise InputError(
            f"it is not square-integrable, or too nearly so, around x = {round(pole, 9) + 0:.6g}"
        )


def _are_pointlike(panels: Panels) -> NDArray[np.bool_]:
    return panels.widths < _POINTLIKE * np.maximum(np.abs(panels.centres), _POINTLIKE)


def _norm(terms: Floats) -> float:
    """The root of the sum of squares, without overflow or underflow."""
    largest = float(np.abs(terms).max(initial=0))
    return largest * math.sqrt(np.sum((terms / largest) ** 2)) if largest else 0.0
