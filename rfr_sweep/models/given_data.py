"""What the tasks that take `data` have in common, so that their results can be compared."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from rfr_sweep.errors import InputError
from rfr_sweep.models.data.scales import default_scale_notes, read_scale, with_scale
from rfr_sweep.numeric import read_number
from rfr_sweep.simulation.draws import Synthetic
from rfr_sweep.simulation.user_data import SCALINGS, UserData
from rfr_sweep.tables.examples import read_examples
from rfr_sweep.tables.options import READING_KEYS, Reading
from rfr_sweep.tasks.inputs import Given, Variables
from rfr_sweep.tasks.task import Part
from rfr_sweep.variables import Domain

DATA_OPTIONS = (*READING_KEYS, "scale")  # the arguments that go with `data` in every task
ANY_COLUMNS = {"d": Domain(0, whole=True)}


@dataclass(frozen=True)
class Source(Part):
    """Where a task's rows come from. Of the user's own, a result keeps only the hash."""

    rows: Synthetic | UserData
    convention: str  # what the task adds to the sentence on how the user's rows are scaled

    def attrs(self) -> dict[str, Any]:
        if not isinstance(self.rows, UserData):
            return {}
        return {
            "data_sha256": self.rows.digest,
            "scale": self.rows.scale,
            "data_convention": f"{SCALINGS[self.rows.scale]} {self.convention}",
        }

    def caveats(self) -> list[str]:
        if not isinstance(self.rows, UserData):
            return []
        return [*default_scale_notes(self.rows), *self.rows.notes]

    def recorded(self, inputs: Variables) -> dict[str, Any]:
        digest = self.attrs().get("data_sha256")
        return {"data": {"sha256_only": digest}} if digest else {}

    @classmethod
    def restored(cls, dataset: xr.Dataset) -> dict[str, Any]:
        if "data_sha256" in dataset.attrs:
            raise InputError("it holds only the hash of its data")
        return {}


def read_user_data(given: Given) -> UserData:
    fraction, scale, d = given.get("test_fraction"), read_scale(given["scale"]), given["d"]
    if fraction is not None:
        fraction = read_number("test_fraction", fraction, Domain(0, 1))
    data, reading = given["data"], Reading.of(**{key: given[key] for key in READING_KEYS})
    source = UserData.of(read_examples(data, reading), fraction)
    if d is not None and not np.array_equal(np.ravel(d), [source.d]):
        raise InputError(f"d = {d!r}, but X has {source.d} columns; d may be left out")
    return with_scale(source, scale).by_path(data, reading)
