"""Splitting a text file into rows of cells. One parser does it, so each line has one number."""

import csv
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO

from pandas.io.common import get_handle

from rfr_sweep.errors import InputError
from rfr_sweep.tables.cells import Sheet
from rfr_sweep.tables.layout import HEADER_ROWS, Row, find_layout, find_separator
from rfr_sweep.tables.options import Reading
from rfr_sweep.tables.rows import sheet_of_rows
from rfr_sweep.text import counted, format_bytes

MOST_BYTES = 250 * 10**6

_SEPARATORS = ",;\t| "
_HEAD_CHARACTERS, _HEAD_LINES = 2**22, 1100  # from which the layout is found
_BYTES_AT_ONCE = 2**22


def read_csv_file(path: Path, reading: Reading) -> Sheet:
    """pandas unpacks the file, if its name says that it is compressed."""
    _refuse_if_too_long(path)
    with get_handle(path, "r", encoding=reading.encoding or "utf-8", compression="infer") as opened:
        head = _head(opened.handle)
        separator = find_separator(_splittings(head), reading)
        layout = find_layout(_stripped(_Parser(head, separator)), separator, reading)
        parser = _Parser(chain(head, opened.handle), separator)
        sheet = sheet_of_rows(parser, layout, "line", separator)
    sheet.faults.extend(parser.faults)
    if long_rows := [line for line in parser.long_rows if line > layout.header_line]:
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
        # A last, blank line comes out as an empty row, unless an open quote swallows it.
        lines = chain(lines, ["\n"])
        self._reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        self.faults: list[str] = []
        self.long_rows: list[int] = []  # the first line of each row that spans several

    def __iter__(self) -> Iterator[Row]:
        line, cells = 1, []
        try:
            for cells in self._reader:
                yield line, cells
                if self._reader.line_num > line:
                    self.long_rows.append(line)
                line = self._reader.line_num + 1
        except csv.Error as error:
            self.faults.append(f"line {line} cannot be split, as if a quote were open: {error}")
        else:
            if cells:
                self.faults.append(f"line {self.long_rows[-1]} opens a quote that is never closed")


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
    return {key: _stripped(islice(_Parser(head, key), HEADER_ROWS)) for key in _SEPARATORS}


def _stripped(rows: Iterable[Row]) -> list[Row]:
    return [(line, [cell.strip() for cell in cells]) for line, cells in rows]
