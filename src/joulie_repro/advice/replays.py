"""Replaying the options, and how far their results vary between seeds and between weeks."""

import math
import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from joulie_repro.advice.meter import joules_until
from joulie_repro.advice.options import SLEEP_ALONE, Option
from joulie_repro.advice.question import TODAY, Question
from joulie_repro.experiment.api import Details, simulate, simulate_in_detail
from joulie_repro.report.effects import seed_means
from joulie_repro.report.statistics import LEAST_SEEDS, UPPER_QUANTILE, Estimate, paired_changes

WEEK_S = 7 * 86_400
LEAST_SAMPLES = 3  # of seeds or of weeks, for their spread to count
_LARGE_LOG = 20_000  # jobs, past which each replay takes seconds
_JOB_REPLAYS = 600_000  # jobs × options × seeds, past which the default is fewer seeds


@dataclass(frozen=True)
class Replays:
    question: Question
    options: list[Option]
    first: Details  # of the first seed
    runs: pd.DataFrame  # of all seeds

    @classmethod
    def run(
        cls,
        question: Question,
        options: list[Option],
        limit_pct: float,
        seeds: list[int] | None,
        workers: int | None,
    ) -> Self:
        options, first = _first_seed(question, options, limit_pct)
        runs = [first.runs]
        if others := _seeds(question, len(options), seeds)[1:]:
            with warnings.catch_warnings(action="ignore"):  # the first seed gave them all
                runs.append(simulate(seeds=others, workers=workers, **question.arguments(options)))
        return cls(question, options, first, pd.concat(runs, ignore_index=True))

    @property
    def seeds(self) -> list[int]:
        return list(dict.fromkeys(self.runs["seed"].tolist()))

    @cached_property
    def allocations(self) -> dict[object, pd.DataFrame]:
        """By option: where the first seed's jobs ran."""
        return dict(iter(self.first.allocations.groupby("baseline")))

    @cached_property
    def weekly_energy(self) -> pd.DataFrame:
        """A row for each week in which jobs arrive, and a column for each option."""
        edges_s = self._week_edges_s
        by_option = self.first.power.groupby("baseline")
        return pd.DataFrame(
            {name: np.diff(joules_until(power, edges_s)) for name, power in by_option}
        )

    @cached_property
    def _weekly_slowdown(self) -> pd.DataFrame:
        """Likewise, the sum of the bounded slowdowns of the jobs that arrived in each week."""
        jobs = self.first.jobs
        week = self._week_edges_s[1:-1].searchsorted(jobs["submit_s"], side="right")
        sums = jobs["bounded_slowdown"].groupby([week, jobs["baseline"]]).sum().unstack()
        return sums.reindex(self.weekly_energy.index, fill_value=0)

    def saving_margin(self, name: str) -> float:
        """How far, in points, an option's mean saving could be off by chance."""
        return _margin(self._seed_energy, self.weekly_energy, name, TODAY)

    def slowdown_change(self, name: str, against: str = TODAY) -> Estimate:
        """The change in mean bounded slowdown, in percent, with its margin for chance."""
        by_seed = self._seed_slowdown
        change = 100 * (by_seed[name].mean() / by_seed[against].mean() - 1)
        margin = _margin(by_seed, self._weekly_slowdown, name, against)
        return Estimate(change, change - margin, change + margin)

    @cached_property
    def _seed_energy(self) -> pd.DataFrame:
        return seed_means(self.runs)

    @cached_property
    def _seed_slowdown(self) -> pd.DataFrame:
        return seed_means(self.runs, "mean_bounded_slowdown")

    @cached_property
    def _week_edges_s(self) -> np.ndarray:
        """The days that are left over are shared among the weeks, so that every job counts."""
        submit_s = self.question.jobs["submit_s"]
        return np.linspace(submit_s.min(), submit_s.max(), _week_count(self.question) + 1)


def _first_seed(
    question: Question, options: list[Option], limit_pct: float
) -> tuple[list[Option], Details]:
    """The options that were replayed, and their details.

    On a large log, caps are replayed together with sleep only if each keeps the limit by itself.
    """
    is_large = len(question.jobs) > _LARGE_LOG
    early = [o for o in options if not (is_large and o.sleep and o.has_caps)]
    details = simulate_in_detail(seeds=question.seed, **question.arguments(early))
    slowdown = details.runs.set_index("baseline")["mean_bounded_slowdown"]
    most = (1 + limit_pct / 100) * slowdown[TODAY]
    kept = {(o.cpu_cap, o.gpu_cap, o.eco_share) for o in early if slowdown[o.name] <= most}
    late = [o for o in options if o not in early and (o.cpu_cap, o.gpu_cap, o.eco_share) in kept]
    if not late or slowdown[SLEEP_ALONE.name] > most:
        return early, details
    with warnings.catch_warnings(action="ignore"):
        more = simulate_in_detail(seeds=question.seed, **question.arguments(late, with_today=False))
    pairs = zip(vars(details).values(), vars(more).values(), strict=True)
    return early + late, Details(*(pd.concat(pair, ignore_index=True) for pair in pairs))


def _seeds(question: Question, option_count: int, given: list[int] | None) -> list[int]:
    if _week_count(question) and len(question.jobs) > _LARGE_LOG:
        return given or [1]  # weeks differ by far more than seeds do
    affordable = _JOB_REPLAYS // (len(question.jobs) * (1 + option_count))
    seeds = given or list(range(1, 1 + np.clip(affordable, 1, LEAST_SEEDS)))
    if _week_count(question):
        return seeds
    # Without weeks, only other seeds can show how much of a result is chance.
    spare = [seed for seed in range(1, 1 + LEAST_SAMPLES) if seed not in seeds]
    return seeds + spare[: max(0, LEAST_SAMPLES - len(seeds))]


def _week_count(question: Question) -> int:
    """The whole weeks over which a log's jobs arrive, or 0 if they are too few to compare."""
    count = int(np.ptp(question.jobs["submit_s"]) * question.cluster.time_scale // WEEK_S)
    return count if count >= LEAST_SAMPLES and not question.is_generated else 0


def _margin(by_seed: pd.DataFrame, by_week: pd.DataFrame, name: str, against: str) -> float:
    """The wider of Student's margins for the mean of 30 other seeds, and for the mean week."""
    margins = [0.0]
    for samples, other_mean in ((by_seed, 1 / LEAST_SEEDS), (by_week, 0)):
        if (count := len(samples)) >= LEAST_SAMPLES:
            spread = np.nan_to_num(paired_changes(samples[name], samples[against])).std(ddof=1)
            quantile = stdtrit(count - 1, UPPER_QUANTILE)
            margins.append(quantile * spread * math.sqrt(1 / count + other_mean))
    return max(margins)
