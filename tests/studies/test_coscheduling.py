import math

import pandas as pd
import pytest
from support import job

from joulie_repro import InputError
from joulie_repro.studies.coscheduling import (
    WHOLE_NODES,
    Centre,
    break_even,
    cores_beside_gpus,
    coschedule,
)

CENTRE = Centre(gpu_nodes=4, jobs=150)


@pytest.fixture(scope="module")
def study():
    return coschedule(CENTRE, [0.6], "1-2")


def test_the_workload_offers_the_stated_loads():
    centre = Centre(jobs=20_000)
    jobs = centre.workload(1)
    node_s = (jobs["nodes"] * jobs["cpu_s"]).groupby(jobs["gpus"] > 0).sum()
    loads = node_s / [centre.cpu_nodes, centre.gpu_nodes] / jobs["submit_s"].max()
    assert loads.tolist() == pytest.approx([centre.cpu_load, centre.gpu_load], rel=0.04)


def test_sharing_shortens_the_waits_of_cpu_jobs_until_interference_undoes_it(study):
    whole, free, costly = study[0].to_dict("records")
    assert free["cpu_job_wait_h"] < whole["cpu_job_wait_h"]
    assert costly["gpu_job_wait_h"] > whole["gpu_job_wait_h"]
    assert costly["energy_change_pct"] > 0 > free["energy_change_pct"]


def test_only_sharing_puts_cpu_jobs_on_the_gpu_nodes(study):
    used = study[1].set_index(["allocation", "group"])
    whole, shared = used.loc[WHOLE_NODES, "GPU nodes"], used.loc["shared", "GPU nodes"]
    # A GPU job takes all of a node's GPUs, and these shares of its other resources.
    shares = {"cores": 16 / 48, "gpus": 1, "memory_gib": 200 / 512, "network_gbps": 200 / 800}
    assert (whole / whole["gpus"]).to_dict() == pytest.approx(shares)
    assert shared["cores"] / shared["gpus"] > 1.2 * shares["cores"]
    assert used.max(axis=None) <= 100


@pytest.mark.parametrize(
    ("shared", "expected"), [([6, 8, 14], 0.2), ([11, 12, 13], 0), ([6, 7, 8], math.nan)]
)
def test_break_even_is_interpolated(shared, expected):
    outcomes = pd.DataFrame({"interference": [math.nan, 0, 0.1, 0.4], "wait": [10, *shared]})
    assert break_even(outcomes, "wait") == pytest.approx(expected, nan_ok=True)


def test_the_cores_left_free_beside_a_logs_gpus():
    jobs = [job(3600, cores=4, gpus=2), job(7200, cores=20, gpus=1), job(3600)]
    found = cores_beside_gpus(pd.DataFrame(jobs), node_cores=48, node_gpus=4)
    assert list(found.values()) == [2, 24 + 2 * 12, 20]
    with pytest.raises(InputError, match="at least one"):
        cores_beside_gpus(pd.DataFrame(jobs), node_cores=48, node_gpus=0)
