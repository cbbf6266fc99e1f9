import pytest
from support import JOULES_PER_KWH, cluster, job, node, replay

from joulie_repro import compare, simulate
from joulie_repro.report.effects import change_of, paired_change, repeat_band


@pytest.fixture(scope="module")
def runs():
    sweep = {"policy.cpu_eco_cap": [0.5, 1.0]}
    return simulate("busy", settings="workload.jobs=60", seeds="1-4", repeats=3, sweep=sweep)


def test_the_common_window_pads_the_shorter_run_at_its_emptied_power():
    scenario = cluster(node(count=2), policy={"cpu_eco_cap": 0.5}, time_scale=60)
    runs = replay(scenario, [job(55, cores=20, kind="cpu_analytics")], "A,B").runs
    a, b = compare(runs).to_dict("records")
    # A draws 600 W for 55 s, and would idle at 200 W. B draws 500 W for 100 s.
    window_joules = [row["window_energy_kwh"] * JOULES_PER_KWH / 60 for row in (a, b)]
    assert window_joules == pytest.approx([33_000 + 9000, 50_000])
    assert b["energy_change_pct"] == pytest.approx(100 * (50 / 33 - 1))
    assert b["window_energy_change_pct"] == pytest.approx(100 * (50 / 42 - 1))
    assert b["wall_change_pct"] == pytest.approx(100 * (100 / 55 - 1))
    assert b["throughput_change_pct"] == pytest.approx(-45)
    assert b["power_change_pct"] == pytest.approx(-100 / 6)


def test_each_setting_is_compared_by_itself_whatever_the_order_of_rows(runs):
    shuffled = compare(runs.sample(frac=1, random_state=0))
    together = shuffled.set_index(["policy.cpu_eco_cap", "baseline"])
    for cap, its_runs in runs.groupby("policy.cpu_eco_cap"):
        row = together.loc[cap, "B"]
        assert change_of(row) == pytest.approx(paired_change(its_runs, "B"))
        window_kwh = compare(its_runs).loc[1, "window_energy_kwh"]
        assert row["window_energy_kwh"] == pytest.approx(window_kwh)


def test_repeats_do_not_count_as_seeds(runs):
    assert set(compare(runs)["seeds"]) == {4}
    assert compare(runs.query("seed == 1"))["energy_change_low"].isna().all()


def test_without_a_there_are_means_and_no_changes(runs):
    means = compare(runs.query("baseline != 'A'"))
    assert means["energy_kwh"].notna().all()
    assert means["energy_change_pct"].isna().all()


def test_the_band_is_the_middle_95_percent_of_the_repeats(runs):
    repeats = runs.iloc[[0] * 201].assign(energy_kwh=range(201))
    assert repeat_band(repeats).iloc[0].tolist() == pytest.approx([100, 5, 195])
