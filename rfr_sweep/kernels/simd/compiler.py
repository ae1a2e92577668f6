"""How Numba compiles the functions that `theory/jit.py` marks.

There is no fastmath, and on a CPU no fused multiply-add. Reordering would undo the forms that
avoid cancellation, and without fusing, a point gives the same bits in any loop and on any CPU.
"""

import cmath
import math
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

from numba import njit, typeof, types
from numba.extending import overload, typeof_impl

from rfr_sweep.theory.jit import ByType, Compilable, sqrt

try:
    internals: Any = import_module("rfr_sweep.kernels.simd.internals")
except ImportError:
    internals = None

# NumPy's error model makes 1/0 infinite; Python's would raise, and so stop loops vectorising.
# Nothing allocates, so reference counting is off.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}

# LLVM inlines these. Numba's own inline="always" miscompiles an overload that is inside a loop.
_OF_OVERLOADS = OPTIONS | {"forceinline": True}


@cache
def source_of(marked: Compilable) -> Callable[..., Any]:
    """The Python function that a compiler translates, for a CPU or a GPU."""
    if not isinstance(marked, ByType):
        return marked.function

    @overload(marked.function, jit_options=_OF_OVERLOADS, strict=False)
    def choose(first: Any, second: Any) -> Any:
        case = marked.cases[first.instance_class]
        return lambda first, second: case(first, second)

    chosen = marked.function
    return lambda first, second: chosen(first, second)


@cache
def _compiled(marked: Compilable) -> Any:
    options = OPTIONS | {"forceinline": marked.inline, "no_cpython_wrapper": True}
    if internals is None or marked.alone:
        return njit(source_of(marked), **options)
    helper = internals.helper(source_of(marked), **options)
    if isinstance(marked, ByType):  # spares compiling two functions that only pass the call on
        internals.forward(helper, lambda first: _compiled(marked.cases[first.instance_class]))
    return helper


@typeof_impl.register(Compilable)
def _type_of_marked(marked: Compilable, context: Any) -> Any:
    return typeof(_compiled(marked))


@overload(sqrt, jit_options=_OF_OVERLOADS, strict=False)
def _sqrt_by_type(x: Any) -> Any:
    """NumPy's sqrt would do for both types, but not on CUDA."""
    root = cmath.sqrt if isinstance(x, types.Complex) else math.sqrt
    return lambda x: root(x)
