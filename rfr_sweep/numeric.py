"""The one reader of users' numbers, for arguments, specs and commands. It needs no xarray."""

import reprlib
from math import inf
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.errors import InputError
from rfr_sweep.text import unquoted
from rfr_sweep.variables import Domain, Floats

_ANY = Domain(-inf)
SEEDS = Domain(0, with_low=True, whole=True)


def as_floats(value: Any) -> Floats | None:
    """A copy as float64, or None. NumPy alone would take True, "1" and None for numbers."""
    try:
        array = np.asarray(value)
        if array.dtype.kind not in "fiuO" or (array is not value and _hides_a_non_number(value)):
            return None
        if array.dtype.kind == "O" and _hides_a_non_number(list(array.flat)):
            return None
        # Adding 0 turns -0.0, which would carry its sign into divisions, into 0.0.
        return np.asarray(array.astype(np.float64, copy=False) + 0.0)
    except (TypeError, ValueError, OverflowError):
        return None


def _hides_a_non_number(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return not {str, bool, type(None)}.isdisjoint(map(type, value))
    return hasattr(value, "mask") and np.ma.is_masked(value)


def read_numbers(name: str, value: Any, domain: Domain) -> NDArray[Any]:
    """An array of any shape, with every value in `domain`. Whole numbers come as integers."""
    numbers = as_floats(value)
    if numbers is None:
        raise InputError(f"{name} = {reprlib.repr(value)} is not a number in {domain}")
    if numbers.size == 0:
        raise InputError(f"{name} is empty: give at least one value in {domain}")
    _check_domain(name, numbers, domain)
    return numbers.astype(np.int64) if domain.whole else numbers


def _check_domain(name: str, numbers: Floats, domain: Domain) -> None:
    extremes = numbers if domain.whole else np.array([numbers.min(), numbers.max()])
    if not domain.contains(extremes).all():
        bad = float(numbers[~domain.contains(numbers)].flat[0])
        noiseless = name == "snr" and bad == inf
        hint = "; for a noiseless target give f1 in place of snr, with tau = 0" if noiseless else ""
        raise InputError(f"{name} = {bad!r} is outside its allowed range, {domain}{hint}")


def read_number(name: str, value: Any, domain: Domain = _ANY) -> float:
    """One finite number in `domain`, which may come as a NumPy scalar or a 0-d DataArray."""
    number = as_floats(value)
    if number is None or number.ndim or not np.isfinite(number):
        shown = value if number is None else number.tolist()
        raise InputError(f"{name} must be one finite number, not {reprlib.repr(shown)}")
    _check_domain(name, number, domain)
    return float(number)


def read_whole(name: str, value: Any, domain: Domain) -> int:
    """As `read_number`, but exact beyond 2⁵³ too, as a seed must be."""
    number = read_number(name, value)
    if not domain.contains(np.array(number)):
        raise InputError(f"{name} = {number:.15g} is not allowed: {name} must be among {domain}")
    return int(value if isinstance(value, Integral) else number)


def read_typed(name: str, value: Any) -> float:
    """Any one number from a spec or a command line, where it may be in quotes."""
    if type(value) is float:  # a list can have millions
        return value + 0.0
    number = as_floats(bare := unquoted(value))
    if number is None and type(bare) is int:
        raise InputError(f"{name}: a number is too large for a float")
    if number is None or number.ndim:
        raise InputError(f"{name}: {reprlib.repr(value)} is not a number")
    return float(number)


def read_count(name: str, value: Any, most: int) -> int:
    """A typed whole number from 1 to `most`."""
    number = read_typed(name, value)
    if not (1 <= number <= most and number.is_integer()):
        raise InputError(
            f"{name} = {number:.15g} must be a whole number from 1 to the limit, {most:,}"
        )
    return int(number)
