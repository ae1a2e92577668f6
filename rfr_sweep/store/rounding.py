"""Keeping a number of significant digits, so that the rest of a float is zeros, which compress."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

_FRACTION_BITS = 52
_KIND_SHIFT = np.uint64(48)  # a float's top 16 bits decide its rounding


def round_in_place(values: NDArray[np.float64], digits: int) -> None:
    """Move each of the contiguous `values` by at most half a unit of its last kept digit."""
    from rfr_sweep.kernels.rounding import round_to_steps

    round_to_steps(values.reshape(-1).view(np.uint64), _steps(digits), _KIND_SHIFT)


@cache
def _steps(digits: int) -> NDArray[np.uint64]:
    """By a float's top bits: the largest power of two within a unit of that digit, in ulps."""
    smallest = np.abs((np.arange(2**16, dtype=np.uint64) << _KIND_SHIFT).view(np.float64))
    with np.errstate(all="ignore"):
        # Zeros, subnormals, NaN and inf stay as they are, and nothing is rounded up to inf.
        is_rounded = (smallest >= np.finfo(float).tiny) & (smallest < 2.0**1023)
        unit = np.floor((np.floor(np.log10(smallest)) + 1 - digits) * np.log2(10))
        dropped = unit - np.floor(np.log2(smallest)) + _FRACTION_BITS
    return np.uint64(1) << np.where(is_rounded, dropped, 0).clip(0, _FRACTION_BITS).astype(
        np.uint64
    )
