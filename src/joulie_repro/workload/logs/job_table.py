"""Our own job table, as a CSV file or a DataFrame."""

import csv
import difflib
import re
from collections.abc import Iterator

import pandas as pd

from joulie_repro.errors import InputError
from joulie_repro.files import unguard_formula
from joulie_repro.workload.logs import header
from joulie_repro.workload.logs.columns import (
    FLAGS,
    KNOWN,
    NUMBERS,
    REQUIRED,
    check_job_count,
    checked,
    refuse,
)
from joulie_repro.workload.logs.facts import Facts
from joulie_repro.workload.logs.job_log import NO_TIME, JobLog, id_order, table_by_line
from joulie_repro.workload.logs.sacct_gpus import records_gpus

NAME = "job table"
FACTS: tuple[str, ...] = ()
BLANKS = ("", "na", "n/a", "#n/a", "nan", "null", "none")  # in a number or a flag, never in text
TRUTH = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0"), False),
}
# A resource under another name must not be taken for none.
OTHER_NAMES = {"gpus": r"gpu|gres", "memory_gib": r"mem|(^|_)ram(_|$)"}
# Users' tables often have columns of their own with names like these.
NEVER_MISSPELT = ("energy_j", "recorded_wait_s", "gpu_type")
LATEST_FIRST_SUBMIT_S = 1.2e9  # as seconds since 1970, the year 2008
THOUSANDS = r"\s*[1-9]\d{0,2}[.,]\d{3}\s*"


def recognises(line: str) -> bool:
    return not set(REQUIRED).isdisjoint(header.column_names(line))


def read(lines: list[str], first: int, facts: Facts) -> JobLog:
    check_job_count(len(lines) - lines.count("") - first - 1)
    delimiter = header.find_delimiter(lines[first])
    names = header.column_names(lines[first])
    # Spreadsheets add empty columns on the right.
    while not names[-1]:
        names.pop()
    rows = dict(_rows(lines, first, delimiter, names))
    cells, notes = _known_columns(table_by_line(rows, names))
    for column in cells.columns:
        if column not in NUMBERS:
            cells[column] = cells[column].map(unguard_formula)
    if delimiter != ",":
        cells = _with_decimal_points(cells, delimiter)
    return _job_log(cells, header.title_notes(lines, first) + notes)


def read_frame(frame: pd.DataFrame) -> JobLog:
    check_job_count(len(frame))
    cells = frame.rename(columns=lambda name: header.column_name(str(name)))
    cells.index = pd.RangeIndex(1, len(frame) + 1, name="row")
    return _job_log(*_known_columns(cells))


def _rows(
    lines: list[str], first: int, delimiter: str, names: list[str]
) -> Iterator[tuple[int, tuple[object, ...]]]:
    """The line number and cells of each row that is not empty."""
    reader = csv.reader(
        (line + "\n" for line in lines[first + 1 :]),
        delimiter=delimiter,
        skipinitialspace=f"{delimiter} " in lines[first],
        strict=True,
    )
    width = len(names)
    line = first + 2
    try:
        for row in reader:
            if "".join(row).strip():
                if len(row) < width or any(row[width:]):
                    raise InputError(
                        f"line {line}: the header has {width} cells, but this row has {len(row)}; "
                        f"give one for each column, and quote text that holds {delimiter!r}"
                    )
                yield line, tuple(row[:width])
            line = first + 2 + reader.line_num
    except csv.Error as error:
        raise InputError(f"line {line} is not valid CSV ({error}); check its quotes") from None


def _known_columns(cells: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The job table's columns, and a note on any others. A near miss is taken for a misspelling."""
    known = cells.loc[:, cells.columns.isin(KNOWN)]
    others = [name for name in cells.columns if name not in KNOWN]
    absent = [name for name in KNOWN if name not in known and name not in NEVER_MISSPELT]
    for name in others:
        alike = [key for key in absent if key in OTHER_NAMES and re.search(OTHER_NAMES[key], name)]
        if meant := difflib.get_close_matches(name, absent, n=1, cutoff=0.7) or alike:
            raise InputError(f"unknown column {name!r}; did you mean {meant[0]!r}? Else remove it")
    if repeated := list(known.columns[known.columns.duplicated()]):
        raise InputError(f"two columns are named {repeated[0]}; remove one")
    for name in REQUIRED:
        if name in absent:
            raise InputError(
                f"no column {name} among {', '.join(cells.columns)[:200]}; rename or add one, "
                f"since a job table needs {', '.join(REQUIRED)}"
            )
    return known, [
        f"unknown columns are not read: {', '.join(map(repr, others))}"
    ] if others else []


def _with_decimal_points(cells: pd.DataFrame, delimiter: str) -> pd.DataFrame:
    """Where commas do not part the cells, they may be decimal commas, and points thousands."""
    numbers = cells[cells.columns.intersection(list(NUMBERS))].astype("str")
    text = "".join(numbers.to_numpy().ravel())
    if "," in text and "." in text:
        return cells
    if "," in text or delimiter == ";":
        marked = numbers.apply(lambda column: column.str.contains("[.,]"))
        ambiguous = numbers.apply(lambda column: column.str.fullmatch(THOUSANDS))
        if marked.equals(ambiguous):
            for column in numbers.columns:
                fix = "that may be thousands or decimals, so drop the mark or add a decimal"
                refuse(numbers[column], ambiguous[column], fix)
    return cells.assign(**{name: numbers[name].str.replace(",", ".") for name in numbers.columns})


def _job_log(cells: pd.DataFrame, notes: list[str]) -> JobLog:
    table = checked(pd.DataFrame({column: _parse(cells[column]) for column in cells.columns}))
    if (first_s := table["submit_s"].min()) > LATEST_FIRST_SUBMIT_S:
        raise InputError(
            f"the first submit_s is {first_s:.0f}, which looks like a date; a run starts at 0, "
            "so subtract it from every submit_s"
        )
    runs = (table["cpu_s"] + table["gpu_s"] > 0).to_numpy()
    skipped = {} if runs.all() else {NO_TIME: cells.index[~runs].tolist()}
    if "gpus" not in cells and "tres" in table and any(map(records_gpus, table["tres"].dropna())):
        raise InputError("tres names GPUs, but there is no column gpus; add it")
    if "gpu_s" not in cells and table["gpus"].any():
        notes = [*notes, "there is no gpu_s, so each job's GPU part is as long as its CPU part"]
    table = _in_id_order(table[runs], numbered="job" in cells)
    return JobLog(table.reset_index(drop=True), NAME, skipped, tuple(notes))


def _in_id_order(table: pd.DataFrame, numbered: bool) -> pd.DataFrame:
    """A seed's draws go to the rows in turn, so jobs with ids are put in the order of those."""
    if numbered or "source_id" not in table or table["source_id"].hasnans:
        return table.sort_values("job")
    keys = pd.DataFrame({"id": id_order(table["source_id"]), "submit_s": table["submit_s"]})
    ordered = table.loc[keys.sort_values(["id", "submit_s"], kind="stable").index]
    return ordered.assign(job=table["job"].to_numpy())


def _parse(cells: pd.Series) -> pd.Series:
    """A column in its own type, with missing values for its blanks."""
    if cells.name in NUMBERS:
        return _numbers(cells)
    text = cells.astype("str")
    if cells.name in FLAGS:
        flags = text.str.strip().str.lower().map(TRUTH)
        _refuse_unread(text[flags.isna()], "write true or false")
        return flags
    if cells.name != "name":
        text = text.str.strip()
    if cells.name in ("kind", "gpu_type"):
        text = text.str.lower()
    return text.where(text != "")


def _numbers(cells: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(cells) and not pd.api.types.is_complex_dtype(cells):
        return cells.astype(float)
    text = cells.astype("str").str.strip()
    is_number = pd.to_numeric(text, errors="coerce").notna()
    _refuse_unread(text[~is_number], "write a plain number, such as 1234.5")
    # `to_numeric` can be off by the last bit, and then a saved table would replay differently.
    return text.where(is_number).astype(float)


def _refuse_unread(text: pd.Series, fix: str) -> None:
    refuse(text, text.notna() & ~text.str.strip().str.lower().isin(BLANKS), fix)
