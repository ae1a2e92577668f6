"""Reading and checking the user's rows, from arrays, a DataFrame or a file."""

import hashlib
import os
import reprlib
import warnings
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from rfr_sweep.errors import InputError, RunError
from rfr_sweep.tables.doubts import doubts
from rfr_sweep.tables.files import TABLE_SUFFIXES
from rfr_sweep.tables.options import AS_IT_IS, Reading
from rfr_sweep.tables.sizes import LARGEST_VALUE, without_rounding
from rfr_sweep.tables.table import NumericTable, table_of
from rfr_sweep.text import counted, standard_name

Data: TypeAlias = (
    str | os.PathLike[str] | Sequence[ArrayLike] | Mapping[str, ArrayLike] | pd.DataFrame
)

_KEYS = ("X", "y", "X_test", "y_test")
_LOADING = Lock()


@dataclass(frozen=True, eq=False)
class Examples:
    """Checked rows in their own dtype. The last `n_set_aside` came as a test set."""

    x: NDArray[Any]
    y: NDArray[Any]
    n_set_aside: int
    notes: tuple[str, ...] = ()  # on what was changed, and on what looks wrong

    @classmethod
    def of(cls, table: NumericTable) -> "Examples":
        return cls(table.x, table.y, 0, table.notes)

    def digest(self) -> str:
        """Of the numbers, so that a file which is saved again, or moved, is the same data."""
        digest = hashlib.sha256(f"{self.x.shape} {self.n_set_aside}".encode())
        for array in (self.x, self.y):
            for start in range(0, len(array), 1024):
                digest.update(np.ascontiguousarray(array[start : start + 1024], "<f8").data)
        return digest.hexdigest()


def read_examples(data: Data, reading: Reading = AS_IT_IS) -> Examples:
    if isinstance(data, pd.DataFrame):
        return Examples.of(table_of(data, reading))
    if isinstance(data, str | os.PathLike):
        path = Path(data).expanduser()
        suffixes = [suffix.lower() for suffix in path.suffixes]
        is_table = reading.target is not None or TABLE_SUFFIXES.intersection(suffixes)
        if is_table and suffixes[-1:] != [".npz"]:
            return Examples.of(table_of(path, reading))
        data = _read_npz(path)
    if isinstance(data, tuple | list) and len(data) in (2, 4):
        data = dict(zip(_KEYS, data, strict=False))
    if not isinstance(data, Mapping):
        raise InputError(
            "data must be (X, y), (X, y, X_test, y_test), the path of an .npz file with those "
            f"arrays, or a DataFrame or a table's file with target=, not {reprlib.repr(data)}"
        )
    reading.refuse(["target"], "names a column of a CSV file or a DataFrame, but this data has y")
    reading.refuse(("drop", "encoding", "header"), "applies to a table, and this data is arrays")
    examples = _without(reading.missing, _from_arrays(data))
    names = [*(f"column {index} of X" for index in range(examples.x.shape[1])), "y"]
    x, notes = without_rounding(examples.x, names)
    return replace(examples, x=x, notes=(*examples.notes, *notes, *doubts(x, examples.y, names)))


def reread_examples(path: Path, reading: Reading, digest: str) -> Examples:
    """The file as it was when the run was planned. A worker reads it once for all its threads."""
    with _LOADING:
        return _cached_examples(path, reading, digest)


@lru_cache(maxsize=1)
def _cached_examples(path: Path, reading: Reading, digest: str) -> Examples:
    examples = read_examples(path, reading)
    if examples.digest() != digest:
        raise RunError(f"{path} has changed since the run began")
    return examples


def _read_npz(path: Path) -> dict[str, NDArray[Any]]:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            return {key: archive[typed] for key, typed in _spellings(archive.files).items()}
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"cannot read the data file {path}: {error.strerror or error}") from None
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        is_pickle = "allow_pickle" in str(error)
        reason = "it holds Python objects, which are never unpickled" if is_pickle else error
        raise InputError(f"{path} is not an .npz file of numeric arrays: {reason}") from None


def _spellings(names: Sequence[str]) -> dict[str, str]:
    """Which array is X, which is y, and so on. No array is left out in silence."""
    found = {key: key for key in _KEYS if key in names}
    for name in names:
        if key := standard_name(name, _KEYS):
            found.setdefault(key, name)
    others = [name for name in names if name not in found.values()]
    needed = _KEYS if found.keys() & _KEYS[2:] else _KEYS[:2]
    if missing := [key for key in needed if key not in found]:
        held = ", ".join(map(str, names)) or "nothing"
        raise InputError(f"the data lacks {' and '.join(missing)}; it holds {held}")
    left_out = ", ".join(map(str, others))
    if "X_test" not in found and sum("test" in str(name).lower() for name in others) > 1:
        raise InputError(f"the data holds {left_out}: name a test set X_test and y_test")
    if others:
        warnings.warn(
            f"only {', '.join(_KEYS)} of the data are read, and not {left_out}", stacklevel=2
        )
    return found


def _from_arrays(arrays: Mapping[str, Any]) -> Examples:
    arrays = {key: arrays[typed] for key, typed in _spellings(list(arrays)).items()}
    x, y = _rows(arrays, "X", "y")
    if "X_test" not in arrays:
        return Examples(x, y, 0)
    x_test, y_test = _rows(arrays, "X_test", "y_test")
    if x_test.shape[1] != x.shape[1]:
        raise InputError(f"X has {x.shape[1]} columns, but X_test has {x_test.shape[1]}")
    return Examples(np.concatenate([x, x_test]), np.concatenate([y, y_test]), len(x_test))


def _without(missing: Sequence[float | str], examples: Examples) -> Examples:
    """Less the rows that hold a number which stands for a missing value."""
    if not missing:
        return examples
    x, y, size = examples.x, examples.y, len(examples.y)
    kept = np.ones(size, bool)
    for code in (value for value in missing if not isinstance(value, str)):
        kept &= (x != code).all(axis=1) & (y != code)
    if 2 * (lost := size - int(kept.sum())) > size:
        raise InputError(f"{lost:,} of the {size:,} rows have a missing value, which is over half")
    set_aside = int(kept[size - examples.n_set_aside :].sum())
    if examples.n_set_aside and not set_aside:
        raise InputError("every row of the test set has a missing value")
    note = f"Left out for a missing value: {counted(lost, 'row')} of {size:,}."
    return Examples(x[kept], y[kept], set_aside, (note,))


def _rows(arrays: Mapping[str, Any], x_name: str, y_name: str) -> tuple[NDArray[Any], NDArray[Any]]:
    x, y = _numbers(x_name, arrays[x_name]), _numbers(y_name, arrays[y_name])
    _warn_if_reordered(arrays[x_name], arrays[y_name], f"{x_name} and {y_name}")
    if x.ndim != 2 or not x.size:
        raise InputError(f"{x_name} has shape {x.shape}, but it must be rows × columns, not empty")
    if y.shape not in ((len(x),), (len(x), 1)):
        raise InputError(
            f"{y_name} has shape {y.shape}, but it must hold one number for each of the "
            f"{len(x)} rows of {x_name}"
        )
    return x, y.reshape(-1)


def _warn_if_reordered(x: Any, y: Any, names: str) -> None:
    is_indexed = all(isinstance(each, pd.DataFrame | pd.Series) for each in (x, y))
    if is_indexed and len(x) == len(y) and not x.index.equals(y.index):
        warnings.warn(
            f"{names} have different indexes, and their rows are paired by position. To pair them "
            "by label, give y.loc[X.index].",
            stacklevel=1,
        )


def _numbers(name: str, value: Any) -> NDArray[Any]:
    if np.ma.is_masked(value):
        raise InputError(f"{name} has masked values: drop or fill them")
    try:
        array = np.asarray(value)
        if array.dtype.kind == "O":  # a DataFrame of mixed numeric types
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} is not a dense array of real numbers: {error}") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers, not {array.dtype}")
    if array.dtype.kind == "f" and not (usable := np.abs(array) < np.float64(LARGEST_VALUE)).all():
        place = np.unravel_index(np.argmin(usable), array.shape)
        raise InputError(
            f"{name}[{', '.join(map(str, place))}] is {array[place]}: drop or fill every value "
            f"that is NaN, infinite or above {LARGEST_VALUE:g} ({np.sum(~usable)} in {name})"
        )
    return array
