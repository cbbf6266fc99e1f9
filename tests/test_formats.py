"""Files that users stored under a released format still open whole."""

import tomllib

import pytest
from support import DATA

from joulie_repro import load_scenario, read_jobs, simulate

SCENARIO, JOBS = DATA / "format-1" / "scenario.toml", DATA / "format-1" / "jobs.csv"


def test_a_scenario_of_format_1_keeps_every_value():
    stored = tomllib.loads(SCENARIO.read_text(encoding="utf-8"))
    loaded = load_scenario(SCENARIO).model_dump()
    for table in ("cpus", "gpus"):
        loaded[table] = {name: loaded[table][name] for name in stored[table]}
    assert {key: loaded[key] for key in stored} == stored


def test_a_job_table_of_format_1_keeps_its_columns_and_its_meaning():
    table = read_jobs(JOBS).table
    assert list(table) == JOBS.read_text(encoding="utf-8").split()[0].split(",")
    assert table.loc[0, ["name", "source_id"]].tolist() == ["=train", "007"]

    run = simulate(SCENARIO, jobs=JOBS, seeds=1, baselines="A").iloc[0]
    node_w = 100 + 200 * 0.25 + 2 * 50 + 200 * 0.5
    assert (run["wall_s"], run["avg_power_w"]) == pytest.approx((100, 2 * node_w))
