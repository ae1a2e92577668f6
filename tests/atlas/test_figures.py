"""What the figures show, read from their pixels and their artists."""

from functools import partial
from itertools import combinations

import matplotlib.style
import numpy as np
import pytest
import xarray as xr
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import Bbox
from numpy.testing import assert_allclose

import rfr_sweep as rfr
from rfr_sweep.atlas.arrangement import Limits, Roles
from rfr_sweep.atlas.build import Contents, Options, build_atlas
from rfr_sweep.atlas.figures.series import PRINT_STYLE
from rfr_sweep.atlas.style import GAP_COLOUR, PHASE_COLOURS, Scale
from rfr_sweep.errors import InputError
from rfr_sweep.results.origin import origin_of
from rfr_sweep.results.result import Result, prepared
from rfr_sweep.results.status import status_of
from rfr_sweep.variables import Phase

PSI = np.geomspace(0.1, 100, 16)


def new_axes():
    return Figure(layout="constrained").subplots()


def pixels_of(figure):
    """With the lowest row first."""
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[::-1]


def colours_at(ax, points):
    for collection in ax.collections:
        collection.set_visible(False)
    pixels = pixels_of(ax.figure)
    columns, rows = ax.transData.transform(points).astype(int).T
    return [to_hex(pixel / 255).upper() for pixel in pixels[rows, columns]]


def lines(ax, kind):
    return [c for c in ax.collections if c.get_label() == kind]


@pytest.mark.parametrize("psi2", [PSI, [0.5, 0.9, 1.6, 2, 5, 7], [3]], ids=["log", "uneven", "one"])
def test_each_cell_has_its_phases_colour_at_its_own_coordinates(psi2):
    best = rfr.optimize(psi1=PSI, psi2=psi2, lam=0, snr=1, alpha=0.45)
    best.phase[:2] = 0
    ax = rfr.plot_phase(best, ax=new_axes())
    points = np.array([(x, y) for x in PSI for y in psi2])
    paths = [ax.transData.transform_path(path) for c in ax.collections for path in c.get_paths()]
    boxes = [Bbox([at - 2, at + 2]) for at in ax.transData.transform(points)]
    is_clear = [not any(p.intersects_bbox(box, filled=False) for p in paths) for box in boxes]
    assert np.mean(is_clear) > 0.8  # the others lie under a line
    # The phase that only ψ = 1 has is of no width, so the one beside it shows there.
    beside = {"psi1": PSI * (1 - 1e-12), "psi2": np.multiply(psi2, 1 - 1e-12)}
    phases = rfr.optimize(**beside, lam=0, snr=1, alpha=0.45).phase.values
    phases = np.where(best.phase == 0, 0, phases).ravel()[is_clear]
    assert colours_at(ax, points[is_clear]) == [PHASE_COLOURS[phase] for phase in phases]
    assert len(set(PHASE_COLOURS.values())) == len(Phase)


def test_zero_and_infinity_have_bands_of_their_own():
    lam = [0, *np.geomspace(1e-4, 1, 9)]
    best = rfr.optimize(psi1=[*PSI, np.inf], psi2=3, lam=lam, snr=1, variance=1)
    ax = rfr.plot_phase(best, y="lam", ax=new_axes())
    assert (ax.get_xscale(), ax.get_yscale()) == ("log", "log")
    infinity, zero = ax.get_xticklabels()[-1], ax.get_yticklabels()[0]
    assert (infinity.get_text(), zero.get_text()) == ("∞", "0")
    points = [(x, zero.get_position()[1]) for x in PSI]
    points += [(infinity.get_position()[0], y) for y in lam[1:]]
    phases = [*best.phase.values[:-1, 0], *best.phase.values[-1, 1:]]
    assert colours_at(ax, points) == [PHASE_COLOURS[phase] for phase in phases]


def test_the_gap_beside_a_band_looks_like_no_cell():
    ax = rfr.plot_phase(rfr.optimize(psi1=[*PSI, np.inf], psi2=3, lam=0, snr=1), ax=new_axes())
    across = np.geomspace(100, ax.get_xticks()[-1], 60)
    seen = set(colours_at(ax, [(x, 3) for x in across]))
    assert seen == {PHASE_COLOURS[Phase.NONLINEAR], GAP_COLOUR}
    assert GAP_COLOUR not in PHASE_COLOURS.values()


@pytest.mark.parametrize(("points", "accuracy"), [(False, 1e-6), (True, 1e-9)])
def test_a_continuous_boundary_is_one_solid_line_on_the_closed_form(points, accuracy):
    best = rfr.optimize(psi1=np.geomspace(3, 100, 30), psi2=np.geomspace(2.1, 9, 30), lam=0, snr=2)
    ax = rfr.plot_phase(best, ax=new_axes(), points=points)
    [solid] = lines(ax, "continuous")
    [path] = solid.get_segments()
    psi1, psi2 = path[1:-1].T  # the ends run on to the frame
    assert_allclose(psi1, psi2 + (psi2 - 1) ** 2, rtol=accuracy)
    assert len(psi1) > 50
    assert solid.get_linestyle()[0][1] is None
    assert not lines(ax, "jump")


def test_a_jump_is_dashed_and_the_conditions_are_stated():
    alpha = np.linspace(0, 1, 21)
    best = rfr.optimize(psi1=PSI, psi2=3, lam=0.1, snr=1, alpha=alpha, variance=2, outputs=["t"])
    ax = rfr.plot_phase(best, y="alpha", ax=new_axes())
    assert lines(ax, "jump")[0].get_linestyle()[0][1] is not None
    assert ax.get_yscale() == "linear"
    assert "variance = 2" in ax.get_title()
    assert r"$\lambda$ = 0.1" in ax.get_title()
    assert [text.get_text() for text in ax.get_legend().get_texts()][-2:] == ["continuous", "jump"]


def test_an_unchosen_axis_is_refused_with_the_remedy():
    best = rfr.optimize(psi1=PSI, psi2=PSI, lam=0, snr=[1, 2])
    with pytest.raises(InputError, match=r"dataset\.sel\(snr=1\.0\)"):
        rfr.plot_phase(best, ax=new_axes())
    with pytest.raises(InputError, match="both psi1"):
        rfr.plot_phase(best, "psi1", "psi1", ax=new_axes())


@pytest.mark.parametrize(
    ("varying", "call"),
    [
        ({"lam": [0, 1], "snr": [1, 2]}, 'dataset, x="lam", y="snr"'),
        ({"psi1": [1, 2], "snr": [1, 2]}, 'dataset, x="psi1", y="snr"'),
        (
            {"lam": [0, 1], "snr": [1, 2], "alpha": [0, 1]},
            'dataset.sel(alpha=0.0), x="lam", y="snr"',
        ),
    ],
)
def test_the_remedy_keeps_a_plane(varying, call):
    best = rfr.optimize(**{"psi1": 8, "psi2": 3, "lam": 0, "snr": 1} | varying, variance=1)
    with pytest.raises(InputError) as refusal:
        rfr.plot_phase(best, ax=new_axes())
    assert str(refusal.value).endswith(f"plot_phase({call})")


def test_an_input_along_a_dimension_of_another_name_is_an_axis():
    psi1, psi2 = xr.DataArray([20, 1], dims="a"), xr.DataArray([3, 4], dims="b")
    named = rfr.optimize(psi1=psi1, psi2=psi2, lam=0, snr=1)
    ax = rfr.plot_phase(named, ax=new_axes())
    expected = [PHASE_COLOURS[Phase.LINEAR], PHASE_COLOURS[Phase.NONLINEAR]]
    assert colours_at(ax, [(1, 3), (20, 3)]) == expected
    found = rfr.boundaries(named).sort_values("psi2")
    assert_allclose(found[["psi1", "psi2"]], [(5, 3), (8.5, 4)], rtol=1e-9)
    paired = rfr.optimize(psi1=psi1, psi2=psi2.rename(b="a"), lam=0, snr=1)
    with pytest.raises(InputError, match="along a the dataset varies psi1, psi2"):
        rfr.boundaries(paired)


def drawn(dataset, **options):
    """The figures of a dataset's atlas, by name, with the cover."""
    contents = Contents.of(dataset, Options(**options))
    with matplotlib.style.context(PRINT_STYLE):
        found = {"cover": contents.cover("test")()}
        found |= {name: drawing() for name, drawing in contents.drawings().items()}
        for figure in found.values():
            assert_legible(figure)
    return found


def assert_legible(figure):
    """No text is cut off or runs into another, and no panel is empty."""
    renderer, boxes = FigureCanvasAgg(figure).get_renderer(), {}
    with pytest.MonkeyPatch.context() as patch:

        def record(text, renderer):
            if text.get_visible() and text.get_text().strip():
                boxes[text] = text.get_window_extent(renderer).padded(-1)

        patch.setattr(Text, "draw", record)
        figure.draw(renderer)
    for text, box in boxes.items():
        assert figure.bbox.count_contains(box.corners()) == 4, text
    for one, other in combinations(boxes, 2):
        assert not boxes[one].overlaps(boxes[other]), (one, other)
    assert all(ax.has_data() for ax in figure.axes)


def drawn_alone(name, dataset, **options):
    """One figure of a dataset's atlas."""
    with matplotlib.style.context(PRINT_STYLE):
        assert_legible(figure := Contents.of(dataset, Options(**options)).drawings()[name]())
    return figure


def titles(figure):
    return [ax.get_title() for ax in figure.axes if ax.get_title()]


def caption(figure):
    return figure.texts[1].get_text()


def test_pages_are_bounded_and_tau_repeats_no_panel():
    lam, alpha = [0, 1e-9, 1e-3, 0.01, 0.1, 1], np.linspace(0, 0.9, 7)
    psi = {"psi1": [0.1, 0.2], "psi2": [50, 100]}  # a plane with few lines to find
    best = rfr.optimize(**psi, lam=lam, snr=[1, 5], tau=[0.5, 1, 2], alpha=alpha, variance=1)
    figures = drawn(best, roles=Roles("psi1", "psi2"), pages=2)
    stems = ["phase", "objective", "linear_share"]
    assert list(figures) == ["cover", *(stem + page for stem in stems for page in ("", "-2"))]
    assert len(figures["phase"].axes) == 2 * 5
    assert all("variance = 1" in caption(figures[stem]) for stem in stems)
    assert r"$\tau$ = 1," in caption(figures["phase"])
    assert caption(figures["phase"]) != caption(figures["phase-2"])
    one, other = (figures[name].axes[-1].get_ylim() for name in ("objective", "objective-2"))
    assert one == other  # the colour bars


def test_tau_is_shown_where_it_moves_the_boundary():
    best = rfr.optimize(psi1=PSI, psi2=PSI, lam=0, f1=1, tau=np.linspace(0.25, 1.5, 6))
    assert len(titles(drawn_alone("phase", best))) == 6


def test_one_ridge_stands_for_all_when_the_scale_is_free():
    best = rfr.optimize(psi1=PSI, psi2=PSI, lam=[0, 0.1, 1, 10], snr=1, variance="free")
    assert titles(drawn_alone("phase", best)) == [r"$\lambda$ = 0", r"$\lambda$ = 0.1"]


def test_roles_and_selections_choose_the_panels():
    best = rfr.optimize(psi1=PSI, psi2=[1, 3, 9], lam=0, snr=[1, 2, 5], alpha=[0, 0.3, 0.6])
    selections = {"psi2": ["3", "9"], "snr": ["5"]}
    figure = drawn_alone(
        "phase", best, roles=Roles("alpha", "psi1", col="psi2"), selections=selections
    )
    assert titles(figure) == [r"$\psi_2$ = 3", r"$\psi_2$ = 9"]
    assert (figure.axes[0].get_xlabel(), figure.axes[0].get_ylabel()) == (r"$\alpha$", r"$\psi_1$")
    assert "SNR = 5" in caption(figure)


def test_one_varying_axis_gives_curves():
    best = rfr.optimize(psi1=[*PSI, np.inf], psi2=3, lam=0, snr=1)
    curve, boundary = drawn_alone("objective", best).axes[0].lines
    assert_allclose(np.delete(curve.get_ydata(), -2), best.objective)  # but for the gap before ∞
    assert_allclose(boundary.get_xdata(), 5, rtol=1e-9)


def test_activations_are_curves_and_their_names_stay_text():
    names = ["relu", r"$\nonsense{$", "_tanh"]
    risks = rfr.evaluate(["relu", "gelu", "tanh"], ratio=PSI, psi2=3, lam=[0.01, 1], snr=1)
    figures = drawn(risks[["objective", "test_error"]].assign_coords(activation=names))
    assert "test_error" not in figures  # at α = 0 it is the objective
    shown = [text.get_text() for text in figures["objective"].legends[0].get_texts()]
    assert shown == ["relu", r"\$\nonsense{\$", "_tanh"]
    for line, values in zip(
        figures["objective"].axes[1].lines, risks.objective[:, 1].T, strict=True
    ):
        assert_allclose(line.get_ydata(), values)


@pytest.mark.parametrize("facets", [{}, {"lam": [0.1, 1]}, {"lam": [0.1, 1], "snr": [1, 2]}])
def test_no_activation_is_left_out(facets):
    names = ["relu", "gelu", "tanh", "abs", "elu", "sin"][: 4 if len(facets) == 2 else 6]
    setting = {"psi1": SHORT, "psi2": SHORT, "lam": 1, "snr": 1} | facets
    drawings = Contents.of(rfr.evaluate(names, **setting, outputs="t"), Options()).drawings()
    texts = " ".join(t.get_text() for draw in drawings.values() for t in draw().findobj(Text))
    assert set(names) <= set(texts.replace(",", " ").split())


def test_what_is_undefined_throughout_gets_no_blank_panel():
    risks = rfr.evaluate("relu", psi1=PSI, psi2=PSI, lam=[0, 1], snr=1, outputs=["t", "d_lam"])
    figures = drawn(risks)
    assert len(titles(figures["t"])) == 2
    assert titles(figures["d_lam"]) == [r"$\lambda$ = 1"]
    assert list(drawn(risks.sel(lam=0))) == ["cover", "t"]
    [only] = drawn_alone("phase", rfr.optimize(psi1=3, psi2=3, lam=0, snr=1)).axes
    assert [text.get_text() for text in only.texts] == ["undefined"]


def test_draws_are_averaged():
    runs = rfr.simulate("relu", d=10, psi1=[0.5, 1, 4], psi2=2, lam=0.1, snr=1, repeats=4, seed=0)
    figure = drawn_alone("test_error", runs)
    assert_allclose(figure.axes[0].lines[0].get_ydata(), runs.test_error.mean("repeat"))
    bars = [np.ptp(bar[:, 1]) / 2 for bar in figure.axes[0].collections[0].get_segments()]
    assert_allclose(bars, runs.test_error.std("repeat", ddof=1) / 2)


def test_an_unfinished_run_says_so_and_counts_the_draws_that_it_has():
    runs = rfr.simulate("relu", d=10, psi1=[0.5, 1, 4], psi2=2, lam=0.1, snr=1, repeats=5, seed=0)
    assert "UNFINISHED" not in caption(drawn(runs[["test_error"]])["test_error"])
    runs = runs.where(runs.repeat >= 2).assign_attrs(complete=False)
    runs.train_error[0, 2] = runs.train_error[1] = np.nan
    _, *captions = map(caption, (figures := drawn(runs)).values())
    assert all("UNFINISHED" in text for text in captions)
    assert "of 3 draws" in caption(figures["test_error"])
    assert "of 2 to 3 draws" in caption(figures["train_error"])
    best = rfr.optimize(psi1=PSI, psi2=3, lam=0, snr=1).assign_attrs(complete=False)
    assert "UNFINISHED" in rfr.plot_phase(best, ax=new_axes()).get_title()


def legend(figure):
    return {handle.get_label(): handle for handle in figure.legends[0].legend_handles}


SOME_NAN = {"psi1": PSI, "psi2": PSI * 1.1, "lam": [0, 0.1], "snr": 1}


@pytest.mark.parametrize(
    ("compute", "name"),
    [
        (partial(rfr.evaluate, "relu", outputs=["objective", "d_lam"]), "d_lam"),
        (partial(rfr.optimize, variance=1, outputs=["objective", "x"]), "x"),
        (partial(rfr.optimize, variance=1, outputs=["phase", "critical_t"]), "critical_t"),
    ],
)
def test_an_unfinished_run_tells_a_result_that_is_nan_from_a_missing_one(compute, name):
    cells = compute(**SOME_NAN).where(xr.DataArray(PSI < 50, dims="psi1"))
    assert cells[name][0].isnull().all(set(cells.dims) & {"root"}).any()
    cells = cells.assign_attrs(complete=False)
    missing = status_of(Result(origin_of(cells), cells), name) == Phase.NOT_COMPUTED
    assert (missing == (cells.psi1 > 50)).all()


def test_a_simulation_at_the_interpolation_threshold_is_missing_and_not_undefined():
    runs = rfr.simulate("relu", d=10, psi1=[1, 2], psi2=2, lam=0, snr=1, repeats=2, seed=0)
    assert runs.test_error.notnull().all()
    missing = status_of(prepared(runs.where(False).assign_attrs(complete=False)), "test_error")
    assert (missing == Phase.NOT_COMPUTED).all()


def test_thresholds_of_alpha_are_shown_from_0_to_1():
    found = rfr.thresholds(psi1=PSI, psi2=PSI, snr=1, outputs=["alpha_r"])
    bar = drawn(found)["alpha_r"].axes[-1]
    assert bar.get_ylim() == (0, 1)
    assert len(bar.patches) == 1  # the arrow below
    line = found.isel(psi2=8)
    [ax] = drawn(line)["alpha_r"].axes
    assert_allclose(ax.get_ylim(), (0, 1), atol=0.06)
    assert ax.lines[-1].get_label() == "below the scale"
    assert_allclose(ax.lines[-1].get_xdata(), PSI[line.alpha_r < ax.get_ylim()[0]])


def test_gain_is_shown_from_0_to_1():
    scale = Scale.for_maps("gain", np.r_[0, np.geomspace(1e-5, 0.99, 50)])
    assert (scale.low, scale.high, scale.log) == (0, 1, False)


def test_zero_on_a_log_scale_and_infinity_have_colours_of_their_own():
    tuned = rfr.tune_ridge("relu", psi1=PSI, psi2=PSI, snr=100, alpha=[0, 1])[["best_lam"]]
    figure = drawn(tuned)["best_lam"]
    for panel, (value, label) in enumerate([(0, "0"), (np.inf, "∞")]):
        key = to_hex(legend(figure)[rf"$\lambda^*$ = {label}"].get_facecolor()).upper()
        colours = np.array(colours_at(figure.axes[panel], [(x, y) for x in PSI for y in PSI]))
        assert list(colours == key) == list(tuned.best_lam.values[..., panel].ravel() == value)
    assert "∞" in legend(drawn(tuned.isel(psi2=0))["best_lam"])


def test_roots_are_dots_in_one_panel_and_other_figures_have_none():
    lam = np.geomspace(1e-6, 10, 30)
    best = rfr.optimize(psi1=8, psi2=3, lam=lam, snr=1, variance=1, outputs=["critical_t"])
    figures = drawn(best)
    [ax] = figures["critical_t"].axes
    roots = [line for line in ax.lines if line.get_marker() == "o"]
    assert {line.get_linestyle() for line in roots} == {"None"}
    assert_allclose([line.get_ydata() for line in roots], best.critical_t.T)
    assert len(rfr.boundaries(best, "lam")) == 1  # and not one for each root
    plane = rfr.optimize(psi1=PSI, psi2=PSI, lam=0, snr=1, outputs=["critical_t"])
    for figure in (figures["phase"], figures["objective"], drawn_alone("phase", plane)):
        assert not any("root" in text.get_text() for text in figure.findobj(Text))


def test_a_landscape_is_drawn_along_t():
    curves = rfr.landscape(psi1=2, psi2=3, lam=0.1, snr=1, alpha=[0.5, 0.7], variance=1, num=40)
    line = drawn_alone("objective", curves).axes[0].lines[1]
    assert_allclose(line.get_xydata().T, [curves.t[1], curves.objective[1]])


SHORT = PSI[::2]
POINT = {"psi2": 3, "snr": 1}
KINDS = {
    "one point": lambda: rfr.optimize(psi1=2, lam=0, **POINT),
    "short axes": lambda: rfr.optimize(psi1=[2, np.inf], psi2=[3], lam=[0, 1], snr=1, variance=1),
    "noiseless": lambda: rfr.optimize(ratio=SHORT, psi2=SHORT, lam=0, f1=1, tau=0),
    "only tau": lambda: rfr.optimize(psi1=2, lam=0, tau=[0, 1, 2], **POINT),
    "only roots": lambda: rfr.optimize(psi1=SHORT, lam=0, outputs=["critical_t"], **POINT),
    "roots of a point": lambda: rfr.optimize(psi1=8, lam=0, outputs=["critical_t"], **POINT),
    "best ridge": lambda: rfr.tune_ridge("relu", psi1=SHORT, psi2=SHORT, snr=1, alpha=[0, 1]),
    "thresholds": lambda: rfr.thresholds(psi1=SHORT, psi2=SHORT, snr=1),
}


@pytest.mark.parametrize("kind", KINDS)
def test_other_kinds_of_dataset_are_legible(kind, tmp_path, monkeypatch):
    pages, save = [], PdfPages.savefig

    def checked(pdf, figure):
        save(pdf, figure)
        assert_legible(figure)
        pages.append(figure)

    monkeypatch.setattr(PdfPages, "savefig", checked)
    here = Options(limits=Limits(panels_drawn_here=1000))
    files = {path.name for path in build_atlas(KINDS[kind](), kind, tmp_path, here).files}
    assert len(pages) > 3
    assert files - {"special_points.csv"} == {"index.html", "atlas.pdf", "boundaries.csv"}
