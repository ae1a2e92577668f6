"""The `activation` input: an index into a list for the kernels, and names for the user."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from rfr_sweep.activations import Activation, ActivationLike, resolve_activations
from rfr_sweep.activations.resolve import is_single
from rfr_sweep.api.inputs import Values
from rfr_sweep.api.task import Task
from rfr_sweep.variables import INPUTS, OUTPUTS


def read_activations(value: ActivationLike) -> tuple[tuple[Activation, ...], Values]:
    """The activations, and the `activation` input that indexes them."""
    if isinstance(value, xr.DataArray) and value.ndim:
        return _read_scattered(value)
    activations = resolve_activations(value)
    return activations, 0 if is_single(value) else range(len(activations))


def _read_scattered(array: xr.DataArray) -> tuple[tuple[Activation, ...], xr.DataArray]:
    """A DataArray keeps its dimensions, and its repeats share one activation."""
    items = array.values.ravel().tolist()
    keys = [item if isinstance(item, str) else id(item) for item in items]
    distinct = dict(zip(keys, items, strict=True))
    position = {key: index for index, key in enumerate(distinct)}
    indices = np.reshape([position[key] for key in keys], array.shape)
    return resolve_activations(list(distinct.values())), array.copy(data=indices)


@dataclass(frozen=True)
class ActivationTask(Task):
    """A task whose `activation` input indexes `activations`."""

    activations: tuple[Activation, ...]

    def settings(self) -> dict[str, Any]:
        keys = ("name", "mu0", "mu1", "mu_star")
        return {"activations": [{key: getattr(a, key) for key in keys} for a in self.activations]}

    def column(self, attribute: str, index: NDArray[Any], dtype: type = float) -> NDArray[Any]:
        """An attribute of the activations that `index` picks, in its shape."""
        values: Any = np.array([getattr(a, attribute) for a in self.activations], dtype)
        return values[index, ...]

    def coords(self, inputs: Mapping[str, xr.Variable]) -> dict[str, xr.Variable]:
        index = inputs["activation"]

        def coord(key: str, dtype: type, attrs: dict[str, Any]) -> xr.Variable:
            return xr.Variable(index.dims, self.column(key, index.values, dtype), attrs)

        return {
            "activation": coord("name", object, INPUTS["activation"].attrs),
            "activation_mu1": coord("mu1", float, OUTPUTS["mu1"].attrs),
            "activation_mu_star": coord("mu_star", float, OUTPUTS["mu_star"].attrs),
        }
