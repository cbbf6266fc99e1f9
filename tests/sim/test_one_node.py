"""Runs that are small enough to work by hand, under each model."""

import pytest
from support import JOULES_PER_KWH, by_job, cluster, gpu_node, job, joules, node, replay

# The second job waits for the first one's GPU part, which outlasts its CPU part.
TWO_JOBS = [
    job(60, cores=6, cpu_util=0.5, gpus=1, gpu_s=100, gpu_util=0.5, performance=True),
    job(50, cores=8, submit_s=20),
]
SITE = {"price_per_kwh": 0.2, "co2_kg_per_kwh": 0.4, "pue": 1.5}
ONE_ECO_NODE = {"static_fraction": 0.5, "cpu_eco_cap": 0.5, "gpu_eco_cap": 1 / 3}


@pytest.mark.parametrize("model", ["documented", "power-limit"])
def test_every_figure_of_one_node(model):
    details = replay(cluster(gpu_node(), model=model, time_scale=60, site=SITE), TWO_JOBS)
    # Idle is 200 W. Job 1 adds 60 W of CPU and 100 W of GPU, and job 2 adds 160 W.
    power = details.power[["time_s", "total_w"]].to_numpy().tolist()
    assert power == [[0, 360], [60, 300], [100, 360], [150, 200]]

    kwh = 60 / JOULES_PER_KWH
    expected = {
        "jobs": 2,
        "finished_jobs": 2,
        "wall_s": 150,
        "throughput_jobs_per_sim_hr": 2 / 2.5,
        "energy_kwh": 51_600 * kwh,
        "idle_kwh": 30_000 * kwh,
        "work_kwh": 21_600 * kwh,
        "artefact_kwh": 0,
        "gpu_kwh": 25_000 * kwh,
        "avg_power_w": 344,
        "peak_power_w": 360,
        "emptied_power_w": 200,
        "core_hours": 760 / 60,
        "gpu_hours": 100 / 60,
        "kwh_per_core_hour": 26_600 * kwh / (760 / 60),
        "kwh_per_gpu_hour": 25_000 * kwh / (100 / 60),
        "core_utilisation": 1000 / 1500,
        "gpu_utilisation": 100 / 300,
        "mean_wait_s": 40,
        "p95_wait_s": 80,
        "performance_mean_wait_s": 0,
        "standard_mean_wait_s": 80,
        "mean_bounded_slowdown": 1.8,
        "p95_bounded_slowdown": 2.6,
        "performance_p95_bounded_slowdown": 1,
        "standard_p95_bounded_slowdown": 2.6,
        "cost": 51_600 * kwh * 1.5 * 0.2,
        "co2_kg": 51_600 * kwh * 1.5 * 0.4,
    }
    assert details.runs.loc[0, list(expected)].to_dict() == pytest.approx(expected)


def test_one_node_as_run():
    details = replay(cluster(gpu_node(), model="as-run", as_run={"tail_s": 8}), TWO_JOBS)
    w = 0.88 / (0.88 + 0.12)  # b = 0.8, and no intensities
    gpu_w = 400 * (w * 0.5**1.02 + (1 - w) * (0.35 * 0.5**0.5 + 0.15))
    first_w, second_w = 340 * 0.3**1.15, 340 * 0.8**1.15
    assert details.runs["wall_s"].item() == 158
    assert joules(details, "idle_kwh") == pytest.approx(180 * 158)
    assert joules(details, "work_kwh") == pytest.approx(60 * first_w + 100 * gpu_w + 50 * second_w)
    assert joules(details, "artefact_kwh") == pytest.approx(0, abs=1e-6)
    assert details.runs["peak_power_w"].item() == pytest.approx(180 + first_w + gpu_w)
    assert by_job(details, "wait_s") == [0, 80]


def test_a_cpu_cap_slows_a_job_and_lowers_its_power():
    jobs = [job(10, performance=True), job(55, kind="cpu_analytics")]
    details = replay(cluster(node(count=2), policy=ONE_ECO_NODE), jobs, "B")
    assert by_job(details, "end_s") == pytest.approx([10, 100])  # 1 − 0.9·0.5 = 0.55
    node_joules = details.nodes["energy_kwh"] * JOULES_PER_KWH
    assert node_joules.tolist() == pytest.approx([100 * 100 + 200 * 10, 200 * 100])


@pytest.mark.parametrize(
    ("model", "gpu_util", "speed"),
    [
        ("documented", 1.0, 3**-0.5),
        ("documented", 0.4, 3**-0.5),
        ("power-limit", 1.0, 0.5),  # 50 + 400·0.5² is the cap of 150 W
        ("power-limit", 0.4, 1),
    ],
)
def test_a_gpu_cap(model, gpu_util, speed):
    jobs = [job(1, performance=True, cpu_util=0), job(0, gpus=2, gpu_s=100, gpu_util=gpu_util)]
    details = replay(cluster(gpu_node(count=2), model=model, policy=ONE_ECO_NODE), jobs, "B")
    assert details.runs["wall_s"].item() == pytest.approx(100 / speed)
    above_idle_w = 2 * 400 * (gpu_util * speed) ** 2
    assert joules(details, "work_kwh") == pytest.approx(above_idle_w * 100 / speed)
    assert details.runs["gpu_slowed_share"].item() == (speed < 1)


def test_a_job_under_ten_real_seconds_counts_as_ten():
    jobs = [job(30), job(1)]
    assert by_job(replay(cluster(), jobs), "bounded_slowdown") == pytest.approx([1, 3.1])
    scaled = replay(cluster(time_scale=60), jobs)
    assert by_job(scaled, "bounded_slowdown") == pytest.approx([1, 31])


def test_the_95th_percentile_is_a_wait_that_some_job_had():
    assert replay(cluster(), [job(1)] * 40).runs["p95_wait_s"].item() == 37


def test_a_timeout_labels_a_run_and_does_not_stop_it():
    runs = replay(cluster(), [job(100)], sweep={"timeout_s": [99, 100]}).runs
    assert runs["completed"].tolist() == [False, True]
    assert runs["wall_s"].tolist() == [100, 100]


def test_cost_and_co2_appear_only_when_their_rates_are_given():
    assert not {"cost", "co2_kg"} & set(replay(cluster(), [job()]).runs)


def test_a_short_job_keeps_its_length_after_years():
    details = replay(cluster(), [job(0.001, submit_s=3e8 + 0.1)] * 3)
    assert by_job(details, "wait_s") == pytest.approx([0, 0.001, 0.002], abs=1e-6)
