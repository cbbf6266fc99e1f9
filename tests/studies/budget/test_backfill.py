"""Hand-worked schedules. A row is (submit, width, run time, request)."""

import pytest
from studies.budget.schedules import TWO_GEARS, schedule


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
