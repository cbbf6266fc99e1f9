"""Applying a power model: how fast a job runs on a node, and what the nodes drew."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from joulie_repro.arrays import Floats, Ints
from joulie_repro.kinds import CPU_SENSITIVITY
from joulie_repro.sim import ragged
from joulie_repro.sim.batch import Batch
from joulie_repro.sim.log import Log, Stints
from joulie_repro.sim.models import PowerModel
from joulie_repro.sim.timeline import Timeline


@dataclass(frozen=True)
class Power:
    """The watts in each row of a timeline, were its node awake."""

    timeline: Timeline
    cpu_w: Floats  # the node without its GPUs
    gpu_w: Floats
    artefact_w: Floats  # how much of those two is due to the as-run artefacts


class Physics(Protocol):
    def speeds(
        self, job: Ints, node: Ints, cpu_cap: Floats, gpu_cap: Floats
    ) -> tuple[Floats, Floats]:
        """The speed that each node allows its job's CPU part and GPU part. Full speed is 1."""

    def power(self, log: Log) -> Power:
        """What the nodes drew under this schedule."""


class ModelPhysics:
    def __init__(self, batch: Batch, model: PowerModel) -> None:
        self._jobs, self._nodes = batch.jobs, batch.nodes
        self._model = model
        self._has_gpu_part = batch.jobs.gpu_s > 0
        # Only then can a job go more slowly than one of its nodes would allow.
        self._can_hold_back = batch.has_wide_jobs or batch.site.interference > 0

    def speeds(
        self, job: Ints, node: Ints, cpu_cap: Floats, gpu_cap: Floats
    ) -> tuple[Floats, Floats]:
        return self._cpu_speed(job, node, cpu_cap), self._gpu_speed(job, node, gpu_cap)

    def power(self, log: Log) -> Power:
        stints = log.stints
        has_gpu_work = ragged.positions(stints.gpu_end_s > stints.start_s)
        gpu_stints = stints[has_gpu_work]
        timeline = Timeline(
            log,
            start=(stints.node, stints.start_s),
            cpu_end=(stints.node, stints.cpu_end_s),
            gpu_end=(gpu_stints.node, gpu_stints.gpu_end_s),
        )
        row = timeline.row
        cpu_w = self._cpu_watts(timeline, stints, row["start"], row["cpu_end"])
        gpu_w = self._gpu_watts(timeline, gpu_stints, row["start"][has_gpu_work], row["gpu_end"])
        return Power(timeline, cpu_w, gpu_w, artefact_w=np.zeros(cpu_w.size))

    def _cpu_speed(self, job: Ints, node: Ints, cap: Floats) -> Floats:
        speed = self._nodes.speed[node]
        if (capped := ragged.positions(cap < 1)).size:
            sensitivity = CPU_SENSITIVITY[self._jobs.kind[job[capped]]]
            cpu = self._nodes.cpu[node[capped]]
            speed[capped] *= self._model.cpu_speed(sensitivity, cap[capped], cpu)
        return speed

    def _gpu_speed(self, job: Ints, node: Ints, cap: Floats) -> Floats:
        speed = np.ones(job.size)
        if (capped := ragged.positions((cap < 1) & self._has_gpu_part[job])).size:
            job, node = job[capped], node[capped]
            cap_w = self._nodes.gpu_cap_w(node, cap[capped])
            load, gpu = self._jobs.gpu_util[job], self._nodes.gpu[node]
            speed[capped] = self._model.gpu_speed(load, cap_w, gpu)
        return speed

    def _cpu_watts(self, timeline: Timeline, stints: Stints, start: Ints, end: Ints) -> Floats:
        """A node's watts follow from its load, which is the sum of its jobs' loads."""
        job, node, nodes = stints.job, stints.node, self._nodes
        load = stints.cores * self._jobs.cpu_util[job] / nodes.cores[node]

        if self._can_hold_back:
            pace = stints.cpu_speed / self._cpu_speed(job, node, timeline.cpu_cap[start])
            if (slowed := ragged.positions(pace < 1)).size:
                load[slowed] *= self._model.cpu_held_back(pace[slowed], nodes.cpu[node[slowed]])

        node_load = np.minimum(1, timeline.total(load, start, end))
        return self._model.cpu_watts(node_load, timeline.cpu_cap, nodes.cpu[timeline.node])

    def _gpu_watts(self, timeline: Timeline, stints: Stints, start: Ints, end: Ints) -> Floats:
        """Every GPU draws its idle watts, and each job adds to that on the GPUs that it holds."""
        nodes = self._nodes
        watts = nodes.gpus[timeline.node] * nodes.gpu.idle_w[timeline.node]
        if not start.size:
            return watts
        job, node, cap = stints.job, stints.node, timeline.gpu_cap[start]
        load, gpu = self._jobs.gpu_util[job], nodes.gpu[node]
        above_idle_w = self._model.gpu_watts(load, nodes.gpu_cap_w(node, cap), gpu) - gpu.idle_w

        if self._can_hold_back:
            pace = stints.gpu_speed / self._gpu_speed(job, node, cap)
            if (slowed := ragged.positions(pace < 1)).size:
                above_idle_w[slowed] *= self._model.gpu_held_back(pace[slowed], gpu[slowed])

        return watts + timeline.total(stints.gpus * above_idle_w, start, end)
