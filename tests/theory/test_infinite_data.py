"""ψ₂ = ∞ at a fixed ratio and λ = 0 is the limit of ever larger ψ₂."""

from functools import partial

import numpy as np
import pytest

import rfr_sweep as rfr

AXES = {"ratio": [0.01, 0.5, 2, 300, np.inf], "snr": [0.3, 7], "alpha": [0, 0.31, 0.9]}


def test_the_optimum_is_linear_with_the_variance_of_least_squares():
    best = rfr.optimize(ratio=[1, 2, 5], psi2=np.inf, lam=0, snr=1)
    assert best.phase.values.tolist() == [4, 1, 1]
    np.testing.assert_allclose(best.objective, [np.nan, 1, 1 / 4], rtol=1e-14)


@pytest.mark.parametrize(
    "function",
    [
        partial(rfr.optimize, lam=[0, 0.1], variance=1, outputs=["phase", "objective", "t", "x"]),
        partial(rfr.evaluate, ["relu", "linear", "abs"], lam=[0, 0.1]),
        partial(rfr.evaluate, "relu", lam=0, outputs=["excess", "c"]),
        partial(rfr.landscape, lam=0, num=2),
        partial(rfr.thresholds, outputs=["alpha_l", "alpha_c", "beta2"]),
    ],
)
def test_every_task_gives_the_limit(function):
    for name, values in function(**AXES, psi2=[1e13, np.inf]).items():
        large, limit = (values.isel(psi2=index).values for index in (0, 1))
        expected = np.where(np.abs(large) > 1e9, np.copysign(np.inf, large), large)
        np.testing.assert_allclose(limit, expected, rtol=1e-8, atol=1e-8, err_msg=name)


def test_the_scale_of_the_risks_is_not_taken_for_a_limit():
    best = rfr.optimize(ratio=2, psi2=np.inf, lam=0, snr=1, tau=[1e-19, 1e19])
    np.testing.assert_allclose(best.objective, [1e-38, 1e38], rtol=1e-14)
