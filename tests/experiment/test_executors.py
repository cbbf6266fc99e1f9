"""Real worker processes: local ones, and a Dask cluster on loopback."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress

import pandas as pd
import psutil
import pytest
from support import COMMAND, assert_same_bits, cluster, job, node

from joulie_repro import InputError, simulate
from joulie_repro.experiment import dask_workers, progress
from joulie_repro.experiment.executors import open_pool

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


def run_on(tasks, workers=None, scheduler=None, show_progress=False):
    with open_pool(workers, scheduler, useful_workers=1) as pool:
        return pool.run(tasks, show_progress)


def test_a_worker_that_dies_is_one_clear_error():
    with pytest.raises(InputError, match="a worker process died"):
        run_on([lambda: os._exit(9)], workers=2)


def test_long_work_reports_its_progress_to_a_log(monkeypatch, capsys):
    run_on([list] * 3, show_progress=True)
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(progress, "FIRST_LINE_S", 0.01)

    def wait_for_a_line():
        return wait_for(lambda: "1 of 2 batches done" in capsys.readouterr().err)

    assert run_on([list, wait_for_a_line], show_progress=True) == [[], True]


@contextmanager
def dask_cluster(folder, workers):
    """The address and the process of a scheduler that has this many worker processes."""
    distributed = pytest.importorskip("distributed")
    file = folder / "scheduler.json"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    started = []

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *map(str, arguments), *local]
        started.append(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", 0, "--scheduler-file", file)
        address = json.loads(wait_for(lambda: file.exists() and file.read_text()))["address"]
        for _ in range(workers):
            start("worker", address, "--nthreads", 1, "--no-nanny", "--local-directory", folder)
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(workers, timeout=PATIENCE_S)
        yield address, started[0]
    finally:
        for process in started:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def dask_address(tmp_path_factory):
    with dask_cluster(tmp_path_factory.mktemp("dask"), workers=2) as (address, _):
        yield address


@pytest.fixture(params=["local", "dask"])
def elsewhere(request):
    """The arguments that send work to other processes."""
    if request.param == "local":
        return {"workers": 2}
    return {"scheduler": request.getfixturevalue("dask_address")}


def test_any_function_runs_elsewhere_and_its_results_keep_their_order(elsewhere):
    tasks = [lambda number=number: (number, os.getpid()) for number in range(5)]
    numbers, processes = zip(*run_on(tasks, **elsewhere), strict=True)
    assert numbers == (0, 1, 2, 3, 4)
    assert os.getpid() not in processes


def test_a_function_that_cannot_be_sent_is_one_clear_error(elsewhere):
    lock = threading.Lock()
    with pytest.raises(InputError, match=r"cannot be sent .*_thread.lock.* workers=1"):
        run_on([lambda: lock.locked()] * 3, **elsewhere)


def test_a_module_that_dask_workers_lack_is_named(dask_address):
    with pytest.raises(InputError, match="a Dask worker cannot import support; start every"):
        run_on([job], scheduler=dask_address)


def test_dask_workers_with_another_version_are_refused(dask_address, monkeypatch):
    here = os.getpid()
    monkeypatch.setattr(dask_workers, "version", lambda _: "2.0" if os.getpid() == here else "1.0")
    with pytest.raises(InputError, match=r"has joulie-repro 1\.0, but this is 2\.0"):
        run_on([list], scheduler=dask_address)


def test_a_scheduler_that_stops_is_one_clear_error(tmp_path, monkeypatch):
    monkeypatch.setattr(dask_workers, "SCHEDULER_PATIENCE_S", 2)
    with dask_cluster(tmp_path, workers=1) as (address, scheduler):
        pid = scheduler.pid
        tasks = [lambda: os.kill(pid, signal.SIGKILL) or time.sleep(PATIENCE_S)]
        with pytest.raises(InputError, match="stopped before the work was done"):
            run_on(tasks, scheduler=address)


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


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_command_leaves_no_worker_and_no_file(tmp_path, stop):
    arguments = ["simulate", "busy", "--seeds", "1-20000", "--workers", "2", "--out", "runs.csv"]
    command = psutil.Popen(
        [*COMMAND, *arguments],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        start_new_session=True,
        stderr=subprocess.PIPE,
    )
    try:
        wait_for(lambda: sum(child.cpu_times().user > 0.7 for child in command.children()) == 2)
        children = command.children(recursive=True)
        # A terminal sends Ctrl-C to the workers too.
        (os.killpg if stop == signal.SIGINT else os.kill)(command.pid, stop)
        _, errors = command.communicate(timeout=PATIENCE_S)
        wait_for(lambda: not any(map(is_alive, children)))
    finally:
        with suppress(ProcessLookupError):
            os.killpg(command.pid, signal.SIGKILL)
    assert command.returncode == (-stop if stop == signal.SIGKILL else 128 + stop)
    assert b"Traceback" not in errors
    assert not list(tmp_path.iterdir())


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False
