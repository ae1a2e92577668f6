"""The view that a spec, a store or a Dataset opens on."""

import json
from dataclasses import asdict

import numpy as np
import pytest

import rfr_sweep as rfr
from rfr_sweep.errors import InputError
from rfr_sweep.explorer.catalogue import Catalogue
from rfr_sweep.explorer.opening import opening_of
from tests.explorer.support import ROOT

SPEC = {
    "ratio": [{"log": [0.5, 50], "num": 20}, np.inf],
    "psi2": 3,
    "lam": [0, 0.1],
    "f1": 2,
    "alpha": {"linear": [0, 0.8], "num": 9},
    "variance": 0.5,
    "outputs": ["phase"],
}


def test_a_spec_its_store_and_a_dataset_open_alike(tmp_path):
    stored = rfr.run(SPEC, tmp_path / "view.zarr", quiet=True)
    opening = opening_of(SPEC)
    assert opening == opening_of(tmp_path / "view.zarr") == opening_of(stored)
    assert (opening.model, opening.axes, opening.notes) == ("paper", ["ratio", "alpha"], [])
    assert opening.windows["ratio"] == {"low": 0.5, "high": 50, "log": True}
    assert opening.windows["alpha"] == {"low": 0, "high": 0.8, "log": False}
    fixed = {name: float(opening.values[name]) for name in ("psi2", "lam", "f1", "variance")}
    assert fixed == {"psi2": 3, "lam": 0, "f1": 2, "variance": 0.5} and "snr" not in opening.values


@pytest.mark.parametrize(
    ("name", "model", "value"),
    [
        ("finite_d", "quadratic", ("d", "24")),
        ("teachers", "teacher", ("teacher", "relu")),
        ("spectra", "spectrum", ("spectrum", "isotropic")),
        ("ridgeless", "paper", ("variance", "free")),
    ],
)
def test_a_spec_chooses_the_model(name, model, value):
    opening = opening_of(str(ROOT / "sweeps" / f"{name}.toml"))
    assert opening.model == model and value in opening.values.items()
    assert json.loads(json.dumps(asdict(opening)))["axes"] == ["psi1", "psi2"]
    assert model in Catalogue(opening.own).models


def test_a_power_law_keeps_its_exponents_as_inputs():
    law = {"size": 300, "capacity": {"linear": [0, 0.5], "num": 6}, "source": 0.25}
    opening = opening_of({"spectrum": law, "psi1": 8, "psi2": 3, "lam": 0, "snr": 1})
    assert (opening.model, opening.axes) == ("power_law", ["capacity"])
    assert (opening.values["size"], opening.values["source"]) == ("300", "0.25")


def test_another_task_opens_on_the_optimum_and_says_so():
    [note] = opening_of(ROOT / "sweeps" / "relu_double_descent.toml").notes
    assert "optimize" in note and "not evaluate" in note
    assert opening_of(ROOT / "sweeps" / "simulation.toml").values["alpha"] == "0"


def test_it_opens_only_on_values_that_the_model_can_solve():
    ridgeless = {"task": "evaluate", "activation": "relu", "teacher": "tanh", "lam": [0, 0.5]}
    opening = opening_of(ridgeless | {"d": 8, "psi1": [1, 4], "psi2": 3})
    assert (opening.axes, opening.values["lam"]) == (["psi1"], "0.5")
    measured = rfr.evaluate("relu", teacher=np.arctan, d=[5, 8], psi1=[1, 4], psi2=3, lam=1)
    assert opening_of(measured).axes == ["psi1"]  # its powers are known at two d only


def test_a_store_of_the_first_format_opens():
    opening = opening_of(ROOT / "tests" / "engine" / "format_1.zarr")
    assert (opening.model, opening.axes, opening.values["psi2"]) == ("paper", ["psi1", "lam"], "4")


def test_what_cannot_be_explored_is_refused(tmp_path):
    rows = np.random.default_rng(0).normal(size=(40, 3))
    np.savez(tmp_path / "rows.npz", x=rows, y=rows[:, 0])
    on_data = {"task": "evaluate", "activation": "relu", "data": tmp_path / "rows.npz"}
    for source, reason in [
        (on_data | {"psi1": 1, "psi2": 2, "lam": 1}, "reads no rows"),
        (tmp_path / "absent.toml", "cannot read the spec"),
        (tmp_path / "absent.zarr", "absent.zarr"),
        (3, "not int"),
    ]:
        with pytest.raises(InputError, match=reason):
            opening_of(source)
