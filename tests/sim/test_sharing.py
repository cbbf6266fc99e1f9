"""Whole nodes, interference, node speeds and account limits."""

import pytest
from support import by_job, cluster, gpu_node, job, node, nodes_of, replay

from joulie_repro import InputError


def test_a_whole_node_holds_one_job_and_a_gpu_node_only_a_gpu_job():
    scenario = cluster(node(), gpu_node(), sharing={"allocation": "whole-node"})
    details = replay(scenario, [job(cores=1)] * 2 + [job(cores=1, gpus=1)] * 2)
    assert by_job(details, "start_s") == [0, 100, 0, 100]
    assert nodes_of(details) == [[0], [0], [1], [1]]


def test_cpu_jobs_leave_the_cores_that_are_kept_for_gpus():
    scenario = cluster(gpu_node(), sharing={"cores_kept_per_gpu": 2})
    jobs = [job(cores=6), job(cores=1), job(cores=4, gpus=2)]
    assert by_job(replay(scenario, jobs), "start_s") == [0, 100, 0]


def test_interference_slows_both_jobs_while_they_share_a_node():
    scenario = cluster(gpu_node(), sharing={"interference": 0.5})
    jobs = [job(100, cores=1, gpus=1), job(20, cores=1, submit_s=10)]
    assert by_job(replay(scenario, jobs), "end_s") == pytest.approx([120, 50])


@pytest.mark.parametrize("gpus", [0, 1])
def test_jobs_of_one_kind_do_not_interfere(gpus):
    scenario = cluster(gpu_node(), sharing={"interference": 0.5})
    assert by_job(replay(scenario, [job(cores=1, gpus=gpus)] * 2), "end_s") == [100, 100]


def test_a_nodes_speed_applies_to_the_cpu_part_only():
    jobs = [job(100), job(100, gpus=1, gpu_s=80)]
    assert by_job(replay(cluster(gpu_node(speed=2)), jobs), "end_s") == [50, 130]


@pytest.mark.parametrize("queue", ["skip", "backfill"])
@pytest.mark.parametrize(("unit", "starts"), [("cores", [0, 0, 0]), ("ppu", [0, 100, 0])])
def test_an_account_holds_no_more_than_its_limit(queue, unit, starts):
    scenario = cluster(node(ppu=2), queue=queue, accounts={"unit": unit, "limits": {"lab": 4}})
    jobs = [job(cores=2, account="lab")] * 2 + [job(cores=6, account="other")]
    assert by_job(replay(scenario, jobs), "start_s") == starts


def test_a_job_goes_only_where_its_account_can_afford_it():
    limit = {"unit": "ppu", "limits": {"lab": 10}}
    scenario = cluster(node(), node("dear", cores=100, ppu=2), accounts=limit)
    assert nodes_of(replay(scenario, [job(account="lab")])) == [[0]]


def test_a_job_past_its_accounts_limit_is_refused():
    with pytest.raises(InputError, match=r"job 1 .*account's limit"):
        replay(cluster(accounts={"limits": {"lab": 9}}), [job(account="lab")])
