"""Activations as data: the tables that specs give, and that stores record."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import inf, nan
from typing import Any

from rfr_sweep.activations.activation import Activation, Scaled, multiple_of, with_function
from rfr_sweep.activations.moments import Moments
from rfr_sweep.activations.named import NAMES
from rfr_sweep.activations.polynomial import polynomial_activation
from rfr_sweep.activations.sphere import SpherePolynomial
from rfr_sweep.errors import InputError, unknown_name
from rfr_sweep.numeric import read_number, read_numbers, read_typed, read_whole
from rfr_sweep.text import unquoted, with_standard_keys
from rfr_sweep.variables import DIMENSIONS, Domain, Floats

_MOMENTS = ("mu0", "mu1", "mu_star")
_NORMS = ("derivative_norm1", "derivative_norm2")  # they mark a function that is only described
_MULTIPLE = ("function", "factor")  # of a named activation
_POLYNOMIAL = ("sphere", "moments")  # its dimension d, and the moments on it from degree 1 up
KEYS = (*_MOMENTS, "name", *_NORMS, *_MULTIPLE, *_POLYNOMIAL)
_MOST_MOMENTS = 24  # beyond them, a polynomial's coefficients cancel too much


@dataclass(frozen=True)
class _Absent:
    """In place of a Python function of which only the moments are known."""

    name: str

    def __call__(self, x: Floats) -> Floats:
        raise self.refusal()

    def refusal(self) -> InputError:
        return InputError(
            f"the activation {self.name!r} was given as a Python function, and only its moments "
            "are recorded. This needs the function itself: give it again as `activation`."
        )


def require_function(activation: Activation) -> None:
    """Refuse an activation for which a quadratic would stand in, where there was a function."""
    if isinstance(activation.function, _Absent):
        raise activation.function.refusal()


def as_data(activation: Activation) -> str | dict[str, Any]:
    """A name or a table that reads back as the same activation, or else says what it lacks.

    >>> as_data(Activation.named("relu")), as_data(Activation(1, 0.5, name="mine"))
    ('relu', {'mu0': 0.0, 'mu1': 1.0, 'mu_star': 0.5, 'name': 'mine'})
    """
    function = activation.function
    if isinstance(function, SpherePolynomial):
        return {"sphere": function.d, "moments": function.moments, "name": activation.name}
    base, factor = (
        (function.function, function.factor) if isinstance(function, Scaled) else (function, 1.0)
    )
    for named in map(Activation.named, NAMES):
        if named == activation:
            return named.name
        if named.function is base:
            return {"function": named.name, "factor": factor, "name": activation.name}
    keys = (*_MOMENTS, "name", *(_NORMS if function else ()))
    return {key: getattr(activation, key) for key in keys}


def lacks_function(data: str | Mapping[str, Any]) -> bool:
    """Whether this is `as_data` of a Python function, which it can only describe."""
    return isinstance(data, Mapping) and not data.keys().isdisjoint(_NORMS)


def from_table(table: Mapping[str, Any]) -> Activation:
    for key in table:
        if key not in KEYS:
            raise InputError(unknown_name("activation key", key, KEYS))
    if not table.keys().isdisjoint(_MULTIPLE):
        return _multiple_of_named(table)
    if not table.keys().isdisjoint(_POLYNOMIAL):
        return _polynomial(table)
    if missing := [key for key in ("mu1", "mu_star") if key not in table]:
        raise InputError(f"the activation {dict(table)} lacks {' and '.join(missing)}")
    bare = Activation(**{key: value for key, value in table.items() if key not in _NORMS})
    if table.keys().isdisjoint(_NORMS):
        return bare
    return _described(bare, *(read_typed(key, table.get(key, nan)) for key in _NORMS))


def from_label(name: str, mu1: float, mu_star: float) -> Activation:
    """The activation behind a Dataset's coordinates, as far as they tell."""
    known = [Activation(mu1, mu_star), *map(Activation.named, NAMES)]
    same = (a for a in known if (a.name, a.mu1, a.mu_star) == (name, mu1, mu_star))
    return next(same, None) or _described(Activation(mu1, mu_star, name=name), nan, nan)


def as_typed(value: Any) -> Any:
    """A spec's `activation`, with standard keys and without quotes round its numbers."""
    if isinstance(value, list | tuple):
        return [as_typed(item) for item in value]
    if not isinstance(value, Mapping):
        return value
    table = with_standard_keys(value, KEYS, "activation key")
    return {key: item if key == "name" else unquoted(item) for key, item in table.items()}


def _described(bare: Activation, norm1: float, norm2: float) -> Activation:
    moments = Moments(bare.mu0, bare.mu1, bare.mu_star, norm1, norm2)
    return with_function(bare.name, _Absent(bare.name), moments)


def _multiple_of_named(table: Mapping[str, Any]) -> Activation:
    if "function" not in table or not table.keys() <= {*_MULTIPLE, "name"}:
        raise InputError(f"the activation {dict(table)} needs either its moments or a function")
    if (factor := read_number("factor", table.get("factor", 1))) <= 0:
        raise InputError(f"an activation's factor must be positive, not {factor!r}")
    named = Activation.named(table["function"])
    scaled = named if factor == 1 else multiple_of(named, factor)
    return replace(scaled, name=table.get("name", named.name))


def _polynomial(table: Mapping[str, Any]) -> Activation:
    if table.keys() - {"name"} != set(_POLYNOMIAL):
        raise InputError(f"the polynomial {dict(table)} takes both sphere and moments, and no more")
    d = read_whole("sphere", table["sphere"], DIMENSIONS)
    moments = read_numbers("moments", table["moments"], Domain(-inf))
    if moments.ndim != 1 or moments.size > _MOST_MOMENTS:
        raise InputError(f"a polynomial's moments are a list of at most {_MOST_MOMENTS} numbers")
    polynomial = polynomial_activation(d, moments.tolist())
    return replace(polynomial, name=table.get("name", polynomial.name))
