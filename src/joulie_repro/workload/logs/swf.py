"""The Standard Workload Format of the Parallel Workloads Archive."""

import re
from collections import defaultdict

from joulie_repro.workload.logs.columns import check_job_count
from joulie_repro.workload.logs.job_log import (
    NO_CORES,
    NO_TIME,
    JobLog,
    Skipped,
    replay_table,
    table_by_line,
)

NAME = "SWF"
FIELDS = 18
COLUMNS = (
    *("source_id", "submit_s", "cpu_s", "cores", "memory_gib", "requested_s", "account"),
    "recorded_wait_s",
)
KIB_PER_GIB = 2**20


def recognises(line: str) -> bool:
    header = r"\s*;\s*(Version|Computer|MaxProcs|MaxNodes)\s*:"
    record = rf"\s*(-?[\d.]+\s+){{{FIELDS - 1}}}-?[\d.]+\s*$"
    return bool(re.match(f"{header}|{record}", line, re.IGNORECASE))


def read(lines: list[str], first: int) -> JobLog:
    rows = [number for number, line in enumerate(lines, 1) if line.lstrip()[:1] not in ("", ";")]
    check_job_count(len(rows))
    jobs = {}
    skipped: Skipped = defaultdict(list)
    for number in rows:
        job = _job(lines[number - 1].split())
        if isinstance(job, str):
            skipped[job].append(number)
        else:
            jobs[number] = job
    table = replay_table(table_by_line(jobs, COLUMNS))
    return JobLog(table, NAME, dict(skipped), processors=_processors(lines[: min(jobs, default=0)]))


def _job(fields: list[str]) -> tuple[object, ...] | str:
    """A row's values for COLUMNS, or why it is skipped. The format writes -1 for unknown."""
    malformed = f"not {FIELDS} numbers"
    if len(fields) != FIELDS:
        return malformed
    try:
        submit_s, wait_s, run_s, allocated, _, used_kib, requested, requested_s, requested_kib = (
            map(float, fields[1:10])
        )
    except ValueError:
        return malformed
    cores = allocated if allocated > 0 else requested
    if run_s <= 0:
        return NO_TIME
    if cores <= 0:
        return NO_CORES
    if submit_s < 0:
        return "no submit time"
    kib_per_core = requested_kib if requested_kib > 0 else max(used_kib, 0)
    group = fields[12]
    return (
        fields[0],
        submit_s,
        run_s,
        cores,
        cores * kib_per_core / KIB_PER_GIB,
        requested_s if requested_s > 0 else None,
        group if group != "-1" else None,
        wait_s if wait_s >= 0 else None,
    )


def _processors(header: list[str]) -> int | None:
    for key in ("MaxProcs", "MaxNodes"):
        for line in header:
            if match := re.match(
                rf"\s*;\s*{key}\s*:\s*([1-9]\d{{0,9}})(\s|$)", line, re.IGNORECASE
            ):
                return int(match[1])
    return None
