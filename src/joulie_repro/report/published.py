"""The figures that Joulie's reports print. The simulator never reads them."""

import pandas as pd

from joulie_repro.settings import DATA

# Each experiment's number among the reports.
EXPERIMENTS = {"cpu-only": "01", "heterogeneous": "02", "h100": "03"}
PUBLISHED_SEEDS = [1, 2, 3]


def published_runs(experiment: str) -> pd.DataFrame:
    """A row per baseline and seed."""
    return _rows("published_runs.csv", experiment)


def published_means(experiment: str) -> pd.DataFrame:
    """A row per baseline, which is the index."""
    return _rows("published_means.csv", experiment).set_index("baseline")


def published_families(experiment: str) -> pd.DataFrame:
    """The savings by hardware family that can be read off the report's figures."""
    return _rows("published_families.csv", experiment)


def _rows(file: str, experiment: str) -> pd.DataFrame:
    table = pd.read_csv(DATA / file)
    return table[table["experiment"] == experiment].reset_index(drop=True)
