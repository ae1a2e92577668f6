"""What the legends and titles of several calls of `plot_phase` say, and where they lie."""

import pickle

import matplotlib.style
import numpy as np
import pytest
from matplotlib.colors import same_color
from matplotlib.figure import Figure

import rfr_sweep as rfr
from tests.atlas.test_figures import pixels_of
from tests.atlas.test_plot_phase import texts

PSI = np.geomspace(0.1, 100, 8)
ALL = ["linear", "non-linear", "purely non-linear", "continuous", "jump"]
LAYOUTS = pytest.mark.parametrize("layout", [None, "tight", "constrained"])


@pytest.fixture(scope="module")
def best():
    """Only α > 0 has a purely non-linear phase, and a jump."""
    return rfr.optimize(psi1=PSI, psi2=1.1 * PSI, lam=0, snr=[1, 2], alpha=[0, 0.45])


def assert_in_sight(figure):
    """Each legend lies inside the figure, and on no Axes, tick or label."""
    figure.draw_without_rendering()
    legends = [*figure.legends, *filter(None, (ax.get_legend() for ax in figure.axes))]
    assert any(legend.get_visible() for legend in legends)
    for box in (legend.get_window_extent() for legend in legends if legend.get_visible()):
        assert figure.bbox.padded(1).count_contains(box.corners()) == 4
        for ax in figure.axes:
            parts = ax.bbox, ax.xaxis.get_tightbbox(), ax.yaxis.get_tightbbox()
            assert not any(part and part.overlaps(box.padded(-1)) for part in parts)


@pytest.mark.parametrize(
    ("layout", "wanted"),
    [
        (None, (True, True)),
        (None, (False, True)),
        ("tight", (True, True)),
        ("constrained", (True, False)),
    ],
)
@pytest.mark.parametrize("alphas", [(0, 0.45), (0.45, 0)])
def test_a_legend_names_what_both_panels_show(best, layout, wanted, alphas):
    axes = Figure(figsize=(8, 3.5), layout=layout).subplots(1, 2)
    for ax, alpha, legend in zip(axes, alphas, wanted, strict=True):
        rfr.plot_phase(best.sel(snr=1, alpha=alpha), ax=ax, legend=legend)
    assert [ax.get_legend() and texts(ax.get_legend()) for ax in axes] == [
        ALL if legend else None for legend in wanted
    ]
    assert_in_sight(axes[0].figure)


def test_a_row_without_a_layout_engine_keeps_one_legend_and_its_spacing(best):
    figure = Figure(figsize=(9, 2.5))
    for ax, alpha in zip(figure.subplots(1, 4), (0, 0.45, 0, 0), strict=True):
        rfr.plot_phase(best.sel(snr=1, alpha=alpha), ax=ax)
    assert [ax.get_legend().get_visible() for ax in figure.axes] == [False, False, False, True]
    before, after = Figure(figsize=(9, 2.5)).subplots(1, 4), figure.axes
    assert after[1].bbox.x0 - after[0].bbox.x1 == pytest.approx(
        before[1].bbox.x0 - before[0].bbox.x1
    )
    assert_in_sight(figure)


def test_legends_that_differ_are_both_kept(best):
    axes = Figure(figsize=(8, 3)).subplots(1, 2)
    for ax, colours in zip(axes, (None, "viridis"), strict=True):
        rfr.plot_phase(best.sel(snr=1, alpha=0), ax=ax, colors=colours)
    assert all(ax.get_legend().get_visible() for ax in axes)
    assert_in_sight(axes[0].figure)


@LAYOUTS
def test_two_rows_by_two_calls_share_a_legend_and_a_true_title(best, layout):
    figure = Figure(layout=layout)
    for axes, alpha in zip(figure.subplots(2, 2), (0.45, 0), strict=True):
        rfr.plot_phase(best.sel(alpha=alpha), ax=axes, col="snr")
    assert list(map(texts, figure.legends)) == [ALL]
    assert "lambda" in figure.get_suptitle() and "alpha" not in figure.get_suptitle()
    assert [ax.get_title().rpartition(" ")[2] for ax in figure.axes] == ["0.45", "0.45", "0", "0"]
    assert_in_sight(figure)


@LAYOUTS
@pytest.mark.parametrize("bar_comes_first", [True, False])
def test_a_legend_is_clear_of_a_colour_bar(best, layout, bar_comes_first):
    plane, ax = best.sel(snr=1, alpha=0), Figure(layout=layout).subplots()
    mesh = ax.pcolormesh(plane.psi1, plane.psi2, plane.objective.T)
    steps = [
        lambda: ax.figure.colorbar(mesh, label="objective"),
        lambda: rfr.plot_phase(plane, ax=ax, fill=False),
    ]
    for step in steps if bar_comes_first else steps[::-1]:
        step()
    assert_in_sight(ax.figure)
    assert_in_sight(pickle.loads(pickle.dumps(ax.figure)))


def test_calls_on_one_panel_add_up_until_it_is_cleared(best):
    ax = Figure().subplots()
    ax.plot([1, 2], [1, 2], label="mine")
    rfr.plot_phase(best.sel(snr=1, alpha=0.45), ax=ax)
    rfr.plot_phase(best.sel(alpha=0), ax=ax, hue="snr")
    assert texts(ax.get_legend()) == ["SNR = 1", "SNR = 2", *ALL, "mine"]
    ax.clear()
    rfr.plot_phase(best.sel(snr=1, alpha=0), ax=ax, fill=False)
    assert texts(ax.get_legend()) == ["continuous"]


def test_a_legend_that_a_user_has_made_or_removed_is_left_alone(best):
    axes = Figure().subplots(1, 3)
    for ax in axes[:2]:
        rfr.plot_phase(best.sel(snr=1, alpha=0), ax=ax)
    mine = axes[0].legend(title="Mine")
    axes[1].get_legend().remove()
    rfr.plot_phase(best.sel(snr=1, alpha=0.45), ax=axes[2], legend=False)
    assert [ax.get_legend() for ax in axes] == [mine, None, None]


@pytest.mark.parametrize(
    ("style", "options"), [("dark_background", {}), ("default", {"fill": False, "colors": "white"})]
)
def test_a_legend_shows_on_its_page_and_has_the_dots_of_the_map(best, style, options):
    with matplotlib.style.context(style):
        ax = rfr.plot_phase(
            best.sel(snr=1, alpha=0.45), ax=Figure().subplots(), points=True, **options
        )
    keys = {handle.get_label(): handle for handle in ax.get_legend().legend_handles}
    assert not same_color(keys["jump"].get_color(), ax.get_facecolor())
    faces = {dots.get_label(): dots.get_markerfacecolor() for dots in ax.lines}
    assert not same_color(faces["triple point"], faces["critical point"])
    assert faces == {name: keys[name].get_markerfacecolor() for name in faces}


def test_a_legend_names_what_an_inset_shows(best):
    ax = rfr.plot_phase(best.sel(snr=1, alpha=0), ax=Figure().subplots())
    rfr.plot_phase(
        best.sel(snr=1, alpha=0.45), ax=ax.inset_axes((0.6, 0.1, 0.3, 0.3)), legend=False
    )
    assert texts(ax.get_legend()) == ALL


def test_lines_show_on_a_dark_heat_map(best):
    ax = Figure().subplots()
    ax.pcolormesh([0.01, 1000], [0.01, 1000], [[0]], cmap="gray")
    rfr.plot_phase(best.sel(snr=1, alpha=0), ax=ax, fill=False)
    pixels, (left, bottom, right, top) = (
        pixels_of(ax.figure),
        ax.bbox.padded(-5).extents.astype(int),
    )
    assert pixels[bottom:top, left:right, :3].max() > 100
