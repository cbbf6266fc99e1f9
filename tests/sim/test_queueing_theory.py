import math

import numpy as np
import pandas as pd
import pytest
from support import cluster, node

from joulie_repro import simulate_in_detail

SERVERS, SERVICE_S, LOAD, JOBS = 4, 100, 0.7, 3000
ARRIVALS_PER_S = LOAD * SERVERS / SERVICE_S


def poisson_jobs(seed):
    random = np.random.default_rng(seed)
    submit_s = random.exponential(1 / ARRIVALS_PER_S, JOBS).cumsum()
    run_s = random.exponential(SERVICE_S, JOBS)
    return pd.DataFrame({"submit_s": submit_s, "cores": 1, "cpu_s": run_s})


@pytest.fixture(scope="module")
def details():
    scenario = cluster(node(cores=SERVERS), queue="skip")
    return simulate_in_detail(scenario, jobs=poisson_jobs, seeds="1-40", baselines="A")


def test_the_mean_wait_is_that_of_an_m_m_c_queue(details):
    offered = LOAD * SERVERS
    all_busy = offered**SERVERS / math.factorial(SERVERS) / (1 - LOAD)
    erlang_c = all_busy / (all_busy + sum(offered**k / math.factorial(k) for k in range(SERVERS)))
    waits = details.runs["mean_wait_s"]
    assert waits.sem() < 0.04 * waits.mean()
    expected_s = erlang_c * SERVICE_S / (SERVERS * (1 - LOAD))
    assert waits.mean() == pytest.approx(expected_s, abs=3 * waits.sem())
    assert details.runs["core_utilisation"].mean() == pytest.approx(LOAD, rel=0.02)


def test_littles_law_holds_for_the_queue(details):
    lengths = []
    for _, jobs in details.jobs.groupby("seed"):
        moments_s = np.linspace(0, jobs["submit_s"].max(), 5000)
        arrived, started = (
            np.sort(jobs[column]).searchsorted(moments_s) for column in ("submit_s", "start_s")
        )
        lengths.append((arrived - started).mean())
    expected = ARRIVALS_PER_S * details.runs["mean_wait_s"].mean()
    assert np.mean(lengths) == pytest.approx(expected, rel=0.02)
