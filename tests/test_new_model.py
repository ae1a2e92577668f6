"""A model that the package does not know goes through `run`, `boundaries` and `atlas`."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import rfr_sweep as rfr
from rfr_sweep.errors import InputError
from rfr_sweep.models import TASKS
from rfr_sweep.numeric import read_number
from rfr_sweep.tasks.inputs import read_inputs
from rfr_sweep.tasks.task import REQUIRED, Model, Phases, Task
from rfr_sweep.tasks.traits import Traits
from rfr_sweep.variables import POSITIVE, Phase
from tests.atlas.stores import make_atlas, pdf_pages


@dataclass(frozen=True)
class Tilted(Task):
    """The optimum t = ψ₂ tilt/ψ₁ is cut off at 1, so the boundary is the line ψ₁ = ψ₂ tilt."""

    tilt: float

    name = "optimize"
    model = Model("tilted", "tilt", {"tilt_convention": "The tilt is a slope."})
    arguments: ClassVar = {"psi1": REQUIRED, "psi2": REQUIRED, "alpha": 0, "tilt": REQUIRED}
    default_outputs = ("phase", "objective", "t")
    traits = Traits(rescaling_axes=lambda given: ("alpha",))
    phases = Phases(
        meanings={Phase.LINEAR: "The cut-off holds.", Phase.NONLINEAR: "It does not."},
        order_parameters=lambda found: [found["t"]],
        order_outputs=("t",),
        drawn=("phase", "t"),
        explored=("phase", "objective", "t"),
    )

    @classmethod
    def read(cls, given):
        inputs = read_inputs(**{name: given[name] for name in ("psi1", "psi2", "alpha")})
        return cls(read_number("tilt", given["tilt"], POSITIVE)), inputs

    def compute(self, block, out, device):
        t = np.minimum(1, self.tilt * block.inputs["psi2"] / block.inputs["psi1"])
        values = {"phase": 1 + (t < 1), "objective": (1 + block.inputs["alpha"]) * t, "t": t}
        for name, array in out.items():
            array[...] = values[name]

    def attrs(self):
        return {"tilt": self.tilt}

    settings = attrs


@pytest.fixture(autouse=True)
def listed():
    TASKS.append(Tilted)
    yield
    TASKS.remove(Tilted)


PSI = {"log": [0.1, 100], "num": 12}
SPEC = {"psi1": PSI, "psi2": PSI, "alpha": [0, 0.5], "tilt": 2.5, "outputs": ["objective"]}


def test_it_is_swept_searched_and_drawn(store, tmp_path):
    stored = rfr.run(SPEC, store)
    assert (stored.attrs["model"], stored.attrs["tilt"]) == ("tilted", 2.5)
    found = rfr.boundaries(xr.open_zarr(store), "psi1", "psi2")
    assert len(found) > 30 and set(found.kind) == {"continuous"}
    np.testing.assert_allclose(found.psi1, 2.5 * found.psi2, rtol=1e-9)

    folder = make_atlas(store, tmp_path / "atlas")
    pd.testing.assert_frame_equal(pd.read_csv(folder / "boundaries.csv"), found)
    cover, *pages = pdf_pages(folder)
    assert all(text in cover for text in ("tilted", "The tilt is a slope", "The cut-off holds"))
    assert len(pages) == 3 and not any("0.5" in page for page in pages[:1])  # α repeats no panel


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"tilt": 3}, "tilt: the store has 2.5"),
        ({"tilt": None, "lam": 0, "snr": 1}, 'model: the store has "tilted"'),
        ({"lam": 0}, "the tilted model, which takes no lam"),
        ({"outputs": ["mu1"]}, "unknown optimize output 'mu1'"),
    ],
)
def test_what_it_does_not_serve_is_refused_by_name(store, change, message):
    rfr.run(SPEC, store)
    with pytest.raises(InputError, match=message):
        rfr.run(SPEC | change, store)


def test_a_task_that_it_lacks_names_it():
    with pytest.raises(InputError, match="does not serve the tilted model"):
        rfr.thresholds(psi1=1, psi2=2, snr=1, tilt=2)
