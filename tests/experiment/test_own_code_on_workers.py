"""A user's policy and power model give the same bits wherever they run."""

import subprocess
import sys

import pytest

SCRIPT = """
import sys
import numpy as np
from joulie_repro import Caps, PowerModel, simulate

CAP = 0.6

def by_hour(state):
    return Caps(gpu=np.where(state.now_s % 7200 < 3600, CAP, 1)[:, None])

def gpu_speed(load, cap_w, gpu):
    return np.sqrt(cap_w / gpu.peak_w)

def run(baselines, **where):
    runs = simulate(
        "busy", model=PowerModel("root", gpu_speed=gpu_speed), policies={"hourly": by_hour},
        baselines=baselines, seeds="1-4", settings="workload.jobs=60", **where,
    )
    return runs.sort_values(["baseline", "seed"], ignore_index=True)

alone = run("A,C,D,hourly", workers=1)
assert alone.groupby("baseline")["energy_kwh"].mean().is_unique
assert run("hourly,D,C,A", workers=2).equals(alone)
assert run("D,hourly,A,C", scheduler=sys.argv[1]).equals(alone)
print("same bits")
"""


def test_one_worker_two_and_dask_agree_in_any_order_of_baselines():
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 1, "threads_per_worker": 2, "host": "127.0.0.1"}
    with distributed.LocalCluster(
        **options, processes=False, protocol="tcp://", dashboard_address=None
    ) as dask:
        command = [sys.executable, "-c", SCRIPT, dask.scheduler_address]
        assert subprocess.check_output(command, text=True) == "same bits\n"
