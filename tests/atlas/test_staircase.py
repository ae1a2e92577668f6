"""With a teacher each degree has a colour."""

import numpy as np
import pytest
from matplotlib.colors import to_hex

import rfr_sweep as rfr
from rfr_sweep.atlas.marks import STEP_COLOURS
from rfr_sweep.errors import InputError
from rfr_sweep.variables import Phase
from tests.atlas.test_figures import colours_at, drawn, drawn_alone, legend, new_axes
from tests.atlas.test_plot_phase import texts
from tests.atlas.test_regions import scattered

PSI = np.geomspace(0.3, 300, 12)
TANH = {"teacher": "tanh", "d": 10, "lam": 1, "tau": 0.1, "variance": "free"}


@pytest.fixture(scope="module")
def best():
    return rfr.optimize(psi1=PSI, psi2=PSI, **TANH)


def degrees(psi1, psi2):
    return rfr.optimize(psi1=psi1, psi2=psi2, **TANH).degree


@pytest.mark.parametrize("stored", [["phase", "degree"], ["phase"], ["degree"], ["objective"]])
def test_each_place_has_the_colour_of_its_degree(best, stored):
    ax = rfr.plot_phase(best[stored], ax=new_axes())
    places, expected = scattered(degrees, (0.3, 300), (0.3, 300))
    assert colours_at(ax, places) == [STEP_COLOURS[degree] for degree in expected]
    assert texts(ax.get_legend()) == ["degree 1", "degree 3", "degree 5", "continuous", "jump"]
    assert len(set(STEP_COLOURS)) == len(STEP_COLOURS) == 17


def test_the_atlas_draws_the_staircase_as_a_map_and_behind_curves(best):
    figure = drawn(best[["phase"]])["phase"]
    assert figure.texts[0].get_text() == "Highest degree of the optimal activation"
    assert to_hex(legend(figure)["degree 3"].get_facecolor()).upper() == STEP_COLOURS[3]
    assert colours_at(figure.axes[0], [(10, 100)]) == [STEP_COLOURS[3]]
    line = best.isel(psi2=-1)
    [ax] = drawn_alone("phase", line).axes
    steps = rfr.boundaries(line, "psi1").query("degree_below != degree_above")
    assert len(steps) > 1
    for factor, side in [(0.92, steps.degree_below), (1.08, steps.degree_above)]:
        places = [(factor * psi1, 0.5) for psi1 in steps.psi1]
        assert colours_at(ax, places) == [STEP_COLOURS[degree] for degree in side]


def test_where_degree_1_is_off_the_colour_is_hatched():
    best = rfr.optimize(psi1=PSI, psi2=PSI, **TANH | {"teacher": {"powers": [0.02, 1, 0.5]}})
    ax = rfr.plot_phase(best, ax=new_axes())
    hatched = [ax.transData.transform_path(p.get_path()) for p in ax.patches if p.get_hatch()]
    places = ax.transData.transform([(x, y) for x in PSI for y in PSI])
    inside = np.any([path.contains_points(places) for path in hatched], axis=0)
    assert 0 < inside.mean() < 1
    assert list(inside) == list(best.phase.values.ravel() == Phase.PURELY_NONLINEAR)
    assert "purely non-linear" in texts(ax.get_legend())


def test_a_users_colours_are_for_degrees_unless_they_name_phases(best):
    def seen(colors):
        ax = rfr.plot_phase(best.isel(psi2=[-1]), ax=new_axes(), colors=colors)
        return colours_at(ax, [(0.5, 300), (10, 300)]), texts(ax.get_legend())[:2]

    steps = ["degree 1", "degree 3"]
    assert seen(["#111111", "#222222", "#333333"]) == (["#111111", "#222222"], steps)
    assert seen({3: "#222222"}) == ([STEP_COLOURS[1], "#222222"], steps)
    phases = {"linear": "#111111", "nonlinear": "#222222"}
    assert seen(phases) == (["#111111", "#222222"], ["linear", "non-linear"])
    with pytest.raises(InputError, match="2 colours, but there are 3 values of degree"):
        seen(["red", "blue"])


@pytest.mark.parametrize("written", [[], ["phase"]])
def test_cells_that_are_not_computed_have_no_degree(best, written):
    part = best.where(best.psi1 < 20).assign(best[written])
    ax = rfr.plot_phase(part, ax=new_axes())
    assert colours_at(ax, [(10, 100), (100, 100)]) == [STEP_COLOURS[3], "#B8B8B8"]
    assert "degree 0" not in texts(ax.get_legend())


def test_a_result_with_only_the_shares_has_an_atlas():
    best = rfr.optimize(
        psi1=PSI[:5], psi2=PSI[-2:], **TANH | {"teacher": ["relu", "tanh"]}, outputs="shares"
    )
    assert {"degree 2", "degree 3"} < set(legend(drawn_alone("phase", best)))
