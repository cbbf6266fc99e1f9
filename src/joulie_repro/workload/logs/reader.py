"""Opening a job file, and choosing its format from its content."""

import gzip
import io
import zlib
from pathlib import Path
from typing import Protocol

import pandas as pd

from joulie_repro.errors import InputError
from joulie_repro.limits import MAX_LINES, MAX_LOG_BYTES
from joulie_repro.workload.logs import job_table, joulie, sacct, swf
from joulie_repro.workload.logs.columns import REQUIRED
from joulie_repro.workload.logs.job_log import JobLog

LogSource = str | Path | pd.DataFrame | JobLog

GZIP_MAGIC = b"\x1f\x8b"
HEAD_LINES = 200
HEAD_WIDTH = 5000


class Format(Protocol):
    """What the module of a format provides."""

    NAME: str

    def recognises(self, line: str) -> bool:
        """Whether this line, near the top of a file, marks the format."""

    def read(self, lines: list[str], first: int) -> JobLog:
        """The jobs of a file, in which `lines[first]` is the first line recognised."""


FORMATS: tuple[Format, ...] = (joulie, swf, job_table, sacct)


def read_jobs(source: LogSource) -> JobLog:
    """The jobs of a file in any known format, gzipped or not, or of a DataFrame."""
    if isinstance(source, JobLog):
        return source
    if isinstance(source, pd.DataFrame):
        return job_table.read_frame(source)
    try:
        return _read_any_format(_read_lines(Path(source)))
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def _read_any_format(lines: list[str]) -> JobLog:
    for first, line in enumerate(lines[:HEAD_LINES]):
        for file_format in FORMATS:
            if file_format.recognises(line[:HEAD_WIDTH]):
                return file_format.read(lines, first)
    names = ", ".join(file_format.NAME for file_format in FORMATS)
    raise InputError(
        f"found no header or record of a known format ({names}); a job table starts with "
        f"{','.join(REQUIRED)}, and a Slurm log comes from: {sacct.SACCT_COMMAND}"
    )


def _read_lines(path: Path) -> list[str]:
    try:
        text = io.TextIOWrapper(io.BytesIO(_read_bytes(path)), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not UTF-8 text; save the file as UTF-8") from None
    if text.count("\n") > MAX_LINES:
        raise InputError(f"it is past the limit of {MAX_LINES:,} lines; take a shorter period")
    if not text or text.isspace():
        raise InputError("it is empty; name a file that holds jobs")
    return text.split("\n")


def _read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            stream = gzip.GzipFile(fileobj=file) if file.peek().startswith(GZIP_MAGIC) else file
            content = stream.read(MAX_LOG_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError("the gzip data is damaged or cut short; copy the file again") from None
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}") from None
    if len(content) > MAX_LOG_BYTES:
        raise InputError(
            f"it is past the limit of {MAX_LOG_BYTES // 2**20:,} MiB, decompressed; "
            "take a shorter period"
        )
    return content
