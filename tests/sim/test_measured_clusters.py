"""The model `measured` against real hardware, through `simulate`, with A against E."""

import pandas as pd
import pytest
from support import cluster, job, node

from joulie_repro import fitting, simulate
from joulie_repro.kinds import KINDS
from joulie_repro.measurements import gpu_caps
from joulie_repro.report import real_hardware

CAP, LOAD = "policy.gpu_eco_cap", "assume.gpu_util"
RUNS = gpu_caps()


def capped_over_uncapped(scenario, one_job, sweep):
    """One job's speed and energy under E, as shares of those under A, for each setting."""
    runs = simulate(scenario, jobs=pd.DataFrame([one_job]), baselines="A,E", seeds=1, sweep=sweep)
    a, e = (runs[runs["baseline"] == name].set_index(list(sweep)) for name in "AE")
    return pd.DataFrame(
        {"speed": a["wall_s"] / e["wall_s"], "energy": e["energy_kwh"] / a["energy_kwh"]}
    )


def simulated(runs, **constants):
    """Each run's speed and energy on one card whose idle watts are a guess, in a free node."""
    peak_w = float(runs["peak_w"].iloc[0])
    card = {"idle_w": 0.12 * peak_w, "peak_w": peak_w, "min_cap_w": 0.2 * peak_w} | constants
    hardware = {"cpus": {"linear": {"idle_w": 0, "peak_w": 0}}, "gpus": {"card": card}}
    scenario = cluster(node(gpu="card", gpus=1), model="measured", **hardware)
    load = (runs["uncapped_w"] - card["idle_w"]) / (peak_w - card["idle_w"])
    settings = pd.DataFrame({LOAD: load, CAP: runs["cap_w"] / peak_w})
    sweep = {key: settings[key].unique().tolist() for key in settings}
    one_job = {"submit_s": 0, "cores": 1, "cpu_s": 1, "gpus": 1, "gpu_s": 10_000}
    found = capped_over_uncapped(scenario, one_job, sweep).loc[pd.MultiIndex.from_frame(settings)]
    return found["speed"].to_numpy(), found["energy"].to_numpy()


def test_each_card_left_out_of_the_fit_is_predicted():
    parts = []
    for gpu, own in RUNS[fitting.range_of(RUNS) == fitting.USUAL].groupby("gpu"):
        constants = fitting.fit_gpu_constants(RUNS[RUNS["gpu"] != gpu])
        parts.append(fitting.misses(own, *simulated(own, **constants)))
    misses = pd.concat(parts)

    by_card, overall = (fitting.mean_misses(misses, by) for by in ("gpu", "range"))
    assert len(by_card) == 5
    assert by_card["energy"].max() < 5
    assert by_card["speed"].max() < 4
    assert overall["energy"].item() < 4
    assert overall["speed"].item() < 3.5

    # The chapter calls the laws directly, and must get the same.
    in_chapter = real_hardware.left_out(real_hardware.MEASURED).loc[misses.index]
    for column in ("energy_miss", "speed_miss"):
        assert misses[column].to_numpy() == pytest.approx(in_chapter[column], abs=0.01)


def test_the_deepest_caps_collapse_the_speed_and_promise_no_saving():
    deepest = RUNS[(fitting.range_of(RUNS) == fitting.DEEP) & (RUNS.eval("cap_w / peak_w") < 0.35)]
    assert (fitting.energy_of(deepest) > 1).mean() > 0.5
    for _, own in deepest.groupby("gpu"):
        speed, energy = simulated(own)
        assert (speed < 0.5).all()
        assert (energy > 1).all()


@pytest.mark.parametrize("idle_w", [100, 230])
@pytest.mark.parametrize("cpu_util", [1, 0.85])
@pytest.mark.parametrize("kind", [None, *KINDS[:2]])
def test_a_node_like_archer2s(idle_w, cpu_util, kind):
    scenario = cluster(model="measured", cpus={"linear": {"idle_w": idle_w, "peak_w": 515}})
    one_job = job(cpu_util=cpu_util, kind=kind)
    found = capped_over_uncapped(scenario, one_job, {"policy.cpu_eco_cap": [0.74, 1.0]})
    assert 1 - found["speed"][0.74] == pytest.approx(0.16, abs=0.05)
    assert 1 - found["energy"][0.74] == pytest.approx(0.09, abs=0.05)
    assert found.loc[1.0].tolist() == [1, 1]
