"""Whether the published runs and savings could be among our repeats.

A figure's *distance* is how many standard deviations it lies from the mean of our repeats. Repeats
are far from normally distributed, so no table of quantiles says which distance is too far. Instead,
each repeat in turn plays the report, and we note the distance of its farthest figure from the other
repeats. The real report fails if its own farthest figure is farther than nearly all of those.
The published figures play no part in setting that limit.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from joulie_repro.arrays import Floats
from joulie_repro.report.published import EXPERIMENTS, published_runs
from joulie_repro.report.reruns import Reruns, mock_reports, savings_pct
from joulie_repro.report.statistics import UPPER_QUANTILE
from joulie_repro.settings import Settings

DEFAULT_REPEATS = 32
LEAST_REPEATS = 20  # with fewer, over one verification in ten could be a false alarm
# Plain bounds, which keep a model from passing just because its repeats are widely spread.
MEAN_ENERGY_PCT = 3.5
WORST_WALL_PCT = 4.0
CHECK_HEADERS = ["Check", "Error (%)", "Tolerance (%)", "Passed"]
_FALSE_ALARMS = 0.025  # the aim, for each of the two tests
_LEAST_SPREAD = 0.01  # the reports round their kWh to this


@dataclass(frozen=True)
class Verification:
    """The result of `verify`."""

    runs: pd.DataFrame
    """A row per published run, with our mean, the middle 95% of our repeats, and the errors."""
    checks: pd.DataFrame
    """A row per tolerance, with the error found and whether it is within it."""
    savings: pd.DataFrame
    """A row per published saving, with ours and the middle 95% of our repeats, in percent."""
    repeats: int
    """How many repeats were simulated."""

    @property
    def passed(self) -> bool:
        """Whether every check passed."""
        return bool(self.checks["passed"].all())

    @property
    def false_alarm_pct(self) -> float:
        """The greatest chance that the tests of the runs and the savings fail a perfect model."""
        return 100 * 2 * _rank_of_limit(self.repeats) / (self.repeats + 1)


def verify(repeats: int = DEFAULT_REPEATS, settings: Settings = None) -> Verification:
    """Test whether the 27 published runs and the six published savings could be among our repeats.

    - `repeats`: how many tie-breaks to simulate for each run. Fewer than 20 are raised to 20.
    - `settings`: changes the three scenarios, to see whether the tests would notice.

    Each run counts until its own last job, as in the reports.
    """
    return judge(Reruns(max(repeats, LEAST_REPEATS), settings))


def judge(reruns: Reruns) -> Verification:
    runs, savings = runs_beside(reruns, EXPERIMENTS), savings_beside(reruns, EXPERIMENTS)
    run, saving = (table.iloc[table["distance"].argmax()] for table in (runs, savings))
    checks = pd.DataFrame(
        [
            (
                "energy, least likely run",
                abs(run["energy_error_pct"]),
                100 * run["tolerance_kwh"] / run["published_kwh"],
            ),
            (
                "saving, least likely of six",
                abs(saving["saved_pct"] - saving["published_pct"]),
                saving["tolerance_pct"],
            ),
            ("energy, average", runs["energy_error_pct"].abs().mean(), MEAN_ENERGY_PCT),
            ("wall time, worst run", runs["wall_error_pct"].abs().max(), WORST_WALL_PCT),
        ],
        columns=["check", "error_pct", "tolerance_pct"],
    )
    checks["passed"] = checks["error_pct"] <= checks["tolerance_pct"]
    return Verification(runs, checks, savings, reruns.repeats)


def runs_beside(reruns: Reruns, experiments: Sequence[str]) -> pd.DataFrame:
    published, energies = _reports(reruns, experiments, "energy_kwh")
    published_s, walls = _reports(reruns, experiments, "wall_s")
    table = _beside(published, energies, "energy", "kwh")
    table["energy_error_pct"] = 100 * (table["energy_kwh"] / table["published_kwh"] - 1)
    table["published_wall_s"], table["wall_s"] = published_s.iloc[0], walls.mean()
    table["wall_error_pct"] = 100 * (table["wall_s"] / table["published_wall_s"] - 1)
    return table.reset_index()


def savings_beside(reruns: Reruns, experiments: Sequence[str]) -> pd.DataFrame:
    published, ours = (
        _side_by_side({name: savings_pct(reports[[name]]) for name in experiments})
        for reports in _reports(reruns, experiments, "energy_kwh")
    )
    return _beside(published, ours, "saved", "pct").reset_index()


def distances(figures: Floats, repeats: Floats) -> Floats:
    """For each figure, given `repeats` as `[repeat, figure]`."""
    return np.asarray(abs(figures - repeats.mean(axis=0)) / _spread(repeats))


def distance_limit(repeats: Floats) -> float:
    """The distance that only the most unusual of the repeats reach, in their farthest figure."""
    farthest = [
        distances(repeat, np.delete(repeats, number, axis=0)).max()
        for number, repeat in enumerate(repeats)
    ]
    return float(sorted(farthest)[-_rank_of_limit(len(repeats))])


def _rank_of_limit(repeats: int) -> int:
    """One more repeat is among the farthest k of n + 1 with a chance of k / (n + 1)."""
    return max(1, int(_FALSE_ALARMS * (repeats + 1)))


def _spread(repeats: Floats) -> Floats:
    return np.asarray(np.maximum(repeats.std(axis=0, ddof=1), _LEAST_SPREAD))


def _reports(
    reruns: Reruns, experiments: Sequence[str], measure: str
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The real report as one row, and our mock reports, by experiment, baseline and seed."""
    real = {e: mock_reports(published_runs(e).assign(repeat=0), measure) for e in experiments}
    mock = {e: mock_reports(reruns.of(e), measure) for e in experiments}
    return _side_by_side(real), _side_by_side(mock)


def _side_by_side(by_experiment: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(by_experiment, axis="columns", names=["experiment"])


def _beside(report: pd.DataFrame, ours: pd.DataFrame, name: str, unit: str) -> pd.DataFrame:
    published, repeats = report.iloc[0], ours.to_numpy()
    low, high = ours.quantile(1 - UPPER_QUANTILE), ours.quantile(UPPER_QUANTILE)
    distance, limit = distances(published.to_numpy(), repeats), distance_limit(repeats)
    return pd.DataFrame(
        {
            f"published_{unit}": published,
            f"{name}_{unit}": ours.mean(),
            f"low_{unit}": low,
            f"high_{unit}": high,
            "in_band": published.between(low, high),
            f"spread_{unit}": ours.std(),
            "distance": distance,
            f"tolerance_{unit}": limit * _spread(repeats),
            "passed": distance <= limit,
        }
    )
