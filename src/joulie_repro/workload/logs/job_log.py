"""What reading a job file gives."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from joulie_repro.errors import InputError
from joulie_repro.workload.logs.columns import checked

LINES_SHOWN = 3
NO_TIME = "ran for no time"
NO_CORES = "had no cores"
REPEATED = "repeats a job that another row gives"

Skipped = dict[str, list[int]]


@dataclass(frozen=True)
class JobLog:
    """The runnable jobs of a file, and an account of its other rows."""

    table: pd.DataFrame
    """A row per job, with only the columns that the file gives."""
    format: str
    skipped: Skipped
    """The line numbers of the rows left out, by reason. A DataFrame's rows count from 1."""
    notes: tuple[str, ...] = ()
    processors: int | None = None
    """The size of the machine, where the file states it."""

    def __post_init__(self) -> None:
        if self.table.empty:
            why = "; ".join(_describe(self.skipped)) or "it has no rows"
            raise InputError(f"no job to run in this {self.format} input: {why}")

    @property
    def rows(self) -> int:
        """The rows of the file, used or skipped."""
        return len(self.table) + sum(map(len, self.skipped.values()))

    def summary(self) -> str:
        """A few lines on what was used and what was not."""
        core_hours = (self.table["cores"] * self.table["cpu_s"]).sum() / 3600
        gpu_hours = (self.table["gpus"] * self.table["gpu_s"]).sum() / 3600
        totals = (
            f"{self.format}: used {len(self.table):,} of {self.rows:,} rows, "
            f"with {core_hours:,.2f} core-hours and {gpu_hours:,.2f} GPU-hours"
        )
        return "\n  ".join([totals, *_describe(self.skipped), *self.notes])


def replay_table(jobs: pd.DataFrame, precedence: "pd.Series[float] | float" = 0) -> pd.DataFrame:
    """A log's jobs, indexed by line, as a job table in the order of arrival.

    Jobs that arrive together go by `precedence` and then by id, so the rows' order cannot matter.
    """
    tied = jobs["submit_s"].duplicated(keep=False)
    keys = jobs[["submit_s"]].assign(precedence=precedence, id=id_order(jobs["source_id"][tied]))
    return checked(jobs.loc[keys.sort_values(["submit_s", "precedence", "id"]).index])


def from_zero(jobs: pd.DataFrame) -> pd.DataFrame:
    return jobs.assign(submit_s=jobs["submit_s"] - jobs["submit_s"].min())


def id_order(ids: "pd.Series[str]") -> "pd.Series[str]":
    """Text that sorts as ids do: 7_2 comes before 7_10."""
    return ids.astype("str").str.replace(r"\d+", _padded, regex=True)


def _padded(number: re.Match[str]) -> str:
    return number[0].zfill(20)


def table_by_line(jobs: dict[int, tuple[object, ...]], columns: Iterable[str]) -> pd.DataFrame:
    """A table of the jobs found on each line."""
    lines = pd.Index(list(jobs), name="line")
    return pd.DataFrame(list(jobs.values()), index=lines, columns=list(columns))


def _describe(skipped: Skipped) -> list[str]:
    return [
        f"skipped {len(lines):,} ({_first_few(lines)}): {reason}"
        for reason, lines in skipped.items()
    ]


def _first_few(lines: list[int]) -> str:
    label = "line" if len(lines) == 1 else "lines"
    more = ", ..." if len(lines) > LINES_SHOWN else ""
    return f"{label} {', '.join(map(str, lines[:LINES_SHOWN]))}{more}"
