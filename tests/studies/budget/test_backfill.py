"""Hand-worked schedules. A row is (submit, width, run time, request)."""

import numpy as np
import pytest
from studies.budget.schedules import TWO_GEARS, make_jobs, schedule

from joulie_repro.studies.budget import BudgetAssumptions, parallel_workload
from joulie_repro.studies.budget.gears import power_limit


def test_easy_backfills_only_what_does_not_delay_the_reservation():
    rows = [
        (0, 6, 100, 100),
        (1, 8, 50, 50),  # reserved for 100, which leaves 2 processors spare
        (2, 3, 10, 200),  # would end in time, but its request does not say so
        (3, 2, 500, 500),  # takes the spare processors
        (4, 1, 500, 500),  # fits now, but none is spare any more
        (5, 2, 95, 95),  # ends just in time
    ]
    assert schedule("easy", rows, 10).start_s.tolist() == [0, 100, 150, 3, 150, 5]


def test_easy_reserves_power_like_processors():
    rows = [(0, 3, 100, 100), (1, 4, 50, 50), (2, 2, 500, 500), (3, 1, 500, 500)]
    assert schedule("easy", rows, 10, budget=0.5).start_s.tolist() == [0, 100, 150, 3]


def test_a_reserved_job_starts_early_when_another_ends_early():
    assert schedule("easy", [(0, 4, 30, 100), (1, 4, 10, 10)], 4).start_s.tolist() == [0, 30]


def test_jobs_due_at_the_same_time_all_count_towards_the_spare_room():
    rows = [(0, 2, 100, 100), (0, 2, 100, 100), (1, 3, 10, 10), (2, 1, 500, 500)]
    assert schedule("easy", rows, 5).start_s.tolist() == [0, 0, 100, 2]


def test_a_job_too_wide_for_the_top_gear_takes_the_highest_that_fits():
    result = schedule("easy", [(0, 10, 170, 170)], 10, budget=0.7, beta=0.5)
    assert result.ghz.tolist() == [1.7]  # 2.0 GHz draws 0.80, and 1.7 GHz 0.63
    assert result.end_s == pytest.approx([170 * (0.5 * (2.3 / 1.7 - 1) + 1)])


@pytest.mark.parametrize(
    ("drawn", "ghz"),
    [
        (59, 2.3),
        (60, 1.7),  # a slowdown of 2.3/1.7 is under 1.5, and 2.3/1.4 is not
        (89, 1.7),
        (90, 0.8),  # 2.3/0.8 is under 3
    ],
)
def test_guided_slows_a_job_more_as_more_of_the_budget_is_drawn(drawn, ghz):
    rows = [(0, drawn, 1000, 1000), (1, 1, 100, 100)]
    assert schedule("guided", rows, 200, budget=0.5).ghz.tolist() == [2.3, ghz]


@pytest.mark.parametrize(("requested_s", "ghz"), [(50, 2.0), (200, 1.0)])
def test_guided_counts_the_wait_against_the_request(requested_s, ghz):
    # The last job waits 100 s. At the low gear it predicts 4 or 2.5, against a threshold of 3.
    rows = [(0, 9, 1000, 1000), (0, 1, 50, 50), (0, 1, 50, requested_s)]
    result = schedule("guided", rows, 10, **TWO_GEARS)
    assert result.start_s.tolist() == [0, 0, 100]
    assert result.ghz.tolist() == [2.0, 1.0, ghz]


def by_the_book(rows, processors, budget, thresholds):
    """Each job's start and GHz, by trying every waiting job at every event, with β = 1."""
    limit = power_limit(processors, budget)
    jobs = make_jobs(rows, BudgetAssumptions(), limit)
    starts, running = {}, []  # running: (end, end by the request, processors, power)
    events = {job.submit_s for job in jobs}

    def fits(job, gear, others):
        held = [sum(other[column] for other in others) for column in (2, 3)]
        return held[0] + job.width <= processors and held[1] + job.width * gear.power <= limit

    def gear_of(job, now):
        drawn = sum(other[3] for other in running) / limit
        threshold = max([1, *(step for share, step in thresholds if drawn >= share)])
        for gear in job.gears:
            response = now - job.submit_s + job.length_s(gear)
            if max(1, response / max(10, job.requested_s)) < threshold:
                return gear
        return job.gears[-1]

    def fits_at(time, job, others):
        return fits(job, job.gears[-1], [other for other in others if other[1] > time])

    while events:
        events.remove(now := min(events))
        running = [other for other in running if other[0] > now]
        first = promised = None
        for job in (job for job in jobs if job.submit_s <= now and job.number not in starts):
            gear = gear_of(job, now)
            end = now + rows[job.number][2] * (gear.lag + 1)
            new = end, now + job.length_s(gear), job.width, job.width * gear.power
            if fits(job, gear, running) and (
                not first or fits_at(promised, first, [*running, new])
            ):
                starts[job.number] = now, gear.ghz
                running.append(new)
                events.add(end)
            elif not first:
                first = job
                promised = min(other[1] for other in running if fits_at(other[1], job, running))
    return [starts[job.number] for job in jobs]


@pytest.mark.parametrize("budget", [0.5, 1])
@pytest.mark.parametrize("arrivals", ["spread", "together"])
@pytest.mark.parametrize("name", ["easy", "guided"])
def test_the_search_starts_the_jobs_that_trying_each_would(name, arrivals, budget):
    jobs = parallel_workload(3, 200, 24, load=0.9)
    if arrivals == "together":
        jobs = jobs.assign(submit_s=0, requested_s=3600 * np.ceil(jobs["requested_s"] / 3600))
    rows = list(jobs[["submit_s", "cores", "cpu_s", "requested_s"]].itertuples(index=False))
    thresholds = BudgetAssumptions().guided_thresholds if name == "guided" else []
    result = schedule(name, rows, 24, budget)
    found = list(zip(result.start_s, result.ghz, strict=True))
    assert found == by_the_book(rows, 24, budget, thresholds)
