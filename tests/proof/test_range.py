"""Inside the stated range `optimize` agrees with the proof, and outside it every way in warns."""

import subprocess
import sys
from math import inf

import pytest

import rfr_sweep as rfr
from experiments.trial import compared, wide_batch
from rfr_sweep.variables import Phase

WRONG = "results can be undefined or wrong"
# The inputs, the cause that the warning names, and the true objective of their linear optimum.
BEYOND = [
    ({"psi1": 8, "psi2": 3, "lam": 0, "snr": 1e36}, "snr has values outside", 1.1),
    ({"psi1": 0.5, "psi2": 3, "lam": 0, "f1": 1e-18, "tau": 1}, "an SNR outside", 0.2),
    ({"psi1": 1e200, "psi2": 3e200, "lam": 0, "snr": 1, "alpha": 0.3}, "psi1 has values", 0.65),
]


# Each point is inside the range or just beyond, but a warning is about all pairs of their values.
@pytest.mark.filterwarnings(f"ignore:.*{WRONG}")
@pytest.mark.parametrize("seed", range(1000, 1004))
def test_optimize_agrees_with_the_proof_up_to_the_edges(seed):
    found = compared(wide_batch(seed, size=150), wide=True)
    assert found.proved.all() and not found.wrong.any() and found.error.max() < 1e-14


@pytest.mark.parametrize(("inputs", "cause", "objective"), BEYOND)
def test_beyond_it_calls_and_runs_warn_and_certify_holds(inputs, cause, objective, store):
    for compute in (lambda: rfr.optimize(**inputs), lambda: rfr.run(inputs, store, quiet=True)):
        with pytest.warns(UserWarning, match=WRONG) as caught:
            compute()
        assert cause in str(caught[0].message)
    proof = rfr.certify(**inputs)
    assert (proof.phase, proof.objective_high) == (Phase.LINEAR, pytest.approx(objective))


@pytest.mark.parametrize(("inputs", "cause", "objective"), BEYOND)
def test_point_warns_once(inputs, cause, objective):
    options = [f"--{name}={value}" for name, value in inputs.items()]
    command = [sys.executable, "-m", "rfr_sweep", "point", *options]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert said.startswith("Warning: ") and said.count(cause) == 1


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ({"ratio": 1e10, "psi2": 1e10}, r"psi1 = ratio \* psi2 has"),
        ({"psi1": [2, 3], "lam": [0, 1e-40]}, "at psi1 = psi2, lam over the variance"),
        ({"ratio": 1, "variance": 1e40}, "at psi1 = psi2, lam over the variance"),
        ({"psi1": 2, "variance": 1e-200}, "variance has"),
        ({"psi1": 2, "tau": [0, 1e-10]}, "an SNR outside"),
        ({"psi1": 2, "f1": 1e-170, "tau": 0}, "f1 has"),
    ],
)
def test_inputs_count_together(inputs, cause):
    with pytest.warns(UserWarning, match=cause):
        rfr.optimize.plan(**{"psi2": 3, "lam": 1, "f1": 1, "variance": 1} | inputs)


@pytest.mark.filterwarnings("error::UserWarning")
def test_the_edges_and_the_limits_are_inside():
    ends = [1e-15, 1e15]
    rfr.optimize.plan(psi1=[*ends, inf], psi2=ends, lam=[0, 1e-30, 1e300], snr=ends, variance=1)
    rfr.optimize.plan(ratio=[2, inf], psi2=inf, lam=1e-300, f1=1e50, tau=0, variance="free")
    rfr.optimize.plan(psi1=2, psi2=3, lam=0, f1=1, tau=[0, 1e-20], f_star=1)
