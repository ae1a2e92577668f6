"""The `variance` argument: "free", one number, or an axis. Any model may take it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfr_sweep.errors import InputError
from rfr_sweep.tasks.inputs import Inputs, read_inputs
from rfr_sweep.tasks.task import Given, Task, Variables
from rfr_sweep.text import standard_name
from rfr_sweep.variables import FREE, Arrays


def is_free(variance: Any) -> bool:
    word = np.asarray(variance).item() if getattr(variance, "ndim", None) == 0 else variance
    return isinstance(word, str) and standard_name(word, [FREE]) is not None


@dataclass(frozen=True)
class VarianceTask(Task):
    """One value is an option and an attribute. Several are an input, and `variance` is None."""

    variance: float | str | None

    @classmethod
    def read_variance(cls, given: Given) -> tuple[float | str | None, Inputs]:
        """`given` holds only the inputs. At λ = 0 only the reported scale depends on `variance`."""
        others = {name: value for name, value in given.items() if name != "variance"}
        variance, inputs = given["variance"], read_inputs(cls.domains(), **others)
        if variance is None and (inputs.variables["lam"].values > 0).any():
            raise InputError(
                "lam > 0 needs a variance, and the choice changes the answer:\n"
                "  variance = 1 (or any positive number) fixes mu1^2 + mu_star^2, as in practice; "
                "the phase then depends on lam.\n"
                '  variance = "free" lets the activation take any scale, as in the paper; '
                "in its model, where no non-linear part of the target can be learned, a linear "
                "one is then always optimal."
            )
        if variance is None or is_free(variance):
            return FREE, inputs
        try:
            numbers = read_inputs(variance=variance).variables["variance"]
        except InputError as error:
            raise InputError(f'{error} (variance is positive numbers, or "free" alone)') from None
        return (
            (None, read_inputs(cls.domains(), **given))
            if numbers.ndim
            else (float(numbers), inputs)
        )

    @classmethod
    def alike_values(cls, given: Given) -> dict[str, NDArray[np.bool_]]:
        """With the scale free, a positive λ only sets that scale."""
        is_idle = is_free(given.get("variance")) and "lam" in given
        return {"lam": np.asarray(given["lam"]) > 0} if is_idle else {}

    def has_idle_ridges(self, inputs: Variables) -> bool:
        return any(map(np.any, self.alike_values({**inputs, **self.attrs()}).values()))

    def with_variance(self, inputs: Arrays) -> Arrays:
        """As kernels take it: among the inputs, unless the scale is free."""
        if not isinstance(self.variance, float):
            return inputs
        return {**inputs, "variance": np.full((1,) * inputs["lam"].ndim, self.variance)}

    def attrs(self) -> dict[str, Any]:
        return {} if self.variance is None else {"variance": self.variance}

    def settings(self) -> dict[str, Any]:
        return self.attrs()
