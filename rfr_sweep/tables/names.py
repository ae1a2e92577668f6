"""Finding a column by the name that a user typed, and what a name says about its column."""

import re
from collections.abc import Sequence

from rfr_sweep.errors import InputError, unknown_name
from rfr_sweep.tables.options import NO_HEADER
from rfr_sweep.text import squashed

UNNAMED = re.compile(r"(Unnamed: \d+(\.\d+)?)?")  # the second is how pandas reads the first

_NUMBER = r"(no|nr|num|number|nos|#)"
_COUNTED = (
    r"(row|line|serial|ser|sr|sl|obs|observation|record|rec|case|entry|item|instance|sample"
    r"|subject|patient|participant|respondent|student|customer|employee|seq|sequence)"
)
_IDENTIFIER = r"(.*[\W_])?(id|idx|index|identifier)"
_NUMBER_OF_A_THING = rf"({_COUNTED}|{_IDENTIFIER}|s)[\W_]*({_NUMBER}|n)"
ROW_LABEL = re.compile(
    rf"(?i:{_IDENTIFIER}|row|(no|nr|#|n[°º]|{_NUMBER_OF_A_THING}|{_COUNTED}[\W_]*(name|label)s?)\.?)"
    r"|.*[a-z]I[dD]"
)
# These may also name a quantity, as "obs" may. The last three are how R, Spark and pandas call an
# unnamed first column once they have read it.
COUNTER = re.compile(
    rf"({_COUNTED}|{_NUMBER})\.?|order|instant|key|\.\.\.1|_c0|level_0",
    re.IGNORECASE,
)
_MOST_LISTED, _LONGEST_MESSAGE = 30, 600


def may_label_rows(name: str) -> bool:
    return bool(ROW_LABEL.fullmatch(name) or COUNTER.fullmatch(name))


def spellings(names: Sequence[str]) -> list[str]:
    """What all the spellings of each share. A header may begin with #, or quote names with '."""
    together = squashed("\0".join(names)).split("\0")  # far quicker than one by one
    return [name.lstrip("#").strip("',") or name for name in together]


def spelling(name: str) -> str:
    return spellings([name])[0]


def positions_of(typed: str, names: Sequence[str]) -> list[int]:
    """The columns that have this very name, or else another spelling of it."""
    typed, key = typed.strip(), spelling(typed.strip())
    exact = [index for index, name in enumerate(names) if name and name == typed]
    return exact or [index for index, name in enumerate(names) if name and spelling(name) == key]


def target_position(target: str | None, names: Sequence[str]) -> int:
    if target is None:
        raise InputError(f"target is missing: name the column to predict, among {listed(names)}")
    found = positions_of(target, names)
    if len(found) > 1:
        places = " and ".join(f"{index + 1} ({names[index]!r})" for index in found)
        raise InputError(f"the target {target!r} names several columns: {places}")
    if not found:
        hint = f". If the file has no header, give {NO_HEADER}" * target.isdecimal()
        raise InputError(unknown_column("target column", target, names) + hint)
    return found[0]


def unknown_column(kind: str, typed: str, names: Sequence[str]) -> str:
    message = unknown_name(kind, typed, filter(None, names))
    return message[:_LONGEST_MESSAGE] + "…" * (len(message) > _LONGEST_MESSAGE)


def listed(words: Sequence[str]) -> str:
    shown = [word for word in words if word]
    return ", ".join(shown[:_MOST_LISTED]) + ", …" * (len(shown) > _MOST_LISTED)
