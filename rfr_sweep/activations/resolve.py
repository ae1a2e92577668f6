"""Reading the `activation` argument of a call or a spec."""

import reprlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from copy import copy
from itertools import chain, count
from typing import Any, TypeAlias, TypeVar

import numpy as np

from rfr_sweep.activations.activation import Activation
from rfr_sweep.activations.tables import from_table
from rfr_sweep.errors import InputError

T = TypeVar("T")
_One: TypeAlias = str | Activation | Callable[[Any], Any] | Mapping[str, Any]
ActivationLike: TypeAlias = _One | Iterable[_One]


def is_single(value: Any) -> bool:
    """Whether `value` stands for one activation, and not for a list of them."""
    if isinstance(value, str | bytes | Mapping) or callable(value):
        return True
    return not isinstance(value, Iterable) or getattr(value, "ndim", None) == 0


def resolve_activations(value: ActivationLike) -> tuple[Activation, ...]:
    """A name, an Activation, a function, a table of moments or a list of them, as Activations.

    A name that is taken gets a number, so that each can be selected by its label.

    >>> [each.name for each in resolve_activations(["ReLU", {"mu1": 1, "mu_star": 0}, abs, abs])]
    ['relu', 'mu1=1, mu_star=0', 'abs', 'abs (2)']
    """
    return resolve_named("activation", value, _resolve_one)


def resolve_named(key: str, value: Any, resolve_one: Callable[[Any], T]) -> tuple[T, ...]:
    """The objects that the argument `key` gives, one or a list, as copies with distinct names."""
    if isinstance(value, Set):
        raise InputError(f"{key} is a set, which has no order: give a list")
    found: dict[str, T] = {}
    spellings: dict[str, Iterator[str]] = {}  # each goes on where it stopped: repeats may be many
    for item in [value] if is_single(value) else value:
        is_label = getattr(item, "ndim", None) == 0  # as it comes from a Dataset
        named: Any = copy(resolve_one(np.asarray(item).item() if is_label else item))
        names = spellings.setdefault(named.name, _numbered(named.name))
        vars(named)["name"] = next(n for n in names if n not in found)  # also if it is frozen
        found[named.name] = named
    if not found:
        raise InputError(f"{key} is empty: give at least one")
    return tuple(found.values())


def _numbered(name: str) -> Iterator[str]:
    return chain([name], (f"{name} ({number})" for number in count(2)))


def _resolve_one(value: Any) -> Activation:
    if isinstance(value, Activation):
        return value
    if isinstance(value, str):
        return Activation.named(value)
    if isinstance(value, Mapping):
        return from_table(value)
    if callable(value):
        return Activation.from_function(value)
    raise InputError(
        f"activation = {reprlib.repr(value)} is not a name, an Activation, a function or a "
        "table of mu1 and mu_star"
    )
