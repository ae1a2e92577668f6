"""A table's inputs and target as numbers. Every change on the way is stated in a note."""

import os
import reprlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from rfr_sweep.errors import InputError
from rfr_sweep.tables.cells import Mask, Sheet
from rfr_sweep.tables.doubts import doubts, like_a_label
from rfr_sweep.tables.encoder import Encoder, Feature, distinct_names
from rfr_sweep.tables.faults import stray_cells, too_many_gaps
from rfr_sweep.tables.files import read_sheet
from rfr_sweep.tables.kinds import TRUTHS, Kind, kind_of, labels_rows
from rfr_sweep.tables.names import UNNAMED, listed, positions_of, target_position, unknown_column
from rfr_sweep.tables.options import ColumnNames, MissingValues, Reading
from rfr_sweep.tables.sizes import require_varying, without_rounding
from rfr_sweep.text import counted
from rfr_sweep.variables import Floats

TableLike: TypeAlias = str | os.PathLike[str] | pd.DataFrame

_MOST_FAULTS = 50


@dataclass(frozen=True, eq=False)
class NumericTable:
    x: Floats
    y: Floats
    notes: tuple[str, ...]
    encode: Encoder


def read_table(
    data: TableLike,
    *,
    target: str | int,
    drop: ColumnNames | None = None,
    missing: MissingValues | None = None,
    encoding: str | None = None,
    header: bool | None = None,
) -> NumericTable:
    """Read a table into numbers, exactly as `advise` and the argument `data` do.

    Parameters:
        data: a DataFrame, or the path of a text, Parquet or .xlsx file. Text may be compressed.
        target: the name of the column to predict.
        drop: the names of columns to leave out.
        missing: a number or a text, or a list of them, that stands for a missing value.
        encoding: that of a text file, if it is not UTF-8.
        header: False if no line names the columns. They are then named 0, 1, 2 and so on.

    Returns:
        An object with the inputs `x`, the target `y`, the `notes` on all that was changed, and
        `encode`: a picklable function from a DataFrame with the same columns to its inputs.

    >>> import pandas as pd, rfr_sweep as rfr
    >>> frame = pd.DataFrame({"size": [1, 2, None, 4], "new": [True, False] * 2, "y": range(4)})
    >>> rfr.read_table(frame, target="y").x.tolist()
    [[1.0, 1.0], [2.0, 0.0], [4.0, 0.0]]
    """
    return table_of(data, Reading.of(target, drop, missing, encoding, header))


def table_of(data: TableLike, reading: Reading) -> NumericTable:
    if isinstance(data, pd.DataFrame):
        reading.refuse(("encoding", "header"), "applies to a file, and not to a DataFrame")
        return _Sorting(Sheet.of(data), reading).table(prefix="")
    if not isinstance(data, str | os.PathLike):
        raise InputError(f"a table is a DataFrame or a file's path, not {reprlib.repr(data)}")
    path = Path(data).expanduser()
    return _Sorting(read_sheet(path, reading), reading).table(prefix=f"{path}: ")


class _Sorting:
    """Decides what becomes of each column and row. Faults are gathered, to be named at once."""

    def __init__(self, sheet: Sheet, reading: Reading) -> None:
        self._sheet, self._reading, self._names = sheet, reading, distinct_names(sheet.names)
        self._columns = [column.without(reading.missing) for column in sheet.columns]
        self._faults, self._notes = list(sheet.faults), list(sheet.notes)
        self._inputs: dict[int, Kind] = {}
        self._gaps: dict[str, Mask] = {}  # the missing cells that cost a row, by column
        self._target: int | None = None

    def table(self, prefix: str) -> NumericTable:
        """`prefix` begins the line of each fault."""
        with self._gathering():
            self._target = target_position(self._reading.target, self._sheet.names)
        with self._gathering():
            if not len(self._sheet.places):
                raise InputError("the table has no usable rows")
            self._sort_columns()
            y = self._target_values()
            self._faults += too_many_gaps(self._gaps, np.isnan(y))
            rows = self._complete_rows(np.isnan(y))
            if self._target is not None and rows.any():
                require_varying(y[rows], f"the target {self._names[self._target]!r}")
        if self._faults:
            others = len(self._faults) - _MOST_FAULTS
            lines = self._faults[:_MOST_FAULTS] + [f"and {others:,} more faults"] * (others > 0)
            raise InputError("\n".join(prefix + line for line in lines))
        return self._encoded(y[rows], rows)

    @contextmanager
    def _gathering(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self._faults.append(str(error))

    def _dropped(self) -> set[int]:
        """One text may list several names, unless a column has that very name."""
        names, found = self._sheet.names, set()
        for typed in self._reading.drop:
            for name in [typed] if positions_of(typed, names) else filter(None, typed.split(",")):
                positions = positions_of(name, names) or positions_of(name, self._names)
                if not positions:
                    self._faults.append(unknown_column("column to drop", name, names))
                if self._target in positions:
                    self._faults.append(f"{name!r} is the target, so it cannot be dropped")
                found.update(positions)
        return found

    def _sort_columns(self) -> None:
        dropped = self._dropped()
        for index, (name, column) in enumerate(zip(self._sheet.names, self._columns, strict=True)):
            is_blank = UNNAMED.fullmatch(name) and column.is_missing.all()  # a trailing separator
            if index == self._target or is_blank:
                continue
            if index in dropped:
                self._leave_out(index, "is dropped")
            elif (kind := self._kind(index)) in (Kind.NUMBERS, Kind.CATEGORIES):
                self._add_input(index, kind)
            else:
                self._leave_out(index, kind.value)
        if not self._inputs:
            why = " ".join(self._notes[:_MOST_FAULTS])
            self._faults.append(f"the table has no input beside the target. {why}".strip())

    def _leave_out(self, index: int, reason: str) -> None:
        called = repr(self._names[index]) if self._sheet.names[index] else index + 1
        self._notes.append(f"Column {called} {reason}, so it is no input.")

    def _kind(self, index: int) -> Kind:
        # A label is judged as it was written: row 99 keeps its number if 99 means "missing".
        name, written = self._sheet.names[index], self._sheet.columns[index]
        is_first = not self._inputs and (self._target is None or index < self._target)
        if not labels_rows(name, written, is_first):
            return kind_of(self._columns[index])
        if not written.is_text.any():  # a row without its number may be a total
            self._gaps[self._names[index]] = written.is_missing
        return Kind.LABELS

    def _add_input(self, index: int, kind: Kind) -> None:
        name, column = self._names[index], self._columns[index]
        self._inputs[index], self._gaps[name] = kind, column.is_missing
        if not self._sheet.names[index]:
            place = self._sheet.place(int(column.is_missing.argmin()))
            self._faults.append(
                f"column {index + 1} has values, as in {place}, but no name: name it, or remove it"
            )
        elif kind is Kind.NUMBERS:
            self._faults += stray_cells(self._sheet, name, column, is_target=False)

    def _target_values(self) -> Floats:
        """NaN where it is missing. Where it is at fault, the row's number stands in for it."""
        stand_in = np.arange(len(self._sheet.places), dtype=float)
        if self._target is None:
            return stand_in
        name, column = self._names[self._target], self._columns[self._target]
        if kind_of(column) is Kind.NUMBERS:
            faults = list(stray_cells(self._sheet, name, column, is_target=True))
            values = stand_in if faults else column.numbers
        elif set(words := column.words()) <= {"", *TRUTHS}:
            faults, values = [], (words == "true").astype(float)
            self._notes.append(f"The target {name!r} is 1 for true and 0 for false.")
        else:
            row, values = int(column.is_text.argmax()), stand_in
            faults = [
                f"the target {name!r} holds text, such as {column.all_texts[row][:40]!r} in "
                f"{self._sheet.place(row)}, and regression needs numbers"
            ]
        self._faults += faults
        return np.where(column.is_missing, np.nan, values)

    def _complete_rows(self, in_target: Mask) -> Mask:
        gaps = {name: mask for name, mask in self._gaps.items() if mask.any()}
        if self._target is not None and in_target.any():
            gaps[self._names[self._target]] = in_target
        if gaps:
            lost = np.any(list(gaps.values()), axis=0)
            counts = [f"{mask.sum():,} in {name!r}" for name, mask in gaps.items()]
            self._notes.append(
                f"Left out for a missing value: {counted(lost.sum(), 'row')} of {len(lost):,}, "
                f"from {self._sheet.place(int(lost.argmax()))} on ({listed(counts)})."
            )
        for value in self._reading.missing:
            if not any(column.holds(value).any() for column in self._sheet.columns):
                self._notes.append(f"No cell holds {value!r}, which was given as missing.")
        return ~lost if gaps else ~in_target

    def _encoded(self, y: Floats, rows: Mask) -> NumericTable:
        features = tuple(self._feature(index, kind, rows) for index, kind in self._inputs.items())
        encoder = Encoder(features, self._reading.missing, self._sheet.decimal)
        x = encoder.encoded([self._columns[index] for index in self._inputs], rows)
        names = [repr(feature.name) for feature in features for _ in range(feature.width)]
        x, notes = without_rounding(x, names)
        return NumericTable(
            x, y, (*self._notes, *notes, *doubts(x, y, [*names, "the target"])), encoder
        )

    def _feature(self, index: int, kind: Kind, rows: Mask) -> Feature:
        name, column = self._names[index], self._columns[index]
        if kind is Kind.NUMBERS:
            self._notes += like_a_label(name, column.numbers[rows])
            return Feature(name)
        words = sorted(set(column.words()[rows]))
        if set(words) <= set(TRUTHS):
            words = list(TRUTHS)
        if len(words) == 2:  # a second indicator would only mirror the first
            change = f"an indicator: 1 for {words[1]!r} and 0 for {words[0]!r}"
        else:
            change = f"{counted(len(words), 'indicator')}, for {listed(list(map(repr, words)))}"
        self._notes.append(f"Column {name!r} becomes {change}, in any letter case.")
        return Feature(name, tuple(words[1:] if len(words) == 2 else words))
