"""Measurements of real hardware: the files that the package ships, and a user's own."""

from pathlib import Path

import pandas as pd

from joulie_repro.errors import InputError
from joulie_repro.number_table import read_numbers
from joulie_repro.settings import DATA
from joulie_repro.workload.logs.columns import refuse

MEASURED = DATA / "measured"
GPU_CAPS = MEASURED / "gpu_caps.csv"
CAP_COLUMNS = ("peak_w", "uncapped_w", "cap_w", "power_w", "speed")

# The range of each column, as a share of `peak_w`. A card's mean watts may pass its cap a little.
_SHARES_OF_PEAK = {"uncapped_w": (0.01, 1.2), "cap_w": (0.05, 1), "power_w": (0.01, 1.2)}


def read_gpu_caps(source: str | Path | pd.DataFrame) -> pd.DataFrame:
    """A user's runs under GPU caps, with the columns `gpu` and `CAP_COLUMNS`."""
    try:
        return _checked(read_numbers(source, CAP_COLUMNS, texts=["gpu"]))
    except InputError as error:
        if isinstance(source, pd.DataFrame):
            raise
        raise InputError(f"{source}: {error}") from None


def gpu_caps() -> pd.DataFrame:
    """The shipped runs under GPU caps, with all their columns."""
    return pd.read_csv(GPU_CAPS)


def cpu_frequencies() -> pd.DataFrame:
    """Applications at a lowered CPU clock, with the watts of each at the full clock."""
    runs = pd.read_csv(MEASURED / "cpu_frequency.csv")
    return runs.assign(uncapped_w=runs["power_w"] / runs["power_ratio"]).query("clock_share < 1")


def production_draws() -> pd.DataFrame:
    """GPU watts at evenly spaced percentiles, with a column for each of two clusters."""
    return pd.read_csv(MEASURED / "gpu_draw_in_production.csv", index_col="percentile")


def _checked(runs: pd.DataFrame) -> pd.DataFrame:
    peak_w, speed = runs["peak_w"], runs["speed"]
    refuse(peak_w, ~peak_w.between(5, 100_000), "give the card's highest cap, in watts")
    refuse(speed, ~speed.between(0.01, 2), "give it as a share of the uncapped speed, such as 0.9")
    for name, (low, high) in _SHARES_OF_PEAK.items():
        fix = f"give the watts of one GPU, from {low:.0%} to {high:.0%} of peak_w"
        refuse(runs[name], ~runs[name].between(low * peak_w, high * peak_w), fix)
    return runs
