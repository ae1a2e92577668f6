"""The calls that the common checks make of each task. A list is an axis.

A new task needs an entry here, and its digests: `python -m tests.tasks.digests --record`.
"""

import warnings

import numpy as np

import rfr_sweep as rfr

# Both sides of ψ = 1 and of the interpolation threshold, those two themselves, and no limit.
WIDTHS = {"psi1": [0.25, 1, 1.5, 3, np.inf], "psi2": [0.5, 1, 1.5, 40]}
NOISE = {"snr": [0.125, 1, 50], "tau": [0.5, 2], "f_star": 0.25}
ALPHAS = {"alpha": [k / 8 for k in range(9)]}
RIDGES = {"lam": [0, 2**-30, 0.125]}
PAPER = WIDTHS | NOISE | ALPHAS
INFINITE_DATA = {"ratio": [0.5, 1, 2], "psi2": [3, np.inf], "f1": [0.5, 2], "alpha": [0, 0.25]}
MOMENTS = {"activation": [rfr.Activation(1, 0), rfr.Activation(0.5, 0.25)]}
LEVEL_END = {"psi1": [1, 3], "psi2": [1, 5], "lam": 0, "f1": 1, "tau": 0, "alpha": [0.25, 0.5]}

FUNCTIONS = {"activation": ["linear", "relu", "tanh"]}
FEWER = WIDTHS | {"snr": [0.25, 20], "tau": 0.5, "alpha": [0, 0.375, 0.875]}
SPHERE = FEWER | {"d": [4, 24], "f2": [0, 0.5, 4]}
SPECTRA = {
    "spectrum": [
        {"eigenvalues": [16, 1], "multiplicity": [1, 4], "signal": [1, 1]},
        {"size": 200, "capacity": 0.5, "source": 1},
    ]
}
LAWS = {"spectrum": {"size": 6, "capacity": [0, 1.5], "source": [-0.5, 0.25, 1]}}
SHIFTED = {"spectrum": {"eigenvalues": [4, 1], "test_eigenvalues": [1, 4]}}
TEACHERS = {"teacher": ["relu", "tanh", {"powers": [0, 1, 0.5]}], "d": [5, 12], "tau": [0, 0.25]}
TAUGHT = TEACHERS | {"psi1": [0.25, 1, 3.8, 30, np.inf], "psi2": [0.5, 3.8, 40, np.inf]}

_X = (np.arange(240.0).reshape(60, 4) ** 2 % 37 - 18) / 9
DATA = {"data": (_X, _X[:, 0] * _X[:, 1] + _X[:, 2]), "psi1": [1, 5], "psi2": [2, 10]}
SMALL = FUNCTIONS | {"psi1": [0.5, 4], "psi2": 2, "lam": [0, 0.1], "repeats": 2, "seed": 1}

# By the task's name and its model's.
CASES = {
    "optimize isotropic": [
        PAPER | RIDGES | {"variance": 2},
        PAPER | RIDGES | {"variance": "free"},
        INFINITE_DATA | RIDGES | {"variance": 0.5},
        LEVEL_END,
    ],
    "evaluate isotropic": [MOMENTS | PAPER | RIDGES, MOMENTS | INFINITE_DATA | RIDGES],
    "tune_ridge isotropic": [MOMENTS | PAPER, MOMENTS | INFINITE_DATA],
    "thresholds isotropic": [PAPER, INFINITE_DATA],
    "landscape isotropic": [
        PAPER | RIDGES | {"variance": 2, "num": 5},
        INFINITE_DATA | RIDGES | {"variance": "free", "num": 3},
    ],
    "certify isotropic": [
        {"psi1": [0.5, 3, 8], "psi2": 3, "lam": [0, 0.01], "snr": [0.125, 5], "variance": 1}
        | {"alpha": [0, 0.375, 0.875]}
    ],
    "optimize sphere": [SPHERE | {"lam": 0.125, "variance": "free"}],
    "evaluate sphere": [FUNCTIONS | SPHERE | RIDGES],
    "tune_ridge sphere": [FUNCTIONS | SPHERE],
    "optimize spectrum": [
        SPECTRA | FEWER | RIDGES | {"variance": [0.5, 2]},
        SHIFTED | FEWER | RIDGES | {"variance": "free"},
        LAWS | WIDTHS | RIDGES | {"snr": 1, "variance": 1},
    ],
    "evaluate spectrum": [
        MOMENTS | SPECTRA | FEWER | RIDGES,
        MOMENTS | SHIFTED | INFINITE_DATA | RIDGES,
        FUNCTIONS | SPECTRA | FEWER | RIDGES | {"d": 200},
        MOMENTS | LAWS | WIDTHS | RIDGES | {"snr": 1, "d": [6, 12]},
    ],
    "tune_ridge spectrum": [
        MOMENTS | SPECTRA | FEWER,
        FUNCTIONS | SHIFTED | FEWER | {"d": 20},
        MOMENTS | LAWS | WIDTHS | {"snr": 1},
    ],
    "simulate isotropic": [
        SMALL | {"d": [4, 6], "snr": [1, 4], "f_star": 0.5},
        SMALL | {"d": 6, "f1": 1, "f2": [0, 1]},
        SMALL | DATA,
    ],
    "simulate spectrum": [
        SMALL | SHIFTED | {"d": 6, "snr": [1, 4]},
        SMALL | LAWS | {"d": 6, "snr": 1},
    ],
    "optimize teacher": [TAUGHT | {"lam": [0.125, 2], "variance": "free"}],
    "evaluate teacher": [FUNCTIONS | TAUGHT | RIDGES | {"alpha": [0, 0.375]}],
    "tune_ridge teacher": [FUNCTIONS | TAUGHT | {"alpha": [0, 0.375]}],
    "simulate teacher": [SMALL | TEACHERS | {"activation": "relu"}],
    "evaluate data": [FUNCTIONS | DATA | {"lam": [0, 0.1], "scale": "global"}],
    "tune_ridge data": [FUNCTIONS | DATA | {"scale": "columns"}],
}


def plan_of(key, arguments):
    """The plan of a case, with every output that its task declares."""
    function = getattr(rfr, key.split()[0])
    with warnings.catch_warnings(action="ignore"):
        task = function.plan(**arguments).task
        return function.plan(**arguments, outputs=task.default_outputs + task.optional_outputs)


def solve(key, arguments, outputs=None):
    with warnings.catch_warnings(action="ignore"):
        outputs = outputs or plan_of(key, arguments).outputs
        return getattr(rfr, key.split()[0])(**arguments, outputs=outputs)
