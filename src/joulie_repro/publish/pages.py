"""From a notebook and its outputs to the page that Sphinx reads.

Prose, tables and figures become Markdown cells. MyST-NB keeps an output inside its code cell, where
a heading cannot start a section and a label cannot be linked to.
"""

import base64
import hashlib
import html
import json
from typing import Any
from urllib.parse import quote

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell
from papermill.translators import PythonTranslator

from joulie_repro.publish.kernels import BuildError
from joulie_repro.publish.notebook import Notebook, Outputs, document, tags
from joulie_repro.report.page import RESULT_KEY

LINES_PER_CELL = 10_000  # Sphinx reports line L of cell C as line C * LINES_PER_CELL + L


class Page:
    """A notebook as the book shows it, with the files that it links to."""

    def __init__(self, notebook: Notebook, outputs: Outputs, root_url: str) -> None:
        self.notebook = notebook
        self.files: dict[str, bytes] = {}  # by path in the book
        self.answer = ""  # the prose of the cells tagged `answer`
        self._root_url = root_url
        self._cells: list[NotebookNode] = []
        self._origins: list[int] = []
        remaining = iter(outputs)
        for self._number, cell in enumerate(notebook.cells, start=1):
            if cell.cell_type == "code":
                self._add_code(cell, next(remaining))
            else:
                self._add(cell)

    def document(self) -> NotebookNode:
        node = document(self._cells)
        node.metadata.source_map = [number * LINES_PER_CELL for number in self._origins]
        return node

    def table_digests(self) -> dict[str, str]:
        tables = {path: data for path, data in self.files.items() if path.endswith(".csv")}
        return {path: hashlib.sha256(data).hexdigest() for path, data in tables.items()}

    def _add(self, cell: NotebookNode) -> None:
        self._cells.append(cell)
        self._origins.append(self._number)

    def _add_code(self, cell: NotebookNode, outputs: list[NotebookNode]) -> None:
        marks = set(tags(cell))
        if not marks & {"remove-cell", "remove-input"}:
            self._fold(cell.source)
        if "parameters" in marks and self.notebook.given:
            self._fold(PythonTranslator.codify(self.notebook.given, "Parameters of this build"))
        if "answer" in marks:
            said = (output.get("data", {}).get("text/markdown", "") for output in outputs)
            self.answer = "\n\n".join(filter(None, [self.answer, *said]))
        if not marks & {"remove-cell", "remove-output"}:
            for output in outputs:
                self._add_output(output)

    def _fold(self, code: str) -> None:
        """Add folded code. Code with nothing shown in between shares one toggle."""
        if self._cells and tags(self._cells[-1]) == ["hide-input"]:
            self._cells[-1].source += f"\n\n{code.strip()}"
        else:
            self._add(new_code_cell(code.strip(), metadata={"tags": ["hide-input"]}))

    def _add_output(self, output: NotebookNode) -> None:
        if result := output.get("metadata", {}).get(RESULT_KEY):
            if result["kind"] != "caption":
                self._add(new_markdown_cell(self._result(result, output.data)))
        elif "text/markdown" in output.get("data", {}):
            self._add(new_markdown_cell(output.data["text/markdown"]))
        elif output.get("name") != "stderr":  # warnings, which hold this machine's paths
            self._add(new_code_cell(outputs=[output], metadata={"tags": ["remove-input"]}))

    def _result(self, result: dict[str, Any], data: dict[str, str]) -> str:
        """Save a table or a figure as files, and return the directive that shows it."""
        kind, caption = result["kind"], result["caption"]
        stem = f"{kind}s/{self.notebook.name}-{result['name']}"
        if kind == "table":
            urls = {
                "CSV": self._save(f"{stem}.csv", data["text/csv"].encode()),
                "LaTeX": self._save(f"{stem}.tex", data["text/latex"].encode()),
            }
            markup = result["html"]
        else:
            urls = {
                "SVG": self._save(f"{stem}.svg", data["image/svg+xml"].encode()),
                "PDF": self._save(f"{stem}.pdf", base64.b64decode(result["pdf"])),
                "PNG": self._save(f"{stem}.png", base64.b64decode(data["image/png"])),
            }
            alt = html.escape(caption)
            markup = f'<img src="{urls["SVG"]}" alt="{alt}" width="{result["width"]}">'
        links = " · ".join(f'<a href="{url}" download>{form}</a>' for form, url in urls.items())
        content = {
            "kind": kind,
            "label": f"{self.notebook.name}-{kind}-{result['name']}",
            "caption": caption,
            "html": markup,
            "links": f'<p class="result-link">Download as {links}</p>',
        }
        return f"```{{result}}\n{json.dumps(content)}\n```"

    def _save(self, path: str, content: bytes) -> str:
        if path.lower() in map(str.lower, self.files):
            raise BuildError(f"{self.notebook.place(self._number)} makes {path} a second time")
        self.files[path] = content
        return self._root_url + quote(path)
