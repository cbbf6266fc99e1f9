from dataclasses import replace

import pandas as pd
import pytest
from support import cluster, gpu_node, job

from joulie_repro import InputError, compare, load_scenario, simulate
from joulie_repro.report import cap_formula
from joulie_repro.report.busy_cluster import MILD, PERFORMANCE, STANDARD, BusyCluster
from joulie_repro.report.cap_formula import CappedGpu
from joulie_repro.report.cap_simulations import check_formula, place_on_the_map
from joulie_repro.report.statistics import LEAST_SEEDS

SATURATED = load_scenario("saturated")
ROOMY = {"workload.jobs": 40, "nodes.h100-nvl.count": 40, "policy.queue_max_nodes": 30}
ROOMY |= {"policy.queue_interval_s": 1e6}
GPU = CappedGpu.of(SATURATED)


@pytest.mark.parametrize("gap_s", [1000, 200, 100], ids=["quiet", "half full", "falling behind"])
def test_the_formula_is_exact_for_equal_jobs_that_use_no_cpu(gap_s):
    keys = {"policy": {"cpu_eco_cap": 1, "gpu_eco_cap": 0.6}, "workload": {"gpu_util": 0.9}}
    scenario = load_scenario(cluster(gpu_node(), **keys), {"model": "measured"})
    one = {"cpu_s": 0, "cpu_util": 0, "gpus": 2, "gpu_s": 100, "gpu_util": 0.9}
    jobs = pd.DataFrame([job(submit_s=gap_s * number, **one) for number in range(200)])
    e = compare(simulate(scenario, jobs=jobs, seeds=1, baselines="A,E")).loc[1]
    gpu = CappedGpu.of(scenario)
    load = 200 * 100 / (199 * gap_s + 100 / gpu.speed)
    assert -e["energy_change_pct"] == pytest.approx(gpu.saved_pct(load))
    assert -e["energy_per_work_change_pct"] == pytest.approx(gpu.saved_per_work_pct)
    assert e["capacity_lost_pct"] == pytest.approx(gpu.capacity_lost_pct)


def test_the_formula_is_close_for_generated_jobs_at_any_load():
    check = check_formula(SATURATED, draws=[0.6, 0.9], seeds=1)
    assert check["load"].min() < 0.15 < 0.7 < check["load"].max()
    assert check["formula_pct"].tolist() == pytest.approx(check["simulated_pct"], abs=0.2)


def test_no_load_or_no_cap_saves_nothing():
    assert GPU.saved_pct(0) == 0
    assert replace(GPU, cap=1).saved_pct(0.8) == pytest.approx(0)


def test_the_formula_refuses_a_cluster_without_gpus():
    with pytest.raises(InputError, match="needs GPUs"):
        CappedGpu.of(load_scenario("cpu-only"))


def test_an_input_that_cannot_vary_has_no_sobol_index(monkeypatch):
    monkeypatch.setitem(cap_formula.UNCERTAIN, "Job draw", (0.7, 0.7 + 1e-9))
    ranking = cap_formula.sobol_ranking(GPU, SATURATED).set_index("Input")
    assert ranking.loc["Job draw"].tolist() == pytest.approx([0, 0], abs=1e-3)
    assert ranking.index[0] == "Cluster load"


def test_saturated_is_full_and_h100_is_not():
    assert simulate("saturated", seeds="1-3", baselines="A")["gpu_utilisation"].mean() > 0.75
    assert place_on_the_map("h100", "1-5")["Load (%)"] < 10


def test_with_no_queue_only_capped_jobs_end_later():
    quiet = load_scenario("saturated", ROOMY)
    runs = BusyCluster.run(quiet, range(LEAST_SEEDS), mild_cap=1)
    assert runs.later(STANDARD, "E").low > 0
    assert runs.later(PERFORMANCE, "B").value == pytest.approx(0, abs=1e-6)
    assert runs.saved(MILD).value == pytest.approx(0)
    assert runs.for_whom("B") == "helps the two classes of job"
    verdicts = runs.duel("B", "E", label="B").set_index("Measure")["Verdict"]
    assert verdicts["B: energy (%)"] == "E is better"
    assert verdicts["B: performance jobs' time (min)"] == "B is better"
