"""The functions that run a scenario."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from joulie_repro.experiment.baselines import Policies
from joulie_repro.experiment.executors import open_pool
from joulie_repro.experiment.labels import label_tables
from joulie_repro.experiment.notices import notices
from joulie_repro.experiment.own_jobs import JobsBySeed, OwnJobs
from joulie_repro.experiment.plan import Plan, Sweep
from joulie_repro.experiment.request import make_plan
from joulie_repro.kinds import KINDS
from joulie_repro.settings import (
    BUILT_IN,
    ScenarioSource,
    Seeds,
    Settings,
    load_assumptions,
    load_scenario,
    parse_seeds,
    parse_settings,
)
from joulie_repro.sim.models import PowerModel
from joulie_repro.workload.assume import complete
from joulie_repro.workload.generator import generate
from joulie_repro.workload.logs import JobLog, LogSource, check_gpus_recorded
from joulie_repro.workload.table import COLUMNS

_LONG_S = 1.0


@dataclass(frozen=True)
class Details:
    """The tables of `simulate_in_detail`. Each starts with the columns that name a run."""

    runs: pd.DataFrame
    """What `simulate` returns."""
    jobs: pd.DataFrame
    """A row per job: its size, its times, its wait and its bounded slowdown."""
    allocations: pd.DataFrame
    """A row per job and node: what it held there, from when until when."""
    nodes: pd.DataFrame
    """A row per node: its group, its hardware family and its energy."""
    power: pd.DataFrame
    """The cluster's watts from each `time_s` on: in total, and as idle, work and artefact."""
    switches: pd.DataFrame
    """A row each time that a node is capped, recapped or uncapped, falls asleep or is woken."""


def simulate(
    scenario: ScenarioSource,
    *,
    model: str | PowerModel | None = None,
    seeds: Seeds = "1-3",
    repeats: int = 1,
    baselines: str | Iterable[str] = "A,B,C",
    policies: Policies | None = None,
    settings: Settings = None,
    sweep: Sweep | None = None,
    jobs: LogSource | JobsBySeed | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Run a scenario, and return a row per swept setting, baseline, seed and repeat.

    - `scenario`: a built-in name, a TOML file, a dictionary or a `Scenario`.
    - `model`: `measured`, `power-limit`, `documented`, `as-run` or a `PowerModel` of your own,
      instead of the scenario's.
    - `seeds`: each fixes the jobs. Numbers, or text like `"4,9,20-30"`.
    - `repeats`: runs of each seed, which differ only in how the scheduler breaks ties.
    - `baselines`: any of A, B, C, D and E. Add `+D` to let idle nodes sleep too, as in `E+D`.
    - `policies`: your own policies by name, each a function from a `State` to `Caps`. Each runs
      as one more baseline.
    - `settings`: scenario keys to change, as for `load_scenario`.
    - `sweep`: dotted keys and their values. Every combination runs. Or a list of dictionaries,
      each of which is one setting.
    - `jobs`: a job file, a job table, or a function from a seed to a job table. This means a time
      scale of 1, and `measured` unless the scenario names `power-limit`. `model`, `settings` and
      `sweep` can change both.
    - `workers`: local processes. By default, all cores if the work is large enough.
    - `scheduler`: the address of a Dask scheduler, instead of local processes.
    """
    plan = _plan(
        scenario,
        jobs,
        seeds,
        settings,
        model=model,
        repeats=repeats,
        baselines=baselines,
        policies=policies,
        sweep=sweep,
    )
    return _run(plan, workers, scheduler)["runs"]


def simulate_in_detail(
    scenario: ScenarioSource,
    *,
    model: str | PowerModel | None = None,
    seeds: Seeds = "1-3",
    repeats: int = 1,
    baselines: str | Iterable[str] = "A,B,C",
    policies: Policies | None = None,
    settings: Settings = None,
    sweep: Sweep | None = None,
    jobs: LogSource | JobsBySeed | None = None,
) -> Details:
    """Like `simulate`, but also keep every job, every node, and power over time."""
    plan = _plan(
        scenario,
        jobs,
        seeds,
        settings,
        model=model,
        repeats=repeats,
        baselines=baselines,
        policies=policies,
        sweep=sweep,
        in_detail=True,
    )
    return Details(**_run(plan, workers=None, scheduler=None))


def job_table(
    source: ScenarioSource | JobLog, *, seed: int = 1, settings: Settings = None
) -> pd.DataFrame:
    """The jobs that a scenario generates from one seed.

    Given the result of `read_jobs` instead, it is those jobs, with what the file lacks assumed.
    """
    (seed,) = parse_seeds([seed])
    if isinstance(source, JobLog):
        return complete(source.table, load_assumptions(settings), seed)
    columns, _ = generate(load_scenario(source, settings).generated_workload, [seed])
    return pd.DataFrame(columns | {"kind": np.take(KINDS, columns["kind"])})[list(COLUMNS)]


def _plan(
    scenario: ScenarioSource,
    jobs: LogSource | JobsBySeed | None,
    seeds: Seeds,
    settings: Settings,
    **options: Any,
) -> Plan:
    seeds = parse_seeds(seeds)
    own_jobs = None if jobs is None else OwnJobs.read(jobs, seeds[0])
    plan = make_plan(scenario, seeds=seeds, settings=settings, own_jobs=own_jobs, **options)
    if own_jobs:
        check_gpus_recorded(own_jobs.sample, plan.variants[0].scenario.nodes)
    keys = [*parse_settings(settings), *plan.variants[0].swept]
    is_own_file = isinstance(scenario, str | Path) and scenario not in BUILT_IN
    for line in notices(plan, keys, own_jobs, is_own_file):
        warnings.warn(line, stacklevel=3)
    return plan


def _run(plan: Plan, workers: int | None, scheduler: str | None) -> dict[str, pd.DataFrame]:
    cases, case_numbers = plan.cases()
    with open_pool(workers, scheduler, plan.useful_workers(cases)) as pool:
        tasks = plan.tasks(cases, pool.workers)
        results = pool.run(tasks, show_progress=plan.rough_seconds(cases) > _LONG_S)
    tables = label_tables(plan, case_numbers, tasks, results)
    return {name: pd.DataFrame(columns) for name, columns in tables.items()}
