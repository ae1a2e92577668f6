"""The `activation` input: an index into a list for the kernels, and names for the user."""

from dataclasses import dataclass
from math import inf
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from rfr_sweep.activations import Activation, ActivationLike, resolve_activations
from rfr_sweep.activations.tables import as_data, as_typed, from_label
from rfr_sweep.tasks.inputs import Values
from rfr_sweep.tasks.labelled import from_coords, labels_of, read_labelled
from rfr_sweep.tasks.task import Task, Variables
from rfr_sweep.variables import INPUTS, OUTPUTS, Domain

_COORDS = ("activation", "activation_mu1", "activation_mu_star")

RIDGES = Domain(0, inf, with_low=True, with_high=True)  # ∞ is an answer of tune_ridge


def read_activations(value: ActivationLike) -> tuple[tuple[Activation, ...], Values]:
    """The activations, and the `activation` input that indexes them."""
    return read_labelled(value, resolve_activations)


@dataclass(frozen=True)
class ActivationTask(Task):
    """A task whose `activation` input indexes `activations`."""

    activations: tuple[Activation, ...]

    @classmethod
    def typed(cls, key: str, value: Any) -> Any:
        return as_typed(value) if key == "activation" else super().typed(key, value)

    @classmethod
    def labels(cls, key: str, value: Any) -> NDArray[Any]:
        return (
            labels_of(*read_activations(value))
            if key == "activation"
            else super().labels(key, value)
        )

    @classmethod
    def restored(cls, dataset: xr.Dataset) -> dict[str, Any]:
        return {"activation": from_coords(dataset, _COORDS, from_label)}

    def settings(self) -> dict[str, Any]:
        keys = ("name", "mu0", "mu1", "mu_star")
        return {
            "activations": [{key: getattr(a, key) for key in keys} for a in self.activations],
            # They tell a function from the quadratic with its moments. As text: JSON has no ∞.
            "derivative_norms": [repr(a.derivative_norm2) for a in self.activations],
        }

    def recorded(self, inputs: Variables) -> dict[str, Any]:
        tables = [as_data(activation) for activation in self.activations]
        return super().recorded(inputs) | {
            "activation": tables if inputs["activation"].ndim else tables[0]
        }

    def column(self, attribute: str, index: NDArray[Any], dtype: type = float) -> NDArray[Any]:
        """An attribute of the activations that `index` picks, in its shape."""
        values: Any = np.array([getattr(a, attribute) for a in self.activations], dtype)
        return values[index, ...]

    def coords(self, inputs: Variables) -> dict[str, xr.Variable]:
        index = inputs["activation"]

        def coord(key: str, dtype: type, attrs: dict[str, Any]) -> xr.Variable:
            return xr.Variable(
                index.dims, self.column(key, index.values, dtype), attrs, fastpath=True
            )

        return {
            "activation": coord("name", object, INPUTS["activation"].attrs),
            "activation_mu1": coord("mu1", float, OUTPUTS["mu1"].attrs),
            "activation_mu_star": coord("mu_star", float, OUTPUTS["mu_star"].attrs),
        }
