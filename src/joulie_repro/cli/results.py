"""What `simulate` and `workload` print."""

from collections.abc import Collection

import pandas as pd

from joulie_repro.cli.terminal import print_lines, print_table
from joulie_repro.report.effects import change_of, compare
from joulie_repro.report.run_names import setting_columns
from joulie_repro.report.wording import ARTEFACT_NOTE, number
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
_SERVICE = {
    "wall_s": "wall s",
    "throughput_jobs_per_sim_hr": "jobs/ sim-hour",
    "core_utilisation": "core share",
    "gpu_utilisation": "GPU share",
    "mean_wait_s": "mean wait (s)",
    "p95_wait_s": "p95 wait (s)",
    "mean_bounded_slowdown": "mean slowdown",
    "p95_bounded_slowdown": "p95 slowdown",
    "demoted_jobs": "demoted jobs",
}
_CHANGES = {"energy": "energy", "window_energy": "common-window energy", "wall": "wall time"}
_ENOUGH_SEEDS = 30
_WHOLE = {"average W": 0, "peak W": 0, "wall s": 1, "demoted jobs": 0}


def print_log(log: JobLog, assumptions: Assumptions, swept: Collection[str] = ()) -> None:
    """Account for the file's rows, and state what is assumed."""
    print_lines(log.summary())
    for line in describe_assumptions(log.table, assumptions):
        if line.partition(" ")[0] not in swept:
            print_lines(f"  assumed: {line}")


def print_runs(runs: pd.DataFrame) -> None:
    means = compare(runs)
    names = [key for key in setting_columns(runs) if runs[key].nunique() > 1]
    labels = means[[*names, "baseline"]].map(str)
    print_lines(
        f"{', '.join(runs['scenario'].unique())} under {', '.join(runs['model'].unique())}: means "
        f"of {len(runs) // len(means):,} runs, with {runs['jobs'].mean():,.0f} jobs in each"
    )
    for columns in (_ENERGY, _SERVICE):
        figures = means.filter(list(columns)).dropna(axis=1, how="all")
        unused = [key for key in ("artefact_kwh", "demoted_jobs") if not means[key].any()]
        print_table(
            labels.join(figures.drop(columns=unused, errors="ignore").rename(columns=columns)),
            _WHOLE,
        )

    others = means[(means["baseline"] != "A") & means["energy_change_pct"].notna()]
    if not others.empty:
        print("Change against A in percent, with its 95% interval over the seeds:")
        changes = {
            header: [_change(row, name) for _, row in others.iterrows()]
            for name, header in _CHANGES.items()
        }
        print_table(labels.loc[others.index].assign(**changes))
        print("The common window keeps every cluster on until the slowest baseline has ended.")
        if 1 < runs["seed"].nunique() < _ENOUGH_SEEDS:
            print("So few seeds can miss a rare, large effect. For a firm interval, add seeds.")
    if (runs["model"] == "as-run").any():
        print(f"{ARTEFACT_NOTE} For none, use --model power-limit.")
    if late := (~runs["completed"]).sum():
        print(f"{late:,} of {len(runs):,} runs lasted longer than timeout_s, and ran to the end.")


def _change(row: pd.Series, name: str) -> str:
    change = change_of(row, name)
    value, low, high = (number(end, signed=True) for end in change)
    return value if pd.isna(change.low) else f"{value} ({low} to {high})"
