import hashlib
import json
import shutil
from contextlib import chdir
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from joulie_repro.errors import InputError
from joulie_repro.publish import BuildError, build, copy_sources, read_answer
from joulie_repro.publish.sources import PACKAGE

PARAMETERS = {"seeds": "4-13", "cap": "0.7", "jobs": "007"}


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


def article(path):
    return BeautifulSoup(path.read_bytes(), "html.parser").article


@pytest.fixture(scope="module")
def built(tmp_path_factory, write_book):
    """A folder with a book's sources, a job log, and the book in `out`."""
    folder = tmp_path_factory.mktemp("a {book}")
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
    assert [link["href"] for link in article(html / "book/guide.html").select("p a")] == [
        "../notebooks/findings.html#findings-table-runs-b",
        "../notebooks/findings.html#findings-figure-line",
    ]
    assert page.select_one("#findings-figure-line img")["src"] == "../figures/findings/line.png"
    assert page.select_one("#findings-table-runs-b td").text == "<b>$x$</b> ```"
    csv = (html / "notebooks" / page.select_one("#findings-table-runs-b a")["href"]).read_bytes()
    assert b",1234.5678," in csv
    manifest = json.loads((html / "manifest.json").read_bytes())
    findings = manifest["notebooks"]["findings"]
    assert findings["parameters"] == {"seeds": "4-13", "cap": 0.7, "settings": "a=1"}
    digest = hashlib.sha256(csv).hexdigest()
    assert findings["table_sha256"] == {"tables/findings/runs_B.csv": digest}
    assert {"python", "numpy", "joulie-repro"} <= manifest["versions"].keys()


def test_a_rebuild_runs_only_what_changed(again):
    Path("007").write_text("nine jobs")
    findings = Path("source/notebooks/findings.ipynb")
    findings.write_text(findings.read_text().replace("Energy is", "Work is"))
    book = build("out", PARAMETERS, source="source")
    assert Path("ran.txt").read_text() == "what-if\n"
    assert read_answer(book, "what-if") == "007 holds nine jobs"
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
        ({"only": "what-if", "parameters": {"seeds": "4"}}, "unknown parameter 'seeds'"),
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
    paragraph = article(book.parent / "notebooks/what-if.html").p
    assert paragraph.text == "The guide, findings, findings, runs, below, (1)."
    assert [link["href"] for link in paragraph("a")] == ["#what-if-table-own", "#equation-power"]
    assert Path("ran.txt").read_text() == "what-if\n"
    assert read_answer(book, "what-if") == "No jobs."


def test_sources_are_copied_out_but_never_over_a_file(source):
    assert contents(copy_sources("mine", source=source)) == contents(source)
    Path("mine/_config.yml").unlink()
    with pytest.raises(InputError, match="already exists"):
        copy_sources("mine", source=source)
    assert not Path("mine/_config.yml").exists()
