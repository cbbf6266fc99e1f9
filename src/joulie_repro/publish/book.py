"""`joulie-repro build`: Jupyter Book's own build, with parameters, swapped in once it is whole."""

import io
import json
import os
import re
from collections.abc import Mapping
from contextlib import redirect_stderr
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from jupyter_book.config import get_final_config
from jupyter_book.sphinx import build_sphinx
from rich.text import Text

from joulie_repro.errors import InputError, suggest
from joulie_repro.publish import extension
from joulie_repro.publish.extension import CHANGES, MANIFEST, WORK
from joulie_repro.publish.notebook import BuildError, Notebook, tags
from joulie_repro.publish.pages import LINES_PER_CELL
from joulie_repro.publish.sources import find_source, listed_notebooks
from joulie_repro.publish.swap import check_room, swap_in
from joulie_repro.scratch import scratch_folder

_INDEX = "index.html"


def build(
    out: str | Path = "_build",
    parameters: Mapping[str, object] | None = None,
    *,
    source: str | Path | None = None,
    only: str | None = None,
) -> Path:
    """Run the notebooks and build the book. Returns the path of `out/html/index.html`.

    Each of `parameters` goes to the notebooks that declare it. Text such as `"0.7"` or `"None"`
    becomes that value, unless the notebook's default is text. `source` is a folder made by
    `copy_sources`, and `only` names a notebook to build as a book of its own.

    A notebook is run again only if its code, parameters or inputs have changed. A build that fails
    raises `InputError` or `BuildError`, and leaves the previous book whole.
    """
    folder, html = find_source(source).resolve(), Path(out).absolute() / "html"
    contents = _contents_of_one(folder, only, compare=bool(parameters)) if only else None
    work = _prepare(html, only)
    settings = {"values": dict(parameters or {}), "only": only, "work": str(work)}
    overrides = {f"joulie_repro_{name}": value for name, value in settings.items()}
    with scratch_folder(work) as (stage, _):
        if contents:
            (stage / "_toc.yml").write_text(json.dumps(contents))
            overrides["external_toc_path"] = str(stage / "_toc.yml")
        _run_jupyter_book(folder, stage / "html", overrides)
        swap_in(stage / "html", html)
    return html / _INDEX


def _contents_of_one(source: Path, only: str, *, compare: bool) -> dict[str, object]:
    """A table of contents for one notebook, and for its comparison with the published book."""
    pages = {path.stem: (docname, path) for docname, path in listed_notebooks(source).items()}
    if only not in pages:
        raise InputError(f"the book has no notebook {only!r}; {suggest(only, pages)}")
    docname, path = pages[only]
    contents: dict[str, object] = {"format": "jb-book", "root": docname}
    # An answer about a user's own cluster is no rerun of a published result.
    answers = any("answer" in tags(cell) for cell in Notebook.read(path).cells)
    if compare and not answers and (source / f"{CHANGES}.md").exists():
        contents["chapters"] = [{"file": CHANGES}]
    return contents


def _prepare(html: Path, only: str | None) -> Path:
    """Check that the book can go in `html`, and return the folder beside it for work in hand."""
    work, manifest = html.with_name(WORK), html / MANIFEST
    try:
        check_room(html, [_INDEX, MANIFEST])
        if only and manifest.exists() and not json.loads(manifest.read_bytes())["only"]:
            raise InputError(f"{html} holds the whole book; build {only} into another folder")
        work.mkdir(parents=True, exist_ok=True)
        for folder in filter(Path.exists, (work, html)):
            TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(
            f"cannot build in {html.parent}: {error.strerror}; name another folder with --out"
        ) from None
    return work


def _run_jupyter_book(source: Path, html: Path, overrides: dict[str, Any]) -> None:
    """Do what `jupyter-book build -W -n` does, and raise what goes wrong."""
    config = source / "_config.yml"
    overrides = overrides | {"nitpicky": True, "latex_individualpages": False}
    # Without the extension, a reader's own settings would give a book with no figures.
    listed = get_final_config(user_yaml=config, cli_config=dict(overrides))[0]["extensions"]
    with redirect_stderr(io.StringIO()) as log:
        result = build_sphinx(
            source,
            html,
            noconfig=True,
            path_config=config,
            confoverrides=overrides | {"extensions": [*listed, extension.__name__]},
            warningiserror=True,
            keep_going=True,
            quiet=True,
        )
    cause = getattr(result, "orig_exc", result)
    if isinstance(cause, InputError | BuildError | KeyboardInterrupt):
        raise cause
    if result:
        faults = re.sub(
            r"\.ipynb(?:\.rst)?:(\d+)",
            lambda match: f".ipynb, cell {int(match[1]) // LINES_PER_CELL}",
            Text.from_ansi(log.getvalue()).plain.replace(f"{source}{os.sep}", ""),
        )
        raise BuildError(f"the pages have faults:\n{faults.strip()}")
