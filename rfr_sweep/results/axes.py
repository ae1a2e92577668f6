"""Where the values of an input lie along the edge of a picture, and how they are written."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from rfr_sweep.errors import InputError
from rfr_sweep.variables import COUNTERS, Floats

LOG_ATTRIBUTE = "logarithmic"
GAP = -1  # the slot between a band and the rest of its axis

_BAND_WIDTH, _GAP_WIDTH = 0.07, 0.012  # as shares of the rest of the axis
_LARGEST, _NARROWEST = 1e301, 1e-12  # of an axis that is drawn: a value, and its relative width
_LEAST_TOP = 1e-280  # Matplotlib takes an axis that ends below it for empty
_MOST_DECADES = 303  # at which the cells of a log axis are cut off
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def is_numeric(coordinate: xr.DataArray) -> bool:
    """False for names, and for counters such as `repeat`, whose spacing means nothing."""
    return coordinate.dtype.kind in "fiu" and coordinate.name not in COUNTERS


def is_logarithmic(values: NDArray[Any]) -> bool:
    """Whether ascending `values` are more evenly spaced on a log scale than on a linear one."""
    finite = values[np.isfinite(values)]
    positive = finite[finite > 0]
    if positive.size < 2 or finite[0] < 0:
        return False
    if not np.ptp(np.log(positive)):
        return False
    linear, log = (np.diff(v).max() / np.ptp(v) * (v.size - 1) for v in (finite, np.log(positive)))
    return bool(positive[-1] / 10 >= positive[0] if np.isclose(linear, log) else log < linear)


def format_number(value: float, digits: int = 3) -> str:
    """A number as it is written in print.

    >>> [format_number(v) for v in (0.25, 1500, 1e-9, 2.5e-5, float("inf"))]
    ['0.25', '1500', '10⁻⁹', '2.5×10⁻⁵', '∞']
    """
    if np.isinf(value):
        return "∞" if value > 0 else "−∞"
    if value == 0 or 1e-3 <= abs(value) < 1e4 or np.isnan(value):
        whole_digits = len(str(int(abs(np.nan_to_num(value)))))
        return f"{value:.{max(digits, whole_digits)}g}".replace("-", "−")
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    factor = "" if float(mantissa) == 1 else f"{float(mantissa):.{digits}g}×".replace("-", "−")
    return f"{factor}10{str(int(exponent)).translate(_SUPERSCRIPTS)}"


def value_labels(coordinate: xr.DataArray) -> list[str]:
    """A label for each value, with as many digits as it takes to tell neighbours apart."""
    values = np.ravel(coordinate.values)
    if values.dtype.kind != "f":
        return [str(value) for value in values]
    for digits in range(3 if values.size > 1 else 6, 18):
        labels = [format_number(value, digits) for value in values]
        if all(one != other for one, other in pairwise(labels)):
            break
    return labels


@dataclass(frozen=True)
class Axis:
    """An ascending axis. ∞, and 0 on a log scale, are drawn in bands set apart from the rest.

    Places are in the plot's own units. A band gets a place beyond the end, and a tick to name it.
    """

    coordinate: xr.DataArray
    values: Floats  # indices, if the axis is not numeric
    log: bool

    @classmethod
    def of(cls, coordinate: xr.DataArray) -> Self:
        values = coordinate.values if is_numeric(coordinate) else np.arange(coordinate.size)
        values = np.ravel(values).astype(np.float64)
        log = coordinate.attrs.get(LOG_ATTRIBUTE, False) and np.any(
            (values > 0) & (values < np.inf)
        )
        return cls(coordinate, values, bool(log))

    @property
    def name(self) -> str:
        return str(self.coordinate.name)

    @cached_property
    def banded(self) -> NDArray[np.bool_]:
        return np.isinf(self.values) | ((self.values == 0) & self.log)

    def scaled(self, places: ArrayLike) -> Floats:
        """Places in units that are proportional to distance on the page."""
        return np.log10(places) if self.log else np.asarray(places, float)

    def unscaled(self, distances: ArrayLike) -> Floats:
        return np.power(10.0, distances) if self.log else np.asarray(distances, float)

    @cached_property
    def inner(self) -> Floats:
        """The values outside the bands."""
        return self.values[~self.banded]

    @cached_property
    def _inner_ends(self) -> Floats:
        return self.scaled(self.inner[[0, -1]])

    def share(self, values: ArrayLike) -> Floats:
        """Where `values` lie on the page: 0 at the first value outside a band, 1 at the last."""
        first, last = self._inner_ends
        return (self.scaled(values) - first) / (last - first)

    def at_share(self, shares: ArrayLike) -> Floats:
        first, last = self._inner_ends
        shares = np.minimum(np.maximum(shares, 0), 1)
        values = self.unscaled(first + shares * (last - first))
        return np.where(shares == 0, self.inner[0], np.where(shares == 1, self.inner[-1], values))

    def picture_share(self, places: ArrayLike) -> Floats:
        """Where `places` lie in a picture: 0 at its first edge, and 1 at its last."""
        low, high = self.scaled(self.edges[[0, -1]])
        return (self.scaled(places) - low) / (high - low)

    def at_picture_share(self, shares: Floats) -> Floats:
        low, high = self.scaled(self.edges[[0, -1]])
        return self.unscaled(low + shares * (high - low))

    def require_drawable(self) -> None:
        """Refuse values that double precision cannot lay out on a page."""
        if not (sizes := np.abs(self.inner[self.inner != 0])).size:
            return
        low, high = self.inner[[0, -1]].tolist()
        if sizes.max() > _LARGEST or (self.log and low < 1 / _LARGEST) or sizes.max() < _LEAST_TOP:
            raise InputError(
                f"{self.name} runs from {low:.3g} to {high:.3g}, and a picture's axis must lie "
                f"between {1 / _LARGEST:g} and {_LARGEST:g}, and reach {_LEAST_TOP:g}."
            )
        if 0 < high - low < _NARROWEST * sizes.max():
            raise InputError(
                f"the values of {self.name}, from {low} to {high}, are too close together to draw "
                "along an axis. Select one, or give them a panel each."
            )

    def joins(self, steps: NDArray[np.intp]) -> NDArray[np.bool_]:
        """Whether the cells `steps` and `steps + 1` exist and touch on the page."""
        absent = np.r_[True, self.banded, True]
        return ~(absent[steps + 1] | absent[steps + 2])

    @cached_property
    def _inner_edges(self) -> Floats:
        centres = self.scaled(self.inner)
        if centres.size < 2:
            half = max(0.5, abs(centres.sum()) / 1e6)
            return centres.sum() + np.array([-half, half])[: centres.size + 1]
        middles = (centres[1:] + centres[:-1]) / 2
        edges = np.r_[2 * centres[0] - middles[0], middles, 2 * centres[-1] - middles[-1]]
        return np.clip(edges, -_MOST_DECADES, _MOST_DECADES) if self.log else edges

    @cached_property
    def edges(self) -> Floats:
        """The borders of the slots, as places."""
        inner = self._inner_edges
        span = inner[-1] - inner[0] or 1.0
        below = inner[0] - self._band(span, inner[0])[::-1] if self._has_zero_band else []
        above = inner[-1] + self._band(span, -inner[-1]) if np.isinf(self.values[-1]) else []
        return self.unscaled(np.r_[below, inner, above])

    def _band(self, span: float, start: float) -> Floats:
        """How far a band's borders lie below `start`. It narrows where the floats run out."""
        widths = span * (_GAP_WIDTH + np.array([0, _BAND_WIDTH]))
        room = start + _MOST_DECADES + 4 if self.log else np.inf
        return widths * min(room / widths[1], 1)

    @cached_property
    def slots(self) -> NDArray[np.intp]:
        """The index of the value between each two edges, or GAP."""
        below = [0, GAP] if self._has_zero_band else []
        above = [GAP, self.values.size - 1] if np.isinf(self.values[-1]) else []
        return np.r_[below, np.flatnonzero(~self.banded), above].astype(np.intp)

    @property
    def _has_zero_band(self) -> bool:
        return self.log and self.values[0] == 0

    def place(self, values: ArrayLike) -> Floats:
        """Where `values` are drawn. One between a band and the rest falls in the gap."""
        values, edges = np.asarray(values, float), self.scaled(self.edges)
        places = np.clip(values, *self.unscaled(self._inner_edges[[0, -1]]))
        if self._has_zero_band:
            places = np.where(values == 0, self.unscaled(edges[:2].mean()), places)
        return np.where(np.isinf(values), self.unscaled(edges[-2:].mean()), places)
