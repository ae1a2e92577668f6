"""index.html in a real browser."""

from contextlib import contextmanager
from xml.etree import ElementTree

import numpy as np
import pytest
import xarray as xr
from matplotlib.image import imread
from playwright.sync_api import expect, sync_playwright

import rfr_sweep as rfr
from rfr_sweep.atlas.build import Options, write_atlas
from rfr_sweep.atlas.limits import Limits
from rfr_sweep.atlas.style import PHASE_LABELS
from tests.atlas.stores import PLANE, make_atlas, make_store, program

FIGURE = "JSON.stringify([document.getElementById('plot').data, document.forms[0].innerText])"
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    spec = PLANE | {"lam": [0, 0.01, 0.1, 1], "alpha": [0, 0.3, 0.6], "variance": 1}
    store = make_store(folder, **spec)
    return make_atlas(store, folder / "atlas", "--pages", "1"), xr.open_zarr(store).load()


@pytest.fixture(scope="module")
def browser(site):  # after the site: Playwright's event loop is in the way of a sweep
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=FLAGS)


@contextmanager
def opened(browser, folder, fragment="", size=(1360, 800)):
    """The page, which must cause no error and no request while it is open."""
    address, problems = (folder / "index.html").as_uri(), []
    page = browser.new_page(viewport={"width": size[0], "height": size[1]}, offline=True)
    page.on("pageerror", problems.append)
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    local = (address, "data:", "blob:")
    page.on("request", lambda r: r.url.startswith(local) or problems.append(r.url))
    page.goto(address + fragment)
    settle(page)
    yield page
    page.close()
    assert problems == []


def settle(page):
    page.wait_for_selector("body[data-drawn]")


def pixel(page, x, y=None):
    """The place of (x, y) on the screen, by the axes that are drawn."""
    box = page.locator("#plot .nsewdrag").first.bounding_box()
    layout = page.evaluate("document.getElementById('plot').layout")

    def share(axis, value):
        low, high = layout[axis]["range"]
        return ((np.log10(value) if layout[axis]["type"] == "log" else value) - low) / (high - low)

    up = 0.5 if y is None else share("yaxis", y)
    return box["x"] + box["width"] * share("xaxis", x), box["y"] + box["height"] * (1 - up)


def hover(page, cell, x="psi1", y="psi2"):
    page.mouse.move(*pixel(page, cell[x].item(), y and cell[y].item()))
    expect(page.locator(f"#readout [data-name={x}] td")).to_have_text(f"{cell[x].item():.6g}")
    rows = page.locator("#readout tr").evaluate_all(
        "rows => rows.map(row => [row.dataset.name, row.lastChild.textContent])"
    )
    return dict(rows)


def assert_shows(readout, cell):
    assert readout["phase"] == PHASE_LABELS[cell.phase.item()]
    for name in (
        "psi1",
        "psi2",
        "alpha",
        "objective",
        "test_error",
        "sensitivity",
        "mu1",
        "mu_star",
    ):
        assert float(readout[name]) == pytest.approx(cell[name].item(), rel=6e-6), name


def picture(page):
    settle(page)
    return page.locator("#plot image").first.get_attribute("href")


def test_sliders_change_the_picture_and_hovering_reads_the_store(browser, site):
    folder, stored = site
    with opened(browser, folder) as page:
        assert_shows(hover(page, cell := stored.isel(psi1=20, psi2=5, lam=0, alpha=0)), cell)
        pictures = {picture(page)}
        for name, index in [("lam", 2), ("alpha", 1)]:
            page.locator(f"input[name={name}]").fill(str(index))
            pictures.add(picture(page))
        page.select_option("#variable", "objective")
        assert len(pictures | {picture(page)}) == 4
        for psi1, psi2 in [(0, 23), (23, 0), (7, 11)]:
            cell = stored.isel(psi1=psi1, psi2=psi2, lam=2, alpha=1)
            assert_shows(hover(page, cell), cell)
        page.locator("input[name=lam]").fill("0")
        assert hover(page, stored.isel(psi1=9, psi2=9))["objective"] == "undefined"


def test_other_axes_and_a_curve(browser, site):
    folder, stored = site
    with opened(browser, folder, "#psi2=100") as page:
        page.select_option("#y", "lam")
        settle(page)
        cell = stored.isel(psi1=4, psi2=23, lam=2, alpha=0)
        assert_shows(hover(page, cell, y="lam"), cell)
        page.select_option("#y", "")
        page.select_option("#variable", "test_error")
        settle(page)
        cell = stored.isel(psi1=15, psi2=23, lam=0, alpha=0)
        assert_shows(hover(page, cell, y=None), cell)


def test_a_click_draws_the_activation_and_the_address_restores_the_view(browser, site, tmp_path):
    folder, stored = site
    cell = stored.isel(psi1=21, psi2=8, lam=1, alpha=1)
    with opened(browser, folder) as page:
        page.locator("input[name=lam]").fill("1")
        page.locator("input[name=alpha]").fill("1")
        page.select_option("#variable", "mu_star")
        hover(page, cell)
        page.mouse.click(*pixel(page, cell.psi1.item(), cell.psi2.item()))
        expect(page.locator("#activation .legend")).to_contain_text("ReLU")
        fragment, before = "#" + page.url.split("#")[1], page.evaluate(FIGURE)
    with opened(browser, folder, fragment) as page:
        assert page.evaluate(FIGURE) == before
        optimal, relu = page.evaluate("document.getElementById('activation').data")
        x, mu1, mu_star = np.array(optimal["x"]), cell.mu1.item(), cell.mu_star.item()
        assert mu1 * mu_star > 0
        np.testing.assert_allclose(optimal["y"], mu1 * x + mu_star * (x**2 - 1) / 2**0.5, atol=1e-6)
        np.testing.assert_array_equal(relu["y"], np.maximum(x, 0))
        with page.expect_download() as download:
            page.click("#save-png")
        download.value.save_as(tmp_path / "view.png")
        assert imread(tmp_path / "view.png").std() > 0.1


def test_a_zoom_is_shared_and_a_wrong_address_is_harmless(browser, site):
    def x_range(page):
        settle(page)
        return page.evaluate("document.getElementById('plot').layout.xaxis.range")

    with opened(browser, site[0], "#x=nothing&y=psi1&show=&lam=abc&zoom=1,x") as page:
        page.select_option("#y", "psi2")
        whole = x_range(page)
        start, end = pixel(page, 1, 1), pixel(page, 10, 10)
        page.mouse.move(*start)
        page.mouse.down()
        page.mouse.move(*end, steps=3)
        page.mouse.up()
        page.wait_for_url("**/*zoom=*")
        page.reload()
        assert x_range(page) == pytest.approx([0, 1], abs=0.02)
        for _ in range(10):  # on a busy machine the two clicks can arrive too far apart
            page.mouse.dblclick(*pixel(page, 3, 2), delay=20)
            page.wait_for_timeout(700)
            if "zoom" not in page.url:
                break
        page.wait_for_url(lambda url: "zoom" not in url)
        assert x_range(page) == whole


def test_a_large_store_is_thinned_and_says_so(browser, tmp_path):
    psi = np.geomspace(0.1, 100, 150)
    best = rfr.optimize(psi1=psi, psi2=psi, lam=0, snr=1, tau=[1, 2], alpha=[0.2, 0.4])
    write_atlas(best, "large", tmp_path, Options(limits=Limits(page_bytes=5_200_000)))
    assert (tmp_path / "index.html").stat().st_size <= 5_200_000
    with opened(browser, tmp_path) as page:
        expect(page.locator("#notes")).to_contain_text("thinned")
        cell = best.isel(psi1=-1, psi2=0, tau=0, alpha=0)
        assert_shows(hover(page, cell), cell)


@pytest.mark.parametrize("size", [(1000, 700), (800, 600), (420, 800)], ids=str)
def test_a_small_window_shows_the_whole_plot(browser, site, size):
    with opened(browser, site[0], size=size) as page:
        plot, caption = (page.locator(s).bounding_box() for s in ("#plot", ".gtitle-subtitle"))
        assert plot["y"] + plot["height"] <= size[1]
        assert plot["x"] <= caption["x"] <= plot["x"] + plot["width"] - caption["width"]
        for menu in page.locator("select").all():
            width = menu.bounding_box()["width"]
            menu.evaluate("menu => menu.style.width = 'auto'")  # as wide as its longest entry
            assert menu.bounding_box()["width"] <= width


def test_the_view_is_saved_as_svg(browser, site, tmp_path):
    with opened(browser, site[0]) as page:
        with page.expect_download() as download:
            page.click("#save-svg")
        download.value.save_as(saved := tmp_path / download.value.suggested_filename)
    assert saved.name == "phase.svg"
    assert "Phase of the optimal activation" in ElementTree.parse(saved).getroot().itertext()


def shown(page, part):
    settle(page)
    return page.evaluate(f"document.getElementById('plot').{part}")


def test_an_unfinished_run_opens_on_what_is_computed(browser, tmp_path):
    runs = rfr.simulate("relu", d=10, psi1=[1, 4], psi2=2, lam=0.1, snr=1, repeats=4, seed=0)
    runs = runs[["test_error"]].where(runs.repeat == 2).assign_attrs(complete=False)
    write_atlas(runs, "unfinished", tmp_path, Options())
    with opened(browser, tmp_path) as page:
        np.testing.assert_allclose(shown(page, "data[0].y"), runs.test_error[:, 2], rtol=1e-6)
        expect(page.locator("#plot")).to_contain_text("UNFINISHED")


def test_values_beyond_a_scale_are_marked(browser, tmp_path):
    psi = np.geomspace(0.1, 100, 12)
    tuned = rfr.tune_ridge("relu", psi1=psi, psi2=psi, snr=100, alpha=[0, 1])[["best_lam"]]
    write_atlas(tuned, "ridge", tmp_path, Options())
    for fragment, label in [("", "λ* = 0"), ("#alpha=1", "λ* = ∞"), ("#alpha=1&y=", "∞")]:
        with opened(browser, tmp_path, fragment) as page:
            expect(page.locator("#plot .legend")).to_have_text(label)
    found = rfr.thresholds(psi1=[*psi, np.inf], psi2=psi, snr=1, outputs=["alpha_r"])
    write_atlas(found, "thresholds", tmp_path, Options())
    with opened(browser, tmp_path) as page:
        assert (shown(page, "data[0].zmin"), shown(page, "data[0].zmax")) == (0, 1)
        gap, arrow = shown(page, "layout.shapes")
        assert 100 < gap["x0"] < gap["x1"]
        assert arrow["yanchor"] == 0


def test_only_roots_have_a_root_slider(browser, tmp_path):
    best = rfr.optimize(psi1=[6, 8], psi2=3, lam=0, snr=1, outputs=["critical_t"])
    write_atlas(best, "roots", tmp_path, Options())
    with opened(browser, tmp_path) as page:
        expect(page.locator("input[name=root]")).to_have_count(0)
        expect(page.locator("#plot")).not_to_contain_text("root")
        page.select_option("#variable", "critical_t")
        expect(page.locator("input[name=root]")).to_have_count(1)
        assert shown(page, "data[0].mode") == "markers"


def test_a_landscape_opens_along_t(browser, tmp_path):
    curve = rfr.landscape(psi1=2, psi2=3, lam=0.1, snr=1, variance=1, num=20)[["t", "objective"]]
    write_atlas(curve, "landscape", tmp_path, Options())
    with opened(browser, tmp_path) as page:
        np.testing.assert_allclose(shown(page, "data[0].x"), curve.t, rtol=1e-6)
        expect(page.locator("#x")).to_have_text("t (by node)")


def test_text_from_the_store_stays_text(browser, tmp_path):
    text = "</script><img src=x onerror=alert(1)><a href='x'>$name"
    risks = rfr.evaluate(["relu", "tanh"], psi1=[1, 2], psi2=3, lam=1, snr=1, outputs=["objective"])
    risks = risks.assign_coords(activation=[text, "tanh"]).assign_attrs(ridge_convention=text)
    write_atlas(risks, text, tmp_path, Options())
    with opened(browser, tmp_path) as page:
        for place in ("h1", "#about", "#sliders", "#plot"):
            expect(page.locator(place)).to_contain_text(text)
        assert page.locator("img, a").count() == 0
