"""Notes on numbers that are used as they are, but that may not be what they seem."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import isclose
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rfr_sweep.tables.names import ROW_LABEL, listed
from rfr_sweep.tables.options import to_call_missing, to_drop
from rfr_sweep.tables.sizes import spreads
from rfr_sweep.text import counted
from rfr_sweep.variables import Floats

_MOST_ROWS_SEARCHED = 5000  # for a value that stands for "missing"
_MOST_CODES = 3  # side by side, such as -7, -8 and -9
_NINES = re.compile(r"-?999+(\.9+)?|-99(\.9+)?")
_LIKE_A_CODE = re.compile(r"-\d+|9+[6-9]?(\.9+)?|77+|88+|255|32767|65535")
_FEW_VALUES = 10
_SHARE_OF_REPEATS, _FEWEST_REPEATS = 0.05, 5  # a few equal rows change little
_ALIKE = 1e-6  # of a column's spread
_CELLS_AT_ONCE = 2**18


def doubts(x: NDArray[Any], y: NDArray[Any], names: Sequence[str]) -> Iterator[str]:
    """`names` has one for each column of `x`, and then the target's."""
    yield from _codes_for_missing(x, y, names)
    if _ends_in_a_total(x, y):
        yield "The last row's target is the sum of the others. If that row is a total, remove it."
    yield from _repeated_rows(x, y)


def like_a_label(name: str, values: Floats) -> Iterator[str]:
    """Of an input that may be none. If the rows are sorted by the target, it gives that away."""
    remedy = f"It is an input, unless you give {to_drop([name])}."
    if _counts_rows(values):
        yield f"Column {name!r} counts the rows. {remedy}"
    elif ROW_LABEL.fullmatch(name) and not (values % 1).any() and _is_mostly_distinct(values):
        yield f"Column {name!r} may only label the rows, though some values repeat. {remedy}"


def _counts_rows(values: Floats) -> bool:
    """As a time or a serial number does, and the hour of the day does not."""
    steps = np.diff(values)
    is_stepping = len(steps) > 1 and 2 * max(np.sum(steps == 1), np.sum(steps == -1)) > len(steps)
    return bool(is_stepping) and _is_mostly_distinct(values)


def _is_mostly_distinct(values: Floats) -> bool:
    return len(np.unique(values)) > 0.9 * len(values)


def _ends_in_a_total(x: NDArray[Any], y: NDArray[Any]) -> bool:
    """A target of both signs, or of few values, can equal the others' sum by chance."""

    def is_sum(values: NDArray[Any]) -> bool:
        last, others = float(values[-1]), values[:-1].astype(float)
        return isclose(last, others.sum(), rel_tol=1e-3) and int(np.count_nonzero(others)) > 2

    return is_sum(y) and (abs(float(y[-1])) > 2 * abs(y[:-1]).max() or any(map(is_sum, x.T)))


def _codes_for_missing(x: NDArray[Any], y: NDArray[Any], names: Sequence[str]) -> Iterator[str]:
    rows = np.random.default_rng(0).permutation(len(y))[:_MOST_ROWS_SEARCHED]
    holders = defaultdict(list)
    for name, column in zip(names, [*x.T, y], strict=True):
        values, counts = np.unique(column[rows].astype(float), return_counts=True)
        for value in (*_first_codes(values, counts), *_first_codes(values[::-1], counts[::-1])):
            holders[value].append(f"{name} ({counted(np.sum(column == value), 'row')})")
    for value, places in holders.items():
        yield (
            f"The value {value:.15g} lies far from all others in {listed(places)}, and is used as "
            f'a number. If it stands for "missing", give {to_call_missing(value)}.'
        )


def _first_codes(values: Floats, counts: NDArray[np.intp]) -> list[float]:
    """The codes that a column's distinct values begin with, in rising or in falling order."""
    for last in reversed(range(min(_MOST_CODES, len(values) - 2))):
        others = values[last + 1 :]
        if all(
            _stands_apart(values[i], counts[i], others, counts[last + 1 :]) for i in range(last + 1)
        ):
            return values[: last + 1].tolist()
    return []


def _stands_apart(value: float, count: int, others: Floats, counts: NDArray[np.intp]) -> bool:
    """The less a value looks like a code, the farther from the `others` it must lie."""
    is_nines, is_like_a_code = (form.fullmatch(f"{value:g}") for form in (_NINES, _LIKE_A_CODE))
    gap = abs(others[0] - value) / abs(others[-1] - others[0])
    if count < (1 if is_nines else 2 if gap > 5 else 3):
        return False
    if len(others) < _FEW_VALUES:  # a far level of a scale is no code
        return bool((is_nines or is_like_a_code) and gap > 5)
    if is_nines or is_like_a_code or value <= -1:
        is_out_of_range = value < 0 <= others.min() and count > counts[0]
        return bool(is_out_of_range or gap > (1 / 3 if is_nines or value < 0 else 1))
    if value in (0, 1):  # which are real if they are common
        return bool(gap > 1 and 4 * count < counts.sum())
    return bool(gap > 2)


def _repeated_rows(x: NDArray[Any], y: NDArray[Any]) -> Iterator[str]:
    """Columns of few values give equal rows by chance, and as many if the target is shuffled."""
    of_x, of_y = _hashes(x), _hashes(y[:, None])
    shuffled = np.random.default_rng(0).permutation(of_y)
    repeats, by_chance = (_count_copies(of_x, each) for each in (of_y, shuffled))
    if repeats - by_chance >= max(_SHARE_OF_REPEATS * len(y), _FEWEST_REPEATS):
        yield (
            f"{repeats:,} of the {len(y):,} rows are repeats of others, in the target too. If "
            "they are copies, remove the duplicates: a row whose copy is trained on is no test, so "
            "errors come out too low, down to 0, and the best ridge too small."
        )


def _count_copies(of_x: NDArray[np.int64], of_y: NDArray[np.int64]) -> int:
    """The rows that repeat an earlier one. Both arguments hold a hash for each row.

    Inputs that also occur with another target do not count, since no model can learn them by heart.
    """
    group, distinct = pd.factorize(of_x)
    targets = np.empty(len(distinct), np.int64)
    targets[group] = of_y  # any one of each group's
    is_mixed = np.bincount(group, of_y != targets[group]) > 0
    return int((np.bincount(group) - 1)[~is_mixed].sum())


def _hashes(x: NDArray[Any]) -> NDArray[np.int64]:
    """One number for each row, which ignores its last digits."""
    low, unit = x.min(axis=0).astype(float), spreads(x)
    unit[unit == 0] = np.inf
    factors = np.random.default_rng(0).integers(2**63, size=len(low))
    blocks = np.array_split(x, x.size // _CELLS_AT_ONCE + 1)
    steps = (np.rint((block - low) / unit / _ALIKE).astype(np.int64) for block in blocks)
    return np.concatenate([each @ factors for each in steps])
