"""A table's cells as they were written: each is a number, a text, or missing."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from math import isnan, nan
from numbers import Real
from typing import Any, Self
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rfr_sweep.text import unquoted
from rfr_sweep.variables import Floats

MISSING_WORDS = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null"})

Mask = NDArray[np.bool_]

# Where the comma is the decimal mark, a point can only separate thousands, and is no number.
_SWAPPED_MARKS = str.maketrans(",.", ".,")


@dataclass(frozen=True, eq=False)
class Column:
    numbers: Floats  # NaN where a cell is no number
    texts: NDArray[np.object_] | None = None  # "" where a cell is no text. None if none is.

    @classmethod
    def of(cls, cells: NDArray[np.object_], decimal: str = ".") -> Self:
        """From Python objects of any kind."""
        with suppress(TypeError, ValueError):
            return cls(numbers_in(cells, decimal))
        codes, distinct = pd.factorize(np.frompyfunc(_plain, 1, 1)(cells))
        numbers, texts = zip(*(read_cell(cell, decimal) for cell in distinct), strict=True)
        return cls(np.array(numbers)[codes], np.array(texts, object)[codes] if any(texts) else None)

    @property
    def all_texts(self) -> NDArray[np.object_]:
        return np.full(len(self.numbers), "", object) if self.texts is None else self.texts

    @property
    def is_text(self) -> Mask:
        return np.zeros(len(self.numbers), bool) if self.texts is None else self.texts != ""

    @property
    def is_missing(self) -> Mask:
        return np.isnan(self.numbers) & ~self.is_text

    def words(self) -> NDArray[np.object_]:
        """Every cell as text in lower case, for a column of categories. A missing one is ""."""
        words, is_number = self.all_texts.copy(), ~np.isnan(self.numbers)
        words[is_number] = [f"{number:.15g}" for number in self.numbers[is_number]]
        codes, distinct = pd.factorize(words)
        return np.array(list(map(_folded, distinct)), object)[codes]

    def holds(self, value: float | str) -> Mask:
        if not isinstance(number := unquoted(value), str):
            single = np.float32(number) if number % 1 > 0 else number  # as float32 holds -99.9
            return (self.numbers == number) | (self.numbers == single)
        return self.is_text & (self.texts is not None and self.words() == _folded(number))

    def without(self, values: Iterable[float | str]) -> "Column":
        """With the cells that hold one of `values` made missing."""
        column = self
        for value in values:
            if (found := column.holds(value)).any():
                texts = None if column.texts is None else np.where(found, "", column.texts)
                column = Column(np.where(found, nan, column.numbers), texts)
        return column


@dataclass(frozen=True, eq=False)
class Sheet:
    """The named columns of a file or a DataFrame, before any is judged."""

    names: list[str]
    columns: list[Column]
    places: pd.Index | NDArray[np.intp]  # of each row: its line in the file, or its label
    unit: str  # the word for a place
    decimal: str = "."
    faults: list[str] = field(default_factory=list)  # that were met on the way
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, frame: pd.DataFrame, decimal: str = ".") -> Self:
        columns = [_column_of(series, decimal) for _, series in frame.items()]
        return cls([str(name).strip() for name in frame], columns, frame.index, "row", decimal)

    def place(self, row: int) -> str:
        return f"{self.unit} {self.places[row]}"


def numbers_in(cells: NDArray[np.object_], decimal: str) -> Floats:
    """The quick way, for an array of texts that are all numbers. Anything else raises."""
    joined = "\n".join(cells.ravel().tolist())
    if "_" in joined:  # Python takes 1_2 for twelve
        raise ValueError("an underscore is no part of a number")
    if decimal == ",":
        swapped = joined.translate(_SWAPPED_MARKS).split("\n")
        cells = np.array(swapped, object).reshape(cells.shape)
    return cells.astype(np.float64)


def read_cell(cell: str | float, decimal: str = ".") -> tuple[float, str]:
    """The cell's number or NaN, and its text or "". A missing cell has neither."""
    if not isinstance(cell, str):
        return cell, ""
    if (text := cell.strip()).lower() in MISSING_WORDS:
        return nan, ""
    with suppress(ValueError):
        if "_" not in text:
            typed = text.translate(_SWAPPED_MARKS) if decimal == "," else text
            return float(typed.replace("−", "-")), ""
    return nan, text


def _folded(word: str) -> str:
    """The same in any letter case, and however its accents and wide letters are encoded."""
    return normalize("NFKC", word).casefold()


def _plain(cell: Any) -> str | float:
    """A text or a float. True is a text, which is not equal to 1."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, Real) and not isinstance(cell, bool):
        return "" if isnan(cell) else float(cell)
    return "" if pd.isna(cell) is True else str(cell)


def _column_of(series: pd.Series, decimal: str) -> Column:
    if series.dtype.kind in "iuf":
        return Column(series.to_numpy(np.float64, na_value=nan))
    return Column.of(series.to_numpy(object), decimal)
