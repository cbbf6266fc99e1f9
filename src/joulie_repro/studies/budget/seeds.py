"""The study over several seeds, as its chapter shows it."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from joulie_repro.report.setup_tables import parameter_table
from joulie_repro.settings import Seeds, parse_seeds, validated
from joulie_repro.studies.budget.assumptions import BudgetAssumptions
from joulie_repro.studies.budget.study import budget
from joulie_repro.studies.budget.workload import parallel_workload
from joulie_repro.workload.logs import JobLog

_GENERATED_PROCESSORS = 128
_COLUMNS = {
    "budget": "Budget",
    "policy": "Policy",
    "mean_bounded_slowdown": "Mean bounded slowdown",
    "mean_wait_s": "Mean wait (s)",
    "max_wait_s": "Longest wait (s)",
    "relative_energy": "Relative energy",
    "mean_ghz": "Mean GHz",
    "peak_power_share": "Peak power",
}


def over_seeds(
    log: JobLog | None,
    jobs: int,
    processors: int | None,
    budgets: Sequence[float],
    seeds: Seeds,
    assumptions: Mapping[str, Any],
) -> pd.DataFrame:
    """The first `jobs` of a log, or else so many generated ones. The seed also draws each β."""
    tables = []
    for seed in parse_seeds(seeds):
        size = processors or (None if log else _GENERATED_PROCESSORS)
        source = log or parallel_workload(seed, jobs, size or _GENERATED_PROCESSORS)
        table = budget(
            source, processors=size, budgets=budgets, first=jobs, seed=seed, assumptions=assumptions
        )
        tables.append(table.assign(seed=seed))
    return pd.concat(tables, ignore_index=True)


def assumption_table(assumptions: Mapping[str, Any]) -> pd.DataFrame:
    return parameter_table(validated(BudgetAssumptions, assumptions))


def mean_table(runs: pd.DataFrame) -> pd.DataFrame:
    means = runs[list(_COLUMNS)].groupby(["budget", "policy"], sort=False, as_index=False).mean()
    by_seed = runs.groupby(["budget", "policy"], sort=False)["mean_bounded_slowdown"]
    means.insert(3, "Best seed", by_seed.min().to_numpy())
    means.insert(4, "Worst seed", by_seed.max().to_numpy())
    return means.rename(columns=_COLUMNS)


def wins(runs: pd.DataFrame) -> "pd.Series[int]":
    """By policy: in how many pairs of seed and budget it has the lowest slowdown."""
    best = runs.groupby(["seed", "budget"])["mean_bounded_slowdown"].transform("min")
    is_best = (runs["mean_bounded_slowdown"] == best).astype(int)
    return is_best.groupby(runs["policy"], sort=False).sum()
