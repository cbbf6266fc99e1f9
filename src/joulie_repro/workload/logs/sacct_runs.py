"""Counting each job's work once, and only inside the window that was asked for."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from itertools import pairwise

from joulie_repro.workload.logs.job_log import REPEATED, Skipped
from joulie_repro.workload.logs.sacct_row import Run

OUTSIDE = "outside the window"

Runs = dict[int, Run]
"""By line number."""


def join_repeats(runs: Runs, skipped: Skipped) -> None:
    """Make one run of the rows that several dumps give of it, whole or in pieces."""
    for lines in _groups(runs, lambda run: (run.submitted_s, run.cores)):
        lines.sort(key=lambda line: (runs[line].start_s, -runs[line].end_s, runs[line].running))
        kept = runs[lines[0]]
        for line in lines[1:]:
            run = runs[line]
            if (
                run.start_s > kept.end_s
            ):  # requeued, so it could not start before the last run ended
                run.arrival_s = max(run.arrival_s, kept.end_s)
                kept = run
                continue
            if run.end_s > kept.end_s:
                kept.elapsed_s += _elapsed_between(run, kept.end_s, run.end_s)
                kept.end_s, kept.running, kept.energy_j = run.end_s, run.running, run.energy_j
            skipped[REPEATED].append(line)
            del runs[line]


def split_resizes(runs: Runs, skipped: Skipped) -> None:
    """Slurm gives each size of a job the job's own start. Each began when the one before ended."""
    for lines in _groups(runs, lambda run: run.start_s):
        ends = sorted((runs[line].end_s, runs[line].submitted_s, line) for line in lines)
        for (resized_s, _, _), (end_s, _, line) in pairwise(ends):
            runs[line].arrival_s = max(runs[line].arrival_s, resized_s)
            if not _clip(runs[line], resized_s, end_s):
                skipped[REPEATED].append(line)
                del runs[line]


def clip_to_window(runs: Runs, skipped: Skipped, from_s: float, until_s: float) -> None:
    for line in list(runs):
        if not _clip(runs[line], from_s, until_s):
            skipped[OUTSIDE].append(line)
            del runs[line]


def _clip(run: Run, from_s: float, until_s: float) -> bool:
    """Keep only the part of a run between two times, and say whether there is one."""
    start_s, end_s = max(run.start_s, from_s), min(run.end_s, until_s)
    if start_s >= end_s:
        return False
    if (start_s, end_s) != (run.start_s, run.end_s):
        run.elapsed_s = _elapsed_between(run, start_s, end_s)
        run.start_s, run.end_s = start_s, end_s
        run.energy_j = None  # the meter's reading is of the whole run
    return True


def _elapsed_between(run: Run, from_s: float, until_s: float) -> float:
    """A row does not say when its job was suspended, so that time is spread evenly."""
    return run.elapsed_s * (until_s - from_s) / (run.end_s - run.start_s)


def _groups(runs: Runs, key: Callable[[Run], Hashable]) -> Iterator[list[int]]:
    """The lines of each job that has several runs with the same key."""
    rows_of_id = Counter(run.source_id for run in runs.values())
    lines = defaultdict(list)
    for line, run in runs.items():
        if rows_of_id[run.source_id] > 1:
            lines[run.cluster, run.source_id, key(run)].append(line)
    return (group for group in lines.values() if len(group) > 1)
