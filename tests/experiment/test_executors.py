"""Real worker processes: local ones, and a Dask cluster on loopback."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pandas as pd
import psutil
import pytest
from support import COMMAND, assert_same_bits, cluster, job, node

from joulie_repro import InputError, simulate

SWEEP = {
    "seeds": "1-5",
    "baselines": "A,B,C,D",
    "settings": {"workload.jobs": 80},
    "sweep": {"policy.gpu_eco_cap": [0.5, 0.8]},
}
PATIENCE_S = 60


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def test_two_workers_give_the_bits_of_one():
    assert_same_bits(simulate("busy", workers=2, **SWEEP), simulate("busy", workers=1, **SWEEP))


def test_a_workers_refusal_reaches_the_caller():
    with pytest.raises(InputError, match="fits nowhere"):
        simulate(cluster(), jobs=pd.DataFrame([job(cores=11)]), workers=2)


@pytest.fixture(scope="module")
def dask_address(tmp_path_factory):
    """The address of a scheduler that has two worker processes."""
    distributed = pytest.importorskip("distributed")
    folder = tmp_path_factory.mktemp("dask")
    file = folder / "scheduler.json"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    started = []

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *map(str, arguments), *local]
        started.append(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", 0, "--scheduler-file", file)
        address = json.loads(wait_for(lambda: file.exists() and file.read_text()))["address"]
        for _ in range(2):
            start("worker", address, "--nthreads", 1, "--no-nanny", "--local-directory", folder)
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=PATIENCE_S)
        yield address
    finally:
        for process in started:
            process.kill()
            process.wait()


def test_a_dask_cluster_gives_the_bits_of_one_worker(dask_address):
    on_dask = simulate("busy", scheduler=dask_address, **SWEEP)
    assert_same_bits(on_dask, simulate("busy", workers=1, **SWEEP))


def test_workers_and_a_scheduler_together_are_refused(dask_address):
    with pytest.raises(InputError, match="not both"):
        simulate("h100", workers=2, scheduler=dask_address)


def test_a_sweep_survives_the_death_of_a_dask_worker(dask_address, tmp_path):
    table, caller, killed = pd.DataFrame([job(performance=None)] * 9), os.getpid(), tmp_path / "x"

    def jobs_or_death(seed):
        """The first worker to reach the last seed is killed in the middle of its batch."""
        if seed == 6 and os.getpid() != caller:
            with suppress(FileExistsError):
                killed.touch(exist_ok=False)
                os.kill(os.getpid(), signal.SIGKILL)
        return table

    scenario = cluster(node(count=3))
    options = {"seeds": "1-6", "sweep": {"policy.cpu_eco_cap": [0.5, 0.8]}}
    runs = simulate(scenario, jobs=jobs_or_death, scheduler=dask_address, **options)
    assert killed.exists()
    assert_same_bits(runs, simulate(scenario, jobs=table, workers=1, **options))


def test_ctrl_c_leaves_no_worker_and_no_output(tmp_path):
    arguments = ["simulate", "busy", "--seeds", "1-20000", "--workers", "2", "--out", "runs.csv"]
    command = psutil.Popen(
        [*COMMAND, *arguments], cwd=tmp_path, start_new_session=True, stderr=subprocess.PIPE
    )
    try:
        wait_for(lambda: sum(child.cpu_times().user > 1 for child in command.children()) == 2)
        children = command.children(recursive=True)
        os.killpg(command.pid, signal.SIGINT)  # as a terminal does
        _, errors = command.communicate(timeout=PATIENCE_S)
        wait_for(lambda: not any(map(is_alive, children)))
    finally:
        with suppress(ProcessLookupError):
            os.killpg(command.pid, signal.SIGKILL)
    assert command.returncode == 130
    assert b"Traceback" not in errors
    assert not list(tmp_path.iterdir())


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False
