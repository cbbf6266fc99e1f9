"""What `simulate` and `workload` print."""

from collections.abc import Collection

import pandas as pd

from joulie_repro.cli.terminal import print_lines, print_table
from joulie_repro.report.effects import compare, saving_of
from joulie_repro.report.run_names import setting_columns
from joulie_repro.report.statistics import LEAST_SEEDS
from joulie_repro.report.wording import ARTEFACT_NOTE, seeds_text, with_interval
from joulie_repro.scenario import Assumptions
from joulie_repro.workload.assume import describe_assumptions
from joulie_repro.workload.logs import JobLog

_ENERGY = {
    "energy_kwh": "energy kWh",
    "idle_kwh": "idle kWh",
    "work_kwh": "work kWh",
    "artefact_kwh": "artefact kWh",
    "avg_power_w": "average W",
    "peak_power_w": "peak W",
    "cost": "cost",
    "co2_kg": "CO2 kg",
}
_WHOLE = {"average W": 0, "peak W": 0, "demoted jobs": 0}
# The intervals of these hold on every built-in scenario, as tests/report/test_coverage.py checks.
# Those of waits, slowdowns and a run's length do not, since a few rare seeds can decide them.
SAVINGS = {
    "energy": "energy saved",
    "energy_per_work": "energy/work saved",
    "peak_power": "peak saved",
    "speed": "capacity lost",
}


def print_log(log: JobLog, assumptions: Assumptions, swept: Collection[str] = ()) -> None:
    """Account for the file's rows, and state what is assumed."""
    print_lines(log.summary())
    for line in describe_assumptions(log.table, assumptions):
        if line.partition(" ")[0] not in swept:
            print_lines(f"  assumed: {line}")


def print_runs(runs: pd.DataFrame, against: str, is_replay: bool) -> None:
    """The means of each setting and baseline, and what each saves against one of them."""
    means = compare(runs, against)
    names = [key for key in setting_columns(runs) if runs[key].nunique(dropna=False) > 1]
    labels = means[[*names, "baseline"]].map(str)
    seeds, repeats = runs["seed"].unique().tolist(), runs["repeat"].nunique()
    job_count = round(runs["jobs"].mean())
    print_lines(
        f"{', '.join(runs['scenario'].unique())} under {', '.join(runs['model'].unique())}: means "
        f"over {seeds_text(seeds)}{f' with {repeats:,} repeats each' if repeats > 1 else ''}, "
        f"{job_count:,} {'job' if job_count == 1 else 'jobs'} in a run.\n"
        "Energy is over the common window: every cluster stays on until the slowest has finished."
    )
    for figures in (_energy(means), _service(means)):
        print_table(labels.join(figures.dropna(axis=1, how="all")), _WHOLE)

    others = means[means["baseline"] != against]
    if not others.empty:
        print(f"Against {against}, in percent. {_on_intervals(len(seeds), is_replay)}")
        savings = {
            header: [with_interval(saving_of(row, name)) for _, row in others.iterrows()]
            for name, header in SAVINGS.items()
        }
        print_table(labels.loc[others.index].assign(**savings))
        print("Energy/work and capacity tell what would happen if the cluster always had a queue.")
    if (runs["model"] == "as-run").any():
        print(f"{ARTEFACT_NOTE} For none, use --model measured.")
    if late := (~runs["completed"]).sum():
        print(f"{late:,} of {len(runs):,} runs lasted longer than timeout_s, and ran to the end.")


def _energy(means: pd.DataFrame) -> pd.DataFrame:
    if not means["artefact_kwh"].any():
        means = means.drop(columns="artefact_kwh")
    return means.filter(list(_ENERGY)).rename(columns=_ENERGY)


def _service(means: pd.DataFrame) -> pd.DataFrame:
    """Times are real, whatever the run's own clock."""
    minutes_per_s = means["time_scale"] / 60
    figures = {
        "hours taken": means["wall_s"] * minutes_per_s / 60,
        "jobs/ hour": means["throughput_jobs_per_sim_hr"],
        "cores held (%)": 100 * means["core_utilisation"],
        "GPUs held (%)": 100 * means["gpu_utilisation"],
        "mean wait (min)": means["mean_wait_s"] * minutes_per_s,
        "p95 wait (min)": means["p95_wait_s"] * minutes_per_s,
        "mean slowdown": means["mean_bounded_slowdown"],
        "p95 slowdown": means["p95_bounded_slowdown"],
    }
    if means["demoted_jobs"].any():
        figures["demoted jobs"] = means["demoted_jobs"]
    return pd.DataFrame(figures)


def _on_intervals(seed_count: int, is_replay: bool) -> str:
    if is_replay and seed_count < LEAST_SEEDS:
        return "There are no intervals, since every seed replays the same jobs."
    if is_replay:
        return "The 95% intervals cover tie-breaks and assumed job classes, not other jobs."
    if seed_count < LEAST_SEEDS:
        return f"An interval needs at least {LEAST_SEEDS} seeds, as in --seeds 1-{LEAST_SEEDS}."
    return "The 95% intervals over the seeds are in brackets."
