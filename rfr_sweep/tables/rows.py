"""Gathering a file's rows into columns, a block at a time to keep the memory small."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rfr_sweep.tables.cells import Column, Sheet, numbers_in
from rfr_sweep.tables.layout import Layout, Row
from rfr_sweep.text import counted
from rfr_sweep.variables import Floats


@dataclass(frozen=True, eq=False)
class RowBlock:
    """Some consecutive rows of a file."""

    places: NDArray[np.intp]  # the line on which each begins
    numbers: Floats  # columns × rows, with NaN where a cell is no number
    texts: dict[int, NDArray[np.object_]]  # of the columns that have any
    too_long: list[tuple[int, int]] = field(default_factory=list)  # each one's line and length

    @classmethod
    def of_columns(cls, places: NDArray[np.intp], columns: Sequence[Column]) -> Self:
        texts = {i: column.texts for i, column in enumerate(columns) if column.texts is not None}
        return cls(places, np.array([column.numbers for column in columns]), texts)

    @classmethod
    def of_frame(cls, places: NDArray[np.intp], frame: pd.DataFrame, decimal: str) -> Self:
        if all(dtype.kind in "iuf" for dtype in frame.dtypes):  # far quicker than column by column
            return cls(places, frame.to_numpy(np.float64).T, {})
        return cls.of_columns(places, Sheet.of(frame, decimal).columns)

    @classmethod
    def of_rows(cls, rows: Iterable[Row], layout: Layout) -> Self:
        """Blank rows are skipped, short ones end in missing cells, and long ones are set aside."""
        width, kept, too_long = len(layout.names), {}, []
        for place, cells in rows:
            if place <= layout.last_line_above or not any(map(str.strip, cells)):
                continue
            if any(map(str.strip, cells[width:])):
                too_long.append((place, len(cells)))
            else:
                kept[place] = (cells + [""] * (width - len(cells)))[:width]
        places = np.array(list(kept), np.intp)
        by_column = np.array(list(kept.values()), object).reshape(-1, width).T
        with suppress(ValueError):
            return cls(places, numbers_in(by_column, layout.decimal), {}, too_long)
        columns = [Column.of(each, layout.decimal) for each in by_column]
        return replace(cls.of_columns(places, columns), too_long=too_long)

    @property
    def has_empty_row(self) -> bool:
        is_empty = np.isnan(self.numbers).all(axis=0)
        for texts in self.texts.values():
            is_empty &= texts == ""
        return bool(is_empty.any())


def sheet_of(blocks: Sequence[RowBlock], layout: Layout, unit: str, separator: str = "") -> Sheet:
    """`unit` is the word for a place in this kind of file."""
    numbers = np.concatenate([block.numbers for block in blocks], axis=1)
    columns = [Column(each, _texts(blocks, index)) for index, each in enumerate(numbers)]
    places = np.concatenate([block.places for block in blocks])
    sheet = Sheet(layout.names, columns, places, unit, layout.decimal)
    if too_long := [each for block in blocks for each in block.too_long]:
        (place, length), others = too_long[0], len(too_long) - 1
        sheet.faults.append(
            f"{unit} {place} has {length} values, but "
            + ("the header names" if layout.has_header else "most have")
            + f" {len(columns)} columns"
            + f" ({counted(others, f'later {unit}')} too)" * bool(others)
            + ". Decimal commas need another separator, or quotes." * (separator == ",")
        )
    return sheet


def _texts(blocks: Sequence[RowBlock], index: int) -> NDArray[np.object_] | None:
    if not any(index in block.texts for block in blocks):
        return None
    parts = [block.texts.get(index, np.full(len(block.places), "", object)) for block in blocks]
    return np.concatenate(parts)
