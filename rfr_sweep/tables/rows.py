"""Gathering a file's rows of text into columns, a block at a time to keep the memory small."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.tables.cells import Column, Sheet, numbers_in
from rfr_sweep.tables.layout import Cells, Layout, Row
from rfr_sweep.text import counted
from rfr_sweep.variables import Floats

_CELLS_AT_ONCE = 2**16

_Texts = dict[int, NDArray[np.object_]]


def sheet_of_rows(rows: Iterable[Row], layout: Layout, unit: str, separator: str = "") -> Sheet:
    """Blank rows are skipped, short ones end in missing cells, and long ones are a fault."""
    width, places = len(layout.names), array("q")
    too_long: list[tuple[int, int]] = []  # the place of each, and its length

    def fitted() -> Iterator[Cells]:
        for place, cells in rows:
            if place <= layout.header_line or not any(map(str.strip, cells)):
                continue
            if len(cells) > width and any(map(str.strip, cells[width:])):
                too_long.append((place, len(cells)))
                continue
            places.append(place)
            yield cells if len(cells) == width else (cells + [""] * width)[:width]

    columns = _columns(fitted(), width, layout.decimal)
    sheet = Sheet(layout.names, columns, places, unit, layout.decimal)
    if too_long:
        (place, length), others = too_long[0], len(too_long) - 1
        sheet.faults.append(
            f"{unit} {place} has {length} values, but "
            + ("the header names" if layout.header_line else "most have")
            + f" {width} columns"
            + f" ({counted(others, f'later {unit}')} too)" * bool(others)
            + ". Decimal commas need another separator, or quotes." * (separator == ",")
        )
    return sheet


def _columns(rows: Iterator[Cells], width: int, decimal: str) -> list[Column]:
    blocks, size = [np.empty((0, width))], 0
    texts: dict[int, _Texts] = defaultdict(dict)  # by column, and by the first row of the block
    while block := list(islice(rows, _CELLS_AT_ONCE // width + 1)):
        numbers, found = _read_block(np.array(block, object), decimal)
        for index, part in found.items():
            texts[index][size] = part
        blocks.append(numbers)
        size += len(block)
    numbers = np.concatenate(blocks)
    return [Column(numbers[:, i], _joined(texts[i], size)) for i in range(width)]


def _read_block(cells: NDArray[np.object_], decimal: str) -> tuple[Floats, _Texts]:
    """The numbers, and the texts of the columns that have any."""
    with suppress(ValueError):
        return numbers_in(cells, decimal), {}
    columns = [Column.of(column, decimal) for column in cells.T]
    texts = {i: column.texts for i, column in enumerate(columns) if column.texts is not None}
    return np.column_stack([column.numbers for column in columns]), texts


def _joined(parts: _Texts, size: int) -> NDArray[np.object_] | None:
    if not parts:
        return None
    texts = np.full(size, "", object)
    for start, part in parts.items():
        texts[start : start + len(part)] = part
    return texts
