import math

import pandas as pd
import pytest
from support import job

from joulie_repro import InputError
from joulie_repro.report.statistics import Estimate
from joulie_repro.studies.centre import Centre, cores_beside_gpus
from joulie_repro.studies.coscheduling import (
    LENDING,
    SHARING,
    WHOLE_NODES,
    break_even,
    break_even_text,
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
    whole, _, free, costly = study[0].itertuples()
    assert free.cpu_wait < whole.cpu_wait
    assert costly.gpu_wait > whole.gpu_wait
    assert costly.wait_change.value > 0 > free.wait_change.value


def test_lending_moves_the_wait_to_the_gpu_jobs_and_takes_the_same_energy(study):
    whole, lending, *_ = study[0].itertuples()
    assert lending.cpu_wait < whole.cpu_wait
    assert lending.gpu_wait > whole.gpu_wait
    # Over the common window, the same jobs load the same number of nodes for as long.
    assert lending.makespan_change.value != 0
    assert lending.energy_change.value == pytest.approx(0, abs=1e-6)


def test_only_sharing_puts_cpu_jobs_on_the_gpu_nodes(study):
    used = study[1].set_index(["option", "group"])
    whole, shared = used.loc[WHOLE_NODES, "GPU nodes"], used.loc[SHARING, "GPU nodes"]
    # A GPU job takes all of a node's GPUs, and these shares of its other resources.
    shares = {"cores": 16 / 48, "gpus": 1, "memory_gib": 200 / 512, "network_gbps": 200 / 800}
    assert (whole / whole["gpus"]).to_dict() == pytest.approx(shares)
    assert shared["cores"] / shared["gpus"] > 1.2 * shares["cores"]
    assert used.max(axis=None) <= 100


def outcomes_with(changes, margin):
    """Sharing at an interference of 0, 10% and 40%, with these changes in the mean wait."""
    estimates = [Estimate(change, change - margin, change + margin) for change in (0, 0, *changes)]
    return pd.DataFrame(
        {
            "option": [WHOLE_NODES, LENDING, SHARING, SHARING, SHARING],
            "interference": [math.nan, math.nan, 0, 0.1, 0.4],
            "gpu_wait": [5, 0, 10, 20, 50],
            "wait_change": estimates,
            "wait_against_lending_change": estimates,
        }
    )


@pytest.mark.parametrize(
    ("changes", "margin", "expected", "words"),
    [
        ([-40, -20, 40], 10, (0.2, 0.15, 0.25), "15% to 25%). That mean hides who waits. The GPU"),
        ([-40, -20, 40], math.nan, (0.2, math.nan, math.nan), "wait 30 minutes, against 5"),
        ([-40, -20, 10], 20, (0.3, 0.1, math.inf), "10% to over 40%"),
        ([math.nan] * 3, 5, (math.nan,) * 3, "does not shorten"),
        ([10, 20, 30], 5, (0, 0, 0), "does not shorten"),
        ([-40, -30, -20], 5, (math.inf,) * 3, "at every interference"),
    ],
)
def test_break_even_is_interpolated(changes, margin, expected, words):
    outcomes = outcomes_with(changes, margin)
    assert break_even(outcomes, "wait") == pytest.approx(expected, nan_ok=True)
    assert words in break_even_text(outcomes)


def test_the_cores_left_free_beside_a_logs_gpus():
    jobs = [job(3600, cores=4, gpus=2), job(7200, cores=20, gpus=1), job(3600)]
    found = cores_beside_gpus(pd.DataFrame(jobs), node_cores=48, node_gpus=4)
    assert list(found.values()) == [2, 24 + 2 * 12, 20]
    with pytest.raises(InputError, match="at least one"):
        cores_beside_gpus(pd.DataFrame(jobs), node_cores=48, node_gpus=0)
