"""Estimates with their 95% intervals. The unit of sampling is the seed."""

import math
from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtrit

from joulie_repro.arrays import Floats

UPPER_QUANTILE = 0.975
LEAST_SEEDS = 30
DEFAULT_SEEDS = "1-200"


class Estimate(NamedTuple):
    """A value and its 95% interval. A single sample has no interval, and the ends are NaN."""

    value: float
    low: float
    high: float

    def __neg__(self) -> "Estimate":
        return Estimate(-self.value, -self.high, -self.low)


def mean_estimate(samples: ArrayLike) -> Estimate:
    """The mean, with Student's t interval."""
    values = np.asarray(samples, dtype=float)
    mean = float(values.mean())
    half_width = _half_width(values.std(ddof=1), values.size) if values.size > 1 else math.nan
    return Estimate(mean, mean - half_width, mean + half_width)


def paired_changes(treated: ArrayLike, control: ArrayLike) -> Floats:
    """What each pair says of the change in the mean, in percent.

    These average to 100·(mean treated / mean control − 1), and by the delta method their spread
    gives the standard error of that ratio.
    """
    b, a = np.asarray(treated, dtype=float), np.asarray(control, dtype=float)
    if not a.mean():
        return np.full(a.size, np.nan)
    ratio = b.mean() / a.mean()
    return np.asarray(100 * (ratio - 1 + (b - ratio * a) / a.mean()))


def change_estimate(treated: ArrayLike, control: ArrayLike) -> Estimate:
    """The change from one mean to the other in percent, from samples that are paired by seed."""
    return mean_estimate(paired_changes(treated, control))


def samples_needed(standard_deviation: float, half_width: float) -> int:
    """The fewest samples whose t interval is within ±`half_width`, if their spread is as given."""
    count = max(2, int((ndtri(UPPER_QUANTILE) * standard_deviation / half_width) ** 2))
    while _half_width(standard_deviation, count) > half_width:
        count += 1
    return count


def shapley_values(
    players: Sequence[str], worth: Callable[[frozenset[str]], float]
) -> dict[str, float]:
    """Each player's gain to those before it, averaged over every order in which they can join."""
    values = dict.fromkeys(players, 0.0)
    for player in players:
        others = [other for other in players if other != player]
        for size in range(len(players)):
            weight = 1 / (len(players) * math.comb(len(others), size))
            for before in map(frozenset, combinations(others, size)):
                values[player] += weight * (worth(before | {player}) - worth(before))
    return values


def _half_width(standard_deviation: float, count: int) -> float:
    return float(stdtrit(count - 1, UPPER_QUANTILE) * standard_deviation / math.sqrt(count))
