"""What a task's results are known to be like without solving: where they repeat, or are NaN."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from rfr_sweep.tasks.inputs import Given
from rfr_sweep.text import standard_name
from rfr_sweep.variables import FREE, OUTPUTS, noise_scales


def noise_axes(given: Given) -> tuple[str, ...]:
    """τ and F★ at a fixed SNR, unless the target has a part F₂, which does not grow with them."""
    return () if np.any(given.get("f2", 0)) else noise_scales(given)


@dataclass(frozen=True)
class Traits:
    """Each function takes a result's inputs and options, by name."""

    # Where NaN is the result of every output.
    undefined_at: Callable[[Given], xr.Variable | bool] = lambda given: False
    # The inputs that only rescale or shift the outputs, and leave any optimum in place.
    rescaling_axes: Callable[[Given], tuple[str, ...]] = noise_axes
    chooses_by_alpha: bool = True  # else α only weighs the risks in some outputs

    def repeating_axes(self, given: Given, output: str) -> set[str]:
        """The inputs along which a picture of `output` stays the same, but for its scale."""
        weighs_only = not (self.chooses_by_alpha or OUTPUTS[output].has_alpha)
        return {*self.rescaling_axes(given), *(["alpha"] if weighs_only else [])}


def alike_values(given: Given) -> dict[str, NDArray[np.bool_]]:
    """Values of an input that all give the same phases and risks: λ > 0, if the scale is free."""
    is_idle = is_free(given.get("variance")) and "lam" in given
    return {"lam": np.asarray(given["lam"]) > 0} if is_idle else {}


def is_free(variance: Any) -> bool:
    word = np.asarray(variance).item() if getattr(variance, "ndim", None) == 0 else variance
    return isinstance(word, str) and standard_name(word, [FREE]) is not None
