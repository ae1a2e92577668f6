"""What a user says about how to read a table, and how a message tells them to say it."""

import codecs
import reprlib
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np

from rfr_sweep.errors import InputError
from rfr_sweep.numeric import read_typed
from rfr_sweep.text import choice, unquoted

ColumnNames: TypeAlias = str | int | Iterable[str | int]
MissingValues: TypeAlias = str | float | Iterable[str | float]

READING_KEYS = ("target", "drop", "missing", "encoding", "header")
NO_HEADER = "--no-header (header=False)"


@dataclass(frozen=True)
class Reading:
    """The checked arguments that `READING_KEYS` names. It is hashable, and it pickles."""

    target: str | None = None
    drop: tuple[str, ...] = ()
    missing: tuple[float | str, ...] = ()
    encoding: str | None = None
    header: bool = True

    @classmethod
    def of(
        cls,
        target: Any = None,
        drop: Any = None,
        missing: Any = None,
        encoding: Any = None,
        header: Any = None,
    ) -> Self:
        """From the arguments as they were typed. None stands for the default."""
        return cls(
            None if target is None else str(target),
            tuple(map(str, _listed(drop))),
            tuple(map(_missing_value, _listed(missing))),
            None if encoding is None else _known_encoding(encoding),
            header is None or _truth("header", header),
        )

    def given(self) -> dict[str, Any]:
        """The arguments that are not at their defaults."""
        return {k: v for k, v in vars(self).items() if v != getattr(Reading, k)}

    def refuse(self, keys: Iterable[str], reason: str) -> None:
        for key in keys:
            if key in self.given():
                raise InputError(f"{key} {reason}")


AS_IT_IS = Reading()


def to_drop(names: Sequence[str]) -> str:
    """How to leave these columns out, in the shell and in Python."""
    return f"--drop {shlex.quote(','.join(names))} (drop={list(names)!r})"


def to_call_missing(value: float | str) -> str:
    """How to declare a value missing, in the shell and in Python."""
    if isinstance(value, str):
        return f"--missing {shlex.quote(value)} (missing={value!r})"
    typed = repr(value).removesuffix(".0")
    return f"--missing {typed} (missing={typed})"


def _listed(value: Any) -> list[Any]:
    if value is None:
        return []
    is_one = isinstance(value, str) or not isinstance(value, Iterable)
    return [value] if is_one or getattr(value, "ndim", 1) == 0 else list(value)


def _missing_value(value: Any) -> float | str:
    if isinstance(unquoted(value), str):
        return str(value).strip()
    number = read_typed("missing", value)
    return number if np.isfinite(number) else str(number)  # whose repr is Python code


def _known_encoding(name: Any) -> str:
    try:
        "text".encode(standard := codecs.lookup(str(name)).name)  # some codecs are not for text
    except (LookupError, ValueError):
        raise InputError(
            f"encoding = {name!r} is unknown: give a name such as cp1252, latin-1 or utf-16"
        ) from None
    return standard


def _truth(name: str, value: Any) -> bool:
    """Not 0 or 1: to pandas, header=0 means that there is one."""
    if isinstance(value, str):
        return choice(name, value, ("true", "false")) == "true"
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {reprlib.repr(value)}")
    return bool(value)
