"""Making any callable of one real number act on arrays of any shape."""

import math
import reprlib
import sys
import warnings
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rfr_sweep.errors import InputError
from rfr_sweep.variables import Floats

_PROBE = np.array([-1.9, 0.7, -0.4, 2.3, 0.1, 1.2])
_HOW_TO_WRAP = (
    ". If it needs tensors of its own kind, wrap it, as in "
    "lambda x: f(torch.as_tensor(x).float()).detach().numpy()"
)


@dataclass(frozen=True)
class Elementwise:
    """The user's function, with float64 arrays in and out."""

    function: Callable[[Any], Any]
    takes_arrays: bool

    @classmethod
    def of(cls, function: Callable[[Any], Any]) -> "Elementwise":
        if _needs_tensors(function):
            function = _OnTensors.of(function)
        result = cls(function, _takes_arrays(function))
        together, apart = result(_PROBE), np.concatenate([result(_PROBE[:2]), result(_PROBE[2:])])
        # The allowance is for single precision, whose last bit may depend on an array's length.
        if not np.allclose(together, apart, rtol=1e-5, atol=1e-7, equal_nan=True):
            raise InputError("its value at a point is random, or depends on the other points")
        return result

    def __call__(self, x: ArrayLike) -> Floats:
        points = np.array(x, dtype=np.float64)  # a copy, since the function may work in place
        flat = points.ravel()
        with np.errstate(all="ignore"):
            values = self._call(flat) if self.takes_arrays else self._call_on_each(flat)
        return _real_numbers(values, flat.size).reshape(points.shape)

    def _call_on_each(self, points: Floats) -> list[Any]:
        return [self._call(x) for x in points.tolist()]

    def _call(self, x: float | Floats) -> Any:
        try:
            return self.function(x)
        except Exception as error:
            if isinstance(error, OverflowError | ZeroDivisionError) and not self.takes_arrays:
                return math.inf  # as NumPy would have it
            place = "on an array" if self.takes_arrays else f"at x = {x:.6g}"
            hint = _HOW_TO_WRAP * ("tensor" in str(error).lower())
            raise InputError(f"it raised {type(error).__name__} {place}: {error}{hint}") from error


@dataclass(frozen=True)
class _OnTensors:
    """A function or a module of PyTorch, on NumPy's arrays."""

    function: Callable[[Any], Any]

    @classmethod
    def of(cls, function: Any) -> "_OnTensors":
        """A module's parameters are copied, to the CPU and in double precision."""
        import torch

        is_module = isinstance(function, torch.nn.Module)
        return cls(deepcopy(function).to("cpu", torch.float64) if is_module else function)

    def __call__(self, x: Floats) -> Any:
        import torch

        with torch.no_grad():
            return self.function(torch.as_tensor(x, dtype=torch.float64)).numpy(force=True)


def _needs_tensors(function: Callable[[Any], Any]) -> bool:
    """Whether it takes neither an array nor a float, but a tensor. PyTorch is never imported."""
    if "torch" not in sys.modules or _takes_arrays(function):
        return False
    try:
        float(function(float(_PROBE[1])))
    except Exception:
        return _takes_arrays(_OnTensors.of(function))
    return False


def _takes_arrays(function: Callable[[Any], Any]) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            return np.shape(function(_PROBE.copy())) == _PROBE.shape
    except Exception:  # a function of scalars may fail on an array in any way
        return False


def _real_numbers(values: Any, size: int) -> Floats:
    try:
        array = np.asarray(values)
        is_real = array.dtype.kind in "bfiu" or (array.dtype.kind == "O" and None not in array)
        if is_real and array.shape == (size,):
            return array.astype(np.float64, copy=False)
    except (TypeError, ValueError):
        pass
    raise InputError(f"it must return one real number for each x, not {reprlib.repr(values)}")
