"""Two groups that bought equal performance, in old and in new nodes: what does each receive?"""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from joulie_repro.errors import InputError
from joulie_repro.experiment.api import simulate_in_detail
from joulie_repro.kinds import KINDS
from joulie_repro.report.statistics import Estimate, change_estimate, mean_estimate
from joulie_repro.report.wording import with_interval
from joulie_repro.scenario import Scenario
from joulie_repro.settings import Seeds, load_scenario

OWNERS = ("old", "new")
UNITS = {"cores": "cores", "ppu": "PPUs"}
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

    Work is a job's cores times the speed of its node, in percent of what the owner's nodes can do.
    The table has a row per seed, and a column per unit of the limit and owner.
    """
    by_unit = {}
    own = {group.name: group.count * group.cores * group.speed for group in cluster.nodes}
    speed = {group.name: group.speed for group in cluster.nodes}
    for unit in UNITS:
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
        by_unit[unit] = 100 * rates / pd.Series(own)
    return pd.concat(by_unit, axis=1)


def advantage(received: pd.DataFrame, unit: str) -> Estimate:
    """By how many percent the owner of the old nodes does better than the other."""
    return change_estimate(received[unit, "old"], received[unit, "new"])


def work_table(received: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {"Limit in": name}
        | {
            f"Owner of the {owner} nodes (%)": with_interval(mean_estimate(received[unit, owner]))
            for owner in OWNERS
        }
        for unit, name in UNITS.items()
    )


def price_of_work(cluster: Scenario) -> pd.DataFrame:
    """The billing-hours for one old core-hour of work on each node type, under two CPU weights."""
    return pd.DataFrame(
        {
            "Nodes": group.name,
            "Hours taken": 1 / group.speed,
            "Billed by cores": 1 / group.speed,
            "Billed by PPUs": group.core_ppu / group.speed,
        }
        for group in cluster.nodes
    )


def eco_weights(caps: Sequence[float]) -> pd.DataFrame:
    """The CPU weight at which a job pays as much on an eco node as elsewhere: its speed there."""
    jobs = pd.DataFrame({"submit_s": 0, "cores": 1, "cpu_s": 3600, "kind": KINDS})
    weights = {}
    for cap in caps:
        settings = {"policy.cpu_eco_cap": cap}
        ran = simulate_in_detail(
            shared_cluster(1), jobs=jobs, seeds=1, baselines="E", settings=settings
        ).jobs
        weights[f"Cap {cap:.0%}"] = jobs["cpu_s"] / ran.sort_values("job")["end_s"].to_numpy()
    return pd.DataFrame({"Kind of job": KINDS} | weights)


def _backlog(seed: int) -> pd.DataFrame:
    """Both owners submit all their jobs at once, in turn."""
    count = len(OWNERS) * _JOBS_EACH
    random = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(3,)))
    run_s = random.uniform(*_RUN_S, count)
    owners = np.resize(OWNERS, count)
    return pd.DataFrame({"submit_s": 0.0, "cores": _JOB_CORES, "cpu_s": run_s, "account": owners})
