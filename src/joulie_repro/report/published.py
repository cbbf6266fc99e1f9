"""The figures that Joulie's reports print. The simulator never reads them."""

import pandas as pd

from joulie_repro.settings import DATA

EXPERIMENTS = ("cpu-only", "heterogeneous", "h100")
PREDICTED = "cpu-only-40"  # a fourth report, which played no part in choosing any rule
PUBLISHED_SEEDS = [1, 2, 3]


def published_runs(experiment: str) -> pd.DataFrame:
    """A row per baseline and seed."""
    return _rows("published_runs.csv", experiment)


def published_means(experiment: str) -> pd.DataFrame:
    """A row per baseline, which is the index. What we lack in print comes from the runs."""
    means = (
        published_runs(experiment).drop(columns="seed").groupby("baseline").mean(numeric_only=True)
    )
    changes = 100 * (means / means.loc["A"] - 1)
    means["energy_delta_pct"] = changes["energy_kwh"]
    means["throughput_delta_pct"] = changes["throughput_jobs_per_sim_hr"]
    means["power_delta_pct"] = changes["avg_power_w"]
    means.update(_rows("published_means.csv", experiment).set_index("baseline"))
    return means


def published_families(experiment: str) -> pd.DataFrame:
    """The savings by hardware family that can be read off the report's figures."""
    return _rows("published_families.csv", experiment)


def _rows(file: str, experiment: str) -> pd.DataFrame:
    table = pd.read_csv(DATA / file)
    return table[table["experiment"] == experiment].reset_index(drop=True)
