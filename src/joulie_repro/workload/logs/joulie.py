"""Joulie's JSON Lines trace."""

import json
import re
from collections import defaultdict
from typing import Any

from joulie_repro.errors import InputError
from joulie_repro.kinds import KINDS
from joulie_repro.workload.logs.columns import check_job_count
from joulie_repro.workload.logs.job_log import (
    NO_CORES,
    NO_TIME,
    JobLog,
    Skipped,
    replay_table,
    table_by_line,
)

NAME = "Joulie trace"
PROFILE = {
    "cpu_util": "cpuUtilization",
    "gpu_util": "gpuUtilization",
    "memory_intensity": "memoryIntensity",
    "io_intensity": "ioIntensity",
    "feed_intensity": "cpuFeedIntensityGpu",
}
COLUMNS = (
    *("source_id", "submit_s", "kind", "performance"),
    *("cores", "gpus", "memory_gib", "cpu_s", "gpu_s"),
    *PROFILE,
)
GPU_RESOURCES = ("nvidia.com/gpu", "amd.com/gpu")
SUFFIXES = {
    **{"": 1, "m": 1e-3, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12},
    **{"Ki": 2**10, "Mi": 2**20, "Gi": 2**30, "Ti": 2**40},
}
JOB_MARK = re.compile(r'"type"\s*:\s*"job"')


def recognises(line: str) -> bool:
    return line.lstrip().startswith(("{", "[{"))


def read(lines: list[str], first: int) -> JobLog:
    check_job_count(sum(1 for line in lines if JOB_MARK.search(line)))
    jobs = {}
    skipped: Skipped = defaultdict(list)
    gang_pods = 0
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            job = _job(record) if record.get("type") == "job" else "not a job record"
        except (json.JSONDecodeError, RecursionError):
            if JOB_MARK.search(line):
                raise InputError(
                    f"line {number} is not valid JSON; write each record whole on its own line"
                ) from None
            job = "not JSON"
        except KeyError as error:
            job = f"no {error.args[0]}"
        except (AttributeError, TypeError, ValueError, OverflowError):
            job = "a record or value of the wrong type"
        if isinstance(job, str):
            skipped[job].append(number)
        else:
            jobs[number] = job
            gang_pods += record.get("gang") is True
    notes = (f"{gang_pods:,} gang pods are read as separate jobs",) if gang_pods else ()
    return JobLog(replay_table(table_by_line(jobs, COLUMNS)), NAME, dict(skipped), notes)


def _job(record: dict[str, Any]) -> tuple[object, ...] | str:
    """A record's values for COLUMNS, or why it is skipped. Joulie leaves out zeros."""
    requests = record["podTemplate"]["requests"]
    cores = _quantity(requests.get("cpu", 0))
    gpus = sum(_quantity(requests.get(name, 0)) for name in GPU_RESOURCES)
    core_seconds = float(record["work"].get("cpuUnits", 0))
    gpu_seconds = float(record["work"].get("gpuUnits", 0))
    if cores == 0:
        return NO_CORES
    if core_seconds == gpu_seconds == 0:
        return NO_TIME
    if gpu_seconds and not gpus:
        return f"GPU work, but no request for {' or '.join(GPU_RESOURCES)}"
    kind = record.get("workloadType")
    intent = record.get("intentClass")
    profile = record.get("workloadProfile")
    return (
        record.get("jobId"),
        float(record.get("submitTimeOffsetSec", 0)),
        kind if kind in KINDS else None,
        intent.strip().lower() == "performance" if intent else None,
        cores,
        gpus,
        _quantity(requests.get("memory", 0)) / 2**30,
        core_seconds / cores,
        gpu_seconds / gpus if gpus else 0,
        *(float(profile.get(key, 0)) if profile else None for key in PROFILE.values()),
    )


def _quantity(value: object) -> float:
    """A Kubernetes quantity, such as 500m or 8Gi."""
    text = str(value).strip()
    number = text.rstrip("".join(SUFFIXES))
    suffix = text.removeprefix(number)
    if suffix not in SUFFIXES:
        raise ValueError(text)
    return float(number) * SUFFIXES[suffix]
