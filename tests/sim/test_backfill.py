import numpy as np
import pandas as pd
import pytest
from support import by_job, cluster, job, node, replay

from joulie_repro import budget

ONE_NODE = [node()]
TEN_NODES = [node(count=10, cores=1)]
# Job 2 is promised eight of the ten cores at 100.
BLOCKED = [job(100, cores=6), job(100, cores=8, submit_s=1)]


def starts(jobs, *groups, **keys):
    return by_job(replay(cluster(*groups, **keys), jobs), "start_s")


@pytest.mark.parametrize("groups", [ONE_NODE, TEN_NODES], ids=["one node", "ten nodes"])
@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ([job(98, cores=4)], [2]),
        ([job(99, cores=4)], [200]),
        ([job(10, cores=4, requested_s=99)], [200]),
        ([job(500, cores=2)], [2]),
        ([job(500, cores=2), job(500, cores=1)], [2, 200]),
        ([job(500, cores=3), job(50, cores=4)], [200, 2]),
    ],
    ids=["in time", "too long", "asks too long", "left over", "left over once", "passed over"],
)
def test_a_later_job_starts_only_if_it_does_not_delay_the_oldest(groups, later, expected):
    jobs = BLOCKED + [row | {"submit_s": 2} for row in later]
    assert starts(jobs, *groups) == [0, 100, *expected]


def test_the_reservation_goes_by_requested_times():
    jobs = [BLOCKED[0] | {"requested_s": 300}, BLOCKED[1], job(250, cores=4, submit_s=2)]
    assert starts(jobs) == [0, 252, 2]


def test_only_so_many_jobs_behind_the_oldest_are_tried():
    jobs = [*BLOCKED, job(cores=9, submit_s=2), job(5, cores=1, submit_s=3)]
    assert starts(jobs, backfill_depth=2)[3] == 3
    assert starts(jobs, backfill_depth=1)[3] == 100


def test_a_wide_job_starves_under_skip_but_not_under_the_default_for_a_job_file():
    jobs = [job(cores=20, submit_s=1)] + [job(20, submit_s=10 * step) for step in range(30)]
    assert starts(jobs, node(count=2), queue="skip")[0] == 310
    assert starts(jobs, node(count=2), queue="backfill")[0] == 20
    assert starts(jobs, node(count=2))[0] == 20


def test_a_job_held_by_its_accounts_limit_does_not_hold_up_other_accounts():
    jobs = [job(cores=6, account="lab"), job(cores=6, account="lab"), job(50, submit_s=1)]
    scenario = {"accounts": {"limits": {"lab": 6}}}
    assert starts(jobs, node(count=2), **scenario) == [0, 100, 1]


def test_on_one_core_nodes_it_is_the_easy_of_the_budget_study():
    random = np.random.default_rng(1)
    run_s = random.uniform(10, 1000, 300)
    jobs = pd.DataFrame(
        {
            "submit_s": random.exponential(200, 300).cumsum(),
            "cores": random.choice([1, 2, 4, 8, 16], 300),
            "cpu_s": run_s,
            "requested_s": run_s * random.uniform(1, 3, 300),
        }
    )
    ours = replay(cluster(node(count=16, cores=1)), jobs).runs
    easy = budget(jobs, processors=16, budgets=1, policies=["easy"])
    assert ours["mean_wait_s"].item() == pytest.approx(easy["mean_wait_s"].item())


@pytest.mark.parametrize("depth", [1, 2, 500])
def test_an_array_longer_than_the_depth_is_backfilled_for_as_long_as_it_fits(depth):
    array = [job(5, cores=0.5, submit_s=2)] * 4
    assert starts([*BLOCKED, *array], backfill_depth=depth) == [0, 100, 2, 2, 2, 2]


@pytest.mark.parametrize("depth", [1, 500])
def test_jobs_that_move_into_the_depth_still_leave_the_reserved_room_alone(depth):
    jobs = [job(cores=6), job(cores=8, submit_s=1), *[job(500, cores=1, submit_s=2)] * 3]
    assert starts(jobs, backfill_depth=depth) == [0, 100, 2, 2, 200]
