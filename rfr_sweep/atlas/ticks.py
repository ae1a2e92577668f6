"""Which values along an axis get a label."""

import numpy as np
import xarray as xr
from matplotlib.ticker import MaxNLocator

from rfr_sweep.results.axes import Axis, is_numeric, value_labels
from rfr_sweep.variables import Floats

_FEW_VALUES = 5  # up to here every value has a tick of its own


def ticks_of(axis: Axis, most: int) -> tuple[Floats, list[str]]:
    """The places and labels of about `most` ticks."""
    if axis.values.size <= _FEW_VALUES or not is_numeric(axis.coordinate):
        step = -(-axis.values.size // max(most, _FEW_VALUES))
        values, labels = axis.values[::step], value_labels(axis.coordinate)[::step]
    else:
        inner = axis.inner
        rounds = _round_values(inner[0], inner[-1], axis.log, most)
        values = np.sort(np.r_[rounds, axis.values[axis.banded]])
        labels = value_labels(xr.DataArray(values))
    places = axis.place(values)
    keep = _uncrowded(axis, values, places, most)
    return places[keep], [labels[index] for index in keep]


def _uncrowded(axis: Axis, values: Floats, places: Floats, most: int) -> list[int]:
    """The ticks that leave each other room. Those of the bands come first."""
    distances, kept = axis.scaled(places), list[int]()
    room = np.ptp(axis.scaled(axis.edges)) / (1.6 * max(most, _FEW_VALUES))
    for index in np.argsort(~np.isin(values, axis.values[axis.banded]), kind="stable"):
        if np.all(np.abs(distances[kept] - distances[index]) >= room):
            kept.append(int(index))
    return sorted(kept)


def _round_values(low: float, high: float, log: bool, most: int) -> Floats:
    slack = 1e-9 * (high - low) if not log else 1e-9 * np.array([low, high])
    first, last = np.array([low, high]) + slack * np.array([-1, 1])
    if log and high >= 5 * low:
        exponents = np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)) + 1)
        stride = int(np.ceil((np.log10(high) - np.log10(low)) / most))
        for mantissas in ([1, 2, 5], [1, 3], [1]):
            values = np.outer(10.0 ** exponents[exponents % stride == 0], mantissas).ravel()
            values = values[(values >= first) & (values <= last)]
            if values.size <= most:
                break
        return values
    values = np.asarray(MaxNLocator(most, steps=[1, 2, 2.5, 5, 10]).tick_values(low, high))
    return values[(values >= first) & (values <= last)]
