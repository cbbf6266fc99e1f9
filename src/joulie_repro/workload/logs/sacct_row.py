"""The values in one row of `sacct` output."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from functools import lru_cache
from typing import TypeVar

from joulie_repro.workload.logs.job_log import NO_CORES, NO_TIME
from joulie_repro.workload.logs.tres import GPU, MIB_PER_GIB, SUFFIXES, parse_tres, split_suffix

# The name comes last, so that rows can be compared without it.
COLUMNS = (
    *("source_id", "submit_s", "cpu_s", "requested_s", "cores", "gpus", "memory_gib", "nodes"),
    *("gpu_type", "recorded_wait_s", "energy_j", "account", "partition", "tres", "name"),
)
UNSET = frozenset(("", "unknown", "none", "unlimited", "partition_limit", "invalid"))
JOB_ID = re.compile(r"\d[\w\[\]%,:+.-]*")
DURATION = re.compile(r"(?:(?:(\d+)-)?(\d+):)?(\d+):(\d\d(?:\.\d+)?)")

Row = tuple[object, ...] | str
"""A job's values for COLUMNS, or why the row is skipped."""
Value = TypeVar("Value")


class Unreadable(Exception):
    """A row that is not as sacct writes it."""


def parse_row(cells: dict[str, str]) -> Row:
    """The job in a row, given its cells by lower-case column name."""
    job_id = cells.get("jobid", cells.get("jobidraw", "")).strip()
    if not JOB_ID.fullmatch(job_id):
        raise Unreadable("JobID is not written like 1234")
    if "." in job_id:
        return "a step of a job"

    def value(column: str, parse: Callable[[str], Value]) -> Value | None:
        text = cells.get(column.lower(), "").strip()
        try:
            return None if text.lower() in UNSET else parse(text)
        except ValueError:
            raise Unreadable(f"{column} is not written like {EXAMPLES[parse]}") from None

    submit_s = value("Submit", _timestamp_s)
    start_s = value("Start", _timestamp_s)
    end_s = value("End", _timestamp_s)
    elapsed_s = value("ElapsedRaw", _count) or value("Elapsed", _duration_s)
    limit_s = value("Timelimit", _duration_s) or 60 * (value("TimelimitRaw", _count) or 0)
    tres = value("AllocTRES", _tres) or {}
    cores = tres.get("cpu") or value("AllocCPUS", _count) or value("NCPUS", _count)
    nodes = tres.get("node") or value("AllocNodes", _count) or value("NNodes", _count)

    if "start" in cells and start_s is None:
        return "never started"
    if "end" in cells and end_s is None:
        return "had not ended"
    if not elapsed_s:
        return NO_TIME
    if not cores:
        return NO_CORES
    if submit_s is None:
        return "no submit time"
    types = [name.removeprefix(f"{GPU}:") for name in tres if name.startswith(f"{GPU}:")]
    return (
        job_id,
        submit_s,
        elapsed_s,
        limit_s or None,
        cores,
        tres.get(GPU, 0),
        tres.get("mem", 0) / MIB_PER_GIB,
        round(nodes) if nodes else None,
        types[0] if len(types) == 1 else None,
        None if start_s is None else max(start_s - submit_s, 0),
        value("ConsumedEnergyRaw", _count) or None,
        *(cells.get(name, "").strip() or None for name in ("account", "partition", "alloctres")),
        cells.get("jobname", "").strip() or None,
    )


def _timestamp_s(text: str) -> float:
    """Seconds since 1970, from ISO 8601 or from SLURM_TIME_FORMAT=%s."""
    if text.isdecimal() and len(text) == 10:
        return float(text)
    if ":" not in text:
        raise ValueError(text)
    moment = datetime.fromisoformat(text.replace("/", "-"))
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _duration_s(text: str) -> float:
    match = DURATION.fullmatch(text)
    if not match:
        raise ValueError(text)
    days, hours, minutes, seconds = map(float, match.groups("0"))
    return ((days * 24 + hours) * 60 + minutes) * 60 + seconds


def _count(text: str) -> float:
    """A count, which sacct may shorten to the like of 2K."""
    number, suffix = split_suffix(text)
    return number * SUFFIXES[suffix]


# A log repeats a few allocations many times.
_tres = lru_cache(maxsize=4096)(parse_tres)

EXAMPLES: dict[object, str] = {
    _timestamp_s: "2026-03-02T08:00:00",
    _duration_s: "1-02:30:00",
    _count: "16",
    _tres: "cpu=4,mem=16G",
}
