"""Our runs beside the 27 published ones."""

from dataclasses import dataclass

import pandas as pd

from joulie_repro.experiment.api import simulate
from joulie_repro.report.effects import repeat_band
from joulie_repro.report.published import EXPERIMENTS, PUBLISHED_SEEDS, published_runs
from joulie_repro.settings import Settings

WORST_ENERGY_PCT = 10.0
MEAN_ENERGY_PCT = 3.5
WORST_WALL_PCT = 4.0


@dataclass(frozen=True)
class Verification:
    """The result of `verify`."""

    runs: pd.DataFrame
    """A row per published run, with our mean, the middle 95% of our repeats, and the errors."""
    checks: pd.DataFrame
    """A row per tolerance, with the error found and whether it is within it."""

    @property
    def passed(self) -> bool:
        return bool(self.checks["passed"].all())


def verify(repeats: int = 32, settings: Settings = None) -> Verification:
    """Simulate the published runs, and compare the mean of the repeats with each.

    `settings` changes the three scenarios, to see whether the comparison would notice.
    """
    runs = pd.concat([_beside(name, repeats, settings) for name in EXPERIMENTS], ignore_index=True)
    energy_pct, wall_pct = runs["energy_error_pct"].abs(), runs["wall_error_pct"].abs()
    checks = pd.DataFrame(
        [
            ("energy, worst run", energy_pct.max(), WORST_ENERGY_PCT),
            ("energy, average", energy_pct.mean(), MEAN_ENERGY_PCT),
            ("wall time, worst run", wall_pct.max(), WORST_WALL_PCT),
        ],
        columns=["check", "error_pct", "tolerance_pct"],
    )
    return Verification(runs, checks.assign(passed=checks["error_pct"] <= checks["tolerance_pct"]))


def _beside(experiment: str, repeats: int, settings: Settings) -> pd.DataFrame:
    ours = simulate(experiment, seeds=PUBLISHED_SEEDS, repeats=repeats, settings=settings)
    published = published_runs(experiment).set_index(["baseline", "seed"])
    energy, wall = repeat_band(ours, window="own"), repeat_band(ours, "wall_s", window="own")
    table = pd.DataFrame(
        {
            "published_kwh": published["energy_kwh"],
            "energy_kwh": energy["mean"],
            "low_kwh": energy["low"],
            "high_kwh": energy["high"],
            "in_band": published["energy_kwh"].between(energy["low"], energy["high"]),
            "energy_error_pct": 100 * (energy["mean"] / published["energy_kwh"] - 1),
            "published_wall_s": published["wall_s"],
            "wall_s": wall["mean"],
            "wall_error_pct": 100 * (wall["mean"] / published["wall_s"] - 1),
        }
    ).reset_index()
    table.insert(0, "experiment", experiment)
    return table
