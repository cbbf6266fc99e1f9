import pytest

from joulie_repro.report.sleeping import ASLEEP_W, GPU_NODES, sleep_on_h100

FEW_JOBS = "workload.jobs=100"


def test_sleeping_saves_less_as_the_cluster_fills():
    table = sleep_on_h100(GPU_NODES, [33, 2], "1-3", FEW_JOBS)
    roomy, full = table.loc["D"].itertuples()
    assert roomy.gpu_utilisation < full.gpu_utilisation
    assert roomy.saved.value > full.saved.value > 0


def test_the_saving_falls_in_a_line_with_the_watts_asleep_and_that_of_caps_stays():
    saved = sleep_on_h100(ASLEEP_W, [0, 30, 60], "1-3", FEW_JOBS)["saved"].map(lambda s: s.value)
    most, middle, least = saved["D"]
    assert most - middle == pytest.approx(middle - least)
    assert most > least
    assert saved["E"].nunique() == 1
