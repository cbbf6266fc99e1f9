"""Running Jupyter Book on a staged copy of the sources."""

import os
import re
import subprocess
import sys
from pathlib import Path

import nbformat
import yaml
from rich.text import Text

from joulie_repro.files import read_settings
from joulie_repro.publish.kernels import BuildError
from joulie_repro.publish.pages import LINES_PER_CELL, Page
from joulie_repro.publish.sources import copy_sources

_JUPYTER_BOOK = [sys.executable, "-P", "-c", "from jupyter_book.cli.main import main; main()"]


def render(source: Path, pages: list[Page], stage: Path, *, one_page: bool) -> Path:
    """Build the web pages in the empty folder `stage`, and return the folder that holds them."""
    staged = copy_sources(stage.resolve() / "source", source=source)
    for page in pages:
        nbformat.write(page.document(), staged / page.notebook.path.relative_to(source))
    if one_page:
        _keep_only(pages[0].notebook.path.relative_to(source), staged)
    result = subprocess.run(
        [*_JUPYTER_BOOK, "build", str(staged), "-W", "-n", "--keep-going", "--quiet"],
        capture_output=True,
        encoding="utf-8",
        env=os.environ | {"PYTHONUTF8": "1"},
    )
    if result.returncode:
        raise BuildError(f"the pages have faults:\n{_faults(result.stderr, staged)}")
    html = staged / "_build" / "html"
    for page in pages:
        for path, content in page.files.items():
            (html / path).parent.mkdir(parents=True, exist_ok=True)
            (html / path).write_bytes(content)
    return html


def _keep_only(page: Path, staged: Path) -> None:
    config = yaml.safe_load(read_settings(staged / "_config.yml"))
    config["sphinx"]["config"]["extensions"].append("joulie_repro.publish.one_page")
    contents = {"format": "jb-book", "root": page.with_suffix("").as_posix()}
    for name, content in [("_config.yml", config), ("_toc.yml", contents)]:
        (staged / name).write_text(yaml.safe_dump(content), encoding="utf-8")


def _faults(log: str, staged: Path) -> str:
    """Sphinx's complaints, in terms of the user's files and cells."""
    plain = Text.from_ansi(log).plain
    complaints = plain.partition("Traceback (most recent call last)")[0].strip() or plain
    return re.sub(
        r"\.ipynb(?:\.rst)?:(\d+)",
        lambda match: f".ipynb, cell {int(match[1]) // LINES_PER_CELL}",
        complaints.replace(f"{staged}{os.sep}", ""),
    )
