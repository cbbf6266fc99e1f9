"""Where a job may run, and fractions of a GPU."""

import pytest
from support import by_job, cluster, gpu_node, job, joules, node, nodes_of, replay

from joulie_repro import InputError

PARTITIONS = node("a", partitions=["short"]), node("b", partitions=["long", "all"])
QUEUES = pytest.mark.parametrize("queue", ["skip", "backfill"])


@QUEUES
def test_a_job_keeps_to_its_partition(queue):
    jobs = [job(partition="long"), job(partition="all"), job(partition="long,short")]
    details = replay(cluster(*PARTITIONS, queue=queue), jobs)
    assert nodes_of(details) == [[1], [1], [0]]
    assert by_job(details, "start_s") == [0, 100, 0]


def test_a_crowded_partition_does_not_hide_the_jobs_of_another():
    jobs = [job(partition="long")] * 10 + [job(partition="short")]
    assert by_job(replay(cluster(*PARTITIONS, backfill_depth=2), jobs), "start_s")[-1] == 0


def test_partitions_count_only_if_the_scenario_names_some():
    jobs = [job(partition="long")] * 2
    assert by_job(replay(cluster(node(count=2)), jobs), "start_s") == [0, 0]


def test_a_job_of_an_unknown_partition_is_refused():
    with pytest.raises(
        InputError, match=r"partition 'gpu'\) fits none of the nodes that it may use"
    ):
        replay(cluster(*PARTITIONS), [job(partition="gpu")])


def test_a_wide_job_takes_as_many_nodes_as_its_partition_needs():
    scenario = cluster(
        node("small", count=2, partitions=["a"]), node("big", cores=20, partitions=["b"])
    )
    assert nodes_of(replay(scenario, [job(cores=20, partition="a")])) == [[0, 1]]


def test_a_job_keeps_to_its_gpu_type():
    scenario = cluster(gpu_node("old", gpu_type="V100"), gpu_node("new", gpu_type="a100"))
    jobs = [job(gpus=2, gpu_type="v100")] * 2 + [job(gpus=2, gpu_type="h100")]
    with pytest.warns(UserWarning, match="no node group has gpu_type = 'h100'"):
        details = replay(scenario, jobs)
    assert nodes_of(details) == [[0], [0], [1]]


@pytest.mark.parametrize(
    ("fraction", "together"), [(1 / 7, 7), (0.142857, 7), (1 / 11, 11), (0.4, 2)]
)
def test_fractions_share_a_gpu(fraction, together):
    jobs = [job(cores=0.5, gpus=fraction, gpu_s=100)] * (together + 1)
    details = replay(cluster(gpu_node(gpus=1)), jobs)
    assert by_job(details, "start_s") == [0] * together + [100]
    working_joules = (together + 1) * fraction * 400 * 100
    assert joules(details, "gpu_kwh") == pytest.approx(50 * 200 + working_joules, rel=0.003)
