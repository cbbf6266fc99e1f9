"""The build: run the notebooks, render the pages, and swap the book in."""

import json
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic_core import to_json
from rich.progress import Progress

from joulie_repro.errors import InputError, suggest
from joulie_repro.publish.cache import Cache, input_digests, versions
from joulie_repro.publish.kernels import execute
from joulie_repro.publish.notebook import Notebook, Outputs, hand_out
from joulie_repro.publish.pages import Page
from joulie_repro.publish.progress import progress_bar
from joulie_repro.publish.render import render
from joulie_repro.publish.sources import find_source, listed_notebooks
from joulie_repro.publish.swap import check_room, swap_in

_INDEX = "index.html"
_MANIFEST = "manifest.json"


def build(
    out: str | Path = "_build",
    parameters: Mapping[str, object] | None = None,
    *,
    source: str | Path | None = None,
    only: str | None = None,
) -> Path:
    """Run the notebooks and build the book. Returns the path of `out/html/index.html`.

    Each of `parameters` goes to the notebooks that declare it. Text is converted as by papermill's
    `-p`, unless the notebook's default is text. `source` is a folder made by `copy_sources`, and
    `only` names a notebook to build as a book of one page.

    A notebook is run again only if its code, parameters or inputs have changed. A build that fails
    raises `InputError` or `BuildError`, and leaves the previous book whole.
    """
    folder = find_source(source)
    notebooks = hand_out(_chosen(folder, only), parameters or {})
    html = Path(out).absolute() / "html"
    work = _prepare(html, only)
    libraries = versions()
    with progress_bar() as progress, TemporaryDirectory(dir=work) as stage:
        outputs = _outputs(notebooks, Cache(work, notebooks, libraries), progress)
        progress.add_task("Building the pages", total=1)
        pages = [
            Page(notebook, outputs[notebook.name], _root_url(notebook, folder))
            for notebook in notebooks
        ]
        built = render(folder, pages, Path(stage), one_page=only is not None)
        (built / _MANIFEST).write_bytes(_manifest(pages, libraries, only))
        swap_in(built, html)
    return html / _INDEX


def read_answer(book: Path, notebook: str) -> str:
    """The Markdown of a notebook's cells tagged `answer`, in the book that `build` returned."""
    return str(_read_manifest(book.parent)["notebooks"][notebook]["answer"])


def _chosen(source: Path, only: str | None) -> list[Notebook]:
    paths: dict[str, Path] = {}
    for path in listed_notebooks(source):
        if paths.setdefault(path.stem, path) != path:
            raise InputError(f"{paths[path.stem]} and {path} have the same name; rename one")
    if only is not None and only not in paths:
        raise InputError(f"the book has no notebook {only!r}; {suggest(only, paths)}")
    return [Notebook.read(path) for name, path in paths.items() if only in (None, name)]


def _prepare(html: Path, only: str | None) -> Path:
    """Check that the book can go in `html`, and return the folder beside it for work in hand."""
    work = html.with_name(".joulie-repro")
    try:
        check_room(html, [_INDEX, _MANIFEST])
        if only and (html / _MANIFEST).exists() and not _read_manifest(html)["only"]:
            raise InputError(f"{html} holds the whole book; build {only} into another folder")
        work.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot build in {html.parent}: {error.strerror}") from None
    return work


def _outputs(notebooks: list[Notebook], cache: Cache, progress: Progress) -> dict[str, Outputs]:
    cached = {notebook.name: cache.get(notebook) for notebook in notebooks}
    outputs = {name: found for name, found in cached.items() if found is not None}
    task = progress.add_task("Running the notebooks", total=len(notebooks), completed=len(outputs))

    def keep(notebook: Notebook, fresh: Outputs) -> None:
        outputs[notebook.name] = fresh
        cache.put(notebook, fresh)
        progress.advance(task)

    execute([notebook for notebook in notebooks if notebook.name not in outputs], keep)
    return outputs


def _root_url(notebook: Notebook, source: Path) -> str:
    return "../" * len(notebook.path.parent.relative_to(source).parts)


def _manifest(pages: list[Page], libraries: dict[str, str], only: str | None) -> bytes:
    notebooks = {
        page.notebook.name: {
            "parameters": page.notebook.parameters,
            "input_sha256": input_digests(page.notebook),
            "table_sha256": page.table_digests(),
            "answer": page.answer,
        }
        for page in pages
    }
    manifest = {"only": only, "notebooks": notebooks, "versions": libraries}
    return to_json(manifest, indent=2, inf_nan_mode="strings", fallback=str)


def _read_manifest(html: Path) -> Any:
    return json.loads((html / _MANIFEST).read_bytes())
