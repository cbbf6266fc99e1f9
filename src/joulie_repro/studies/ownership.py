"""Two groups that bought equal performance, in old and in new nodes: what does each receive?"""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from joulie_repro.errors import InputError
from joulie_repro.experiment.api import simulate_in_detail
from joulie_repro.kinds import CPU_SENSITIVITY, KINDS
from joulie_repro.report.statistics import mean_estimate
from joulie_repro.scenario import Scenario
from joulie_repro.settings import Seeds, load_scenario
from joulie_repro.sim.laws import cpu_speed

OWNERS = ("old", "new")
# The examples of Slurm's documentation.
EXAMPLE_JOBS = pd.DataFrame(
    [(1, 60, 0), (16, 1, 0), (16, 60, 0), (1, 8, 1)], columns=["cores", "memory_gib", "gpus"]
).assign(submit_s=0, cpu_s=3600)
_OLD_NODES, _OLD_CORES = 8, 32
_JOB_CORES, _JOBS_EACH = 4, 400
_MOST_PPU = 16
_RUN_S = 1800, 5400


def shared_cluster(new_ppu: float) -> Scenario:
    """Each owner's node group has the owner's name, and as nearly as cores allow the same PPUs."""
    if not 1 <= new_ppu <= _MOST_PPU:
        raise InputError(
            f"a new core is worth {new_ppu:g} old ones; give times that make it 1 to 16"
        )
    new_cores = _JOB_CORES * math.ceil(_OLD_NODES * _OLD_CORES / new_ppu / _JOB_CORES)
    node = {"cpu": "epyc-9534"}
    old = {"name": "old", "count": _OLD_NODES, "cores": _OLD_CORES, "memory_gib": 128}
    new = {"name": "new", "cores": new_cores, "memory_gib": 4 * new_cores, "speed": new_ppu}
    return load_scenario({"name": "two owners", "queue": "skip", "nodes": [node | old, node | new]})


def work_received(cluster: Scenario, seeds: Seeds) -> pd.DataFrame:
    """The work rate of each owner while both have a backlog, under a limit of what each bought.

    Work is counted in old cores: a job's cores times the speed of the node that it runs on.
    """
    rows = []
    speed = {group.name: group.speed for group in cluster.nodes}
    for unit in ("cores", "ppu"):
        bought = {
            group.name: group.count * group.cores * (group.core_ppu if unit == "ppu" else 1)
            for group in cluster.nodes
        }
        limits = {"accounts": {"unit": unit, "limits": bought}}
        held = simulate_in_detail(
            cluster, jobs=_backlog, seeds=seeds, baselines="A", settings=limits
        ).allocations
        held["owner"] = np.take(OWNERS, (held["job"] - 1) % len(OWNERS))
        backlog_ends_s = held.groupby(["seed", "owner"])["start_s"].max().groupby("seed").min()
        window_s = held["seed"].map(backlog_ends_s)
        in_window_s = (held["end_s"].clip(upper=window_s) - held["start_s"]).clip(lower=0)
        held["rate"] = held["cores"] * held["group"].map(speed) * in_window_s / window_s
        rates = held.pivot_table(index="seed", columns="owner", values="rate", aggfunc="sum")
        rows += [(unit, owner, bought[owner], *mean_estimate(rates[owner])) for owner in OWNERS]
    return pd.DataFrame(rows, columns=["unit", "owner", "limit", "work", "low", "high"])


def price_of_work(cluster: Scenario) -> pd.DataFrame:
    """The billing-hours for one old core-hour of work on each node type, under two CPU weights."""
    return pd.DataFrame(
        {
            "Nodes": group.name,
            "Hours taken": 1 / group.speed,
            "Billed at CPU=1": 1 / group.speed,
            "Billed at CPU=PPU": group.core_ppu / group.speed,
        }
        for group in cluster.nodes
    )


def eco_weights(caps: Sequence[float]) -> pd.DataFrame:
    """The CPU weight at which a job pays as much on an eco node as elsewhere: its speed there."""
    weights = {f"Cap {cap:.0%}": cpu_speed(cap, CPU_SENSITIVITY) for cap in caps}
    return pd.DataFrame({"Kind": KINDS} | weights)


def _backlog(seed: int) -> pd.DataFrame:
    """Both owners submit all their jobs at once, in turn."""
    count = len(OWNERS) * _JOBS_EACH
    random = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(3,)))
    run_s = random.uniform(*_RUN_S, count)
    owners = np.resize(OWNERS, count)
    return pd.DataFrame({"submit_s": 0.0, "cores": _JOB_CORES, "cpu_s": run_s, "account": owners})
