"""A row is (submit, width, run time, request)."""

from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from studies.budget.schedules import TWO_GEARS, make_jobs, schedule

from joulie_repro.studies.budget import BudgetAssumptions
from joulie_repro.studies.budget.forecast import Promise
from joulie_repro.studies.budget.gears import TOP_GEAR_POWER, make_gears, power_limit
from joulie_repro.studies.budget.machine import Machine
from joulie_repro.studies.budget.maxjobperf import MaxJobPerf
from joulie_repro.studies.budget.waiting import Waiting

NOW_S = 1000


def test_two_slow_jobs_beat_one_fast_one_when_power_is_short():
    # e is 0.5 at the top gear and 1/1.5 at the low one, at which both fit.
    rows = [(0, 4, 100, 100), (0, 4, 100, 100)]
    result = schedule("maxjobperf", rows, 8, budget=0.5, beta=0.5, **TWO_GEARS)
    assert result.ghz.tolist() == [1.0, 1.0]
    assert result.end_s.tolist() == [150, 150]


def test_the_more_urgent_job_goes_first():
    rows = [(0, 4, 100, 100), (1, 4, 1000, 1000), (2, 4, 10, 10)]
    result = schedule("maxjobperf", rows, 4)
    assert result.start_s.tolist() == [0, 110, 100]
    assert result.ghz.tolist() == [2.3] * 3


@pytest.mark.parametrize(("patience_s", "start_s"), [(120, 200), (1e6, 1100)])
def test_patience_ends_the_starving_of_a_wide_job(patience_s, start_s):
    narrow = [(submit_s, 1, 100, 100) for submit_s in range(0, 1001, 50)]
    rows = [narrow[0], (1, 2, 10, 10), *narrow[1:]]
    assert schedule("maxjobperf", rows, 2, patience_s=patience_s).start_s[1] == start_s


def test_jobs_beyond_one_program_start_in_the_same_event():
    result = schedule("maxjobperf", [(0, 1, 10, 10)] * 7, 7, program_jobs=2)
    assert result.start_s.tolist() == [0] * 7


@pytest.mark.parametrize(("ranked_jobs", "start_s"), [(2, 100), (1, 1100)])
def test_a_job_past_those_that_are_ranked_cannot_go_first(ranked_jobs, start_s):
    rows = [(0, 4, 100, 100), (1, 4, 1000, 1000), (2, 4, 10, 10)]
    assert schedule("maxjobperf", rows, 4, ranked_jobs=ranked_jobs).start_s[2] == start_s


def objective(starts, budget):
    """The sum in the module's docstring."""
    total = 0
    for job, gear in starts:
        urgency = max(1, (NOW_S - job.submit_s + job.requested_s) / max(10, job.requested_s))
        total += urgency * min(1, budget * TOP_GEAR_POWER / gear.power) / (job.beta * gear.lag + 1)
    return total


def fits(starts, processors, power):
    return (
        sum(job.width for job, _ in starts) <= processors
        and sum(job.width * gear.power for job, gear in starts) <= power
    )


@settings(max_examples=150)
@given(
    rows=st.lists(
        st.tuples(st.integers(0, NOW_S), st.integers(1, 9), st.just(1), st.integers(1, 400)),
        min_size=2,
        max_size=4,
    ),
    budget=st.sampled_from([0.3, 0.45, 0.6, 0.8, 1.0]),
    beta=st.floats(0, 1),
    promise=st.none() | st.tuples(st.integers(1, 500), st.integers(0, 8), st.integers(0, 6)),
)
def test_the_program_equals_brute_force(rows, budget, beta, promise):
    assumptions, limit = BudgetAssumptions(), power_limit(12, budget)
    jobs = make_jobs(sorted(rows), assumptions, limit, beta)
    machine = Machine(12, limit, make_gears(assumptions))
    machine.advance(NOW_S)
    if promise:
        after_s, spare_processors, spare_power = *promise[:2], promise[2] * TOP_GEAR_POWER
        machine.promise = Promise(NOW_S + after_s, spare_processors, spare_power)

    def allowed(starts):
        if not promise:
            return fits(starts, 12, limit)
        late = [(job, gear) for job, gear in starts if outlasts(job, gear)]
        return fits(starts, 12, limit) and fits(late, spare_processors, spare_power)

    def outlasts(job, gear):
        return NOW_S + job.requested_s * (beta * gear.lag + 1) > NOW_S + after_s

    choices = product(*([None, *job.gears] for job in jobs))
    plans = ([pair for pair in zip(jobs, gears, strict=True) if pair[1]] for gears in choices)
    best = max(objective(plan, budget) for plan in plans if allowed(plan))

    waiting = Waiting(jobs)
    for job in jobs:
        waiting.add(job)
    MaxJobPerf(machine, waiting, assumptions).start_jobs()
    started = [(jobs[running.number], running.gear) for running in machine.just_started]
    assert allowed(started)
    assert objective(started, budget) == pytest.approx(best, abs=1e-5)
