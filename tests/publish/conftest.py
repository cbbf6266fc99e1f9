"""A book of two notebooks and a page of prose, with the real settings and style."""

import shutil

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from support import ROOT

CONTENTS = """
format: jb-book
root: notebooks/findings
chapters:
  - file: notebooks/what-if
  - file: book/guide
  - file: book/changes
  - file: book/glossary
"""
GUIDE = """# Guide

## First steps

See [the runs](#findings-table-runs_B), [the plot](#findings-figure-line) and notes.md.
They are {numref}`findings-table-runs_B` and {numref}`findings-figure-line`.
"""
GLOSSARY = "# Glossary\n\n```{glossary}\neco node\n  A capped node.\n```"
FINDINGS = [
    ("markdown", "# Findings\n\nEnergy is $E = P t$ on an {term}`eco node`."),
    ("parameters", 'seeds = "1-3"\ncap = None\nsettings = "a=1"'),
    (
        "",
        """import warnings
from pathlib import Path
import pandas as pd
from matplotlib.figure import Figure
from joulie_repro.report.page import *
check_parameters(globals())
warnings.warn(f"a warning from {pd.__file__}")
with open("ran.txt", "a") as log:
    print("findings", file=log)""",
    ),
    (
        "",
        """wide = {f"a long heading {n}": [1234.5678, None] for n in range(12)}
show_table("runs_B", pd.DataFrame({"name": ["<b>$x$</b> ```", "=1"]} | wide), "Runs for $5 or $6.")
figure = Figure(figsize=(5, 3))
figure.subplots().plot([0, 1])
show_figure("line", figure, "A line.")""",
    ),
    (
        "remove-input",
        r"""say(f"## Computed heading\n\nSeeds {seeds!r}, cap {cap!r}; [guide](../book/guide.md).")
say("| key | value |\n|---|---|\n| $x^2$ | 1 |\n\n$$\n" + " + ".join("x" * 40) + "\n$$")
say('<a href="../manifest.json">manifest</a>')""",
    ),
]
WHAT_IF = [
    (
        "markdown",
        "# What if\n\n[The guide](../book/guide.md#first-steps), [](findings.ipynb), "
        "{doc}`findings`, [runs](#findings-table-runs_B), [below](#what-if-table-own), "
        "{eq}`power`.\n\n$$\nP = 1\n$$ (power)",
    ),
    ("parameters show-input", 'jobs = ""'),
    (
        "",
        """from pathlib import Path
import pandas as pd
from joulie_repro.report.page import literal, say, show_table
show_table("own", pd.DataFrame({"x": [1]}), "One.")
with open("ran.txt", "a") as log:
    print("what-if", file=log)""",
    ),
    ("answer", 'say(f"{literal(jobs)} holds {Path(jobs).read_text()}" if jobs else "No jobs.")'),
]


def _write_notebook(path, cells):
    nodes = [
        new_markdown_cell(text)
        if kind == "markdown"
        else new_code_cell(text, metadata={"tags": kind.split()})
        for kind, text in cells
    ]
    nbformat.write(new_notebook(cells=nodes), path)
    return path


def _write_book(source):
    shutil.copytree(ROOT / "book" / "_static", source / "book" / "_static")
    shutil.copy(ROOT / "_config.yml", source)
    shutil.copy(ROOT / "book" / "references.bib", source / "book")
    changes = (ROOT / "book" / "changes.md").read_text().replace("tutorials/rerun.md", "guide.md")
    (source / "book" / "changes.md").write_text(changes)
    (source / "_toc.yml").write_text(CONTENTS)
    (source / "book" / "guide.md").write_text(GUIDE)
    (source / "book" / "glossary.md").write_text(GLOSSARY)
    (source / "notebooks").mkdir()
    shutil.copy(ROOT / "notebooks" / "conftest.py", source / "notebooks")
    _write_notebook(source / "notebooks" / "findings.ipynb", FINDINGS)
    _write_notebook(source / "notebooks" / "what-if.ipynb", WHAT_IF)
    return source


@pytest.fixture(scope="session")
def write_notebook():
    """Writes a notebook from pairs of tags (or "markdown") and text."""
    return _write_notebook


@pytest.fixture(scope="session")
def write_book():
    return _write_book


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return _write_book(tmp_path / "source")
