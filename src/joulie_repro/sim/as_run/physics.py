"""The as-run equations applied to jobs and nodes. No artefact is here."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from joulie_repro.arrays import Bools, Floats, Ints
from joulie_repro.kinds import CPU_BASE_SHARES, CPU_SENSITIVITY, GPU_BASE_COMPUTE_SHARE
from joulie_repro.sim.as_run import laws
from joulie_repro.sim.as_run.loads import Loads
from joulie_repro.sim.batch import Batch
from joulie_repro.sim.timeline import Timeline

_ROUNDING = 1e-6  # so that a demand of exactly n GPUs does not round up to n + 1


@dataclass(frozen=True)
class Physics:
    batch: Batch
    frequency: Floats  # [capped, node]
    gpu_cap_w: Floats  # [capped, node]
    powered_gpus: Floats
    cpu_throttle_slows: bool = True

    @classmethod
    def intended(cls, batch: Batch) -> Self:
        """The CPU cap applies only to nodes without GPUs."""
        nodes = batch.nodes
        eco_frequency = np.maximum(laws.LOWEST_FREQUENCY, nodes.eco_frequency)
        frequency = np.array([np.ones_like(nodes.gpus), np.where(nodes.gpus > 0, 1, eco_frequency)])
        return cls(batch, frequency, np.array([nodes.gpu_peak_w, nodes.eco_gpu_cap_w]), nodes.gpus)

    def speeds(self, job: Ints, node: Ints, capped: Bools) -> tuple[Floats, Floats]:
        jobs = self.batch.jobs
        cpu_speed, gpu_speed = np.ones((2, job.size))
        (limited,) = (capped & (jobs.gpu_s[job] > 0)).nonzero()
        if limited.size:
            gpu_speed[limited] = self._capped_gpu_speed(job[limited], node[limited])
        if self.cpu_throttle_slows:
            kind, mem, io = jobs.kind[job], jobs.memory_intensity[job], jobs.io_intensity[job]
            shares = laws.cpu_shares(CPU_BASE_SHARES.T.take(kind, axis=1), mem, io)
            f = self.frequency[capped.astype(np.int64), node]
            loss = CPU_SENSITIVITY[kind] * laws.cpu_loss(f, shares)
            cpu_speed -= loss * laws.cpu_exposure(jobs.cpu_util[job], mem, io)
            gpu_speed *= 1 - loss * jobs.feed_intensity[job]
        return cpu_speed, gpu_speed

    def _capped_gpu_speed(self, job: Ints, node: Ints) -> Floats:
        jobs, nodes = self.batch.jobs, self.batch.nodes
        b = GPU_BASE_COMPUTE_SHARE[jobs.kind[job]]
        w = laws.gpu_compute_share(b, jobs.memory_intensity[job], jobs.feed_intensity[job])
        idle_w, peak_w = nodes.gpu_idle_w[node], nodes.gpu_peak_w[node]
        natural_w = laws.natural_gpu_watts(jobs.gpu_util[job], w, idle_w, peak_w)
        r = 1 / np.maximum(1, natural_w / self.gpu_cap_w[1, node])
        return laws.gpu_speed(r, w, nodes.gamma[node], nodes.epsilon[node], nodes.mu[node])

    def row_frequency(self, timeline: Timeline) -> Floats:
        return self.frequency[timeline.capped.astype(np.int64), timeline.node]

    def gpu_watts(self, timeline: Timeline, loads: Loads) -> Floats:
        """The demand is spread over as few GPUs as can carry it. The others idle."""
        nodes = self.batch.nodes
        gpus = self.powered_gpus[timeline.node]
        watts = gpus * nodes.gpu_idle_w[timeline.node]
        (rows,) = (loads.gpu_demand * gpus > 0).nonzero()
        node, demand = timeline.node[rows], loads.gpu_demand[rows]

        n = np.maximum(1, np.ceil(demand - _ROUNDING))
        idle_w, peak_w = nodes.gpu_idle_w[node], nodes.gpu_peak_w[node]
        natural_w = laws.natural_gpu_watts(demand / n, loads.w[rows], idle_w, peak_w)
        cap_w = self.gpu_cap_w[timeline.capped[rows].astype(np.int64), node]
        watts[rows] += n * (np.minimum(cap_w, natural_w) - idle_w)
        return watts
