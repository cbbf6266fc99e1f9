"""The control loop and each artefact, by hand. A node draws 80 W idle and 420 W busy."""

import pytest
from support import by_job, cluster, gpu_node, job, joules, node, replay

from joulie_repro import Caps, InputError


def as_run(*groups, **artefacts):
    policy = {"static_fraction": 0, "cpu_eco_cap": 0.5}
    return cluster(*groups, model="as-run", as_run=artefacts, policy=policy)


def emptied_w(scenario, baseline, jobs=None):
    return replay(scenario, jobs or [job(cpu_util=0)], baseline).runs["emptied_power_w"].item()


def test_a_job_is_credited_with_the_whole_pass_in_which_it_is_placed():
    details = replay(as_run(tick_s=2), [job(5, submit_s=2.5)])
    assert (by_job(details, "start_s"), by_job(details, "end_s")) == ([4], [8])
    assert joules(details) == pytest.approx(80 * 8 + 340 * 4)


def test_a_job_placed_after_the_listing_draws_only_phantom_load_until_the_next():
    details = replay(as_run(tick_s=1, phantom_load_per_pod=0.5), [job(3), job(3)])
    assert by_job(details, "end_s") == [3, 6]
    assert joules(details, "work_kwh") == pytest.approx(340 * 5)
    assert joules(details, "artefact_kwh") == pytest.approx(340 * 0.5**1.15)


def test_calls_come_in_a_burst_of_ten_and_then_at_the_rate():
    # Twelve submissions and a listing take until 3. The next listing and twelve removals, until 16.
    details = replay(as_run(tick_s=1, api_calls_per_s=1), [job(1, cores=0.5)] * 12)
    assert by_job(details, "end_s") == [16] * 12


def test_submissions_stop_at_the_deadline_and_a_missed_listing_loses_its_pass():
    details = replay(as_run(tick_s=1, api_calls_per_s=1), [job(50, cores=0.1)] * 30)
    assert by_job(details, "start_s") == [0] * 20 + [10] * 10
    # The pass at 10 is not listed either, so the 50 s of work run from 10 to 60. Then 30 removals.
    assert set(by_job(details, "end_s")) == {60 + 31}


def test_the_idle_discount_lets_off_only_throttled_nodes():
    scenario = as_run(node(count=2), idle_discount=0.5)
    assert (emptied_w(scenario, "A"), emptied_w(scenario, "B")) == (160, 120)


def test_the_host_throttle_hits_a_gpu_node_whose_idle_draw_is_past_the_cpu_cap():
    # The discount shows which are throttled. Two GPUs idle at 180 W in all, and one at 130 W.
    groups = gpu_node(count=2), gpu_node("one", gpus=1), node()
    throttled = emptied_w(as_run(*groups, idle_discount=1, host_throttle=True), "B")
    assert emptied_w(as_run(*groups, idle_discount=1), "B") - throttled == 80


@pytest.mark.parametrize("is_free", [False, True])
def test_a_cpu_throttle_slows_a_job_unless_it_is_free(is_free):
    jobs = [job(1, performance=True), job(100, kind="cpu_analytics")]
    details = replay(as_run(node(count=2), free_cpu_throttle=is_free), jobs, "B")
    memory_rate = 1 - 0.12 * (1 - 0.5625) - 0.45 * 0.0625 / 0.5625
    loss = 1 - (0.8625 * 0.5 + 0.11 * memory_rate + 0.0275 * 0.975)
    assert by_job(details, "end_s")[1] == pytest.approx(100 if is_free else 100 / (1 - 0.9 * loss))


@pytest.mark.parametrize("tick_s", [None, 1])
def test_stale_load_keeps_an_emptied_node_at_its_last_gpu_power(tick_s):
    scenario = as_run(gpu_node(), stale_load=True, tail_s=8, tick_s=tick_s)
    details = replay(scenario, [job(10, gpus=1, gpu_s=20)])
    assert joules(details, "artefact_kwh") == pytest.approx(8 * 400 * (0.88 + 0.12 * 0.65))
    ended_earlier = replay(scenario, [job(20, gpus=1, gpu_s=10)])
    assert joules(ended_earlier, "artefact_kwh") == pytest.approx(0, abs=1e-6)


def test_unpowered_gpus_draw_nothing():
    details = replay(as_run(gpu_node(), unpowered_gpus=["square"]), [job(gpus=2)])
    assert joules(details) == pytest.approx(420 * 100)


def test_other_models_do_not_read_the_artefacts():
    scenario = as_run(tick_s=7, tail_s=8, stale_load=True) | {"model": "documented"}
    assert joules(replay(scenario, [job(100)])) == pytest.approx(300 * 100)


@pytest.mark.parametrize(
    ("baseline", "settings", "nodes"),
    [
        ("D", {}, 1),
        ("A", {"queue": "backfill"}, 1),
        ("A", {"sharing.allocation": "whole-node"}, 1),
        ("A", {"sharing.interference": 0.1}, 1),
        ("A", {"accounts.limits.lab": 5}, 1),
        ("A", {"nodes.node.speed": 2}, 1),
        ("A", {}, 2),
    ],
)
def test_as_run_refuses_what_the_harness_lacked(baseline, settings, nodes):
    with pytest.raises(InputError, match="model measured"):
        replay(
            as_run(node(count=2)), [job(nodes=nodes, account="lab")], baseline, settings=settings
        )


def as_run_cluster(*groups, policy=None, **keys):
    return cluster(*groups, model="as-run", as_run=keys, policy=policy or {})


def test_unknown_cpus_make_one_family_and_rank_the_nodes_by_gpu_watts_and_name():
    groups = node("z"), node("a", cpu="epyc-9655"), gpu_node(count=2)
    scenario = as_run_cluster(*groups, policy={"static_fraction": 0.75}, unknown_cpus=True)
    assert replay(scenario, [job()], "B").switches["node"].tolist() == [0]


def test_pinned_vendors_go_to_the_gpu_jobs_in_turn():
    groups = gpu_node("n", gpu="h100-nvl", count=2), gpu_node("a", gpu="mi300x")
    jobs = [job(cores=1, gpus=1), job(cores=1), *[job(cores=1, gpus=1)] * 3]
    held = replay(as_run_cluster(*groups, pinned_vendors=True), jobs).allocations
    assert held.query("gpus > 0").sort_values("job")["group"].tolist() == ["a", "n", "n", "a"]


@pytest.mark.parametrize(("count_waiting", "second_start_s"), [(True, 10), (False, 100)])
def test_count_waiting_lets_c_grow_for_jobs_that_have_not_started(count_waiting, second_start_s):
    policy = {"queue_base_fraction": 0, "queue_jobs_per_node": 1, "queue_interval_s": 10}
    scenario = as_run_cluster(node(count=2), policy=policy, count_waiting=count_waiting)
    details = replay(scenario, [job(performance=True)] * 2, "C")
    assert by_job(details, "start_s") == [0, second_start_s]


@pytest.mark.parametrize(("unguarded", "capped_s"), [(True, 10), (False, 100)])
def test_unguarded_caps_a_node_under_a_running_performance_job(unguarded, capped_s):
    def eco_from_10_s(state):
        return Caps(eco=(state.now_s >= 10)[:, None])

    scenario = as_run_cluster(policy={"queue_interval_s": 10}, unguarded=unguarded)
    details = replay(scenario, [job(performance=True)], "", policies={"late": eco_from_10_s})
    assert details.switches["time_s"].tolist() == [capped_s]
