"""The as-run model: its physics, with the artefacts that change what a node draws."""

from dataclasses import dataclass, replace

import numpy as np

from joulie_repro.arrays import Bools, Floats, Ints
from joulie_repro.sim.as_run import laws
from joulie_repro.sim.as_run.loads import Loads, Parts
from joulie_repro.sim.as_run.physics import Physics
from joulie_repro.sim.batch import Batch
from joulie_repro.sim.log import Log
from joulie_repro.sim.power import Power

_CPU_WATT_CAPS = np.array([[500.0], [140.0]])  # of a node that is not capped, and of one that is
_DISCOUNTED_BELOW_LOAD = 0.2


@dataclass(frozen=True)
class Artefacts:
    """The keys of `[as_run]` that touch power or speed. `Nodes.gpus_powered` is one more."""

    idle_discount: float
    host_throttle: bool
    free_cpu_throttle: bool
    stale_load: bool
    phantom_load_per_pod: float


class AsRun:
    def __init__(self, batch: Batch, artefacts: Artefacts) -> None:
        self._batch = batch
        self._artefacts = artefacts
        self._intended = Physics.intended(batch)

        powered = batch.nodes.gpus_powered
        self._actual = replace(
            self._intended,
            gpu_cap_w=np.where(powered, self._intended.gpu_cap_w, np.inf),
            powered_gpus=batch.nodes.gpus * powered,
            cpu_throttle_slows=not artefacts.free_cpu_throttle,
        )
        if artefacts.host_throttle:
            self._actual = _throttle_hosts(self._actual)

    def speeds(self, job: Ints, node: Ints, capped: Bools) -> tuple[Floats, Floats]:
        return self._actual.speeds(job, node, capped)

    def power(self, log: Log) -> Power:
        nodes = self._batch.nodes
        parts = Parts(self._batch.jobs, log)
        timeline = parts.timeline
        loads = parts.loads(timeline.total)
        u = loads.busy_cores / nodes.cores[timeline.node]
        f = self._intended.row_frequency(timeline)
        intended_w = laws.cpu_watts(u, f, loads.mem, loads.io)
        intended_w += self._intended.gpu_watts(timeline, loads)

        cpu_w, gpu_w = self._actual_watts(parts, loads, u)
        idle_w = laws.CPU_IDLE_W + nodes.gpus[timeline.node] * nodes.gpu_idle_w[timeline.node]
        return Power(timeline, cpu_w, gpu_w, idle_w, artefact_w=cpu_w + gpu_w - intended_w)

    def _actual_watts(self, parts: Parts, loads: Loads, u: Floats) -> tuple[Floats, Floats]:
        artefacts, timeline = self._artefacts, parts.timeline
        (empty,) = (parts.seen_jobs() == 0).nonzero()
        u[empty] = np.minimum(1, artefacts.phantom_load_per_pod * parts.unseen_jobs()[empty])
        if artefacts.stale_load:
            loads.put(empty, _stale_loads(parts, empty))

        f = self._actual.row_frequency(timeline)
        discount = artefacts.idle_discount * np.maximum(0, 1 - u / _DISCOUNTED_BELOW_LOAD)
        cpu_w = laws.cpu_watts(u, f, loads.mem, loads.io) * (1 - discount * (f < 1))
        return cpu_w, self._actual.gpu_watts(timeline, loads)


def _stale_loads(parts: Parts, empty: Ints) -> Loads:
    """An empty node keeps the load of the parts that ended in the moment when it emptied."""
    row_count = parts.timeline.node.size
    last_freed = np.zeros(row_count, dtype=np.int64)
    for rows in (parts.timeline.row["origin"], parts.freed_row):
        last_freed[rows] = rows
    emptied = np.maximum.accumulate(last_freed)[empty]

    def ended_then(load: Floats, begin: Ints, end: Ints) -> Floats:
        return np.bincount(end, load, row_count)[emptied].astype(float)

    return parts.loads(ended_then)


def _throttle_hosts(physics: Physics) -> Physics:
    """A cap on CPU watts was compared with the whole node's draw, which no frequency can meet."""
    batch, nodes = physics.batch, physics.batch.nodes
    idle_w = laws.CPU_IDLE_W + physics.powered_gpus * nodes.gpu_idle_w
    managed = batch.policies.managed.repeat(batch.nodes_per_run)
    throttled = managed & (nodes.gpus > 0) & (idle_w > _CPU_WATT_CAPS)
    return replace(physics, frequency=np.where(throttled, laws.LOWEST_FREQUENCY, physics.frequency))
