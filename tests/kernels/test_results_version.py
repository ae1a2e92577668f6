"""A store records which versions of the results it holds. So any change of a bit is declared.

If this fails because results changed on purpose, raise the task's `results_version` and add the
new digest here. If the old ones were wrong, add a `Correction` too. The kernels use only correctly
rounded operations, so digests hold on any CPU. A simulation goes through BLAS, so it has values.
"""

import hashlib

import numpy as np
import pytest

import rfr_sweep as rfr

DIGESTS = {
    "optimize": {1: "5a6aa37d9f48c8f1", 2: "5a6aa37d9f48c8f1"},
    "evaluate": {1: "58662c6b62f0fa00", 2: "58662c6b62f0fa00"},
    "tune_ridge": {1: "3af38457efd6c201"},
    "thresholds": {1: "f53380d3ea244626", 2: "f53380d3ea244626"},
    "landscape": {1: "a47e02eaeaeb391a", 2: "a47e02eaeaeb391a"},
}

AXES = {"psi1": [0.25, 1, 1.5, 3, np.inf], "psi2": [0.5, 1, 1.625, 40], "snr": [0.125, 1, 50]}
AXES |= {"tau": [0.5, 2], "f_star": 0.25, "alpha": np.arange(9) / 8}
RIDGES = {"lam": [0, 2**-30, 0.125]}
ACTIVATIONS = {"activation": [rfr.Activation(1, 0), rfr.Activation(0.5, 0.25)]}
CALLS = {
    "optimize": [RIDGES | {"variance": 2}, RIDGES | {"variance": "free"}],
    "evaluate": [RIDGES | ACTIVATIONS],
    "tune_ridge": [ACTIVATIONS],
    "thresholds": [{}],
    "landscape": [RIDGES | {"variance": 2, "num": 5}],
}


def digest_of(task):
    digest = hashlib.sha256()
    for options in CALLS[task]:
        declared = getattr(rfr, task).plan(**AXES, **options).task
        outputs = declared.default_outputs + declared.optional_outputs
        for name, array in getattr(rfr, task)(**AXES, **options, outputs=outputs).items():
            # These two go through the C library's functions, whose last bit varies.
            dtype = "<f4" if task == "landscape" or name == "curvature" else "<f8"
            digest.update((array.fillna(-1) + 0.0).values.astype(dtype).tobytes())
    return declared.history.version, digest.hexdigest()[:16]


@pytest.mark.parametrize("task", CALLS)
def test_results_are_those_of_the_declared_version(task):
    version, digest = digest_of(task)
    assert digest == DIGESTS[task][version]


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
