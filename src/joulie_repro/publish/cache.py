"""The outputs of earlier runs, which stay good until the code, parameters or inputs change."""

import hashlib
import json
import os
import platform
from contextlib import suppress
from importlib import metadata
from pathlib import Path

import nbformat

from joulie_repro.errors import InputError
from joulie_repro.files import replacing
from joulie_repro.publish.kernels import execute
from joulie_repro.publish.notebook import Notebook, Outputs
from joulie_repro.publish.sources import PACKAGE, SHIPPED, files_under


def versions() -> dict[str, str]:
    """The versions of Python and of every installed library."""
    names = sorted({library.name for library in metadata.distributions()}, key=str.lower)
    return {"python": platform.python_version()} | {name: metadata.version(name) for name in names}


def outputs_of(notebooks: list[Notebook], folder: Path, libraries: dict[str, str]) -> list[Outputs]:
    """Each notebook's outputs: those kept in `folder` if they are still good, or else new ones."""
    code = [_digest(file) for file in files_under(PACKAGE) if SHIPPED not in file.parents]
    # Taken before any notebook runs, so that a file which changes meanwhile counts as changed.
    keys = {notebook.name: _key(notebook, [libraries, code]) for notebook in notebooks}
    found = {}
    for name, key in keys.items():
        with suppress(FileNotFoundError, ValueError):
            entry = json.loads((folder / f"{name}.json").read_bytes())
            if entry["key"] == key:
                found[name] = nbformat.from_dict(entry["outputs"])

    def keep(notebook: Notebook, outputs: Outputs) -> None:
        found[notebook.name] = outputs
        with replacing(folder / f"{notebook.name}.json") as scratch:
            scratch.write_text(json.dumps({"key": keys[notebook.name], "outputs": outputs}))

    folder.mkdir(exist_ok=True)
    execute([notebook for notebook in notebooks if notebook.name not in found], keep)
    return [found[name] for name in keys]


def input_digests(notebook: Notebook) -> dict[str, str]:
    """The SHA-256 of each file that a parameter names, by parameter."""
    return {
        name: _digest(Path(value))
        for name, value in notebook.parameters.items()
        if isinstance(value, str) and os.path.isfile(value)  # noqa: PTH113, Path fails on long text
    }


def _key(notebook: Notebook, shared: object) -> str:
    code = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    inputs = [shared, code, notebook.parameters, input_digests(notebook)]
    return hashlib.sha256(repr(inputs).encode()).hexdigest()


def _digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
