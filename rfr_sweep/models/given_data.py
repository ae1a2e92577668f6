"""What the tasks that take `data` have in common, so that their results can be compared."""

from typing import Any

import numpy as np
import xarray as xr

from rfr_sweep.errors import InputError
from rfr_sweep.simulation.user_data import SCALINGS, UserData
from rfr_sweep.tasks.activation_axis import ActivationTask
from rfr_sweep.tasks.inputs import read_number
from rfr_sweep.tasks.task import Given, Variables
from rfr_sweep.text import choice
from rfr_sweep.variables import Domain

ANY_COLUMNS = {"d": Domain(0, whole=True)}


class DataTask(ActivationTask):
    path_arguments = ("data",)
    compiles = False

    @classmethod
    def typed(cls, key: str, value: Any) -> Any:
        """A column may be named "007"."""
        return value if key == "target" else super().typed(key, value)

    @classmethod
    def restored(cls, dataset: xr.Dataset) -> dict[str, Any]:
        if "data_sha256" in dataset.attrs:
            raise InputError("it holds only the hash of its data")
        return super().restored(dataset)

    def recorded(self, inputs: Variables) -> dict[str, Any]:
        digest = self.attrs().get("data_sha256")
        return super().recorded(inputs) | ({"data": {"sha256_only": digest}} if digest else {})


def read_user_data(given: Given) -> UserData:
    fraction, scale, d = given.get("test_fraction"), given["scale"], given["d"]
    if fraction is not None:
        fraction = read_number("test_fraction", fraction, Domain(0, 1))
    scale = choice("scale", "global" if scale is None else scale, SCALINGS)
    source = UserData.read(given["data"], fraction, scale, given["target"])
    if d is not None and not np.array_equal(np.ravel(d), [source.d]):
        raise InputError(f"d = {d!r}, but X has {source.d} columns; d may be left out")
    return source


def data_attrs(source: UserData, convention: str) -> dict[str, Any]:
    return {
        "data_sha256": source.digest,
        "scale": source.scale,
        "data_convention": f"{SCALINGS[source.scale]} {convention}",
    }
