"""The built book, read in Chromium at phone width with outside requests blocked."""

import os
import re
import shutil
import socket
import subprocess
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from manual import BIN, follow
from playwright.sync_api import sync_playwright
from support import ROOT

from joulie_repro.publish import build

PHONE = {"width": 375, "height": 700}
WIDE_IMAGE = "data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg' width='720' height='9'/>"
FAULTS_ON_PAGE = r"""
async () => {
  await window.MathJax?.startup?.promise;
  await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
  const all = (selector) => [...document.querySelectorAll(selector)];
  const prose = document.body.cloneNode(true);
  prose.querySelectorAll("pre, code, script, style, .math, figure").forEach((e) => e.remove());
  const width = document.documentElement.clientWidth;
  const scrolls = (e) => e.matches("article *") && getComputedStyle(e).overflowX === "auto";
  const inScroller = ({ parentElement: up }) => up && (scrolls(up) || inScroller(up));
  const sticksOut = (e) => e.checkVisibility() && e.getBoundingClientRect().right > width + 1;
  const wrappedOptions = (code) => {
    const texts = document.createTreeWalker(code, NodeFilter.SHOW_TEXT), found = [];
    while (texts.nextNode()) {
      for (const { 0: option, index } of texts.currentNode.data.matchAll(/--[\w-]+/g)) {
        const range = new Range();
        range.setStart(texts.currentNode, index);
        range.setEnd(texts.currentNode, index + option.length);
        if (range.getClientRects().length > 1) found.push(option);
      }
    }
    return found;
  };
  const faults = {
    "broken image": all("img").filter((e) => !e.naturalWidth).map((e) => e.src),
    "unrendered maths": [
      ...all(".math").filter((e) => !e.querySelector("mjx-container")).map((e) => e.textContent),
      // MathJax shows an unknown command in red, and any other error in a box.
      ...all("mjx-merror, mjx-mtext[style*=red]").map((e) => e.closest(".math").textContent),
      ...(prose.textContent.match(/\$\$|\$[^$\s]*[\\^_][^$]*\$/g) ?? []),
    ],
    "unfolded code": all(".cell_input").filter(
      (e) => e.checkVisibility() && !e.closest(".tag_show-input")
    ).map((e) => e.innerText),
    // At this scale a figure's 10-point text is 8.5 pixels high.
    "shrunken figure": all(".result-figure img").filter(
      (e) => e.clientWidth < 0.64 * e.naturalWidth
    ).map((e) => e.src),
    "no download": all("html").filter(
      () => all(".cell").length && !all("a[download][href$='.ipynb']").length
    ).map(() => ""),
    "unmarked scrolling": all("article .scroller").filter(
      (e) => e.checkVisibility() && e.scrollWidth > e.clientWidth + 1
        && !e.previousElementSibling?.matches(".scroll-hint:not([hidden])")
    ).map((e) => e.textContent),
    "broken option": all("article code, article pre").flatMap(wrappedOptions),
    "overflow": [
      ...all("article :not(mjx-container *)").filter((e) => sticksOut(e) && !inScroller(e)),
      ...all("html").filter((e) => e.scrollWidth > width),
    ].map((e) => `${e.tagName} ${e.textContent}`),
  };
  return Object.entries(faults).flatMap(([k, found]) => found.map((f) => [k, f.slice(0, 200)]));
}
"""


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        (pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip)(
            "needs chromium on PATH"
        )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def faults_in(html, browser):
    """Every fault of every page in a folder, as (kind, page, detail)."""
    pages = {
        path: BeautifulSoup(path.read_bytes(), "html.parser")
        for path in sorted(html.rglob("*.html"))
        if "_static" not in path.relative_to(html).parts
    }
    assert pages
    anchors = {path: {tag["id"] for tag in soup.select("[id]")} for path, soup in pages.items()}
    return [
        (kind, path.name, detail)
        for path, soup in pages.items()
        for kind, detail in [*dead_links(path, soup, anchors), *faults_on_screen(path, browser)]
    ]


def dead_links(path, soup, anchors):
    for link in soup.select("a[href]"):
        url = urlsplit(link["href"])
        if not url.scheme and not url.netloc:
            target = (path.parent / unquote(url.path)).resolve() if url.path else path
            if not target.is_file():
                yield "dead link", link["href"]
            elif url.fragment and unquote(url.fragment) not in anchors.get(target, ()):
                yield "dead anchor", link["href"]


def faults_on_screen(path, browser):
    faults = []

    def block(route):
        faults.append(("outside request", route.request.url))
        route.abort()

    def note_missing(request):
        url = urlsplit(request.url)
        if url.scheme == "file" and not Path(url2pathname(url.path)).exists():
            faults.append(("missing file", request.url))

    def note_error(message):
        # A request that failed is noted already, with its address.
        if message.type == "error" and "Failed to load resource" not in message.text:
            faults.append(("console error", message.text))

    with browser.new_context(viewport=PHONE, offline=True) as context:
        context.route(lambda url: not url.startswith("file:"), block)
        page = context.new_page()
        page.on("requestfailed", note_missing)
        page.on("console", note_error)
        page.on("pageerror", lambda error: faults.append(("console error", error.message)))
        page.goto(path.as_uri())
        if b'http-equiv="Refresh"' in path.read_bytes():
            page.wait_for_url(lambda url: url != path.as_uri())
        faults += page.evaluate(FAULTS_ON_PAGE)
    return faults


def test_the_books_of_the_rerun_tutorial_and_the_readme_have_no_fault(browser, tmp_path):
    html = tmp_path / "_build" / "html"
    table, changes = html / "tables/h100-per-seed-energy.csv", html / "book/changes.html"
    follow("book/tutorials/rerun.md", tmp_path)
    assert faults_in(html, browser) == []
    assert list(pd.read_csv(table)["Seed"].unique()) == list(range(101, 111))
    assert "h100: per-seed-energy" in changes.read_text(encoding="utf-8")
    lower_cap = (tmp_path / "lower-cap/html/book/changes.html").read_text(encoding="utf-8")
    assert "policy.gpu_eco_cap" in lower_cap
    assert ">800<" in lower_cap
    assert "seeds 4–6" in (tmp_path / "h100-new.ipynb").read_text(encoding="utf-8")

    printed = follow("README.md", tmp_path)
    assert f"\n{html / 'index.html'}\n" in f"\n{printed}"
    assert list(pd.read_csv(table)["Seed"].unique()) == [1, 2, 3]
    assert " cells, 0 moved." in changes.read_text(encoding="utf-8")
    for notebook in (ROOT / "notebooks").glob("*.ipynb"):
        page = (html / "notebooks" / f"{notebook.stem}.html").read_text(encoding="utf-8")
        assert f'href="{notebook.name}" download' in page

    # Jupyter Book alone gives the same. It finds the notebooks' outputs, and need not run them.
    alone = tmp_path / "alone" / "_build"
    shutil.copytree(html.with_name(".joulie-repro"), alone / ".joulie-repro")
    command = [BIN / "jupyter-book", "build", ROOT, "-W", "-n", "--path-output", alone.parent]
    subprocess.run(command, cwd=tmp_path, check=True, stdout=subprocess.DEVNULL)
    assert pages_and_tables(alone / "html") == pages_and_tables(html)


def pages_and_tables(html):
    files = [*html.rglob("*.html"), *html.glob("tables/*"), *html.glob("figures/*")]
    return {file.relative_to(html): file.read_bytes() for file in files}


def test_search_finds_numbers_and_definitions_and_no_code(browser, source):
    guide = source / "book" / "guide.md"
    guide.write_text(guide.read_text() + "\nIt ran 442 jobs, and saved 8.2%.\n")
    html = build("out", source=source).parent

    def serve(route):
        route.fulfill(path=html / urlsplit(route.request.url).path.lstrip("/"))

    with browser.new_context(offline=True) as context:
        context.route("**/*", serve)  # a browser quotes no page that it reads from a file
        page = context.new_page()

        def search(query):
            page.goto(f"http://localhost/search.html?q={query}")
            page.locator(".search-summary", has_text=re.compile("finished|did not")).wait_for()
            return page.locator("ul.search li > a").all_inner_texts()

        assert search("8.2") == search("442") == ["Guide"]
        assert search("1,234.57") == ["Findings"]
        assert search("subplots") == search("2.8") == []
        assert search("energy") == ["Findings"]
        quoted = page.locator("ul.search .context").inner_text()
        assert "Energy is" in quoted
        assert "seeds =" not in quoted
        assert search("eco")[0] == "Glossary"


def test_awkward_content_has_no_fault_and_bad_maths_has(browser, source):
    (source / "book" / "guide.md").write_text("# Guide\n\n## First steps\n\n$\\nosuch x$ $x^1^2$")
    faults = faults_in(build("out", source=source).parent, browser)
    assert [fault[:2] for fault in faults] == [("unrendered maths", "guide.html")] * 2


@pytest.mark.parametrize(
    ("markup", "kind"),
    [
        ('<img src="page.html">', "broken image"),
        ('<script src="absent.js"></script>', "missing file"),
        ('<a href="absent.html">x</a>', "dead link"),
        ('<a href="page.html#absent">x</a>', "dead anchor"),
        (r'<span class="math">\(x\)</span>', "unrendered maths"),
        ("<p>$x^2$</p>", "unrendered maths"),
        ('<details open><div class="cell_input">x = 1</div></details>', "unfolded code"),
        ("<script>console.error('x')</script>", "console error"),
        ("<script>absent()</script>", "console error"),
        (f'<p class="result-figure"><img src="{WIDE_IMAGE}" width="300">', "shrunken figure"),
        ('<div class="cell"></div>', "no download"),
        ('<article style="width: 3em"><code>--eco-shares</code></article>', "broken option"),
        (
            '<article><div class="scroller" style="overflow-x: auto"><p style="width: 500px">x',
            "unmarked scrolling",
        ),
        ('<p style="width: 500px">wide</p>', "overflow"),
        (
            '<article style="overflow: hidden"><p style="width: 500px">cut</p></article>',
            "overflow",
        ),
    ],
)
def test_each_check_can_fail(browser, tmp_path, markup, kind):
    (tmp_path / "page.html").write_text(f"<!doctype html><body>{markup}</body>")
    assert {fault[0] for fault in faults_in(tmp_path, browser)} == {kind}


def test_an_outside_request_is_a_fault(browser, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/script.js"
        (tmp_path / "page.html").write_text(f'<!doctype html><script src="{url}"></script>')
        assert faults_in(tmp_path, browser) == [("outside request", "page.html", url)]
