import math

import numpy as np
import pytest
from scipy import stats

from joulie_repro.report.statistics import (
    LEAST_SEEDS,
    Estimate,
    change_estimate,
    mean_estimate,
    samples_needed,
    student_quantile,
)

TRIALS = 3000


def test_the_mean_of_symmetric_samples_has_students_interval():
    samples = np.arange(LEAST_SEEDS)
    interval = stats.ttest_1samp(samples, 0).confidence_interval()
    assert mean_estimate(samples) == pytest.approx((samples.mean(), *interval))


def test_skew_widens_the_interval_to_where_halls_statistic_is_students_quantile():
    samples = np.arange(100.0) ** 3
    mean, _, high = mean_estimate(samples)
    t = (mean - high) / stats.sem(samples)
    a = stats.skew(samples, bias=False) / 30
    assert t + a * t**2 + a**2 * t**3 / 3 + a / 2 == pytest.approx(stats.t.ppf(0.025, 99))


@pytest.mark.parametrize("control", [[10], range(1, LEAST_SEEDS), [10] * 100])
def test_too_few_samples_or_equal_ones_give_no_interval(control):
    treated = np.subtract(control, np.mean(control) / 10)
    assert change_estimate(treated, control) == pytest.approx((-10, np.nan, np.nan), nan_ok=True)


def test_a_change_that_few_seeds_show_has_no_interval():
    control = np.arange(1.0, 201)
    rare, common = (change_estimate(control + (control <= count), control) for count in (10, 100))
    assert math.isnan(rare.low)
    assert common.low < common.value < common.high


def test_a_change_is_a_ratio_of_means_not_a_mean_of_ratios():
    assert change_estimate([2, 99], [1, 99]).value == pytest.approx(1)


def test_negating_an_estimate_swaps_its_ends():
    assert -Estimate(2, 1, 4) == (-2, -4, -1)


@pytest.mark.parametrize("seeds", [LEAST_SEEDS, 100])
def test_the_interval_of_a_change_covers_the_truth_95_times_in_100(seeds):
    random = np.random.default_rng(seeds)
    control = random.lognormal(5, 0.25, (TRIALS, seeds))
    treated = control * random.normal(0.9, 0.03, control.shape)
    estimates = map(change_estimate, treated, control)
    coverage = np.mean([low <= -10 <= high for _, low, high in estimates])
    assert coverage == pytest.approx(0.955, abs=0.015)


@pytest.mark.parametrize("spread", [3, 5, 12])
def test_the_samples_needed_are_the_fewest_that_suffice(spread):
    def half_width(count):
        return stats.t.ppf(0.975, count - 1) * spread / math.sqrt(count)

    count = samples_needed(spread, 1)
    assert half_width(count) <= 1 < half_width(count - 1)


@pytest.mark.parametrize("count", [LEAST_SEEDS, 31, 100, 10**6])
def test_the_series_gives_students_quantile(count):
    assert student_quantile(count - 1) == pytest.approx(stats.t.ppf(0.975, count - 1), abs=5e-8)
