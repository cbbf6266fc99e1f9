"""The Standard Workload Format of the Parallel Workloads Archive."""

import re
from collections import defaultdict
from typing import NamedTuple

from joulie_repro.workload.logs.columns import check_job_count
from joulie_repro.workload.logs.facts import Facts
from joulie_repro.workload.logs.job_log import (
    NO_CORES,
    NO_TIME,
    REPEATED,
    JobLog,
    Skipped,
    from_zero,
    replay_table,
    table_by_line,
)

NAME = "SWF"
FACTS: tuple[str, ...] = ()
FIELDS = 18
PART_STATUSES = (2, 3, 4)
COLUMNS = (
    *("source_id", "submit_s", "cpu_s", "cores", "memory_gib", "requested_s", "account"),
    "recorded_wait_s",
)
KIB_PER_GIB = 2**20


def recognises(line: str) -> bool:
    header = r"\s*;\s*(Version|Computer|MaxProcs|MaxNodes)\s*:"
    record = rf"\s*(-?[\d.]+\s+){{{FIELDS - 1}}}-?[\d.]+\s*$"
    return bool(re.match(f"{header}|{record}", line, re.IGNORECASE))


class Record(NamedTuple):
    """The fields that are used. The format writes -1 for unknown."""

    job: str
    submit_s: float
    wait_s: float
    run_s: float
    cores: float
    kib_per_core: float
    requested_s: float
    status: float
    group: str


def read(lines: list[str], first: int, facts: Facts) -> JobLog:
    rows = [number for number, line in enumerate(lines, 1) if line.lstrip()[:1] not in ("", ";")]
    check_job_count(len(rows))
    records: dict[int, Record] = {}
    skipped: Skipped = defaultdict(list)
    for number in rows:
        if record := _record(lines[number - 1].split()):
            records[number] = record
        else:
            skipped[f"not {FIELDS} numbers"].append(number)
    _count_parts_once(records, skipped)

    jobs = {}
    seen = set()
    for number, record in records.items():
        job = REPEATED if record in seen else _job(record)
        seen.add(record)
        if isinstance(job, str):
            skipped[job].append(number)
        else:
            jobs[number] = job
    table = replay_table(from_zero(table_by_line(jobs, COLUMNS)))
    return JobLog(table, NAME, dict(skipped), processors=_processors(lines[: min(jobs, default=0)]))


def _count_parts_once(records: dict[int, Record], skipped: Skipped) -> None:
    """A preempted job has a line for each part, and may also have one for the whole."""
    parts = {line: record for line, record in records.items() if record.status in PART_STATUSES}
    summarised = {job.job for line, job in records.items() if line not in parts and job.run_s > 0}
    last_end_s: dict[str, float] = {}
    for line, part in parts.items():
        if part.job in summarised:
            skipped["a part of a job that has a summary line"].append(line)
            del records[line]
        elif part.submit_s >= 0 or part.job in last_end_s:
            # A later part has no submit time. It waits from the end of the one before.
            submit_s = part.submit_s if part.submit_s >= 0 else last_end_s[part.job]
            records[line] = part._replace(submit_s=submit_s)
            last_end_s[part.job] = submit_s + max(part.wait_s, 0) + max(part.run_s, 0)


def _record(fields: list[str]) -> Record | None:
    if len(fields) != FIELDS:
        return None
    try:
        submit_s, wait_s, run_s, allocated, _, used_kib = map(float, fields[1:7])
        requested, requested_s, requested_kib, status = map(float, fields[7:11])
    except ValueError:
        return None
    cores = allocated if allocated > 0 else requested
    kib = requested_kib if requested_kib > 0 else max(used_kib, 0)
    return Record(fields[0], submit_s, wait_s, run_s, cores, kib, requested_s, status, fields[12])


def _job(record: Record) -> tuple[object, ...] | str:
    """A record's values for COLUMNS, or why it is skipped."""
    if record.run_s <= 0:
        return NO_TIME
    if record.cores <= 0:
        return NO_CORES
    if record.submit_s < 0:
        return "no submit time"
    return (
        record.job,
        record.submit_s,
        record.run_s,
        record.cores,
        record.cores * record.kib_per_core / KIB_PER_GIB,
        record.requested_s if record.requested_s > 0 else None,
        record.group if record.group != "-1" else None,
        record.wait_s if record.wait_s >= 0 else None,
    )


def _processors(header: list[str]) -> int | None:
    for key in ("MaxProcs", "MaxNodes"):
        for line in header:
            if match := re.match(
                rf"\s*;\s*{key}\s*:\s*([1-9]\d{{0,9}})(\s|$)", line, re.IGNORECASE
            ):
                return int(match[1])
    return None
