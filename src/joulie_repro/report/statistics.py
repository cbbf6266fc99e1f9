"""Estimates with their 95% intervals. The unit of sampling is the seed."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from joulie_repro.arrays import Floats

UPPER_QUANTILE = 0.975
# With fewer seeds, a "95%" interval of a saving holds the true value less than 90% of the time.
LEAST_SEEDS = 30
DEFAULT_SEEDS = "1-200"  # the book's
_LEAST_CHANGED_SEEDS = 20
_ROUNDING = 1e-12
_NORMAL_QUANTILE = NormalDist().inv_cdf(UPPER_QUANTILE)


class Estimate(NamedTuple):
    """A value and its 95% interval. Where the seeds give no interval, the ends are NaN."""

    value: float
    low: float
    high: float

    def __neg__(self) -> "Estimate":
        return Estimate(-self.value, -self.high, -self.low)


def mean_estimate(samples: ArrayLike) -> Estimate:
    """The mean, with Student's t interval, widened as far as the samples' skew calls for.

    Too few samples give no interval. Nor do samples that are all the same, since they cannot show
    how large a rare exception would be.
    """
    values = np.asarray(samples, dtype=float)
    mean = float(values.mean())
    if values.size < LEAST_SEEDS or not np.ptp(values) > _ROUNDING * (1 + abs(mean)):
        return Estimate(mean, math.nan, math.nan)
    spread = values.std(ddof=1)
    count = values.size
    skew = np.sum(((values - mean) / spread) ** 3) * count / ((count - 1) * (count - 2))
    half_width = _half_width(spread, count, skew)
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
    """The change from one mean to the other in percent, from samples that are paired by seed.

    A change that only a few seeds show has no interval, since those few decide it.
    """
    change = mean_estimate(paired_changes(treated, control))
    changed = np.count_nonzero(~np.isclose(treated, control, rtol=1e-9, atol=0))
    return change if changed >= _LEAST_CHANGED_SEEDS else Estimate(change.value, math.nan, math.nan)


def samples_needed(standard_deviation: float, half_width: float) -> int:
    """The fewest samples whose t interval is within ±`half_width`, if their spread is as given."""
    count = max(LEAST_SEEDS, int((_NORMAL_QUANTILE * standard_deviation / half_width) ** 2))
    while _half_width(standard_deviation, count) > half_width:
        count += 1
    return count


def student_quantile(degrees_of_freedom: int) -> float:
    """Student's `UPPER_QUANTILE`, as a series around the normal one, since a browser has no SciPy.

    From `LEAST_SEEDS` samples on, it is right to seven decimals.
    """
    z = _NORMAL_QUANTILE
    terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return float(sum(term / degrees_of_freedom**power for power, term in enumerate(terms)))


def _half_width(standard_deviation: float, count: int, skew: float = 0) -> float:
    """Half of the interval of a mean.

    A few seeds have very long jobs, and a sample without them errs in both its mean and its spread.
    Hall's transformation takes that skew out of the t statistic: t + a·t² + a²·t³/3 + a/2 follows
    Student's distribution, where a = skew / (3·√count). Solving for t gives one short side and one
    long side. A sample can also miss the sign of the skew, so the long side serves for both.
    """
    quantile = student_quantile(count - 1)
    a = abs(skew) / (3 * math.sqrt(count))
    root = np.cbrt(1 - 3 * a * (quantile + a / 2))
    errors = 3 * (quantile + a / 2) / (1 + root + root**2)  # (1 − root) / a, also where a = 0
    return float(max(errors, quantile) * standard_deviation / math.sqrt(count))
