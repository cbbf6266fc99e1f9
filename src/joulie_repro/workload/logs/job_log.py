"""What reading a job file gives."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from joulie_repro.errors import InputError
from joulie_repro.workload.logs.columns import checked

LINES_SHOWN = 3
NO_TIME = "ran for no time"
NO_CORES = "had no cores"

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


def replay_table(jobs: pd.DataFrame) -> pd.DataFrame:
    """A log's jobs, indexed by line, as a job table that starts at 0 and is in submit order."""
    jobs = jobs.sort_values("submit_s", kind="stable")
    return checked(jobs.assign(submit_s=jobs["submit_s"] - jobs["submit_s"].min()))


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
