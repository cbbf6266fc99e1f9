"""Whether the replay of today's cluster is like the cluster that wrote the log."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from joulie_repro.advice.question import TODAY
from joulie_repro.advice.replays import WEEK_S, Replays
from joulie_repro.experiment.recorded_energy import idle_w_of, node_watts
from joulie_repro.report.wording import listing, number
from joulie_repro.sim.meter import JOULES_PER_KWH

NEARLY_EMPTY = 0.1  # the share of a node group that a log must fill to speak for it
_MOST_UNUSED_IDLE = 0.25  # the share of the idle watts that may be in such groups
_WAIT_FACTOR, _WAIT_SLACK_S = 1.5, 60  # a replayed mean wait this near the recorded one is fine
_FEW_JOBS = 0.05
_METER_ERROR_PCT = 10
_ENERGY_SLACK = 0.05


class Check(NamedTuple):
    text: str
    is_fine: bool


def check_replay(replays: Replays) -> list[Check]:
    checks = (_use, _length, _waits, _energy, _meter)
    return [found for check in checks for found in check(replays)]


def is_nearly_empty(replays: Replays) -> bool:
    """Whether sleep would mostly switch off nodes that the log has next to no work for."""
    if _thin_start_s(replays):
        return True
    cluster, fill = replays.question.cluster, _fill(replays)
    idle_w = np.array([group.count * idle_w_of(cluster, group) for group in cluster.nodes])
    return bool(idle_w[fill < NEARLY_EMPTY].sum() > _MOST_UNUSED_IDLE * idle_w.sum())


def duration(seconds: float) -> str:
    for unit, size_s in (("days", 86_400), ("hours", 3600)):
        if seconds >= 2 * size_s:
            return f"{seconds / size_s:,.1f} {unit}"
    return f"{seconds / 60:,.1f} minutes"


def _today(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["baseline"] == TODAY]


def _fill(replays: Replays) -> "pd.Series[float]":
    """By node group: the share of its cores that jobs hold, or of its GPUs if that is more."""
    held, groups = replays.allocations[TODAY], replays.question.cluster.nodes
    share_of_run = (held["end_s"] - held["start_s"]) / _today(replays.first.runs)["wall_s"].item()
    in_use = held[["cores", "gpus"]].mul(share_of_run, axis=0).groupby(held["group"]).sum()
    sizes = {g.name: {"cores": g.count * g.cores, "gpus": g.count * g.gpus} for g in groups}
    return (in_use / pd.DataFrame(sizes).T).max(axis=1).reindex(list(sizes)).fillna(0)


def _thin_start_s(replays: Replays) -> float:
    """The time before any job ended, if it is long and has few arrivals. Otherwise 0.

    A log of the jobs that ended in some period begins like that, with a few long jobs.
    """
    jobs = replays.question.jobs
    submit_s = jobs["submit_s"]
    first_end_s = (submit_s + jobs[["cpu_s", "gpu_s"]].max(axis=1)).min()
    quarter_s = submit_s.max() / 4
    is_thin = first_end_s > quarter_s and (submit_s <= quarter_s).mean() < _FEW_JOBS
    return float(first_end_s) if is_thin else 0


def _use(replays: Replays) -> Iterator[Check]:
    today, cluster = _today(replays.runs).mean(numeric_only=True), replays.question.cluster
    gpus = f" and {today['gpu_utilisation']:.1%} of the GPUs" if cluster.gpu_count else ""
    text = (
        f"Jobs hold {today['core_utilisation']:.1%} of the cores{gpus}, and the cluster draws "
        f"{number(today['avg_power_w'] / 1000)} kW on average."
    )
    fill = _fill(replays)
    if unused := [repr(name) for name in fill.index[fill < NEARLY_EMPTY]]:
        text += (
            f" They fill under {NEARLY_EMPTY:.0%} of the nodes in {listing(unused)}, so the log "
            "may lack jobs, or the scenario may have too many nodes."
        )
    yield Check(text, not unused)


def _length(replays: Replays) -> Iterator[Check]:
    question = replays.question
    span_s = np.ptp(question.jobs["submit_s"]) * question.cluster.time_scale
    run_s = _today(replays.first.runs)["wall_s"].item() * question.cluster.time_scale
    if thin_s := _thin_start_s(replays) * question.cluster.time_scale:
        text = f"Few jobs arrive in the first {duration(thin_s)}, so the log may lack most of them."
        yield Check(text, is_fine=False)
    elif run_s > 1.25 * span_s or span_s < WEEK_S / 2:
        text = (
            f"Jobs arrive over {duration(span_s)}, and the replay lasts {duration(run_s)}. "
            "Its start and its end are emptier than a cluster in service, so a year's figures are "
            "rough."
        )
        yield Check(text, is_fine=False)


def _waits(replays: Replays) -> Iterator[Check]:
    question = replays.question
    if "recorded_wait_s" not in question.jobs:
        if not question.is_generated:
            yield Check("The log records no waits to compare the replay's with.", is_fine=True)
        return
    recorded = question.jobs.set_index("job")["recorded_wait_s"].dropna()
    replayed = _today(replays.first.jobs).set_index("job")["wait_s"][recorded.index]
    ours_s, theirs_s = (question.cluster.time_scale * wait.mean() for wait in (replayed, recorded))
    text = (
        f"The mean wait is {number(ours_s / 60)} minutes in the replay, and "
        f"{number(theirs_s / 60)} in the log."
    )
    is_fine = max(ours_s, theirs_s) <= _WAIT_FACTOR * min(ours_s, theirs_s) + _WAIT_SLACK_S
    if not is_fine and ours_s < theirs_s:
        text += (
            " The real queue has limits, priorities or downtime that the replay lacks, so a change "
            "may delay jobs more than is shown here."
        )
    elif not is_fine:
        text += " The scenario may have too few nodes, or nodes that are too small."
    yield Check(text, is_fine)


def _energy(replays: Replays) -> Iterator[Check]:
    question = replays.question
    if "energy_j" not in question.log.table:
        return
    watts = node_watts(question.log.table, question.cluster).query("is_alone")
    if watts.empty:
        text = "The recorded energies are of shared nodes, so they only set bounds on the draw."
        yield Check(text, is_fine=True)
        return
    replayed_w = watts["recorded_w"].clip(watts["idle_w"], watts["peak_w"])
    recorded, assumed, replayed = (
        (each * watts["node_s"]).sum() / JOULES_PER_KWH
        for each in (watts["recorded_w"], watts["assumed_w"], replayed_w)
    )
    text = (
        f"The {len(watts):,} metered jobs that had whole nodes recorded {number(recorded)} kWh, "
        f"where the scenario alone gives {number(assumed)}. With each job's draw set from its "
        f"record, they use {number(replayed)}."
    )
    missed = ((replayed_w - watts["recorded_w"]).abs() * watts["node_s"]).sum() / JOULES_PER_KWH
    if not (is_fine := missed <= _ENERGY_SLACK * recorded):
        text += " Many records are under the idle watts or over the peak, so check those watts."
    yield Check(text, bool(is_fine))


def _meter(replays: Replays) -> Iterator[Check]:
    if fit := replays.question.calibration:
        yield Check(fit.summary(), fit.error_pct <= _METER_ERROR_PCT)
