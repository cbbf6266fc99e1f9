import numpy as np
import pandas as pd
import pytest
from support import assert_same_bits, cluster, job, node, replay

from joulie_repro import InputError, compare, job_table, load_scenario, simulate, simulate_in_detail

SHORT = {"workload.jobs": 60}


def test_rows_come_by_setting_baseline_seed_and_repeat():
    sweep = {"policy.gpu_eco_cap": [0.9, 0.5]}
    runs = simulate("h100", settings=SHORT, seeds="7,2", repeats=2, baselines="b, a", sweep=sweep)
    expected = pd.MultiIndex.from_product([[0.9, 0.5], ["B", "A"], [7, 2], [0, 1]])
    assert runs.set_index([*sweep, "baseline", "seed", "repeat"]).index.equals(expected)


@pytest.mark.parametrize(
    ("scenario", "settings"),
    [
        ("h100", {}),
        ("cpu-only", {"workload.jobs": 300}),
        ("heterogeneous", {"model": "documented"}),
        ("busy", {"workload.jobs": 400}),
        ("busy", {"workload.jobs": 400, "model": "as-run"}),
        ("busy", {"workload.jobs": 400, "queue": "backfill", "sharing.interference": 0.2}),
    ],
    ids=str,
)
def test_a_generated_run_has_the_same_bits_alone_or_in_a_batch(scenario, settings):
    batch = simulate(scenario, settings=settings, seeds="1-12", repeats=2, workers=1)
    for baseline, seed in (("A", 12), ("B", 1), ("C", 7)):
        alone = simulate(scenario, settings=settings, seeds=seed, baselines=baseline)
        assert_same_bits(
            batch.query("baseline == @baseline and seed == @seed and not repeat"), alone
        )


@pytest.mark.parametrize(
    ("key", "values"),
    [
        ("policy.cpu_eco_cap", [0.5, 0.9]),
        ("policy.static_fraction", [0.1, 0.9]),
        ("workload.work_scale", [0.5, 1]),
        ("workload.jobs", [30, 60]),
        ("cpus.epyc-9654.idle_w", [50, 90]),
        ("gpus.h100-nvl.min_cap_w", [200, 350]),
        ("nodes.h100-nvl.count", [2, 10]),
        ("model", ["as-run", "documented"]),
        ("time_scale", [1, 60]),
        ("site.price_per_kwh", [0.1, 0.3]),
    ],
)
def test_a_sweep_equals_separate_calls(key, values):
    swept = simulate("busy", settings=SHORT, seeds="1-2", sweep={key: values})
    separate = [simulate("busy", settings=SHORT | {key: value}, seeds="1-2") for value in values]
    assert_same_bits(swept[separate[0].columns], pd.concat(separate))
    assert not separate[0].equals(separate[1])
    assert compare(swept)[key].tolist() == np.repeat(values, 3).tolist()


def test_a_sweep_runs_every_combination_or_the_points_listed():
    grid = {"nodes.node.count": [1, 2], "nodes.node.speed": np.array([1.0, 2.0])}
    assert replay(cluster(), [job()] * 2, sweep=grid).runs["wall_s"].tolist() == [200, 100, 100, 50]
    points = [{"nodes.node.count": 2}, {"nodes.node.count": 1}]
    details = replay(cluster(node(), node("other")), [job()], sweep=points)
    assert details.nodes["group"].tolist() == ["node", "node", "other", "node", "other"]


def test_the_detailed_runs_are_the_plain_ones():
    details = simulate_in_detail("h100", settings=SHORT)
    assert_same_bits(details.runs, simulate("h100", settings=SHORT))


def test_replaying_a_scenarios_job_table_gives_its_own_result():
    scenario = load_scenario("h100")
    replayed = replay(scenario, job_table(scenario, seed=2), "A,B,C", seeds=2)
    assert_same_bits(replayed.runs, simulate(scenario, seeds=2))


def test_own_jobs_mean_real_time_and_no_artefacts_unless_the_caller_says_otherwise():
    def ran(**options):
        runs = simulate("h100", jobs=pd.DataFrame([job(100)]), seeds=1, baselines="A", **options)
        return runs.loc[0, ["model", "time_scale", "wall_s"]].tolist()

    assert ran() == ["measured", 1, 100]
    assert ran(model="as-run", settings="time_scale=2") == ["as-run", 2, 108]


def test_the_callers_table_is_left_as_it_was():
    jobs = pd.DataFrame([job(cores=20, submit_s=5), job(performance=None)])
    before = jobs.copy()
    simulate(cluster(node(count=2)), jobs=jobs)
    assert_same_bits(jobs, before)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"repeats": 0}, "repeats"),
        ({"repeats": 1.5}, "repeats"),
        ({"baselines": "A,F"}, "unknown baseline 'F'"),
        ({"baselines": []}, "no baseline"),
        ({"workers": 0}, "workers"),
        ({"sweep": {"time_scale": []}}, "list of values"),
        ({"sweep": {"time_scale": 2}}, "list of values"),
        ({"sweep": [{"time_scale": 2}, {"queue": "skip"}]}, "different keys"),
        ({"jobs": pd.DataFrame([job(0)])}, "no .*job"),
        ({"jobs": pd.DataFrame(columns=["submit_s", "cores", "cpu_s"])}, "no .*job"),
        ({"seeds": "1-1000", "repeats": 1000}, "past the limit"),
        ({"sweep": dict.fromkeys(["time_scale", "timeout_s"], range(1, 10**4))}, "past the limit"),
        ({"settings": "workload.jobs=2000001"}, "2000000"),
        ({"settings": "as_run.api_calls_per_s=5, workload.mean_interarrival_s=1e5"}, "limit of"),
    ],
)
def test_a_bad_or_oversized_request_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        simulate("h100", **options)


def test_details_that_would_not_fit_in_memory_are_refused():
    with pytest.raises(InputError, match="GiB"):
        simulate_in_detail("h100", seeds="1-100000")
