import numpy as np
import pytest
from support import by_job, cluster, gpu_node, job, node, nodes_of, replay

from joulie_repro import InputError


def kubernetes_score(free, total):
    return (100 * free // total + 99) // 2 + 50 + 50 * free // total


@pytest.mark.parametrize("cores", [1, 7, 64, 192, 384])
def test_the_kubernetes_score_is_99_plus_the_whole_percent_free(cores):
    total = 100 * cores
    free = np.arange(total + 1)
    assert (kubernetes_score(free, total) == 99 + 100 * free // total).all()


def test_each_job_takes_the_best_score_with_ties_broken_by_its_own_uniform():
    sizes = [64, 64, 100, 192, 192]
    cores = np.random.default_rng(0).integers(1, 600, 150)
    groups = [node(f"n{index}", cores=size) for index, size in enumerate(sizes)]
    # In reverse order of arrival, since the uniforms go by row.
    jobs = [job(1000, cores=c / 100, submit_s=150 - row) for row, c in enumerate(cores)]
    held = replay(cluster(*groups), jobs, seeds=5, repeats=2).allocations.query("repeat == 1")

    uniforms = np.random.default_rng([5, 1]).random(150)
    total = 100 * np.array(sizes)
    free, expected = total.copy(), {}
    for row in reversed(range(150)):
        score = kubernetes_score(free - cores[row], total)
        (tied,) = (score == score.max()).nonzero()
        expected[row + 1] = chosen = tied[int(tied.size * uniforms[row])]
        free[chosen] -= cores[row]
    assert held.set_index("job")["node"].to_dict() == expected


@pytest.mark.parametrize(
    ("scenario", "request_"),
    [
        (cluster(), {"cores": 3.34}),
        (cluster(gpu_node()), {"gpus": 1}),
        (cluster(node(memory_gib=16)), {"memory_gib": 8}),
        (cluster(node(network_gbps=100)), {"network_gbps": 50}),
        (cluster(max_jobs_per_node=2), {}),
    ],
    ids=["cores", "gpus", "memory", "network", "jobs"],
)
def test_each_resource_is_a_limit(scenario, request_):
    jobs = [job(cores=1) | request_] * 3
    assert by_job(replay(scenario, jobs), "start_s") == [0, 0, 100]


def test_fractions_of_a_core_add_up_exactly():
    assert max(by_job(replay(cluster(), [job(cores=0.1)] * 100), "start_s")) == 0


def test_as_run_ignores_memory():
    scenario = cluster(node(memory_gib=1), model="as-run")
    assert by_job(replay(scenario, [job(cores=1, memory_gib=8)] * 2), "start_s") == [0, 0]


@pytest.mark.parametrize(
    ("model", "starts"), [("power-limit", [0, 100, 200]), ("as-run", [0, 200, 100])]
)
def test_the_queue_is_by_arrival_but_as_run_takes_the_fewest_cores_first(model, starts):
    jobs = [job(), job(submit_s=1, cores=9), job(submit_s=2, cores=8)]
    assert by_job(replay(cluster(model=model), jobs), "start_s") == starts


def test_a_finish_frees_room_for_a_job_that_arrives_at_that_instant():
    jobs = [job(0.2, submit_s=0.1, cores=20), job(submit_s=0.3, cores=1)]  # 0.1 + 0.2 > 0.3
    assert nodes_of(replay(cluster(node(), node("big", cores=20)), jobs)) == [[1], [1]]


@pytest.mark.parametrize(
    "request_", [{"cores": 31}, {"gpus": 1}, {"memory_gib": 49}, {"cores": 11, "nodes": 1}]
)
def test_a_job_that_fits_nowhere_is_named(request_):
    with pytest.raises(InputError, match=r"job 2 \('big one'.*fits nowhere"):
        replay(cluster(node(count=3, memory_gib=16)), [job(), job(name="big one") | request_])
