"""Printing tables and users' text."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from joulie_repro.files import write_csv
from joulie_repro.report.cells import cell_text
from joulie_repro.text import one_line

_UNWRAPPED = 10_000  # wider than any table, so that no cell is ever cut short


def print_table(table: pd.DataFrame, digits: Mapping[str, int] | None = None) -> None:
    """Headers break at their spaces. Cells have two decimals, unless `digits` says otherwise."""
    numeric = table.select_dtypes("number").columns
    headers = (
        Column(Text(str(name).replace(" ", "\n")), justify="right" if name in numeric else "left")
        for name in table
    )
    shown = Table(*headers, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    places = [(digits or {}).get(str(name), 2) for name in table]
    for row in table.itertuples(index=False):
        shown.add_row(*map(Text, map(cell_text, row, places)))
    Console(width=_UNWRAPPED).print(shown)


def print_lines(text: str) -> None:
    for line in text.splitlines():
        print(" " * (len(line) - len(line.lstrip())) + one_line(line))


def save(table: pd.DataFrame, out: Path | None) -> None:
    if out:
        write_csv(table, out)
        print(f"Wrote {len(table):,} rows to {out}")
