"""Slurm's accounting log, from `sacct --parsable2` or `--parsable`."""

import csv
from collections import defaultdict
from collections.abc import Iterator

from joulie_repro.errors import InputError
from joulie_repro.workload.logs import header
from joulie_repro.workload.logs.columns import check_job_count
from joulie_repro.workload.logs.job_log import JobLog, Skipped, replay_table, table_by_line
from joulie_repro.workload.logs.sacct_row import COLUMNS, Row, Unreadable, parse_row

NAME = "sacct"
# In UTC, no hour is lost or repeated when the clocks change.
SACCT_COMMAND = (
    "TZ=UTC sacct --allusers --allocations --duplicates --parsable2 --starttime=now-30days "
    "--format=JobID,Account,Partition,Submit,Start,End,Elapsed,Timelimit,AllocTRES,JobName"
)
NEEDED = (
    ("JobID", "JobIDRaw"),
    ("Submit",),
    ("Elapsed", "ElapsedRaw"),
    ("AllocTRES", "AllocCPUS", "NCPUS"),
)
# sacct escapes nothing, so these columns can hold the delimiter and line breaks.
FREE_TEXT = (
    *("jobname", "submitline", "workdir", "constraints", "extra"),
    *("comment", "admincomment", "systemcomment"),
)
BROKEN = "not a whole row, or its fields cannot be told apart"
MAX_ROW_LINES = 100


def recognises(line: str) -> bool:
    if "sacct " in line:  # a pasted command names the columns too
        return False
    # Plain sacct output is recognised so that it can be refused with the right command.
    return not {"jobid", "jobidraw", "alloctres"}.isdisjoint(
        _names(line) + line.lower().split()[:1]
    )


def read(lines: list[str], first: int) -> JobLog:
    layout = _Layout(lines[first])
    check_job_count(layout.count_jobs(lines[first + 1 :]))
    jobs: dict[int, tuple[object, ...]] = {}
    skipped: Skipped = defaultdict(list)
    for number, row in layout.rows(lines, first + 1):
        if isinstance(row, str):
            skipped[row].append(number)
        else:
            jobs[number] = row
    table = table_by_line(jobs, COLUMNS)

    notes = header.title_notes(lines, first)
    if repeats := table["source_id"].duplicated().sum():
        notes.append(f"{repeats:,} rows repeat a job id, as requeued jobs do; each run counts")
    if without_tres := table["tres"].isna().sum():
        notes.append(f"no AllocTRES, so no GPUs or memory, for {without_tres:,} of the jobs")
    return JobLog(replay_table(table), NAME, dict(skipped), tuple(notes))


def _names(line: str) -> list[str]:
    return [name.replace("_", "") for name in header.column_names(line)]


class _Layout:
    """The columns that a header names, and how the lines below it divide into them."""

    def __init__(self, line: str) -> None:
        self.delimiter = header.find_delimiter(line)
        self.names = _names(line)
        self.free_text = [index for index, name in enumerate(self.names) if name in FREE_TEXT]
        # Only a file that went through a spreadsheet has quoting.
        self.quoted = self.delimiter != "|" or '"' in line
        if len(self.names) == 1:
            raise InputError(f"plain sacct output cannot be replayed; use: {SACCT_COMMAND}")
        for choices in NEEDED:
            if not any(choice.lower() in self.names for choice in choices):
                raise InputError(f"a sacct log needs {choices[0]}; make it with: {SACCT_COMMAND}")

    def count_jobs(self, lines: list[str]) -> int:
        """The rows that are not steps, counted without reading their values."""
        column = self.names.index("jobid" if "jobid" in self.names else "jobidraw")
        whole = (line for line in lines if line.count(self.delimiter) >= len(self.names) - 1)
        return sum("." not in line.split(self.delimiter, column + 1)[column] for line in whole)

    def rows(self, lines: list[str], index: int) -> Iterator[tuple[int, Row]]:
        """The first line number and the content of each row, from `lines[index]` on."""
        while index < len(lines):
            taken = 1
            if lines[index].strip(f'{self.delimiter} \t"'):
                fields, taken = self._fields(lines, index)
                try:
                    row = self._parse(fields)
                except Unreadable as error:
                    row, taken = str(error), 1
                yield index + 1, row
            index += taken

    def _split(self, line: str) -> list[str]:
        if self.quoted and len(line) < csv.field_size_limit():
            return next(csv.reader([line], delimiter=self.delimiter)) or [""]
        return line.split(self.delimiter)

    def _fields(self, lines: list[str], index: int) -> tuple[list[str], int]:
        """A row's fields and number of lines. It goes on only where a line ends in free text."""
        fields = self._split(lines[index])
        end = index + 1
        last = min(len(lines), index + MAX_ROW_LINES)
        while len(fields) < len(self.names) and len(fields) - 1 in self.free_text and end < last:
            rest = self._split(lines[end])
            if len(rest) >= len(self.names):
                break
            fields[-1:] = [f"{fields[-1]}\n{rest[0]}", *rest[1:]]
            end += 1
        return fields, end - index

    def _parse(self, fields: list[str]) -> Row:
        extra = len(fields) - len(self.names)
        if extra == 0:
            return parse_row(dict(zip(self.names, fields, strict=True)))
        # Try the extra fields in each free-text column. All readings must give the same job.
        readings = []
        for start in self.free_text if extra > 0 else []:
            end = start + extra + 1
            text = self.delimiter.join(fields[start:end])
            try:
                readings.append(self._parse([*fields[:start], text, *fields[end:]]))
            except Unreadable:
                continue
        if len({row if isinstance(row, str) else row[:-1] for row in readings}) != 1:
            raise Unreadable(BROKEN)
        return readings[0]
