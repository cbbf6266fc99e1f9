from contextlib import suppress

import pytest
from support import by_job, cluster, gpu_node, job, joules, node, nodes_of, replay, switches

from joulie_repro import InputError

# One performance node for each running performance job, and never fewer than one.
EAGER = {
    "queue_base_fraction": 0,
    "queue_jobs_per_node": 1,
    "queue_interval_s": 10,
    "cpu_eco_cap": 0.5,
}


def eco_nodes(scenario, baseline):
    return [node for _, node, _ in switches(replay(scenario, [job(1, cores=1)], baseline))]


@pytest.mark.parametrize(
    ("count", "fraction", "kept"), [(5, 0.5, 3), (8, 0.45, 4), (50, 0.29, 15), (3, 0, 1), (3, 1, 3)]
)
def test_the_static_count_rounds_halves_up(count, fraction, kept):
    scenario = cluster(node(count=count), policy={"static_fraction": fraction})
    assert eco_nodes(scenario, "B") == list(range(kept, count))
    assert eco_nodes(scenario, "A") == []


def test_each_family_gets_a_performance_node_before_the_rest_go_in_order():
    groups = node(count=3), node("same family"), gpu_node(count=2)
    assert eco_nodes(cluster(*groups, policy={"static_fraction": 0}), "B") == [1, 2, 3, 5]
    assert eco_nodes(cluster(*groups, policy={"static_fraction": 0.5}), "B") == [2, 3, 5]


@pytest.mark.parametrize(
    ("bound", "kept"), [({}, 4), ({"queue_min_nodes": 6}, 6), ({"queue_max_nodes": 2}, 2)]
)
def test_the_queue_aware_base_is_clamped(bound, kept):
    assert eco_nodes(cluster(node(count=10), policy=bound), "C") == list(range(kept, 10))


def test_a_performance_job_waits_beside_an_empty_eco_node():
    details = replay(cluster(node(count=2)), [job(performance=True)] * 2, "B")
    assert by_job(details, "start_s") == [0, 100]


def test_the_guard_keeps_an_eco_node_uncapped_until_its_performance_job_ends():
    # Node 1 is promoted at 10, and takes job 3. It is eco again from 30, when only that job runs.
    jobs = [job(25, cores=5, performance=True)] * 2 + [job(45, cores=5, performance=True)]
    later = [job(30, submit_s=31), job(1, cores=1, performance=True, submit_s=32)]
    details = replay(cluster(node(count=2), policy=EAGER), jobs + later, "C")
    assert nodes_of(details) == [[0], [0], [1], [0], [0]]
    assert by_job(details, "end_s")[2] == 55
    assert by_job(details, "start_s")[4] == 61  # though node 1 had room, and was not yet capped
    assert switches(details) == [(0, 1, True), (10, 1, False), (60, 1, True)]


def test_a_running_job_changes_speed_with_its_nodes_cap():
    jobs = [job(25, cores=5, performance=True)] * 2 + [job(36.5, kind="cpu_analytics")]
    details = replay(cluster(node(count=2), policy=EAGER), jobs, "C")
    # Speed 0.55 for 10 s, 1 for 20 s, then 0.55 for the 11 s of work that are left.
    assert by_job(details, "end_s") == pytest.approx([25, 25, 50])
    assert joules(details, "work_kwh") == pytest.approx(200 * 25 + 100 * 30 + 200 * 20)


def test_a_recomputation_follows_the_finishes_and_precedes_the_arrivals():
    ending = [job(10, cores=5, performance=True)] * 2
    arriving = [job(5, cores=5, performance=True, submit_s=10)] * 2
    details = replay(cluster(node(count=2), policy=EAGER), ending + arriving, "C")
    assert switches(details) == [(0, 1, True)]


def test_a_recomputation_at_the_last_finish_sets_the_tails_power():
    as_run = {"tail_s": 8, "idle_discount": 0.5}
    scenario = cluster(node(count=2), model="as-run", policy=EAGER, as_run=as_run)
    details = replay(scenario, [job(20, cores=5, performance=True)] * 2, "C")
    assert switches(details) == [(0, 1, True), (10, 1, False), (20, 1, True)]
    assert details.runs["emptied_power_w"].item() == 80 + 40


def test_a_performance_job_that_only_an_eco_node_could_hold_is_refused():
    scenario = cluster(node(), node("big", cores=20))
    jobs = [job(cores=20, performance=True)]
    assert by_job(replay(scenario, jobs, "A"), "end_s") == [100]
    with pytest.raises(InputError, match=r"job 1 .* performance job.*baseline B"):
        replay(scenario, jobs, "B")


@pytest.mark.filterwarnings("error")
def test_a_huge_jobs_per_node_never_raises_the_count():
    scenario = cluster(node(count=2), policy=EAGER | {"queue_jobs_per_node": 1e30})
    with suppress(InputError):  # refusing it is as good
        details = replay(scenario, [job(25, cores=5, performance=True)] * 2, "C")
        assert switches(details) == [(0, 1, True)]
