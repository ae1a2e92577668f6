"""Marks for the functions that Python runs as they are, and that kernels compile into themselves.

Nothing here imports the compiler: `kernels/simd/compiler.py` teaches it these marks. Python
computes on NumPy's scalars, so 1/0 is infinite there too, and both give the same bits.
"""

from collections.abc import Callable, Mapping
from contextvars import ContextVar
from functools import update_wrapper
from typing import Any, TypeVar, cast

import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

_NUMPY_SCALARS: dict[type, type] = {float: np.float64, int: np.int64, complex: np.complex128}
_is_nested = ContextVar("is_nested", default=False)


class Compilable:
    """A function of numbers and tuples of them, with IEEE arithmetic whoever runs it."""

    def __init__(self, function: Callable[..., Any], inline: bool, alone: bool = False) -> None:
        update_wrapper(self, function)
        self.function, self.inline, self.alone = function, inline, alone

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if _is_nested.get():
            return self.function(*args, **kwargs)
        outermost = _is_nested.set(True)
        try:
            with np.errstate(all="ignore"):
                named = {name: _with_numpy_scalars(value) for name, value in kwargs.items()}
                return self.function(*_with_numpy_scalars(args), **named)
        finally:
            _is_nested.reset(outermost)


class ByType(Compilable):
    """A function of two arguments, with a case for each type of named tuple in the first."""

    def __init__(self, cases: Mapping[type, Any], summary: str) -> None:
        self.cases: dict[type, Callable[..., Any]] = dict(cases)
        super().__init__(lambda first, second: self.cases[type(first)](first, second), inline=True)
        self.__doc__ = summary


def inlined(function: F) -> F:
    """Compile `function` into each caller, so that a loop round it can vectorise."""
    return cast(F, Compilable(function, inline=True))


def optimised_then_inlined(function: F) -> F:
    """As `inlined`, but optimised alone first. That compiles slowly, so measure what it gains."""
    return cast(F, Compilable(function, inline=True, alone=True))


def called(function: F) -> F:
    """Compile `function` once. For those that iterate, which no loop can vectorise anyway."""
    return cast(F, Compilable(function, inline=False))


def interpreted(function: F) -> F:
    """For a function that only Python runs, with the arithmetic of those that it calls."""
    return called(function)


def sqrt(x: Any) -> Any:
    """The square root of a real or a complex number, and NaN for a negative real one."""
    return np.sqrt(x)


def _with_numpy_scalars(value: Any) -> Any:
    """`value`, with each of Python's numbers in it replaced by NumPy's."""
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(map(_with_numpy_scalars, value))
    return _NUMPY_SCALARS[type(value)](value) if type(value) in _NUMPY_SCALARS else value
