"""Fitting watts to a meter, and taking a job's draw from its recorded energy."""

import tomllib

import numpy as np
import pandas as pd
import pytest
from support import cluster, gpu_node, job, joules, node, replay

from joulie_repro import (
    InputError,
    calibrate,
    fit_meter,
    load_scenario,
    simulate_in_detail,
    what_if,
)
from joulie_repro.advice.meter import joules_until, read_meter
from joulie_repro.measurements import MEASURED

HOUR_S = 3600


def metered(scenario, jobs, hours, step_s=HOUR_S):
    power = simulate_in_detail(scenario, jobs=jobs, baselines="A", seeds=1).power
    edges_s = np.arange(0, hours * HOUR_S + 1, step_s)
    watts = np.diff(joules_until(power, edges_s)) / step_s
    return pd.DataFrame({"time_s": edges_s[:-1], "power_w": watts})


def some_jobs(gpus=(0,)):
    random = np.random.default_rng(1)
    sizes = {
        "cores": 10,
        "gpus": random.choice(gpus, 60),
        "cpu_s": random.uniform(1, 4, 60) * HOUR_S,
    }
    return pd.DataFrame({"submit_s": np.sort(random.uniform(0, 48, 60)) * HOUR_S} | sizes)


def test_three_days_of_surf_predict_the_other_four():
    jobs, meter = MEASURED / "surf-week-jobs.csv.gz", pd.read_csv(MEASURED / "surf-week-power.csv")
    wrong = {"linear": {"idle_w": 10, "peak_w": 900}}
    fitted = calibrate(cluster(node(count=277, cores=16), cpus=wrong), jobs, meter[:72])
    predicted_w, real_w = metered(fitted, jobs, 168)["power_w"][72:], meter["power_w"][72:]
    assert (predicted_w / real_w - 1).abs().mean() < 0.05
    assert (meter["power_w"][:72].mean() / real_w - 1).abs().mean() > 0.13


@pytest.mark.parametrize("start", [(30, 900), (0, 0)])
def test_known_watts_are_found_again(start):
    truth = cluster(gpu_node(count=6), model="measured", assume={"gpu_util": 0.4})
    jobs = some_jobs(gpus=(0, 2))
    wrong = {"cpus.linear.idle_w": start[0], "cpus.linear.peak_w": start[1], "assume.gpu_util": 0.8}
    fit = fit_meter(truth, jobs, metered(truth, jobs, 48, step_s=600), settings=wrong)
    assert list(fit.settings.values()) == pytest.approx([100, 300, 0.4], rel=0.02)
    assert fit.error_pct < 1 < fit.constant_error_pct
    assert load_scenario(truth | tomllib.loads(fit.toml())) == fit.scenario


def test_a_card_that_draws_more_than_its_peak_gets_a_higher_one():
    truth = cluster(gpu_node(count=6), model="measured")
    jobs = some_jobs(gpus=(0, 2)).assign(gpu_util=0.9)
    wrong = load_scenario(truth, "gpus.square.peak_w=250")
    fitted = calibrate(wrong, jobs, metered(truth, jobs, 48))
    assert fitted.gpus["square"].peak_w == pytest.approx(450, rel=0.01)


def test_the_error_is_of_hours_that_were_not_fitted():
    scenario, jobs = cluster(node(count=6)), some_jobs()
    meter = metered(scenario, jobs, 48)
    meter.loc[24:, "power_w"] *= 2
    assert fit_meter(scenario, jobs, meter).error_pct == pytest.approx(50, abs=0.1)


def test_jobs_are_metered_when_they_really_started():
    scenario, jobs = cluster(node(count=6)), some_jobs()
    log = jobs.assign(submit_s=0, recorded_wait_s=jobs["submit_s"])
    meter = metered(scenario, jobs, 60)
    result = what_if(scenario, log, meter=meter, settings="cpus.linear.idle_w=7", seeds="1-3")
    assert result.scenario.cpus["linear"].idle_w == pytest.approx(100, rel=0.01)
    assert "readings lie outside the log" in result.checks[-1].text


def test_a_reading_does_not_cover_a_gap(tmp_path):
    path = tmp_path / "meter.csv"
    path.write_bytes(
        "\ufeffRack 1\r\nPower W;Time S\r\n2,5;60\r\n1;0\r\n\r\n3;120\r\n4;900".encode()
    )
    assert read_meter(path).to_numpy().tolist() == [
        [0, 1, 60],
        [60, 2.5, 120],
        [120, 3, 180],
        [900, 4, 960],
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: m.rename(columns={"power_w": "kw"}), "no columns are named power_w"),
        (lambda m: m.assign(time_s=m["time_s"] + 1.7e9), "seconds from the log's start"),
        (lambda m: m.assign(time_s=pd.to_datetime(m["time_s"], unit="s")), "plain number"),
        (lambda m: m.assign(power_w=-m["power_w"]), "row 1: power_w is"),
        (lambda m: m.assign(power_w=m["power_w"] / 1000), "too little for this cluster"),
        (lambda m: pd.concat([m, m]), "one reading for each time"),
        (lambda m: m[:1], "a fit needs 4"),
    ],
)
def test_bad_readings_are_refused(change, message):
    scenario, jobs = cluster(node(count=6)), some_jobs()
    with pytest.raises(InputError, match=message):
        calibrate(scenario, jobs, change(metered(scenario, jobs, 48)))


def recorded(watts, **columns):
    """A job of 100 s whose nodes drew these watts in all."""
    return {"submit_s": 0, "cores": 10, "cpu_s": 100, "energy_j": 100 * watts} | columns


@pytest.mark.parametrize("model", ["measured", "power-limit"])
@pytest.mark.parametrize(
    ("group", "jobs", "watts"),
    [
        (node(), [recorded(180)], 180),
        (node(count=2), [recorded(500, cores=20)], 500),
        (gpu_node(), [recorded(700, cores=5, gpus=2)], 700),
        (node(), [recorded(900)], 300),  # no load gives more than the peak
        (node(), [recorded(180, cpu_util=1)], 300),  # the table's own load stands
        (node(), [recorded(0)], 270),  # not metered
        (node(), [recorded(270, cores=5)] * 2, 270),  # each reports the whole node
        (node(), [recorded(120, cores=5)], 120),  # the assumed load would draw more than that
    ],
)
def test_a_recorded_energy_sets_the_jobs_draw(model, group, jobs, watts):
    details = replay(cluster(group, model=model), jobs)
    assert joules(details) == pytest.approx(100 * watts)


def test_a_record_is_read_against_the_nodes_of_the_jobs_partition():
    scenario = cluster(node("a", partitions=["a"], count=2), node("b", cpu="hot", partitions=["b"]))
    scenario["cpus"]["hot"] = {"idle_w": 400, "peak_w": 900}
    details = replay(scenario, [recorded(650, partition="b")])
    assert joules(details) == pytest.approx(100 * (650 + 200))


def test_a_sweep_of_watts_reads_the_record_against_each():
    details = replay(
        cluster(), [job(cpu_util=None, energy_j=20_000)], sweep={"cpus.linear.peak_w": [300, 500]}
    )
    assert (details.runs["energy_kwh"] * 3.6e6).tolist() == pytest.approx([20_000] * 2)
