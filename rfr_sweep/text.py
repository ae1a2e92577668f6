"""Reading names and numbers as people type them, and writing sizes and times for them."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from decimal import Context
from math import inf
from typing import Any

from rfr_sweep.errors import ArgumentError, InputError, unknown_name

_SYNONYMS = {
    "lambda": "lam",
    "λ": "lam",
    "ψ1": "psi1",
    "ψ2": "psi2",
    "τ": "tau",
    "α": "alpha",
    "output": "outputs",
    "activations": "activation",
    "partition": "queue",
    "xtrain": "x",
    "ytrain": "y",
    "testx": "xtest",
    "testy": "ytest",
}


def standard_name(typed: object, known: Iterable[str]) -> str | None:
    """The known name that `typed` spells, in any case and with any separators."""
    choices = list(known)
    if isinstance(typed, str) and typed in choices:
        return typed
    key = squashed(str(typed))
    by_spelling = {squashed(name): name for name in reversed(choices)}
    return by_spelling.get(key) or by_spelling.get(_SYNONYMS.get(key, key))


def choice(kind: str, typed: object, known: Iterable[str]) -> str:
    choices = list(known)
    if (name := standard_name(typed, choices)) is None:
        raise ArgumentError(unknown_name(kind, typed, choices))
    return name


def with_standard_keys(table: Mapping[Any, Any], known: Iterable[str], kind: str) -> dict[str, Any]:
    choices = list(known)
    spellings: dict[str, Any] = {}
    for typed in table:
        name = choice(kind, typed, choices)
        if spellings.setdefault(name, typed) != typed:
            raise InputError(f"{name} is given twice, as {spellings[name]!r} and as {typed!r}")
    return {name: table[typed] for name, typed in spellings.items()}


def unquoted(value: Any) -> Any:
    """A number in quotes as that number, a whole one exactly. Anything else as it is."""
    if isinstance(value, str):
        for convert in (int, float):
            try:
                return convert(value.replace("∞", "inf").replace("−", "-"))
            except ValueError:
                continue
    return value


def format_bytes(size: float) -> str:
    units = ["bytes", "kB", "MB", "GB", "TB", "PB"]
    while size >= 999.5 and len(units) > 1:
        size, units = size / 1000, units[1:]
    return f"{size:.3g} {units[0]}"


def format_seconds(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.1f} {unit}"
    return f"{seconds:.1f} s"


def format_bound(bound: float, digits: int, rounding: str) -> str:
    """Decimals that are still a bound. `rounding` is decimal's ROUND_FLOOR or ROUND_CEILING."""
    return f"{Context(digits, rounding).create_decimal(bound):g}" if bound < inf else "inf"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def squashed(text: str) -> str:
    """What all the spellings of one name have in common."""
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", text).lower())
