"""The README and the book's guides do what they say. `test_browser.py` follows two more pages."""

import re

import pandas as pd
import pytest
from manual import blocks, follow
from support import ROOT

from joulie_repro import simulate
from joulie_repro.workload.logs import SACCT_COMMAND

FOLLOWED = {
    "README.md",
    "book/tutorials/read.md",
    "book/tutorials/rerun.md",
    "book/tutorials/ci.md",
    "book/tutorials/own-cluster.md",
    "book/guide/scale-out.md",
    "book/reference/job-files.md",
    "book/reference/results.md",
}


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def test_every_page_with_an_example_is_followed():
    pages = [path.relative_to(ROOT).as_posix() for path in (ROOT / "book").rglob("*.md")]
    assert {page for page in ["README.md", *pages] if blocks(page)} == FOLLOWED


def test_a_referee_checks_a_number(tmp_path):
    printed = follow("book/tutorials/read.md", tmp_path)
    assert "Passed." in printed
    assert "h100 under documented" in printed


def test_the_notebooks_are_checked_and_refreshed(tmp_path):
    assert " passed" in follow("book/tutorials/ci.md", tmp_path)
    errata = "notebooks/errata.ipynb"
    assert (tmp_path / errata).read_bytes() == (ROOT / errata).read_bytes()


def test_an_operator_goes_from_sacct_to_an_answer(tmp_path):
    readings = "".join(f"{3600 * hour},{4200 + 30 * hour}\n" for hour in range(20))
    (tmp_path / "power.csv").write_text(f"time_s,power_w\n{readings}")
    printed = follow("book/tutorials/own-cluster.md", tmp_path)
    assert '[cpus."xeon"]' in printed
    assert "used 60 of 60 rows" in printed
    assert len(re.findall("Recommendation: ", printed)) == 2
    assert len(pd.read_csv(tmp_path / "bill.csv")) == 60
    assert (tmp_path / "_what-if" / "html" / "figures" / "what-if-pareto.png").exists()


def test_work_is_scaled_out(tmp_path):
    pytest.importorskip("distributed")
    assert "srun dask worker tcp://127.0.0.1" in follow("book/guide/scale-out.md", tmp_path)
    assert len(pd.read_csv(tmp_path / "runs.csv")) == 600


@pytest.mark.parametrize("page", ["book/tutorials/own-cluster.md", "book/reference/job-files.md"])
def test_the_sacct_command_is_the_one_that_errors_suggest(page):
    assert blocks(page)[0][1].startswith(SACCT_COMMAND)


def test_every_result_column_is_described():
    site = "site.price_per_kwh=1,site.co2_kg_per_kwh=1,workload.jobs=5"
    rows = re.findall(r"^\| (`.*?) \|", text_of("book/reference/results.md"), re.MULTILINE)
    assert set(re.findall(r"`(\w+)`", " ".join(rows))) == set(simulate("h100", settings=site))


def test_the_examples_of_compare_run(tmp_path):
    assert "mild cap" in follow("book/reference/results.md", tmp_path)
