"""Time the page that reruns an experiment in the browser, beside native Python.

It needs Chromium, and a book that was built with the browser's runtime.
"""

import argparse
import shutil
import threading
import time
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Page, sync_playwright
from run import markdown_table

from joulie_repro import simulate
from joulie_repro.browser.extension import PAGE
from joulie_repro.browser.server import BookServer
from joulie_repro.files import replacing

TIMINGS = Path(__file__).parents[1] / "book" / "guide" / "browser-timings.md"
SCENARIOS = ("h100", "heterogeneous", "cpu-only", "busy")
SEEDS = "1-100"
TRIES = 3
FIRST_RESULT_S, TIMES_NATIVE = 8, 4  # the targets


def quickest_s(work: Callable[..., object], *arguments: object, **options: object) -> float:
    times = []
    for _ in range(TRIES):
        start = time.perf_counter()
        work(*arguments, **options)
        times.append(time.perf_counter() - start)
    return min(times)


def press_run(page: Page) -> None:
    page.click("#rerun-run")
    page.wait_for_function("document.getElementById('rerun').dataset.state !== 'running'")
    if page.get_attribute("#rerun", "data-state") != "idle":
        raise SystemExit(page.inner_text("#rerun-status"))


def row(work: str, seconds: float, native: str, limit_s: float, target: str) -> tuple[str, ...]:
    return work, f"{seconds:.2g} s", native, target + (", **missed**" if seconds > limit_s else "")


def rows(page: Page) -> list[tuple[str, ...]]:
    start = time.perf_counter()
    press_run(page)
    first_s = time.perf_counter() - start
    found = [
        row("The first result, from the click", first_s, "", FIRST_RESULT_S, f"{FIRST_RESULT_S} s")
    ]
    for scenario in SCENARIOS:
        page.select_option("#rerun-scenario", scenario)
        page.fill("#rerun-seeds", SEEDS)
        page_s = quickest_s(press_run, page)
        native_s = quickest_s(simulate, scenario, seeds=SEEDS, workers=1)
        against, limit_s = f"{page_s / native_s:.1f}×", TIMES_NATIVE * native_s
        found.append(
            row(f"`{scenario}`, seeds {SEEDS}", page_s, against, limit_s, f"{TIMES_NATIVE}×")
        )
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("_build"), help="where the book was built")
    html = parser.parse_args().out / "html"
    if not (html / f"{PAGE}.html").exists():
        parser.error(f"{html} has no book; run make book")
    with BookServer(html, port=0) as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        page.set_default_timeout(0)
        page.goto(f"{server.url}{PAGE}.html")
        table = markdown_table(("Work", "In the page", "Against native", "Target"), rows(page))
        method = f"Measured in Chromium {browser.version}, with the book on the same machine."
        server.shutdown()
    text = f"{method}\n\n{table}\n"
    print(text)
    with replacing(TIMINGS) as scratch:
        scratch.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
