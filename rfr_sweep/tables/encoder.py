"""Turning a table's columns into the numbers that a model takes, in training and afterwards."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rfr_sweep.errors import InputError
from rfr_sweep.tables.cells import Column, Mask, Sheet
from rfr_sweep.tables.names import spelling
from rfr_sweep.variables import Floats


@dataclass(frozen=True)
class Feature:
    """One column of the table, as one input or as several indicators."""

    name: str
    indicated: tuple[str, ...] = ()  # the words that get an indicator. Numbers have none.

    @property
    def width(self) -> int:
        return len(self.indicated) or 1

    def values(self, column: Column, rows: Mask | slice) -> Floats:
        if not self.indicated:
            return column.numbers[rows, None]
        return (column.words()[rows, None] == np.array(self.indicated, object)).astype(float)


@dataclass(frozen=True)
class Encoder:
    """Gives the inputs of new rows. It holds none of the table's rows, and it pickles."""

    features: tuple[Feature, ...]
    missing: tuple[float | str, ...]
    decimal: str

    def __call__(self, rows: Any) -> Floats:
        """`rows` is a DataFrame with the table's columns, or an array that is encoded already."""
        if not isinstance(rows, pd.DataFrame):
            return np.asarray(rows, float)
        sheet = Sheet.of(rows, self.decimal)
        columns = [sheet.columns[i].without(self.missing) for i in self._positions(sheet.names)]
        for feature, column in zip(self.features, columns, strict=True):
            lacking = column.is_missing if feature.indicated else np.isnan(column.numbers)
            if lacking.any():
                raise InputError(
                    f"column {feature.name!r} has no usable value in "
                    f"{sheet.place(int(lacking.argmax()))}: fill it, or leave such rows out"
                )
        return self.encoded(columns, np.ones(len(rows), bool))

    def encoded(self, columns: Sequence[Column], rows: Mask) -> Floats:
        """The inputs of these rows, from a column for each feature."""
        ends = np.cumsum([feature.width for feature in self.features])
        x = np.empty((np.count_nonzero(rows), ends[-1]), order="F")  # written and checked by column
        for feature, column, end in zip(self.features, columns, ends, strict=True):
            x[:, end - feature.width : end] = feature.values(column, rows)
        return x

    def _positions(self, names: list[str]) -> list[int]:
        exact = {name: index for index, name in enumerate(distinct_names(names))}
        loose = {spelling(name): index for name, index in exact.items()}
        found = {f.name: exact.get(f.name, loose.get(spelling(f.name))) for f in self.features}
        if lacking := [name for name, index in found.items() if index is None]:
            raise InputError(f"the DataFrame lacks the columns {lacking}")
        return [index for index in found.values() if index is not None]


def distinct_names(names: Sequence[str]) -> list[str]:
    """A second a is a.1, as pandas would read it."""
    seen, distinct = Counter[str](), []
    for name in names:
        distinct.append(f"{name}.{seen[name]}" if seen[name] else name)
        seen[name] += 1
    return distinct
