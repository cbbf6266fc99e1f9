import pytest

from joulie_repro.report import many_seeds


@pytest.fixture(scope="module")
def runs():
    return many_seeds.under_each_model({"h100": "1-7", "busy": 1})


def test_c_equals_b_on_h100_and_not_on_a_busy_cluster(runs):
    assert many_seeds.b_against_c(runs).to_numpy().tolist() == [["h100", 7, 7], ["busy", 1, 0]]


@pytest.mark.parametrize(("scenario", "grows"), [("h100", False), ("busy", True)])
def test_that_is_because_demand_never_passes_cs_base(scenario, grows):
    demand = many_seeds.demand_for_performance(scenario, "1-2")
    assert (demand["Most that ran (jobs)"] > demand["C grows above (jobs)"]) == grows


def test_only_whole_triples_of_seeds_are_reported(runs):
    triples = many_seeds.triple_changes(runs, "h100").query("model == 'documented'")
    second = runs.query("model == 'documented' and 4 <= seed <= 6")
    kwh = second.groupby("baseline")["energy_kwh"].sum()
    assert triples["change_pct"].tolist()[1:] == pytest.approx([100 * (kwh["B"] / kwh["A"] - 1)])


def test_one_seed_cannot_say_how_many_are_needed(runs):
    needed = many_seeds.effects(runs).groupby("Scenario")["Seeds for ±1 point"].count()
    assert needed.to_dict() == {"h100": 6, "busy": 0}
