"""A small table of numbers, from a DataFrame or from a CSV file as people really save it."""

import io
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from joulie_repro.errors import InputError
from joulie_repro.files import read_settings
from joulie_repro.workload.logs import header
from joulie_repro.workload.logs.columns import refuse


def read_numbers(
    source: str | Path | pd.DataFrame, columns: Sequence[str], texts: Sequence[str] = ()
) -> pd.DataFrame:
    """These columns as numbers, and the optional `texts` as text, by line or by row."""
    if isinstance(source, pd.DataFrame):
        cells = source.set_axis(pd.RangeIndex(1, len(source) + 1, name="row"))
    else:
        cells = _cells(read_settings(Path(source)), columns)
    cells = cells.rename(columns=lambda name: header.column_name(str(name)))
    cells = cells.assign(**{name: "" for name in texts if name not in cells})
    for name in (*texts, *columns):
        if (count := list(cells).count(name)) != 1:
            raise InputError(
                f"{count or 'no'} columns are named {name}; give one each of {', '.join(columns)}"
            )
    if cells.empty:
        raise InputError("there are no measurements; give a row for each")

    table = pd.DataFrame(index=cells.index)
    for name in columns:
        is_time = cells[name].dtype.kind in "mM"  # pandas would turn it into nanoseconds
        table[name] = pd.to_numeric(cells[name], errors="coerce").astype(float)
        refuse(cells[name], table[name].isna() | is_time, "write a plain number, such as 212.5")
    return table.assign(**{name: cells[name].fillna("").astype(str).str.strip() for name in texts})


def _cells(text: str, columns: Sequence[str]) -> pd.DataFrame:
    """The text of each cell, by line number. Lines above the header and empty rows are left out."""
    lines = text.split("\n")
    is_header = (not set(columns).isdisjoint(header.column_names(line)) for line in lines)
    first = next((index for index, found in enumerate(is_header) if found), None)
    if first is None:
        raise InputError(f"found no header; it needs the columns {', '.join(columns)}")
    delimiter = header.find_delimiter(lines[first])
    try:
        cells = pd.read_csv(
            io.StringIO(text),
            sep=delimiter,
            header=None,
            skiprows=first,
            dtype=str,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        raise InputError(f"it is not valid CSV ({str(error).strip()}); check that row") from None
    cells.index = pd.RangeIndex(first + 1, first + 1 + len(cells), name="line")
    cells = cells.iloc[1:].set_axis(cells.iloc[0].fillna(""), axis="columns").dropna(how="all")
    # Where commas do not part the cells, they are decimal commas.
    return cells if delimiter == "," else cells.replace(r"(?<=\d),(?=\d)", ".", regex=True)
