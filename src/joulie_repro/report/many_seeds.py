"""What many seeds say that three cannot."""

from collections.abc import Mapping

import pandas as pd

from joulie_repro.experiment.api import simulate, simulate_in_detail
from joulie_repro.report.derivations import partition_row
from joulie_repro.report.effects import paired_change, seed_means
from joulie_repro.report.statistics import change_estimate, paired_changes, samples_needed
from joulie_repro.scenario import MODELS
from joulie_repro.settings import Seeds, load_scenario

PRECISION = ["Spread (points)", "Seeds for ±1 point"]


def under_each_model(seeds_by_scenario: Mapping[str, Seeds]) -> pd.DataFrame:
    """One run of each seed, baseline and model."""
    runs = (
        simulate(name, seeds=seeds, sweep={"model": MODELS})
        for name, seeds in seeds_by_scenario.items()
    )
    return pd.concat(runs, ignore_index=True)


def effects(runs: pd.DataFrame) -> pd.DataFrame:
    """The changes against A, with intervals, and the seeds that would pin each to ±1 point."""
    rows = []
    for (scenario, model), table in runs.groupby(["scenario", "model"], sort=False):
        energy = seed_means(table, window="own")
        for baseline in "BC":
            change = paired_change(table, baseline, window="own")
            spread = pd.Series(paired_changes(energy[baseline], energy["A"])).std()
            rows.append(
                {
                    "Scenario": scenario,
                    "Model": model,
                    "Baseline": baseline,
                    "Seeds": len(energy),
                    "Energy (%)": change.value,
                    "95% low": change.low,
                    "95% high": change.high,
                    "Wall time (%)": paired_change(table, baseline, "wall_s", window="own").value,
                    PRECISION[0]: spread,
                    PRECISION[1]: samples_needed(spread, 1) if len(energy) > 1 else None,
                }
            )
    return pd.DataFrame(rows)


def triple_changes(runs: pd.DataFrame, scenario: str) -> pd.DataFrame:
    """B's change against A as each successive set of three seeds would have reported it.

    `covers` says whether that set's interval holds the change over all the seeds.
    """
    rows = []
    for model, table in runs[runs["scenario"] == scenario].groupby("model", sort=False):
        a, b = seed_means(table, window="own")[["A", "B"]].to_numpy().T
        overall = change_estimate(b, a).value
        for first in range(0, max(1, a.size - 2), 3):
            change = change_estimate(b[first : first + 3], a[first : first + 3])
            rows.append((model, change.value, change.low <= overall <= change.high))
    return pd.DataFrame(rows, columns=["model", "change_pct", "covers"])


def b_against_c(runs: pd.DataFrame) -> pd.DataFrame:
    """For each scenario as run: how often C's energy is exactly B's."""
    rows = []
    for scenario, table in runs[runs["model"] == "as-run"].groupby("scenario", sort=False):
        energy = seed_means(table, window="own")
        rows.append((scenario, len(energy), int((energy["B"] == energy["C"]).sum())))
    return pd.DataFrame(rows, columns=["Scenario", "Seeds", "Seeds on which C equals B"])


def demand_for_performance(scenario_name: str, seeds: Seeds) -> dict[str, object]:
    """The running performance jobs that would make C grow, and the most that ever ran."""
    scenario = load_scenario(scenario_name)
    jobs = simulate_in_detail(scenario, seeds=seeds, baselines="C").jobs
    jobs = jobs[jobs["performance"]].assign(starts=1, ends=-1)
    steps = pd.concat(
        jobs.set_index(["seed", time])[step].rename_axis(["seed", "time_s"])
        for time, step in (("start_s", "starts"), ("end_s", "ends"))
    )
    return {
        "Scenario": scenario_name,
        "C grows above (jobs)": partition_row(scenario)["C grows above (jobs)"],
        "Most that ran (jobs)": int(steps.groupby(["seed", "time_s"]).sum().cumsum().max()),
    }
