"""A store records which version of the results it holds. So any change of a bit is declared.

If results changed on purpose, raise the version in the task's `History`, add a `Correction` if the
old ones were wrong, and run `python -m tests.tasks.digests --record`.
"""

import json

import numpy as np
import pytest

import rfr_sweep as rfr
from rfr_sweep.models import TASKS
from tests.tasks.digests import RECORD, digest, measured

RECORDED = json.loads(RECORD.read_text())
VERSIONS = {f"{kind.name} {kind.model.name}": str(kind.history.version) for kind in TASKS}


def is_portable(key, output):
    """Whether it takes only correctly rounded operations, which every processor does alike."""
    task, model = key.split()
    return model == "isotropic" and task not in ("landscape", "simulate") and output != "curvature"


def test_results_are_those_of_the_declared_versions():
    now = measured()
    rounds_alike = now["libraries"] == RECORDED["libraries"]
    changed = [
        (key, output)
        for key, version in VERSIONS.items()
        for output, found in now["tasks"][key].items()
        if found != RECORDED["tasks"][key][version][output]
        and (rounds_alike or is_portable(key, output))
    ]
    assert changed == []
    if not rounds_alike:
        pytest.skip("These libraries round differently, so only the portable digests were held.")


@pytest.mark.parametrize("key", VERSIONS)
def test_the_cases_tell_a_tasks_versions_apart(key):
    versions = RECORDED["tasks"][key]
    assert len({json.dumps(digests) for digests in versions.values()}) == int(VERSIONS[key])


def test_a_digest_changes_with_one_bit():
    values = np.array([np.nan, 0.1, np.inf])
    assert digest([values]) != digest([np.array([np.nan, np.nextafter(0.1, 1), np.inf])])


# The tasks below have no reference values, so these hold them where the libraries round otherwise.

ROWS = np.sin(np.arange(240.0).reshape(60, 4) ** 2)
SIMULATIONS = [
    (
        {"d": 6, "psi2": 3, "snr": 2, "f_star": 0.5},
        {1: [0.43376574283, 1.3310911306, 0.69627143605, 2.0451742858, 1.5614493456]},
    ),
    (
        {"data": (ROWS, ROWS[:, 0] * ROWS[:, 1])},
        {1: [0.11442334564, 0.024655373833, 0.19514523151, 0.029714391605, 0.028926961448]},
    ),
]


@pytest.mark.parametrize(("source", "golden"), SIMULATIONS, ids=["synthetic", "data"])
def test_simulations_are_those_of_the_declared_version(source, golden):
    call = {"activation": "tanh", "psi1": 2, "lam": 0.1, "repeats": 2, "seed": 1, **source}
    found = rfr.simulate(**call).mean("repeat").to_dataarray()
    expected = golden[rfr.simulate.plan(**call).task.history.version]
    np.testing.assert_allclose(found, expected, rtol=1e-9)


def test_estimates_on_data_are_those_of_the_declared_version():
    call = {"activation": "relu", "data": (ROWS, ROWS[:, 0] * ROWS[:, 1]), "psi1": 5}
    golden = {1: [0.156487348, 0.0259820613]}
    found = [rfr.evaluate(**call, lam=0.1).test_error, rfr.tune_ridge(**call).test_error]
    expected = golden[rfr.tune_ridge.plan(**call).task.history.version]
    np.testing.assert_allclose(found, expected, rtol=1e-8)
