"""The values in one row of `sacct` output."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from typing import TypeVar

from joulie_repro.workload.logs.job_log import NO_CORES, NO_TIME
from joulie_repro.workload.logs.tres import (
    GPU,
    SHARED_GPUS,
    gres_counts,
    parse_count,
    parse_tres,
)

UNSET = frozenset(("", "unknown", "none", "unlimited", "partition_limit", "invalid", "(null)"))
ACTIVE_STATES = ("running", "suspended", "completing")
JOB_ID = re.compile(r"\d[\w\[\]%,:+.-]*")
DURATION = re.compile(r"(?:(?:(\d+)-)?(\d+):)?(\d+):(\d\d(?:\.\d+)?)")
ENERGY_ITEM = re.compile(r",energy=(\d+)(?=,|$)")
THOUSANDS_MARK = re.compile(r"[,.\s](?=\d{3}\b)")
OLDER_COLUMNS = (
    *("alloccpus", "ncpus", "allocnodes", "nnodes"),
    *("allocgres", "reqgres", "reqtres", "reqmem"),
)
LEAST_FALSE_ENERGY_J = 1e18  # a failed meter is written as about 2**64

Value = TypeVar("Value")


class Unreadable(Exception):
    """A row that is not as sacct writes it."""


@dataclass(slots=True)
class Run:
    """One stretch for which a job held its resources. Times are seconds since 1970."""

    cluster: str | None
    source_id: str
    submitted_s: float
    arrival_s: float
    start_s: float
    end_s: float
    elapsed_s: float
    requested_s: float | None
    running: bool
    cores: float
    tres: str
    energy_j: float | None
    account: str | None
    partition: str | None
    name: str | None = field(compare=False)


def parse_row(cells: dict[str, str]) -> Run | str:
    """The run in a row, or why it has none, given its cells by lower-case column name."""
    job_id = cells.get("jobid", cells.get("jobidraw", "")).strip()
    if not JOB_ID.fullmatch(job_id):
        raise Unreadable("JobID is not written like 1234")
    if "." in job_id:
        return "a step of a job"

    submitted_s = _value(cells, "Submit", timestamp_s)
    eligible_s = _value(cells, "Eligible", timestamp_s)
    start_s = _value(cells, "Start", timestamp_s)
    end_s = _value(cells, "End", timestamp_s)
    elapsed_s = _value(cells, "Elapsed", _duration_s) or _value(cells, "ElapsedRaw", parse_count)
    limit_s = _value(cells, "Timelimit", _duration_s)
    limit_s = limit_s or 60 * (_value(cells, "TimelimitRaw", parse_count) or 0)
    # AllocTRES has the energy too. Without that, many jobs have the same text.
    allocated = cells.get("alloctres", "")
    metered = ENERGY_ITEM.search(allocated)
    allocated = allocated.replace(metered[0], "") if metered else allocated
    tres, cores = _allocation(allocated, *map(cells.get, OLDER_COLUMNS))
    energy_j = _joules(cells.get("consumedenergyraw") or (metered[1] if metered else ""))
    state = cells.get("state", "").strip().lower()

    if state == "pending" or ("start" in cells and start_s is None):
        return "never started"
    unended = "end" in cells and end_s is None
    if unended and state and state not in ACTIVE_STATES:
        return "is over, but has no end time"
    if not elapsed_s:
        return NO_TIME
    if not cores:
        return NO_CORES
    if submitted_s is None:
        return "no submit time"
    if start_s is None:
        start_s = end_s - elapsed_s if end_s else max(submitted_s, eligible_s or 0)
    return Run(
        cluster=cells.get("cluster"),
        source_id=job_id,
        submitted_s=submitted_s,
        arrival_s=max(submitted_s, min(eligible_s or 0, start_s)),
        start_s=start_s,
        end_s=max(end_s or 0, start_s + elapsed_s),
        elapsed_s=elapsed_s,
        requested_s=limit_s or None,
        running=unended or state in ACTIVE_STATES,
        cores=cores,
        tres=tres,
        energy_j=energy_j if 0 < energy_j < LEAST_FALSE_ENERGY_J else None,
        account=cells.get("account", "").strip() or None,
        partition=cells.get("partition", "").strip() or None,
        name=cells.get("jobname", "").strip() or None,
    )


def _value(cells: dict[str, str], column: str, parse: Callable[[str], Value]) -> Value | None:
    text = cells.get(column.lower(), "").strip()
    try:
        return None if text.lower() in UNSET else parse(text)
    except ValueError:
        raise Unreadable(f"{column} is not written like {EXAMPLES[parse]}") from None


@lru_cache(maxsize=4096)  # a log repeats a few allocations many times
def _allocation(allocated: str, *older_cells: str | None) -> tuple[str, float]:
    """A row's TRES and cores. What AllocTRES lacks comes from older columns."""
    cells = {name: text for name, text in zip(OLDER_COLUMNS, older_cells, strict=True) if text}
    held = _value({"alloctres": allocated}, "AllocTRES", parse_tres) or {}
    cores = held.get("cpu") or _first_count(cells, "AllocCPUS", "NCPUS")
    nodes = held.get("node") or _first_count(cells, "AllocNodes", "NNodes")
    older = {"cpu": cores, "node": nodes}
    if not held:
        older["mem"] = _requested_mib(cells, cores, nodes)
        older = (_value(cells, "ReqTRES", parse_tres) or {}) | {k: v for k, v in older.items() if v}
    if held.keys().isdisjoint((GPU, *SHARED_GPUS)):
        older |= _older_gres(cells, nodes)
    items = [allocated.strip()] if held else []
    items += [f"{name}={n:.15g}" for name, n in older.items() if n and name not in held]
    return ",".join(items), cores


def _first_count(cells: dict[str, str], *columns: str) -> float:
    return next(filter(None, (_value(cells, column, parse_count) for column in columns)), 0)


def _requested_mib(cells: dict[str, str], cores: float, nodes: float) -> float:
    """ReqMem ends in c for each core, and in n for each node. Otherwise it is the whole job's."""
    text = cells.get("reqmem", "").strip().lower()
    times = {"c": cores, "n": nodes or 1}.get(text[-1:], 1)
    return times * (_value({"reqmem": text.rstrip("cn?")}, "ReqMem", _memory_mib) or 0)


def _older_gres(cells: dict[str, str], nodes: float) -> dict[str, float]:
    """AllocGRES counts for the whole job. ReqGRES counts for each node, unless it says PER_JOB."""
    if allocated := _value(cells, "AllocGRES", gres_counts):
        return allocated
    times = 1 if "per_job" in cells.get("reqgres", "").lower() else nodes or 1
    return {name: times * n for name, n in (_value(cells, "ReqGRES", gres_counts) or {}).items()}


def _joules(text: str) -> float:
    """0 where it is no number, since a job can be replayed without its energy."""
    try:
        # It is a whole number, so a spreadsheet's marks can only part thousands.
        return float(THOUSANDS_MARK.sub("", text)) if text else 0
    except ValueError:
        return 0


def _memory_mib(text: str) -> float:
    return parse_tres(f"mem={text}")["mem"]


def timestamp_s(text: str) -> float:
    """Seconds since 1970, from ISO 8601 or from SLURM_TIME_FORMAT=%s."""
    if text.isdecimal() and len(text) == 10:
        return float(text)
    if ":" not in text:
        raise ValueError(text)
    moment = datetime.fromisoformat(text.replace("/", "-"))
    return ((moment - _EPOCH) if moment.tzinfo else (moment - _NAIVE_EPOCH)).total_seconds()


def _duration_s(text: str) -> float:
    match = DURATION.fullmatch(text)
    if not match:
        raise ValueError(text)
    days, hours, minutes, seconds = map(float, match.groups("0"))
    return ((days * 24 + hours) * 60 + minutes) * 60 + seconds


_NAIVE_EPOCH = datetime(1970, 1, 1)
_EPOCH = _NAIVE_EPOCH.replace(tzinfo=UTC)
EXAMPLES: dict[object, str] = {
    timestamp_s: "2026-03-02T08:00:00, which SLURM_TIME_FORMAT=standard gives",
    _duration_s: "1-02:30:00",
    parse_count: "16",
    parse_tres: "cpu=4,mem=16G",
    gres_counts: "gpu:a100:2",
    _memory_mib: "4000Mc",
}
