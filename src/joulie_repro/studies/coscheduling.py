"""CPU jobs on the free cores of GPU nodes, on a cluster shaped like JUWELS.

The nodes' cores, memory and GPU count are JUWELS'. Power, bandwidth and all jobs are assumed.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from joulie_repro.errors import InputError
from joulie_repro.experiment.api import Details, simulate_in_detail
from joulie_repro.limits import MAX_JOBS, MAX_NODES
from joulie_repro.report.effects import change_columns
from joulie_repro.report.statistics import change_estimate
from joulie_repro.scenario import Scenario
from joulie_repro.schema import Table
from joulie_repro.settings import Seeds, load_scenario
from joulie_repro.workload.logs import LogSource, read_jobs

CORES, GPUS = 48, 4
WHOLE_NODES = "whole nodes"
_CPU_NODES_PER_GPU_NODE = 2271 / 936
_WIDTHS = (1, 2, 4)
_MEDIAN_RUN_S, _RUN_SIGMA, _LONGEST_S = 3600, 0.6, 4 * 3600


class Centre(Table):
    """The assumed size and load of the centre."""

    gpu_nodes: int = Field(default=8, ge=max(_WIDTHS), le=MAX_NODES)
    """GPU nodes. The CPU nodes follow in JUWELS' proportion."""
    jobs: int = Field(default=500, ge=10, le=MAX_JOBS)
    """Jobs of both kinds together."""
    cpu_load: float = Field(default=1.1, gt=0, le=10)
    """Node-hours that CPU jobs ask for, over those of the CPU nodes."""
    gpu_load: float = Field(default=0.8, gt=0, le=10)
    """The same for GPU jobs and GPU nodes."""
    cores_per_gpu: int = Field(default=4, ge=1, le=CORES // GPUS)
    """Cores that a GPU job takes for each GPU. CPU jobs may not take them."""
    cpu_job_gib: float = Field(default=60, ge=0, le=89)
    """Memory of a CPU job, for each 48 cores."""
    gpu_job_gib: float = Field(default=200, ge=0, le=512)
    """Memory of a GPU job, for each node."""
    cpu_job_gbps: float = Field(default=20, ge=0, le=100)
    """Network bandwidth of a CPU job, for each 48 cores, of a CPU node's 100."""
    gpu_job_gbps: float = Field(default=200, ge=0, le=800)
    """Network bandwidth of a GPU job, for each node, of its 800."""

    @property
    def cpu_nodes(self) -> int:
        return round(self.gpu_nodes * _CPU_NODES_PER_GPU_NODE)

    def scenario(self) -> Scenario:
        node = {"cpu": "host", "cores": CORES}
        cpu_nodes = {"name": "CPU nodes", "count": self.cpu_nodes, "memory_gib": 96e9 / 2**30}
        gpu_nodes = {"name": "GPU nodes", "count": self.gpu_nodes, "memory_gib": 512}
        return load_scenario(
            {
                "name": "juwels",
                "nodes": [
                    node | cpu_nodes | {"network_gbps": 100},
                    node | gpu_nodes | {"network_gbps": 800, "gpu": "a100", "gpus": GPUS},
                ],
                "cpus": {"host": {"idle_w": 120, "peak_w": 450, "source": "assumed"}},
                "gpus": {"a100": {"idle_w": 55, "peak_w": 400}},
                "sharing": {"cores_kept_per_gpu": self.cores_per_gpu},
            }
        )

    def workload(self, seed: int, cpu_parts_per_node: int = 1) -> pd.DataFrame:
        """Poisson arrivals of CPU jobs that fill their nodes, and GPU jobs that take all GPUs."""
        random = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(2,)))
        cpu_demand, gpu_demand = self.cpu_load * self.cpu_nodes, self.gpu_load * self.gpu_nodes
        is_gpu = random.random(self.jobs) < gpu_demand / (cpu_demand + gpu_demand)
        nodes = random.choice(_WIDTHS, self.jobs)
        run_s = random.lognormal(np.log(_MEDIAN_RUN_S), _RUN_SIGMA, self.jobs).clip(max=_LONGEST_S)
        span_s = (nodes * run_s).sum() / (cpu_demand + gpu_demand)
        return pd.DataFrame(
            {
                "submit_s": np.sort(random.uniform(0, span_s, self.jobs)),
                "nodes": nodes * np.where(is_gpu, 1, cpu_parts_per_node),
                "cores": nodes * np.where(is_gpu, GPUS * self.cores_per_gpu, CORES),
                "gpus": nodes * is_gpu * GPUS,
                "memory_gib": nodes * np.where(is_gpu, self.gpu_job_gib, self.cpu_job_gib),
                "network_gbps": nodes * np.where(is_gpu, self.gpu_job_gbps, self.cpu_job_gbps),
                "cpu_s": run_s,
                "gpu_s": run_s * is_gpu,
                "performance": False,
            }
        )


def coschedule(
    centre: Centre, interference: Sequence[float], seeds: Seeds
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Whole-node allocation, then sharing at each interference: the outcomes, and the utilisation.

    Under sharing, a CPU job runs in parts of half a node, so that a part fits beside a GPU job.
    """

    def run(parts_per_node: int, settings: dict[str, Any]) -> Details:
        return simulate_in_detail(
            centre.scenario(),
            jobs=lambda seed: centre.workload(seed, parts_per_node),
            seeds=seeds,
            baselines="A",
            settings=settings,
        )

    whole = run(1, {"sharing.allocation": "whole-node"})
    shared = {loss: run(2, {"sharing.interference": loss}) for loss in sorted({0, *interference})}
    outcomes = [{"allocation": WHOLE_NODES, "interference": np.nan} | _outcome(whole, whole)]
    for loss, details in shared.items():
        outcomes.append({"allocation": "shared", "interference": loss} | _outcome(details, whole))
    used = {WHOLE_NODES: _utilisation(centre, whole), "shared": _utilisation(centre, shared[0])}
    return pd.DataFrame(outcomes), pd.concat(used, names=["allocation"]).reset_index()


def break_even(outcomes: pd.DataFrame, column: str) -> float:
    """The interference at which sharing first does as badly as whole nodes, by interpolation.

    It is 0 if sharing never pays, and NaN if it pays at every interference tried.
    """
    whole, shared = outcomes.iloc[0], outcomes.iloc[1:]
    excess, loss = (shared[column] - whole[column]).to_numpy(), shared["interference"].to_numpy()
    if (excess < 0).all():
        return np.nan
    first = int((excess >= 0).argmax())
    around = slice(max(0, first - 1), first + 1)
    return float(np.interp(0, excess[around], loss[around]))


def break_even_text(outcomes: pd.DataFrame, column: str) -> str:
    loss = break_even(outcomes, column)
    if np.isnan(loss):
        return f"still pays at the highest interference tried, {outcomes['interference'].max():.0%}"
    return f"stops paying at an interference of {loss:.0%}" if loss else "does not pay at all"


def outcome_table(outcomes: pd.DataFrame) -> pd.DataFrame:
    columns = {
        "Allocation": outcomes["allocation"],
        "Interference": outcomes["interference"],
        "CPU jobs' wait (h)": outcomes["cpu_job_wait_h"],
        "GPU jobs' wait (h)": outcomes["gpu_job_wait_h"],
        "Wh per core-hour": 1000 * outcomes["kwh_per_core_hour"],
        "Wh per GPU-hour": 1000 * outcomes["kwh_per_gpu_hour"],
        "Energy (%)": outcomes["energy_change_pct"],
    }
    return pd.DataFrame(columns)


def cores_beside_gpus(log: LogSource, node_cores: int, node_gpus: int) -> dict[str, float]:
    """Of the core-hours that go with a log's GPUs, in proportion, how many its jobs left free."""
    if not (node_cores >= 1 and node_gpus >= 1):
        raise InputError("a GPU node needs at least one core and one GPU; give its real size")
    jobs = read_jobs(log).table.query("gpus > 0")
    hours = jobs[["cpu_s", "gpu_s"]].max(axis=1) / 3600
    beside = jobs["gpus"] * node_cores / node_gpus
    free = (beside - jobs["cores"]).clip(lower=0)
    return {
        "GPU jobs": len(jobs),
        "Core-hours beside their GPUs": (beside * hours).sum(),
        "Core-hours left free": (free * hours).sum(),
    }


def _outcome(details: Details, whole: Details) -> dict[str, float]:
    runs, jobs = details.runs, details.jobs
    means = runs[["energy_kwh", "kwh_per_core_hour", "kwh_per_gpu_hour"]].mean()
    return {
        "cpu_job_wait_h": jobs.loc[jobs["gpus"] == 0, "wait_s"].mean() / 3600,
        "gpu_job_wait_h": jobs.loc[jobs["gpus"] > 0, "wait_s"].mean() / 3600,
        "mean_wait_h": jobs["wait_s"].mean() / 3600,
        **{str(name): mean for name, mean in means.items()},
        **change_columns("energy", change_estimate(runs["energy_kwh"], whole.runs["energy_kwh"])),
    }


def _utilisation(centre: Centre, details: Details) -> pd.DataFrame:
    """The percentage of each resource that jobs hold, by node type, over the whole run."""
    held = details.allocations
    is_gpu, share = held["gpus"] > 0, held["cores"] / CORES
    amounts = held[["cores", "gpus"]].assign(
        memory_gib=np.where(is_gpu, centre.gpu_job_gib, share * centre.cpu_job_gib),
        network_gbps=np.where(is_gpu, centre.gpu_job_gbps, share * centre.cpu_job_gbps),
    )
    used = amounts.mul(held["end_s"] - held["start_s"], axis=0).groupby(held["group"]).sum()
    groups = pd.DataFrame(group.model_dump() for group in centre.scenario().nodes).set_index("name")
    installed = groups[used.columns].mul(groups["count"], axis=0).replace(0, np.nan)
    percent: pd.DataFrame = 100 * used / installed / details.runs["wall_s"].sum()
    return percent.rename_axis("group")
