"""The same scalar functions on a CUDA device. Importing this module does not import CUDA."""

from importlib.util import find_spec
from typing import Any

import numba
import numpy as np

from rfr_sweep.errors import InputError, install_hint

_chosen_gpu = 0


def require_gpu() -> None:
    """Raise an InputError that says what is missing, unless kernels can run."""
    if find_spec("numba_cuda") is None and not numba.config.ENABLE_CUDASIM:
        raise InputError(
            f'device "cuda" needs the cuda extra, which is not installed: {install_hint("cuda")}'
        )
    if not import_cuda().is_available():
        raise InputError(
            'device "cuda" needs an NVIDIA GPU and its driver, and none was found. '
            "The cuda extra is installed. Check nvidia-smi and CUDA_VISIBLE_DEVICES."
        )


def import_cuda() -> Any:
    # numba-cuda 0.30 looks this name up on import, and NumPy 2.5 removed it.
    vars(np).setdefault("row_stack", np.vstack)
    from numba import cuda

    return cuda


def use_gpu(index: int) -> None:
    """Run this process's kernels on the GPU `index`, counted round the visible ones."""
    global _chosen_gpu
    _chosen_gpu = index % len(import_cuda().gpus)


def chosen_gpu() -> int:
    return _chosen_gpu
