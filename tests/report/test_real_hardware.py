"""The tables of the chapter on real hardware, and what its prose says of them."""

import pytest

from joulie_repro import InputError, fitting
from joulie_repro.measurements import gpu_caps
from joulie_repro.report import real_cpus, real_hardware
from joulie_repro.report.real_hardware import ENERGY_SAVED, MEASURED, SPEED_LOST


def test_a_measured_cap_gives_the_median_of_its_runs():
    runs = gpu_caps().query("gpu == 'V100' and cap_w == 150 and uncapped_w >= 150")
    row = real_hardware.measured_at(0.6).set_index("GPU").loc["V100"]
    assert row[SPEED_LOST] == pytest.approx(100 * (1 - runs["speed"].median()))
    assert row[ENERGY_SAVED] == pytest.approx(100 * (1 - fitting.energy_of(runs).median()))


def test_no_card_is_extrapolated():
    assert real_hardware.measured_at(0.35)["GPU"].tolist() == ["A40", "H100-SXM"]
    with pytest.raises(InputError, match="give a share"):
        real_hardware.measured_at(65)


def test_a_cards_own_results_do_not_move_its_predictions(monkeypatch):
    runs = gpu_caps()
    runs.loc[runs["gpu"] == "A40", "speed"] /= 2
    before = real_hardware.left_out(MEASURED)
    monkeypatch.setattr(real_hardware, "gpu_caps", lambda: runs)
    after = real_hardware.left_out.__wrapped__(MEASURED)
    moved = 100 * (after["speed"] - before["speed"]) + after["speed_miss"] - before["speed_miss"]
    by_card = moved.abs().groupby(after["gpu"]).max()
    assert by_card.pop("A40") < 1e-9
    assert (by_card > 1).all()


@pytest.mark.parametrize("quantity", ["energy", "speed"])
def test_measured_misses_least(quantity):
    misses = real_hardware.miss_table(quantity).set_index("Model")
    assert misses["All cards"].idxmin() == MEASURED
    assert misses["All cards"][MEASURED] == pytest.approx(
        real_hardware.error_on_unseen_cards()[quantity][fitting.USUAL]
    )


def test_the_misses_that_the_prose_names():
    runs = real_hardware.left_out(MEASURED)
    worst = runs[runs["range"] == fitting.USUAL].nsmallest(10, "energy_miss")
    assert set(zip(worst["gpu"], worst["cap_w"], strict=True)) == {("A40", 150)}
    a40 = real_hardware.deep_caps().set_index("GPU").loc["A40"]
    assert a40[ENERGY_SAVED] < -30 < 0 < a40["Predicted saving (%)"]
    for model in real_hardware.MODELS[1:]:
        runs = real_hardware.left_out(model)
        usual = runs[runs["range"] == fitting.USUAL]
        assert usual["speed_miss"].mean() < 0 < usual["energy_miss"].mean()


def test_the_cpu_evidence():
    assert (real_cpus.archer2()[ENERGY_SAVED] > 0).all()
    lulesh = real_cpus.lulesh()
    assert (lulesh["Predicted saving (%)"] - lulesh[ENERGY_SAVED]).abs().max() < 6
    assert (lulesh["Predicted loss (%)"] > lulesh[SPEED_LOST]).all()
    printed = real_cpus.archer2_models().set_index("Source").loc["printed formula, idle 230 W"]
    assert printed[SPEED_LOST] == pytest.approx(100 * 0.9 * 0.26)
