"""Slurm's accounting log, from `sacct --parsable2` or `--parsable`."""

import math
import re
from collections import defaultdict
from dataclasses import fields
from functools import cache
from operator import attrgetter

import numpy as np
import pandas as pd

from joulie_repro.errors import InputError
from joulie_repro.workload.logs import header, sacct_gpus, sacct_runs
from joulie_repro.workload.logs.columns import check_job_count
from joulie_repro.workload.logs.facts import Facts, how_to_state, misspelt, numbers_by_name
from joulie_repro.workload.logs.job_log import JobLog, Skipped, replay_table, table_by_line
from joulie_repro.workload.logs.sacct_layout import COMMAND_COLUMNS, SACCT_COMMAND, Layout
from joulie_repro.workload.logs.sacct_row import Run, timestamp_s
from joulie_repro.workload.logs.tres import MIB_PER_GIB, parse_tres

NAME = "sacct"
FACTS: tuple[str, ...] = ("starttime", "endtime", "gpus_per_node", "shards_per_gpu", "mps_per_gpu")
RUN_COLUMNS = [field.name for field in fields(Run)]
RESOURCES = ["tres", "gpus", "gpu_type", "memory_gib", "nodes"]
KEPT = ["source_id", "requested_s", "cores", "energy_j", "account", "partition", "name"]
ID_COLUMN = re.compile(r"job[ _-]?id", re.IGNORECASE)
# A longer wait before anything ran means that the log lacks the jobs that it waited for.
LONGEST_FIRST_WAIT_S = 6 * 3600
DAY_S = 86_400


def recognises(line: str) -> bool:
    if "sacct " in line:  # a pasted command names the columns too
        return False
    layout = Layout(line)
    named = not {"jobid", "jobidraw", "alloctres"}.isdisjoint(layout.names)
    # A dump that lacks a column is recognised, so that it can be refused with the right command.
    return named and (not layout.missing or (layout.delimiter == "|" and len(layout.names) > 1))


def read(lines: list[str], first: int, facts: Facts) -> JobLog:
    runs, skipped, layouts = _read_runs(lines, first)
    sacct_runs.join_repeats(runs, skipped)
    sacct_runs.split_resizes(runs, skipped)
    from_s, until_s = (
        _moment_s(facts, "starttime", -math.inf),
        _moment_s(facts, "endtime", math.inf),
    )
    if "starttime" in facts or "endtime" in facts:
        sacct_runs.clip_to_window(runs, skipped, from_s, until_s)
    values = attrgetter(*RUN_COLUMNS)
    table = table_by_line({line: values(run) for line, run in runs.items()}, RUN_COLUMNS)
    skipped = {reason: sorted(numbers) for reason, numbers in skipped.items()}
    if table.empty:
        return JobLog(table, NAME, skipped)  # which says why it is empty

    truncated = all(layout.has(*COMMAND_COLUMNS) for layout in layouts)
    origin_s = from_s if "starttime" in facts else _origin_s(table, truncated)
    jobs = _jobs(table, origin_s, truncated).join(_resources(table, facts))
    if not all(layout.has("Start") for layout in layouts):
        jobs = jobs.drop(columns="recorded_wait_s")
    notes = [
        *header.title_notes(lines, first),
        *_time_notes(table, origin_s, window_stated="starttime" in facts),
        *_column_notes(layouts),
        *_resource_notes(jobs, facts),
    ]
    # Of the jobs that arrive at the window's start, those that were running go first.
    precedence = (table["start_s"] - origin_s).where(table["arrival_s"] < origin_s, 0)
    return JobLog(replay_table(jobs, precedence), NAME, skipped, tuple(notes))


def _read_runs(lines: list[str], first: int) -> tuple[sacct_runs.Runs, Skipped, list[Layout]]:
    """Dumps may be joined end to end, and each has its own header."""
    starts = [
        index
        for index in range(first, len(lines))
        if index == first or (ID_COLUMN.search(lines[index]) and _is_header(lines[index]))
    ]
    dumps = [
        (Layout(lines[start]), start + 1, end)
        for start, end in zip(starts, [*starts[1:], len(lines)], strict=True)
    ]
    for layout, _, _ in dumps:
        if layout.missing:
            raise InputError(
                f"a sacct log needs {layout.missing[0]}; make it with: {SACCT_COMMAND}"
            )
    check_job_count(sum(layout.count_jobs(lines[start:end]) for layout, start, end in dumps))
    runs = {}
    skipped: Skipped = defaultdict(list)
    for layout, start, end in dumps:
        for number, row in layout.rows(lines, start, end):
            if isinstance(row, str):
                skipped[row].append(number)
            else:
                runs[number] = row
    return runs, skipped, [layout for layout, _, _ in dumps]


def _is_header(line: str) -> bool:
    """Whether a line below the first header is another. A job, too, can be named JobID."""
    return not re.search(r"\d\d", line) and recognises(line)


def _moment_s(facts: Facts, name: str, unset_s: float) -> float:
    if name not in facts:
        return unset_s
    text = facts[name]
    try:
        return timestamp_s(f"{text}T00:00" if re.fullmatch(r"\d{4}-\d\d-\d\d", text) else text)
    except ValueError:
        raise misspelt(facts, name) from None


def _origin_s(runs: pd.DataFrame, truncated: bool) -> float:
    """When the replay starts. `--truncate` moves starts to the window's edge, but not submits."""
    first_arrival_s, first_start_s = runs["arrival_s"].min(), runs["start_s"].min()
    if truncated or first_start_s - first_arrival_s > LONGEST_FIRST_WAIT_S:
        return float(max(first_start_s, first_arrival_s))
    return float(first_arrival_s)


def _jobs(runs: pd.DataFrame, origin_s: float, truncated: bool) -> pd.DataFrame:
    arrival_s = np.maximum(runs["arrival_s"], origin_s)
    jobs = runs[KEPT].assign(
        submit_s=arrival_s - origin_s,
        cpu_s=runs["elapsed_s"],
        recorded_wait_s=np.maximum(runs["start_s"] - arrival_s, 0),
    )
    if truncated:
        # sacct cuts the times of a run at the window's edge, but gives the energy of all of it.
        at_start = (runs["start_s"] <= origin_s) & (runs["arrival_s"] < origin_s)
        jobs["energy_j"] = jobs["energy_j"].mask(at_start | runs["end_s"].eq(runs["end_s"].max()))
    return jobs


def _resources(runs: pd.DataFrame, facts: Facts) -> pd.DataFrame:
    @cache
    def resources(recorded: str, partition: str) -> tuple[object, ...]:
        tres = sacct_gpus.with_stated_gpus(recorded, partition, facts)
        held = parse_tres(tres)
        gpus, gpu_type = sacct_gpus.cards_held(held, partition, facts)
        nodes = round(held.get("node", 0)) or None
        return tres, gpus, gpu_type, held.get("mem", 0) / MIB_PER_GIB, nodes

    rows = map(resources, runs["tres"].tolist(), runs["partition"].fillna("").tolist())
    return pd.DataFrame(rows, index=runs.index, columns=RESOURCES)


def _time_notes(runs: pd.DataFrame, origin_s: float, window_stated: bool) -> list[str]:
    notes = [f"time 0 is {_date(origin_s)}, and the log ends at {_date(runs['end_s'].max())}"]
    if early := (runs["arrival_s"] < origin_s).sum():
        notes.append(f"running or waiting at time 0, so arriving then: {early:,} of the jobs")
    if running := runs["running"].sum():
        notes.append(f"not ended, so counted for as long as they had run: {running:,} of the jobs")
    if repeats := runs.duplicated(["cluster", "source_id"]).sum():
        notes.append(
            f"rows that repeat a job id, after a requeue or a resize, count too: {repeats:,}"
        )
    first_end_s = runs["end_s"].min()
    if not window_stated and first_end_s - origin_s > DAY_S and len(runs) > 1:
        notes.append(
            f"no job ended before {_date(first_end_s)}. If sacct's window began about then, the "
            f"days before lack most of their jobs: {how_to_state('starttime', _date(first_end_s))}"
        )
    return notes


def _column_notes(layouts: list[Layout]) -> list[str]:
    notes = []
    if not all(layout.has("Eligible") for layout in layouts):
        notes.append("no Eligible, so jobs arrive when submitted, even if something held them back")
    if not all(layout.has("AllocTRES") for layout in layouts):
        older = [
            name for name in ("AllocGRES", "ReqGRES", "ReqTRES", "ReqMem") if layouts[0].has(name)
        ]
        source = (
            f"GPUs and memory come only from {', '.join(older)}" if older else "no GPUs or memory"
        )
        notes.append(f"no AllocTRES, so {source}")
    return notes


def _resource_notes(jobs: pd.DataFrame, facts: Facts) -> list[str]:
    notes = []
    partitions = set(jobs["partition"].dropna().astype("str").str.lower())
    if unknown := numbers_by_name(facts, "gpus_per_node").keys() - partitions - {""}:
        notes.append(f"gpus_per_node names {min(unknown)!r}, but no job is of that partition")
    if sacct_gpus.lacks_gpus(jobs):
        notes.append(f"no job holds a GPU. {sacct_gpus.UNRECORDED}")
    if parts := (jobs["gpus"] % 1 > 0).sum():
        notes.append(f"a part of a GPU counts as that share of the card: {parts:,} of the jobs")
    others = set(re.findall(r"gres/(\w+)", " ".join(jobs["tres"].unique()).lower()))
    if others := others - {"gpu", "shard", "mps", "gpumem", "gpuutil"}:
        notes.append(f"only billing counts these resources: {', '.join(sorted(others))}")
    return notes


def _date(moment_s: float) -> str:
    return pd.Timestamp(round(moment_s), unit="s").isoformat()
