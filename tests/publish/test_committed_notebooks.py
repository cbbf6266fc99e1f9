"""The notebooks in the repository: nbval has something to compare, and notices a small change."""

import ast
import os
import re
import shutil
import subprocess
import sys

import nbformat
import pytest
from support import ROOT

from joulie_repro.publish.refresh import COMPARED
from joulie_repro.publish.sources import PACKAGE, listed_notebooks

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
H100 = ROOT / "notebooks" / "h100.ipynb"


def cells_without_outputs(notebook):
    """Code cells that were never run, or that hold fewer outputs than they surely display."""

    def displays(cell):
        calls = (line.value for line in ast.parse(cell.source).body if isinstance(line, ast.Expr))
        return sum(bool(re.match(r"(\w+\.)?(say|show_\w+)\(", ast.unparse(call))) for call in calls)

    return [
        number
        for number, cell in enumerate(notebook.cells, start=1)
        if cell.cell_type == "code"
        and (cell.execution_count is None or len(cell.outputs) < displays(cell))
    ]


def test_every_notebook_is_in_the_book():
    assert H100 in NOTEBOOKS
    assert sorted(listed_notebooks(ROOT).values()) == NOTEBOOKS


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_holds_its_reference_outputs_and_no_more(path):
    notebook = nbformat.read(path, as_version=4)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    kinds = {kind for output in outputs for kind in output.get("data", {})}
    assert outputs or all(cell.cell_type != "code" for cell in notebook.cells), "run make refresh"
    assert cells_without_outputs(notebook) == [], "run make refresh"
    assert kinds <= set(COMPARED), "run make refresh"
    assert set(notebook.metadata) == {"kernelspec", "language_info"}, "run make refresh"


def test_a_lost_output_is_noticed():
    notebook = nbformat.read(H100, as_version=4)
    index, cell = next(
        (index, cell)
        for index, cell in enumerate(notebook.cells)
        if cell.cell_type == "code" and re.search(r"^(\w+\.)?show_", cell.source, re.MULTILINE)
    )
    cell.outputs = []
    assert cells_without_outputs(notebook) == [index + 1]


def test_one_percent_more_idle_power_fails_nbval(tmp_path):
    # The change is to a copy of the package, so that only the numbers can give it away.
    hardware = shutil.copytree(PACKAGE, tmp_path / "joulie_repro") / "data" / "hardware.toml"
    before, after = hardware.read_text(encoding="utf-8").split("as_run_idle_w = 60\n")
    hardware.write_text(f"{before}as_run_idle_w = 60.6\n{after}", encoding="utf-8")
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "--nbval", "--exitfirst", "-p", "no:cacheprovider", H100],
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1, result.stdout
    assert "Cell outputs differ" in result.stdout


def test_plain_papermill_refuses_a_misspelt_parameter(tmp_path):
    result = subprocess.run(
        [sys.executable, "-m", "papermill", H100, tmp_path / "out.ipynb", "-p", "seedz", "4"],
        capture_output=True,
        text=True,
    )
    assert result.returncode != 0
    assert "unknown parameter 'seedz'; did you mean 'seeds'?" in result.stderr
