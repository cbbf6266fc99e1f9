"""The table of claims says what its commands print."""

import shlex
import subprocess

import nbformat
import pandas as pd
import pytest
from support import COMMAND, ROOT

from joulie_repro.report.changes import _tables

NOTEBOOK = nbformat.read(ROOT / "notebooks" / "claims.ipynb", as_version=4)
OUTPUTS = [output for cell in NOTEBOOK.cells for output in cell.get("outputs", [])]
CLAIMS = pd.DataFrame(_tables(OUTPUTS)["claims"])


def run(*arguments):
    return subprocess.run([*COMMAND, *arguments], capture_output=True, encoding="utf-8")


@pytest.mark.parametrize("command", CLAIMS["Command"].unique())
def test_a_command_prints_its_claims_as_the_table_expects(command, tmp_path):
    program, *arguments = shlex.split(command)
    result = run(*arguments, "--out", tmp_path / "rows.csv")
    assert (program, result.returncode, result.stderr) == ("joulie-repro", 0, "")
    claims = CLAIMS[CLAIMS["Command"] == command]
    expected = claims["Claim"] + "\n  " + claims["Verdict"] + ". " + claims["Expected output"]
    assert [text for text in expected if text not in result.stdout] == []
    assert len(pd.read_csv(tmp_path / "rows.csv")) == (len(claims) if "errata" in command else 27)


def test_a_miss_exits_1():
    result = run("verify", "--repeats", "20", "--set", "as_run.idle_discount=0")
    assert result.returncode == 1
    assert "h100: B saves 8.2% of the energy, and C saves 10.6%.\n  Does not" in result.stdout
    assert result.stdout.splitlines()[-1].startswith("FAILED")


def test_too_few_repeats_are_refused():
    result = run("verify", "--repeats", "5")
    assert (result.returncode, result.stdout) == (2, "")
    assert "give 20 or more" in result.stderr
