"""The kernels against the proof."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import rfr_sweep as rfr
from experiments.trial import PROOF, compared, inputs_of, proved_batch, summary
from experiments.trial_points import solved
from rfr_sweep.models.isotropic.ridgeless import LEVEL_END
from rfr_sweep.theory.curves.curve import layer_width, linear_end, origin, place_at
from rfr_sweep.theory.curves.fixed_variance import fixed_variance_curve
from rfr_sweep.theory.optimum import better, no_candidate, phase_of
from rfr_sweep.theory.risk import Weights
from rfr_sweep.theory.search.intervals import brackets_minimum, span_from, stretched_slopes
from rfr_sweep.theory.search.minimum import (
    Cursor,
    global_minimum,
    minimum_at_end,
    minimum_in_interval,
    next_simple_interval,
)
from rfr_sweep.theory.search.roots import Question, first_guess
from rfr_sweep.theory.state import linear_equation, solve
from tests.kernels.named import KERNELS, optimum_by

# The isotropic model, by the kernels of a spectrum
EQUAL_BLOCKS = rfr.Spectrum([3, 3, 3], multiplicity=[1, 2, 7], signal=[5, 0, 1])


@pytest.fixture(scope="module", params=[1000, 1001], ids=["snr", "f1"])
def proofs(request):
    return proved_batch(request.param, size=300, critical_points=3)


@pytest.mark.parametrize("kernel", [None, *KERNELS], ids=["optimize", *KERNELS])
def test_the_optimum_agrees_with_the_proof(proofs, kernel):
    answers = kernel and optimum_by(kernel, inputs_of(proofs), ["phase", "objective"])
    found = summary(compared(proofs, answers)).loc["all"]
    assert found[["points", "proved", "wrong phases"]].tolist() == [300, 300, 0]
    assert found["worst error"] < 1e-14


@pytest.mark.parametrize("kernel", ["scan", "walk"])
def test_the_phase_alone_agrees_with_the_proof(proofs, kernel):
    alone = optimum_by(kernel, inputs_of(proofs), ["phase"])
    np.testing.assert_array_equal(alone["phase"], proofs.phase)


def second_of_three(**arguments):
    """`optimize` with each point between two other settings on its curve."""
    alpha = arguments["alpha"]
    alphas = xr.concat([0 * alpha, alpha, 1 - alpha], "column")
    return rfr.optimize(**arguments | {"alpha": alphas}).isel(column=1)


@pytest.mark.filterwarnings("ignore:.*effective dimension")
@pytest.mark.parametrize("optimize", [rfr.optimize, second_of_three], ids=["plane", "lattice"])
@pytest.mark.parametrize("spectrum", [None, EQUAL_BLOCKS], ids=["isotropic", "spectrum"])
def test_planes_and_lattices_agree_with_the_proof(proofs, optimize, spectrum):
    task, points = partial(optimize, spectrum=spectrum), inputs_of(proofs)
    found = compared(proofs, solved(task, points, ["phase", "objective"]))
    assert not found.wrong.any() and found.error.max() < 1e-13
    np.testing.assert_array_equal(solved(task, points, ["phase"])["phase"], proofs.phase)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("optimize", [rfr.optimize, second_of_three], ids=["plane", "lattice"])
def test_the_sphere_without_a_quadratic_part_agrees_with_the_proof(proofs, optimize):
    free = proofs[(proofs.variance == 0) & (proofs.lam > 0)]
    found = compared(free, solved(partial(optimize, d=24), inputs_of(free), ["phase", "objective"]))
    assert len(found) > 20 and not found.wrong.any() and found.error.max() < 1e-13


@pytest.mark.parametrize(
    "inputs",
    [
        {"psi1": 1, "psi2": 5, "f1": 1, "tau": 0, "alpha": 1 / 2},
        {"psi1": 3, "psi2": 1, "f1": 1, "tau": 0, "alpha": 1 / 2},
        {"psi1": np.inf, "psi2": 1, "f1": 1, "tau": 0, "alpha": 1 / 4},
        {"psi1": 1, "psi2": 39, "snr": 1, "alpha": 13 / 32},
    ],
)
def test_a_level_end_at_unit_width_is_linear(inputs):
    proof = rfr.certify(**inputs, lam=0)
    assert (proof.phase, proof.proved) == (1, 1)
    for outputs in (["phase"], None):
        assert rfr.optimize(**inputs, lam=0, outputs=outputs).phase == 1

    def is_corrected(**changed):
        changes = {"lam": [0, 1], "variance": 1, "alpha": [0, inputs["alpha"]]} | changed
        return LEVEL_END.affects(rfr.optimize.plan(**inputs | changes).inputs.variables)

    assert is_corrected(psi1=[0.5, 1, inputs["psi1"]], psi2=[1, inputs["psi2"], 100])
    assert not (
        is_corrected(alpha=[0, 0.1, 1]) or is_corrected(lam=1) or is_corrected(psi1=2, psi2=3)
    )


def without_halving(question):
    """`global_minimum`, but it trusts that no interval holds more than one root."""
    curve, best = question.curve, no_candidate()
    spent = Cursor(0.0, 1.0, halvings=10**9)
    start = linear_end(curve)
    for end in (start, origin(curve)):
        slopes = stretched_slopes(curve, question.layer, place_at(curve, end))
        best = better(best, minimum_at_end(question, end, slopes))
    while start.t > 0:
        span = span_from(start, curve.t_end, question.layer)
        interval, _ = next_simple_interval(question, span, spent)
        if brackets_minimum(interval.values[0], interval.values[4]):
            best = better(best, minimum_in_interval(question, interval, first_guess(interval)))
        start = span.stop
    return best


def searched(points, search):
    rows = []
    for point in pd.DataFrame(points).itertuples():
        equation = linear_equation(point.psi1, point.psi2, point.lam)
        curve = fixed_variance_curve(equation, solve(equation))
        best = search(Question(curve, layer_width(curve), Weights(1 / point.snr, point.alpha)))
        rows.append((phase_of(best), best.objective * point.snr))
    return dict(zip(("phase", "objective"), np.array(rows).T, strict=True))


def test_a_weakened_search_is_caught():
    """Just past the jump at α = 0.56057, the best minimum shares an interval with a maximum."""
    axes = {"psi1": 0.568, "psi2": 7.25, "lam": 0.526, "snr": 12.5, "variance": 1.0}
    points = {name: np.full(21, value) for name, value in axes.items()}
    points["alpha"] = np.linspace(0.5604, 0.5608, 21)
    proofs = pd.DataFrame(points | solved(rfr.certify, points, PROOF))
    sound, weakened = (
        compared(proofs, searched(points, search)) for search in (global_minimum, without_halving)
    )
    assert not sound.wrong.any() and sound.error.max() < 1e-14
    assert weakened.wrong.any() and weakened.error.max() > 1e-6
