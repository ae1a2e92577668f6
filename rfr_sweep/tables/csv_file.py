"""Finding the table in a CSV file. The target's name shows the header and its separator."""

import csv
import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from rfr_sweep.errors import InputError
from rfr_sweep.tables.frames import Columns, read_frame
from rfr_sweep.text import format_bytes, squashed, unquoted

MOST_BYTES, MOST_COLUMNS = 250 * 10**6, 50_000

_SEPARATORS = ",;\t|"
_HEAD_CHARACTERS, _HEAD_ROWS = 2**22, 100  # in which the header must lie
_WITH_MARK = {mark: re.compile(rf"[+-]?\d*[{mark}]\d+([eE][+-]?\d+)?") for mark in ".,"}
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
# From 3.1 on, pandas reads them exactly without being asked, and warns if it is.
_IS_OLD_PANDAS = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
_EXACT_FLOATS = {"float_precision": "round_trip"} if _IS_OLD_PANDAS else {}

_Rows = list[list[str]]


@dataclass(frozen=True)
class CsvFile:
    path: Path
    options: dict[str, Any]  # for pandas.read_csv, which then numbers the columns
    columns: Columns


def read_csv_file(path: Path, target: Any) -> CsvFile:
    with _naming(path):
        if (size := path.stat().st_size) > MOST_BYTES:
            raise InputError(
                f"it has {format_bytes(size)}, and the limit is {format_bytes(MOST_BYTES)}: "
                "save a sample of its rows"
            )
        with path.open(encoding="utf-8-sig") as file:
            names, options = _layout(file.read(_HEAD_CHARACTERS), target)
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(
                path, **options, skip_blank_lines=False, keep_default_na=False, na_values=[""]
            )
        frame.index = pd.RangeIndex(len(frame)) + options["skiprows"] + 1
        frame.columns = names
        columns = read_frame(frame.dropna(how="all"), target, "line", options["decimal"])
        return CsvFile(path, options, columns)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot read the data file {path}: {error.strerror or error}") from None
    except UnicodeError:
        raise InputError(f'{path} is not UTF-8 text: save it as "CSV UTF-8"') from None
    except (InputError, csv.Error, pd.errors.ParserError) as error:
        raise InputError(f"{path}: {str(error).strip()}") from None


def _layout(head: str, target: Any) -> tuple[list[str], dict[str, Any]]:
    if "\0" in head:
        raise UnicodeError
    separator, header = _find_header(head, target)
    rows = _rows(head, separator)
    names, body = rows[header], rows[header + 1 :]
    if len(names) > MOST_COLUMNS:
        raise InputError(f"it has {len(names):,} columns, and the limit is {MOST_COLUMNS:,}")
    _check_header(rows[: header + 1])
    if not any(map(any, body)):
        raise InputError("it has no rows below its header")
    for line, row in enumerate(body, start=header + 2):
        if any(row[len(names) :]):
            raise InputError(
                f"line {line} has {len(row)} values, but the header names {len(names)} columns"
                + ". Decimal commas need another separator, or quotes." * (separator == ",")
            )
    width = max(map(len, rows[header:]))
    options = {"sep": separator, "decimal": _decimal_mark(body, separator), "skiprows": header + 1}
    options |= {"names": range(width), "skipinitialspace": True} | _EXACT_FLOATS
    return names + [""] * (width - len(names)), options


def _rows(head: str, separator: str, most: int | None = None) -> _Rows:
    reader = csv.reader(io.StringIO(head), delimiter=separator, skipinitialspace=True)
    return [[cell.strip() for cell in row] for row in islice(reader, most)]


def _find_header(head: str, target: Any) -> tuple[str, int]:
    """The fullest line that names the target, or else the one with the most names."""
    fullest: dict[tuple[str, int], tuple[bool, bool, int]] = {}
    for separator in (*_SEPARATORS, " "):
        try:
            rows = _rows(head, separator, _HEAD_ROWS)
        except csv.Error:  # with the wrong separator a long line is one oversized cell
            continue
        for index, row in enumerate(rows):
            if len(row) > 1 and (cells := [cell for cell in row if cell]):
                has_target = squashed(str(target)) in map(squashed, cells)
                size = len(cells) if has_target else sum(not _is_number(cell) for cell in cells)
                fullest[separator, index] = has_target, separator != " ", size
    if not fullest:
        raise InputError("it has no table of two or more columns")
    return max(fullest, key=fullest.__getitem__)


def _is_number(cell: str) -> bool:
    return not isinstance(unquoted(cell.replace(",", ".")), str)


def _check_header(rows: _Rows) -> None:
    """Neither the header, which is the last row, nor what is skipped above it may be data."""
    names = [name for name in rows[-1] if name]
    is_numbered = names == [str(number) for number in range(len(names))]  # as pandas writes it
    for line, row in enumerate(rows[:-1] if is_numbered else rows, start=1):
        if sum(map(_is_number, row)) >= len(names):
            raise InputError(f"line {line} holds numbers, but no line above it names the columns")


def _decimal_mark(body: _Rows, separator: str) -> str:
    cells = [cell for row in body[: 10 * _HEAD_ROWS] for cell in row]
    marked = {mark: list(filter(form.fullmatch, cells)) for mark, form in _WITH_MARK.items()}
    usual = "," if separator == ";" else "."
    other = "." if usual == "," else ","
    if marked[other] and all(map(_MAYBE_THOUSANDS.fullmatch, marked[other])):
        raise InputError(
            f"{marked[other][0]} may have a decimal mark or a thousands separator: save the "
            f"numbers without thousands separators, and with {usual!r} as the decimal mark"
        )
    return "," if len(marked[","]) > len(marked["."]) else "."
