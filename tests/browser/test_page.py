"""The page in Chromium, at phone width, with outside requests blocked.

Starting Python in the browser takes seconds, so most tests share one page on which it has started.
"""

# ruff: noqa: F811, since each test names the imported fixture

import io
import os
import shlex
import shutil
import subprocess
import threading
from contextlib import contextmanager
from unittest.mock import patch

import pandas as pd
import pytest
from playwright.sync_api import expect
from publish.test_browser import FAULTS_ON_PAGE, PHONE, browser  # noqa: F401
from support import COMMAND, DATA, ROOT

from joulie_repro import BuildError, build, simulate
from joulie_repro.browser import extension
from joulie_repro.browser.server import BookServer

PAGE = f"{extension.PAGE}.html"
LINKED = ["notebooks/savings", "notebooks/real-hardware"]
PATIENCE_MS = 300_000
MARKUP = "<img src=x onerror=alert(1)>$x^2$"


def build_page(folder, pages=(extension.PAGE,), link="scenario=h100&seeds=4-6"):
    """A book of a link to the page, the page, and what that links to."""
    source = folder / "source"
    shutil.copytree(ROOT / "book", source / "book")
    shutil.copy(ROOT / "_config.yml", source)
    (source / "notebooks").mkdir()
    (source / "start.md").write_text(f"# Start\n\n{{rerun}}`Try it <{link}>`")
    for chapter in LINKED:
        (source / f"{chapter}.md").write_text("# A chapter")
    chapters = "".join(f"- file: {page}\n" for page in ["book/reference/glossary", *LINKED, *pages])
    (source / "_toc.yml").write_text(f"format: jb-book\nroot: start\nchapters:\n{chapters}")
    with patch.dict(extension.PRESETS["A busy cluster with measured GPUs"], seeds="1"):  # quicker
        return build(folder / "out", source=source).parent


@pytest.fixture(scope="module")
def html(tmp_path_factory):
    html = build_page(tmp_path_factory.mktemp("book"))
    if not (html / "_static/rerun/pyodide.mjs").exists():
        (pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip)(
            "needs npm and a network"
        )
    return html


@pytest.fixture(scope="module")
def site(html):
    with BookServer(html, port=0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.url
        server.shutdown()


@contextmanager
def reading(browser, site):
    """A page that may ask only the site, and throw no error. `requested` lists its requests."""
    faults = []

    def block(route):
        faults.append(route.request.url)
        route.abort()

    with browser.new_context(viewport=PHONE) as context:
        context.route(lambda url: not url.startswith(site), block)
        page = context.new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.requested = []
        context.on("request", lambda request: page.requested.append(request.url))
        page.on("pageerror", lambda error: faults.append(error.message))
        yield page
    assert faults == []


@pytest.fixture(scope="module")
def page(browser, site):
    with reading(browser, site) as page:
        page.goto(site + PAGE)
        yield page


def status(page):
    """What the page says once it has finished."""
    page.wait_for_selector("#rerun:not([data-state=running])")
    return page.get_by_role("status").inner_text()


def visit(page, query):
    """Go to other settings as the Back button does, which keeps Python running."""
    script = (
        "(query) => { history.pushState(null, '', query); dispatchEvent(new Event('popstate')) }"
    )
    page.evaluate(script, f"?{query}")
    return status(page)


def downloaded(page):
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    return pd.read_csv(io.BytesIO(download.value.path().read_bytes()))


def assert_same_runs(ours, expected, rtol=1e-9):
    columns = expected.columns.intersection(ours.columns)
    assert {"baseline", "seed", "energy_kwh", "wall_s"} <= set(columns)
    pd.testing.assert_frame_equal(
        ours[columns], expected[columns], check_dtype=False, rtol=rtol, atol=1e-9
    )


def test_by_keyboard_new_seeds_without_an_artefact_give_the_commands_energies(page, tmp_path):
    page.get_by_role("button", name="As published").press("Enter")
    for keys in ["Tab"] * 4 + list("7-9") + ["Tab"] * 3 + ["Space"]:
        page.keyboard.press(keys)
    assert "Press Run" in status(page)
    for keys in ["Tab", "Tab", "Tab", "Tab", "ArrowLeft"] + ["Tab"] * 6 + ["Enter"]:
        page.keyboard.press(keys)
    assert "on seeds 7–9" in status(page)
    assert page.url.endswith("?scenario=h100&seeds=7-9&gpu_eco_cap=0.64&off=stale_load")

    command = page.locator("#rerun-command").text_content()
    assert "--set as_run.stale_load=none" in command
    subprocess.run([*COMMAND, *shlex.split(command)[1:]], cwd=tmp_path, check=True)
    assert_same_runs(downloaded(page), pd.read_csv(tmp_path / "rerun.csv"))
    assert page.locator("#rerun-saved title").count() == 6
    assert page.evaluate(FAULTS_ON_PAGE) == []

    page.go_back()
    assert "on seeds 1–3" in status(page)
    expect(page.get_by_label("stale_load")).to_be_checked()


def test_the_check_runs_match(page):
    checks = pd.read_csv(DATA / "check_runs.csv").sort_values(["baseline", "seed"])
    for (scenario, model), expected in checks.groupby(["scenario", "model"]):
        # Written in this way the seeds match no preset, whose result would come from the build.
        assert "on seeds 1–3" in visit(page, f"scenario={scenario}&model={model}&seeds=1,2,3")
        assert_same_runs(downloaded(page), expected.reset_index(drop=True), rtol=1e-6)


@pytest.mark.parametrize(
    ("scenario", "seeds", "baselines"),
    [("h100", "1-100", "A,B,C"), ("busy", str(2**63 - 1), "A,C,E+D")],
)
def test_many_seeds_and_long_queues_match(page, scenario, seeds, baselines):
    visit(page, f"scenario={scenario}&seeds={seeds}&baselines={baselines}")
    expected = simulate(scenario, seeds=seeds, baselines=baselines, workers=1)
    assert_same_runs(downloaded(page), expected)
    assert page.evaluate(FAULTS_ON_PAGE) == []


def test_bad_settings_get_the_engines_message_as_text(page):
    for key in ("scenario", "seeds", "model", "gpu_eco_cap", "baselines", "off"):
        assert MARKUP in visit(page, f"{key}={MARKUP}")
    assert "unknown setting '__proto__'" in visit(page, "__proto__=1")
    for seeds, message in {
        MARKUP: f"cannot read the seeds '{MARKUP}'",
        "1-99999999": "limit",
    }.items():
        page.get_by_label("Seeds", exact=True).fill(seeds)
        page.keyboard.press("Enter")
        assert message in status(page)
        expect(page.locator("#rerun-result")).to_be_hidden()
    assert page.locator("#rerun img").count() == 0


def test_a_long_run_shows_progress_and_can_be_cancelled(page):
    page.get_by_role("button", name="As published").click()
    page.get_by_label("Seeds", exact=True).fill("1-1000")
    page.keyboard.press("Enter")
    page.get_by_text("3 of 1000").wait_for()
    with page.workers[0].expect_event("close"):
        page.get_by_role("button", name="Cancel").press("Enter")
    assert status(page) == "Cancelled."
    expect(page.get_by_role("button", name="Run", exact=True)).to_be_focused()
    with page.expect_worker():
        page.keyboard.press("Enter")
    page.get_by_role("button", name="Cancel").click()


def test_nothing_heavy_loads_before_a_run_and_other_pages_load_nothing(browser, site):
    with reading(browser, site) as page:
        page.goto(f"{site}start.html")
        assert not [url for url in page.requested if "/rerun/" in url]
        link = page.get_by_role("link", name="Try it")
        assert link.get_attribute("href") == f"{PAGE}?scenario=h100&seeds=4-6"
        page.goto(site + PAGE)
        for title in extension.PRESETS:
            page.get_by_role("button", name=title).click()
            assert "saves" in status(page)
        ours = [url.partition("?")[0] for url in page.requested if "/rerun/" in url]
        assert {url.rpartition(".")[2] for url in ours} == {"css", "js"}
        assert page.workers == []


def test_a_download_that_fails_is_reported(browser, site):
    with reading(browser, site) as page:
        page.context.route("**/*.wasm", lambda route: route.fulfill(status=404))
        page.goto(f"{site}{PAGE}?seeds=4")
        assert "the book has no file pyodide.asm.wasm" in status(page)


def assert_only_presets_show(browser, html, reason):
    with reading(browser, html.as_uri()) as page:
        page.goto(f"{(html / PAGE).as_uri()}?seeds=4")
        assert "Only the presets" in status(page)
        notice = page.locator(".rerun-notice:visible").inner_text()
        assert reason in notice
        assert "joulie-repro serve" in notice
        page.get_by_role("button", name="Without the two").click()
        assert "saves" in status(page)
        assert page.locator(".rerun-chart > svg").count() == 3
        assert page.evaluate(FAULTS_ON_PAGE) == []


def test_from_a_file_the_presets_show(browser, html):
    assert_only_presets_show(browser, html, "opened from a file")


def test_without_npm_the_book_builds_and_the_presets_show(browser, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    assert_only_presets_show(browser, build_page(tmp_path), "npm was not installed")


def test_a_link_with_bad_settings_fails_the_build(tmp_path):
    with pytest.raises(BuildError, match=r"start\.md:3.*did you mean 'stale_load'"):
        build_page(tmp_path, pages=[], link="off=stale_laod")
