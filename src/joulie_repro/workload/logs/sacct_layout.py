"""How the lines of `sacct` output divide into rows and cells."""

import csv
import re
from collections.abc import Iterator

from joulie_repro.workload.logs.sacct_row import Run, Unreadable, parse_row

COMMAND_COLUMNS = (
    *("JobID", "Account", "Partition", "State", "Submit", "Eligible", "Start", "End"),
    *("Elapsed", "Timelimit", "AllocTRES", "ConsumedEnergyRaw", "JobName"),
)
# In UTC, no hour is lost or repeated when the clocks change.
SACCT_COMMAND = (
    "TZ=UTC SLURM_TIME_FORMAT=standard sacct --allusers --allocations --duplicates --parsable2 "
    f"--truncate --starttime=now-30days --format={','.join(COMMAND_COLUMNS)}"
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
# These hold commas, which matters after `--delimiter=,`.
LISTS = ("alloctres", "reqtres", "allocgres", "reqgres", "nodelist")
BROKEN = "not a whole row, or its fields cannot be told apart"
MAX_ROW_LINES = 100
MAX_COLUMNS = 500
AFTER_FIRST_NAME = re.compile(r'\w"? *([^\w "-]+)')
TRES_ITEM = re.compile(r"(billing|cpu|mem|node|energy|(gres|license|fs|bb|ic)/[^=]+)=[\d.]+\w?$")


class Layout:
    """The columns that a header line names."""

    def __init__(self, line: str) -> None:
        # `--delimiter` takes any text.
        found = AFTER_FIRST_NAME.search(line)
        self.delimiter = found[1] if found else "|"
        # Only a file that went through a spreadsheet has quoting.
        self._quoted = len(self.delimiter) == 1 and (self.delimiter != "|" or '"' in line)
        cells = self._split(line)[:MAX_COLUMNS]
        self.names = [re.sub(r'[\s_"-]', "", cell).lower() for cell in cells]
        self._free_text = [index for index, name in enumerate(self.names) if name in FREE_TEXT]
        self._lists = [index for index, name in enumerate(self.names) if name in LISTS]

    @property
    def missing(self) -> list[str]:
        """The needed columns that the header lacks."""
        return [names[0] for names in NEEDED if not any(self.has(name) for name in names)]

    def has(self, *columns: str) -> bool:
        return all(column.lower() in self.names for column in columns)

    def count_jobs(self, lines: list[str]) -> int:
        """The rows that are not steps, counted without reading their values."""
        column = self.names.index("jobid" if self.has("jobid") else "jobidraw")
        whole = (line for line in lines if line.count(self.delimiter) >= len(self.names) - 1)
        return sum("." not in line.split(self.delimiter, column + 1)[column] for line in whole)

    def rows(self, lines: list[str], index: int, end: int) -> Iterator[tuple[int, Run | str]]:
        """Each row of `lines[index:end]`: its line number, and its run or why it has none."""
        while index < end:
            taken = 1
            if lines[index].strip(f'{self.delimiter} \t"'):
                fields, taken = self._fields(lines, index, end)
                try:
                    row = self._parse(fields)
                except Unreadable as error:
                    row, taken = str(error), 1
                yield index + 1, row
            index += taken

    def _split(self, line: str) -> list[str]:
        if self._quoted and len(line) < csv.field_size_limit():
            return next(csv.reader([line], delimiter=self.delimiter, skipinitialspace=True)) or [""]
        return line.split(self.delimiter)

    def _fields(self, lines: list[str], index: int, end: int) -> tuple[list[str], int]:
        """A row's fields and number of lines. It goes on only where a line ends in free text."""
        fields = self._split(lines[index])
        if self.delimiter == ",":
            self._join_lists(fields)
        stop = index + 1
        last = min(end, index + MAX_ROW_LINES)
        while len(fields) < len(self.names) and len(fields) - 1 in self._free_text and stop < last:
            rest = self._split(lines[stop])
            if len(rest) >= len(self.names):
                break
            fields[-1:] = [f"{fields[-1]}\n{rest[0]}", *rest[1:]]
            stop += 1
        return fields, stop - index

    def _join_lists(self, fields: list[str]) -> None:
        """Put together again the lists that a comma as the delimiter has cut up."""
        for start in self._lists:
            if len(fields) > len(self.names):
                spare = len(fields) - len(self.names)
                end = start + _list_length(self.names[start], fields[start : start + spare + 1])
                fields[start:end] = [",".join(fields[start:end])]

    def _parse(self, fields: list[str]) -> Run | str:
        extra = len(fields) - len(self.names)
        if extra == 0:
            return parse_row(dict(zip(self.names, fields, strict=True)))
        # Try the extra fields in each free-text column. All readings must give the same run.
        readings = []
        for start in self._free_text if extra > 0 else []:
            end = start + extra + 1
            if any(TRES_ITEM.match(field) for field in fields[start:end]):
                continue  # a job's resources must never vanish into its name
            text = self.delimiter.join(fields[start:end])
            try:
                readings.append(self._parse([*fields[:start], text, *fields[end:]]))
            except Unreadable:
                continue
        if not readings or any(reading != readings[0] for reading in readings):
            raise Unreadable(BROKEN)
        return readings[0]


def _list_length(column: str, fields: list[str]) -> int:
    """How many of these fields belong to the list that the first one starts."""
    seen = set()
    brackets = 0
    for length, field in enumerate(fields):
        if column == "nodelist":
            belongs = brackets > 0
            brackets += field.count("[") - field.count("]")
        elif column.endswith("gres"):
            belongs = bool(re.fullmatch(r"[a-z]\w*(:[\w.]+)+", field))
        else:
            # A name that comes again starts the next list.
            name = field.partition("=")[0]
            belongs = bool(fields[0] and TRES_ITEM.match(field)) and name not in seen
            seen.add(name)
        if length and not belongs:
            return length
    return len(fields)
