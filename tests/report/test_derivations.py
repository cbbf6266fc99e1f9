"""Each closed form, against a simulation."""

import numpy as np
import pytest
from support import by_job, cluster, job, joules, node, replay

from joulie_repro import load_scenario, simulate
from joulie_repro.report import derivations
from joulie_repro.report.effects import paired_change

H100_SCENARIO = load_scenario("h100")
H100, CPU = H100_SCENARIO.gpus["h100-nvl"], H100_SCENARIO.cpus["epyc-9655"]
WORK_S = 100


def on_eco_node(row, cap, model="power-limit"):
    """One job on a capped node. The family's one performance node is too small for it."""
    keys = {"gpu": "h100-nvl", "gpus": 1} if row.get("gpus") else {"cpu": "epyc-9655"}
    policy = {"cpu_eco_cap": cap, "gpu_eco_cap": cap}
    scenario = cluster(node("small", cores=1, **keys), node(**keys), model=model, policy=policy)
    return replay(scenario, [row], "B")


def gpu_job(load, **columns):
    return job(0, gpus=1, gpu_s=WORK_S, gpu_util=load, **columns)


def loss_pct(details):
    return 100 * (1 - WORK_S / by_job(details, "end_s")[0])


def simulated_cpu_joules(u, f):
    details = on_eco_node(job(WORK_S, cpu_util=u, kind="cpu_preprocess"), f)
    return (joules(details) - CPU.idle_w * details.runs["wall_s"].item()) / WORK_S


def simulated_gpu_joules(g, cap, model):
    details = on_eco_node(gpu_job(g), cap, model)
    return (joules(details, "gpu_kwh") - H100.idle_w * details.runs["wall_s"].item()) / WORK_S


def test_the_three_readings_of_a_65_percent_cap():
    formula, limit, code = derivations.cap_losses_pct(H100, 0.65).values()
    assert (round(float(formula), 2), limit.round(1), code.round(1)) == (24.96, 31.9, 47.6)
    assert loss_pct(on_eco_node(gpu_job(1), 0.65, "documented")) == pytest.approx(formula)
    assert loss_pct(on_eco_node(gpu_job(1), 0.65)) == pytest.approx(limit)


def test_joulies_code_loses_a_little_less_on_the_most_compute_bound_job_that_can_run():
    code = derivations.cap_losses_pct(H100, 0.65)["Joulie's code"]
    assert 0.8 * code < loss_pct(on_eco_node(gpu_job(1, feed_intensity=1), 0.65, "as-run")) < code


def test_a_limit_costs_nothing_up_to_the_free_load():
    load = derivations.free_load(H100, 0.65)
    assert load == pytest.approx(0.68, abs=0.005)
    assert loss_pct(on_eco_node(gpu_job(load), 0.65)) == pytest.approx(0)
    assert loss_pct(on_eco_node(gpu_job(load * 1.01), 0.65)) == pytest.approx(100 / 101)


def test_the_measured_loss_is_that_of_a_simulated_job():
    simulated = loss_pct(on_eco_node(gpu_job(1), 0.65, "measured"))
    assert simulated == pytest.approx(derivations.measured_loss_pct(H100, 0.65))


def test_the_idle_floor_is_the_emptied_power_and_bounds_the_saving():
    runs = simulate("h100", model="documented", seeds=1, baselines="A,E")
    a = runs.iloc[0]
    assert derivations.gpu_idle_floor_w(H100_SCENARIO) == 21_120
    assert derivations.cpu_idle_floor_w(H100_SCENARIO, gpu_hosts=False) == 2 * 120 + 4 * 95 + 2 * 60
    floor_w, work_w = derivations.idle_floor_w(H100_SCENARIO), derivations.work_w(runs[:1])
    assert floor_w == pytest.approx(a.emptied_power_w)
    assert floor_w + work_w == pytest.approx(a.avg_power_w)
    greatest_pct = derivations.greatest_saving_pct(floor_w, work_w)
    assert greatest_pct == pytest.approx(100 * a.work_kwh / a.energy_kwh)
    assert -paired_change(runs, "E").value < greatest_pct


@pytest.mark.parametrize("load", [0.3, 1])
@pytest.mark.parametrize("model", ["documented", "power-limit", "measured"])
def test_the_energy_saved_per_unit_of_work(model, load):
    uncapped, capped = (simulated_gpu_joules(load, cap, model) for cap in (1, 0.65))
    expected = derivations.gpu_saving_per_work_pct(H100, uncapped / H100.peak_w, 0.65, model)
    assert 100 * (1 - capped / uncapped) == pytest.approx(expected, abs=1e-6)


def test_a_cpu_cap_saves_above_its_break_even_load_and_costs_below():
    u = derivations.cpu_break_even(CPU, 0.65, s=0.75)
    extra = [
        simulated_cpu_joules(x, 0.65) - simulated_cpu_joules(x, 1) for x in (u - 0.01, u + 0.01)
    ]
    assert extra[0] > 0 > extra[1]


def test_a_gpu_cap_saves_above_its_break_even_load_and_costs_below():
    g = derivations.gpu_break_even(H100, 0.65)
    extra = [
        simulated_gpu_joules(x, 0.65, "documented") - simulated_gpu_joules(x, 1, "documented")
        for x in (g - 0.01, g + 0.01)
    ]
    assert extra[0] > 0 > extra[1]


def test_a_gpu_with_a_concave_curve_never_breaks_even():
    assert np.isnan(derivations.gpu_break_even(H100_SCENARIO.gpus["mi300x"], 0.65))


@pytest.mark.parametrize(("extra_jobs", "grows"), [(0, False), (1, True)])
def test_c_grows_just_above_the_derived_number_of_jobs(extra_jobs, grows):
    policy = {"queue_base_fraction": 0.5, "queue_jobs_per_node": 3, "queue_interval_s": 10}
    scenario = cluster(node(count=4), policy=policy | {"queue_max_nodes": 4})
    count = derivations.jobs_at_which_c_grows(load_scenario(scenario)) + extra_jobs
    switches = replay(scenario, [job(WORK_S, cores=1, performance=True)] * count, "C").switches
    assert (switches["time_s"] > 0).any() == grows


def test_the_rate_limit_sets_the_length_of_the_cpu_only_run():
    shortest_s = derivations.shortest_rate_limited_s(2500, 5)
    assert shortest_s == pytest.approx(1000, abs=2)
    runs = simulate("cpu-only", seeds=1, baselines="A", settings="as_run.tail_s=0")
    assert shortest_s <= runs["wall_s"].item() < 1.03 * shortest_s
