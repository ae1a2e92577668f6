"""The map of winners, read back from the pixels and the text of its figures."""

import numpy as np
import pytest
import xarray as xr

import rfr_sweep as rfr
from rfr_sweep.activations import NAMES
from rfr_sweep.atlas.arrangement import Roles
from rfr_sweep.atlas.build import Contents, Options
from rfr_sweep.results.winners import TIE, winners
from tests.atlas.stores import make_atlas, make_store, pdf_pages

PSI = np.geomspace(0.1, 100, 12)
SETTING = {"lam": 1e-3, "snr": 1, "outputs": "test_error"}


def figure_of(dataset, **options):
    return Contents.of(dataset, Options(**options)).drawings()["winner"]()


def legend_of(figure):
    [legend] = figure.legends
    return {
        text.get_text(): np.array(handle.get_facecolor()[:3])
        for text, handle in zip(legend.get_texts(), legend.legend_handles, strict=True)
        if hasattr(handle, "get_facecolor")
    }


def test_each_cell_has_the_colour_of_its_winner_and_a_shade_for_the_lead():
    risks = rfr.evaluate(NAMES, psi1=PSI, psi2=PSI, **SETTING | {"lam": 0.1})
    figure = figure_of(risks)
    picture, colours = np.asarray(figure.axes[0].images[0].get_array()), legend_of(figure)
    step = len(picture) // len(PSI)
    ink = 1 - picture[step // 2 :: step, step // 2 :: step, :3].transpose(1, 0, 2) / 255
    best = risks.test_error.idxmin("activation").values
    assert set(colours) == set(best.flat) and len(colours) > 7  # more than a figure has curves
    full = 1 - np.array([[colours[name] for name in row] for row in best])
    depth = ink.sum(-1) / full.sum(-1)
    np.testing.assert_allclose(ink, depth[..., None] * full, atol=0.01)
    errors = np.sort(risks.test_error.values)
    by_lead = depth.ravel()[np.argsort(errors[..., 1] / errors[..., 0], axis=None)]
    assert np.diff(by_lead).min() > -0.02 and by_lead[-1] > 2 * by_lead[0]


@pytest.mark.parametrize("roles", [Roles(), Roles(x="activation"), Roles("activation", "psi1")])
def test_along_one_axis_the_lead_is_a_curve(roles):
    risks = rfr.evaluate(["linear", "relu"], psi1=PSI, psi2=3, **SETTING)
    figure, errors = figure_of(risks, roles=roles), np.sort(risks.test_error.values)
    leads = figure.axes[0].lines[0].get_ydata()
    np.testing.assert_allclose(leads, 100 * (errors[:, 1] / errors[:, 0] - 1))
    assert set(legend_of(figure)) == {"linear", "relu"}


def test_one_cell_has_a_winner_too():
    risks = rfr.evaluate(["linear", "relu"], psi1=3, psi2=3, **SETTING)
    assert set(legend_of(figure_of(risks))) == {"linear"}


def test_ties_and_missing_cells_have_no_winner():
    risks = rfr.evaluate(["relu", "relu"], psi1=PSI, psi2=PSI, **SETTING | {"lam": 0})
    risks.test_error[0, 1, 0] = np.nan
    unfinished = risks.assign_attrs(complete=False)
    assert set(legend_of(figure_of(unfinished))) == {"a tie", "undefined", "not computed"}


def test_a_simulated_lead_within_its_error_is_too_close_to_call():
    runs = rfr.simulate(["linear", "relu"], d=4, psi1=[1, 2], psi2=2, repeats=3, **SETTING)
    draws = [[[1, 2, 3], [2, 3, 4]], [[1, 2, 3], [3, 2, 1.5]]]
    runs["test_error"] = xr.DataArray(draws, dims=("psi1", "activation", "repeat"))
    assert set(legend_of(figure_of(runs))) == {"linear", "too close to call"}


def test_the_command_draws_it(tmp_path):
    spec = {"task": "evaluate", "activation": ["linear", "tanh"], "psi1": PSI, "psi2": [1, 3]}
    folder = make_atlas(make_store(tmp_path, **spec, **SETTING), tmp_path / "a", "--format", "png")
    assert (folder / "winner.png").exists() and "Which of 2 activations" in pdf_pages(folder)[-1]


def test_a_lead_that_rounding_could_have_made_is_a_tie():
    scores = xr.DataArray([[1.0, 1.1], [1.0, 1.3]], dims=("x", "activation"))
    assert winners(scores, digits=2).winner.values.tolist() == [TIE, 0]
