"""The functions that run a scenario."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from joulie_repro.experiment.executors import open_pool
from joulie_repro.experiment.labels import label_tables
from joulie_repro.experiment.plan import (
    Plan,
    Sweep,
    Variant,
    parse_baselines,
    sweep_variants,
)
from joulie_repro.experiment.task import OwnJobs
from joulie_repro.kinds import KINDS
from joulie_repro.scenario import Scenario
from joulie_repro.settings import (
    ScenarioSource,
    Seeds,
    Settings,
    load_assumptions,
    load_scenario,
    parse_seeds,
    parse_settings,
)
from joulie_repro.workload.assume import complete
from joulie_repro.workload.generator import generate
from joulie_repro.workload.logs import JobLog, LogSource, read_jobs
from joulie_repro.workload.table import COLUMNS

JobSource = LogSource | Callable[[int], pd.DataFrame]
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
    """A row each time that a node is capped or uncapped, falls asleep or is woken."""


def simulate(
    scenario: ScenarioSource,
    *,
    model: str | None = None,
    seeds: Seeds = "1-3",
    repeats: int = 1,
    baselines: str | Iterable[str] = "A,B,C",
    settings: Settings = None,
    sweep: Sweep | None = None,
    jobs: JobSource | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Run a scenario, and return a row per swept setting, baseline, seed and repeat.

    - `scenario`: a built-in name, a TOML file, a dictionary or a `Scenario`.
    - `model`: `as-run`, `documented` or `power-limit`, instead of the scenario's.
    - `seeds`: each fixes the jobs. Numbers, or text like `"4,9,20-30"`.
    - `repeats`: runs of each seed, which differ only in how the scheduler breaks ties.
    - `baselines`: any of A, B, C and D.
    - `settings`: scenario keys to change, as for `load_scenario`.
    - `sweep`: dotted keys and their values. Every combination runs. Or a list of dictionaries,
      each of which is one setting.
    - `jobs`: a job file, a job table, or a function from a seed to a job table. This means
      `power-limit` and a time scale of 1, unless `model`, `settings` or `sweep` say otherwise.
    - `workers`: local processes. By default, all cores if the work is large enough.
    - `scheduler`: the address of a Dask scheduler, instead of local processes.
    """
    plan = _plan(scenario, model, seeds, repeats, baselines, settings, sweep, jobs, in_detail=False)
    return _run(plan, workers, scheduler)["runs"]


def simulate_in_detail(
    scenario: ScenarioSource,
    *,
    model: str | None = None,
    seeds: Seeds = "1-3",
    repeats: int = 1,
    baselines: str | Iterable[str] = "A,B,C",
    settings: Settings = None,
    sweep: Sweep | None = None,
    jobs: JobSource | None = None,
) -> Details:
    """Like `simulate`, but also keep every job, every node, and power over time."""
    plan = _plan(scenario, model, seeds, repeats, baselines, settings, sweep, jobs, in_detail=True)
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
    columns = generate(load_scenario(source, settings).generated_workload, seed)
    return pd.DataFrame(columns | {"kind": np.take(KINDS, columns["kind"])})[list(COLUMNS)]


def scenario_for(
    source: ScenarioSource, model: str | None, settings: Settings, replays_a_file: bool = False
) -> Scenario:
    """The scenario that `simulate` runs for these arguments."""
    changes = {"model": "power-limit", "time_scale": 1} if replays_a_file else {}
    changes |= parse_settings(settings)
    return load_scenario(source, changes | {"model": model} if model else changes)


def _plan(
    source: ScenarioSource,
    model: str | None,
    seeds: Seeds,
    repeats: int,
    baselines: str | Iterable[str],
    settings: Settings,
    sweep: Sweep | None,
    jobs: JobSource | None,
    in_detail: bool,
) -> Plan:
    scenario = scenario_for(source, model, settings, replays_a_file=jobs is not None)
    variants = sweep_variants(scenario, sweep)
    own_jobs = None
    if jobs is not None:
        own_jobs = _validated(jobs)
        variants = [Variant(variant.swept, _backfilling(variant.scenario)) for variant in variants]
    _warn_of_idle_keys([*parse_settings(settings), *variants[0].swept], variants, own_jobs)
    return Plan(
        variants, parse_baselines(baselines), parse_seeds(seeds), repeats, own_jobs, in_detail
    )


def _warn_of_idle_keys(keys: list[str], variants: list[Variant], own_jobs: OwnJobs | None) -> None:
    """A setting that changes nothing is probably a mistake."""
    unused = (
        {"assume": "without a job file"} if own_jobs is None else {"workload": "with a job file"}
    )
    if all(variant.scenario.model != "as-run" for variant in variants):
        unused["as_run"] = "unless the model is as-run"
    for key in keys:
        if reason := unused.get(key.partition(".")[0]):
            warnings.warn(f"{key} has no effect {reason}", stacklevel=4)
    if not callable(own_jobs):
        accounts = set([] if own_jobs is None else own_jobs.get("account", []))
        for name in sorted(variants[0].scenario.accounts.limits.keys() - accounts):
            warnings.warn(f"no job has the account {name!r}, which has a limit", stacklevel=4)


def _validated(jobs: JobSource) -> OwnJobs:
    if callable(jobs):
        return lambda seed: read_jobs(jobs(seed)).table
    return read_jobs(jobs).table


def _backfilling(scenario: Scenario) -> Scenario:
    """Real logs have wide jobs, which would starve without a reservation."""
    if scenario.queue or scenario.model == "as-run":
        return scenario
    return scenario.model_copy(update={"queue": "backfill"})


def _run(plan: Plan, workers: int | None, scheduler: str | None) -> dict[str, pd.DataFrame]:
    cases, case_numbers = plan.cases()
    with open_pool(workers, scheduler, plan.useful_workers(cases)) as pool:
        tasks = plan.tasks(cases, pool.workers)
        results = pool.run(tasks, show_progress=plan.rough_seconds(cases) > _LONG_S)
    return label_tables(plan, case_numbers, tasks, results)
