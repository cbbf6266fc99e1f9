import subprocess
import sys

import nbformat

from joulie_repro.publish.refresh import refresh


def nbval(path):
    command = [sys.executable, "-m", "pytest", "--nbval", "-q", path]
    return subprocess.run(command, capture_output=True, text=True).stdout


def test_references_are_text_alone_and_repeatable_and_nbval_needs_them(source):
    path = source / "notebooks" / "findings.ipynb"
    assert "2 failed, 2 passed" in nbval(path)
    refresh([path])
    first = path.read_text(encoding="utf-8")
    refresh([path])
    assert path.read_text(encoding="utf-8") == first
    assert "4 passed" in nbval(path)
    notebook = nbformat.reads(first, as_version=4)
    kinds = [list(output.data) for cell in notebook.cells for output in cell.get("outputs", [])]
    assert kinds == [["text/plain"]] * 2 + [["text/markdown"]] * 3
    assert "papermill" not in first


def test_the_command_names_a_missing_notebook(source):
    command = [sys.executable, "-m", "joulie_repro.publish.refresh", "absent"]
    result = subprocess.run(command, cwd=source, capture_output=True, text=True)
    assert result.returncode == 2
    assert result.stderr.startswith("cannot read notebooks/absent.ipynb")
