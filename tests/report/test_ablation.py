"""The ablations, and the causes that "Where the savings come from" names in its prose."""

from functools import cache

import pytest

from joulie_repro import compare, simulate
from joulie_repro.report import ablation
from joulie_repro.report.ablation import AS_RUN, NEITHER, NO_DISCOUNT, NO_PHANTOM_LOAD, Ablation
from joulie_repro.report.effects import paired_change, seed_means

REPEATS = 8
ROUNDING = 0.1  # the expected savings and spreads have one decimal


@cache
def published_seeds(experiment):
    return Ablation(experiment, "1-3", REPEATS)


# By another implementation, with each run counted until its own last job: B's saving over
# 400 repeats, and its spread in points from one repeat to the next.
@pytest.mark.parametrize(
    ("experiment", "case", "saved_pct", "spread"),
    [
        ("h100", AS_RUN, 10.0, 1.5),
        ("h100", NEITHER, 0.2, 0.0),
        ("heterogeneous", AS_RUN, 7.3, 0.9),
        ("heterogeneous", NEITHER, -0.3, 0.5),
        ("cpu-only", AS_RUN, 6.9, 3.2),
        ("cpu-only", NO_PHANTOM_LOAD, 0.5, 0.5),
    ],
)
def test_switching_artefacts_off(experiment, case, saved_pct, spread):
    change = paired_change(published_seeds(experiment).case(case), "B", window="own")
    assert -change.value == pytest.approx(saved_pct, abs=spread + ROUNDING)


@pytest.mark.parametrize(
    ("experiment", "model", "kwh", "change_pct", "spread"),
    [
        ("h100", "documented", 183.6, 14.2, 0.7),
        ("h100", "power-limit", 183.6, 0.0, 0.0),
        ("heterogeneous", "documented", 106.3, 8.7, 3.9),
        ("heterogeneous", "power-limit", 106.3, 0.2, 0.3),
        ("cpu-only", "documented", 11.3, -1.2, 0.6),
    ],
)
def test_the_other_models(experiment, model, kwh, change_pct, spread):
    changes = compare(
        simulate(experiment, model=model, repeats=REPEATS, baselines="A,B"), window="own"
    )
    assert changes.loc[0, "energy_kwh"] == pytest.approx(kwh, rel=0.01)
    assert changes.loc[1, "energy_change_pct"] == pytest.approx(change_pct, abs=spread + ROUNDING)


@pytest.mark.parametrize("experiment", ["h100", "heterogeneous"])
def test_the_saving_outlives_the_gpu_caps(experiment):
    runs = published_seeds(experiment)
    assert runs.case(ablation.NO_GPU_CAP)["gpu_slowed_share"].max() == 0
    assert runs.saved(ablation.NO_GPU_CAP).value > 0.9 * runs.saved(AS_RUN).value


def test_a_never_gets_the_idle_discount():
    with_it, without = map(published_seeds("h100").energy_kwh, (AS_RUN, NO_DISCOUNT))
    assert with_it["A"] == pytest.approx(without["A"])
    assert with_it["B"] < 0.95 * without["B"]


def test_on_h100_the_stale_load_favours_a_partition_that_caps_nothing():
    no_caps = {"policy.cpu_eco_cap": 1, "policy.gpu_eco_cap": 1, "as_run": {"stale_load": True}}
    runs = simulate("h100", repeats=REPEATS, baselines="A,B", settings=no_caps)
    assert paired_change(runs, "B").value < -1


def test_without_gpus_the_stale_load_acts_only_by_lowering_the_phantom_power():
    runs = published_seeds("cpu-only")
    assert (runs.energy_kwh(AS_RUN) < 0.9 * runs.energy_kwh(ablation.NO_STALE_LOAD)).all()
    neither = seed_means(runs.without("phantom_load_per_pod", "stale_load")).mean()
    assert neither.tolist() == pytest.approx(runs.energy_kwh(NO_PHANTOM_LOAD).tolist())


def test_the_parts_add_up_to_the_saving_over_the_common_window():
    runs = published_seeds("cpu-only")
    split = ablation.energy_split(runs.case(AS_RUN))
    total = split.loc["Total"]
    assert split.drop("Total").sum().tolist() == pytest.approx(total.tolist())
    assert split.loc["Idle", "B saves (kWh)"] == pytest.approx(0, abs=1e-9)
    assert 100 * total["B saves (kWh)"] / total["A (kWh)"] == pytest.approx(runs.saved(AS_RUN)[0])
