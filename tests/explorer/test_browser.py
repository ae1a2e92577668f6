"""The explorer in a real browser. What both of the page's sources must do is tested on both."""

import signal
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.colors import to_rgb

import rfr_sweep as rfr
from rfr_sweep.atlas.marks import DOTS, STEP_COLOURS
from rfr_sweep.atlas.style import PHASE_COLOURS, PHASE_LABELS, Scale
from tests.atlas.browser import PHONE, assert_shows, is_within, make_page, open_tab
from tests.explorer.support import forwarded, running

SMALL = 1000, 700  # a window that 512 cells fill
PSI = {"log": [0.1, 100], "num": 24}
RIDGELESS = {"lam": 0, "snr": 1, "alpha": 0.3, "variance": 1}
QUADRATIC = {"d": 8, "f1": 1, "f2": 10, "tau": 0.5, "lam": 1}
TEACHER = {"teacher": "tanh", "d": 6, "tau": 0.1, "lam": 1}


def address(**fields):
    return "#" + "&".join(f"{key}={value}" for key, value in fields.items())


def zoom(x, y, half):
    return ",".join(str(np.log10(at) + side * half) for at in (x, y) for side in (-1, 1))


@pytest.fixture(scope="module")
def url():
    with running("--no-browser") as (_, direct), forwarded(direct) as tunnelled:
        yield tunnelled


@pytest.fixture(scope="module")
def plane():
    return rfr.optimize(psi1=PSI, psi2=PSI, **RIDGELESS)


@pytest.fixture(scope="module")
def shared_tab():
    with open_tab(offline=False) as tab:
        tab.page.set_default_timeout(240_000)  # a first picture may have to compile its kernels
        yield tab


@pytest.fixture
def tab(shared_tab):
    """No page may cause an error, or a request to another server. A refusal is no error."""
    shared_tab.problems.clear()
    yield shared_tab
    shared_tab.page.unroute_all(behavior="ignoreErrors")
    assert [
        each for each in shared_tab.problems if "Failed to load resource" not in str(each)
    ] == []


@pytest.fixture(scope="module", params=["atlas", "live"])
def source(request, url, tmp_path_factory):
    """Opens a view of a setting: in an atlas from file://, or in the explorer."""
    folder, pages = tmp_path_factory.mktemp("pages"), {}

    def open_view(tab, setting=RIDGELESS, model="paper", size=SMALL, **fields):
        if request.param == "live":
            return tab.open(url, address(model=model, **setting, **fields), size)
        if model not in pages:
            swept = {"snr": [1, 2]} if model == "paper" else {"variance": "free"}
            pages[model] = make_page(rfr.optimize(psi1=PSI, psi2=PSI, **setting | swept), folder)
        return tab.open(pages[model], address(**fields), size)

    open_view.is_live = request.param == "live"
    return open_view


def test_without_a_pick_the_button_zooms_on_the_middle(tab, source):
    page = source(tab)
    whole, button = tab.ranges(), tab.box("#zoom-in")
    page.mouse.move(*tab.pixel(1, 1))
    page.mouse.move(button["x"] + 5, button["y"] + 5, steps=12)
    page.mouse.click(button["x"] + 5, button["y"] + 5)
    assert tab.ranges().mean(axis=1) == pytest.approx(whole.mean(axis=1), abs=1e-4)
    assert np.diff(tab.ranges()) == pytest.approx(np.diff(whole) / 2, abs=1e-4)


def test_the_marks_are_those_of_the_figures(tab, source, plane):
    source(tab)
    points = rfr.special_points(plane)
    assert set(points.kind) == set(DOTS)
    for kind, rows in points.groupby("kind"):
        [trace] = tab.traces(f"{kind} point")
        assert trace["marker"]["color"] == DOTS[kind].face
        assert sorted(filter(None, trace["x"])) == pytest.approx(sorted(rows.psi1), rel=1e-5)


def test_round_a_triple_point_the_colours_agree_with_the_lines(tab, source, plane):
    triples = rfr.special_points(plane).query("kind == 'triple'")[["psi1", "psi2"]].to_numpy()
    x, y = min(triples, key=lambda place: np.ptp(place))  # it lies in an undefined cell
    half = 2e-5 if source.is_live else 0.02  # a window 1e-4 of its place wide, or a third of a cell
    source(tab, zoom=zoom(x, y, half))
    assert np.diff(tab.ranges()) == pytest.approx(2 * half, rel=0.01)
    psi1, psi2 = (at * 10 ** np.linspace(-0.9 * half, 0.9 * half, 20) for at in (x, y))
    exact = rfr.optimize(psi1=psi1, psi2=psi2, **RIDGELESS).phase.values
    agrees = tab.colours(psi1[:, None], psi2) == np.vectorize(PHASE_COLOURS.get)(exact)
    assert len(np.unique(exact)) > 1 and agrees.mean() > 0.95  # the lines cover a few
    assert {PHASE_LABELS[phase] for phase in exact.flat} <= set(tab.legend())
    [mark] = tab.traces("triple point")
    assert np.nanmin(np.abs(np.array(mark["x"], float) / x - 1)) < half / 50
    assert tab.page.locator(".xtick").count() > 1 and "rotate" not in tab.page.inner_html(
        ".xaxislayer-above"
    )


def test_a_box_on_a_curve_zooms_its_heights_too(tab, source):
    page = source(tab, show="objective", y="", psi2=3)
    whole = tab.shown("layout.yaxis2.range")
    tab.drag((5, 0.5), (50, 0.6))
    assert tab.ranges()[0] == pytest.approx(np.log10([5, 50]), abs=0.02)
    assert "heights=" in tab.fragment
    heights = np.array(tab.shown("layout.yaxis2.range"))
    is_log = tab.shown("layout.yaxis2.type") == "log"
    assert (10**heights if is_log else heights) == pytest.approx([0.5, 0.6], abs=0.02)
    page.click("#reset")
    assert tab.shown("layout.yaxis2.range") == whole


def test_a_pan_and_a_link_stop_at_the_limits(tab, source):
    source(tab, x="psi1", y="psi2", zoom="20,21,0,1")
    last = 12 if source.is_live else 2 + 1.5 / 23
    assert tab.ranges() == pytest.approx(np.array([[last - 1, last], [0, 1]]))
    assert "beyond" in tab.text("#notice")
    tab.drag((10 ** (last - 0.2), 5), (10 ** (last - 0.7), 2), holding="Shift")
    assert tab.ranges()[0] == pytest.approx([last - 1, last]) and not tab.text("#notice")
    assert tab.ranges()[1] == pytest.approx(np.log10([2.5, 25]), abs=0.02)
    assert tab.colours(10 ** (last - 0.5), 4) in PHASE_COLOURS.values()


def test_the_wheel_zooms_about_the_pointer(tab, source):
    page = source(tab)
    before, spot = tab.ranges(), [round(at) for at in tab.pixel(10, 0.5)]
    page.mouse.move(*spot)
    page.mouse.wheel(0, -300)
    tab.wait_until("location.hash.includes('zoom=')")
    assert (np.diff(tab.ranges()) < 0.8 * np.diff(before)).all()
    assert tab.pixel(10, 0.5) == pytest.approx(spot, abs=3)


def test_on_a_phone_a_slider_and_the_plot_are_in_sight_together(tab, source):
    page = source(tab, size=PHONE, psi1=20, psi2=3)
    window = {"x": 0, "y": 0, "width": PHONE[0], "height": PHONE[1]}
    assert tab.box("#pick") and page.evaluate("document.documentElement.scrollWidth") <= PHONE[0]
    for slider in page.locator("input[type=range]").all():
        slider.focus()
        box, plot = slider.bounding_box(), tab.box("#plot")
        assert is_within(box, window) and is_within(plot, window)
        assert box["y"] >= plot["y"] + plot["height"]


def test_a_gain_of_a_half_and_of_nearly_all_differ(tab, source):
    source(tab, QUADRATIC, "quadratic", show="gain")
    gain = rfr.optimize(psi1=PSI, psi2=PSI, **QUADRATIC, variance="free", outputs=["gain"]).gain
    gain, colours, seen = gain[1:-1, 1:-1], Scale.for_maps("gain", gain.values).colours, []
    for wanted in (0.5, 0.99):
        cell = gain.isel(np.abs(gain - wanted).argmin(...))
        seen.append(to_rgb(tab.colours(cell.psi1.item(), cell.psi2.item()).item()))
        assert cell == pytest.approx(wanted, abs=0.05)
        assert seen[-1] == pytest.approx(colours(cell.item())[:3], abs=0.06)  # as in the figures
    assert np.linalg.norm(np.subtract(*seen)) > 0.5


def test_a_teacher_has_a_staircase_and_a_polynomial(tab, source):
    best = rfr.optimize(
        psi1=PSI, psi2=PSI, **TEACHER, variance="free", outputs=["degree", "moments"]
    )
    page = source(tab, TEACHER, "teacher", zoom="-1,2,-1,2")
    degree = best.degree[1:-1, 1:-1]
    seen = tab.colours(degree.psi1.values[:, None], degree.psi2.values)
    assert set(np.unique(degree)) >= {1, 3, 5} and "degree 3" in tab.legend()
    assert np.mean(seen == np.array(STEP_COLOURS)[degree]) > 0.9 and tab.traces("continuous")
    is_finite = np.isfinite(best.moments).all("k")
    for among in (is_finite, ~is_finite):
        cell = best.isel((best.degree * among).argmax(...))
        place = {name: cell[name].item() for name in ("psi1", "psi2")}
        source(tab, TEACHER, "teacher", zoom="-1,2,-1,2", **place)
        drawn = page.evaluate("document.getElementById('activation').data[0]")
        exact = rfr.optimal_activation(cell).realisation(drawn["x"])
        shapes = [np.divide(y, np.abs(y).max()) for y in (drawn["y"], exact)]
        np.testing.assert_allclose(*shapes, atol=1e-5 if among is is_finite else 0.02)
        assert int(tab.readout()["degree"]) == cell.degree > 1
        assert ("only a limit" in tab.text("#activation-note")) == (among is not is_finite)


def test_every_input_is_live_and_the_address_holds_the_view(tab, url):
    page = tab.open(url, address(**RIDGELESS), SMALL)
    sliders = page.locator("input[type=range]").evaluate_all("all => all.map(each => each.name)")
    assert set(sliders) == {"snr", "alpha", "lam", "variance", "tau", "f_star"}
    page.select_option("#x", "ratio")
    page.select_option("#y", "alpha")
    page.click("#use-f1")
    tab.slide("f1", 90)
    tab.type("#value-psi2", "0.7")
    tab.type("#x-from", "0.5")
    page.mouse.click(*tab.pixel(3, 0.4))
    readout, shown = tab.readout(), page.inner_text("#controls") + tab.picture()
    point = {"ratio": float(readout["ratio"]), "alpha": float(readout["alpha"])}
    assert point == pytest.approx({"ratio": 3, "alpha": 0.4}, rel=0.02)
    best = rfr.optimize(**point, f1=3.16, psi2=0.7, lam=0)
    assert float(readout["objective"]) == pytest.approx(best.objective.item(), rel=1e-4)
    page.reload()
    assert tab.readout() == readout and page.inner_text("#controls") + tab.picture() == shown
    assert page.input_value("#x-from") == "0.5"


def test_a_click_explains_and_proves(tab, url):
    page = tab.open(url, address(**RIDGELESS, psi1=0.52, psi2=0.75), SMALL)
    best = rfr.optimize(**RIDGELESS, psi1=0.52, psi2=0.75)
    curve, least, other = page.evaluate("document.getElementById('landscape').data")
    assert least["y"] == [best.objective.item()] and other["y"][0] > least["y"][0]
    assert min(curve["y"]) == pytest.approx(best.objective.item(), rel=1e-4)
    assert "ReLU" in tab.text("#activation .legend")
    page.click("#prove")
    page.get_by_text("Proved:").wait_for()
    low, high = tab.text("#proof").rpartition("between ")[2].rstrip(".").split(" and ")
    assert float(low) <= best.objective * (1 + 1e-14) <= float(high) * (1 + 2e-14)
    tab.type("#value-snr", "2")
    assert tab.text("#proof") == "" and page.is_visible("#prove")


def test_a_refused_setting_keeps_the_last_picture_as_stale(tab, url):
    page = tab.open(url, address(**RIDGELESS, psi1=8, psi2=3), SMALL)
    picture = tab.picture()
    tab.type("#value-alpha", "<img src=x>")
    refusal = tab.text("#refusal")
    assert "'<img src=x>' is not a number" in refusal and "stale" in refusal
    assert tab.picture() == picture and "α = 0.3" in tab.text("#plot") and tab.readout() == {}
    assert page.locator("#plot.stale, #warnings.stale").count() == 2
    assert page.locator("img").count() == 0
    tab.type("#value-alpha", "0.3")
    assert tab.text("#refusal") == "" and page.locator(".stale").count() == 0
    tab.type("#value-snr", "1e-20")
    assert "snr has values outside" in tab.text("#warnings")


def test_the_newest_request_wins_and_a_coarse_picture_comes_first(tab, url):
    page, held, sizes = tab.open(url, address(**RIDGELESS), SMALL), [], []

    def hold_back(route):
        asked = route.request.post_data_json
        if asked["values"]["snr"] == "10":
            return held.append(route)
        sizes.append(asked["num"])
        return route.continue_()

    page.route("**/cells?*", hold_back)
    with page.expect_request("**/cells?*"):
        tab.slide("snr", 90)
    assert "SNR = 1," in page.text_content("#plot") and page.locator("#plot.stale").count() == 1
    page.get_by_text("solving…").wait_for()
    tab.slide("snr", 30)
    picture = tab.picture()
    assert sizes == [64, 512]
    held.pop().continue_()
    assert tab.picture() == picture and "SNR = 0.1," in tab.text("#plot")
    assert "exact lines" in tab.text("#progress") and page.locator(".stale").count() == 0


def test_the_page_says_what_it_cannot_give(tab, url):
    page = tab.open(url, address(**RIDGELESS), SMALL)
    page.route("**/lines?*", lambda route: route.fulfill(status=500))
    tab.open(url, address(model="spectrum", **RIDGELESS | {"snr": 2}), SMALL)
    assert 'no model "spectrum"' in tab.text("#notice") and page.input_value("#model") == "paper"
    assert tab.text("#progress") == "512 × 512 cells · no exact lines in this view"
    assert "The server failed" in tab.text("#warnings") and not tab.text("#refusal")


def test_a_view_leaves_as_work_with_the_pages_numbers(tab, url, tmp_path):
    matplotlib.use("agg")
    page = tab.open(url, address(**RIDGELESS, zoom="-0.5,1,-0.5,1"), PHONE)
    page.mouse.click(*tab.pixel(5, 0.8))
    readout, files = tab.readout(), {}
    for kind in ("spec", "python"):
        page.click(f"#save-{kind}")
        files[kind] = tab.download("#download", tmp_path)
        assert page.inner_text("dialog pre") == files[kind].read_text()
        page.keyboard.press("Escape")
    exec(files["python"].read_text(), called := {})
    for result in (called["best"], rfr.run(files["spec"], tmp_path / "view.zarr", quiet=True)):
        cell = result.sel({name: float(readout[name]) for name in result.dims}, method="nearest")
        assert_shows(readout | {"alpha": 0.3}, cell)
    assert tab.save("pdf", tmp_path).read_bytes().startswith(b"%PDF")
    figure = tab.save("svg", tmp_path)
    assert ElementTree.parse(figure).getroot().tag.endswith("svg")
    assert "triple point" in figure.read_text() and "Matplotlib" in figure.read_text()


def test_it_opens_on_a_spec_says_that_it_compiles_and_says_when_it_has_gone(tab, tmp_path):
    spec, page = tmp_path / "view.toml", tab.page
    spec.write_text("psi1 = [2, 4, 6]\npsi2 = 3\nlam = 0.1\nsnr = [1, 10, 100]\nvariance = 2\n")
    with running(spec, "--no-browser", RFR_SWEEP_CACHE=str(tmp_path / "empty")) as (process, url):
        page.goto("about:blank")
        tab.address = url
        page.goto(url)
        page.get_by_text("Compiling").wait_for()
        fields = ["#x", "#x-from", "#x-to", "#y", "#y-to", "#value-variance", "#value-psi2"]
        assert " ".join(map(page.input_value, fields)) == "psi1 2 6 snr 100 2 3"
        tab.slide("alpha", 60)
        assert page.input_value("#value-alpha") == "0.5"
        assert "alpha=0.5" in page.evaluate("location.hash")
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 0
    page.get_by_text("The server has gone").wait_for()
    tab.settled().goto("about:blank")  # or it goes on asking
