"""The compiler's options, in one place.

There is no fastmath, and on a CPU no fused multiply-add. Reordering would undo the forms that
avoid cancellation, and without fusing, a point gives the same bits in any loop and on any CPU.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import config, njit

F = TypeVar("F", bound=Callable[..., Any])

# NumPy's error model makes 1/0 infinite; Python's would raise, and so stop loops vectorising.
# Nothing allocates, so reference counting is off.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}

# Only Numba's CUDA simulator calls these functions from Python, and wrappers are slow to compile.
_INNER = OPTIONS | {"no_cpython_wrapper": not config.ENABLE_CUDASIM}


def inlined(function: F) -> F:
    """Compile `function` into each caller, so that a loop round it can vectorise."""
    return cast(F, njit(forceinline=True, **_INNER)(function))


def called(function: F) -> F:
    """Compile `function` once. For those that iterate, which no loop can vectorise anyway."""
    return cast(F, njit(**_INNER)(function))
