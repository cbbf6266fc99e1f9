"""From a notebook and its outputs to the page that Sphinx reads, and the files that it offers.

Prose, tables and figures become Markdown cells. MyST-NB keeps an output inside its code cell, where
a heading cannot start a section and a label cannot be linked to.
"""

import base64
import html
import json
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from joulie_repro.publish.notebook import BuildError, Notebook, Outputs, document, tags
from joulie_repro.report.page import RESULT_KEY

LINES_PER_CELL = 10_000  # Sphinx reports line L of cell C as line C * LINES_PER_CELL + L
_NAMES = {"csv": "CSV", "tex": "LaTeX", "svg": "SVG", "pdf": "PDF", "png": "PNG"}
_ROLE = re.compile(r"\{(?:term|numref|cite|doc|ref|eq|rerun)\}`([^`<]*?)\s*(?:<[^`]*>)?`")


class Page:
    """A notebook as the book shows it. `docname` is its path in the book, without a suffix."""

    def __init__(self, docname: str, notebook: Notebook, outputs: Outputs) -> None:
        self.docname, self.notebook, self.outputs = docname, notebook, outputs
        self.files: list[tuple[str, bytes]] = []  # each with its path in the book
        self._cells: list[NotebookNode] = []
        self._origins: list[int] = []
        self._number = 1  # of the cell in hand
        executed = notebook.with_outputs(outputs)
        for cell in executed.cells:
            self._number = notebook.number(cell) or self._number
            if cell.cell_type == "code":
                self._add_code(cell)
            else:
                self._add(cell)
        self.files.append((f"{docname}.ipynb", _for_jupyter(executed)))
        self.tables = [path for path, _ in self.files if path.endswith(".csv")]

    def source(self) -> str:
        node = document(self._cells)
        node.metadata.source_map = [number * LINES_PER_CELL for number in self._origins]
        return json.dumps(node)

    def _add(self, cell: NotebookNode) -> None:
        self._cells.append(cell)
        self._origins.append(self._number)

    def _add_code(self, cell: NotebookNode) -> None:
        marks = set(tags(cell))
        if "show-input" in marks:
            self._add(new_code_cell(cell.source, metadata={"tags": ["show-input"]}))
        elif not marks & {"remove-cell", "remove-input"}:
            self._fold(cell.source)
        if not marks & {"remove-cell", "remove-output"}:
            for output in cell.outputs:
                self._add_output(output)

    def _fold(self, code: str) -> None:
        """Add folded code. Code with nothing shown in between shares one toggle."""
        if self._cells and "hide-input" in tags(self._cells[-1]):
            self._cells[-1].source += f"\n\n{code.strip()}"
        else:
            self._add(new_code_cell(code.strip(), metadata={"tags": ["hide-input"]}))

    def _add_output(self, output: NotebookNode) -> None:
        if result := output.get("metadata", {}).get(RESULT_KEY):
            if result["kind"] != "caption":
                self._add(new_markdown_cell(self._result(result, output.data)))
        elif "text/markdown" in output.get("data", {}):
            self._add(new_markdown_cell(output.data["text/markdown"]))
        else:
            self._add(new_code_cell(outputs=[output], metadata={"tags": ["remove-input"]}))

    def _result(self, result: dict[str, Any], data: dict[str, str]) -> str:
        """Save a table or a figure as files, and return the directive that shows it."""
        kind, name = result["kind"], result["name"]
        stem = f"{kind}s/{self.notebook.name}-{name}"
        url = "../" * self.docname.count("/") + quote(stem)
        if kind == "table":
            forms = {"csv": data["text/csv"].encode(), "tex": data["text/latex"].encode()}
            markup = result["html"]
        else:
            pdf, png = map(base64.b64decode, (result["pdf"], data["image/png"]))
            forms = {"svg": data["image/svg+xml"].encode(), "pdf": pdf, "png": png}
            alt = html.escape(result["caption"])
            markup = f'<img src="{url}.svg" alt="{alt}" width="{result["width"]}">'
        self.files += [(f"{stem}.{form}", content) for form, content in forms.items()]
        links = " · ".join(f'<a href="{url}.{form}" download>{_NAMES[form]}</a>' for form in forms)
        offer = f'<p class="download">Download as {links}</p>'
        content = [kind, f"{self.notebook.name}-{kind}-{name}", result["caption"], markup, offer]
        return f"```{{result}}\n{json.dumps(content)}\n```"


def files_of(pages: Iterable[Page]) -> dict[str, bytes]:
    """The files of all pages. No two may have the same name, in any case."""
    files = [file for page in pages for file in page.files]
    for path, count in Counter(path.lower() for path, _ in files).items():
        if count > 1:
            raise BuildError(f"the notebooks make {path} a second time; rename one of the results")
    return dict(files)


def _for_jupyter(executed: NotebookNode) -> bytes:
    """The notebook to download. Jupyter knows no MyST roles, so each becomes its own words."""
    node = nbformat.from_dict(executed)
    for cell in node.cells:
        if cell.cell_type == "markdown":
            cell.source = _ROLE.sub(r"\1", cell.source)
        for output in cell.get("outputs", []):
            output.get("metadata", {}).pop(RESULT_KEY, None)
            if "text/markdown" in output.get("data", {}):
                output.data["text/markdown"] = _ROLE.sub(r"\1", output.data["text/markdown"])
    return str(nbformat.writes(node)).encode()
