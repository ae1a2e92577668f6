"""Axes written with ranges. They are counted before they are generated, so size costs nothing."""

import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil, isfinite, log10
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.errors import InputError
from rfr_sweep.numeric import read_count, read_typed
from rfr_sweep.text import with_standard_keys
from rfr_sweep.variables import INPUTS

MOST_VALUES = 10_000_000

_DIGITS = 13  # the most that the errors of a power leave alone
_MOST_RECORDED = 10_000
_RANGE = "{ linear = [0, 1], num = 11 } or { log = [0.1, 100], num = 64 }"


@dataclass(frozen=True, order=True)
class Range:
    low: float
    high: float
    scale: str
    num: int

    def values(self) -> NDArray[np.float64]:
        """Python's power, not NumPy's: that differs between CPUs, and a resume compares bits."""
        last, is_log = self.num - 1, self.scale == "log"
        low, high = (log10(self.low), log10(self.high)) if is_log else (self.low, self.high)
        shares = (i / last for i in range(1, last))
        inner = (low * (1 - share) + high * share for share in shares)
        if is_log:
            inner = (10.0 ** min(exponent, 308.25) for exponent in inner)
        size = max(-self.low, self.high)
        if self.low < 0:  # where the ends cancel, only the digits of their size are right
            inner = (round(value, _DIGITS - ceil(log10(size))) + 0.0 for value in inner)
        # Rounding gives 0.3 for 0.30000000000000004, but would spoil a very narrow range.
        if (self.high - self.low) / last > 10.0 ** (3 - _DIGITS) * size:
            inner = (float(f"{value:.{_DIGITS}g}") for value in inner)
        between = np.fromiter(inner, np.float64, last - 1).clip(self.low, self.high)
        return np.concatenate([[self.low], between, [self.high]])


@dataclass(frozen=True)
class WrittenAxis:
    name: str
    numbers: NDArray[np.float64]  # 0-d for a scalar coordinate
    ranges: tuple[Range, ...] = ()

    @property
    def size(self) -> int:
        """The length, before repeats are merged."""
        return self.numbers.size + sum(part.num for part in self.ranges)

    def resolve(self) -> tuple[NDArray[np.float64], Any]:
        """The sorted values, and one way to write them that ignores order and repeats."""
        if self.numbers.ndim == 0:
            return self.numbers, float(self.numbers)
        generated = np.concatenate([[], *(part.values() for part in self.ranges)])
        if INPUTS[self.name].domain.whole:
            generated = generated.round()
        extra = np.unique(self.numbers[~np.isin(self.numbers, generated)])
        listed = extra.tolist() if extra.size <= _MOST_RECORDED else [f"{extra.size} listed values"]
        written = listed + [{r.scale: [r.low, r.high], "num": r.num} for r in self.ranges]
        only_range = not listed and len(written) == 1
        return np.union1d(extra, generated), written[0] if only_range else written


def has_range(value: Any) -> bool:
    items = value if isinstance(value, list | tuple) else [value]
    return any(issubclass(kind, Mapping) for kind in set(map(type, items)))


def read_axis(name: str, value: Any) -> WrittenAxis:
    """A number, a range, or a list that mixes them. From Python, also an array."""
    if hasattr(value, "__array__"):
        value = _array(name, value)
        if value.dtype.kind in "fiu":
            _check_length(name, value.size)
            return WrittenAxis(name, np.asarray(value.astype(np.float64) + 0.0))
        value = value.tolist()
    if isinstance(value, Mapping):
        value = [value]
    if isinstance(value, str | bytes) or not isinstance(value, Sequence):
        return WrittenAxis(name, np.array(_number(name, value)))
    _check_length(name, len(value))
    parts = [_range(name, v) if isinstance(v, Mapping) else _number(name, v) for v in value]
    numbers = np.array([part for part in parts if isinstance(part, float)])
    axis = WrittenAxis(
        name, numbers, tuple(sorted({part for part in parts if isinstance(part, Range)}))
    )
    _check_length(name, axis.size)
    return axis


def _array(name: str, value: Any) -> NDArray[Any]:
    if np.ndim(value) > 1 or getattr(value, "dims", ()) not in ((), (name,)):
        raise InputError(
            f"{name} must be a number or a list: a spec sweeps a lattice of 1-D axes. For "
            "scattered points, call the task's own function."
        )
    if np.ma.is_masked(value):
        raise InputError(f"{name} has masked values")
    return np.asarray(value)


def _number(name: str, value: Any) -> float:
    try:
        return read_typed(name, value)
    except InputError as error:
        raise InputError(
            f"{error}. An axis takes numbers in {INPUTS[name].domain} and ranges such as {_RANGE}"
        ) from None


def _range(name: str, table: Mapping[Any, Any]) -> Range | float:
    table = with_standard_keys(table, ("linear", "log", "num"), f"key in the range of {name}:")
    if len(table) != 2 or "num" not in table:
        raise InputError(f"{name}: a range has num and either linear or log, as in {_RANGE}")
    num = read_count(f"{name}: num", table.pop("num"), MOST_VALUES)
    [(scale, given)] = table.items()
    if not isinstance(given, list | tuple | np.ndarray) or len(given) != 2:
        raise InputError(
            f"{name}: {scale} = {reprlib.repr(given)} must be two end values: {_RANGE}"
        )
    ends = [read_typed(f"{name}: {scale}", end) for end in given]
    _check_ends(name, scale, ends)
    return ends[0] if num == 1 or ends[0] == ends[1] else Range(min(ends), max(ends), scale, num)


def _check_ends(name: str, scale: str, ends: list[float]) -> None:
    shown, domain = f"{name}: {scale} = {ends}", INPUTS[name].domain
    if not all(map(isfinite, ends)):
        raise InputError(f"{shown} needs finite ends. List inf beside the range: [{{ ... }}, inf]")
    if scale == "log" and min(ends) <= 0:
        raise InputError(
            f"{shown} reaches or crosses 0. Give positive end values, not their exponents, and "
            "list 0 beside the range: [0, { log = [1e-4, 1], num = 5 }]"
        )
    if not domain.contains(np.array(ends)).all():
        raise InputError(f"{shown} has an end outside the allowed range, {domain}")


def _check_length(name: str, length: int) -> None:
    if length == 0:
        raise InputError(f"{name} is empty: give at least one value in {INPUTS[name].domain}")
    if length > MOST_VALUES:
        raise InputError(f"{name} has {length:,} values, and the limit is {MOST_VALUES:,} an axis")
