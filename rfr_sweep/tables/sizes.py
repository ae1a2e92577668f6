"""The sizes of numbers that a model can work with."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.errors import InputError
from rfr_sweep.tables.names import listed

LARGEST_VALUE, LEAST_SPREAD = 1e100, 1e-120  # squares and their sums stay far inside the floats
_ROUNDING = 64 * np.finfo(float).eps  # what a short calculation can add to a constant


def spreads(values: NDArray[Any]) -> Any:
    """Each column's greatest value less its least, or 0 if that is only rounding."""
    low, high = values.min(axis=0).astype(float), values.max(axis=0).astype(float)
    return np.where(high - low > _ROUNDING * np.maximum(-low, high), high - low, 0.0)


def without_rounding(x: NDArray[Any], names: Sequence[str]) -> tuple[NDArray[Any], list[str]]:
    """With each column made constant that varies only by rounding, which scaling would blow up.

    It also gives a note on them, if there are any. `names` has one for each column.
    """
    low = x.min(axis=0)
    is_rounded = (spreads(x) == 0) & (low != x.max(axis=0))
    if not is_rounded.any():
        return x, []
    rounded = listed([names[index] for index in np.flatnonzero(is_rounded).tolist()])
    note = f"What varies only by rounding counts as constant: {rounded}."
    return np.where(is_rounded, low, x), [note]


def require_varying(y: NDArray[Any], what: str) -> None:
    if not (spread := spreads(y)):
        raise InputError(f"{what} is constant, {y[0]:g} in every row, so there is nothing to learn")
    refuse_tiny(spread, what)


def refuse_tiny(spread: float, what: str) -> None:
    if 0 < spread < LEAST_SPREAD:
        raise InputError(
            f"{what} varies by only {spread:.3g}, and below {LEAST_SPREAD:g} its squares lose "
            "their digits: multiply it by a power of ten"
        )
