"""A store of the earliest kind. It is never written again: every version must read it."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import rfr_sweep as rfr
from rfr_sweep.store.store import open_store
from tests.engine.support import command, contents

FIXTURE = Path(__file__).parent / "format_1.zarr"


@pytest.fixture
def copy(store):
    return shutil.copytree(FIXTURE, store)


def assert_whole(found):
    assert (found.attrs["format_version"], found.attrs["complete"]) == (1, True)
    assert dict(found.sizes) == {"psi1": 13, "lam": 2, "snr": 2, "root": 7}
    np.testing.assert_allclose(found.psi1, np.geomspace(0.125, 512, 13), rtol=1e-12)
    axes = {"psi1": found.psi1.values, "psi2": 4, "lam": [0, 0.01], "snr": [1, 5]}
    expected = rfr.optimize(**axes, variance=1, outputs=["phase", "objective", "critical_t"])
    xr.testing.assert_allclose(found, expected, rtol=1e-9)
    assert set(found.phase.values.flat) == {1, 2, 4}


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("opener", [xr.open_zarr, open_store])
def test_it_opens_whole(opener):
    assert_whole(opener(FIXTURE).load())


def test_it_verifies(copy):
    assert command("status", copy, "--verify").exit_code == 0
    assert contents(copy) == contents(FIXTURE)


def test_it_resumes_from_its_own_spec(copy):
    attrs = open_store(copy).attrs
    (copy / "objective/c/1/0/0").unlink()
    assert_whole(rfr.run(json.loads(attrs["spec"]), copy).load())
