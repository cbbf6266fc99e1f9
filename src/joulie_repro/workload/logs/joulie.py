"""Joulie's JSON Lines trace."""

import json
import re
from collections import defaultdict
from typing import Any

from joulie_repro.errors import InputError
from joulie_repro.kinds import KINDS
from joulie_repro.workload.logs.columns import check_job_count
from joulie_repro.workload.logs.facts import EVERY, Facts, how_to_state, misspelt, numbers_by_name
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

NAME = "Joulie trace"
BASE_SPEED = "base_speed_per_core"
FACTS: tuple[str, ...] = (BASE_SPEED,)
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
    **{"": 1, "m": 1e-3, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15},
    **{"Ki": 2**10, "Mi": 2**20, "Gi": 2**30, "Ti": 2**40, "Pi": 2**50},
}
JOB_MARK = re.compile(r'"type"\s*:\s*"job"')


def recognises(line: str) -> bool:
    return bool(re.search(r'"type"\s*:\s*"(job|workload)"', line)) and line.lstrip()[0] in '{["'


def read(lines: list[str], first: int, facts: Facts) -> JobLog:
    speed = numbers_by_name(facts, BASE_SPEED).get(EVERY, 0) if BASE_SPEED in facts else 1
    if not speed:
        raise misspelt(facts, BASE_SPEED)
    check_job_count(sum(1 for line in lines if JOB_MARK.search(line)))
    jobs = {}
    skipped: Skipped = defaultdict(list)
    gang_pods = 0
    seen = set()
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            if isinstance(record, list) and JOB_MARK.search(line):
                raise json.JSONDecodeError("a list of records", line, 0)
            job = _job(record, speed)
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
        elif job in seen and job[0] is not None:
            skipped[REPEATED].append(number)
        else:
            seen.add(job)
            jobs[number] = job
            gang_pods += record.get("gang") is True
    notes = [f"{gang_pods:,} gang pods are read as separate jobs"] if gang_pods else []
    if BASE_SPEED not in facts:
        notes.append(f"work is done at speed 1; for Joulie's own, {how_to_state(BASE_SPEED)}")
    table = replay_table(from_zero(table_by_line(jobs, COLUMNS)))
    return JobLog(table, NAME, dict(skipped), tuple(notes))


def _job(record: dict[str, Any], speed: float) -> tuple[object, ...] | str:
    """A record's values for COLUMNS, or why it is skipped. Joulie leaves out zeros."""
    if record.get("type") != "job":
        return 'has work, but its type is not "job"' if "work" in record else "not a job record"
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
    profile = _default_profile(record.get("workloadClass") or {}, gpus > 0)
    profile |= {k: v for k, v in (record.get("workloadProfile") or {}).items() if v is not None}
    affinity = record["podTemplate"].get("affinity")
    return (
        str(record["jobId"]) if "jobId" in record else None,
        float(record.get("submitTimeOffsetSec", 0)),
        kind if kind in KINDS else None,
        intent.strip().lower() == "performance" if intent else _keeps_off_eco(affinity),
        cores,
        gpus,
        _quantity(requests.get("memory", 0)) / 2**30,
        core_seconds / cores / speed,
        gpu_seconds / gpus / speed if gpus else 0,
        *(float(profile[key]) for key in PROFILE.values()),
    )


def _default_profile(classes: dict[str, str], has_gpus: bool) -> dict[str, float]:
    """What Joulie takes for the keys that a workloadProfile lacks."""
    cpu, gpu = (classes.get(side, "").removeprefix(f"{side}.") for side in ("cpu", "gpu"))
    cpu_util = {"compute_bound": 0.95, "memory_bound": 0.60, "io_bound": 0.20}
    gpu_util = {"compute_bound": 0.95, "memory_bound": 0.70, "bandwidth_bound": 0.70}
    memory_bound = not {cpu, gpu}.isdisjoint({"memory_bound", "bandwidth_bound"})
    return {
        "cpuUtilization": cpu_util.get(cpu, 0.65),
        "gpuUtilization": gpu_util.get(gpu, 0.80) if has_gpus else 0,
        "memoryIntensity": 0.85 if memory_bound else 0.20 if cpu == "io_bound" else 0.45,
        "ioIntensity": 0.85 if cpu == "io_bound" else 0.10,
        "cpuFeedIntensityGpu": 0.45 if has_gpus else 0,
    }


def _keeps_off_eco(affinity: dict[str, Any] | None) -> bool:
    """Whether a pod's required node affinity allows performance nodes, and rules out eco nodes."""
    of_nodes = (affinity or {}).get("nodeAffinity") or {}
    required = of_nodes.get("requiredDuringSchedulingIgnoredDuringExecution") or {}
    terms = [term.get("matchExpressions") or [] for term in required.get("nodeSelectorTerms") or []]

    def allows(profile: str) -> bool:
        return any(all(_passes(rule, profile) for rule in term) for term in terms)

    return allows("performance") and not allows("eco")


def _passes(rule: dict[str, Any], profile: str) -> bool:
    """Whether a node with this power profile passes one rule of a node selector."""
    if rule.get("key") != "joulie.io/power-profile":
        return True
    listed = profile in (rule.get("values") or [])
    return {"In": listed, "NotIn": not listed, "Exists": True}.get(rule["operator"], False)


def _quantity(value: object) -> float:
    """A Kubernetes quantity, such as 500m or 8Gi."""
    text = str(value).strip()
    number = text.rstrip("".join(SUFFIXES))
    suffix = text.removeprefix(number)
    if suffix not in SUFFIXES:
        raise ValueError(text)
    return float(number) * SUFFIXES[suffix]
