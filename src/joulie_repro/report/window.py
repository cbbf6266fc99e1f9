"""The time over which energies are compared."""

from typing import Literal, get_args

import pandas as pd

from joulie_repro.errors import InputError, suggest
from joulie_repro.report import emptied
from joulie_repro.report.run_names import group_numbers, setting_columns

Window = Literal["common", "own"]


def over_window(
    results: pd.DataFrame, window: Window = "common", keys: list[str] | None = None
) -> pd.DataFrame:
    """The runs, with their energy, its parts, average power, cost and CO2 over a window.

    The `common` window lasts until the slowest run of the same setting, seed and repeat has ended.
    The other clusters stay on until then, emptied. With `own`, each run counts until its own last
    job, as `simulate` gives it. `keys` are the columns that name a setting.
    """
    if window not in get_args(Window):
        raise InputError(f"unknown window {window!r}; {suggest(str(window), get_args(Window))}")
    if window == "own":
        return results
    peers = group_numbers(results, [*(keys or setting_columns(results)), "seed", "repeat"])
    window_s = results["wall_s"].groupby(peers).transform("max")
    own_hours = results["wall_s"] * (results["time_scale"] / 3600)
    added_hours = emptied.added_hours(results, window_s)
    added_kwh = emptied.added_kwh(results, window_s)

    runs = results.assign(window_s=window_s, energy_kwh=results["energy_kwh"] + added_kwh)
    runs["avg_power_w"] = (1000 * runs["energy_kwh"] / (own_hours + added_hours)).fillna(0)
    for column in runs.columns.intersection(["cost", "co2_kg"]):
        runs[column] *= (runs["energy_kwh"] / results["energy_kwh"]).fillna(1)

    # An emptied cluster draws its idle power, unless artefacts add to that. Only as-run has any,
    # and there no node sleeps, so the idle power is the same all the time.
    steady_idle_kwh = results["idle_kwh"] * added_hours / own_hours
    added_idle_kwh = added_kwh.where(results["artefact_kwh"] == 0, steady_idle_kwh)
    runs["idle_kwh"] += added_idle_kwh
    runs["artefact_kwh"] += added_kwh - added_idle_kwh

    # Where a result does not say what its emptied GPUs draw, their part is unknown.
    added_gpu_kwh = results.get("emptied_gpu_w", float("nan")) / 1000 * added_hours
    runs["gpu_kwh"] += added_gpu_kwh.where((added_hours > 0) & (results["gpu_kwh"] > 0), 0)
    hours = results[["core_hours", "gpu_hours"]].where(lambda hours: hours > 0)
    runs["kwh_per_core_hour"] = (runs["energy_kwh"] - runs["gpu_kwh"]) / hours["core_hours"]
    runs["kwh_per_gpu_hour"] = runs["gpu_kwh"] / hours["gpu_hours"]
    return runs
