"""Filling in what a job file does not say."""

import numpy as np
import pandas as pd

from joulie_repro.arrays import Bools
from joulie_repro.scenario import Assumptions
from joulie_repro.workload.table import COLUMNS, OPTIONAL_COLUMNS

CPU_KIND = "cpu_analytics"
GPU_KIND = "single_gpu_training"
INTENSITIES = ("memory_intensity", "io_intensity", "feed_intensity")


def complete(table: pd.DataFrame, assumptions: Assumptions, seed: int) -> pd.DataFrame:
    """The full job table, with every missing column and blank cell of `table` assumed."""
    has_gpus = table["gpus"].to_numpy() > 0
    assumed = {
        "kind": pd.array([CPU_KIND, GPU_KIND], dtype="str").take(has_gpus.astype(int)),
        "cpu_util": np.where(has_gpus, assumptions.cpu_util_beside_gpus, assumptions.cpu_util),
        "gpu_util": np.where(has_gpus, assumptions.gpu_util, 0.0),
        **dict.fromkeys(INTENSITIES, np.zeros(len(table))),
    }
    full = table.copy(deep=False)
    for column, values in assumed.items():
        filler = pd.Series(values, index=table.index)
        full[column] = table.get(column, filler).fillna(filler).astype(filler.dtype)

    full["performance"] = performance_class(table, assumptions, seed)
    drawn = _blank(table, "performance")
    if drawn.any() or "performance_assumed" in table:
        marked = table.get("performance_assumed", drawn)
        full["performance_assumed"] = drawn | marked.fillna(False).astype(bool)
    return full[[*COLUMNS, *(column for column in OPTIONAL_COLUMNS if column in full)]]


def performance_class(table: pd.DataFrame, assumptions: Assumptions, seed: int) -> Bools:
    """Whether each job is a performance job. No other assumption depends on the seed."""
    # The spawn key sets this stream apart from the ones that break the scheduler's ties.
    random = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(1,)))
    drawn = random.random(len(table)) < assumptions.performance_ratio
    if "performance" not in table:
        return drawn
    stated = table["performance"]
    return np.where(stated.isna(), drawn, stated.to_numpy(dtype=bool, na_value=False))


def jobs_assuming(table: pd.DataFrame) -> dict[str, "pd.Series[bool]"]:
    """For each key of `[assume]`, the jobs that lack the figure which it stands in for."""
    has_gpus, no_cpu_util = table["gpus"] > 0, _blank(table, "cpu_util")
    return {
        "cpu_util": no_cpu_util & ~has_gpus,
        "cpu_util_beside_gpus": no_cpu_util & has_gpus,
        "gpu_util": _blank(table, "gpu_util") & has_gpus,
        "performance_ratio": _blank(table, "performance"),
    }


def describe_assumptions(table: pd.DataFrame, assumptions: Assumptions) -> list[str]:
    """A line for each assumption that `complete` makes about `table`."""
    has_gpus, no_kind = table["gpus"] > 0, _blank(table, "kind")
    jobs_by_assumption = {
        **{
            f"assume.{key} = {getattr(assumptions, key):g}": jobs
            for key, jobs in jobs_assuming(table).items()
        },
        f"kind = {CPU_KIND}": no_kind & ~has_gpus,
        f"kind = {GPU_KIND}": no_kind & has_gpus,
    }
    return [
        f"{assumption} for {jobs.sum():,} of {len(table):,} jobs"
        for assumption, jobs in jobs_by_assumption.items()
        if jobs.any()
    ]


def _blank(table: pd.DataFrame, column: str) -> "pd.Series[bool]":
    return table[column].isna() if column in table else pd.Series(True, index=table.index)
