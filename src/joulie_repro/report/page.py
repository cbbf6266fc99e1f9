"""What a notebook calls to put prose, tables and figures on its page.

Each call displays one bundle. Its text is what nbval compares, its HTML is what a reader sees, and
the book's build saves its CSV or PNG as a file.
"""

import ast
import base64
import html
import io
import re
import string
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd
from IPython.display import publish_display_data

from joulie_repro.errors import InputError, suggest
from joulie_repro.files import csv_text
from joulie_repro.report.cells import cell_text, is_number
from joulie_repro.text import one_line

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RESULT_KEY = "joulie_repro"  # in the metadata of a bundle: the kind and name of its result
PNG_URL_PREFIX = "data:image/png;base64,"

_DEFAULT_DIGITS = 2
_CSS_PIXELS_PER_INCH = 96
_PAPERMILL_HEADER = "# Parameters\n"
_PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}]")


def say(markdown: str) -> None:
    """Display computed prose. In the book it is MyST Markdown, like any Markdown cell."""
    publish_display_data({"text/markdown": markdown})


def literal(text: object) -> str:
    """A user's text as one line of Markdown that shows just that text. Not for use in backticks."""
    return _PUNCTUATION.sub(r"\\\g<0>", one_line(text))


def show_table(
    name: str, table: pd.DataFrame, caption: str, digits: int | Mapping[str, int] = _DEFAULT_DIGITS
) -> None:
    """Display a whole table, without its index, under a plain-text caption.

    `digits` is the number of decimals, for all columns or by column. Integers show none.
    """
    by_column = digits if isinstance(digits, Mapping) else {str(header): digits for header in table}
    columns = [
        _Column(header, values, by_column.get(str(header), _DEFAULT_DIGITS))
        for header, values in table.items()
    ]
    lines = ["  ".join(row).rstrip() for row in zip(*(c.padded() for c in columns), strict=True)]
    head, *body = (
        f"<tr>{''.join(row)}</tr>" for row in zip(*(c.tagged() for c in columns), strict=True)
    )
    content = (
        f"<figcaption>{_escaped(caption)}</figcaption>"
        '<div style="overflow-x: auto" tabindex="0">'
        f"<table><thead>{head}</thead><tbody>{''.join(body)}</tbody></table></div>"
    )
    text = "\n".join([f"Table {name}: {one_line(caption)}", *lines])
    _show("table", name, content, {"text/plain": text, "text/csv": csv_text(table)})


def show_figure(name: str, figure: "Figure", caption: str) -> None:
    """Display a figure over a plain-text caption, on white so that a dark theme can show it."""
    buffer = io.BytesIO()
    figure.savefig(
        buffer,
        format="png",
        dpi=2 * _CSS_PIXELS_PER_INCH,  # sharp on a high-density screen
        bbox_inches="tight",
        facecolor="white",
        transparent=False,
    )
    png = base64.b64encode(buffer.getvalue()).decode("ascii")
    width = round(figure.get_figwidth() * _CSS_PIXELS_PER_INCH)
    content = (
        f'<img src="{PNG_URL_PREFIX}{png}" alt="{_escaped(caption)}" width="{width}">'
        f"<figcaption>{_escaped(caption)}</figcaption>"
    )
    text = f"Figure {name}: {one_line(caption)}"
    _show("figure", name, content, {"text/plain": text, "image/png": png})


def check_parameters(namespace: Mapping[str, Any]) -> None:
    """Refuse a parameter that the notebook does not declare, of which papermill only warns.

    Call it with `globals()`, in the cell after the parameters cell.
    """
    cells_run = namespace["In"]
    if len(cells_run) >= 3 and cells_run[-2].startswith(_PAPERMILL_HEADER):
        declared, injected = (assignments(source) for source in cells_run[-3:-1])
        refuse_unknown(injected, declared)


def refuse_unknown(given: Iterable[str], declared: Iterable[str]) -> None:
    """Raise an `InputError` for the first given parameter that is not declared."""
    known = sorted(declared)
    for name in given:
        if name not in known:
            fix = suggest(name, known) if known else "there are none to set"
            raise InputError(f"unknown parameter {name!r}; {fix}")


def assignments(source: str) -> dict[str, ast.expr]:
    """The names that a cell of parameters sets, each with its expression."""
    found = {}
    for statement in ast.parse(source).body:
        match statement:
            case (
                ast.Assign(targets=[ast.Name(id=name)], value=value)
                | ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value)
            ):
                found[name] = value
    return found


class _Column:
    """A column's header and cells as they are shown."""

    def __init__(self, header: object, values: Iterable[object], digits: int) -> None:
        self.texts = [one_line(header), *(cell_text(value, digits) for value in values)]
        self.numeric = any(is_number(value) for value in values)

    def padded(self) -> list[str]:
        width = max(map(len, self.texts))
        return [text.rjust(width) if self.numeric else text.ljust(width) for text in self.texts]

    def tagged(self) -> list[str]:
        header, *cells = map(html.escape, self.texts)
        style = f'class="{"number" if self.numeric else "text"}"'
        style += f' style="text-align: {"right" if self.numeric else "left"}"'
        return [f'<th scope="col" {style}>{header}</th>', *(f"<td {style}>{c}</td>" for c in cells)]


def _escaped(text: str) -> str:
    return html.escape(one_line(text))


def _show(kind: str, name: str, content: str, data: dict[str, str]) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]*", name):
        raise ValueError(f"the {kind} name {name!r} names a file: use letters, digits, - and _")
    markup = f'<figure class="result-{kind} tex2jax_ignore mathjax_ignore">{content}</figure>'
    publish_display_data(
        data | {"text/html": markup}, metadata={RESULT_KEY: {"kind": kind, "name": name}}
    )
