"""Regions are filled up to their lines. Pixels are compared with the optimum at their places."""

import subprocess

import numpy as np
import pytest
import xarray as xr
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.image import imread
from numpy.testing import assert_allclose

import rfr_sweep as rfr
from rfr_sweep.atlas.style import INK, PHASE_COLOURS
from rfr_sweep.errors import InputError
from rfr_sweep.variables import Phase
from tests.atlas.stores import program
from tests.atlas.test_figures import colours_at, drawn_alone, new_axes, pixels_of

PSI = np.geomspace(0.1, 100, 12)
THREE_PHASES = {"lam": 0, "snr": 1, "alpha": 0.45}


@pytest.fixture(scope="module")
def best():
    return rfr.optimize(psi1=PSI, psi2=1.1 * PSI, **THREE_PHASES)


def scattered(solve, x=(0.11, 100), y=(0.11, 100)):
    """Places off the lattice, and what `solve` gives there, if it gives the same 4% around."""
    places = np.exp(np.random.default_rng(0).uniform(*np.log([x, y]).T, (600, 2)))
    around = places[:, None] * 1.04 ** np.array([(0, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)])
    found = solve(*(xr.DataArray(side) for side in around.T)).values.T
    is_clear = (found == found[:, :1]).all(axis=1)
    return places[is_clear], found[is_clear, 0]


def phases(psi1, psi2):
    return rfr.optimize(psi1=psi1, psi2=psi2, **THREE_PHASES).phase


@pytest.mark.parametrize("in_atlas", [False, True])
def test_a_coarse_lattice_is_filled_up_to_its_lines(best, in_atlas):
    ax = drawn_alone("phase", best).axes[0] if in_atlas else rfr.plot_phase(best, ax=new_axes())
    for dots in ax.lines:
        dots.set_visible(False)
    places, expected = scattered(phases)
    assert len(set(expected)) == 3 and not ax.images
    assert colours_at(ax, places) == [PHASE_COLOURS[phase] for phase in expected]


@pytest.mark.parametrize("suffix", ["png", "pdf"])
def test_no_background_shows_between_regions(best, suffix, tmp_path):
    ax = Figure(figsize=(3, 3)).add_axes((0, 0, 1, 1))
    rfr.plot_phase(best, ax=ax, colors="black", legend=False)
    for line in ax.collections:
        line.set_visible(False)
    ax.figure.savefig(path := tmp_path / f"map.{suffix}")
    if suffix == "pdf":
        assert b"/Subtype /Image" not in path.read_bytes()
        command = [program("pdftoppm"), "-png", "-singlefile", path, path.with_suffix("")]
        subprocess.run(command, check=True)
    assert imread(path.with_suffix(".png"))[3:-3, 3:-3, :3].max() < 0.02


def test_translucent_colours_are_laid_on_once(best):
    part = best.copy(deep=True)
    part.phase[:3] = Phase.NOT_COMPUTED
    colours = {"linear": "none", "nonlinear": (0, 0, 0, 0.4), "purely_nonlinear": (0, 0, 0, 0.8)}
    ax = rfr.plot_phase(part, ax=new_axes(), colors=colours)
    places, expected = scattered(phases, x=(0.7, 100))
    assert colours_at(ax, places) == [["#FFFFFF", "#999999", "#333333"][p - 1] for p in expected]


def test_undefined_and_missing_cells_show_on_the_regions():
    best = rfr.optimize(psi1=PSI, psi2=PSI, lam=0, snr=1)
    best.phase[8, 2] = Phase.NOT_COMPUTED
    ax = rfr.plot_phase(best, ax=new_axes())
    places = [(PSI[8], PSI[2]), *zip(PSI, PSI, strict=True)]
    assert colours_at(ax, places) == ["#B8B8B8"] + ["#FFFFFF"] * len(PSI)
    assert {"undefined", "not computed"} < {text.get_text() for text in ax.get_legend().texts}


def test_an_undefined_cell_shows_though_it_is_smaller_than_a_pixel():
    psi = np.geomspace(2, 100, 1000)
    ax = rfr.plot_phase(rfr.optimize(psi1=psi, psi2=psi, lam=0, snr=1), ax=new_axes())
    pixels = pixels_of(ax.figure)
    for column, row in ax.transData.transform(np.c_[psi, psi][200:900:50]).astype(int):
        assert pixels[row - 1 : row + 2, column, 0].max() > 0x66 + 40  # paler than the linear phase


@pytest.fixture(scope="module")
def derived():
    k, m = (xr.DataArray(PSI[3:9], {name: PSI[3:9]}, name) for name in "km")
    return rfr.optimize(psi1=3 * k, psi2=2.1 * m, lam=0, snr=[1, 2])


def test_axes_without_lines_show_their_cells(derived):
    cells = derived.sel(snr=1)
    ax = rfr.plot_phase(cells, "k", "m", ax=new_axes())
    places = [(k, m) for k in cells.k.values for m in cells.m.values]
    expected = cells.phase.transpose("k", "m").values.flat
    assert colours_at(ax, places) == [PHASE_COLOURS[phase] for phase in expected]


@pytest.mark.parametrize("options", [{"hue": "snr"}, {"col": "snr", "fill": False}])
def test_axes_without_lines_are_refused_where_only_lines_would_show(derived, options):
    with pytest.raises(InputError, match="lines cannot be found over k and m"):
        rfr.plot_phase(derived, "k", "m", **options)


def test_a_boundary_that_only_a_derived_axis_crosses_is_refused_too():
    k = xr.DataArray([1, 100], {"k": [1, 100]}, "k")
    best = rfr.optimize(psi1=2 * k, psi2=[3, 4], lam=0, snr=1)
    with pytest.raises(InputError, match="changes only along k"):
        rfr.plot_phase(best, "k", "psi2", fill=False)


def test_the_bands_behind_a_curve_end_at_the_transition():
    [ax] = drawn_alone("phase", rfr.optimize(psi1=PSI, psi2=3, lam=0, snr=1)).axes
    expected = [PHASE_COLOURS[Phase.LINEAR], PHASE_COLOURS[Phase.NONLINEAR]]
    assert colours_at(ax, [(4.8, 0.5), (5.2, 0.5)]) == expected


def test_special_points_are_marked_on_request():
    axis = {"log": [1, 100], "num": 16}
    best = rfr.optimize(ratio=axis, psi2=3, lam=0.01, snr=axis, variance=1)
    assert not rfr.plot_phase(best, y="snr", ax=new_axes()).lines
    ax = rfr.plot_phase(best, y="snr", ax=new_axes(), points=True)
    [dot] = ax.lines
    assert_allclose(dot.get_xydata(), [(26.5546287664, 5.96200514472)], 1e-6)
    assert (dot.get_markerfacecolor(), dot.get_markeredgecolor()) == ("white", INK)
    assert ax.get_legend().texts[-1].get_text() == "critical point"
    [dot] = rfr.plot_phase(best, y="snr", ax=new_axes(), points=True, fill=False, colors="r").lines
    assert to_hex(dot.get_markeredgecolor()) == "#ff0000"
