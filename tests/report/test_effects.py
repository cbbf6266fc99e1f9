import io

import numpy as np
import pandas as pd
import pytest
from support import JOULES_PER_KWH, cluster, gpu_node, job, node, replay

from joulie_repro import InputError, compare, simulate
from joulie_repro.report.effects import change_of, paired_change, repeat_band, saving_of
from joulie_repro.report.run_names import added_columns
from joulie_repro.report.window import over_window

CAP = "policy.cpu_eco_cap"
SMALL = {"workload.jobs": 60}


@pytest.fixture(scope="module")
def runs():
    return simulate("busy", settings=SMALL, seeds="1-4", repeats=3, sweep={CAP: [0.5, 1.0]})


@pytest.fixture(scope="module")
def low(runs):
    return runs[runs[CAP] == 0.5].drop(columns=CAP)


@pytest.fixture(scope="module")
def high(runs):
    return runs[runs[CAP] == 1.0].drop(columns=CAP)


@pytest.fixture(scope="module")
def one_job():
    """A draws 600 W for 55 s, and would idle at 200 W. B draws 500 W for 100 s."""
    site = {"price_per_kwh": 0.5, "co2_kg_per_kwh": 0.25, "pue": 2}
    keys = {"policy": {"cpu_eco_cap": 0.5}, "time_scale": 60, "site": site, "model": "power-limit"}
    jobs = [job(55, cores=20, kind="cpu_analytics")]
    return replay(cluster(node(count=2), **keys), jobs, "A,B").runs


def through_csv(table):
    return pd.read_csv(io.StringIO(table.to_csv(index=False)))


def assert_same_figures(table, expected):
    figures = expected.select_dtypes("number").columns
    np.testing.assert_allclose(table[figures], expected[figures], rtol=1e-9, atol=1e-9)


def test_the_common_window_pads_the_shorter_run_at_its_emptied_power(one_job):
    a, b = compare(one_job).to_dict("records")
    kwh = 60 / JOULES_PER_KWH
    assert [a["energy_kwh"], b["energy_kwh"]] == pytest.approx([42_000 * kwh, 50_000 * kwh])
    assert [a["idle_kwh"], a["work_kwh"]] == pytest.approx([20_000 * kwh, 22_000 * kwh])
    assert [a["cost"], a["co2_kg"]] == pytest.approx([42_000 * kwh, 21_000 * kwh])
    assert [a["avg_power_w"], a["window_s"], a["wall_s"]] == pytest.approx([420, 100, 55])
    for name in ("energy", "window_energy", "power"):
        assert b[f"{name}_change_pct"] == pytest.approx(100 * (50 / 42 - 1))
    assert saving_of(b, "peak_power").value == pytest.approx(100 / 6)
    assert b["wall_change_pct"] == pytest.approx(100 * (100 / 55 - 1))
    assert b["throughput_change_pct"] == pytest.approx(-45)


def test_until_its_own_last_job_nothing_is_padded(one_job):
    a, b = compare(one_job, window="own").to_dict("records")
    assert a["energy_kwh"] == one_job.loc[0, "energy_kwh"]
    assert b["energy_change_pct"] == pytest.approx(100 * (50 / 33 - 1))
    assert b["window_energy_change_pct"] == pytest.approx(100 * (50 / 42 - 1))
    assert b["power_change_pct"] == pytest.approx(-100 / 6)
    assert paired_change(one_job, "B", window="own").value == pytest.approx(100 * (50 / 33 - 1))


def test_a_cluster_with_a_queue_pays_for_each_job_and_loses_capacity(one_job):
    b = compare(one_job.assign(busy_kwh=[33, 50], mean_speed=[1, 0.55])).loc[1]
    assert b["energy_per_work_change_pct"] == pytest.approx(100 * (50 / 33 - 1))
    assert b["capacity_lost_pct"] == pytest.approx(45)


def test_the_gpus_part_is_padded_too_or_else_unknown():
    scenario = cluster(gpu_node(count=2), policy={"gpu_eco_cap": 0.5})
    runs = replay(scenario, [job(1, gpu_s=100, gpus=4)], "A,B").runs.assign(emptied_gpu_w=200)
    a, b = compare(runs).to_dict("records")
    assert a["gpu_kwh"] * JOULES_PER_KWH == pytest.approx(1800 * 100 + 200 * (b["wall_s"] - 100))
    assert np.isnan(compare(runs.drop(columns="emptied_gpu_w")).loc[0, "gpu_kwh"])


def test_an_emptied_cluster_keeps_its_artefacts_apart_from_its_idle_energy():
    padded = over_window(
        simulate("busy", model="as-run", settings=SMALL | {"as_run.stale_load": True})
    )
    assert not padded.query("window_s > wall_s and artefact_kwh > 0").empty
    parts = padded[["idle_kwh", "work_kwh", "artefact_kwh"]].sum(axis=1)
    np.testing.assert_allclose(parts, padded["energy_kwh"])
    np.testing.assert_allclose(padded.groupby("seed")["idle_kwh"].std(), 0, atol=1e-6)


def test_each_setting_is_compared_by_itself_whatever_the_order_of_rows_and_columns(runs):
    shuffled = runs.sample(frac=1, random_state=0).sample(frac=1, random_state=0, axis=1)
    together = compare(shuffled).set_index([CAP, "baseline"])
    for cap, its_runs in runs.groupby(CAP):
        expected = paired_change(its_runs, "B")
        assert change_of(together.loc[cap, "B"]) == pytest.approx(expected, nan_ok=True)


def test_repeats_do_not_count_as_seeds(runs):
    assert set(compare(runs)["seeds"]) == {4}


def test_any_baseline_can_be_the_reference(low):
    a, _, c = compare(low, against="c").to_dict("records")
    assert (a["against"], c["energy_change_pct"]) == ("C", 0)
    assert a["energy_change_pct"] == pytest.approx(100 * (a["energy_kwh"] / c["energy_kwh"] - 1))


@pytest.mark.parametrize(
    ("names", "reference"), [("ZCB", "B"), (["Z", "by-day", "C"], "by-day"), ("1AB", "A")]
)
def test_the_reference_is_a_or_else_the_first_in_the_alphabet(low, names, reference):
    renamed = low.assign(baseline=low["baseline"].map(dict(zip("ABC", names, strict=True))))
    table = compare(renamed)
    assert set(table["against"]) == {reference}
    assert table["energy_change_pct"].notna().all()


def test_results_of_different_sweeps_keep_their_own_rows(runs, low):
    other = simulate("busy", settings=SMALL, seeds=1, sweep={"queue": ["skip", "backfill"]})
    parts = [runs, low, other]
    joined = compare(through_csv(pd.concat(parts)))
    expected = pd.concat(map(compare, parts))
    assert_same_figures(joined, expected)


@pytest.mark.parametrize("column", ["seed", "baseline", "repeat"])
def test_results_that_were_run_in_parts_join_into_the_whole(runs, column):
    parts = [part.assign(part=str(name)) for name, part in runs.groupby(column)]
    assert_same_figures(compare(pd.concat(parts)), compare(runs))


def test_a_change_uses_only_the_runs_that_both_baselines_have(low):
    table = compare(low.query("baseline != 'A' or seed < 3"))
    assert table[["seeds", "paired_seeds"]].to_numpy().tolist() == [[2, 2], [4, 2], [4, 2]]
    expected = compare(low.query("seed < 3"))
    assert table["energy_change_pct"].tolist() == pytest.approx(expected["energy_change_pct"])


def test_a_run_that_appears_twice_counts_once(runs):
    again = through_csv(runs.query("repeat == 0"))
    assert_same_figures(compare(pd.concat([runs, again])), compare(runs))


@pytest.mark.parametrize("labels", [("low", "high"), (0.5, 1.0), ("low", None)])
def test_an_added_column_tells_runs_of_the_same_name_apart(runs, low, high, labels):
    joined = pd.concat([low.assign(case=labels[0]), high.assign(case=labels[1])])
    table = compare(joined.assign(mwh=joined["energy_kwh"] / 1000, row=range(len(joined))))
    assert table.loc[0, "case"] == labels[0]
    assert_same_figures(table, compare(runs).drop(columns=CAP))


def test_different_runs_of_the_same_name_are_refused(low, high):
    joined = pd.concat([low, high])
    for table in (joined, joined.assign(row=range(len(joined)), note="the same")):
        with pytest.raises(InputError, match="give each a column that tells it apart"):
            compare(table)


def test_added_columns_do_no_harm(runs):
    added = {
        "note": "first try",
        "policy": runs["baseline"].map({"A": "none", "B": "static", "C": "queue-aware"}),
        "name": [f"run {row}" for row in runs.index],
        "tags": [[row] for row in runs.index],
        "when": pd.Timestamp("2026-01-01"),
        "seeds": 99,
        "energy_change_pct": 99,
    }
    table = compare(pd.concat([pd.DataFrame(added), runs], axis=1))
    assert_same_figures(table, compare(runs))
    assert table["policy"].tolist() == ["none", "static", "queue-aware"] * 2


def test_every_column_of_a_result_is_known(one_job):
    assert added_columns(one_job) == []


def test_results_stored_without_the_newer_figures_still_compare(runs):
    stored = runs.drop(columns=["busy_kwh", "mean_speed", "emptied_gpu_w"], errors="ignore")
    table = compare(through_csv(stored))
    assert table["energy_change_pct"].tolist() == pytest.approx(compare(runs)["energy_change_pct"])
    assert table[["energy_per_work_change_pct", "capacity_lost_pct"]].isna().all(axis=None)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda runs: compare(runs, against="E"), "choose from A, B, C"),
        (lambda runs: compare(runs, window="comon"), "did you mean 'common'"),
        (lambda runs: compare(runs.drop(columns="wall_s")), "lack the column 'wall_s'"),
        (lambda runs: compare(compare(runs)), "lack the column 'seed'"),
        (lambda runs: compare(runs.iloc[:0]), "no rows"),
    ],
)
def test_what_cannot_be_compared_is_refused(runs, call, message):
    with pytest.raises(InputError, match=message):
        call(runs)


def test_the_band_is_the_middle_95_percent_of_the_repeats(runs):
    repeats = runs.iloc[[0] * 201].assign(energy_kwh=range(201))
    assert repeat_band(repeats).iloc[0].tolist() == pytest.approx([100, 5, 195])
