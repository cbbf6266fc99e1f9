"""A setting that is clamped or has no effect says so."""

import warnings

import pandas as pd
import pytest
from support import job, write_scenario

from joulie_repro import simulate

FEW = {"workload.jobs": 5}


@pytest.mark.parametrize(
    ("scenario", "settings", "message"),
    [
        ("h100", {"policy.gpu_eco_cap": 0.3}, "asks h100-nvl for 120 W, so it runs at .* 200 W"),
        ("cpu-only", {"policy.cpu_eco_cap": 0.2}, "is raised to 0.375"),
        ("busy", {"policy.static_fraction": 0}, "is raised to 2 of 12 nodes"),
        ("cpu-only", {"policy.gpu_eco_cap": 0.7}, "no effect on a cluster without GPUs"),
        ("busy", {"sleep.asleep_w": 5}, "no effect without baseline D"),
        ("busy", {"as_run.stale_load": True}, "no effect unless the model is as-run"),
        ("busy", {"gpus.l40s.idle_w": 5}, "no effect since no node has l40s"),
        ("busy", {"gpus.h100-nvl.gamma": 2}, "no effect under measured"),
        ("busy", {"backfill_depth": 5}, "no effect unless queue"),
        ("busy", {"assume.gpu_util": 0.5}, "no effect without a job file"),
    ],
)
def test_a_setting_that_does_not_apply_says_so(scenario, settings, message):
    with pytest.warns(UserWarning, match=message):
        simulate(scenario, seeds=1, settings=FEW | settings)


def test_a_sweep_of_an_assumption_that_no_job_needs_says_so():
    jobs = pd.DataFrame([job(gpus=1, gpu_s=10, gpu_util=0.4)])
    with pytest.warns(UserWarning, match="assume.gpu_util has no effect when no job lacks"):
        simulate("busy", jobs=jobs, seeds=1, sweep={"assume.gpu_util": [0.5, 0.9]})


def test_a_clamp_in_a_users_own_file_says_so(tmp_path):
    path = write_scenario(tmp_path / "mine.toml", "policy.static_fraction = 0.1")
    with pytest.warns(UserWarning, match="static_fraction = 0.1 is raised to 1 of 3 nodes"):
        simulate(path, seeds=1)


def test_settings_that_apply_pass_in_silence():
    settings = FEW | {"policy.gpu_eco_cap": 0.7, "sleep.asleep_w": 5, "gpus.h100-nvl.idle_w": 70}
    with warnings.catch_warnings(record=True) as caught:
        simulate("busy", seeds=1, baselines="A,E+D", settings=settings)
    assert caught == []
