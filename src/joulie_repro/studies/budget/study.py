"""From a job log to a table that compares the schedulers at each budget."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from joulie_repro.errors import InputError, suggest
from joulie_repro.limits import MAX_JOBS, MAX_PROCESSORS, MAX_SEED
from joulie_repro.settings import validated
from joulie_repro.slowdown import bounded_slowdown
from joulie_repro.studies.budget.assumptions import BudgetAssumptions
from joulie_repro.studies.budget.backfill import Easy, Guided
from joulie_repro.studies.budget.checks import positive, whole_number
from joulie_repro.studies.budget.gears import TOP_GEAR_POWER, Gear, make_gears, power_limit
from joulie_repro.studies.budget.loop import Schedule, replay
from joulie_repro.studies.budget.machine import Job, Machine
from joulie_repro.studies.budget.maxjobperf import MaxJobPerf
from joulie_repro.studies.budget.scheduler import Scheduler
from joulie_repro.workload.logs import JobLog, LogSource, read_jobs

SCHEDULERS: dict[str, type[Scheduler]] = {"easy": Easy, "guided": Guided, "maxjobperf": MaxJobPerf}


def budget(
    log: LogSource,
    *,
    processors: int | None = None,
    budgets: float | Iterable[float] = 0.7,
    policies: str | Iterable[str] = tuple(SCHEDULERS),
    first: int | None = None,
    seed: int = 1,
    assumptions: BudgetAssumptions | Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    """Replay a job log on a flat pool of processors, and give a row per budget and scheduler.

    `policies` names the schedulers: `easy`, `guided`, `maxjobperf`, or EASY held to a lower gear,
    such as `easy@1.7` for 1.7 GHz.

    A budget is a share of the power of all processors busy at the top gear, so 1 never binds.
    `processors` defaults to the size that the log states. `first` keeps that many of the earliest
    jobs. `seed` draws each job's β, which the schedulers know. A job takes whole processors, and a
    request that is missing or too short becomes the run time.

    Beside the waits and the slowdown, the columns are:

    - `peak_power_share`: the most power drawn at once, in the unit of the budget;
    - `relative_energy`: the energy of busy processors, over that of every job at the top gear;
    - `mean_ghz`: the mean over the jobs of their frequency;
    - `makespan_s`: the time from the first submit to the last end;
    - `jobs_without_request`: how many jobs' run times stood in for a missing request.
    """
    shares = _budget_shares(budgets)
    assumed = validated(BudgetAssumptions, assumptions or {}, "assumptions")
    gears = make_gears(assumed)
    schedulers = _named_schedulers(policies, gears)
    job_log = read_jobs(log)
    processors = _machine_size(job_log, processors)
    table = _study_table(job_log.table, first, seed, assumed)
    _check_widest_job(table, processors, min(shares), gears[0])

    rows = []
    for budget_share in shares:
        limit = power_limit(processors, budget_share)
        for name, (scheduler, its_gears) in schedulers.items():
            jobs, machine = _jobs(table, its_gears, limit), Machine(processors, limit, its_gears)
            schedule = replay(jobs, table["run_s"].tolist(), machine, scheduler, assumed)
            metrics = _metrics(table, schedule, processors)
            rows.append({"policy": name, "budget": budget_share} | metrics)
    return pd.DataFrame(rows)


def _budget_shares(budgets: float | Iterable[float]) -> list[float]:
    given = [budgets] if isinstance(budgets, str) or not isinstance(budgets, Iterable) else budgets
    shares = list(dict.fromkeys(positive("the budget", value) for value in given))
    if not shares:
        raise InputError("no budgets were given; use something like 0.7")
    return shares


def _named_schedulers(
    policies: str | Iterable[str], gears: tuple[Gear, ...]
) -> dict[str, tuple[type[Scheduler], tuple[Gear, ...]]]:
    """Each scheduler that was asked for, with the gears that it may use."""
    known = {name: (scheduler, gears) for name, scheduler in SCHEDULERS.items()}
    for count, gear in enumerate(gears, start=1):
        known[f"easy@{gear.ghz}"] = Easy, gears[:count]
    names = [policies] if isinstance(policies, str) else list(policies)
    if not names:
        raise InputError(f"no policies were given; choose from {', '.join(known)}")
    for name in names:
        if name not in known:
            raise InputError(f"unknown policy {name!r}; {suggest(str(name), known)}")
    return {name: known[name] for name in names}


def _machine_size(log: JobLog, processors: int | None) -> int:
    size = log.processors if processors is None else processors
    if size is None:
        raise InputError("the log does not state the machine's size; give the number of processors")
    return whole_number("processors", size, 1, MAX_PROCESSORS)


def _study_table(
    jobs: pd.DataFrame, first: int | None, seed: int, assumed: BudgetAssumptions
) -> pd.DataFrame:
    """The jobs to replay, in the order of submission, with the columns that this machine needs."""
    jobs = jobs.sort_values("submit_s", kind="stable", ignore_index=True)
    if first is not None:
        jobs = jobs.head(whole_number("first", first, 1, MAX_JOBS))
    random = np.random.default_rng(whole_number("seed", seed, 0, MAX_SEED))
    run_s = np.maximum(jobs["cpu_s"], jobs["gpu_s"])
    requested_s = jobs.get("requested_s", math.nan)
    return pd.DataFrame(
        {
            "job": jobs["job"],
            "submit_s": jobs["submit_s"],
            "width": np.ceil(jobs["cores"]).astype(int),
            "run_s": run_s,
            "requested_s": np.fmax(run_s, requested_s),
            "without_request": pd.isna(requested_s),
            "beta": random.uniform(assumed.beta_min, assumed.beta_max, len(jobs)),
        }
    )


def _check_widest_job(table: pd.DataFrame, processors: int, budget: float, slowest: Gear) -> None:
    """Refuse a job that could never start. Dropping it would flatter the low budgets."""
    width = int(table["width"].max())
    job = table["job"].iloc[table["width"].argmax()]
    if width > processors:
        raise InputError(
            f"job {job} takes {width:,} processors, but the machine has {processors:,}; "
            "raise the number of processors, or remove the job"
        )
    if width * slowest.power > power_limit(processors, budget):
        least = math.ceil(1000 * width * slowest.power / (processors * TOP_GEAR_POWER)) / 1000
        raise InputError(
            f"job {job}, on {width:,} processors, passes a budget of {budget:g} even at "
            f"{slowest.ghz:g} GHz; raise the budget to {least:g}, or remove the job"
        )


def _jobs(table: pd.DataFrame, gears: tuple[Gear, ...], limit: int) -> list[Job]:
    fitting = {
        width: tuple(gear for gear in gears if width * gear.power <= limit)
        for width in table["width"].unique()
    }
    rows = table[["submit_s", "width", "requested_s", "beta"]].itertuples()
    return [
        Job(number, submit_s, width, requested_s, beta, fitting[width])
        for number, submit_s, width, requested_s, beta in rows
    ]


def _metrics(table: pd.DataFrame, schedule: Schedule, processors: int) -> dict[str, Any]:
    submit_s, run_s = table["submit_s"].to_numpy(), table["run_s"].to_numpy()
    wait_s = schedule.start_s - submit_s
    energy = (schedule.power * (schedule.end_s - schedule.start_s)).sum()
    top_gear_energy = TOP_GEAR_POWER * (table["width"] * run_s).sum()
    return {
        "jobs": len(table),
        "mean_wait_s": wait_s.mean(),
        "max_wait_s": wait_s.max(),
        "mean_bounded_slowdown": bounded_slowdown(schedule.end_s - submit_s, run_s).mean(),
        "peak_power_share": schedule.peak_power / (processors * TOP_GEAR_POWER),
        "relative_energy": energy / top_gear_energy,
        "mean_ghz": schedule.ghz.mean(),
        "makespan_s": schedule.end_s.max() - submit_s[0],
        "jobs_without_request": table["without_request"].sum(),
    }
