"""The cluster and the jobs of the co-scheduling study, shaped like those of JUWELS.

The nodes' cores, memory and GPU count are JUWELS'. Power, bandwidth and all jobs are assumed.
"""

import numpy as np
import pandas as pd
from pydantic import Field

from joulie_repro.errors import InputError
from joulie_repro.limits import MAX_JOBS, MAX_NODES
from joulie_repro.scenario import Assumptions, Scenario
from joulie_repro.schema import Table
from joulie_repro.settings import load_scenario
from joulie_repro.workload.logs import LogSource, read_jobs

CORES, GPUS = 48, 4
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
        assumed = Assumptions()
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
                "cpu_util": np.where(is_gpu, assumed.cpu_util_beside_gpus, assumed.cpu_util),
                "performance": False,
            }
        )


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
