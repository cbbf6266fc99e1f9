"""Power models: how fast a job runs on a node, and what the nodes draw."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from joulie_repro.arrays import Bools, Floats, Ints
from joulie_repro.kinds import CPU_SENSITIVITY
from joulie_repro.sim import laws
from joulie_repro.sim.batch import Batch
from joulie_repro.sim.log import Log
from joulie_repro.sim.timeline import Timeline


@dataclass(frozen=True)
class Power:
    """The watts of each row of a timeline, were its node awake. The total is `cpu_w + gpu_w`."""

    timeline: Timeline
    cpu_w: Floats
    gpu_w: Floats
    idle_w: Floats  # the part of the total that the node would draw with no job
    artefact_w: Floats  # the part that is due to the as-run artefacts


class PowerModel(Protocol):
    def speeds(self, job: Ints, node: Ints, capped: Bools) -> tuple[Floats, Floats]:
        """The speed of each job's CPU part and GPU part on its node. Full speed is 1."""

    def power(self, log: Log) -> Power:
        """What the nodes drew under this schedule."""


class Documented:
    """The reports' printed equations."""

    def __init__(self, batch: Batch) -> None:
        self._jobs = batch.jobs
        self._nodes = batch.nodes
        self._sensitivity = CPU_SENSITIVITY[batch.jobs.kind]

    def speeds(self, job: Ints, node: Ints, capped: Bools) -> tuple[Floats, Floats]:
        cpu_speed, gpu_speed = self._nodes.speed[node], np.ones(job.size)
        if np.count_nonzero(capped):
            job, node = job[capped], node[capped]
            f = self._nodes.eco_frequency[node]
            cpu_speed[capped] *= laws.cpu_speed(f, self._sensitivity[job])
            gpu_speed[capped] = self._capped_gpu_speed(job, node)
        return cpu_speed, gpu_speed

    def power(self, log: Log) -> Power:
        jobs, nodes, held, stints = self._jobs, self._nodes, log.allocations, log.gpu_stints
        timeline = Timeline(
            log,
            cpu_start=(held.node, held.start_s),
            cpu_end=(held.node, held.cpu_end_s),
            gpu_start=(stints.node, stints.start_s),
            gpu_end=(stints.node, stints.end_s),
        )
        node, row = timeline.node, timeline.row

        load = held.cores * jobs.cpu_util[held.job] / nodes.cores[held.node]
        u = timeline.total(load, row["cpu_start"], row["cpu_end"])
        f = np.where(timeline.capped, nodes.eco_frequency[node], 1.0)
        cpu_idle_w, cpu_peak_w = nodes.cpu_idle_w[node], nodes.cpu_peak_w[node]
        cpu_w = laws.cpu_watts(u, f, cpu_idle_w, cpu_peak_w, nodes.alpha[node], nodes.beta[node])

        g = jobs.gpu_util[stints.job] * stints.speed
        idle_w, peak_w = nodes.gpu_idle_w[stints.node], nodes.gpu_peak_w[stints.node]
        above_idle_w = laws.gpu_watts(g, idle_w, peak_w, nodes.gamma[stints.node]) - idle_w
        working_w = timeline.total(stints.gpus * above_idle_w, row["gpu_start"], row["gpu_end"])
        gpus_idle_w = nodes.gpus[node] * nodes.gpu_idle_w[node]
        gpu_w = gpus_idle_w + working_w
        return Power(timeline, cpu_w, gpu_w, cpu_idle_w + gpus_idle_w, np.zeros(node.size))

    def _capped_gpu_speed(self, job: Ints, node: Ints) -> Floats:
        nodes = self._nodes
        return laws.documented_gpu_speed(
            nodes.eco_gpu_cap_w[node], nodes.gpu_peak_w[node], nodes.gamma[node]
        )


class PowerLimit(Documented):
    """The same, but a GPU cap slows only a job that would draw more than the cap."""

    def __init__(self, batch: Batch) -> None:
        super().__init__(batch)
        nodes = batch.nodes
        self._highest_load = laws.highest_gpu_load(
            nodes.eco_gpu_cap_w, nodes.gpu_idle_w, nodes.gpu_peak_w, nodes.gamma
        )

    def _capped_gpu_speed(self, job: Ints, node: Ints) -> Floats:
        return laws.limited_gpu_speed(self._jobs.gpu_util[job], self._highest_load[node])
