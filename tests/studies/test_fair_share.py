import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from joulie_repro.errors import InputError
from joulie_repro.hardware import NodeGroup
from joulie_repro.studies.billing import bill
from joulie_repro.studies.fair_share import (
    drf_tasks,
    geometric_mean,
    ppu_from_times,
    suggest_weights,
)
from joulie_repro.studies.slurm_conf import read_slurm_conf


def test_the_geometric_mean_of_the_fgci_reference_times():
    assert geometric_mean([2.5648, 4372.977, 105.813]) == pytest.approx(105.87, abs=0.005)


def test_a_faster_node_has_more_performance_units():
    ppu = ppu_from_times({"new": [10, 25], "old": [10, 100]})
    assert ppu == pytest.approx({"new": 2, "old": 1})


@pytest.mark.parametrize("times", [{}, {"a": []}, {"a": [0]}, {"a": [1], "b": [1, 2]}])
def test_unusable_benchmark_times_are_refused(times):
    with pytest.raises(InputError, match="benchmark"):
        ppu_from_times(times)


def test_the_example_of_the_drf_paper():
    assert drf_tasks([9, 18], [[1, 4], [3, 1]]) == [3, 2]


@given(st.lists(st.tuples(st.integers(1, 9), st.integers(0, 9)), min_size=1, max_size=4))
def test_drf_fills_the_cluster_and_never_overfills_it(demands):
    capacity = np.array([60, 90])
    tasks = drf_tasks(capacity.tolist(), demands)
    free = capacity - np.dot(tasks, demands)
    assert (free >= 0).all()
    assert all((demand > free).any() for demand in demands)


def test_a_task_that_takes_nothing_is_refused():
    with pytest.raises(InputError, match="small tasks"):
        drf_tasks([9, 18], [[0, 0]])


def test_suggested_weights_bill_the_dominant_share_of_a_node_in_ppus():
    old = NodeGroup(name="old nodes", cpu="x", cores=16)
    new = NodeGroup(name="new", cpu="x", cores=32, memory_gib=256, gpu="y", gpus=4, speed=1.5)
    lines = suggest_weights([old, new])
    assert lines == [
        "PriorityFlags=MAX_TRES",
        'PartitionName=old_nodes TRESBillingWeights="CPU=1"',
        'PartitionName=new TRESBillingWeights="CPU=1.5,Mem=0.1875G,GRES/gpu=12"',
        "AccountingStorageTRES=gres/gpu",
    ]
    halves = {"cores": [16, 1, 1], "memory_gib": [1, 128, 1], "gpus": [0, 0, 2]}
    jobs = pd.DataFrame({"submit_s": 0, "cpu_s": 1, **halves})
    billed = bill(jobs, weights=lines[2].split()[1], mode="max_tres")
    assert billed["billing"].tolist() == [32 * 1.5 / 2] * 3


def test_a_partitions_gpus_cost_the_cores_of_their_own_nodes(tmp_path):
    path = tmp_path / "slurm.conf"
    path.write_text(
        "AccountingStorageType=accounting_storage/slurmdbd\n"
        "AccountingStorageTRES=license/x\n"
        "PriorityFlags=MAX_TRES_GRES,NO_FAIR_TREE\n"
        "NodeName=DEFAULT CPUs=16 RealMemory=65536\n"
        "NodeName=c[1-9]\n"
        "NodeName=g1 Gres=gpu:4\n"
        "PartitionName=main TRESBillingWeights=CPU=9 Nodes=ALL MaxTime=60\n"
    )
    conf = read_slurm_conf(path)
    assert suggest_weights(conf, {"main": 2}) == [
        "PriorityFlags=NO_FAIR_TREE,MAX_TRES",
        'PartitionName=main Nodes=ALL MaxTime=60 TRESBillingWeights="CPU=2,Mem=0.5G,GRES/gpu=8"',
        "AccountingStorageTRES=license/x,gres/gpu",
    ]
    with pytest.raises(InputError, match="did you mean 'main'"):
        suggest_weights(conf, {"mian": 2})
