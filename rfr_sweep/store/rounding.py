"""Keeping a number of significant digits, so that the rest of a float is zeros, which compress."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

_FRACTION_BITS = 52
_KIND_SHIFT = 48  # a float's top 16 bits decide its rounding
_CELLS_IN_CACHE = 2**15


def round_in_place(values: NDArray[np.float64], digits: int) -> None:
    """Move each of the contiguous `values` by at most half a unit of its last kept digit."""
    bits, steps = values.reshape(-1).view(np.int64), _steps(digits)
    for start in range(0, bits.size, _CELLS_IN_CACHE):
        block = bits[start : start + _CELLS_IN_CACHE]
        step = steps.take(block >> _KIND_SHIFT, mode="wrap")
        block += step >> 1
        block &= -step


@cache
def _steps(digits: int) -> NDArray[np.int64]:
    """By a float's top bits: the largest power of two within a unit of that digit, in ulps."""
    smallest = np.abs((np.arange(2**16, dtype=np.uint64) << _KIND_SHIFT).view(np.float64))
    with np.errstate(all="ignore"):
        # Zeros, subnormals, NaN and inf stay as they are, and nothing is rounded up to inf.
        is_rounded = (smallest >= np.finfo(float).tiny) & (smallest < 2.0**1023)
        unit = np.floor((np.floor(np.log10(smallest)) + 1 - digits) * np.log2(10))
        dropped = unit - np.floor(np.log2(smallest)) + _FRACTION_BITS
    return 1 << np.where(is_rounded, dropped, 0).clip(0, _FRACTION_BITS).astype(np.int64)
