"""The schedulers compared over many seeds, as their chapter shows them."""

from collections.abc import Sequence

import pandas as pd

from joulie_repro.errors import InputError
from joulie_repro.report.statistics import Estimate, change_estimate
from joulie_repro.report.wording import with_interval
from joulie_repro.settings import Seeds, parse_seeds
from joulie_repro.studies.budget.assumptions import BudgetAssumptions
from joulie_repro.studies.budget.checks import positive
from joulie_repro.studies.budget.gears import TOP_GEAR_POWER, make_gears
from joulie_repro.studies.budget.study import budget
from joulie_repro.studies.budget.workload import parallel_workload
from joulie_repro.studies.verdicts import verdict
from joulie_repro.workload.logs import JobLog, read_jobs

GENERATED_PROCESSORS = 128
NO_BUDGET = 1.0
_NAMES = {"easy": "EASY", "guided": "Guided", "maxjobperf": "MaxJobPerf-style"}


def over_seeds(
    log: JobLog | None,
    jobs: int,
    processors: int | None,
    budgets: Sequence[float],
    seeds: Seeds,
    assumptions: BudgetAssumptions,
) -> pd.DataFrame:
    """A row per seed, budget and scheduler, and one per seed for EASY without a budget.

    The jobs are the first `jobs` of a log, or else so many generated ones.
    """
    shares = sorted({positive("the budget", share) for share in budgets} - {NO_BUDGET})
    if not shares:
        raise InputError("no budget is below 1; use something like 0.7")
    plan = {NO_BUDGET: ["easy"]}
    plan |= {share: [*_fixed_gears(share, assumptions), "guided", "maxjobperf"] for share in shares}
    size = processors or GENERATED_PROCESSORS
    tables = []
    for seed in parse_seeds(seeds):
        source = log or read_jobs(parallel_workload(seed, jobs, size))
        for share, names in plan.items():
            table = budget(
                source,
                processors=processors if log else size,
                budgets=share,
                policies=names,
                first=jobs,
                seed=seed,
                assumptions=assumptions,
            )
            tables.append(table.assign(seed=seed))
    return pd.concat(tables, ignore_index=True)


def summary(runs: pd.DataFrame) -> pd.DataFrame:
    """A row per budget and scheduler, with means over the seeds and two changes in slowdown.

    `against_easy` is from EASY under the same budget, and `against_none` from EASY without one.
    """
    slowdown = _slowdowns(runs)
    table = runs.groupby(["budget", "policy"], sort=False, as_index=False).mean()
    changes = pd.DataFrame(
        {
            "scheduler": _name(name),
            "against_easy": change_estimate(slowdown[share, name], slowdown[share, "easy"]),
            "against_none": change_estimate(slowdown[share, name], slowdown[NO_BUDGET, "easy"]),
        }
        for share, name in zip(table["budget"], table["policy"], strict=True)
    )
    return table.join(changes)


def against_best_rival(runs: pd.DataFrame) -> list[tuple[float, str, Estimate]]:
    """For each budget: the other scheduler of least slowdown, and the program's change from it."""
    slowdown = _slowdowns(runs)
    found = []
    for share in sorted(set(runs["budget"]) - {NO_BUDGET}):
        at_budget = slowdown[share]
        rival = str(at_budget.drop(columns="maxjobperf").mean().idxmin())
        change = change_estimate(at_budget["maxjobperf"], at_budget[rival])
        found.append((share, _name(rival), change))
    return found


def verdict_table(runs: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Budget": f"{share:.0%}",
            "Verdict": verdict(change, lower="better", higher="worse"),
            "Change in slowdown (%)": with_interval(change, digits=0),
            "Best rival": rival,
        }
        for share, rival, change in against_best_rival(runs)
    )


def mean_table(means: pd.DataFrame) -> pd.DataFrame:
    """What `summary` gives, in the book's words and units."""
    changes = [with_interval(change, digits=0) for change in means["against_easy"]]
    return pd.DataFrame(
        {
            "Budget": ["none" if b == NO_BUDGET else f"{b:.0%}" for b in means["budget"]],
            "Scheduler": means["scheduler"],
            "Mean bounded slowdown": means["mean_bounded_slowdown"],
            "Change against EASY (%)": pd.Series(changes).mask(means["policy"] == "easy"),
            "Mean wait (min)": means["mean_wait_s"] / 60,
            "Longest wait (min)": means["max_wait_s"] / 60,
            "Energy saved (%)": 100 * (1 - means["relative_energy"]),
        }
    )


def _fixed_gears(share: float, assumptions: BudgetAssumptions) -> list[str]:
    """EASY at each gear, down to the first at which the budget can power every processor."""
    gears = make_gears(assumptions)[::-1]
    too_hungry = sum(gear.power > share * TOP_GEAR_POWER for gear in gears)
    return ["easy", *(f"easy@{gear.ghz}" for gear in gears[1 : too_hungry + 1])]


def _slowdowns(runs: pd.DataFrame) -> pd.DataFrame:
    return runs.pivot(index="seed", columns=["budget", "policy"], values="mean_bounded_slowdown")


def _name(policy: str) -> str:
    return _NAMES.get(policy) or f"EASY at {policy.removeprefix('easy@')} GHz"
