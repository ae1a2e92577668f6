"""The explorer in a real browser: the time from a slider's move to each picture, and memory.

It needs Chromium and Playwright, which the tests use too.
"""

import shutil
from statistics import median
from typing import Any

import psutil
from playwright.sync_api import Page, sync_playwright

import rfr_sweep as rfr

_WINDOW = {"width": 1360, "height": 800}
_VIEWS = {
    "phase, with a ridge at a fixed variance": "#show=phase",
    "objective, likewise": "#show=objective",
    "phase, ridgeless": "#show=phase&lam=0",
}
_MOVES, _MILLISECONDS_A_MOVE = 1000, 16

# Each time ends when the frame that holds the picture has been rendered.
_TIME_A_MOVE = """position => new Promise(done => {
    const [slider, progress] = ["input[name=snr]", "#progress"].map(s => document.querySelector(s));
    const [start, times] = [performance.now(), {}];
    const observer = new MutationObserver(() => {
        const text = progress.textContent;
        if (!text.includes("cells")) return;
        requestAnimationFrame(() => setTimeout(() => {
            const seconds = (performance.now() - start) / 1000;
            times.first ??= seconds;
            if (parseInt(text) >= 512) times.sharp ??= seconds;
            if (times.sharp && text.includes("· exact lines")) times.lines ??= seconds;
            if (!text.endsWith("…")) observer.disconnect(), done(times);
        }));
    });
    observer.observe(progress, {childList: true});
    slider.value = position;
    slider.dispatchEvent(new Event("input"));
})"""
_DRAG = """async ([moves, pause]) => {
    const slider = document.querySelector("input[name=snr]");
    for (let move = 0; move < moves; move++) {
        slider.value = 20 + Math.abs((move % 160) - 80);
        slider.dispatchEvent(new Event("input"));
        await new Promise(resolve => setTimeout(resolve, pause));
    }
}"""


def _settle(page: Page) -> None:
    page.wait_for_selector("body[data-drawn]", timeout=300_000)


def _print_times(page: Page, url: str, repeats: int) -> None:
    print(f"Seconds from a slider's move: the median of {repeats}, and the worst.\n")
    print("| View | First picture | 512 × 512 cells | Their lines |\n|---|---|---|---|")
    for title, fragment in _VIEWS.items():
        page.goto("about:blank")
        page.goto(url + fragment)
        _settle(page)  # the kernels are then compiled and loaded
        moves = [page.evaluate(_TIME_A_MOVE, 41 + 40 * i // repeats) for i in range(repeats)]
        columns = ([move[stage] for move in moves] for stage in ("first", "sharp", "lines"))
        cells = (f"{median(times):.2f} ({max(times):.2f})" for times in columns)
        print(f"| {title} | {' | '.join(cells)} |", flush=True)


def _print_memory(page: Page, server: psutil.Process) -> None:
    browser: Any = page.context.new_cdp_session(page)
    print(
        f"\n{'moves':>6}{'server, MB':>14}{'browser, MB':>14}{'page heap, MB':>16}{'DOM nodes':>12}"
    )
    for moves in range(0, _MOVES + 1, step := _MOVES // 4):
        page.evaluate(_DRAG, [step if moves else 1, _MILLISECONDS_A_MOVE])
        _settle(page)
        browser.send("HeapProfiler.collectGarbage")
        heap, counts = browser.send("Runtime.getHeapUsage"), browser.send("Memory.getDOMCounters")
        rest = [each for each in psutil.Process().children(recursive=True) if each != server]
        held = [sum(p.memory_full_info().pss for p in group) / 1e6 for group in ([server], rest)]
        page_own = f"{heap['usedSize'] / 1e6:16.1f}{counts['nodes']:12}"
        print(f"{moves:6}{held[0]:14.0f}{held[1]:14.0f}{page_own}", flush=True)


def main(repeats: int) -> None:
    with rfr.explore(browser=False) as explorer:
        [server] = psutil.Process().children()
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport=_WINDOW)  # type: ignore[arg-type]
            _print_times(page, explorer.url, repeats)
            _print_memory(page, server)
