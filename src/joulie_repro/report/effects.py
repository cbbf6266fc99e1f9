"""Comparing the runs of one baseline with those of another."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from joulie_repro.arrays import Ints
from joulie_repro.errors import InputError, suggest
from joulie_repro.report.run_names import RUN, distinct_runs, group_numbers
from joulie_repro.report.statistics import UPPER_QUANTILE, Estimate, change_estimate
from joulie_repro.report.window import Window, over_window

CHANGES = {
    "energy": "energy_kwh",
    "window_energy": "window_energy_kwh",
    "energy_per_work": "busy_kwh",  # both baselines do the same work
    "speed": "mean_speed",
    "peak_power": "peak_power_w",
    "wall": "wall_s",
    "throughput": "throughput_jobs_per_sim_hr",
    "power": "avg_power_w",
    "slowdown": "mean_bounded_slowdown",
}
_CAPACITY_LOST = ("capacity_lost_pct", "capacity_lost_low", "capacity_lost_high")


def compare(
    results: pd.DataFrame, against: str | None = None, window: Window = "common"
) -> pd.DataFrame:
    """Summarise the results of `simulate`, with a row for each setting and baseline.

    - `against`: the baseline or policy that the others are compared with. Unset, it is A, or the
      setting's first in alphabetical order if it has no A. The column `against` says which.
    - `window`: with `common`, energy, its parts, average power, cost and CO2 count until the
      slowest run of the same setting, seed and repeat has ended. With `own`, each run counts until
      its own last job, as in Joulie's reports.

    Every figure becomes its mean over the seeds. For each of `energy`, `energy_per_work`,
    `peak_power`, `power`, `speed`, `slowdown`, `wall` and `throughput`, `NAME_change_pct` is the
    change of that mean, and `NAME_change_low` and `NAME_change_high` are its 95% interval, which
    is empty if the seeds are too few. `capacity_lost_pct`, `_low` and `_high` give the speed lost.
    """
    runs, keys = distinct_runs(results)
    common = over_window(runs, "common", keys)
    runs = common if window == "common" else over_window(runs, window, keys)
    runs = runs.assign(window_energy_kwh=common["energy_kwh"])
    # Results that were stored without a figure still compare in the others.
    for column in ("finished_jobs", *CHANGES.values()):
        runs[column] = runs.get(column, np.nan)
    runs["busy_kwh_per_job"] = runs["busy_kwh"] / runs["finished_jobs"]

    setting = group_numbers(runs, keys)
    row = group_numbers(runs, [*keys, "baseline"])
    reference = _references(runs["baseline"], setting, against)
    labels = runs[[*keys, "baseline"]].assign(against=reference, window=window).groupby(row).first()
    others = runs.drop(columns=[*labels.columns, *RUN, "seeds"], errors="ignore")
    changes = _changes(runs, setting, row, runs["baseline"] == reference)
    table = labels.assign(seeds=runs["seed"].groupby(row).nunique())
    table = pd.concat([table, _means(others, row, runs["seed"]), changes], axis=1)
    by_setting = pd.Series(setting).groupby(row).first().argsort(kind="stable")
    return (
        table.loc[:, ~table.columns.duplicated(keep="last")].iloc[by_setting].reset_index(drop=True)
    )


def change_columns(name: str, change: Estimate) -> dict[str, float]:
    return dict(zip(_change_keys(name), change, strict=True))


def change_of(row: "pd.Series[Any]", name: str = "energy") -> Estimate:
    """One of the changes in a row of `compare`."""
    return Estimate(*(float(row[key]) for key in _change_keys(name)))


def saving_of(row: "pd.Series[Any]", name: str = "energy") -> Estimate:
    """The same with the book's sign: what is saved is positive."""
    return -change_of(row, name)


def paired_change(
    results: pd.DataFrame,
    baseline: str,
    column: str = "energy_kwh",
    *,
    against: str = "A",
    window: Window = "common",
) -> Estimate:
    """The change in percent, for the runs of one setting."""
    by_seed = seed_means(results, column, window=window)
    return change_estimate(by_seed[baseline], by_seed[against])


def seed_means(
    results: pd.DataFrame, column: str = "energy_kwh", *, window: Window = "common"
) -> pd.DataFrame:
    """The mean over repeats, with a row per seed and a column per baseline."""
    return over_window(results, window).pivot_table(column, "seed", "baseline")


def repeat_means(
    results: pd.DataFrame, column: str = "energy_kwh", *, window: Window = "common"
) -> pd.DataFrame:
    """The mean over seeds, with a row per repeat and a column per baseline."""
    return over_window(results, window).pivot_table(column, "repeat", "baseline")


def repeat_band(
    results: pd.DataFrame, column: str = "energy_kwh", *, window: Window = "common"
) -> pd.DataFrame:
    """By baseline and seed: the `mean` of the repeats, and their middle 95%, `low` to `high`."""
    repeats = over_window(results, window).groupby(["baseline", "seed"])[column]
    low, high = repeats.quantile(1 - UPPER_QUANTILE), repeats.quantile(UPPER_QUANTILE)
    return pd.DataFrame({"mean": repeats.mean(), "low": low, "high": high})


def reference_among(baselines: Iterable[str], against: str | None) -> str:
    """The name that `against` means, in either letter case. Unset, it is A or else the first."""
    names = sorted(set(baselines), key=lambda name: (name != "A", str(name).casefold(), name))
    if against is None:
        return names[0]
    for name in (against, str(against).strip().upper()):
        if name in names:
            return name
    raise InputError(
        f"cannot compare against {against!r}, which is not among the baselines; "
        f"{suggest(str(against), map(str, names))}"
    )


def _references(baseline: "pd.Series[str]", setting: Ints, against: str | None) -> "pd.Series[str]":
    """For each run, the baseline that it is compared with."""
    if against is not None:
        return pd.Series(reference_among(baseline, against), baseline.index)
    return baseline.groupby(setting).transform(reference_among, None)


def _means(columns: pd.DataFrame, row: Ints, seed: "pd.Series[int]") -> pd.DataFrame:
    """Each seed counts once, whatever its repeats. Text is kept where a row has only one."""
    numbers = columns.select_dtypes(["number", "bool"]).astype(float)
    means = numbers.groupby([row, seed]).mean().groupby(level=0).mean()
    # A mean of only those runs whose part is known would not be the mean over the window.
    is_unknown = numbers["gpu_kwh"].isna().groupby(row).any()
    means.loc[is_unknown, ["gpu_kwh", "kwh_per_core_hour", "kwh_per_gpu_hour"]] = np.nan
    texts = columns.select_dtypes(["object", "str", "category"]).astype(str).groupby(row)
    return means.join(texts.first().loc[:, (texts.nunique() <= 1).all()])


def _changes(
    runs: pd.DataFrame, setting: Ints, row: Ints, is_reference: "pd.Series[bool]"
) -> pd.DataFrame:
    """Each row's changes, over the seeds and repeats that its reference also ran."""
    figures = runs[list(CHANGES.values())].astype(float)
    ours = figures.set_index([setting, runs["seed"], runs["repeat"]])
    theirs = ours[is_reference.to_numpy()].reindex(ours.index)
    has_peer = theirs["energy_kwh"].notna().to_numpy()
    pairs = pd.concat([ours, theirs], axis=1, keys=["treated", "control"])[has_peer]
    by_seed = pairs.groupby([row[has_peer], runs["seed"].to_numpy()[has_peer]]).mean()
    rows = {}
    for number, seeds in by_seed.groupby(level=0):
        treated, control = np.split(seeds.to_numpy().T, 2)
        changes = dict(zip(CHANGES, map(change_estimate, treated, control), strict=True))
        rows[number] = {"paired_seeds": float(len(seeds))}
        for name, change in changes.items():
            rows[number] |= change_columns(name, change)
        rows[number] |= dict(zip(_CAPACITY_LOST, -changes["speed"], strict=True))
    table = pd.DataFrame.from_dict(rows, orient="index").reindex(range(row.max() + 1))
    return table.fillna({"paired_seeds": 0}).astype({"paired_seeds": int})


def _change_keys(name: str) -> list[str]:
    return [f"{name}_change_{part}" for part in ("pct", "low", "high")]
