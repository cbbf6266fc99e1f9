"""Whether a printed 95% interval holds the value that many seeds give.

By default, this checks two cases with the heaviest tails. With ALL_COVERAGE=1 in the environment,
it checks every built-in scenario and model, which takes about half an hour.
"""

import os
from itertools import product

import numpy as np
import pytest

from joulie_repro import simulate
from joulie_repro.cli.results import SAVINGS
from joulie_repro.cli.simulation import MANY_SEEDS
from joulie_repro.report.effects import CHANGES
from joulie_repro.report.statistics import DEFAULT_SEEDS, LEAST_SEEDS, change_estimate
from joulie_repro.report.window import over_window
from joulie_repro.scenario import MODELS
from joulie_repro.settings import BUILT_IN, parse_seeds

POPULATION, TRIALS = "1-1000", 300
CASES = [("h100", "measured", "A,B"), ("heterogeneous", "documented", "A,B")]
if os.environ.get("ALL_COVERAGE"):
    TRIALS = 2000
    CASES = [
        (scenario, model, "A,B,C,E" if model == "as-run" else "A,B,C,D,E")
        for scenario, model in product(BUILT_IN, MODELS)
    ]


def coverage(treated, control, seed_count):
    """The share of the intervals of random samples that hold the change over all the seeds."""
    truth = change_estimate(treated, control).value
    samples = np.random.default_rng(1).integers(len(control), size=(TRIALS, seed_count))
    _, low, high = np.transpose([change_estimate(treated[i], control[i]) for i in samples])
    holds = ((low <= truth) & (truth <= high))[~np.isnan(low)]
    return holds.mean() if holds.size else 1


@pytest.mark.parametrize(("scenario", "model", "baselines"), CASES)
def test_every_printed_interval_holds_nine_times_in_ten(scenario, model, baselines):
    runs = simulate(scenario, model=model, seeds=POPULATION, baselines=baselines, workers=1)
    runs = over_window(runs)
    seed_counts = LEAST_SEEDS, len(parse_seeds(MANY_SEEDS)), len(parse_seeds(DEFAULT_SEEDS))
    for name, baseline, count in product(SAVINGS, baselines.split(",")[1:], seed_counts):
        by_seed = runs.pivot_table(CHANGES[name], "seed", "baseline")
        share = coverage(by_seed[baseline].to_numpy(), by_seed["A"].to_numpy(), count)
        assert share >= 0.9, f"{name} under {baseline}, with {count} seeds"
