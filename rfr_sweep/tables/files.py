"""Opening a table's file, by the kind that its name shows."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pandas as pd

from rfr_sweep.errors import InputError, install_hint
from rfr_sweep.tables.cells import Sheet
from rfr_sweep.tables.csv_file import MOST_BYTES, read_csv_file
from rfr_sweep.tables.layout import HEADER_ROWS, find_layout
from rfr_sweep.tables.options import Reading
from rfr_sweep.tables.rows import RowBlock, sheet_of
from rfr_sweep.text import format_bytes

_PARQUET, _WORKBOOKS = (".parquet", ".pq"), (".xlsx", ".xlsm", ".xls", ".ods")
TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".txt", *_PARQUET, *_WORKBOOKS})


def read_sheet(path: Path, reading: Reading) -> Sheet:
    """Any file that is neither Parquet nor a workbook is taken for text."""
    suffix = path.suffix.lower()
    with _explaining(path, reading):
        if (size := path.stat().st_size) > MOST_BYTES:
            raise InputError(
                f"it has {format_bytes(size)}, and the limit is {format_bytes(MOST_BYTES)}: "
                "save a sample of its rows"
            )
        if suffix in _PARQUET:
            reading.refuse(("encoding", "header"), "does not apply to a Parquet file")
            return _read_parquet(path)
        if suffix in _WORKBOOKS and _is_binary(path):
            reading.refuse(["encoding"], "does not apply to a workbook")
            return _read_workbook(path, reading)
        return read_csv_file(path, reading)


def _read_parquet(path: Path) -> Sheet:
    """pandas makes an index again of the columns that it wrote from one."""
    sheet = Sheet.of(frame := pd.read_parquet(path))
    for name in filter(None, frame.index.names):
        sheet.notes.append(f"Column {name!r} was saved as the index, so it is no input.")
    return sheet


def _is_binary(path: Path) -> bool:
    """Many programs save a text file under the name .xls."""
    with path.open("rb") as file:
        return b"\0" in file.read(1024)


def _read_workbook(path: Path, reading: Reading) -> Sheet:
    """Its first sheet, which may have a title and blank rows as a text file may."""
    with pd.ExcelFile(path) as book:
        frame = pd.read_excel(book, header=None, dtype=object, na_filter=False)
        first, *others = book.sheet_names
    rows = [
        (number, ["" if pd.isna(cell) else str(cell).strip() for cell in cells])
        for number, cells in enumerate(frame.to_numpy(), start=1)
    ]
    layout = replace(find_layout(rows[: 2 * HEADER_ROWS], "", reading), decimal=".")
    sheet = sheet_of([RowBlock.of_rows(rows, layout)], layout, "row")
    if others:
        sheet.notes.append(f"Only the first sheet of {len(others) + 1} is read, {first!r}.")
    return sheet


@contextmanager
def _explaining(path: Path, reading: Reading) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError) as error:
        raise InputError(f"{path}: {str(error) or 'it does not fit in memory'}") from None
    except UnicodeError:
        raise InputError(
            f"{path} is not {reading.encoding or 'UTF-8'} text: name its encoding, as in "
            "--encoding cp1252 (encoding='cp1252') or --encoding utf-16, or save it as UTF-8. "
            "A file that is no text needs its suffix, such as .gz, .parquet or .xlsx"
        ) from None
    except ImportError as error:
        raise InputError(
            f"{path} needs a package that is not installed: {error}\n"
            f"For Parquet and .xlsx, {install_hint('tables')}."
        ) from None
    except Exception as error:  # each format's library has errors of its own for a damaged file
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read the data file {path}: {reason}") from error
