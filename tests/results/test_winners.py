import numpy as np
import pytest
import xarray as xr

import rfr_sweep as rfr
from rfr_sweep.results.winners import NO_WINNER, TIE, score_of, winners

NAMES = ["relu", "linear", "tanh"]


def test_the_winner_has_the_least_objective_and_the_margin_is_to_the_next():
    risks = rfr.evaluate(NAMES, psi1=[0.5, 3, 50], psi2=[0.5, 3], lam=1e-3, snr=1, alpha=0.2)
    found = winners(risks[score_of(risks)])
    assert found.winner.dims == ("psi1", "psi2") and len(np.unique(found.winner)) > 1
    np.testing.assert_array_equal(found.winner, risks.objective.argmin("activation"))
    ordered = np.sort(risks.objective.values)
    np.testing.assert_allclose(found.margin, ordered[..., 1] / ordered[..., 0] - 1)


@pytest.mark.parametrize(
    ("draws", "winner", "margin"),
    [
        ([[1, 1.1], [2, 2.1], [3, 3.1]], 0, 0.05),  # far within the spread, but paired
        ([[1, 2], [2, 1.3], [3, 3]], TIE, 0.05),
        ([[2, 1], [0, np.nan]], 1, 1),
        ([[np.nan, 1], [0, np.nan]], NO_WINNER, np.nan),
        ([[np.inf, 1], [1, 1]], 1, np.inf),
        ([[np.inf, np.inf]], TIE, 0),
        ([[0, 0]], TIE, 0),
    ],
)
def test_draws_are_compared_in_pairs(draws, winner, margin):
    found = winners(xr.DataArray(draws, dims=("repeat", "activation")))
    assert found.winner == winner
    np.testing.assert_allclose(found.margin, margin)


def test_a_contest_needs_several_activations_and_a_score():
    point = {"psi1": 2, "psi2": 3, "lam": 0.1, "snr": 1}
    assert score_of(rfr.evaluate(NAMES, **point, outputs="test_error")) == "test_error"
    assert score_of(rfr.evaluate(NAMES, **point, outputs="weight_norm")) is None
    assert score_of(rfr.evaluate(["relu"], **point)) is None
