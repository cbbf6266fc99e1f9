"""The as-run model: its physics, with the artefacts that change what a node draws."""

from dataclasses import dataclass, replace

import numpy as np

from joulie_repro.arrays import Bools, Floats, Ints
from joulie_repro.sim.as_run import laws
from joulie_repro.sim.as_run.loads import Loads, node_loads
from joulie_repro.sim.as_run.physics import Physics
from joulie_repro.sim.batch import Batch
from joulie_repro.sim.log import Allocations, Log
from joulie_repro.sim.power import Power
from joulie_repro.sim.timeline import Timeline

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
        nodes, held = self._batch.nodes, log.allocations
        timeline = Timeline(
            log,
            placed=(held.node, held.start_s),
            seen=(held.node, held.seen_s),
            cpu_end=(held.node, held.cpu_end_s),
            gpu_end=(held.node, held.gpu_end_s),
            freed=(held.node, held.freed_s),
        )
        loads = node_loads(self._batch.jobs, held, timeline, timeline.total)
        u = loads.busy_cores / nodes.cores[timeline.node]
        f = self._intended.row_frequency(timeline)
        intended_w = laws.cpu_watts(u, f, loads.mem, loads.io)
        intended_w += self._intended.gpu_watts(timeline, loads)

        cpu_w, gpu_w = self._actual_watts(held, timeline, loads, u)
        idle_w = laws.CPU_IDLE_W + nodes.gpus[timeline.node] * nodes.gpu_idle_w[timeline.node]
        return Power(timeline, cpu_w, gpu_w, idle_w, artefact_w=cpu_w + gpu_w - intended_w)

    def _actual_watts(
        self, held: Allocations, timeline: Timeline, loads: Loads, u: Floats
    ) -> tuple[Floats, Floats]:
        artefacts, row = self._artefacts, timeline.row
        one_each = np.ones(held.job.size)
        (empty,) = (timeline.total(one_each, row["seen"], row["freed"]) == 0).nonzero()

        placed = timeline.total(one_each, row["placed"], row["freed"])[empty]
        u[empty] = np.minimum(1, artefacts.phantom_load_per_pod * placed)
        if artefacts.stale_load:
            loads.put(empty, self._stale_loads(held, timeline, empty))

        f = self._actual.row_frequency(timeline)
        discount = artefacts.idle_discount * np.maximum(0, 1 - u / _DISCOUNTED_BELOW_LOAD)
        cpu_w = laws.cpu_watts(u, f, loads.mem, loads.io) * (1 - discount * (f < 1))
        return cpu_w, self._actual.gpu_watts(timeline, loads)

    def _stale_loads(self, held: Allocations, timeline: Timeline, empty: Ints) -> Loads:
        """An empty node keeps the load of the parts that ended in the moment when it emptied."""
        row = timeline.row
        last_freed = np.zeros(timeline.node.size, dtype=np.int64)
        for moments in (row["origin"], row["freed"]):
            last_freed[moments] = moments
        emptied = np.maximum.accumulate(last_freed)[empty]

        def ended_then(load: Floats, begin: Ints, end: Ints) -> Floats:
            return np.bincount(end, load, timeline.node.size)[emptied]

        return node_loads(self._batch.jobs, held, timeline, ended_then)


def _throttle_hosts(physics: Physics) -> Physics:
    """A cap on CPU watts was compared with the whole node's draw, which no frequency can meet."""
    batch, nodes = physics.batch, physics.batch.nodes
    idle_w = laws.CPU_IDLE_W + physics.powered_gpus * nodes.gpu_idle_w
    managed = batch.policies.managed.repeat(batch.nodes_per_run)
    throttled = managed & (nodes.gpus > 0) & (idle_w > _CPU_WATT_CAPS)
    return replace(physics, frequency=np.where(throttled, laws.LOWEST_FREQUENCY, physics.frequency))
