import pickle
import subprocess
import sys

import numpy as np
import pytest
import xarray as xr

from rfr_sweep import Activation
from rfr_sweep.activations import NAMES, resolve_activations
from rfr_sweep.errors import InputError
from rfr_sweep.tasks.axes import Activations


def names(value):
    return [activation.name for activation in resolve_activations(value)]


def test_every_spelling_resolves_and_keeps_a_name_of_its_own():
    given = ["Leaky-ReLU", np.tanh, "tanh", {"mu1": -1, "mu_star": 2, "name": "mine"}]
    assert names(given) == ["leaky_relu", "tanh", "tanh (2)", "mine"]
    assert names(np.array(["relu", "abs"])) == ["relu", "abs"]
    assert names(xr.DataArray("relu")) == ["relu"]


def test_moments_may_come_straight_from_a_dataset():
    assert Activation(xr.DataArray(0.5), np.float32(2)) == Activation(0.5, 2.0)


def test_named_activations_survive_pickling_and_are_hashable():
    activations = resolve_activations(NAMES)
    assert set(pickle.loads(pickle.dumps(activations))) == set(activations)


def test_scaling_changes_the_function_with_its_moments():
    scaled = Activation.named("gelu").scaled_to(3)
    again = Activation.from_function(scaled.function)
    assert scaled.variance == pytest.approx(3)
    assert (again.mu0, again.mu1, again.derivative_norm2) == pytest.approx(
        (scaled.mu0, scaled.mu1, scaled.derivative_norm2)
    )
    assert Activation(3, 4).scaled_to(100) == Activation(6, 8)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("rellu", "did you mean 'relu'"),
        ([], "empty"),
        ({"relu", "tanh"}, "no order"),
        (0.5, "is not a name"),
        (None, "is not a name"),
        ([["relu"]], "is not a name"),
        ({"mu1": 1}, "lacks mu_star"),
        ({"mu1": 1, "mustar": 1}, "did you mean 'mu_star'"),
        ({"mu1": "1", "mu_star": 1}, "mu1 must be one finite number"),
        ({"mu1": [1, 2], "mu_star": 1}, "mu1 must be one finite number"),
        ({"mu1": True, "mu_star": 1}, "mu1 must be one finite number"),
        ({"mu1": 1, "mu_star": np.nan}, "mu_star must be one finite number"),
        ({"mu1": 1e200, "mu_star": 0}, "overflows"),
        ({"mu1": 1, "mu_star": 0, "name": 7}, "must be text"),
    ],
)
def test_bad_activations_are_refused(value, message):
    with pytest.raises(InputError, match=message):
        resolve_activations(value)


def test_only_a_list_makes_a_dimension():
    assert Activations.read("relu")[1] == 0
    assert Activations.read(["relu"])[1] == range(1)


def test_a_data_array_keeps_its_dimension():
    activations, index = Activations.read(xr.DataArray(["tanh", "relu", "tanh"], dims="point"))
    assert index.dims == ("point",)
    assert [activations[i].name for i in index.values] == ["tanh", "relu", "tanh"]


def test_activations_load_no_heavy_library():
    code = (
        "import sys, rfr_sweep as rfr; rfr.Activation.named('gelu');"
        "rfr.simplest_activation(1, 1, norm=1); print({'scipy', 'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
