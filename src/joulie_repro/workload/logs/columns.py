"""The type, range and default of each column. Every format's jobs pass through here."""

import reprlib
from typing import NamedTuple

import numpy as np
import pandas as pd

from joulie_repro.errors import InputError
from joulie_repro.kinds import KINDS
from joulie_repro.limits import MAX_JOBS, MAX_NODES, MAX_TIME_S
from joulie_repro.workload.table import COLUMNS, OPTIONAL_COLUMNS


class Range(NamedTuple):
    low: float
    high: float
    whole: bool = False


TIME = Range(0, MAX_TIME_S)
SHARE = Range(0, 1)
NUMBERS = {
    "job": Range(0, 1e15, whole=True),
    "submit_s": TIME,
    "cores": Range(0.01, 1e9),
    "gpus": Range(0, 1e9),
    "memory_gib": Range(0, 1e9),
    "cpu_s": TIME,
    "gpu_s": TIME,
    "cpu_util": SHARE,
    "gpu_util": SHARE,
    "memory_intensity": SHARE,
    "io_intensity": SHARE,
    "feed_intensity": SHARE,
    "nodes": Range(1, MAX_NODES, whole=True),
    "requested_s": TIME,
    "network_gbps": Range(0, 1e9),
    "recorded_wait_s": TIME,
    "energy_j": Range(0, 1e18),
}
FLAGS = ("performance", "performance_assumed")
KNOWN = (*COLUMNS, *OPTIONAL_COLUMNS)
TEXTS = tuple(column for column in KNOWN if column not in (*NUMBERS, *FLAGS))
REQUIRED = ("submit_s", "cores", "cpu_s")


def check_job_count(jobs: int) -> None:
    if jobs > MAX_JOBS:
        raise InputError(f"it is past the limit of {MAX_JOBS:,} jobs; take a shorter period")


def refuse(cells: pd.Series, bad: "pd.Series[bool]", fix: str) -> None:
    """Stop at the first bad cell, if any. The index is named for what it counts."""
    if bad.any():
        line, value = next(iter(cells[bad].items()))
        shown = "missing" if pd.isna(value) else reprlib.repr(value).removesuffix(".0")
        raise InputError(f"{cells.index.name} {line}: {cells.name} is {shown}; {fix}")


def checked(jobs: pd.DataFrame) -> pd.DataFrame:
    """The jobs with their defaults and final types, if every value is in range."""
    check_job_count(len(jobs))
    given = jobs.dropna(axis="columns", how="all")
    types = (
        dict.fromkeys(NUMBERS, "float64")
        | dict.fromkeys(FLAGS, "boolean")
        | dict.fromkeys(TEXTS, "str")
    )
    table = _with_defaults(given.astype({column: types[column] for column in given.columns}))
    for column in table.columns.intersection(list(NUMBERS)):
        _check_range(table[column])
    refuse(table["job"], table["job"].duplicated(), "give each job its own number")
    refuse(table["gpu_s"], (table["gpu_s"] > 0) & (table["gpus"] == 0), "set gpus, or make it 0")
    if "kind" in table:
        kinds = table["kind"].dropna()
        refuse(kinds, ~kinds.isin(KINDS), f"choose from {', '.join(KINDS)}")

    table["job"] = table["job"].astype("int64")
    if (table["gpus"] % 1 == 0).all():
        table["gpus"] = table["gpus"].astype("int64")
    if "nodes" in table:
        table["nodes"] = table["nodes"].astype("Int64")
    for column in table.columns.intersection(list(FLAGS)):
        if not table[column].hasnans:
            table[column] = table[column].astype(bool)
    return table[[column for column in KNOWN if column in table]].reset_index(drop=True)


def _with_defaults(jobs: pd.DataFrame) -> pd.DataFrame:
    always = pd.Index([*REQUIRED, "gpus", "memory_gib", "gpu_s"])
    table = jobs.reindex(columns=jobs.columns.union(always)).fillna({"gpus": 0, "memory_gib": 0})
    table["gpu_s"] = table["gpu_s"].fillna(table["cpu_s"].where(table["gpus"] > 0, 0))
    if "job" not in table:
        table["job"] = np.arange(1, len(table) + 1)
    return table


def _check_range(cells: pd.Series) -> None:
    low, high, whole = NUMBERS[str(cells.name)]
    if cells.name not in ("job", *REQUIRED):
        cells = cells.dropna()
    good = cells.between(low, high)
    if whole:
        good &= cells == cells.round()
    refuse(cells, ~good, f"give a {'whole ' if whole else ''}number from {low:g} to {high:g}")
