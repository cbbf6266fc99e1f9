import hashlib
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import chdir
from pathlib import Path

import nbformat
import psutil
import pytest
from bs4 import BeautifulSoup
from nbclient import NotebookClient

from joulie_repro.errors import InputError
from joulie_repro.publish import BuildError, build, copy_sources
from joulie_repro.publish.refresh import refresh
from joulie_repro.publish.sources import PACKAGE

PARAMETERS = {"seeds": "4-13", "cap": "0.7", "jobs": "007"}


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != ".buildinfo")
    return {path.relative_to(folder): path.read_bytes() for path in files}


def article(path):
    return BeautifulSoup(path.read_bytes(), "html.parser").article


@pytest.fixture(scope="module")
def built(tmp_path_factory, write_book):
    """A folder with a book's sources, a job log, and the book in `out`."""
    folder = tmp_path_factory.mktemp("a {book} run[1]")
    with chdir(folder):
        before = contents(write_book(Path("source")))
        Path("007").write_text("ten jobs")
        assert build("out", PARAMETERS, source="source") == folder / "out" / "html" / "index.html"
        assert contents(Path("source")) == before
    return folder


@pytest.fixture
def again(built, tmp_path, monkeypatch):
    """Work in a copy of that folder."""
    monkeypatch.chdir(shutil.copytree(built, tmp_path / "copy"))
    Path("ran.txt").write_text("")


def test_computed_prose_is_full_markdown(built):
    page = article(built / "out/html/notebooks/findings.html")
    section = page.select_one("section#computed-heading")
    assert section.p.text == "Seeds '4-13', cap 0.7; guide."
    assert section.p.a["href"] == "../book/guide.html"
    assert section.select_one("td .math").text == r"\(x^2\)"
    assert "notebooks/findings.html" in (built / "out/html/index.html").read_text()


def test_code_is_folded_with_its_parameters_and_no_path_shows(built):
    page = article(built / "out/html/notebooks/findings.html")
    (code,) = page.select("details:not([open]) .cell_input")
    assert page.select(".cell_input") == [code]
    assert "cap = 0.7" in code.text
    assert "Computed heading" not in code.text
    for content in contents(built / "out/html").values():
        assert str(built).encode() not in content
        assert str(PACKAGE.parents[1]).encode() + b"/" not in content


def test_results_have_anchors_files_and_digests(built):
    html = built / "out/html"
    page = article(html / "notebooks/findings.html")
    links = article(html / "book/guide.html").select("p a")
    assert [link.text for link in links] == ["the runs", "the plot", "Table 1", "Figure 1"]
    assert [link["href"] for link in links] == 2 * [
        "../notebooks/findings.html#findings-table-runs-b",
        "../notebooks/findings.html#findings-figure-line",
    ]
    assert page.select_one("#findings-table-runs-b .caption-number").text == "Table 1 "
    assert [link["href"] for link in page.select("a[download]")] == [
        "findings.ipynb",
        *(f"../tables/findings-runs_B.{form}" for form in ("csv", "tex")),
        *(f"../figures/findings-line.{form}" for form in ("svg", "pdf", "png")),
    ]
    assert page.select_one("#findings-figure-line img")["src"] == "../figures/findings-line.svg"
    assert page.select_one("#findings-table-runs-b td").text == "<b>$x$</b> ```"
    csv = (html / "tables/findings-runs_B.csv").read_bytes()
    assert b",1234.5678," in csv
    manifest = json.loads((html / "manifest.json").read_bytes())
    findings = manifest["notebooks"]["findings"]
    assert findings["parameters"] == {"seeds": "4-13", "cap": 0.7, "settings": "a=1"}
    digest = hashlib.sha256(csv).hexdigest()
    assert findings["table_sha256"] == {"tables/findings-runs_B.csv": digest}
    assert {"python", "numpy", "joulie-repro"} <= manifest["versions"].keys()


def test_a_downloaded_notebook_shows_its_figure_untrusted_and_runs(again):
    path = shutil.copy("out/html/notebooks/findings.ipynb", "downloaded.ipynb")
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    assert notebook.cells[0].source.endswith("on an eco node.")

    def shown():
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
        return [output.data for output in outputs if "data" in output]

    stored = shown()
    # JupyterLab would prefer the HTML, and strip the image from it.
    (image,) = (data for data in stored if "image/png" in data)
    assert "text/html" not in image
    NotebookClient(notebook).execute()
    assert shown() == stored


def test_jupyter_book_alone_builds_the_same_book_and_either_can_follow_the_other(source):
    command = [Path(sys.executable).with_name("jupyter-book"), "build", ".", "-W", "-n"]
    clone = source.rename("clone[1]").resolve()
    subprocess.run(["git", "init", "-q"], cwd=clone, check=True)
    identity = ["-c", "user.name=A", "-c", "user.email=a@example.org"]
    subprocess.run(["git", *identity, "commit", "-qm", "A", "--allow-empty"], cwd=clone, check=True)
    html = clone / "_build/html"
    html.mkdir(parents=True)
    (html / "mine.txt").write_text("mine")
    (clone / "README.md").write_text("Not a page of the book.")
    subprocess.run(command, cwd=clone, check=True, stdout=subprocess.DEVNULL)
    alone = contents(html)
    assert Path("figures/findings-line.svg") in alone
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=clone, text=True).strip()
    assert json.loads(alone[Path("manifest.json")])["commit"] == head

    shutil.rmtree(clone / "_build/.joulie-repro")
    build(clone / "_build", source=clone)
    assert contents(html) == alone


def test_a_rerun_is_compared_with_the_stored_outputs(source, write_notebook):
    code = """import pandas as pd
from joulie_repro.report.page import show_table
claims = {"Claim": ["Caps pay", "Sleep pays"], "Saved": [cap, 9.0], "Verdict": [cap > 1, True]}
show_table("claims", pd.DataFrame(claims), "Two claims.")"""
    cells = [("markdown", "# Claims"), ("parameters", "cap = 2.0"), ("", code)]
    refresh([write_notebook(source / "notebooks/mine.ipynb", cells)])
    with (source / "_toc.yml").open("a") as toc:
        toc.write("  - file: notebooks/mine\n")
    html = build("out", {"cap": "0.5"}, source=source, only="mine").parent
    page = article(html / "book/changes.html")
    assert "cap = 0.5 in mine" in page.text
    assert "1 of the 2 verdicts changed." in page.text
    assert [cell.text for cell in page.select("#verdicts td")] == ["Caps pay", "yes", "no"]
    assert [cell.text for cell in page.select("details.moved td")][:4] == [
        "Caps pay",
        "Saved",
        "2.00",
        "0.50",
    ]
    assert page.details.a["href"] == "../notebooks/mine.html#mine-table-claims"


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_nothing_outlives_a_build_that_is_killed(source, write_notebook, tmp_path, ending):
    code = """import loky, time
loky.get_reusable_executor(1).submit(time.sleep, 600)
open("started", "w").close()
time.sleep(600)"""
    write_notebook(source / "notebooks/what-if.ipynb", [("", code)])
    (temporary := tmp_path / "tmp").mkdir()
    command = [
        sys.executable,
        "-m",
        "joulie_repro",
        "build",
        "--source",
        source,
        "--only",
        "what-if",
    ]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(temporary)}) as process:
        while not Path("started").exists():
            assert process.poll() is None
            time.sleep(0.02)
        family = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(ending)
    _, left = psutil.wait_procs(family, timeout=5)
    assert len(family) >= 2
    assert [each for each in left if each.status() != psutil.STATUS_ZOMBIE] == []
    assert [*temporary.iterdir(), *Path("_build/.joulie-repro").iterdir()] == []


@pytest.mark.skipif(os.geteuid() == 0, reason="root can write anywhere")
@pytest.mark.parametrize("folder", [".", "out/.joulie-repro", "out/html"])
def test_a_read_only_folder_is_refused_before_any_work(again, folder):
    Path(folder).chmod(0o555)
    with pytest.raises(InputError, match="Permission denied; name another folder"):
        build("new" if folder == "." else "out", source="source")
    assert Path("ran.txt").read_text() == ""


def test_a_rebuild_runs_only_what_changed(again):
    Path("007").write_text("nine jobs")
    findings = Path("source/notebooks/findings.ipynb")
    findings.write_text(findings.read_text().replace("Energy is", "Work is"))
    book = build("out", PARAMETERS, source="source")
    assert Path("ran.txt").read_text() == "what-if\n"
    assert "007 holds nine jobs" in article(book.parent / "notebooks/what-if.html").text
    assert "Work is" in article(book.parent / "notebooks/findings.html").text


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("say(", "shout(", r"what-if.ipynb, cell 4 .* NameError"),
        ("guide.md", "absent.md", r"\nnotebooks/what-if.ipynb, cell 1: WARNING: .*absent"),
        ("with open", r"show_table('OWN', pd.DataFrame([1]), '')\nwith open", "a second time"),
    ],
)
def test_a_failed_build_leaves_the_last_book_whole(again, old, new, message):
    before = contents(Path("out/html"))
    notebook = Path("source/notebooks/what-if.ipynb")
    notebook.write_text(notebook.read_text().replace(old, new))
    with pytest.raises(BuildError, match=message):
        build("out", PARAMETERS, source="source")
    assert contents(Path("out/html")) == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"parameters": {"seedz": "4"}}, "unknown parameter 'seedz'; did you mean 'seeds'"),
        (
            {"out": "new", "only": "what-if", "parameters": {"seeds": "4"}},
            "unknown parameter 'seeds'",
        ),
        ({"only": "whatif"}, "did you mean 'what-if'"),
        ({"only": "what-if"}, "holds the whole book"),
        ({"out": "007"}, "007 is in the way"),
        ({"source": "out"}, "has no _config.yml"),
    ],
)
def test_bad_input_is_refused_before_any_work(again, options, message):
    with pytest.raises(InputError, match=message):
        build(**{"out": "out", "source": "source"} | options)
    assert Path("ran.txt").read_text() == ""


def test_one_page_keeps_its_own_links_and_drops_the_rest(source):
    book = build("out", source=source, only="what-if")
    paragraph = article(book.parent / "notebooks/what-if.html").select_one("p:not(.download)")
    assert paragraph.text == "The guide, findings, findings, runs, below, (1)."
    assert [link["href"] for link in paragraph("a")] == ["#what-if-table-own", "#equation-power"]
    assert Path("ran.txt").read_text() == "what-if\n"
    assert paragraph.parent.select_one(".tag_show-input > .cell_input").text.strip() == 'jobs = ""'


def test_sources_are_copied_out_but_never_over_a_file(source):
    assert contents(copy_sources("mine", source=source)) == contents(source)
    Path("mine/_config.yml").unlink()
    with pytest.raises(InputError, match="already exists"):
        copy_sources("mine", source=source)
    assert not Path("mine/_config.yml").exists()
