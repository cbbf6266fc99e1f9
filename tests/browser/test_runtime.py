"""Fetching the runtime, with a script in place of npm and pip."""

import hashlib
import sys
import tarfile

import pytest

from joulie_repro.browser import runtime
from joulie_repro.browser.runtime import PYODIDE, NoRuntime, runtime_files

WHEEL = "tiny_thing-1.0-py3-none-any.whl"
TOOL = """#!{python}
import shutil, sys
with open({log!r}, "a") as log:
    print(sys.argv[-1], file=log)
shutil.copy({file!r}, ".")
"""


@pytest.fixture
def registry(tmp_path, monkeypatch):
    """A folder with the two pinned files, the tools that hand them out, and the tools' log."""
    (tmp_path / WHEEL).write_bytes(b"wheel")
    with tarfile.open(tmp_path / PYODIDE, "w:gz") as archive:
        for name in ("pyodide.mjs", "console.html"):
            archive.add(tmp_path / WHEEL, f"package/{name}")
    pinned = {}
    for tool, name in {"npm": PYODIDE, "pip": WHEEL}.items():
        paths = {"log": str(tmp_path / "log"), "file": str(tmp_path / name)}
        (tmp_path / tool).write_text(TOOL.format(python=sys.executable, **paths))
        (tmp_path / tool).chmod(0o755)
        pinned[name] = hashlib.sha256((tmp_path / name).read_bytes()).hexdigest()
    monkeypatch.setattr(runtime, "PINNED", pinned)
    monkeypatch.setattr(runtime, "find_spec", lambda name: None)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path


def test_a_file_is_fetched_once_and_again_only_if_it_is_damaged(registry):
    files = {WHEEL: b"wheel", "pyodide.mjs": b"wheel"}
    assert runtime_files() == runtime_files() == files
    (registry / "cache" / "joulie-repro" / WHEEL).write_bytes(b"whee")
    assert runtime_files() == files
    assert (registry / "log").read_text().split() == ["pyodide@314.0.8", *["tiny_thing==1.0"] * 2]


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda folder: (folder / "npm").unlink(), "npm was not installed"),
        (lambda folder: (folder / WHEEL).unlink(), "pip could not download"),
        (lambda folder: (folder / WHEEL).write_bytes(b"other"), "did not have its pinned SHA-256"),
        (lambda folder: (folder / "cache").touch(), "the cache folder could not be used"),
    ],
)
def test_a_failure_is_named_and_leaves_no_unchecked_file(registry, spoil, reason):
    spoil(registry)
    with pytest.raises(NoRuntime, match=reason):
        runtime_files()
    assert {path.name for path in registry.glob("cache/*/*")} <= {PYODIDE}
