"""The covariance of Gaussian inputs, and how a linear target lies in its eigenspaces."""

from __future__ import annotations

import hashlib
import json
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rfr_sweep.errors import InputError
from rfr_sweep.numeric import as_floats, read_count, read_typed
from rfr_sweep.text import unquoted, with_standard_keys
from rfr_sweep.variables import Floats

MOST_EIGENVALUES = 10**6
WIDEST_RANGE = 1e30  # from the least positive eigenvalue to the largest
_LISTS = ("eigenvalues", "multiplicity", "signal", "test_eigenvalues")
EXPONENTS = ("capacity", "source")
_POWER_LAW = ("size", *EXPONENTS)
_FEWEST_DIMENSIONS = 16  # a shorter list is taken for eigenspaces, and not for all the dimensions


class Spectrum:
    """The eigenvalues of the inputs' covariance, each with an eigenspace.

    The attributes are rescaled: the eigenvalues to a mean of 1, and the other two to a sum of 1.

    Parameters:
        eigenvalues: those of the training inputs.
        multiplicity: the eigenspaces' relative sizes, which are equal by default.
        signal: the target's relative mean square in each, by default that of an isotropic β.
        test_eigenvalues: those of the test inputs, in the same eigenspaces.
        name: its label in results.

    >>> two_scales = Spectrum([16, 1], multiplicity=[1, 4], name="two scales")
    >>> two_scales.eigenvalues.tolist(), two_scales.signal.tolist()
    ([4.0, 0.25], [0.8, 0.2])
    """

    def __init__(
        self,
        eigenvalues: ArrayLike,
        multiplicity: ArrayLike | None = None,
        signal: ArrayLike | None = None,
        test_eigenvalues: ArrayLike | None = None,
        name: str = "",
    ) -> None:
        typed = zip(_LISTS, (eigenvalues, multiplicity, signal, test_eigenvalues), strict=True)
        given = {k: _weights(k, v) for k, v in typed if v is not None or k == "eigenvalues"}
        _check_together(given)
        count = len(given["eigenvalues"])
        self.multiplicity = _rescaled(given.get("multiplicity", np.ones(count)), 1.0)
        self.eigenvalues = _rescaled(given["eigenvalues"], self.multiplicity)
        self.signal = _rescaled(given.get("signal", self.multiplicity * self.eigenvalues), 1.0)
        tests = given.get("test_eigenvalues", given["eigenvalues"])
        self.test_eigenvalues = _rescaled(tests, self.multiplicity)
        # The number of dimensions, where the arguments suggest one.
        self.size = count if multiplicity is None and count >= _FEWEST_DIMENSIONS else None
        self._arguments: Mapping[str, Any] = given
        self.name = _read_name(name) or f"{count} eigenvalue{'s' * (count > 1)}, {self.digest[:6]}"

    @classmethod
    def power_law(cls, size: int, capacity: float, source: float, name: str = "") -> Spectrum:
        """Eigenvalues i^−capacity and signal i^(−1 − 2·capacity·source), for i from 1 to `size`.

        Parameters:
            size: the number of eigenvalues.
            capacity: how fast the eigenvalues fall. 0 is isotropic.
            source: how closely the target keeps to the largest eigenvalues.
            name: its label in results. By default the three numbers are spelled out.

        Returns:
            The `Spectrum`.

        >>> round(Spectrum.power_law(200, capacity=1, source=0.5).effective_dimension(200))
        21
        """
        numbers = _read_law({"size": size, "capacity": capacity, "source": source})
        size, capacity, source = numbers.values()
        if not (0 <= capacity < np.inf and np.isfinite(source)):
            raise InputError(
                f"a power law needs a finite capacity ≥ 0 and a finite source, not {capacity!r} "
                f"and {source!r}"
            )
        logs = np.log(np.arange(1, size + 1))
        if capacity * logs[-1] > np.log(WIDEST_RANGE):
            raise InputError(f"size^capacity is beyond the limit, {WIDEST_RANGE:g}")
        signal = -(1 + 2 * capacity * source) * logs
        name = name or _name_of_law(numbers)
        law = cls(np.exp(-capacity * logs), signal=np.exp(signal - signal.max()), name=name)
        # The last bit of a power depends on the CPU, and a store must resume on any machine.
        law.size, law._arguments = size, numbers
        return law

    @classmethod
    def from_table(cls, table: Mapping[str, Any]) -> Spectrum:
        """From the arguments of `Spectrum` or of `power_law`, as a spec spells them.

        Parameters:
            table: such as {"eigenvalues": [16, 1]}. Keys may be in any letter case.

        Returns:
            The `Spectrum`.
        """
        given = standard_table(table)
        name = given.pop("name", "")
        if given.keys() == set(_POWER_LAW):
            return cls.power_law(**given, name=name)
        lists: dict[str, Any] = {
            k: list(map(unquoted, v)) if isinstance(v, list) else v for k, v in given.items()
        }
        return cls(**lists, name=name)

    @property
    def definition(self) -> str:
        """The arguments but for the name, as JSON. `from_table` reads that table back."""
        return self._definition

    @cached_property
    def _definition(self) -> str:
        return json.dumps({k: np.asarray(v).tolist() for k, v in self._arguments.items()})

    @property
    def digest(self) -> str:
        """The SHA-256 of the definition."""
        return _digest(self.definition)

    @property
    def eigenspaces(self) -> int:
        """The number of eigenvalues."""
        return len(self.eigenvalues)

    def effective_dimension(self, d: float) -> float:
        """(tr Σ)²/tr Σ², for inputs of d dimensions.

        Parameters:
            d: the dimension of the inputs.

        Returns:
            A number up to d, which it reaches if all the eigenvalues are equal.
        """
        return d / float(np.sum(self.multiplicity * self.eigenvalues**2))

    def dimensions(self, d: int) -> NDArray[np.int64]:
        """How many of d dimensions each eigenspace gets, as nearly as whole numbers allow.

        Parameters:
            d: the dimension of the inputs.

        Returns:
            A whole number for each eigenvalue. They add up to d.
        """
        return np.diff(np.round(d * np.cumsum(self.multiplicity)), prepend=0).astype(np.int64)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Spectrum) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        return f"<Spectrum {self.name}>"

    def _key(self) -> tuple[str, str]:
        return self.name, self._definition


@dataclass(frozen=True)
class PowerLaws:
    """The power laws of one size, where `capacity`, `source` or both are axes of a call."""

    name: str
    definition: str  # the other arguments of `Spectrum.power_law`, as JSON

    @classmethod
    def from_table(cls, table: Mapping[str, Any]) -> PowerLaws:
        """From a table with standard keys, without the axes."""
        numbers = _read_law(table)
        return cls(_read_name(table.get("name")) or _name_of_law(numbers), json.dumps(numbers))

    @property
    def digest(self) -> str:
        return _digest(self.definition)

    @property
    def eigenspaces(self) -> int:
        return int(json.loads(self.definition)["size"])

    @property
    def axes(self) -> list[str]:
        return [key for key in EXPONENTS if key not in json.loads(self.definition)]

    def at(self, *exponents: float) -> Spectrum:
        """The one with these values of the `axes`."""
        varied: dict[str, Any] = dict(zip(self.axes, exponents, strict=True))
        return Spectrum.power_law(**json.loads(self.definition), **varied)


def standard_table(table: Mapping[str, Any]) -> dict[str, Any]:
    """A spectrum's table with its keys in their standard spelling, if they are a complete set."""
    given = with_standard_keys(table, [*_LISTS, *_POWER_LAW, "name"], "spectrum key")
    keys = [key for key in given if key != "name"]
    if set(keys) != set(_POWER_LAW) and not {"eigenvalues"} <= set(keys) <= set(_LISTS):
        raise InputError(
            f"a spectrum has {', '.join(keys) or 'no keys'}, and it needs either eigenvalues "
            "(with any of multiplicity, signal and test_eigenvalues), or size, capacity and source"
        )
    return given


def _read_law(table: Mapping[str, Any]) -> dict[str, Any]:
    exponents = {key: read_typed(key, table[key]) for key in EXPONENTS if key in table}
    return {"size": read_count("size", table["size"], MOST_EIGENVALUES), **exponents}


def _name_of_law(numbers: Mapping[str, Any]) -> str:
    return ", ".join(f"{k}={v}" if k == "size" else f"{k}={v:g}" for k, v in numbers.items())


def _digest(definition: str) -> str:
    return hashlib.sha256(definition.encode()).hexdigest()


def _weights(key: str, value: Any) -> Floats:
    """One of a spectrum's lists: finite, not negative, and not all 0."""
    numbers = as_floats(value)
    if numbers is None or numbers.ndim != 1:
        is_matrix = numbers is not None and numbers.ndim == 2
        hint = "; of a matrix, give numpy.linalg.eigvalsh" if is_matrix else ""
        raise InputError(f"{key} must be a list of numbers, not {reprlib.repr(value)}{hint}")
    if not 0 < numbers.size <= MOST_EIGENVALUES:
        state = f"has {numbers.size:,} values" if numbers.size else "is empty"
        raise InputError(f"{key} {state}: give from 1 to {MOST_EIGENVALUES:,}")
    if key.endswith("eigenvalues"):  # those of a singular matrix, as a solver rounds them
        numbers[(numbers < 0) & (numbers >= -1e-13 * numbers.max())] = 0
    least = "positive" if key == "multiplicity" else "not negative"
    is_valid = (numbers > 0 if key == "multiplicity" else numbers >= 0) & (numbers < np.inf)
    if not is_valid.all():
        index = int(is_valid.argmin())
        raise InputError(f"{key}[{index}] = {numbers[index]:g}, and it must be finite and {least}")
    if not numbers.any():
        raise InputError(f"{key} is 0 throughout, so it cannot be rescaled")
    return numbers


def _check_together(given: Mapping[str, Floats]) -> None:
    eigenvalues = given["eigenvalues"]
    for key, values in given.items():
        if len(values) != len(eigenvalues):
            raise InputError(
                f"{key} has length {len(values)} and eigenvalues has length {len(eigenvalues)}: "
                "give one value for each eigenvalue"
            )
    if "signal" in given and given["signal"][eigenvalues == 0].any():
        raise InputError("signal must be 0 where an eigenvalue is: the inputs do not vary there")
    if eigenvalues[eigenvalues > 0].min() < eigenvalues.max() / WIDEST_RANGE:
        raise InputError(
            f"the positive eigenvalues span more than the limit, a factor of {WIDEST_RANGE:g}: "
            "set the smallest to 0"
        )


def _rescaled(values: Floats, weights: Floats | float) -> Floats:
    values = values / values.max()  # so that no sum overflows
    values /= np.sum(weights * values)
    values.flags.writeable = False
    return values


def _read_name(name: Any) -> str:
    if not isinstance(name, str | None):
        raise InputError(f"a spectrum's name must be text, not {name!r}")
    return name or ""
