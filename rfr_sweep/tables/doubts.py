"""Notes on numbers that are used as they are, but that may not be what they seem."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import isclose
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.tables.names import listed
from rfr_sweep.tables.options import to_call_missing, to_drop
from rfr_sweep.tables.sizes import spreads, varies_by_rounding
from rfr_sweep.text import counted
from rfr_sweep.variables import Floats

_MOST_ROWS_SEARCHED = 5000  # for a value that stands for "missing"
_NINES = re.compile(r"-?999+(\.9+)?|-99(\.9+)?")
_FEW_VALUES = 10
_SHARE_OF_REPEATS = 0.05  # a few equal rows are chance, and change little
_ALIKE = 1e-6  # of a column's spread
_CELLS_AT_ONCE = 2**18


def doubts(x: NDArray[Any], y: NDArray[Any], names: Sequence[str]) -> Iterator[str]:
    """`names` has one for each column of `x`, and then the target's."""
    yield from _codes_for_missing(x, y, names)
    if rounded := [names[index] for index in varies_by_rounding(x)]:
        yield f"What varies only by rounding counts as constant: {listed(rounded)}."
    last, others = float(y[-1]), y[:-1].astype(float)
    if abs(last) > 2 * abs(others).max(initial=0) and isclose(last, others.sum(), rel_tol=1e-3):
        yield "The last row's target is the sum of the others. If that row is a total, remove it."
    if (repeats := _repeats(x, y)) >= max(_SHARE_OF_REPEATS * len(y), 2):
        yield (
            f"{repeats:,} of the {len(y):,} rows are repeats of others, in the target too. If "
            "they are copies, remove the duplicates: a row whose copy is trained on is no test, so "
            "errors come out too low, down to 0, and the best ridge too small."
        )


def counting_rows(name: str, values: Floats) -> Iterator[str]:
    """A time or a serial number. If the rows are sorted by the target, it gives the target away."""
    steps = np.diff(values)
    steps *= np.sign(steps[:1])
    if len(steps) > 1 and (steps > 0).all() and 2 * np.sum(steps == 1) > len(steps):
        yield f"Column {name!r} counts the rows. It is an input, unless you give {to_drop([name])}."


def _codes_for_missing(x: NDArray[Any], y: NDArray[Any], names: Sequence[str]) -> Iterator[str]:
    rows = np.random.default_rng(0).permutation(len(y))[:_MOST_ROWS_SEARCHED]
    holders = defaultdict(list)
    for name, column in zip(names, [*x.T, y], strict=True):
        values, counts = np.unique(column[rows].astype(float), return_counts=True)
        for step in (1, -1):
            if _stands_apart(values[::step], counts[::step]):
                value = float(values[::step][0])
                holders[value].append(f"{name} ({counted(np.sum(column == value), 'row')})")
    for value, places in holders.items():
        yield (
            f"The value {value:.15g} lies far from all others in {listed(places)}, and is used as "
            f'a number. If it stands for "missing", give {to_call_missing(value)}.'
        )


def _stands_apart(values: Floats, counts: NDArray[np.intp]) -> bool:
    """Whether the first of a column's distinct values, in order, looks like a code."""
    value, others = values[0], values[1:]
    is_nines = bool(_NINES.fullmatch(f"{value:.15g}"))
    if len(others) < 2 or value == 1 or not (is_nines or counts[0] >= 3):
        return False
    width = abs(others[-1] - others[0])
    gap = abs(others[0] - value) / width
    if len(others) < _FEW_VALUES:  # a rare level of a scale is no code
        return bool(gap > 5)
    if value <= -1 and value % 1 == 0 and others.min() >= 0:  # the only negative one
        return True
    return bool(gap > (1 / 3 if is_nines or value < 0 else 1))


def _repeats(x: NDArray[Any], y: NDArray[Any]) -> int:
    """How many rows equal an earlier one, up to their last digits. Each is hashed to one number."""
    low = np.append(x.min(axis=0), y.min()).astype(float)
    unit = np.append(spreads(x), spreads(y))
    unit[unit == 0] = np.inf
    factors = np.random.default_rng(0).integers(2**63, size=len(low))
    hashes, step = [], _CELLS_AT_ONCE // len(low) + 1
    for start in range(0, len(y), step):
        block = np.column_stack([x[start : start + step], y[start : start + step]])
        hashes.append(np.rint((block - low) / unit / _ALIKE).astype(np.int64) @ factors)
    return len(y) - len(np.unique(np.concatenate(hashes)))
