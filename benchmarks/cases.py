"""What the benchmark times, and the files that it needs."""

import shutil
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from joulie_repro import Caps, PowerModel, job_table, load_scenario
from joulie_repro.studies.budget import parallel_workload

# Joulie v0.1.1's Go simulator, standalone with 1 s ticks, as a whole process.
GO_H100_S, GO_LARGE_S = 0.049, 39.0
KTH_JOBS, KTH_NODES = 28_481, 100
LARGE = {
    f"nodes.{group.name}.count": 120 * group.count for group in load_scenario("h100").nodes
} | {
    "workload.jobs": 100_000,
    "workload.mean_interarrival_s": 0.0005,
    "policy.queue_max_nodes": 2400,
}
BY_DAY = {
    "by-day": lambda state: Caps(gpu=np.where(state.now_s % 86_400 > 28_800, 0.6, 1)[:, None])
}
ROOT_SPEED = PowerModel(gpu_speed=lambda load, cap_w, gpu: np.sqrt(cap_w / gpu.peak_w))


class Target(NamedTuple):
    name: str
    work: str
    limit_s: float | None = None
    runs: int = 1
    go_s: float | None = None


class Feature(NamedTuple):
    name: str
    size: int
    works: dict[str, str]  # by interface, with {n} for the size


def _one_core(arguments: str) -> str:
    return f"jr.simulate({arguments}, workers=1)"


TARGETS = [
    *(
        Target(
            f"`h100`, 1,000 seeds × 3 baselines, `{model}`, a run",
            _one_core(f"'h100', seeds='1-1000', model='{model}'"),
            GO_H100_S / 100,
            3000,
            GO_H100_S,
        )
        for model in ("as-run", "measured", "power-limit")
    ),
    Target(
        "The same as a command, as run, a run",
        "joulie-repro simulate h100 --seeds 1-1000 --workers 1",
        0.002,
        3000,
        GO_H100_S,
    ),
    Target(
        "`cpu-only` as run, 100 seeds × 3 baselines, a run",
        _one_core("'cpu-only', seeds='1-100'"),
        0.005,
        300,
    ),
    Target("`h100`, one run", _one_core("'h100', seeds=1, baselines='C'"), 0.04, 1, GO_H100_S),
    Target(
        "Large, as run",
        _one_core("'h100', seeds=1, baselines='C', settings=LARGE"),
        3.5,
        1,
        GO_LARGE_S,
    ),
    Target(
        "Large, `measured`",
        _one_core("'h100', seeds=1, baselines='C', settings=LARGE, model='measured'"),
        10,
    ),
    *(
        Target(
            f"The long log, baseline {baseline}",
            _one_core(f"'sp2.toml', jobs='long.log', seeds=1, baselines='{baseline}'"),
            6,
        )
        for baseline in "ABCD"
    ),
    Target(
        "Its first 1,500 jobs, 100 seeds × 3 baselines, a run",
        _one_core("'sp2.toml', jobs=jr.read_jobs('long.log').table.head(1500), seeds='1-100'"),
        runs=300,
    ),
    Target(
        "The long log under EASY, budget 0.7",
        f"jr.budget('long.log', processors={KTH_NODES}, policies='easy')",
        2,
    ),
    Target(
        "Its first 5,000 jobs, linear program",
        f"jr.budget('long.log', processors={KTH_NODES}, policies='maxjobperf', first=5000)",
        30,
    ),
    Target(
        "`h100`, 15,000 runs, one worker", "joulie-repro simulate h100 --seeds 1-5000 --workers 1"
    ),
    Target(
        "`h100`, 15,000 runs, two workers", "joulie-repro simulate h100 --seeds 1-5000 --workers 2"
    ),
    Target("`joulie-repro --help`", "joulie-repro --help", 0.4),
    Target("`joulie-repro simulate h100`, 100 seeds", "joulie-repro simulate h100", 1.5),
    Target("`joulie-repro verify`", "joulie-repro verify"),
    Target("`joulie-repro build`", "joulie-repro build --out book", 120),
    Target("`joulie-repro build` again, unchanged", "joulie-repro build --out book"),
]

_NEW_FOLDER = '--out "$(mktemp -d -p .)"'  # so that no earlier result is reused
_PAGE = f"joulie-repro build {_NEW_FOLDER} --only"
FEATURES = [
    Feature(
        "`heterogeneous`, n seeds × 4 repeats",
        30,
        {
            "Python": "jr.simulate('heterogeneous', seeds='1-{n}', repeats=4)",
            "command": "joulie-repro simulate heterogeneous --seeds 1-{n} --repeats 4",
            "notebook": f"{_PAGE} heterogeneous --seeds 1-{{n}} --repeats 4",
        },
    ),
    Feature(
        "A sweep of n caps on `busy`",
        10,
        {
            "Python": "jr.simulate('busy', sweep=cap_sweep({n}))",
        },
    ),
    Feature(
        "Baselines A and D, n seeds",
        30,
        {
            "Python": "jr.simulate('h100', model='measured', baselines='A,D', seeds='1-{n}')",
            "command": "joulie-repro simulate h100 --model measured --baselines A,D --seeds 1-{n}",
            "notebook": f"{_PAGE} sleep -p sleep_seeds 1-{{n}}",
        },
    ),
    Feature(
        "A user's policy and power model on `busy`, n seeds",
        30,
        {
            "Python": "jr.simulate('busy', seeds='1-{n}', policies=BY_DAY, model=ROOT_SPEED)",
            "notebook": f"{_PAGE} own-policy -p own_policy_seeds 1-{{n}}",
        },
    ),
    *(
        Feature(
            f"A job array of n tasks, `{queue}` queue",
            3000,
            {
                "Python": "jr.simulate('sp2.toml', jobs=job_array({n}), seeds=1, baselines='A', "
                f"settings='queue={queue}')"
            },
        )
        for queue in ("backfill", "skip")
    ),
    Feature(
        "A job array of n tasks under three budget policies",
        3000,
        {"Python": f"jr.budget(job_array({{n}}), processors={KTH_NODES})"},
    ),
    Feature(
        "Generating n jobs",
        50_000,
        {
            "Python": "jr.job_table('busy', settings='workload.jobs={n}')",
            "command": "joulie-repro workload busy --set workload.jobs={n} --out jobs.csv",
        },
    ),
    Feature(
        "Replaying a log of n wide jobs",
        5000,
        {
            "command": "joulie-repro simulate sp2.toml --jobs wide-{n}.csv --seeds 1 --baselines A",
        },
    ),
    Feature(
        "Reading and billing a `sacct` log of n jobs",
        20_000,
        {
            "Python": "jr.bill('sacct-{n}.txt', weights='CPU=1,Mem=0.25G')",
            "command": "joulie-repro bill sacct-{n}.txt --weights CPU=1,Mem=0.25G --out bill.csv",
            "notebook": f"{_PAGE} accounting -p billing_log sacct-{{n}}.txt",
        },
    ),
    Feature(
        "What-if on a `sacct` log of n jobs",
        300,
        {
            "Python": "jr.what_if('busy', 'sacct-{n}.txt')",
            "command and notebook": "joulie-repro what-if busy --jobs sacct-{n}.txt " + _NEW_FOLDER,
        },
    ),
    Feature(
        "Calibrating to a meter on n jobs",
        2000,
        {
            "Python": "jr.calibrate('busy', 'sacct-{n}.txt', 'meter-{n}.csv')",
            "command": "joulie-repro calibrate busy --jobs sacct-{n}.txt --meter meter-{n}.csv",
        },
    ),
    Feature(
        "Three budget policies on n jobs",
        300,
        {
            "Python": f"jr.budget('wide-{KTH_JOBS}.csv', processors={KTH_NODES}, first={{n}})",
            "command": f"joulie-repro budget wide-{KTH_JOBS}.csv --first {{n}} "
            f"--processors {KTH_NODES}",
            "notebook": f"{_PAGE} power-budget --seeds 1 -p first_jobs {{n}}",
        },
    ),
    Feature(
        "Co-scheduling n jobs",
        200,
        {"notebook": f"{_PAGE} co-scheduling --seeds 1-3 -p centre_settings jobs={{n}}"},
    ),
]


def job_array(tasks: int) -> pd.DataFrame:
    run_s = np.random.default_rng(7).uniform(100, 1000, tasks)
    return pd.DataFrame({"submit_s": 0, "cores": 1, "cpu_s": run_s})


def cap_sweep(count: int) -> dict[str, list[float]]:
    return {"policy.gpu_eco_cap": [0.5 + step / (2 * count) for step in range(count)]}


def write_inputs(folder: Path, kth: Path | None) -> None:
    node = f'{{name = "sp2", count = {KTH_NODES}, cpu = "epyc-9655", cores = 1}}'
    (folder / "sp2.toml").write_text(f"nodes = [{node}]\n")
    for jobs in (5000, KTH_JOBS, 50_000):
        table = parallel_workload(7, jobs, KTH_NODES, load=0.6)
        table.to_csv(folder / f"wide-{jobs}.csv", index=False)
    shutil.copy(kth or folder / f"wide-{KTH_JOBS}.csv", folder / "long.log")
    for jobs in (300, 2000, 3000, 20_000, 200_000):
        log = _sacct(jobs)
        log.to_csv(folder / f"sacct-{jobs}.txt", sep="|", index=False)
        time_s = np.arange(0, np.ptp(log["Submit"]), 3600)
        meter = pd.DataFrame({"time_s": time_s, "power_w": 12_000 + 1000 * np.sin(time_s / 1e4)})
        meter.to_csv(folder / f"meter-{jobs}.csv", index=False)


def _sacct(count: int) -> pd.DataFrame:
    """The jobs of `busy`, arriving more slowly, as Slurm would have logged them."""
    settings = {"workload.jobs": 2 * count, "workload.mean_interarrival_s": 40}
    jobs = job_table("busy", seed=7, settings=settings).head(count)
    held = zip(jobs["cores"].round().astype(int), jobs["memory_gib"], jobs["gpus"], strict=True)
    columns = {
        "JobID": jobs["job"],
        "Submit": 1_800_000_000 + jobs["submit_s"].astype(int),
        "ElapsedRaw": 1 + jobs[["cpu_s", "gpu_s"]].max(axis=1).astype(int),
        "AllocTRES": [
            f"cpu={cores},mem={gib:.0f}G,gres/gpu={gpus},node=1" for cores, gib, gpus in held
        ],
    }
    return pd.DataFrame(columns)
