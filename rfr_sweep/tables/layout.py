"""Where the table lies in the first rows of a file: its separator, header and decimal mark."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise, takewhile, zip_longest
from typing import NamedTuple

from rfr_sweep.errors import InputError
from rfr_sweep.tables.cells import MISSING_WORDS
from rfr_sweep.tables.names import may_label_rows, spelling, spellings
from rfr_sweep.tables.options import NO_HEADER, Reading

HEADER_ROWS = 100  # among which the header must lie
MOST_COLUMNS = 50_000
MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")

_NUMBER = re.compile(r"[-+−]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|inf|nan)", re.IGNORECASE)
_WITH_MARK = {mark: re.compile(rf"[+-]?\d*[{mark}]\d+([eE][+-]?\d+)?") for mark in ".,"}
_COLUMN_NUMBER = re.compile(r"0|[1-9]\d{0,4}")
_MOST_CELLS = 100_000  # of the body, that are looked at
_YEARS = range(1700, 2200)
_COMMENT_MARKS = ("#", "%")

Cells = list[str]
Row = tuple[int, Cells]  # with the number of the line on which it begins


@dataclass(frozen=True)
class Layout:
    names: list[str]
    last_line_above: int  # the header's, or without one the title's. 0 if there is neither.
    has_header: bool
    decimal: str


class _Candidate(NamedTuple):
    """A row that may be the header."""

    line: int
    cells: Cells
    is_above_numbers: bool  # as a header is, and a title is not


def find_separator(heads: Mapping[str, list[Row]], reading: Reading) -> str:
    """`heads` has the file's first rows as each separator splits them. The first wins a tie."""

    def merit(separator: str) -> tuple[int, ...]:
        if not (rows := _candidates(heads[separator])):
            return ()
        if not reading.header:
            return _count_numbers(rows[-1].cells), separator not in ", "
        *signs, size = max(_as_header(row, reading) for row in rows)
        return *signs, separator != " ", size

    return max(heads, key=merit)


def find_layout(head: list[Row], separator: str, reading: Reading) -> Layout:
    """The header is the fullest line that names the target, or else the one with the most names."""
    if not (candidates := _candidates(head)):
        raise InputError("it has no table of two or more columns")
    if reading.header:
        line, names, _ = max(candidates, key=lambda row: _as_header(row, reading))
    else:
        line, names = _end_of_title(head), candidates[-1].cells
    if len(names) > MOST_COLUMNS:
        raise InputError(f"it has {len(names):,} columns, and the limit is {MOST_COLUMNS:,}")
    if not (body := [cells for number, cells in head if number > line and any(cells)]):
        raise InputError("it has no rows below its header")
    body = body[: max(_MOST_CELLS // len(body[0]), 10)]
    if reading.header:
        _refuse_data([row for row in head if row[0] <= line], body[:HEADER_ROWS])
    names = _fitted(names, body) if reading.header else _numbered(body)
    return Layout(names, line, reading.header, _decimal_mark(body, separator))


def _candidates(head: list[Row]) -> list[_Candidate]:
    rows = [row for row in head[:HEADER_ROWS] if any(row[1])]
    found = [
        _Candidate(line, _split_comment(cells, below), any(map(_NUMBER.fullmatch, below)))
        for (line, cells), (_, below) in zip(rows, [*rows[1:], (0, [])], strict=False)
    ]
    return [row for row in found if len(row.cells) > 1]


def _split_comment(cells: Cells, below: Cells) -> Cells:
    """NumPy writes the header "# a b" as it was given, whatever separates the numbers."""
    if len(cells) > 1 or not cells[0].startswith(_COMMENT_MARKS):
        return cells
    words = re.findall(r"[^\s,;]+", cells[0][1:])
    return words if len(words) == len(below) == _count_numbers(below) else cells


def _as_header(row: _Candidate, reading: Reading) -> tuple[bool, bool, int]:
    """How much it looks like one. A title or a row of data can hold the target's name too."""
    filled = [cell for cell in row.cells if cell]
    has_target = spelling(str(reading.target)) in spellings(filled)
    names = len(filled) - (0 if _is_numbered(row.cells) else _count_numbers(filled))
    return has_target, has_target and row.is_above_numbers, names + len(filled) * has_target


def _end_of_title(head: list[Row]) -> int:
    """The last line of the comments and lone texts that open a file without a header, or 0."""

    def is_title(row: Row) -> bool:
        filled = [cell for cell in row[1] if cell]
        return not _count_numbers(filled) and (len(filled) < 2 or filled[0][0] in _COMMENT_MARKS)

    return max((line for line, _ in takewhile(is_title, head)), default=0)


def _count_numbers(cells: Iterable[str]) -> int:
    return len(list(filter(_NUMBER.fullmatch, cells)))


def _is_numbered(cells: Cells) -> bool:
    """As pandas names the columns of an array. Beside its unnamed index, some may be lacking."""
    numbers = [int(cell) if _COLUMN_NUMBER.fullmatch(cell) else -1 for cell in cells if cell]
    is_rising = all(low < high for low, high in pairwise([-1, *numbers]))
    return is_rising and (not cells[0] or numbers == list(range(len(numbers))))


def _refuse_data(rows: list[Row], body: list[Cells]) -> None:
    """Neither the header, which is the last of `rows`, nor what is skipped above it may be data."""
    *above, header = rows
    width = sum(map(bool, header[1]))
    numeric = [
        index
        for index, cells in enumerate(zip_longest(*body, fillvalue=""))
        if 2 * _count_numbers(cells) > len(cells)
    ]
    suspects = [row for row in above if len(row[1]) >= width]
    for line, cells in suspects if _numbers_are_names(header[1], body) else [*suspects, header]:
        if _is_like_the_body(cells, numeric) or _count_numbers(cells) >= width:
            raise InputError(
                f"line {line} holds numbers as the rows below it do, and no line above it names "
                f"the columns. If there is no header, give {NO_HEADER}: the columns are then "
                "named 0, 1, 2 and so on. If that line is the header, put a letter in its names"
            )


def _is_like_the_body(cells: Cells, numeric: list[int]) -> bool:
    """Whether a row fills most of the `numeric` columns, and with no word but one for "missing"."""
    filled = [cells[index] for index in numeric if index < len(cells) and cells[index]]
    values = [cell for cell in filled if cell.lower() not in MISSING_WORDS]
    return 2 * len(filled) > len(numeric) and _count_numbers(values) == len(values) > 0


def _numbers_are_names(header: Cells, body: list[Cells]) -> bool:
    """As pandas' 0, 1, 2, or as the years beside a column of countries."""
    filled = [cell for cell in header if cell]
    years = [int(cell) for cell in filled if cell.isdecimal() and int(cell) in _YEARS]
    are_years = len(filled) > len(years) > 1 and years == sorted(set(years))
    are_years &= len(years) == _count_numbers(filled)
    is_a_value = any(cells[0] == header[0] for cells in body)
    names_labels = are_years or may_label_rows(header[0])
    is_numbered = _is_numbered(header) and (_is_numbered(filled) or _begins_with_labels(body))
    return is_numbered or (names_labels and not is_a_value)


def _fitted(names: Cells, body: list[Cells]) -> Cells:
    """The names over their columns, where the program that wrote them left them one place off."""
    if names[0] in _COMMENT_MARKS and all(len(cells) < len(names) for cells in body):  # NumPy's
        return [name.rstrip(",") for name in names[1:]]
    return ["", *names] if _lacks_first_name(names, body) else names


def _lacks_first_name(names: Cells, body: list[Cells]) -> bool:
    """As in R's write.table, which gives no name to its column of row names.

    Not if the rows only end in a separator, or if a first name such as id fits only the first cell.
    """
    if not names[0] or any(len(cells) != len(names) + 1 for cells in body):
        return False
    ends_in_values = 2 * sum(bool(cells[-1]) for cells in body) > len(body)
    is_in_place = may_label_rows(names[0]) and _has_fractions(cells[1] for cells in body)
    return ends_in_values and _begins_with_labels(body) and not is_in_place


def _begins_with_labels(body: list[Cells]) -> bool:
    labels = {cells[0] for cells in body if cells[0]}
    return len(labels) == len(body) and not _has_fractions(labels)


def _has_fractions(cells: Iterable[str]) -> bool:
    return any(form.fullmatch(cell) for cell in cells for form in _WITH_MARK.values())


def _numbered(body: list[Cells]) -> Cells:
    """A name for each column, but for what a separator at the end of each line adds."""
    [(width, _)] = Counter(map(len, body)).most_common(1)
    while width > 1 and not any(any(cells[width - 1 :]) for cells in body):
        width -= 1
    return [str(number) for number in range(width)]


def _decimal_mark(body: list[Cells], separator: str) -> str:
    """Numbers such as 1,250 are no evidence. With no other, the mark is the usual one."""
    cells = [cell for row in body for cell in row]
    marked = {mark: list(filter(form.fullmatch, cells)) for mark, form in _WITH_MARK.items()}
    usual, other = ",." if separator == ";" else ".,"
    if all(map(MAYBE_THOUSANDS.fullmatch, marked[other])):
        return usual
    return "," if len(marked[","]) > len(marked["."]) else "."
