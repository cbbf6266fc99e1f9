"""Measurements of real hardware: the files that the package ships, and a user's own."""

import io
from pathlib import Path

import pandas as pd

from joulie_repro.errors import InputError
from joulie_repro.files import read_settings
from joulie_repro.settings import DATA
from joulie_repro.workload.logs import header
from joulie_repro.workload.logs.columns import refuse

MEASURED = DATA / "measured"
GPU_CAPS = MEASURED / "gpu_caps.csv"
CAP_COLUMNS = ("peak_w", "uncapped_w", "cap_w", "power_w", "speed")

# The range of each column, as a share of `peak_w`. A card's mean watts may pass its cap a little.
_SHARES_OF_PEAK = {"uncapped_w": (0.01, 1.2), "cap_w": (0.05, 1), "power_w": (0.01, 1.2)}


def read_gpu_caps(source: str | Path | pd.DataFrame) -> pd.DataFrame:
    """A user's runs under GPU caps, with the columns `gpu` and `CAP_COLUMNS`."""
    if isinstance(source, pd.DataFrame):
        return _checked(source.set_axis(pd.RangeIndex(1, len(source) + 1, name="row")))
    text = read_settings(Path(source))
    try:
        return _checked(_cells(text))
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def gpu_caps() -> pd.DataFrame:
    """The shipped runs under GPU caps, with all their columns."""
    return pd.read_csv(GPU_CAPS)


def cpu_frequencies() -> pd.DataFrame:
    """Applications at a lowered CPU clock, with the watts of each at the full clock."""
    runs = pd.read_csv(MEASURED / "cpu_frequency.csv")
    return runs.assign(uncapped_w=runs["power_w"] / runs["power_ratio"]).query("clock_share < 1")


def production_draws() -> pd.DataFrame:
    """GPU watts at evenly spaced percentiles, with a column for each of two clusters."""
    return pd.read_csv(MEASURED / "gpu_draw_in_production.csv", index_col="percentile")


def _cells(text: str) -> pd.DataFrame:
    """The text of each cell, by line number. Lines above the header and empty rows are left out."""
    lines = text.split("\n")
    is_header = (not set(CAP_COLUMNS).isdisjoint(header.column_names(line)) for line in lines)
    first = next((index for index, found in enumerate(is_header) if found), None)
    if first is None:
        raise InputError(f"found no header; it needs the columns {', '.join(CAP_COLUMNS)}")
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


def _checked(cells: pd.DataFrame) -> pd.DataFrame:
    cells = cells.rename(columns=lambda name: header.column_name(str(name)))
    if "gpu" not in cells:
        cells = cells.assign(gpu="")
    for name in ("gpu", *CAP_COLUMNS):
        if (count := list(cells).count(name)) != 1:
            raise InputError(
                f"{count or 'no'} columns are named {name}; give one each of "
                f"{', '.join(CAP_COLUMNS)}"
            )
    if cells.empty:
        raise InputError("there are no measurements; give a row for each job and cap")

    numbers = {name: pd.to_numeric(cells[name], errors="coerce") for name in CAP_COLUMNS}
    runs = pd.DataFrame(numbers, dtype=float)
    for name in CAP_COLUMNS:
        refuse(cells[name], runs[name].isna(), "write a plain number, such as 212.5")
    peak_w, speed = runs["peak_w"], runs["speed"]
    refuse(peak_w, ~peak_w.between(5, 100_000), "give the card's highest cap, in watts")
    refuse(speed, ~speed.between(0.01, 2), "give it as a share of the uncapped speed, such as 0.9")
    for name, (low, high) in _SHARES_OF_PEAK.items():
        fix = f"give the watts of one GPU, from {low:.0%} to {high:.0%} of peak_w"
        refuse(runs[name], ~runs[name].between(low * peak_w, high * peak_w), fix)
    return runs.assign(gpu=cells["gpu"].fillna("").astype(str).str.strip())
