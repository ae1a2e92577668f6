"""Programs that were written against a release keep working."""

import pickle
import pkgutil
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import rfr_sweep as rfr

A, S = rfr.Activation, rfr.Spectrum
# objects.pickle holds these, as commit ad66451 made them.
MAKERS = {
    "named": lambda: A.named("relu"),
    "moments": lambda: A(1, 0.5, 0.25, "mine"),
    "scaled": lambda: A.named("tanh").scaled_to(2),
    "function": lambda: A.from_function(np.arctan),
    "simplest": lambda: rfr.simplest_activation(1, 0.5),
    "saturating": lambda: rfr.simplest_activation(1, 0.2, norm=1),
    "sphere": lambda: rfr.simplest_activation(1, 0.5, d=8),
    "spectrum": lambda: S([16, 1], multiplicity=[1, 4], name="two scales"),
    "power law": lambda: S.power_law(20, 0.5, 1),
}


@pytest.mark.parametrize("name", MAKERS)
def test_a_pickled_activation_or_spectrum_gives_the_results_of_a_new_one(name):
    def result(thing):
        given = {"activation": "relu", "spectrum" if isinstance(thing, S) else "activation": thing}
        return rfr.simulate(**given, d=20, psi1=2, psi2=3, lam=0.1, snr=1, repeats=1)

    loaded = pickle.loads(Path(__file__).with_name("objects.pickle").read_bytes())[name]
    old, new = result(loaded), result(MAKERS[name]())
    # A pickle holds the last bits of exp and tanh from the CPU that made it.
    xr.testing.assert_allclose(old, new, rtol=1e-12, atol=0)
    xr.testing.assert_identical(old.coords, new.coords)
    assert old.attrs == new.attrs


def test_no_folder_or_module_has_a_public_name():
    """Importing `rfr_sweep.boundaries`, say, would put the module in the function's place."""
    modules = {module.name for module in pkgutil.iter_modules(rfr.__path__)}
    assert modules.isdisjoint(rfr.__all__)
