"""What holds under every scheduler. A row is (submit, width, run time, request)."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from studies.budget.schedules import schedule

from joulie_repro.studies.budget import SCHEDULERS, BudgetAssumptions
from joulie_repro.studies.budget.gears import TOP_GEAR_POWER
from joulie_repro.studies.budget.machine import Machine

PROCESSORS = 16
VOLTS = dict(BudgetAssumptions().gears)

row = st.tuples(st.integers(0, 300), st.integers(1, PROCESSORS), st.integers(1, 200))
rows = st.lists(
    st.builds(lambda row, factor: (*row, row[2] * factor), row, st.integers(1, 5)),
    min_size=1,
    max_size=25,
).map(sorted)
budgets = st.floats(0.29, 1)
every_scheduler = pytest.mark.parametrize("scheduler", SCHEDULERS)


@every_scheduler
@given(
    rows=rows,
    budget=budgets,
    beta=st.floats(0, 1),
    patience_s=st.sampled_from([0, 100, 3600]),
    queue_depth=st.sampled_from([1, 3, 5000]),
)
def test_every_job_runs_once_within_the_processors_and_the_budget(
    scheduler, rows, budget, beta, patience_s, queue_depth
):
    result = schedule(
        scheduler, rows, PROCESSORS, budget, beta, patience_s=patience_s, queue_depth=queue_depth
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


@every_scheduler
@given(rows=rows, budget=budgets, pick=st.integers(0, 24))
def test_no_scheduler_sees_a_run_time_before_the_job_ends(scheduler, rows, budget, pick):
    pick %= len(rows)
    submit_s, width, run_s, requested_s = rows[pick]
    changed = [*rows[:pick], (submit_s, width, run_s / 2, requested_s), *rows[pick + 1 :]]
    long, short = (schedule(scheduler, jobs, PROCESSORS, budget) for jobs in (rows, changed))
    early = np.minimum(long.start_s, short.start_s) < short.end_s[pick]
    assert long.start_s[early].tolist() == short.start_s[early].tolist()
    assert long.ghz[early].tolist() == short.ghz[early].tolist()


@pytest.mark.parametrize(("queue_depth", "start_s"), [(2, 2), (1, 110)])
def test_a_job_past_the_queue_depth_is_not_backfilled(queue_depth, start_s):
    rows = [(0, 1, 100, 100), (1, 2, 10, 10), (2, 1, 10, 10)]
    assert schedule("easy", rows, 2, queue_depth=queue_depth).start_s[2] == start_s


@every_scheduler
@pytest.mark.parametrize("widest", [1, 6])
def test_the_work_for_each_task_does_not_grow_with_the_array(scheduler, widest, monkeypatch):
    checks = []
    has_room = Machine.has_room
    monkeypatch.setattr(Machine, "has_room", lambda *call: checks.append(1) or has_room(*call))

    def checks_per_task(tasks):
        random = np.random.default_rng(1)
        widths, run_s = random.integers(widest, size=tasks) + 1, random.uniform(60, 3600, tasks)
        checks.clear()
        schedule(scheduler, list(zip([0] * tasks, widths, run_s, run_s, strict=True)), 16, 0.7)
        return len(checks) / tasks

    assert checks_per_task(1000) < 1.5 * checks_per_task(100)
