"""Comparing the runs of one baseline with those of A."""

from typing import Any

import pandas as pd

from joulie_repro.report.statistics import UPPER_QUANTILE, Estimate, change_estimate

_CHANGES = {
    "energy": "energy_kwh",
    "window_energy": "window_energy_kwh",
    "wall": "wall_s",
    "throughput": "throughput_jobs_per_sim_hr",
    "power": "avg_power_w",
    "slowdown": "mean_bounded_slowdown",
}


def compare(results: pd.DataFrame) -> pd.DataFrame:
    """Summarise the result of `simulate`: a row per setting and baseline, against baseline A.

    Every figure becomes its mean, and `window_energy_kwh` is added: the energy until the longest
    run of the same setting, seed and repeat has ended, with the others padded at their emptied
    power, which for D is that with its nodes asleep.

    For each of `energy`, `window_energy`, `wall`, `throughput`, `power` and `slowdown`,
    `NAME_change_pct` is the change of the mean against A. `NAME_change_low` and `NAME_change_high`
    are its 95% interval, paired by seed, and are empty for a single seed.
    """
    keys = setting_columns(results)
    measured = with_common_window(results).drop(columns="repeat")
    by_seed = measured.groupby([*keys, "baseline", "seed"], sort=False).mean()
    rows = []
    for setting, runs in by_seed.groupby(keys, sort=False):
        baselines = {
            name: seeds.droplevel([*keys, "baseline"])
            for name, seeds in runs.groupby("baseline", sort=False)
        }
        for baseline, seeds in baselines.items():
            row: dict[Any, Any] = dict(zip(keys, setting, strict=True))
            row |= {"baseline": baseline, "seeds": len(seeds), **seeds.mean().to_dict()}
            control = baselines.get("A", seeds * float("nan")).reindex(seeds.index)
            for name, column in _CHANGES.items():
                row |= change_columns(name, change_estimate(seeds[column], control[column]))
            rows.append(row)
    return pd.DataFrame(rows)


def setting_columns(results: pd.DataFrame) -> list[str]:
    """The scenario, the model and the swept keys: the columns before `baseline`."""
    columns = list(results.columns)
    return columns[: columns.index("baseline")]


def with_common_window(results: pd.DataFrame) -> pd.DataFrame:
    """Add `window_energy_kwh`, which one late job does not decide."""
    peers = [*setting_columns(results), "seed", "repeat"]
    padding_s = results.groupby(peers, sort=False)["wall_s"].transform("max") - results["wall_s"]
    padding_kwh = results["emptied_power_w"] * padding_s * results["time_scale"] / 3.6e6
    return results.assign(window_energy_kwh=results["energy_kwh"] + padding_kwh)


def change_columns(name: str, change: Estimate) -> dict[str, float]:
    return dict(zip(_change_keys(name), change, strict=True))


def change_of(row: "pd.Series[Any]", name: str = "energy") -> Estimate:
    """One of the changes in a row of `compare`."""
    return Estimate(*(float(row[key]) for key in _change_keys(name)))


def paired_change(results: pd.DataFrame, baseline: str, column: str = "energy_kwh") -> Estimate:
    """The change against A in percent, for the runs of one setting."""
    by_seed = seed_means(results, column)
    return change_estimate(by_seed[baseline], by_seed["A"])


def seed_means(results: pd.DataFrame, column: str = "energy_kwh") -> pd.DataFrame:
    """The mean over repeats, with a row per seed and a column per baseline."""
    return results.pivot_table(index="seed", columns="baseline", values=column)


def repeat_means(results: pd.DataFrame, column: str = "energy_kwh") -> pd.DataFrame:
    """The mean over seeds, with a row per repeat and a column per baseline."""
    return results.pivot_table(index="repeat", columns="baseline", values=column)


def change_spread(results: pd.DataFrame, baseline: str, column: str = "energy_kwh") -> float:
    """The standard deviation of the change against A from one repeat to the next, in points."""
    by_repeat = repeat_means(results, column)
    return float((100 * by_repeat[baseline] / by_repeat["A"]).std())


def repeat_band(results: pd.DataFrame, column: str = "energy_kwh") -> pd.DataFrame:
    """By baseline and seed: the `mean` of the repeats, and their middle 95%, `low` to `high`."""
    repeats = results.groupby(["baseline", "seed"])[column]
    low, high = repeats.quantile(1 - UPPER_QUANTILE), repeats.quantile(UPPER_QUANTILE)
    return pd.DataFrame({"mean": repeats.mean(), "low": low, "high": high})


def _change_keys(name: str) -> list[str]:
    return [f"{name}_change_{part}" for part in ("pct", "low", "high")]
