"""One tab of a real browser, and what a user does and sees in it."""

from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from shutil import copyfile
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.image import imread
from playwright.sync_api import sync_playwright

from rfr_sweep.atlas.arrangement import Limits
from rfr_sweep.atlas.build import Contents, Options
from rfr_sweep.atlas.page.offline import offline_page
from rfr_sweep.atlas.style import PHASE_LABELS
from rfr_sweep.results.reading import silently
from tests.atlas.stores import program

DESKTOP, PHONE = (1360, 800), (390, 664)
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--js-flags=--no-enable-lazy-source-positions",  # else the debugger parses Plotly twice
]
NUMBERS = ["objective", "test_error", "sensitivity", "mu1", "mu_star"]


def make_page(dataset, folder, name="test", **limits):
    """Only the page of an atlas: its PDF takes longer."""
    options = Options(pages=1, limits=Limits(**limits))
    contents = Contents.of(dataset, options)
    arguments = contents.result, contents.arrangement, name, contents.sections, options.limits
    path = folder / f"page-{len(list(folder.iterdir()))}.html"
    path.write_bytes(offline_page(*arguments, silently, contents.scope.survey(silently)))
    return path


@contextmanager
def open_tab(offline=True):
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=FLAGS)
        yield Tab(browser.new_page(offline=offline, has_touch=True), Path(folder, "index.html"))


class Tab:
    """Compiling Plotly takes seconds, and the browser does it once for each address.

    So every file is opened as the same `copy`, and a page that is open only gets another fragment.
    """

    def __init__(self, page, copy):
        self.page, self.address, self.problems = page, "", []
        self._copy, self._place = copy, None
        page.set_default_timeout(60_000)
        page.on("pageerror", self.problems.append)
        page.on("console", lambda said: said.type == "error" and self.problems.append(said.text))
        page.on("request", self._on_request)

    def _on_request(self, request):
        if not request.url.startswith((self.address.partition("?")[0], "data:", "blob:")):
            self.problems.append(request.url)

    def open(self, place, fragment="", size=DESKTOP):
        """The `place` is a file's path, or a server's address."""
        page, is_file, is_new = self.page, isinstance(place, Path), place != self._place
        self.address, self._place = self._copy.as_uri() if is_file else place, place
        if is_file and is_new:
            copyfile(place, self._copy)
        page.mouse.move(0, 0)
        page.set_viewport_size({"width": size[0], "height": size[1]})
        if not page.url.startswith(self.address):
            page.goto(self.address + fragment)
        elif is_new:
            page.evaluate(_RENAME, self.address + fragment)
            page.reload()
        else:
            page.evaluate(_GO_TO, fragment)
        return self.settled()

    def settled(self):
        self.page.evaluate("new Promise(requestAnimationFrame)")  # which follows a resizing
        self.wait_until("'drawn' in document.body.dataset")
        return self.page

    def wait_until(self, condition):
        self.page.wait_for_function(f"() => {condition}", polling=20)

    @property
    def fragment(self):
        return self.settled().evaluate("location.hash")

    def shown(self, part):
        return self.settled().evaluate(f"document.getElementById('plot').{part}")

    def traces(self, *names):
        return self.shown(f"data.filter(trace => {list(names)}.includes(trace.name))")

    def text(self, selector):
        return " ".join(self.settled().locator(selector).all_text_contents())

    def picture(self):
        return self.settled().evaluate("document.getElementById('backdrop').toDataURL()")

    def box(self, selector):
        return self.settled().locator(selector).first.bounding_box()

    def pixel(self, x, y=None):
        """The place of (x, y) on the screen, by the axes that are drawn. They may be arrays."""
        box, layout = self.box("#plot .nsewdrag"), self.shown("layout")

        def share(axis, value):
            low, high = layout[axis]["range"]
            position = np.log10(value) if layout[axis]["type"] == "log" else np.asarray(value)
            return (position - low) / (high - low)

        up = (
            np.array(0.5)
            if y is None
            else share("yaxis" if "yaxis2" not in layout else "yaxis2", y)
        )
        across = box["x"] + box["width"] * share("xaxis", x)
        return across.tolist(), (box["y"] + box["height"] * (1 - up)).tolist()

    def colours(self, x, y=None):
        """What the screen shows at those places."""
        columns, rows = np.broadcast_arrays(*(np.array(at, int) for at in self.pixel(x, y)))
        screen = imread(BytesIO(self.page.screenshot()))
        return np.apply_along_axis(lambda rgb: to_hex(rgb).upper(), -1, screen[rows, columns])

    def legend(self):
        return (
            self.settled().locator("#legend span").evaluate_all("a => a.map(s => s.lastChild.data)")
        )

    def ranges(self):
        return np.array([self.shown(f"layout.{axis}axis.range") for axis in "xy"])

    def readout(self):
        rows = self.settled().locator("#readout tr")
        return dict(rows.evaluate_all("a => a.map(r => [r.dataset.name, r.lastChild.innerText])"))

    def hover(self, cell, x="psi1", y="psi2"):
        self.page.mouse.move(*self.pixel(cell[x].item(), y and cell[y].item()))
        return self.readout()

    def click(self, cell):
        self.page.mouse.click(*self.pixel(cell.psi1.item(), cell.psi2.item()))

    def drag(self, start, end, holding=None):
        start, end, mouse = self.pixel(*start), self.pixel(*end), self.page.mouse
        mouse.move(*start)
        if holding:
            self.page.keyboard.down(holding)
        mouse.down()
        mouse.move(*end, steps=3)
        mouse.up()
        if holding:
            self.page.keyboard.up(holding)

    def slide(self, name, index):
        self.page.locator(f"input[name={name}]").fill(str(index))

    def type(self, field, text):
        self.page.fill(field, text)
        self.page.press(field, "Enter")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def go(self, steps):
        self.page.evaluate(_AFTER_THE_CHANGE % "history.go(argument)", steps)

    def save(self, suffix, folder):
        return self.download(f"#save-{suffix}", folder)

    def download(self, button, folder):
        with self.settled().expect_download() as download:
            self.page.click(button)
        download.value.save_as(saved := folder / download.value.suggested_filename)
        return saved


_AFTER_THE_CHANGE = """argument => new Promise(done => {
    addEventListener("hashchange", () => done(), {once: true});
    %s;
})"""
_RENAME = "address => { scrollTo(0, 0); history.replaceState(null, '', address); }"
_GO_TO = _AFTER_THE_CHANGE % (
    "scrollTo(0, 0); history.replaceState(null, '', '#elsewhere'); location.hash = argument"
)


def is_within(inner, outer):
    return all(
        outer[at] - 1 <= inner[at] <= outer[at] + outer[length] - inner[length] + 1
        for at, length in [("x", "width"), ("y", "height")]
    )


def assert_shows(readout, cell):
    assert readout["phase"] == PHASE_LABELS[cell.phase.item()]
    for name in ("psi1", "psi2", "alpha", *NUMBERS):
        assert float(readout[name]) == pytest.approx(cell[name].item(), rel=6e-6), name
