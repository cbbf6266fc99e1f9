"""Users' policies, and baseline E."""

import numpy as np
import pandas as pd
import pytest
from support import assert_same_bits, by_job, cluster, gpu_node, job, joules, node, replay

from joulie_repro import Caps, InputError, load_scenario, simulate

SHORT = {"workload.jobs": 120}
EVERY_10_S = {"queue_interval_s": 10}


def figures(runs, baseline):
    return runs[runs["baseline"] == baseline].drop(columns="baseline")


def copy_of_b(state):
    settings = state.settings
    count = np.maximum(
        np.floor(state.node_count * settings.static_fraction + 0.5), state.family_count
    )
    eco = state.rank >= count[:, None]
    cpu, gpu = settings.cpu_eco_cap[:, None], settings.gpu_eco_cap[:, None]
    return Caps(cpu=np.where(eco, cpu, 1), gpu=np.where(eco, gpu, 1), eco=eco)


def copy_of_c(state):
    """C on `busy`. Unlike the built-in one, it is asked at every interval."""
    eco = state.rank >= np.ceil(state.running_performance / 3).clip(3, 10)[:, None]
    return Caps(cpu=np.where(eco, 0.65, 1), gpu=np.where(eco, 0.5, 1), eco=eco)


@pytest.mark.parametrize(
    ("scenario", "model"),
    [("busy", "measured"), ("h100", "as-run"), ("heterogeneous", "documented")],
)
def test_a_copy_of_b_gives_bs_bits_and_no_caps_gives_as(scenario, model):
    policies = {"my B": copy_of_b, "nothing": lambda state: Caps()}
    runs = simulate(scenario, model=model, baselines="A,B", policies=policies, settings=SHORT)
    assert_same_bits(figures(runs, "my B"), figures(runs, "B"))
    assert_same_bits(figures(runs, "nothing"), figures(runs, "A"))
    assert not figures(runs, "A")["energy_kwh"].equals(figures(runs, "B")["energy_kwh"])


def test_leaving_out_calls_of_c_changes_nothing():
    settings = {"workload.jobs": 300, "workload.performance_ratio": 0.3}
    runs = simulate("busy", baselines="B,C", policies={"my C": copy_of_c}, settings=settings)
    assert_same_bits(figures(runs, "my C"), figures(runs, "C"))
    assert (figures(runs, "B")["wall_s"].to_numpy() != figures(runs, "C")["wall_s"]).any()


def test_a_copy_of_b_demotes_the_jobs_that_b_demotes():
    scenario = cluster(node(count=4), assume={"performance_ratio": 1})
    jobs = [job(cores=40, performance=None), job(performance=None)]
    runs = replay(scenario, jobs, "B", policies={"my B": copy_of_b}).runs
    assert runs["demoted_jobs"].tolist() == [1, 1]
    assert_same_bits(figures(runs, "my B"), figures(runs, "B"))


def test_e_caps_every_node_and_takes_performance_jobs_anywhere():
    scenario = cluster(node(count=2), policy={"cpu_eco_cap": 0.5})
    details = replay(scenario, [job(55, performance=True)] * 2, "E")
    assert by_job(details, "end_s") == pytest.approx([100, 100])  # speed 1 − 0.9 · 0.5
    assert joules(details) == pytest.approx(2 * 100 * (100 + 200 * 0.5))


def test_caps_combine_with_sleep():
    scenario = cluster(node(count=2), policy={"cpu_eco_cap": 0.5}, sleep={"spare_nodes": 0})
    details = replay(scenario, [job(550)], "e+d")
    assert details.runs["baseline"].item() == "E+D"
    assert joules(details) == pytest.approx(1000 * 200 + 600 * 100 + 400 * 15)


def test_caps_that_change_over_time_change_the_speed_and_the_watts():
    def falling(state):
        return Caps(gpu=np.select([state.now_s < 10, state.now_s < 20], [1, 1 / 3], 1 / 6)[:, None])

    scenario = cluster(gpu_node(), policy=EVERY_10_S)
    scenario["gpus"]["square"]["min_cap_w"] = 75
    details = replay(scenario, [job(0, gpus=1, gpu_s=20)], "", policies={"falling": falling})
    # 10 s at full speed, 10 s at 150 W and half the speed, then 20 s at 75 W and a quarter.
    assert by_job(details, "end_s") == pytest.approx([40])
    assert joules(details, "gpu_kwh") == pytest.approx(4500 + 1500 + 1500 + 40 * 50)
    assert details.switches["gpu_cap"].tolist() == pytest.approx([1 / 3, 1 / 6])


def test_the_state_says_what_runs_and_what_waits():
    seen = {}

    def watch(state):
        seen[state.now_s.item()] = state
        return Caps()

    jobs = [job(25, cores=6, gpus=1, performance=True), job(5, cores=6, gpus=2, performance=True)]
    replay(cluster(node(), gpu_node(), policy=EVERY_10_S), jobs, "", policies={"watch": watch})
    assert list(seen) == [0, 10, 20, 30]
    state = seen[10]
    assert (state.waiting, state.waiting_performance, state.running_performance) == (1, 1, 1)
    assert state.group.tolist() == [["node", "gpu"]]
    assert state.free_cores.tolist() == [[10, 4]]
    assert state.held_gpus.tolist() == state.free_gpus.tolist() == [[0, 1]]
    assert state.jobs.tolist() == state.performance_jobs.tolist() == [[0, 1]]


def test_the_engine_guards_a_node_that_a_policy_turns_eco():
    def eco_from_10_s(state):
        late = (state.now_s >= 10)[:, None]
        return Caps(cpu=np.where(late, 0.5, 1), eco=late)

    jobs = [job(25, cores=5, performance=True), job(41, cores=5)]
    details = replay(cluster(policy=EVERY_10_S), jobs, "", policies={"late": eco_from_10_s})
    assert details.switches["time_s"].tolist() == [30]
    assert by_job(details, "end_s") == pytest.approx([25, 50])


def test_a_performance_job_waits_until_the_policy_opens_a_node():
    def closed_for_a_day(state):
        return Caps(eco=(state.now_s < 86_400)[:, None])

    details = replay(cluster(), [job(performance=True)], "", policies={"day": closed_for_a_day})
    assert by_job(details, "start_s") == [86_400]


def writes_to_the_state(state):
    state.rank[:] = 0


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (lambda state: Caps(gpu=np.ones(5)), r"gpu with the shape \(5,\)"),
        (lambda state: Caps(gpu=np.ones(state.now_s.size)), r"values\[:, None\]"),
        (lambda state: Caps(cpu=np.nan), "the cpu cap nan"),
        (lambda state: Caps(gpu=np.where(state.now_s > 0, 0, 1)[:, None]), "the gpu cap 0;"),
        (lambda state: Caps(gpu=300), "the gpu cap 300; a cap is a share"),
        (lambda state: Caps(gpu="low"), "give numbers"),
        (lambda state: Caps(eco=0.5), "True or False"),
        (lambda state: 0.6, "returned float; return Caps"),
        (lambda state: 1 / 0, "raised ZeroDivisionError"),
        (writes_to_the_state, "read-only"),
        (lambda state: Caps(eco=True), "bars job 1, which has waited .* for 8.04 days"),
    ],
)
def test_a_faulty_policy_gets_one_clear_error(policy, message):
    scenario = cluster(node(count=2), policy={"queue_interval_s": 3600})
    jobs = pd.DataFrame([job(5000, performance=True)])
    with pytest.raises(InputError, match=f"^the policy 'mine' .*{message}"):
        simulate(scenario, jobs=jobs, baselines="A", policies={"mine": policy})


def test_a_policy_that_would_be_called_too_often_is_refused_at_once():
    scenario = cluster(policy={"queue_interval_s": 0.01})
    with pytest.raises(InputError, match=r"raise policy\.queue_interval_s"):
        replay(scenario, [job(1e6)], policies={"mine": lambda state: Caps()})


@pytest.mark.parametrize("policies", [{"b": copy_of_b}, {"x,y": copy_of_b}, {"x": 1}, [copy_of_b]])
def test_a_policy_needs_a_function_and_a_name_of_its_own(policies):
    with pytest.raises(InputError, match="polic"):
        simulate(load_scenario("busy"), policies=policies)


def test_runs_that_wait_for_each_other_share_calls_and_keep_their_results(monkeypatch):
    def calls_and_runs():
        calls = []

        def by_load(state):
            calls.append(state.now_s.size)
            return Caps(gpu=np.where(state.waiting > 0, 0.6, 1)[:, None])

        settings = {"workload.jobs": 300, "workload.work_scale": 0.1}
        policies = {"by-load": by_load}
        runs = simulate(
            "busy",
            settings=settings,
            seeds="1-20",
            baselines="by-load+D",
            policies=policies,
            workers=1,
        )
        return calls, runs

    shared_calls, shared_runs = calls_and_runs()
    monkeypatch.setattr("joulie_repro.sim.controller._LONGEST_PAUSE", 0)
    calls, runs = calls_and_runs()
    assert_same_bits(shared_runs, runs)
    assert sum(shared_calls) == sum(calls)
    assert len(shared_calls) < len(calls)
