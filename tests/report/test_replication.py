import numpy as np
import pytest

from joulie_repro import compare, load_scenario, simulate
from joulie_repro.report import setup_tables
from joulie_repro.report.figures.experiment import hardware_family_rankings
from joulie_repro.report.replication import Replication, side_by_side


@pytest.fixture(scope="module")
def h100():
    return Replication("h100", repeats=2)


def test_the_published_headline_stands_beside_ours(h100):
    energy = h100.against_a().query("Measure == 'Energy saved'")
    kwh = simulate("h100", repeats=2).groupby("baseline")["energy_kwh"].mean()
    assert energy["Published (%)"].tolist() == [8.2, 10.6]
    assert np.allclose(energy["Ours (%)"], 100 * (1 - kwh[["B", "C"]] / kwh["A"]))
    assert "B saves 8.2% and C saves 10.6%" in h100.summary()
    assert side_by_side(h100)["GPUs"].tolist() == [264, 264]  # the published row, and ours


def test_every_family_is_shown(h100):
    families = h100.families.query("baseline == 'B'").set_index("family")
    assert set(families.index) == set(h100.scenario.families)
    assert 5 < families.loc["h100-nvl", "saved_pct"] < 13
    assert families["slowdown_pct"].abs().max() < 0.05  # as run, a CPU cap is free


def test_families_are_ranked_by_slowdown_only_if_any_is_slowed(h100):
    slowed = Replication("h100", repeats=1, model="documented")
    panels = [len(hardware_family_rankings(run, "B").axes) for run in (h100, slowed)]
    assert panels == [1, 2]


def test_with_nothing_published_beside_it_the_window_is_common():
    replication = Replication("h100", repeats=1, model="documented")
    row = compare(simulate("h100", model="documented")).set_index("baseline").loc["B"]
    assert replication.saved_pct("B") == pytest.approx(-row["energy_change_pct"])
    assert "common window" in replication.summary()


def test_only_enough_seeds_give_an_interval(h100):
    assert "95% low" not in h100.against_a()
    many = Replication("heterogeneous", seeds="4-33", repeats=1).against_a().iloc[0]
    assert many["95% low"] < many["Ours (%)"] < many["95% high"]


@pytest.mark.parametrize(
    ("options", "what"),
    [
        ({"seeds": "4-5"}, "seeds"),
        ({"model": "documented"}, "settings"),
        ({"gpu_eco_cap": 0.5}, "settings"),
        ({"settings": "workload.jobs=50"}, "settings"),
    ],
)
def test_what_was_never_published_is_compared_with_nothing(options, what):
    replication = Replication("heterogeneous", repeats=2, **options)
    assert f"These {what} were never published" in replication.summary()
    for table in (replication.per_seed("wall_s"), replication.means(), replication.against_a()):
        assert not table.columns.str.contains("published", case=False).any()


def test_only_the_published_seeds_among_ours_are_compared():
    replication = Replication("heterogeneous", seeds="3-4", repeats=2)
    table = replication.per_seed("energy_kwh")
    assert set(table.dropna()["Seed"]) == {3}
    assert "Published" not in replication.means()


@pytest.mark.parametrize(
    ("name", "totals", "sizes"),
    [
        ("cpu-only", [8, 1664, 0], [4, 4]),
        ("heterogeneous", [41, 6272, 188], [16, 25]),
        ("h100", [41, 8000, 264], [16, 25]),
    ],
)
def test_inventory_and_policy_sizes(name, totals, sizes):
    scenario = load_scenario(name)
    total = setup_tables.inventory(scenario).iloc[-1]
    assert [total["Nodes"], total["Cores"], total.get("GPUs", 0)] == totals
    table = setup_tables.policy_sizes(scenario)[["Performance nodes", "Eco nodes"]]
    assert table.to_numpy().tolist() == [[totals[0], 0], sizes, sizes]
