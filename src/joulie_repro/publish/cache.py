"""The outputs of earlier runs, which stay good until the code, parameters or inputs change."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

import nbformat

from joulie_repro.files import replacing
from joulie_repro.provenance import digest, input_digests
from joulie_repro.publish.kernels import execute
from joulie_repro.publish.notebook import Notebook, Outputs
from joulie_repro.publish.sources import PACKAGE, SHIPPED, files_under


def outputs_of(notebooks: list[Notebook], folder: Path, libraries: dict[str, str]) -> list[Outputs]:
    """Each notebook's outputs: those kept in `folder` if they are still good, or else new ones."""
    code = [digest(file) for file in files_under(PACKAGE) if SHIPPED not in file.parents]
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


def _key(notebook: Notebook, shared: object) -> str:
    code = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    inputs = [shared, code, notebook.parameters, input_digests(notebook.parameters)]
    return hashlib.sha256(repr(inputs).encode()).hexdigest()
