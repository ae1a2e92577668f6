"""A teacher: the target g(⟨β, x⟩) less its mean, for inputs on the sphere of radius √d.

The mean risks depend on it only through its powers: its mean square in each degree.
"""

import json
import reprlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import fsum, sqrt
from typing import Any, NamedTuple, Self

import numpy as np

from rfr_sweep.activations import tables
from rfr_sweep.activations.activation import Activation
from rfr_sweep.activations.named import NAMES
from rfr_sweep.activations.resolve import resolve_activations
from rfr_sweep.activations.sphere import SpherePolynomial, sphere_moments
from rfr_sweep.errors import InputError
from rfr_sweep.numeric import read_numbers
from rfr_sweep.text import choice, unquoted, with_standard_keys
from rfr_sweep.variables import DIMENSIONS, Domain, Floats

MOST_DEGREE = 16

_POWERS = Domain(0, 1e200, with_low=True, with_high=True)
_RECORD_KEYS = ("d", "remainder", "of")  # beside "powers", in the tables that results record
_KEYS = ("powers", *tables.KEYS, *_RECORD_KEYS)


class Powers(NamedTuple):
    degrees: tuple[float, ...]  # P₁ to P₁₆
    remainder: float  # the sum of all the later ones


@dataclass(frozen=True)
class Teacher:
    """`source` is g, or the powers from degree 1 on. It is None if only `measured` is left of g."""

    name: str
    source: Activation | tuple[float, ...] | None
    measured: Mapping[int, Powers] = field(default_factory=dict, hash=False)  # by d

    def powers_at(self, d: int) -> Powers:
        if d in self.measured:
            return self.measured[d]
        if self.source is None:
            raise InputError(
                f"the teacher {self.name!r} was given as a Python function, and its powers are not "
                f"recorded at d = {d}: give the function again as `teacher`"
            )
        if isinstance(self.source, tuple):
            return _cut(self.source)
        mu, rest = sphere_moments(self.source.realisation, d, MOST_DEGREE)
        return Powers(tuple((mu[1:] ** 2).tolist()), float(rest[-1]))

    def measured_at(self, sizes: Iterable[int]) -> Self:
        """The teacher with its powers at each of these d. A constant one is refused."""
        if isinstance(self.source, tuple):
            return self
        measured = {d: self.powers_at(d) for d in sizes}
        for d, powers in measured.items():
            _require_signal(powers, f"at d = {d}, the teacher {self.name!r}")
        return replace(self, measured={**self.measured, **measured})

    def target(self, projections: Floats, d: int) -> Floats:
        """Its values where ⟨β, x⟩ has these. A list of powers stands for Σ √Pₖ qₖ."""
        if isinstance(self.source, Activation):
            function = self.source.realisation
            return function(projections) - sphere_moments(function, d, 0).mu[0]
        return SpherePolynomial(d, tuple(map(sqrt, self.require_source())))(projections)

    def require_source(self) -> Any:
        if self.source is None:
            raise InputError(
                f"the teacher {self.name!r} was given as a Python function, and only its powers "
                "are recorded. This needs the function itself: give it again as `teacher`."
            )
        return self.source

    @property
    def data(self) -> Any:
        """JSON values that `read_teacher` reads back. Of a Python function, they are its powers."""
        if self._source_data is not None:
            return self._source_data
        sizes = sorted(self.measured)
        degrees, remainders = zip(*map(self.powers_at, sizes), strict=True)
        return {"name": self.name, "d": sizes, "powers": degrees, "remainder": remainders}

    def definition(self, d: int) -> str:
        """Its powers at one d, as JSON, and what they are of unless that is a Python function."""
        degrees, remainder = self.powers_at(d)
        return json.dumps(
            {"d": d, "powers": degrees, "remainder": remainder, "of": self._source_data}
        )

    @cached_property
    def _source_data(self) -> Any:
        if isinstance(self.source, tuple):
            return {"name": self.name, "powers": self.source}
        if self.source is None:
            return None
        data = tables.as_data(replace(self.source, name=self.name))
        return None if tables.lacks_function(data) else data


def from_definitions(name: str, definitions: Iterable[str]) -> Teacher:
    """The teacher whose `definition`s these are, each at another d."""
    parts = [_recorded(json.loads(text) | {"name": name}) for text in definitions]
    measured = {d: powers for part in parts for d, powers in part.measured.items()}
    if len(measured) < len(parts) or any(part.source != parts[0].source for part in parts):
        raise InputError(f"it has different teachers of the name {name!r}")
    return replace(parts[0], measured=measured)


def read_teacher(value: Any) -> Teacher:
    """From a name, an Activation, a function, or a table of powers or of an activation."""
    if isinstance(value, Teacher):
        return Teacher(value.name, value.source, value.measured)
    if isinstance(value, Mapping):
        value = with_standard_keys(value, _KEYS, "teacher key")
        if "powers" in value:
            return _recorded(value) if "d" in value else _listed(value)
    elif isinstance(value, str):
        value = choice("teacher", value, NAMES)
    elif not (callable(value) or isinstance(value, Activation)):
        raise InputError(
            f"teacher holds {reprlib.repr(value)}, which is no name, function or Activation. "
            'Give the mean square in each degree as {"powers": [1, 0, 0.5]}, or in a spec as '
            "{ powers = [1, 0, 0.5] }."
        )
    try:
        (activation,) = resolve_activations(value)
        tables.require_function(activation)
    except InputError as error:
        raise InputError(f"a teacher is given as an activation is, and {error}") from None
    return Teacher(activation.name, activation)


def as_typed(value: Any) -> Any:
    """A spec's `teacher`, without quotes round its numbers."""
    if isinstance(value, list | tuple):
        return [as_typed(item) if isinstance(item, Mapping) else unquoted(item) for item in value]
    if not isinstance(value, Mapping):
        return value
    table = with_standard_keys(value, _KEYS, "teacher key")
    return {k: v if k == "name" else unquoted(as_typed(v)) for k, v in table.items()}


def _listed(table: Mapping[str, Any]) -> Teacher:
    if others := sorted(table.keys() - {"powers", "name"}):
        raise InputError(f"a teacher's powers take no {others[0]}: give only a name beside them")
    numbers = read_numbers("powers", table["powers"], _POWERS)
    if numbers.ndim != 1:
        raise InputError(
            f"powers = {reprlib.repr(table['powers'])} is no list of the mean squares in degree "
            "1, 2 and so on. For several teachers, give a list of tables."
        )
    powers = tuple(numbers.tolist())
    shown = ", ".join(f"{power:.6g}" for power in powers[:6]) + ", …" * (len(powers) > 6)
    name = _name(table, f"powers {shown}")
    _require_signal(_cut(powers), f"the teacher {name!r}")
    return Teacher(name, powers)


def _recorded(table: Mapping[str, Any]) -> Teacher:
    """From `Teacher.data` or a `definition`, which has a row of powers for each d."""
    sizes = read_numbers("a teacher's d", table["d"], DIMENSIONS).ravel().tolist()
    rows = np.atleast_2d(read_numbers("powers", table["powers"], _POWERS))
    rests = read_numbers("remainder", table.get("remainder", 0), _POWERS).ravel().tolist()
    if rows.shape != (len(sizes), MOST_DEGREE) or len(rests) != len(sizes):
        raise InputError(
            f"a teacher with a d of its own needs {MOST_DEGREE} powers and a remainder for each. "
            "Give the sphere's d beside teacher, and not in its table."
        )
    powers = map(Powers, map(tuple, rows.tolist()), rests)
    source = None if table.get("of") is None else read_teacher(table["of"]).source
    return Teacher(_name(table, "recorded"), source, dict(zip(sizes, powers, strict=True)))


def _name(table: Mapping[str, Any], default: str) -> str:
    if not isinstance(name := table.get("name", default), str) or not name:
        raise InputError(f"a teacher's name must be text, not {name!r}")
    return name


def _cut(powers: tuple[float, ...]) -> Powers:
    return Powers((*powers, *[0.0] * MOST_DEGREE)[:MOST_DEGREE], fsum(powers[MOST_DEGREE:]))


def _require_signal(powers: Powers, subject: str) -> None:
    if not any(powers.degrees):
        fault = f"has no power in degrees 1 to {MOST_DEGREE}" if powers.remainder else "is constant"
        raise InputError(f"{subject} {fault}, so there is nothing to learn")
