"""Opening a job file, and choosing its format from its content."""

import gzip
import io
import zlib
from pathlib import Path
from typing import Protocol

import pandas as pd

from joulie_repro.errors import InputError
from joulie_repro.limits import MAX_LINES, MAX_LOG_BYTES
from joulie_repro.workload.logs import job_table, joulie, other_files, sacct, swf
from joulie_repro.workload.logs.facts import Facts, take_facts
from joulie_repro.workload.logs.job_log import JobLog

LogSource = str | Path | pd.DataFrame | JobLog

GZIP_MAGIC = b"\x1f\x8b"
HEAD_LINES = 200
HEAD_WIDTH = 5000


class Format(Protocol):
    """What the module of a format provides."""

    NAME: str
    FACTS: tuple[str, ...]

    def recognises(self, line: str) -> bool:
        """Whether this line, near the top of a file, marks the format."""

    def read(self, lines: list[str], first: int, facts: Facts) -> JobLog:
        """The jobs of a file, in which `lines[first]` is the first line recognised."""


FORMATS: tuple[Format, ...] = (joulie, swf, job_table, sacct)


def read_jobs(source: LogSource, **facts: object) -> JobLog:
    """The jobs of a file in any known format, gzipped or not, or of a DataFrame.

    Keywords state what a log leaves out, as lines like `# starttime=2026-03-01` at its top do.
    A Slurm log takes `starttime`, `endtime`, `gpus_per_node`, `shards_per_gpu` and `mps_per_gpu`.
    A Joulie trace takes `base_speed_per_core`.
    """
    return read_log(source, {name: str(value) for name, value in facts.items()}, {})


def read_log(source: LogSource, facts: Facts, usual_facts: Facts) -> JobLog:
    """Like `read_jobs`. The `usual_facts` hold where neither the file nor `facts` state them."""
    if isinstance(source, JobLog | pd.DataFrame):
        _check_facts(facts, job_table)
        return source if isinstance(source, JobLog) else job_table.read_frame(source)
    try:
        lines = _read_lines(Path(source))
        file_format, first = _find_format([line[:HEAD_WIDTH] for line in lines[:HEAD_LINES]])
        stated = {**take_facts(lines, first), **facts}
        _check_facts(stated, file_format)
        return file_format.read(lines, first, {**usual_facts, **stated})
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def _find_format(head: list[str]) -> tuple[Format, int]:
    for first, line in enumerate(head):
        for file_format in FORMATS:
            if file_format.recognises(line):
                return file_format, first
    raise InputError(other_files.describe_unknown(head))


def _check_facts(facts: Facts, file_format: Format) -> None:
    for name in facts:
        if name not in file_format.FACTS:
            known = ", ".join(file_format.FACTS) or "none"
            raise InputError(
                f"{name} means nothing to this {file_format.NAME} input, which takes {known}; "
                "remove it"
            )


def as_text(content: bytes) -> str:
    """Text with plain line ends. A byte that is not UTF-8 is kept as its code, like \\xe9."""
    return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", errors="backslashreplace").read()


def _read_lines(path: Path) -> list[str]:
    text = as_text(_read_bytes(path))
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
    if kind := other_files.binary_kind(content):
        raise InputError(f"it is {kind}")
    if len(content) > MAX_LOG_BYTES:
        raise InputError(
            f"it is past the limit of {MAX_LOG_BYTES // 2**20:,} MiB, decompressed; "
            "take a shorter period"
        )
    return content
