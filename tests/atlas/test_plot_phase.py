"""Panels, overlays and styles of `plot_phase`."""

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import rfr_sweep as rfr
from rfr_sweep.errors import InputError
from tests.atlas.test_figures import assert_legible, colours_at, lines, new_axes

PSI = np.geomspace(0.1, 100, 16)


@pytest.fixture(autouse=True)
def no_windows():
    matplotlib.use("agg")
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def best():
    return rfr.optimize(psi1=PSI, psi2=PSI * 1.1, lam=0, snr=[0.5, 2, 9], tau=[1, 2])


def texts(legend):
    return [text.get_text() for text in legend.get_texts()]


def assert_is_the_boundary(collection, snr):
    [path] = collection.get_segments()
    psi1, psi2 = path[1:-1].T
    assert_allclose(psi1, psi2 + snr * (psi2 - 1) ** 2 * np.minimum(psi2, 1) / 2, rtol=1e-6)


def test_rows_and_columns_share_one_legend(best):
    grid = rfr.plot_phase(best, row="tau", col="SNR")
    assert grid.shape == (2, 3)
    for (row, column), ax in np.ndenumerate(grid):
        snr = best.snr.values[column]
        assert ax.get_title() == rf"$\tau$ = {row + 1},  SNR = {snr:g}"
        assert ax.get_legend() is None
        assert_is_the_boundary(*lines(ax, "continuous"), snr)
    [legend] = (figure := grid[0, 0].figure).legends
    assert texts(legend) == ["linear", "non-linear", "continuous"]
    assert r"$\lambda$ = 0" in figure.get_suptitle() and "SNR" not in figure.get_suptitle()
    assert_legible(figure)


def test_a_hue_overlays_lines_in_the_users_own_axes(best):
    given = Figure(layout="constrained").subplots(1, 2)
    colours = {0.5: "red", 2: "green", 9: "blue"}
    drawn = rfr.plot_phase(best, ax=given, col="tau", hue="snr", colors=colours, title="Mine")
    assert list(drawn) == list(given)
    for collection, snr in zip(lines(drawn[1], "continuous"), colours, strict=True):
        assert_is_the_boundary(collection, snr)
        assert to_hex(collection.get_color()[0]) == to_hex(colours[snr])
    assert not drawn[1].patches and drawn[1].figure.get_suptitle() == "Mine"
    assert texts(drawn[1].figure.legends[0]) == ["SNR = 0.5", "SNR = 2", "SNR = 9", "continuous"]


def test_fill_colours_legend_and_title_can_be_chosen(best):
    one = best.sel(snr=2, tau=1)
    for colours in [{"Linear": "#112233", "non-linear": "#445566"}, ["#112233", "#445566", "k"]]:
        ax = rfr.plot_phase(one, ax=new_axes(), colors=colours, title="Mine")
        assert colours_at(ax, [(0.2, 50), (50, 0.2)]) == ["#112233", "#445566"]
        assert to_hex(ax.get_legend().legend_handles[0].get_facecolor()) == "#112233"
        assert ax.get_title() == "Mine"
    ax = rfr.plot_phase(one, ax=new_axes(), fill=False, colors="red", legend=False, title="")
    assert (list(ax.patches), ax.get_legend(), ax.get_title()) == ([], None, "")
    assert to_hex(lines(ax, "continuous")[0].get_color()[0]) == "#ff0000"


def test_the_users_style_is_respected_and_left_as_it_is(best):
    mine = {
        "figure.figsize": (5, 3),
        "lines.linewidth": 3,
        "axes.titlesize": 6,
        "legend.fontsize": 5,
    }
    with matplotlib.rc_context(mine | {"axes.prop_cycle": "cycler(color=['c', 'm', 'y'])"}):
        before = dict(matplotlib.rcParams)
        ax = rfr.plot_phase(best.sel(tau=1), hue="snr")
        assert dict(matplotlib.rcParams) == before
    assert tuple(ax.figure.get_size_inches()) == (5, 3)
    assert (ax.title.get_size(), ax.get_legend().get_texts()[0].get_size()) == (6, 5)
    drawn = [(to_hex(c.get_color()[0]), *c.get_linewidth()) for c in lines(ax, "continuous")]
    assert drawn == [(to_hex(colour), 3) for colour in "cmy"]


@pytest.mark.parametrize("size", [(6.75, 2.3), (3.25, 1.9)])
@pytest.mark.parametrize("one_by_one", [False, True])
def test_three_panels_fit_a_paper(best, size, one_by_one):
    figure = Figure(figsize=size, layout="constrained")
    axes, planes = figure.subplots(1, 3, sharey=True), best.sel(tau=1)
    if one_by_one:
        for ax, snr in zip(axes, best.snr, strict=True):
            rfr.plot_phase(planes.sel(snr=snr), ax=ax, legend=size[0] > 6)
    else:
        rfr.plot_phase(planes, ax=axes, col="snr")
    figure.draw_without_rendering()
    assert_legible(figure)
    assert all(len(ax.get_xticks()) >= 2 for ax in axes)


def test_ticks_follow_the_size_and_a_users_own_are_named(best):
    ax = rfr.plot_phase(best.sel(snr=2, tau=1), ax=new_axes(), legend=False)
    for width, expected in [(6, "0.1 0.3 1 3 10 30 100"), (2.2, "0.1 1 10 100")]:
        ax.figure.set_figwidth(width)
        assert [label.get_text() for label in ax.get_xticklabels()] == expected.split()
    ax.set_xticks([0.25, 7])
    assert [label.get_text() for label in ax.get_xticklabels()] == ["0.25", "7"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hue": "snr", "col": "snr"}, "col and hue are both snr"),
        ({"col": "snr"}, r'plot_phase\(dataset.sel\(tau=1.0\), x="psi1", y="psi2", col="snr"\)'),
        ({"col": "snr", "row": "tua"}, "did you mean 'tau'"),
        ({"col": "snr", "row": "tau", "ax": new_axes()}, "2 × 3 panels, but ax holds 1 Axes"),
        ({"col": "snr", "row": "tau", "colors": {"liner": "r"}}, "did you mean 'linear'"),
        ({"col": "snr", "row": "tau", "colors": "reddish"}, "'reddish', which is not a colour"),
        ({"hue": "snr", "row": "tau", "colors": ["r", "b"]}, "2 colours, but there are 3 values"),
        ({"hue": "snr", "row": "tau", "colors": {2: "r"}}, "no colour for snr = 0.5"),
    ],
)
def test_refusals_leave_no_figure(best, options, message):
    with pytest.raises(InputError, match=message):
        rfr.plot_phase(best, **options)
    assert not pyplot.get_fignums()
