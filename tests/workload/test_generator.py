import numpy as np
import pandas as pd
import pytest
from support import DATA, assert_same_bits
from workload.digests import matches

from joulie_repro import job_table, load_scenario
from joulie_repro.workload.generator import generate

EXPERIMENTS = ("cpu-only", "heterogeneous", "h100")
DAYS = "workload.jobs=600, workload.mean_interarrival_s=600, workload.burst_day_probability=0.9"
REFERENCES = [(name, name, seed, "") for name in EXPERIMENTS for seed in (1, 2, 3)] + [
    ("h100-days", "h100", 5, DAYS),
    ("h100-v0.0.5", "h100", 6, "workload.generator=v0.0.5, workload.jobs=200"),
]
DIGESTS = pd.read_csv(DATA / "workload_digests.csv", index_col="workload", dtype=str)


def columns_that_differ(table, workload):
    assert list(table) == list(DIGESTS)
    return [name for name in table if not matches(table[name], DIGESTS.loc[workload, name])]


@pytest.mark.parametrize(("name", "scenario", "seed", "settings"), REFERENCES)
def test_jobs_are_those_of_joulies_generator(name, scenario, seed, settings):
    table = job_table(scenario, seed=seed, settings=settings)
    assert columns_that_differ(table, f"{name}-seed{seed}") == []


def test_the_digests_notice_one_wrong_job_and_forgive_the_last_bits():
    table = job_table("cpu-only", seed=1)
    table["submit_s"] = np.nextafter(table["submit_s"], np.inf)
    table.loc[100, "performance"] = not table.loc[100, "performance"]
    table.loc[200, "cpu_s"] *= 1.0001
    table.loc[[0, 1], "cpu_util"] = table.loc[[1, 0], "cpu_util"].to_numpy()
    assert columns_that_differ(table, "cpu-only-seed1") == ["performance", "cpu_s", "cpu_util"]


@pytest.mark.parametrize("settings", ["", DAYS])
def test_a_longer_workload_starts_with_the_shorter_one(settings):
    short, long = (
        job_table("h100", seed=7, settings=f"{settings}, workload.jobs={jobs}")
        for jobs in (300, 20_000)
    )
    assert_same_bits(long[long["job"] <= 300], short)
    assert long["submit_s"].is_monotonic_increasing
    assert long["job"].is_unique


def test_three_in_ten_gpu_jobs_are_discarded():
    table = job_table("h100", settings="workload.jobs=20000, workload.gpu_ratio=1")
    assert len(table) / 20_000 == pytest.approx(0.7, abs=0.01)
    sizes = table["gpus"].value_counts(normalize=True).to_dict()
    assert sizes == pytest.approx({1: 0.80, 2: 0.10, 4: 0.07, 8: 0.03}, abs=0.01)


def test_a_cluster_without_gpus_gets_no_gpu_jobs_by_default():
    assert not job_table("cpu-only", settings="workload.gpu_ratio=none")["gpus"].any()
    assert job_table("h100", settings="workload.gpu_ratio=none")["gpus"].any()


@pytest.mark.parametrize("mean_interarrival_s", [0.15, 50_000])
def test_seeds_that_are_drawn_together_in_short_stretches_get_their_own_jobs(
    mean_interarrival_s, monkeypatch
):
    settings = {"workload.jobs": 300, "workload.mean_interarrival_s": mean_interarrival_s}
    alone = [job_table("h100", seed=seed, settings=settings) for seed in range(20)]

    monkeypatch.setattr("joulie_repro.workload.arrivals._OUTPUTS_PER_JOB", 0)
    columns, job_count = generate(load_scenario("h100", settings).generated_workload, range(20))
    assert job_count.tolist() == [len(table) for table in alone]
    expected = pd.concat(alone).drop(columns="kind")
    assert_same_bits(pd.DataFrame(columns)[expected.columns], expected)
