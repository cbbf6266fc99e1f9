"""Printing tables and users' text."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from rich import box
from rich.console import Console

from joulie_repro.files import write_csv
from joulie_repro.report.cells import ShownTable
from joulie_repro.text import one_line


def print_table(table: pd.DataFrame, digits: Mapping[str, int] | None = None) -> None:
    """Headers break at their spaces. Cells have two decimals, unless `digits` says otherwise."""
    rule = box.SIMPLE_HEAD.substitute(Console().options)  # plain ASCII where the output needs it
    shown = ShownTable(table, digits or {})
    print(shown.text(break_headers=True, box=rule, collapse_padding=True))


def print_lines(text: str) -> None:
    for line in text.splitlines():
        print(" " * (len(line) - len(line.lstrip())) + one_line(line))


def save(table: pd.DataFrame, out: Path | None) -> None:
    if out:
        write_csv(table, out)
        print(f"Wrote {len(table):,} rows to {out}")
