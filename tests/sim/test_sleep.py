"""Baseline D. By default a node sleeps at 15 W after 600 s, and takes 300 s to wake."""

import pytest
from support import by_job, cluster, gpu_node, job, joules, node, nodes_of, replay, switches

from joulie_repro import compare, simulate

NO_SPARE = {"spare_nodes": 0}


def test_a_node_sleeps_and_a_job_waits_while_it_wakes():
    details = replay(cluster(sleep=NO_SPARE), [job(100), job(100, submit_s=1000)], "D")
    assert by_job(details, "start_s") == [0, 1300]
    assert joules(details) == pytest.approx(300 * 100 + 100 * 600 + 15 * 300 + 100 * 300 + 30_000)
    assert joules(details, "work_kwh") == pytest.approx(200 * 200)


def test_its_times_are_real_seconds():
    scenario = cluster(sleep=NO_SPARE, time_scale=60)
    details = replay(scenario, [job(1), job(1, submit_s=20)], "D")
    assert switches(details)[:2] == [(11, 0, True), (20, 0, False)]
    assert by_job(details, "start_s") == [0, 25]


def test_jobs_are_packed_where_a_spreads_them():
    scenario, jobs = cluster(node(count=3)), [job(cores=3)] * 3
    assert replay(scenario, jobs, "D").allocations["node"].nunique() == 1
    assert replay(scenario, jobs, "A").allocations["node"].nunique() == 3


def test_each_family_keeps_a_spare_and_wakes_another_when_it_is_taken():
    scenario = cluster(node(count=3), gpu_node(count=2))
    details = replay(scenario, [job(100, gpus=1, submit_s=1000)], "D")
    assert by_job(details, "wait_s") == [0]
    assert nodes_of(details) == [[3]]
    assert switches(details)[:4] == [
        (600, 1, True),
        (600, 2, True),
        (600, 4, True),
        (1000, 4, False),
    ]
    assert details.power.set_index("time_s").loc[600, "total_w"] == 100 + 200 + 3 * 15


def test_a_second_job_joins_a_waking_node_instead_of_waking_another():
    jobs = [job(cores=5, submit_s=1000), job(cores=5, submit_s=1100)]
    details = replay(cluster(node(count=2), sleep=NO_SPARE), jobs, "D")
    assert by_job(details, "start_s") == [1300, 1300]


def test_a_wide_job_waits_for_its_last_node():
    details = replay(cluster(node(count=2)), [job(cores=20, submit_s=1000)], "D")
    assert by_job(details, "start_s") == [1300]


def test_nothing_is_logged_after_the_run_has_ended():
    details = replay(cluster(node(count=3)), [job(100)], "D")
    assert details.power["time_s"].max() == 100
    assert switches(details) == []


def test_it_saves_twice_the_reports_best_claim_on_h100_in_the_same_time():
    runs = simulate("h100", model="power-limit", seeds="1-100", baselines="A,D", workers=1)
    d = compare(runs).set_index("baseline").loc["D"]
    assert d["energy_change_pct"] <= -21
    assert abs(d["wall_change_pct"]) <= 1


@pytest.mark.parametrize(("run_s", "backfilled_s"), [(900, 2300 + 100), (600, 1000 + 300 + 20)])
def test_backfilling_counts_the_time_that_a_node_takes_to_wake(run_s, backfilled_s):
    """The wide job's turn comes at 2000 s. The sleeping node cannot start a job before 1320 s."""
    jobs = [job(2000), job(cores=20, submit_s=1010), job(run_s, submit_s=1020)]
    details = replay(cluster(node(count=2), sleep=NO_SPARE), jobs, "D")
    _, wide_s, short_s = by_job(details, "start_s")
    assert short_s == backfilled_s
    assert wide_s == (2300 if run_s == 900 else 2000)


@pytest.mark.parametrize(("submit_s", "start_s"), [(700, 700), (700.001, 1000.001)])
def test_a_job_that_arrives_at_the_very_instant_still_finds_the_node_awake(submit_s, start_s):
    details = replay(cluster(sleep=NO_SPARE), [job(100), job(100, submit_s=submit_s)], "D")
    assert by_job(details, "start_s") == pytest.approx([0, start_s])
