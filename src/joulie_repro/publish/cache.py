"""The outputs of earlier runs, which stay good until the code, parameters or inputs change."""

import hashlib
import json
import os
import platform
from importlib import metadata
from pathlib import Path

import nbformat

from joulie_repro.errors import InputError
from joulie_repro.files import replacing
from joulie_repro.publish.notebook import Notebook, Outputs
from joulie_repro.publish.sources import PACKAGE, SHIPPED, files_under


def versions() -> dict[str, str]:
    """The versions of Python and of every installed library."""
    names = sorted({library.name for library in metadata.distributions()}, key=str.lower)
    return {"python": platform.python_version()} | {name: metadata.version(name) for name in names}


class Cache:
    """The latest outputs of each notebook, filed under a digest of all that they depend on."""

    def __init__(self, folder: Path, notebooks: list[Notebook], libraries: dict[str, str]) -> None:
        self._folder = folder
        code = [file for file in files_under(PACKAGE) if SHIPPED not in file.parents]
        shared = [libraries, [_digest(file) for file in code]]
        # Taken before any notebook runs, so that a file which changes meanwhile counts as changed.
        self._keys = {notebook.name: _key(notebook, shared) for notebook in notebooks}

    def get(self, notebook: Notebook) -> Outputs | None:
        try:
            entry = json.loads(self._path(notebook).read_bytes())
        except (FileNotFoundError, ValueError):
            return None
        return (
            nbformat.from_dict(entry["outputs"])
            if entry["key"] == self._keys[notebook.name]
            else None
        )

    def put(self, notebook: Notebook, outputs: Outputs) -> None:
        with replacing(self._path(notebook)) as scratch:
            scratch.write_text(json.dumps({"key": self._keys[notebook.name], "outputs": outputs}))

    def _path(self, notebook: Notebook) -> Path:
        return self._folder / f"{notebook.name}.json"


def input_digests(notebook: Notebook) -> dict[str, str]:
    """The SHA-256 of each file that a parameter names, by parameter."""
    return {
        name: _digest(Path(value))
        for name, value in notebook.parameters.items()
        if isinstance(value, str) and os.path.isfile(value)  # noqa: PTH113, Path fails on long text
    }


def _key(notebook: Notebook, shared: object) -> str:
    code = [cell.source for cell in notebook.code_cells]
    inputs = [shared, code, notebook.parameters, input_digests(notebook)]
    return hashlib.sha256(repr(inputs).encode()).hexdigest()


def _digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
