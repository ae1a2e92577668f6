"""The sizes of numbers that a model can work with."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.errors import InputError

LARGEST_VALUE, LEAST_SPREAD = 1e100, 1e-120  # squares and their sums stay far inside the floats
_ROUNDING = 64 * np.finfo(float).eps  # what a short calculation can add to a constant


def spreads(values: NDArray[Any]) -> Any:
    """Each column's greatest value less its least, or 0 if that is only rounding."""
    low, high = values.min(axis=0).astype(float), values.max(axis=0).astype(float)
    return np.where(high - low > _ROUNDING * np.maximum(-low, high), high - low, 0.0)


def varies_by_rounding(x: NDArray[Any]) -> NDArray[np.intp]:
    """The columns that count as constant, though their values are not all equal."""
    return np.flatnonzero((spreads(x) == 0) & (x.min(axis=0) != x.max(axis=0)))


def require_varying(y: NDArray[Any], what: str) -> None:
    if not (spread := spreads(y)):
        raise InputError(f"{what} is constant, {y[0]:g} in every row, so there is nothing to learn")
    refuse_tiny(spread, what)


def refuse_tiny(spread: float, what: str) -> None:
    if 0 < spread < LEAST_SPREAD:
        raise InputError(
            f"{what} varies by only {spread:.3g}, and below {LEAST_SPREAD:g} its squares lose "
            "their digits: give it in a smaller unit"
        )
