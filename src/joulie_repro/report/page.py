"""What a notebook calls to put prose, tables and figures on its page.

nbval compares the text that each call displays. The book's build numbers each table and figure,
and saves its other forms as files.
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
from joulie_repro.report.cells import DEFAULT_DIGITS, ShownTable, yes_or_no
from joulie_repro.text import one_line

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RESULT_KEY = "joulie_repro"  # in the metadata of an output that is a table or a figure

_PIXELS_PER_INCH = 108  # on a wide screen, this makes a figure's text about as large as the prose
_NO_DATE: dict[str, Any] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
_PAPERMILL_HEADER = "# Parameters\n"
_PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}]")


def say(markdown: str) -> None:
    """Display computed prose. In the book it is MyST Markdown, like any Markdown cell."""
    publish_display_data({"text/markdown": markdown})


def literal(text: object) -> str:
    """A user's text as one line of Markdown that shows just that text. Not for use in backticks."""
    return _PUNCTUATION.sub(r"\\\g<0>", one_line(text))


def show_table(
    name: str, table: pd.DataFrame, caption: str, digits: int | Mapping[str, int] = DEFAULT_DIGITS
) -> None:
    """Display a whole table, without its index, under a plain-text caption.

    `digits` is the number of decimals, for all columns or by column. Integers show none.
    """
    result = _result("table", name, caption)
    shown = ShownTable(table, digits)
    markup = shown.html(name)
    bundle = {
        "text/plain": f"Table {name}: {result['caption']}\n{shown.text(box=None)}",
        "text/html": _captioned(caption, markup),
        "text/csv": csv_text(table.astype(object).map(yes_or_no)),
        "text/latex": shown.latex(),
    }
    publish_display_data(bundle, metadata={RESULT_KEY: result | {"html": markup}})


def show_figure(name: str, figure: "Figure", caption: str) -> None:
    """Display a figure over a plain-text caption, on white so that a dark theme can show it."""
    result = _result("figure", name, caption)
    files = _saved(figure)
    png, pdf = (base64.b64encode(files[form]).decode() for form in ("png", "pdf"))
    width = round(figure.get_figwidth() * _PIXELS_PER_INCH)
    # JupyterLab shows only the PNG of a notebook that came from elsewhere. It would prefer a PDF
    # to either image, so that one goes in the metadata.
    publish_display_data(
        {"image/png": png, "image/svg+xml": files["svg"].decode()},
        metadata={RESULT_KEY: result | {"pdf": pdf, "width": width}},
    )
    publish_display_data(
        {"text/plain": f"Figure {name}: {result['caption']}", "text/html": _captioned(caption)},
        metadata={RESULT_KEY: {"kind": "caption"}},
    )


def check_parameters(namespace: dict[str, Any]) -> None:
    """Refuse a parameter that the notebook does not declare, of which papermill only warns.

    Call it with `globals()`, in the cell after the parameters cell. Where the default is text,
    a list such as `[0.6, 0.8]` becomes `"0.6,0.8"`, and a mapping becomes `"key=value,key=value"`.
    """
    cells_run = namespace["In"]
    if len(cells_run) >= 3 and cells_run[-2].startswith(_PAPERMILL_HEADER):
        declared, injected = (assignments(source) for source in cells_run[-3:-1])
        refuse_unknown(injected, declared)
        for name in injected:
            match declared[name]:
                case ast.Constant(str()) if namespace[name] is not None:
                    namespace[name] = _as_text(namespace[name])


def _as_text(value: object) -> str:
    if isinstance(value, dict):
        value = [f"{key}={each}" for key, each in value.items()]
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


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


def _result(kind: str, name: str, caption: str) -> dict[str, Any]:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]*", name):
        raise ValueError(f"the {kind} name {name!r} names a file: use letters, digits, - and _")
    return {"kind": kind, "name": name, "caption": one_line(caption)}


def _captioned(caption: str, markup: str = "") -> str:
    text = html.escape(one_line(caption))
    return f'<div class="tex2jax_ignore mathjax_ignore"><p>{text}</p>{markup}</div>'


def _saved(figure: "Figure") -> dict[str, bytes]:
    """A figure's file in each format. It is laid out once for all of them."""
    from matplotlib import rc_context

    from joulie_repro.report.figures.style import SAVING

    figure.draw_without_rendering()
    box = figure.get_tightbbox().padded(0.05)
    layout = figure.get_layout_engine()
    figure.set_layout_engine(None)
    files = {}
    for form, metadata in _NO_DATE.items():
        buffer = io.BytesIO()
        with rc_context(SAVING):
            figure.savefig(
                buffer, format=form, dpi=120, bbox_inches=box, facecolor="white", metadata=metadata
            )
        files[form] = buffer.getvalue()
    figure.set_layout_engine(layout)
    return files
