"""Cutting the real line into panels, on each of which a function is a monotone polynomial.

Kinks, jumps and poles end up in panels a few ulps wide. The nodes include each panel's ends, so
none can hide between two panels, as it can from the open rules of QUADPACK.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import NDArray

from rfr_sweep.activations.moments import ArrayFunction
from rfr_sweep.errors import InputError
from rfr_sweep.variables import Floats

_DEGREE = 16
_FIRST_WIDTH = 1 / 64  # the first nodes are then at most 0.0015 apart
_GRID_SHIFT = _FIRST_WIDTH * 0.381966  # keeps nodes off round numbers, where 0/0 is common
_LEAST_WIDTH = 2.0**-100
_MOST_OPEN_PANELS = 2**15


class _Rule(NamedTuple):
    nodes: Floats
    weights: Floats
    to_tail: Floats  # values to the last Legendre coefficients
    to_slopes: Floats  # values to derivatives at the nodes


@cache
def _lobatto() -> _Rule:
    """The Gauss–Lobatto rule on [0, 1]."""
    top = legendre.Legendre.basis(_DEGREE)
    inner = top.deriv().roots().real
    inner -= top.deriv()(inner) / top.deriv(2)(inner)
    nodes = np.concatenate([[-1], inner, [1]])
    to_coefficients = np.linalg.inv(legendre.legvander(nodes, _DEGREE))
    to_slopes = legendre.legvander(nodes, _DEGREE - 1) @ legendre.legder(to_coefficients)
    weights = 1 / (_DEGREE * (_DEGREE + 1) * top(nodes) ** 2)
    return _Rule((nodes + 1) / 2, weights, to_coefficients[-3:].T, np.asarray(2 * to_slopes.T))


def root_density(x: Floats) -> Floats:
    """The square root of the normal density, which underflows much later than the density."""
    return np.exp(-x * x / 4) / (2 * np.pi) ** 0.25


def sample(function: ArrayFunction, x: Floats) -> Floats:
    """Finite values. A single bad point, such as 0 in sin(x)/x, has no weight and is left out."""
    values = function(x)
    if (bad := ~np.isfinite(values)).any():
        values = values.copy()
        values[bad] = function(x[bad] + np.maximum(np.spacing(np.abs(x[bad])), _LEAST_WIDTH))
    if (bad := ~np.isfinite(values)).any():
        nearest = np.argmin(np.abs(x[bad]))
        place = f"at x = {x[bad][nearest]:.6g}"
        if np.isnan(values[bad][nearest]):
            raise InputError(f"it returns NaN {place}")
        raise InputError(f"it is infinite {place}, so it overflows or is not square-integrable")
    return values


@dataclass(frozen=True)
class Panels:
    """A function's values at the nodes `x`, one row a panel."""

    x: Floats
    values: Floats

    @classmethod
    def between(cls, function: ArrayFunction, left: Floats, right: Floats) -> "Panels":
        x = left[:, None] + (right - left)[:, None] * _lobatto().nodes
        x[:, -1] = right
        return cls(x, sample(function, x))

    @classmethod
    def covering(cls, function: ArrayFunction, reach: float) -> "Panels":
        edges = np.arange(-reach, reach, _FIRST_WIDTH) + _GRID_SHIFT
        return cls.between(function, edges[:-1], edges[1:])

    def __getitem__(self, chosen: NDArray[np.bool_]) -> "Panels":
        return Panels(self.x[chosen], self.values[chosen])

    @property
    def widths(self) -> Floats:
        return self.x[:, -1] - self.x[:, 0]

    @property
    def centres(self) -> Floats:
        return self.x[:, _DEGREE // 2]

    @property
    def root_weights(self) -> Floats:
        """Square roots of the weights that turn a sum over the nodes into a normal expectation."""
        return np.sqrt(self.widths[:, None] * _lobatto().weights) * root_density(self.x)

    @property
    def slopes(self) -> Floats:
        return self._rises @ _lobatto().to_slopes / self.widths[:, None]

    @property
    def _rises(self) -> Floats:
        return self.values - self.values[:, :1]

    def rounding(self, size: float) -> Floats:
        """What a relative error in the values, or in the nodes, is relative to in each panel."""
        steps = np.abs(np.diff(self.values)) / np.diff(_lobatto().nodes)
        slope = np.median(steps, axis=1) / self.widths  # a median takes no notice of a jump
        own = np.abs(self.values).max(axis=1) + np.abs(self.centres) * slope
        return own + size / root_density(self.centres)

    def are_settled(self, tolerance: Floats) -> NDArray[np.bool_]:
        tail = np.abs(self._rises @ _lobatto().to_tail).max(axis=1)
        slopes = self.slopes
        turn = np.minimum(slopes.max(axis=1), -slopes.min(axis=1)) * self.widths
        least_width = np.maximum(8 * np.spacing(np.abs(self.centres)), _LEAST_WIDTH)
        is_smooth = (tail <= tolerance) & (turn <= _DEGREE**2 * tolerance)
        return is_smooth | (self.widths <= least_width)

    def halved(self, function: ArrayFunction) -> "Panels":
        left, right = self.x[:, 0], self.x[:, -1]
        middle = (left + right) / 2
        return Panels.between(function, np.append(left, middle), np.append(middle, right))


def refine(function: ArrayFunction, panels: Panels, size: float, noise: float) -> Panels | None:
    """Halve panels until all are settled, or give None if the function is noisier than `noise`."""
    settled: list[Panels] = []
    while len(panels.x) <= _MOST_OPEN_PANELS:
        done = panels.are_settled(noise * panels.rounding(size))
        settled.append(panels[done])
        if done.all():
            return Panels(np.vstack([p.x for p in settled]), np.vstack([p.values for p in settled]))
        panels = panels[~done].halved(function)
    return None
