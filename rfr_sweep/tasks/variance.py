"""The `variance` argument: "free", one number, or an axis. Any model may take it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rfr_sweep.errors import InputError
from rfr_sweep.tasks.inputs import Given, read_inputs
from rfr_sweep.tasks.task import Part
from rfr_sweep.tasks.traits import is_free
from rfr_sweep.variables import FREE, Arrays


@dataclass(frozen=True)
class Variance(Part):
    """One value is an option and an attribute. Several are an input, and then `value` is None."""

    value: float | str | None

    @classmethod
    def take(cls, given: Given) -> tuple[Self, Given]:
        """At λ = 0 it may be left out, since only the reported scale depends on it."""
        others = dict(given)
        variance = others.pop("variance")
        if variance is None and read_inputs(lam=given["lam"]).variables["lam"].values.any():
            raise InputError(
                "lam > 0 needs a variance, and the choice changes the answer:\n"
                "  variance = 1 (or any positive number) fixes mu1^2 + mu_star^2, as in practice; "
                "the phase then depends on lam.\n"
                '  variance = "free" lets the activation take any scale, as in the paper; '
                "in its model, where no non-linear part of the target can be learned, a linear "
                "one is then always optimal."
            )
        if variance is None or is_free(variance):
            return cls(FREE), others
        try:
            numbers = read_inputs(variance=variance).variables["variance"]
        except InputError as error:
            raise InputError(f'{error} (variance is positive numbers, or "free" alone)') from None
        return (cls(None), given) if numbers.ndim else (cls(float(numbers)), others)

    def among(self, inputs: Arrays) -> Arrays:
        """The inputs as kernels take them: with the variance, unless the scale is free."""
        if not isinstance(self.value, float):
            return inputs
        return {**inputs, "variance": np.full((1,) * inputs["lam"].ndim, self.value)}

    def attrs(self) -> dict[str, Any]:
        return {} if self.value is None else {"variance": self.value}

    def settings(self) -> dict[str, Any]:
        return self.attrs()
