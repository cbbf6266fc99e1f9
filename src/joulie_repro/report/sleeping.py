"""Baseline D against A, as the cluster fills."""

from collections.abc import Sequence

import pandas as pd

from joulie_repro.experiment.api import simulate
from joulie_repro.report.effects import compare
from joulie_repro.settings import Seeds, Settings

_GPU_NODES = "nodes.h100-nvl.count"


def sleep_on_h100(
    gpu_nodes: Sequence[int], seeds: Seeds, settings: Settings = None
) -> pd.DataFrame:
    """The same jobs on ever fewer GPU nodes, under `power-limit`. Waits are in real seconds."""
    runs = simulate(
        "h100",
        model="power-limit",
        seeds=seeds,
        baselines="A,D",
        settings=settings,
        sweep={_GPU_NODES: gpu_nodes},
    )
    changes = compare(runs).set_index(_GPU_NODES).rename_axis("GPU nodes")
    a, d = (changes[changes["baseline"] == name] for name in "AD")
    columns = {
        "GPUs in use (%)": 100 * a["gpu_utilisation"],
        "Energy saved (%)": -d["energy_change_pct"],
        "95% low": -d["energy_change_high"],
        "95% high": -d["energy_change_low"],
        "Makespan (%)": d["wall_change_pct"],
        "Mean wait, A (s)": a["mean_wait_s"] * a["time_scale"],
        "Mean wait, D (s)": d["mean_wait_s"] * d["time_scale"],
        "95th pct. wait, A (s)": a["p95_wait_s"] * a["time_scale"],
        "95th pct. wait, D (s)": d["p95_wait_s"] * d["time_scale"],
    }
    return pd.DataFrame(columns).reset_index()
