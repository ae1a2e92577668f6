"""The map of winners, read back from the pixels and the text of its figures."""

from itertools import groupby

import numpy as np
import pytest
import xarray as xr
from matplotlib.colors import to_rgba_array

import rfr_sweep as rfr
from rfr_sweep.activations import NAMES
from rfr_sweep.atlas.arrangement import Roles
from rfr_sweep.atlas.build import Contents, Options
from rfr_sweep.atlas.style import rival_colours
from rfr_sweep.results.winners import TIE, winners
from tests.atlas.stores import make_atlas, make_store, pdf_pages
from tests.atlas.test_figures import pixels_of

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
    picture, [legend] = np.asarray(figure.axes[0].images[0].get_array()), figure.legends
    step = len(picture) // len(PSI)
    cells = picture[step // 2 :: step, step // 2 :: step, :3].transpose(1, 0, 2)
    best, pixels = risks.test_error.idxmin("activation").values, pixels_of(figure)
    assert set(legend_of(figure)) == set(best.flat) and len(set(best.flat)) > 7
    for handle in legend.legend_handles:
        box = handle.get_window_extent()
        across = pixels[int(box.y0 + box.y1) // 2, int(box.x0) : int(box.x1), :3].tolist()
        shades = {tuple(colour) for colour, run in groupby(across) if len(list(run)) > 2}
        assert shades == set(map(tuple, cells[best == handle.get_label()].tolist()))
    full = to_rgba_array(rival_colours(len(NAMES)))[risks.test_error.argmin("activation").values]
    depth = (1 - cells / 255).sum(-1) / (1 - full[..., :3]).sum(-1)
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
