"""The README repeats the landing page, whose stored outputs nbval checks."""

import io
import re

import nbformat
import pandas as pd
import pytest
from support import ROOT

README = (ROOT / "README.md").read_text(encoding="utf-8")
CELLS = nbformat.read(ROOT / "notebooks" / "findings.ipynb", as_version=4).cells


def stored(kind):
    return [
        output.data[kind]
        for cell in CELLS
        for output in cell.get("outputs", [])
        if kind in output.data
    ]


@pytest.mark.parametrize("line", [line for line in README.splitlines() if re.search(r"\d%", line)])
def test_every_percentage_is_in_a_sentence_of_the_landing_page(line):
    assert line in "\n".join(stored("text/markdown"))


def test_both_findings_are_the_landing_pages_headings():
    headings = re.findall(r"^## (.*)", "\n".join(cell.source for cell in CELLS), re.MULTILINE)
    assert re.findall(r"^\*\*(.*)\.\*\*$", README, re.MULTILINE) == headings[:2]


def test_the_figure_shows_the_landing_pages_values():
    """To renew it, copy figures/findings-savings.svg from a built book."""
    table = next(text for text in stored("text/plain") if text.startswith("Table savings"))
    table = re.sub(r"-(?=\d)", "−", table)
    values = pd.read_csv(io.StringIO(table), skiprows=2, header=None, sep=r"\s+", dtype=str)
    svg = (ROOT / "book" / "_static" / "findings.svg").read_text(encoding="utf-8")
    assert re.findall(r"<!-- (\S+)% -->", svg) == values.iloc[:, 2:].to_numpy().ravel().tolist()
