"""Why a table cannot be used. Each message names the place, and what to do."""

from collections.abc import Iterator, Mapping

import numpy as np

from rfr_sweep.tables.cells import Column, Mask, Sheet
from rfr_sweep.tables.layout import MAYBE_THOUSANDS
from rfr_sweep.tables.options import to_call_missing, to_drop
from rfr_sweep.tables.sizes import LARGEST_VALUE
from rfr_sweep.text import counted

_MOST_CELLS_NAMED = 5


def stray_cells(sheet: Sheet, name: str, column: Column, is_target: bool) -> Iterator[str]:
    """Of a column of numbers: the cells that are neither usable numbers nor missing."""
    rows = np.flatnonzero(column.is_text | (np.abs(column.numbers) >= LARGEST_VALUE))
    if not len(rows):
        return
    texts, named = column.all_texts, rows[:_MOST_CELLS_NAMED]
    cells = [texts[row][:40] or f"{column.numbers[row]:g}" for row in named]
    places = [f"{cell!r}, in {sheet.place(row)}" for cell, row in zip(cells, named, strict=True)]
    if others := len(rows) - len(named):
        places.append(f"and more in {counted(others, f'other {sheet.unit}')}")
    is_widespread = len(set(texts[rows])) > _MOST_CELLS_NAMED or np.isnan(column.numbers).all()
    if MAYBE_THOUSANDS.fullmatch(cells[0]):
        remedy = (
            f"{cells[0]} may have a decimal mark or a thousands separator, so save the numbers "
            f"without thousands separators, and with {sheet.decimal!r} as the decimal mark"
        )
    elif not texts[rows[0]]:
        remedy = f"numbers must lie within ±{LARGEST_VALUE:g}, so correct it"
    elif any(map(str.isdigit, cells[0])) and is_widespread:
        remedy = "save plain numbers, without units or thousands separators"
    else:
        remedy = f"correct it, or leave such rows out with {to_call_missing(cells[0])}"
    yield (
        f"column {name!r} has a value that is no usable number, "
        f"{'; '.join(places)}: {remedy}"
        + f", or leave the column out with {to_drop([name])}"
        * (not is_target)
    )


def too_many_gaps(gaps: Mapping[str, Mask], in_target: Mask) -> Iterator[str]:
    """`gaps` marks the missing cells of each input. At most half the rows may be left out."""
    size, per_row = len(in_target), in_target + sum(gaps.values(), np.zeros(len(in_target), int))
    if 2 * (lost := np.count_nonzero(per_row)) <= size:
        return
    if 2 * in_target.sum() > size:
        yield f"the target is missing in {in_target.sum():,} of the {size:,} rows, over half"
        return
    worst = []
    for name in sorted(gaps, key=lambda name: -gaps[name].sum()):
        if 2 * np.count_nonzero(per_row) > size:
            worst.append(name)
            per_row -= gaps[name]
    yield (
        f"{lost:,} of the {size:,} rows have a missing value, and at most half may be left out. "
        f"With {to_drop(worst)}, {size - np.count_nonzero(per_row):,} are complete"
    )
