import pytest
from support import by_job, cluster, gpu_node, job, joules, node, nodes_of, replay


@pytest.mark.parametrize(
    ("request_", "count"),
    [
        ({"cores": 20}, 1),
        ({"cores": 21}, 2),
        ({"cores": 41}, 5),  # the two big nodes are too few, and an even split needs five
        ({"cores": 4, "gpus": 5}, 3),
        ({"cores": 4, "memory_gib": 33}, 3),
        ({"cores": 4, "nodes": 4}, 4),
    ],
)
def test_a_job_takes_the_nodes_it_names_or_the_fewest_that_fit(request_, count):
    groups = gpu_node(count=4, memory_gib=16), node("big", count=2, cores=20, memory_gib=16)
    details = replay(cluster(*groups), [job(**request_)])
    assert details.allocations["node"].nunique() == count
    assert details.allocations["cores"].sum() == pytest.approx(request_["cores"])
    assert details.allocations["gpus"].sum() == request_.get("gpus", 0)


def test_splitting_a_job_conserves_its_work_and_its_energy():
    details = replay(cluster(gpu_node(count=3)), [job(3600, cores=10, gpus=4, nodes=3)])
    assert details.runs.loc[0, ["core_hours", "gpu_hours"]].tolist() == pytest.approx([10, 4])
    assert joules(details, "work_kwh") == pytest.approx(3600 * (200 + 4 * 400))


def test_the_parts_start_together():
    details = replay(cluster(node(count=2)), [job(30), job(cores=20)])
    assert details.allocations.query("job == 2")["start_s"].tolist() == [30, 30]


def test_a_job_goes_at_the_speed_of_its_slowest_node():
    unequal = cluster(node(speed=2), node("slow", speed=0.5))
    assert by_job(replay(unequal, [job(cores=20)]), "end_s") == [200]


def test_one_capped_node_slows_the_gpus_of_all():
    scenario = cluster(gpu_node(count=2), policy={"gpu_eco_cap": 1 / 3})
    details = replay(scenario, [job(0, gpus=4, gpu_s=100)], "B")
    assert by_job(details, "end_s") == pytest.approx([200])
    assert joules(details, "work_kwh") == pytest.approx(200 * 4 * 100)


def test_an_assumed_performance_job_too_wide_for_the_partition_is_demoted_and_counted():
    scenario = cluster(node(count=3), assume={"performance_ratio": 1})
    jobs = [job(cores=30, performance=None), job(performance=None)]
    details = replay(scenario, jobs, "B")
    assert by_job(details, "demoted") == [True, False]
    assert nodes_of(details) == [[0, 1, 2], [0]]
    assert replay(scenario, jobs, "A,B,C,D").runs["demoted_jobs"].tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize("seed", range(1, 7))
def test_a_wide_job_takes_nodes_with_like_caps_where_it_can(seed):
    scenario = cluster(node(count=8), policy={"static_fraction": 3 / 8})
    (nodes,) = nodes_of(replay(scenario, [job(cores=40)], "B", seeds=seed))
    assert min(nodes) >= 3  # the five eco nodes; there are only three others


def test_whole_gpus_stay_whole_when_a_job_is_split():
    details = replay(cluster(gpu_node(count=2)), [job(gpus=3, nodes=2)])
    assert details.allocations["gpus"].tolist() == [2, 1]


@pytest.mark.parametrize(("gpus", "end_s"), [(2, 100), (3, 200)])
def test_a_gpu_cap_slows_a_job_only_on_a_node_where_it_holds_a_gpu(gpus, end_s):
    scenario = cluster(gpu_node(count=3), policy={"static_fraction": 2 / 3, "gpu_eco_cap": 1 / 3})
    details = replay(scenario, [job(0, gpus=gpus, gpu_s=100, nodes=3)], "B", seeds="1-8")
    on_eco_node = details.allocations.query("node == 2")["gpus"].to_numpy()
    expected_s = [200 if held else 100 for held in on_eco_node]
    assert details.jobs["end_s"].tolist() == pytest.approx(expected_s)
    assert min(expected_s) == end_s


def test_a_job_that_cannot_have_like_caps_wakes_no_node_for_their_sake():
    # Nodes 0 to 2 are uncapped. The first jobs keep one of them, and three capped ones, awake.
    scenario = cluster(
        node(count=3, partitions=["all", "first"]),
        node("eco", count=3, partitions=["all", "second"]),
        policy={"static_fraction": 0.5},
        sleep={"spare_nodes": 0},
    )
    jobs = [
        job(1000, cores=1, partition="first"),
        job(1000, cores=3, nodes=3, partition="second"),
        job(cores=4, nodes=4, partition="all", submit_s=800),
    ]
    details = replay(scenario, jobs, "B+D", seeds="1-8")
    assert details.jobs.query("job == 3")["start_s"].tolist() == [800] * 8
