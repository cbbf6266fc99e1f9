"""Two small cases whose right answers are known."""

import pytest
from support import DATA

from joulie_repro import compare, simulate, simulate_in_detail

FAULTS = DATA / "faults"


def test_a_cap_and_sleep_are_compared_over_one_window():
    runs = simulate(
        FAULTS / "cluster.toml",
        jobs=FAULTS / "thirty.csv",
        model="power-limit",
        baselines="A,B,D",
        settings="policy.cpu_eco_cap=0.7,policy.static_fraction=0.5",
    )
    assert compare(runs)["energy_change_pct"].tolist() == pytest.approx([0, -3.1, -9.4], abs=0.05)


def test_a_four_node_job_is_never_split_between_capped_and_uncapped_nodes():
    details = simulate_in_detail(
        FAULTS / "eight-nodes.toml",
        jobs=FAULTS / "four-node-job.csv",
        baselines="B",
        seeds="1-6",
        settings="policy.static_fraction=0.5",
    )
    nodes = details.allocations.groupby("seed")["node"].agg(frozenset)
    assert set(nodes) == {frozenset(range(4)), frozenset(range(4, 8))}
