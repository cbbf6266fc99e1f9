"""Which run each row of a result is, however the rows were joined, stored or added to."""

import re
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from joulie_repro.arrays import Ints
from joulie_repro.errors import InputError
from joulie_repro.scenario import Scenario

RUN = ["baseline", "seed", "repeat"]  # these name a run within its setting
_NEEDED = ["scenario", "model", *RUN, "wall_s", "time_scale", "emptied_power_w", "core_hours"]
_NEEDED += ["gpu_hours", "energy_kwh", "idle_kwh", "artefact_kwh", "gpu_kwh"]
_SINGLE_KEYS = ("time_scale", "timeout_s", "max_jobs_per_node", "queue", "backfill_depth")
# What `simulate` measures. Any other column that is no setting was added by the user.
_FIGURE = re.compile(
    r"(finished_|demoted_)?jobs|wall_s|completed|throughput_jobs_per_sim_hr|cost|co2_kg|mean_speed"
    r"|(energy|idle|work|artefact|gpu|busy)_kwh|(avg_power|peak_power|emptied_power|emptied_gpu)_w"
    r"|(core|gpu)_(hours|utilisation)|kwh_per_(core|gpu)_hour|gpu_slowed_share"
    r"|(performance_|standard_)?(mean|p95)_(wait_s|bounded_slowdown)"
)
_ROUNDING = 1e-9  # a CSV may change a number's last digits


def setting_columns(results: pd.DataFrame) -> list[str]:
    """The columns that name a setting: `scenario`, `model` and every scenario key."""
    return [name for name in results.columns if _is_setting(str(name), results[name])]


def added_columns(results: pd.DataFrame) -> list[str]:
    """The columns that `simulate` did not write."""
    known = {*setting_columns(results), *RUN, *_figure_columns(results)}
    return [name for name in results.columns if name not in known]


def distinct_runs(results: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Each run once, and the columns that name its setting.

    Runs that differ but have the same name are told apart by columns that the user added, which
    then count as part of the setting.
    """
    if missing := [name for name in _NEEDED if name not in results]:
        raise InputError(
            f"the results lack the column {missing[0]!r}; give the whole table from `simulate`"
        )
    if results.empty:
        raise InputError("the results have no rows; give at least one run from `simulate`")
    runs = results.reset_index(drop=True)
    keys = setting_columns(runs)
    clashes = _clashes(runs, keys)
    for label in _labels(runs, keys) if clashes.any() else []:
        left = _clashes(runs, [*keys, label])
        if left.sum() < clashes.sum():
            keys, clashes = [*keys, label], left
    if clashes.any():
        run = runs[clashes].iloc[0]
        raise InputError(
            f"different runs are all named {run['scenario']} under {run['model']}, baseline "
            f"{run['baseline']}, seed {run['seed']}; before you join results, give each a column "
            "that tells it apart, like results.assign(case='low cap')"
        )
    return runs.groupby(group_numbers(runs, [*keys, *RUN])).first().reset_index(drop=True), keys


def group_numbers(table: pd.DataFrame, columns: list[str]) -> Ints:
    """The same number for rows that agree in these columns, in the order of first appearance.

    An empty cell is a value like any other: a key that one result swept and another did not.
    """
    return np.asarray(table.groupby(columns, sort=False, dropna=False).ngroup())


def _is_setting(name: str, values: "pd.Series[Any]") -> bool:
    if name in ("scenario", "model", *_SINGLE_KEYS):
        return True
    table, dot, _ = name.partition(".")
    if table not in Scenario.model_fields:
        return False
    # A whole swept table is shown as text. Any other `policy` or `site` is the user's own label.
    return bool(dot or values.astype(str).str.startswith(("{", "[")).any())


def _figure_columns(results: pd.DataFrame) -> list[str]:
    return [name for name in results.columns if _FIGURE.fullmatch(str(name))]


def _clashes(runs: pd.DataFrame, keys: list[str]) -> "pd.Series[bool]":
    """Whether each row's figures differ from those of the first row with the same name."""
    figures = runs[[name for name in _figure_columns(runs) if is_numeric_dtype(runs[name])]]
    figures = figures.astype(float)
    first = figures.groupby(group_numbers(runs, [*keys, *RUN])).transform("first")
    return ((figures - first).abs() > _ROUNDING * (1 + first.abs())).any(axis=1)


def _labels(runs: pd.DataFrame, keys: list[str]) -> list[str]:
    """The added columns that could name a setting, those with the fewest values first.

    A label is shared by several runs. A row number or a run's energy in other units is not.
    """
    setting = group_numbers(runs, keys)
    name = pd.Series(group_numbers(runs, [*keys, *RUN]))
    has_company = name.groupby(setting).transform("nunique") > 1
    value_counts = {}
    for column in added_columns(runs):
        label = runs[column].astype(str).fillna("")
        is_alone = name.groupby([setting, label]).transform("nunique") == 1
        if not (is_alone & has_company).any():
            value_counts[column] = label.nunique()
    return sorted(value_counts, key=value_counts.__getitem__)
