"""A notebook with the parameters that it is to run with."""

import ast
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import nbformat
import numpy as np
from nbformat import NotebookNode
from papermill.iorw import load_notebook_node
from papermill.parameterize import parameterize_notebook

from joulie_repro.errors import InputError
from joulie_repro.files import read_settings
from joulie_repro.report.page import assignments, refuse_unknown

Outputs = list[list[NotebookNode]]  # of each code cell, in order

_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


class BuildError(RuntimeError):
    """A notebook or a page failed. The message says where."""


@dataclass(frozen=True)
class Notebook:
    """The cells of a notebook file, the defaults that it declares, and the values it is given."""

    path: Path
    cells: list[NotebookNode]
    defaults: dict[str, object]
    given: dict[str, object] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> Self:
        text = read_settings(path)
        try:
            cells = nbformat.reads(text, as_version=4).cells
        except (ValueError, AttributeError, nbformat.ValidationError):
            raise InputError(f"{path} is not a notebook; save it again from Jupyter") from None
        cells = [cell for cell in cells if "injected-parameters" not in tags(cell)]
        declaration = next((cell.source for cell in cells if "parameters" in tags(cell)), "")
        try:
            defaults = {k: ast.literal_eval(v) for k, v in assignments(declaration).items()}
        except (SyntaxError, ValueError):
            raise InputError(
                f'the parameters cell of {path} must hold plain values, like seeds = "1-3"'
            ) from None
        return cls(path, cells, defaults)

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def parameters(self) -> dict[str, object]:
        return self.defaults | self.given

    def taking(self, values: Mapping[str, object]) -> Self:
        given = {k: _converted(values[k], v) for k, v in self.defaults.items() if k in values}
        return replace(self, given=given)

    def parameterized(self) -> NotebookNode:
        """The notebook as papermill runs it, with a cell that sets the given values."""
        node: NotebookNode = load_notebook_node(document(self.cells))
        return parameterize_notebook(node, self.given) if self.given else node

    def with_outputs(self, outputs: Outputs) -> NotebookNode:
        """The notebook as it was run, with no metadata that varies between runs."""
        node = self.parameterized()
        node.metadata = nbformat.from_dict(_METADATA)
        for cell in node.cells:
            cell.metadata = {"tags": tags(cell)} if tags(cell) else {}
        remaining = iter(outputs)
        for count, cell in enumerate((c for c in node.cells if c.cell_type == "code"), start=1):
            cell.execution_count = count
            if self.number(cell):
                cell.outputs = next(remaining)
            else:
                cell.id = "injected-parameters"
        return node

    @staticmethod
    def number(cell: NotebookNode) -> int:
        """The place in the file of a cell of `parameterized`, from 1. An added cell has 0."""
        return int(cell.id.partition("cell-")[2] or 0)

    def place(self, number: int) -> str:
        """A cell, counted from 1, in words that let a reader find it."""
        first_line = self.cells[number - 1].source.strip().partition("\n")[0]
        return f"{self.path.name}, cell {number} ({first_line:.50})"


def tags(cell: NotebookNode) -> list[str]:
    return list(cell.metadata.get("tags", []))


def document(cells: list[NotebookNode]) -> NotebookNode:
    """A notebook of copies of these cells."""
    numbered = [dict(cell, id=f"cell-{number}") for number, cell in enumerate(cells, start=1)]
    content = {"cells": numbered, "metadata": _METADATA, "nbformat": 4, "nbformat_minor": 5}
    node: NotebookNode = nbformat.from_dict(content)
    return node


def hand_out(notebooks: list[Notebook], parameters: Mapping[str, object]) -> list[Notebook]:
    """Give each parameter to the notebooks that declare it."""
    refuse_unknown(parameters, {name for notebook in notebooks for name in notebook.defaults})
    return [notebook.taking(parameters) for notebook in notebooks]


def _converted(value: object, default: object) -> object:
    """A value for papermill to write as code. For a default that is text, only a list is read."""
    match value:
        case str() if not isinstance(default, str) or re.fullmatch(r"\[.*,.*\]", value):
            with suppress(SyntaxError, TypeError, ValueError):
                if isinstance(spelt := ast.literal_eval(value), list | int | float | None):
                    return spelt
        case os.PathLike():
            return os.fspath(value)
        case range() | tuple() | np.ndarray() | np.generic():
            return np.asarray(value).tolist()
    return value
