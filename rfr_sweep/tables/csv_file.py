"""Splitting a text file into rows of cells. Its lines are read and counted in one place."""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
from pandas.io.common import get_handle

from rfr_sweep.errors import InputError
from rfr_sweep.tables.cells import Sheet
from rfr_sweep.tables.layout import HEADER_ROWS, Layout, Row, find_layout, find_separator
from rfr_sweep.tables.options import Reading
from rfr_sweep.tables.rows import RowBlock, sheet_of
from rfr_sweep.text import counted, format_bytes

MOST_BYTES = 250 * 10**6

_SEPARATORS = ",;\t| "
_HEAD_CHARACTERS, _HEAD_LINES = 2**22, 1100  # from which the layout is found
_BYTES_AT_ONCE, _CELLS_AT_ONCE = 2**22, 2**18
_FEWEST_PLAIN_LINES = 100  # on fewer, what pandas spends on each column outweighs its speed
# From 3.1 on, pandas reads floats exactly without being asked, and warns if it is.
_IS_OLD_PANDAS = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
_AS_WRITTEN: dict[str, Any] = {
    "header": None,
    "skipinitialspace": True,
    "skip_blank_lines": False,
    "keep_default_na": False,
    "na_values": [""],
    "low_memory": False,
    **({"float_precision": "round_trip"} if _IS_OLD_PANDAS else {}),
}


def read_csv_file(path: Path, reading: Reading) -> Sheet:
    """pandas unpacks the file, if its name says that it is compressed."""
    _refuse_if_too_long(path)
    with get_handle(path, "r", encoding=reading.encoding or "utf-8", compression="infer") as opened:
        head = _head(opened.handle)
        separator = find_separator(_splittings(head), reading)
        parser = _Parser(chain(head, opened.handle), separator)
        first_rows = _stripped(parser.rows(parser.take(len(head))))
        try:
            layout = find_layout(first_rows, separator, reading)
        except InputError as error:  # perhaps because an open quote has swallowed the table
            raise InputError(next(iter(parser.faults), str(error))) from None
        blocks = [RowBlock.of_rows(first_rows, layout), *parser.blocks(layout)]
    sheet = sheet_of(blocks, layout, "line", separator)
    sheet.faults.extend(parser.faults)
    if long_rows := [line for line in parser.long_rows if line > layout.last_line_above]:
        sheet.notes.append(
            f"Quotes make {counted(len(long_rows), 'row')} span several lines, from line "
            f"{long_rows[0]} on. If a quote is astray there, it hides the rows that follow it."
        )
    return sheet


class _Parser:
    """Gives the rows of some lines, and keeps what it met that may hide rows."""

    def __init__(self, lines: Iterable[str], separator: str) -> None:
        if separator == " ":  # which stands for any run of blanks
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        self._lines, self._separator = iter(lines), separator
        self._line = 1  # on which the next row begins
        self.faults: list[str] = []
        self.long_rows: list[int] = []  # the first line of each row that spans several

    def take(self, count: int) -> list[str]:
        return list(islice(self._lines, count))

    def rows(self, lines: list[str]) -> Iterator[Row]:
        """Those that begin in `lines`, which were just taken. The last may take further lines."""
        first, further = self._line, self._until_the_quote_closes()
        reader = csv.reader(chain(lines, further), delimiter=self._separator, skipinitialspace=True)
        try:
            while reader.line_num < len(lines):
                yield self._line, next(reader)
                if first + reader.line_num > self._line + 1:
                    self.long_rows.append(self._line)
                self._line = first + reader.line_num
        except csv.Error as error:
            self.faults.append(
                f"line {self._line} cannot be split, as if a quote were open: {error}"
            )

    def blocks(self, layout: Layout) -> Iterator[RowBlock]:
        """Of all the lines that are left, up to a fault."""
        while not self.faults and (lines := self.take(_CELLS_AT_ONCE // len(layout.names))):
            yield self._plain_block(lines, layout) or RowBlock.of_rows(self.rows(lines), layout)

    def _until_the_quote_closes(self) -> Iterator[str]:
        while lines := self.take(1):
            yield lines[0]
        self.faults.append(f"line {self._line} opens a quote that is never closed")

    def _plain_block(self, lines: list[str], layout: Layout) -> RowBlock | None:
        """The fast path, where each line is one row that is neither blank nor too long."""
        width, frame = len(layout.names), _converted(lines, self._separator, layout.decimal)
        if frame is None or frame.shape[1] < width or frame.iloc[:, width:].notna().any(axis=None):
            return None
        places = np.arange(self._line, self._line + len(lines))
        block = RowBlock.of_frame(places, frame.iloc[:, :width], layout.decimal)
        if block.has_empty_row:
            return None
        self._line += len(lines)
        return block


def _converted(lines: list[str], separator: str, decimal: str) -> pd.DataFrame | None:
    """A row for each line, by pandas, which reads numbers several times as fast as Python does.

    None wherever it might read a cell otherwise, or meets a fault.
    """
    text = "".join(lines)
    if len(lines) < _FEWEST_PLAIN_LINES or "\0" in text:
        return None
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    try:
        frame: pd.DataFrame = pd.read_csv(
            io.BytesIO(text.encode()), sep=separator, decimal=decimal, **_AS_WRITTEN
        )
    except (ValueError, OverflowError):
        return None
    has_objects = (frame.dtypes == np.dtype(object)).any()  # among which it takes 1_0 for ten
    return frame if len(frame) == len(lines) and not has_objects else None


def _refuse_if_too_long(path: Path) -> None:
    with get_handle(path, "rb", compression="infer", is_text=False) as opened:
        size = 0
        while size <= MOST_BYTES and (block := opened.handle.read(_BYTES_AT_ONCE)):
            size += len(block)
    if size > MOST_BYTES:
        raise InputError(
            f"it unpacks to more than the limit, {format_bytes(MOST_BYTES)}: save a sample of "
            "its rows"
        )


def _head(file: IO[str]) -> list[str]:
    lines: list[str] = []
    size = 0
    while size < _HEAD_CHARACTERS and len(lines) < _HEAD_LINES and (line := file.readline()):
        if "\0" in line:  # as in UTF-16
            raise UnicodeError
        lines.append(line if lines else line.removeprefix("\ufeff"))
        size += len(line)
    return lines


def _splittings(head: list[str]) -> dict[str, list[Row]]:
    parsers = {separator: _Parser(head, separator) for separator in _SEPARATORS}
    return {key: _stripped(each.rows(each.take(HEADER_ROWS))) for key, each in parsers.items()}


def _stripped(rows: Iterable[Row]) -> list[Row]:
    return [(line, [cell.strip() for cell in cells]) for line, cells in rows]
