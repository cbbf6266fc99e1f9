"""Where Joulie's controller and Kubernetes' queue differed from the engine's usual ones."""

from dataclasses import replace
from typing import cast

import numpy as np

from joulie_repro.arrays import Bools, Floats, Ints
from joulie_repro.sim import ragged
from joulie_repro.sim.as_run import laws
from joulie_repro.sim.as_run.inputs import Artefacts, AsRunNodes
from joulie_repro.sim.cluster import Cluster, Profiles
from joulie_repro.sim.controller import Controller
from joulie_repro.sim.policies import Policy, State, queue_aware, static_partition
from joulie_repro.sim.queue import SkipQueue
from joulie_repro.sim.resources import CORES

_ECO_CPU_CAP_W, _PERFORMANCE_CPU_CAP_W = 140.0, 500.0


def fewest_cores_first(cluster: Cluster) -> SkipQueue:
    """In a long queue, Kubernetes' retries starve large pods."""
    batch = cluster.batch
    order = ragged.order_by(batch.run_of_job, batch.jobs.demand[CORES])
    return SkipQueue(cluster, order)


class AsRunController(Controller):
    def __init__(self, cluster: Cluster, artefacts: Artefacts) -> None:
        super().__init__(cluster)
        self._artefacts = artefacts
        self._nodes = cast(AsRunNodes, cluster.batch.nodes)

    def _profiles(self, runs: Ints, policy: Policy, state: State) -> Profiles:
        if self._artefacts.count_waiting:
            demand = state.running_performance + state.waiting_performance
            state = replace(state, running_performance=demand)
        profiles = super()._profiles(runs, policy, state)
        return profiles._replace(cpu_cap=self._frequency(policy, profiles))

    def _is_guarded(self, state: State) -> Bools:
        return super()._is_guarded(state) & (not self._artefacts.unguarded)

    def _frequency(self, policy: Policy, profiles: Profiles) -> Floats:
        """The CPU cap applies only to nodes without GPUs, but `host_throttle` hits the others."""
        nodes, node = self._nodes, self._cluster.batch.nodes_of(profiles.runs)
        has_gpus = nodes.gpus[node] > 0
        frequency = np.where(has_gpus, 1, np.maximum(laws.LOWEST_FREQUENCY, profiles.cpu_cap))
        if not self._artefacts.host_throttle:
            return frequency

        # A cap on CPU watts was compared with the whole node's draw, which no frequency can meet.
        # Performance nodes had such a cap too, wherever there was a partition.
        is_joulie = policy.decide in (static_partition, queue_aware)
        has_partition = is_joulie | profiles.eco.any(axis=1, keepdims=True)
        uncapped_limit_w = np.where(has_partition, _PERFORMANCE_CPU_CAP_W, np.inf)
        limit_w = np.where(profiles.capped, _ECO_CPU_CAP_W, uncapped_limit_w)
        powered_gpus = nodes.gpus[node] * nodes.gpus_powered[node]
        idle_w = laws.CPU_IDLE_W + powered_gpus * nodes.gpu.idle_w[node]
        return np.where(has_gpus & (idle_w > limit_w), laws.LOWEST_FREQUENCY, frequency)
