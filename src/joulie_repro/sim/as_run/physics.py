"""The as-run equations applied to jobs and nodes, with the artefacts that change their results."""

from typing import cast

import numpy as np

from joulie_repro.arrays import Floats, Ints
from joulie_repro.kinds import CPU_SENSITIVITY
from joulie_repro.sim import ragged
from joulie_repro.sim.as_run import laws
from joulie_repro.sim.as_run.inputs import Artefacts, AsRunJobs, AsRunNodes
from joulie_repro.sim.as_run.loads import Loads, Parts
from joulie_repro.sim.batch import Batch
from joulie_repro.sim.log import Log
from joulie_repro.sim.power import Power
from joulie_repro.sim.timeline import Timeline

_ROUNDING = 1e-6  # so that a demand of exactly n GPUs does not round up to n + 1
_DISCOUNTED_BELOW_LOAD = 0.2


class AsRunPhysics:
    def __init__(self, batch: Batch, artefacts: Artefacts) -> None:
        self._jobs, self._nodes = cast(AsRunJobs, batch.jobs), cast(AsRunNodes, batch.nodes)
        self._artefacts = artefacts

    def speeds(
        self, job: Ints, node: Ints, cpu_cap: Floats, gpu_cap: Floats
    ) -> tuple[Floats, Floats]:
        jobs = self._jobs
        cpu_speed, gpu_speed = np.ones((2, job.size))
        has_cap = (gpu_cap < 1) & self._nodes.gpus_powered[node]
        if (capped := ragged.positions(has_cap & (jobs.gpu_s[job] > 0))).size:
            gpu_speed[capped] = self._capped_gpu_speed(job[capped], node[capped], gpu_cap[capped])
        if not self._artefacts.free_cpu_throttle:
            kind, mem, io = jobs.kind[job], jobs.memory_intensity[job], jobs.io_intensity[job]
            loss = CPU_SENSITIVITY[kind] * laws.cpu_loss(cpu_cap, laws.cpu_shares(kind, mem, io))
            cpu_speed -= loss * laws.cpu_exposure(jobs.cpu_util[job], mem, io)
            gpu_speed *= 1 - loss * jobs.feed_intensity[job]
        return cpu_speed, gpu_speed

    def power(self, log: Log) -> Power:
        """The artefacts' part is the difference between the watts and the intended watts."""
        artefacts, nodes = self._artefacts, self._nodes
        parts = Parts(self._jobs, log)
        timeline, node = parts.timeline, parts.timeline.node
        loads = parts.current_loads()
        u = loads.busy_cores / nodes.cores[node]

        # The harness gave a load even to a node on which it saw no job.
        empty = ragged.positions(parts.seen_jobs() == 0)
        u[empty] = np.minimum(1, artefacts.phantom_load_per_pod * parts.unseen_jobs()[empty])
        if artefacts.stale_load:
            for column, stale in zip(loads, parts.stale_loads(empty), strict=True):
                column[empty] = stale

        f, gpus = timeline.cpu_cap, nodes.gpus[node]
        intended_f = np.where(gpus > 0, 1, f)
        cpu_w, intended_cpu_w = laws.cpu_watts(u, np.array([f, intended_f]), loads.mem, loads.io)
        gpu_idle_w = gpus * nodes.gpu.idle_w[node]
        gpu_w = gpu_idle_w + self._gpu_work_watts(timeline, loads)
        intended_w = intended_cpu_w + gpu_w
        intended_w[empty] = laws.CPU_IDLE_W + gpu_idle_w[empty]

        discount = artefacts.idle_discount * np.maximum(0, 1 - u / _DISCOUNTED_BELOW_LOAD)
        cpu_w *= 1 - discount * (f < 1)
        gpu_w *= nodes.gpus_powered[node]
        return Power(timeline, cpu_w, gpu_w, artefact_w=cpu_w + gpu_w - intended_w)

    def _capped_gpu_speed(self, job: Ints, node: Ints, cap: Floats) -> Floats:
        jobs, nodes, gpu = self._jobs, self._nodes, self._nodes.gpu
        b = laws.GPU_BASE_COMPUTE_SHARE[jobs.kind[job]]
        w = laws.gpu_compute_share(b, jobs.memory_intensity[job], jobs.feed_intensity[job])
        idle_w, peak_w = gpu.idle_w[node], gpu.peak_w[node]
        natural_w = laws.natural_gpu_watts(jobs.gpu_util[job], w, idle_w, peak_w)
        r = 1 / np.maximum(1, natural_w / nodes.gpu_cap_w(node, cap))
        return laws.gpu_speed(r, w, gpu.gamma[node], nodes.epsilon[node], nodes.mu[node])

    def _gpu_work_watts(self, timeline: Timeline, loads: Loads) -> Floats:
        """The watts above idle. The demand is spread over as few GPUs as can carry it."""
        nodes = self._nodes
        watts = np.zeros(timeline.node.size)
        rows = ragged.positions(loads.gpu_demand > 0)
        node, demand = timeline.node[rows], loads.gpu_demand[rows]

        n = np.maximum(1, np.ceil(demand - _ROUNDING))
        idle_w, peak_w = nodes.gpu.idle_w[node], nodes.gpu.peak_w[node]
        natural_w = laws.natural_gpu_watts(demand / n, loads.w[rows], idle_w, peak_w)
        cap_w = nodes.gpu_cap_w(node, timeline.gpu_cap[rows])
        watts[rows] = n * (np.minimum(cap_w, natural_w) - idle_w)
        return watts
