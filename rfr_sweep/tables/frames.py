"""The inputs and the target of a DataFrame. What cannot be used is named, never just dropped."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rfr_sweep.errors import InputError, unknown_name
from rfr_sweep.text import counted, squashed
from rfr_sweep.variables import Floats

LARGEST_VALUE = 1e100

_UNNAMED = re.compile(r"(Unnamed: \d+(\.\d+)?)?")
_ROW_LABEL = re.compile(
    r"(?i:(.*[\W_])?(id|idx|index)|row[\W_]?(num|number|no)?|no\.?|nr\.?|#)|.*[a-z]I[dD]"
)
_MOST_LISTED = 30


@dataclass(frozen=True, eq=False)
class Columns:
    x: Floats
    y: Floats
    target: int  # its position
    left_out: list[int]  # the positions of the others that are no inputs
    notes: tuple[str, ...]


def read_frame(frame: pd.DataFrame, target: Any, row: str = "row", decimal: str = ".") -> Columns:
    """`row` is the word for what the index counts, and `decimal` the mark in text."""
    names = [str(name).strip() for name in frame.columns]
    position = _position_of(target, names)
    if frame.empty:
        raise InputError("the table has no rows")
    numbers: dict[int, Floats] = {}
    notes = []
    for index, (name, (_, column)) in enumerate(zip(names, frame.items(), strict=True)):
        is_unnamed, called = bool(_UNNAMED.fullmatch(name)), repr(name) if name else index + 1
        if is_unnamed and column.isna().all():  # a separator at the end of each line
            continue
        may_label = index != position and (
            _ROW_LABEL.fullmatch(name) or (is_unnamed and not numbers)
        )
        if may_label and _labels_rows(column, is_unnamed):
            notes.append(f"Column {called} only labels the rows, so it is no input.")
            continue
        if not name:
            raise InputError(
                f"column {called} has values, as in {row} {column.first_valid_index()}, but no name"
            )
        numbers[index] = _numbers(column, f"column {called}", row, decimal)
        if index == 0 != position and len(column) > 2 and np.all(np.diff(numbers[0]) == 1):
            notes.append(f"Column {called} counts the rows. It is an input, unless you name it id.")
    y = numbers.pop(position)
    require_varying(y, f"the target {names[position]!r}")
    if not numbers:
        raise InputError(f"the table has no input beside the target {names[position]!r}")
    left_out = [index for index in range(len(names)) if index not in numbers and index != position]
    return Columns(np.column_stack(list(numbers.values())), y, position, left_out, tuple(notes))


def require_varying(y: Floats, what: str) -> None:
    if y.min() == y.max():
        raise InputError(f"{what} is constant, {y[0]:g} in every row, so there is nothing to learn")


def _position_of(target: Any, names: list[str]) -> int:
    listed = [name for name in names if name]
    if target is None:
        shown = ", ".join(listed[:_MOST_LISTED]) + ", …" * (len(listed) > _MOST_LISTED)
        raise InputError(f"target is missing: name the column to predict, among {shown}")
    typed = str(target).strip()
    found = [index for index, name in enumerate(names) if name and name == typed] or [
        index for index, name in enumerate(names) if name and squashed(name) == squashed(typed)
    ]
    if len(found) > 1:
        places = " and ".join(f"{index + 1} ({names[index]!r})" for index in found)
        raise InputError(f"the target {typed!r} names several columns: {places}")
    if not found:
        message = unknown_name("target column", target, listed)
        raise InputError(message if len(message) < 600 else f"{message[:600]}…")
    return found[0]


def _labels_rows(column: pd.Series, is_unnamed: bool) -> bool:
    """All whole numbers or all text. A mixture may hide a row that is no data, such as a total."""
    numbers = pd.to_numeric(column, errors="coerce")
    is_of_one_kind = numbers.isna().all() or (numbers.astype(float) % 1 == 0).all()
    return bool(is_of_one_kind and column.notna().all() and (is_unnamed or column.is_unique))


def _numbers(column: pd.Series, what: str, row: str, decimal: str) -> Floats:
    if column.dtype.kind in "mMc":
        raise InputError(f"{what} holds {column.dtype}: turn it into real numbers, or remove it")
    given = column
    if column.dtype.kind not in "biuf":
        # Where the comma is the decimal mark, a point can only separate thousands.
        marks = str.maketrans(",.", ".,") if decimal == "," else {}
        cells = [cell.translate(marks) if isinstance(cell, str) else cell for cell in column]
        column = pd.to_numeric(pd.Series(cells, dtype=object), errors="coerce")
    values = column.to_numpy(np.float64, na_value=np.nan)
    if (usable := np.abs(values) < LARGEST_VALUE).all():
        return values
    first, others = int(np.argmin(usable)), int(np.sum(~usable)) - 1
    cell, place = given.iloc[first], f"{row} {given.index[first]}"
    place += f" and {counted(others, f'other {row}')}" * bool(others)
    if not usable.any() and isinstance(cell, str):
        raise InputError(
            f"{what} holds text, such as {cell[:40]!r} in {row} {given.index[first]}: "
            "encode it as numbers, or remove it"
        )
    if pd.api.types.is_scalar(cell) and pd.isna(cell):
        raise InputError(f"{what} has a missing value in {place}: fill or remove those rows")
    raise InputError(
        f"{what} has a value that is missing or no finite number, {str(cell)[:40]!r}, in {place}: "
        "correct or remove those rows"
    )
