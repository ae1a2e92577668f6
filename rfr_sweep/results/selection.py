"""The part of a lattice that a user names in words, spelled as a spec would take it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import xarray as xr

from rfr_sweep.errors import InputError, unknown_name
from rfr_sweep.numeric import read_typed
from rfr_sweep.results.axes import value_labels
from rfr_sweep.results.result import Result
from rfr_sweep.text import choice, squashed, standard_name

Selections = Mapping[str, list[str]]  # by axis: values, ranges LOW:HIGH, or lists of them

_PRINTED_PRECISION = 5e-3  # a value copied from a label, with three digits, still selects its cell


def typed_selections(given: Mapping[str, Any] | Sequence[str] | str) -> dict[str, list[str]]:
    """From texts NAME=VALUE, or from a mapping to values, lists of them and slices.

    >>> typed_selections({"alpha": [0, 0.5], "psi1": slice(1, None)})
    {'alpha': ['0', '0.5'], 'psi1': ['1:']}
    """
    if isinstance(given, Mapping):
        return {name: _texts(name, values) for name, values in given.items()}
    selections: dict[str, list[str]] = {}
    for text in np.ravel(given).tolist():
        name, _, values = str(text).partition("=")
        if not name.strip() or not values.strip():
            raise InputError(f"--sel takes NAME=VALUE, as in alpha=0.3, not {text!r}")
        selections.setdefault(name.strip(), []).append(values)
    return selections


def _texts(name: str, values: Any) -> list[str]:
    if isinstance(values, slice) and values.step is None:
        return [":".join("" if end is None else str(end) for end in (values.start, values.stop))]
    if not (texts := [str(value) for value in np.asarray(values, object).flat]):
        raise InputError(f"sel gives no value of {name}")
    return texts


def standard_selections(result: Result, typed: Selections) -> dict[str, list[str]]:
    """With the dataset's own names and labels, and one value or range in each text."""
    found: dict[str, list[str]] = {}
    for key, texts in typed.items():
        name = choice("axis", key, dict.fromkeys([*result.sizes, *result.fixed_inputs]))
        coordinate = result.dataset[name]
        for parts in (text.split(",") for text in texts):
            items = (
                map(str.strip, parts) if _has_numbers(coordinate) else _labels(coordinate, parts)
            )
            found.setdefault(name, []).extend(items)
    return found


def _has_numbers(coordinate: xr.DataArray) -> bool:
    return coordinate.dtype.kind in "fiu"


def _labels(coordinate: xr.DataArray, parts: list[str]) -> Iterator[str]:
    """A label may hold commas, so each is the longest run of parts that spells one."""
    labels = [str(value) for value in np.ravel(coordinate.values)]
    by_meaning = {_meaning(label): label for label in labels}
    while parts:
        for length in range(len(parts), 0, -1):
            text = ",".join(parts[:length]).strip()
            if label := standard_name(text, labels) or by_meaning.get(_meaning(text)):
                break
        else:
            raise InputError(unknown_name(str(coordinate.name), ",".join(parts).strip(), labels))
        parts = parts[length:]
        yield label


def _meaning(text: str) -> object:
    """Text of the form "{ a = 1, b = 2 }" in any order and spelling, or else the text itself."""
    pairs = [part.partition("=") for part in text.strip("{}[]\"' ").split(",")]
    with suppress(InputError):
        return frozenset((squashed(key), f"{read_typed(key, v):.6g}") for key, _, v in pairs)
    return squashed(text.strip("{}[]\"' "))


def selected(result: Result, selections: Selections) -> Result:
    """The part that `selections` name, once they are standard."""
    dataset = result.dataset
    for name, texts in selections.items():
        coordinate = dataset[name] if name in dataset.dims else dataset[name].expand_dims(name)
        found = np.unique([index for text in texts for index in _matches(coordinate, text)])
        if name in dataset.dims:
            contiguous = found[-1] - found[0] + 1 == found.size
            dataset = dataset.isel({name: slice(found[0], found[-1] + 1) if contiguous else found})
    return Result(result.origin.narrowed_to(dataset), dataset)


def _matches(coordinate: xr.DataArray, text: str) -> Iterable[int]:
    name, values = coordinate.name, coordinate.values
    if not _has_numbers(coordinate):
        return np.flatnonzero([str(value) == text for value in values])
    low, is_range, high = text.partition(":")
    if is_range:
        found = (values >= _number(name, low or "-inf")) & (values <= _number(name, high or "inf"))
        if found.any():
            return np.flatnonzero(found)
    else:
        number = _number(name, text)
        found = np.isclose(values, number, rtol=_PRINTED_PRECISION, atol=0)
        if found.any():
            near = np.flatnonzero(found)
            return near if np.isinf(number) else [near[np.argmin(np.abs(values[near] - number))]]
    centre = int(np.searchsorted(values, _number(name, low or high)))
    nearby = value_labels(coordinate[max(centre - 4, 0) : centre + 4])
    raise InputError(f"{name} = {text} is not in the store. Nearest values: {', '.join(nearby)}")


def _number(name: object, text: str) -> float:
    try:
        return read_typed(str(name), text)
    except InputError as error:
        raise InputError(f"{error} or a range LOW:HIGH") from None
