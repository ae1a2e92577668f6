"""The errors that users are meant to read. The command prints them without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches

RESUME_HINT = "Finished tiles are kept: run the same command again (without --overwrite) to resume."


class InputError(ValueError):
    """Bad input, refused before any work. The command exits with 2."""


class ArgumentError(InputError, TypeError):
    """An unknown or missing keyword: bad input in a spec, and a TypeError by Python's custom."""


class RunError(RuntimeError):
    """Work that failed or did not finish. The command exits with 1."""


def unknown_name(kind: str, name: object, known: Iterable[str]) -> str:
    """Say that `name` is not a known `kind`, with the nearest known name and all the choices."""
    choices = list(known)
    nearest = get_close_matches(str(name).lower(), choices, n=1)
    hint = f"; did you mean {nearest[0]!r}?" if nearest else "."
    return f"unknown {kind} {name!r}{hint} The choices are: {', '.join(choices)}"


def install_hint(extra: str) -> str:
    return f'run pip install ".[{extra}]" in the rfr-sweep checkout'
