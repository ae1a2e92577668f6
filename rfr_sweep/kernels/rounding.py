"""The loop of `store/rounding.py`. NumPy would take six passes over the values."""

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.kernels.simd.cache import kernel


@kernel
def round_to_steps(bits: NDArray[np.uint64], steps: NDArray[np.uint64], shift: np.uint64) -> None:
    """Round each number to a multiple of a power of two, which is `steps[number >> shift]`."""
    for i in range(len(bits)):
        step = steps[bits[i] >> shift]
        bits[i] = (bits[i] + (step >> np.uint64(1))) & ~(step - np.uint64(1))
