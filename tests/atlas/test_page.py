"""index.html in a real browser. Tests of one page stand together, since it then loads once."""

from xml.etree import ElementTree

import numpy as np
import pytest
import xarray as xr
from matplotlib.image import imread

import rfr_sweep as rfr
from rfr_sweep.atlas.style import PHASE_COLOURS, PHASE_LABELS, rival_colours
from tests.atlas.browser import PHONE, assert_shows, is_within, make_page, open_tab
from tests.atlas.stores import PLANE, make_store

FIGURE = "JSON.stringify([document.getElementById('plot').data, document.forms[0].innerText])"
NO_LINES = "no exact lines in this view"
ACTIVATIONS = ["linear", "relu", "tanh", "abs"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("pages")


@pytest.fixture(scope="module")
def stored(folder):
    spec = PLANE | {"lam": [0, 0.01, 0.1, 1], "alpha": [0, 0.3, 0.6], "variance": 1}
    return xr.open_zarr(make_store(folder, **spec)).load()


@pytest.fixture(scope="module")
def site(stored, folder):
    return make_page(stored, folder)


@pytest.fixture(scope="module")
def shared_tab(site):  # after the site: Playwright's event loop is in the way of a sweep
    with open_tab() as tab:
        yield tab


@pytest.fixture
def tab(shared_tab):
    """No page may cause an error or a request."""
    shared_tab.problems.clear()
    yield shared_tab
    assert shared_tab.problems == []


def test_sliders_change_the_picture_and_hovering_reads_the_store(tab, site, stored):
    page = tab.open(site)
    assert_shows(tab.hover(cell := stored.isel(psi1=20, psi2=5, lam=0, alpha=0)), cell)
    pictures = {tab.picture()}
    for name, index in [("lam", 2), ("alpha", 1)]:
        tab.slide(name, index)
        pictures.add(tab.picture())
    page.select_option("#variable", "objective")
    assert len(pictures | {tab.picture()}) == 4
    for psi1, psi2 in [(0, 23), (23, 0), (7, 11)]:
        cell = stored.isel(psi1=psi1, psi2=psi2, lam=2, alpha=1)
        assert_shows(tab.hover(cell), cell)
    tab.slide("lam", 0)
    assert tab.hover(stored.isel(psi1=9, psi2=9))["objective"] == "undefined"


def test_the_readout_follows_a_slider_and_clears_with_the_axes(tab, site, stored):
    page, cells = tab.open(site), stored.isel(psi1=20, psi2=5, alpha=0)
    tab.hover(cells)
    page.mouse.move(0, 0)
    tab.slide("lam", 3)
    assert_shows(tab.readout(), cells.isel(lam=3))
    page.select_option("#y", "alpha")
    assert tab.readout() == {}


def test_other_axes_and_a_curve(tab, site, stored):
    page = tab.open(site, "#psi2=100")
    assert NO_LINES not in tab.text("#plot")
    page.select_option("#y", "lam")
    cell = stored.isel(psi1=4, psi2=23, lam=2, alpha=0)
    assert_shows(tab.hover(cell, y="lam"), cell)
    assert NO_LINES in tab.text("#plot") and not tab.traces("continuous", "jump")
    page.select_option("#y", "")
    page.select_option("#variable", "test_error")
    cell = stored.isel(psi1=15, psi2=23, lam=0, alpha=0)
    assert_shows(tab.hover(cell, y=None), cell)


def assert_passes_through(tab, table, x="psi1", y="psi2"):
    assert len(table)
    for kind, rows in table.groupby("kind"):
        (trace,) = tab.traces(kind)
        drawn = np.log10(np.array([trace["x"], trace["y"]], float))
        gaps = np.abs(np.log10(rows[[x, y]].to_numpy())[..., None] - drawn).max(axis=1)
        assert np.nanmin(gaps, axis=1).max() < 1e-6, kind


def test_the_lines_are_the_exact_ones(tab, site, stored):
    plane = stored.sel(lam=0.01, alpha=0.3)
    exact = rfr.boundaries(plane, "psi1", "psi2")
    assert set(exact.kind) == {"continuous", "jump"}
    tab.open(site, "#lam=0.01&alpha=0.3")
    assert_passes_through(tab, exact)
    assert_passes_through(tab, rfr.special_points(plane).replace("(.+)", r"\1 point", regex=True))
    dashed = {trace["name"]: "dash" in trace["line"] for trace in tab.traces("continuous", "jump")}
    assert dashed == {"continuous": False, "jump": True}
    tab.open(site, "#lam=0.01&alpha=0.3&x=psi2&y=psi1&show=objective")
    assert_passes_through(tab, exact, "psi2", "psi1")
    psi2 = plane.psi2[12].item()
    tab.open(site, f"#lam=0.01&alpha=0.3&y=&psi2={psi2}&show=objective")
    uprights = np.array([x for t in tab.traces("continuous", "jump") for x in t["x"][::3]])
    crossed = exact[(exact.along == "psi1") & (exact.psi2 == psi2)].psi1
    assert len(crossed) and np.sort(uprights) == pytest.approx(np.sort(crossed), rel=1e-5)


def test_a_click_draws_the_activation_and_the_address_restores_the_view(tab, site, stored):
    page, cell = tab.open(site), stored.isel(psi1=21, psi2=8, lam=1, alpha=1)
    tab.slide("lam", 1)
    tab.slide("alpha", 1)
    page.select_option("#variable", "mu_star")
    tab.click(cell)
    assert "ReLU" in tab.text("#activation .legend")
    before = page.evaluate(FIGURE)
    page.reload()
    assert tab.settled().evaluate(FIGURE) == before
    assert_shows(tab.readout(), cell)
    optimal, relu = page.evaluate("document.getElementById('activation').data")
    x, mu1, mu_star = np.array(optimal["x"]), cell.mu1.item(), cell.mu_star.item()
    assert mu1 * mu_star > 0
    np.testing.assert_allclose(optimal["y"], mu1 * x + mu_star * (x**2 - 1) / 2**0.5, atol=1e-6)
    np.testing.assert_array_equal(relu["y"], np.maximum(x, 0))


def test_a_pick_is_not_saved_and_can_be_cleared(tab, site, stored, tmp_path):
    page, cell = tab.open(site), stored.isel(psi1=21, psi2=8)
    unpicked = imread(tab.save("png", tmp_path))
    assert unpicked.std() > 0.1
    tab.click(cell)
    mark = tab.box("#pick")
    centre = mark["x"] + mark["width"] / 2, mark["y"] + mark["height"] / 2
    assert centre == pytest.approx(tab.pixel(cell.psi1.item(), cell.psi2.item()), abs=1)
    np.testing.assert_array_equal(imread(tab.save("png", tmp_path)), unpicked)
    page.click("#clear-pick")
    assert tab.box("#pick") is tab.box("#activation") is None
    assert tab.readout() == {} and "psi1=" not in tab.fragment


def test_the_view_is_saved_as_svg(tab, site, tmp_path):
    tab.open(site)
    saved = tab.save("svg", tmp_path)
    assert saved.name == "phase.svg"
    assert "Phase of the optimal activation" in ElementTree.parse(saved).getroot().itertext()
    assert "data:image/png" in saved.read_text("utf-8")  # the cells


def test_a_zoom_is_shared_and_a_wrong_address_is_harmless(tab, site):
    page = tab.open(site, "#x=nothing&y=psi1&show=&lam=abc&zoom=1,x")
    page.select_option("#y", "psi2")
    whole = tab.shown("layout.xaxis.range")
    tab.drag((1, 1), (10, 10))
    shared = tab.fragment
    assert "psi1=" not in shared  # a drag is no click
    page.click("#reset")
    assert tab.shown("layout.xaxis.range") == whole and "zoom" not in tab.fragment
    tab.open(site, shared)
    assert tab.shown("layout.xaxis.range") == pytest.approx([0, 1], abs=0.02)
    tab.open(site, "#zoom=1,1,2,0")
    assert tab.shown("layout.xaxis.range") == whole


def test_a_double_click_on_a_busy_machine_resets_the_zoom_and_keeps_the_pick(tab, site, stored):
    page, cell = tab.open(site), stored.isel(psi1=14, psi2=9, lam=0, alpha=0)
    whole, session = tab.shown("layout.xaxis.range"), page.context.new_cdp_session(page)
    tab.click(cell)
    picked = tab.fragment
    for slowness in (20, 1):
        tab.drag((1, 1), (10, 10))
        zoomed, elsewhere = tab.fragment, tab.pixel(2, 7)
        session.send("Emulation.setCPUThrottlingRate", {"rate": slowness})
        try:
            page.mouse.dblclick(*elsewhere, delay=20)
        finally:
            session.send("Emulation.setCPUThrottlingRate", {"rate": 1})
        assert tab.shown("layout.xaxis.range") == whole and tab.fragment == picked
    page.mouse.move(0, 0)
    assert_shows(tab.readout(), cell)
    tab.go(-1)  # and not to a cell that the first click picked
    assert tab.fragment == zoomed


def test_back_gives_the_view_before(tab, site, stored):
    page = tab.open(site)
    figures = [page.evaluate(FIGURE)]
    for step in (lambda: tab.slide("lam", 2), lambda: page.select_option("#variable", "mu1")):
        step()
        figures.append(tab.settled().evaluate(FIGURE))
    for steps, expected in [(-1, 1), (-1, 0), (2, 2)]:
        tab.go(steps)
        assert tab.settled().evaluate(FIGURE) == figures[expected]
    assert len(set(figures)) == 3 and page.input_value("#variable") == "mu1"


def test_the_keyboard_alone_moves_picks_and_zooms(tab, site, stored):
    page = tab.open(site)
    whole = tab.shown("layout.xaxis.range")
    page.focus("input[name=lam]")
    tab.press("ArrowRight")
    assert page.get_attribute("input[name=lam]", "aria-valuetext") == "λ = 0.01"
    page.focus("input[name=alpha]")
    tab.press("Tab", *["Shift+ArrowRight"] * 2, *["Shift+ArrowDown"] * 2, "ArrowLeft", "ArrowUp")
    cell = stored.isel(psi1=22, psi2=1, lam=1, alpha=0)
    assert_shows(tab.readout(), cell)
    assert tab.text("#headline").endswith(f"0.135: {PHASE_LABELS[cell.phase.item()]}")
    tab.press("Enter", "+", "+")
    assert (
        f"psi1={cell.psi1.item()}" in tab.fragment and tab.box("#activation") and tab.box("#pick")
    )
    assert np.ptp(tab.shown("layout.xaxis.range")) == pytest.approx(np.ptp(whole) / 4)
    tab.press("Shift+ArrowLeft")  # beyond the zoom, which follows
    low, high = tab.shown("layout.xaxis.range")
    assert low < np.log10(stored.psi1[12]) < high
    tab.press("0", "Escape")
    assert tab.shown("layout.xaxis.range") == whole and tab.box("#pick") is None


def test_a_zoom_has_ticks_beside_a_band(tab, site):
    tab.open(site, "#x=lam&y=psi2")
    left = 10 ** tab.shown("layout.xaxis.range")[0]
    tab.drag((0.019, 1), (0.061, 10))
    assert tab.text("#plot .xtick").split() == ["0.02", "0.03", "0.04", "0.05", "0.06"]
    tab.open(site, f"#x=lam&y=psi2&zoom={np.log10(left)},-1.5,0,1")
    assert tab.text("#plot .xtick").split()[:2] == ["0", "0.005"]  # and none in the band


def assert_colours(tab, plane, least=1):
    """At least that share of the cells have their phase's colour on the screen."""
    cells = plane.phase.isel(psi1=slice(1, -1), psi2=slice(1, -1)).transpose("psi1", "psi2")
    seen = tab.colours(cells.psi1.values[:, None], cells.psi2.values)
    assert np.mean(seen == np.vectorize(PHASE_COLOURS.get)(cells)) >= least


@pytest.mark.parametrize("size", [(1000, 700), (800, 600), (420, 800), PHONE], ids=str)
def test_a_small_window_shows_the_whole_plot(tab, site, size):
    page, window = tab.open(site, "#show=mu_star", size), {"x": 0, "y": 0}
    assert is_within(tab.box("#plot"), window | {"width": size[0], "height": size[1]})
    for text in (".gtitle", ".gtitle-subtitle", ".xtitle", ".ytitle", ".legend"):
        assert is_within(tab.box(f"#plot {text}"), tab.box("#plot")), text
    caption = tab.box(".gtitle-subtitle")
    assert caption["y"] + caption["height"] <= tab.box("#plot .nsewdrag")["y"]
    assert page.evaluate("document.documentElement.scrollWidth") <= size[0]
    for menu in page.locator("select").all():
        width = menu.bounding_box()["width"]
        menu.evaluate("menu => menu.style.width = 'auto'")  # as wide as its longest entry
        assert menu.bounding_box()["width"] <= width
        menu.evaluate("menu => menu.style.width = ''")


def test_on_a_phone_a_tap_is_answered_in_sight_and_a_swipe_scrolls(tab, site, stored):
    page, cell = tab.open(site, size=PHONE), stored.isel(psi1=20, psi2=5, lam=0, alpha=0)
    page.touchscreen.tap(*tab.pixel(cell.psi1.item(), cell.psi2.item()))
    tab.wait_until("location.hash.includes('psi1=')")
    assert_shows(tab.readout(), cell)
    window = {"x": 0, "y": 0, "width": PHONE[0], "height": PHONE[1]}
    assert tab.text("#headline").endswith(PHASE_LABELS[cell.phase.item()])
    for part in ("#headline", "#plot", "#pick", "input[name=lam]", "input[name=alpha]"):
        assert is_within(tab.box(part), window), part
    (x, y), before, address = tab.pixel(3, 0.3), page.evaluate("scrollY"), tab.fragment
    session = page.context.new_cdp_session(page)
    for kind, rise in [("Start", 0), ("Move", 40), ("Move", 80), ("Move", 120), ("Cancel", None)]:
        touches = [] if rise is None else [{"x": x, "y": y - rise}]
        session.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": touches})
    tab.wait_until(f"scrollY > {before} + 50")
    assert tab.fragment == address
    page.locator("#readout").scroll_into_view_if_needed()
    assert is_within(tab.box("#readout"), window) and is_within(tab.box("#plot"), window)


def test_a_large_store_keeps_its_phases_and_thins_its_numbers(tab, tmp_path):
    psi = np.geomspace(0.1, 100, 150)
    best = rfr.optimize(psi1=[*psi, np.inf], psi2=psi, lam=0, snr=1, tau=[1, 2], alpha=[0.2, 0.4])
    path = make_page(best, tmp_path, page_bytes=5_200_000)
    assert path.stat().st_size <= 5_200_000
    page, plane = tab.open(path), best.isel(tau=0, alpha=0)
    assert "thinned" in tab.text("#notes")
    assert_shows(tab.hover(cell := plane.isel(psi1=-2, psi2=0)), cell)
    assert_colours(tab, plane.isel(psi1=slice(-1)), least=0.95)  # lines cover some
    for index in range(70, 74):  # between the cells that have numbers
        readout = tab.hover(pointed := plane.isel(psi1=index + 40, psi2=index))
        cell = plane.sel({name: float(readout[name]) for name in plane.dims}, method="nearest")
        assert_shows(readout, cell)
        assert cell.phase == pointed.phase and abs(np.log(cell.psi1 / pointed.psi1)) < 0.2
    page.select_option("#variable", "objective")
    on, beside = tab.colours(psi[1:-1], psi[1:-1]), tab.colours(psi[10:-1], psi[1:-10])
    assert np.mean(on == "#FFFFFF") > 0.8 and not np.any(beside == "#FFFFFF")


def test_a_plane_that_was_not_searched_says_so(tab, tmp_path):
    axes = {"snr": [1, 2], "tau": [1, 2], "alpha": [0, 0.1], "lam": [0, 0.01]}
    best = rfr.optimize(psi1=[4, 8, 16], psi2=[2, 3, 4], variance=1, **axes)
    tab.open(path := make_page(best, tmp_path, planes_followed=1), "#tau=2")
    assert tab.traces("continuous") and NO_LINES not in tab.text("#plot")
    assert "α = 0 (1 of 2)" in tab.text("#notes")
    tab.open(path, "#alpha=0.1")
    assert not tab.traces("continuous", "jump") and NO_LINES in tab.text("#plot")


def test_odd_axes_can_be_drawn_read_and_zoomed(tab, tmp_path):
    wide, close = np.geomspace(1e-300, 1e300, 16), 1 + np.arange(3) * np.finfo(float).eps
    psi = np.geomspace(0.1, 10, 16)
    risks = rfr.evaluate("relu", psi1=psi, psi2=3, lam=[0, *wide], snr=close, outputs=["objective"])
    path = make_page(risks, tmp_path)
    for name in ("lam", "snr"):
        page = tab.open(path, f"#x={name}&y=psi1")
        page.focus("#plot")
        tab.press(*["Shift+ArrowRight"] * 2, "+")
        assert float(tab.readout()[name]) == pytest.approx(risks[name].values[-1], 1e-16, 0)
        assert "zoom=" in tab.fragment and tab.text("#plot .xtick") and tab.box("#cursor")
        assert tab.colours(10 ** tab.ranges()[0].mean() if name == "lam" else 1, 1) != "#FFFFFF"


def test_the_activation_on_a_sphere_follows_its_dimension(tab, tmp_path):
    axes = {"psi1": [2, 8, 32], "psi2": [0.5, 2, 50], "d": [5, 24]}
    best = rfr.optimize(**axes, f2=1, lam=0.1, snr=1, variance="free")
    path, cells = make_page(best, tmp_path), best.stack(cell=list(axes))
    is_finite = np.isfinite(cells.mu1 + cells.mu_star)

    def pick(among):
        cell = cells.isel(cell=np.flatnonzero(among)[0])
        tab.open(path, "#" + "&".join(f"{name}={cell[name].item()}" for name in axes))
        return cell

    for d in axes["d"]:
        cell = pick(is_finite & (cells.d == d) & (cells.mu_star > 0))
        drawn = tab.page.evaluate("document.getElementById('activation').data[0]")
        simplest = rfr.simplest_activation(cell.mu1.item(), cell.mu_star.item(), d=d)
        np.testing.assert_allclose(drawn["y"], simplest(drawn["x"]), rtol=1e-5, atol=1e-5)
    cell = pick(~is_finite & (cells.mu_star > 0))
    assert "∞" in tab.readout().values() and "only a limit" in tab.text("#activation-note")
    drawn = tab.page.evaluate("document.getElementById('activation').data[0]")
    near = rfr.optimal_activation(best.sel({name: cell[name].item() for name in axes}))
    expected = near.realisation(drawn["x"])
    assert np.corrcoef(drawn["y"], expected)[0, 1] == pytest.approx(1, abs=1e-4)


def test_activations_are_overlaid_and_compared(tab, tmp_path):
    psi = np.geomspace(0.2, 20, 16)
    risks = rfr.evaluate(ACTIVATIONS, psi1=psi, psi2=psi, lam=0.1, snr=1, outputs=["test_error"])
    errors = risks.test_error.transpose("psi2", "psi1", "activation")
    page = tab.open(path := make_page(risks, tmp_path), f"#show=test_error&y=&psi2={psi[9]}")
    curves = tab.traces(*ACTIVATIONS)
    np.testing.assert_allclose([curve["y"] for curve in curves], errors[9].T, rtol=1e-6)
    assert len({curve["line"]["color"] for curve in curves}) == 4
    tab.hover(errors[9, 3], y=None)
    listed = page.locator("#rivals td").all_text_contents()
    np.testing.assert_allclose(np.array(listed, float), errors[9, 3], rtol=6e-6)

    tab.open(path)
    best, order = errors.argmin("activation").values, np.sort(errors.values)
    assert page.input_value("#variable") == "winner" and len(np.unique(best)) > 1
    assert page.locator("input[name=activation]").count() == 0
    np.testing.assert_array_equal(tab.colours(psi, psi[:, None]), np.array(rival_colours(4))[best])
    for row, column in (np.argwhere(best == index)[0] for index in np.unique(best)):
        readout, name = tab.hover(errors[row, column]), ACTIVATIONS[best[row, column]]
        assert next(iter(readout.items())) == ("winner", name) and readout["activation"] == name
        assert float(readout["test_error"]) == pytest.approx(order[row, column, 0], rel=6e-6)
    assert tab.text("#rivals th").split() == ACTIVATIONS
    page.select_option("#variable", "margin")
    margin = order[2, 12, 1] / order[2, 12, 0] - 1
    assert float(tab.hover(errors[2, 12])["margin"]) == pytest.approx(margin, rel=1e-5)

    tab.open(path, f"#show=test_error&y=activation&psi2={psi[0]}")
    page.check("#fit-colours")
    limits = tab.shown("data[0].marker.cmin"), tab.shown("data[0].marker.cmax")
    assert limits == pytest.approx((errors.values[0].min(), errors.values[0].max()), rel=1e-6)
    assert "colours=view" in tab.fragment and len(tab.text("#plot .cbaxis text").split()) > 2
    tab.open(path, f"#show=test_error&y=activation&psi2={psi[0]}&colours=view&zoom=0,1,0.6,1.4")
    in_sight = errors.values[0, 5:14, 1]
    assert tab.shown("data[0].marker.cmax") == pytest.approx(in_sight.max(), rel=1e-6)


def test_an_unfinished_run_opens_on_what_is_computed(tab, tmp_path):
    runs = rfr.simulate("relu", d=10, psi1=[1, 4], psi2=2, lam=0.1, snr=1, repeats=4, seed=0)
    runs = runs[["test_error"]].where(runs.repeat == 2).assign_attrs(complete=False)
    tab.open(make_page(runs, tmp_path))
    np.testing.assert_allclose(tab.shown("data[0].y"), runs.test_error[:, 2], rtol=1e-6)
    assert "UNFINISHED" in tab.text("#plot")


def test_values_beyond_a_scale_are_marked(tab, tmp_path):
    psi = np.geomspace(0.1, 100, 12)
    tuned = rfr.tune_ridge("relu", psi1=psi, psi2=psi, snr=100, alpha=[0, 1])[["best_lam"]]
    path = make_page(tuned, tmp_path)
    for fragment, label in [("", "λ* = 0"), ("#alpha=1", "λ* = ∞"), ("#alpha=1&y=", "∞")]:
        tab.open(path, fragment)
        assert tab.legend() == [label]
    found = rfr.thresholds(psi1=[*psi, np.inf], psi2=psi, snr=1, outputs=["alpha_r"])
    tab.open(make_page(found, tmp_path))
    assert (tab.shown("data[0].marker.cmin"), tab.shown("data[0].marker.cmax")) == (0, 1)
    gap, arrow = tab.shown("layout.shapes")
    assert 100 < gap["x0"] < gap["x1"]
    assert arrow["yanchor"] == 0


def test_only_roots_have_a_root_slider(tab, tmp_path):
    best = rfr.optimize(psi1=[4, 6, 8], psi2=3, lam=0, snr=1, outputs=["critical_t"])
    page = tab.open(make_page(best, tmp_path))
    assert page.locator("input[name=root]").count() == 0 and "root" not in tab.text("#plot")
    assert tab.traces("continuous")[0]["x"][:2] == pytest.approx([5, 5], rel=1e-6)
    page.select_option("#variable", "critical_t")
    assert tab.shown("data[0].mode") == "markers"
    assert page.locator("input[name=root]").count() == 1


def test_a_landscape_opens_along_t(tab, tmp_path):
    curve = rfr.landscape(psi1=2, psi2=3, lam=0.1, snr=1, variance=1, num=20)[["t", "objective"]]
    page = tab.open(make_page(curve, tmp_path))
    np.testing.assert_allclose(tab.shown("data[0].x"), curve.t, rtol=1e-6)
    assert tab.text("#x") == "t (by node)"
    page.mouse.move(*tab.pixel(curve.t[10].item()))
    assert tab.readout()["node"] == "10"


def test_text_from_the_store_stays_text(tab, tmp_path):
    text = "</script><img src=x onerror=alert(1)><a href='x'>$name"
    risks = rfr.evaluate(["relu", "tanh"], psi1=[1, 2], psi2=3, lam=1, snr=1, outputs=["objective"])
    risks = risks.assign_coords(activation=[text, "tanh"]).assign_attrs(ridge_convention=text)
    page = tab.open(path := make_page(risks, tmp_path, text), "#show=objective&psi1=1")
    for place in ("h1", "#about", "#sliders", "#plot", "#rivals"):
        assert text in tab.text(place)
    for fragment in ("", "#show=objective", "#show=objective&y=activation"):
        tab.open(path, fragment)
        assert page.locator("img, a").count() == 0
