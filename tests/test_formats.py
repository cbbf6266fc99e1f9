"""Files that users stored under a released format still open whole."""

import tomllib

import pandas as pd
import pytest
from support import DATA, JOULES_PER_KWH, cluster, gpu_node

from joulie_repro import load_scenario, read_jobs, simulate

SCENARIO, JOBS = DATA / "format-1" / "scenario.toml", DATA / "format-1" / "jobs.csv"


def test_a_scenario_of_format_1_keeps_every_value():
    stored = tomllib.loads(SCENARIO.read_text(encoding="utf-8"))
    sleep = stored["sleep"]
    sleep["after_idle_real_s"], sleep["wake_real_s"] = (
        sleep.pop("after_idle_s"),
        sleep.pop("wake_s"),
    )
    assert only_keys_of(stored, load_scenario(SCENARIO).model_dump()) == stored


def only_keys_of(stored, loaded):
    """What was loaded, less the keys that later releases added."""
    if isinstance(stored, dict):
        return {key: only_keys_of(value, loaded[key]) for key, value in stored.items()}
    if isinstance(stored, list):
        return [only_keys_of(*pair) for pair in zip(stored, loaded, strict=True)]
    return loaded


def test_a_renamed_key_can_still_be_set_by_its_old_name():
    assert load_scenario(SCENARIO, "sleep.wake_s=7").sleep.wake_real_s == 7


def test_a_job_table_of_format_1_keeps_its_columns_and_its_meaning():
    table = read_jobs(JOBS).table
    assert list(table) == JOBS.read_text(encoding="utf-8").split()[0].split(",")
    assert table.loc[0, ["name", "source_id"]].tolist() == ["=train", "007"]

    run = simulate(SCENARIO, jobs=JOBS, seeds=1, baselines="A").iloc[0]
    node_w = 100 + 200 * 0.25 + 2 * 50 + 200 * 0.5
    assert (run["wall_s"], run["avg_power_w"]) == pytest.approx((100, 2 * node_w))


@pytest.mark.parametrize("scenario", ["cpu-only", "heterogeneous", "h100"])
def test_a_scenario_without_the_later_artefacts_gives_its_old_numbers(scenario):
    later = ["unknown_cpus", "pinned_vendors", "count_waiting", "unguarded"]
    old = pd.read_csv(DATA / "format-1" / "as_run_runs.csv").query("scenario == @scenario")
    runs = simulate(scenario, settings={f"as_run.{key}": None for key in later})
    runs = old[["baseline", "seed"]].merge(runs)
    assert runs["energy_kwh"].tolist() == pytest.approx(old["energy_kwh"].tolist(), rel=1e-6)


@pytest.mark.parametrize(("model", "gpu_w"), [("power-limit", 50 + 400 * 0.85**2), (None, 310)])
def test_a_scenario_that_names_its_model_keeps_it_and_its_assumed_load(model, gpu_w):
    scenario = load_scenario(cluster(gpu_node()), {"model": model})
    jobs = pd.DataFrame([{"submit_s": 0, "cores": 1, "gpus": 2, "cpu_s": 100, "gpu_s": 100}])
    run = simulate(scenario, jobs=jobs, baselines="A", seeds=1).iloc[0]
    assert run["gpu_kwh"] * JOULES_PER_KWH == pytest.approx(2 * gpu_w * 100, rel=0.02)
