"""What holds under every policy. A row is (submit, width, run time, request)."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from studies.budget.schedules import schedule

from joulie_repro.studies.budget import POLICIES, BudgetAssumptions
from joulie_repro.studies.budget.gears import TOP_GEAR_POWER

PROCESSORS = 16
VOLTS = dict(BudgetAssumptions().gears)

row = st.tuples(st.integers(0, 300), st.integers(1, PROCESSORS), st.integers(1, 200))
rows = st.lists(
    st.builds(lambda row, factor: (*row, row[2] * factor), row, st.integers(1, 5)),
    min_size=1,
    max_size=25,
).map(sorted)
budgets = st.floats(0.29, 1)
every_policy = pytest.mark.parametrize("policy", POLICIES)


@every_policy
@given(
    rows=rows,
    budget=budgets,
    beta=st.floats(0, 1),
    patience_s=st.sampled_from([0, 100, 3600]),
    queue_depth=st.sampled_from([1, 3, 5000]),
)
def test_every_job_runs_once_within_the_processors_and_the_budget(
    policy, rows, budget, beta, patience_s, queue_depth
):
    result = schedule(
        policy, rows, PROCESSORS, budget, beta, patience_s=patience_s, queue_depth=queue_depth
    )
    submit_s, width, run_s, _ = np.array(rows).T
    assert (result.start_s >= submit_s).all()
    stretch = beta * (2.3 / result.ghz - 1) + 1
    assert result.end_s - result.start_s == pytest.approx(run_s * stretch)

    volts = np.array([VOLTS[ghz] for ghz in result.ghz])
    draw = width * (0.75 * result.ghz * volts**2 / (2.3 * 1.5**2) + 0.25 * volts / 1.5)
    moments_s = result.start_s[:, np.newaxis]
    running = (result.start_s <= moments_s) & (moments_s < result.end_s)
    assert (running @ width).max() <= PROCESSORS
    assert result.peak_power / TOP_GEAR_POWER == pytest.approx((running @ draw).max(), abs=1e-5)
    assert result.peak_power / (PROCESSORS * TOP_GEAR_POWER) <= budget


@every_policy
@given(rows=rows, budget=budgets, pick=st.integers(0, 24))
def test_no_policy_sees_a_run_time_before_the_job_ends(policy, rows, budget, pick):
    pick %= len(rows)
    submit_s, width, run_s, requested_s = rows[pick]
    changed = [*rows[:pick], (submit_s, width, run_s / 2, requested_s), *rows[pick + 1 :]]
    long, short = (schedule(policy, jobs, PROCESSORS, budget) for jobs in (rows, changed))
    early = np.minimum(long.start_s, short.start_s) < short.end_s[pick]
    assert long.start_s[early].tolist() == short.start_s[early].tolist()
    assert long.ghz[early].tolist() == short.ghz[early].tolist()


@pytest.mark.parametrize(("queue_depth", "start_s"), [(2, 2), (1, 110)])
def test_a_job_past_the_queue_depth_is_not_backfilled(queue_depth, start_s):
    rows = [(0, 1, 100, 100), (1, 2, 10, 10), (2, 1, 10, 10)]
    assert schedule("easy", rows, 2, queue_depth=queue_depth).start_s[2] == start_s
