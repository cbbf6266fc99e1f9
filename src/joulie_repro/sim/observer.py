"""Describing the cluster to a policy."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from joulie_repro.arrays import Ints
from joulie_repro.sim.batch import Nodes
from joulie_repro.sim.cluster import Cluster
from joulie_repro.sim.policies import PolicySettings, State
from joulie_repro.sim.resources import CORES, GPUS, UNITS_PER_CORE, UNITS_PER_GPU


def state_of_empty_cluster(
    nodes: Nodes, group_names: Sequence[str], settings: PolicySettings, time_scale: float
) -> State:
    """The state of one run at time 0."""
    no_jobs, on_no_node = np.zeros(1, dtype=int), np.zeros((1, nodes.rank.size), dtype=int)
    return State(
        now_s=np.zeros(1),
        waiting=no_jobs,
        waiting_performance=no_jobs,
        running_performance=no_jobs,
        rank=nodes.rank[None],
        group=np.array(group_names, dtype=object)[nodes.group][None],
        free_cores=nodes.cores[None],
        free_gpus=nodes.gpus[None],
        held_cores=on_no_node.astype(float),
        held_gpus=on_no_node.astype(float),
        jobs=on_no_node,
        performance_jobs=on_no_node,
        gpu_peak_w=nodes.gpu.peak_w[None],
        settings=settings[:],
        node_count=nodes.rank.size,
        family_count=np.unique(nodes.family).size,
        time_scale=time_scale,
    )


class Observer:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        batch, site = cluster.batch, cluster.batch.site
        one_run = batch.nodes[: batch.nodes_per_run]
        self._empty = state_of_empty_cluster(
            one_run, site.group_names, batch.runs.settings[:1], site.time_scale
        )

    def state(self, runs: Ints) -> State:
        """The state of these runs, which are in ascending order."""
        cluster, batch, empty = self._cluster, self._cluster.batch, self._empty
        nodes = batch.nodes_of(runs)
        running = cluster.running(runs)
        is_performance = batch.avoids_eco[running]
        allocations = batch.allocations_of(running)
        cells = batch.cells(runs, cluster.node[allocations])
        performance_cells = cells[batch.avoids_eco[batch.job_of_allocation[allocations]]]

        def by_node(cells: Ints) -> Ints:
            return np.bincount(cells, minlength=nodes.size).reshape(nodes.shape)

        held_cores = cluster.in_use(CORES, runs) / UNITS_PER_CORE
        held_gpus = cluster.in_use(GPUS, runs) / UNITS_PER_GPU
        by_run = np.bincount(batch.run_of_job[running[is_performance]], minlength=batch.run_count)
        return State(
            now_s=cluster.now_s[runs],
            waiting=cluster.waiting_count()[runs],
            waiting_performance=self._arrived_performance(runs) - cluster.started_performance[runs],
            running_performance=by_run[runs],
            rank=batch.nodes.rank[nodes],
            group=empty.group.repeat(runs.size, axis=0),
            free_cores=empty.free_cores - held_cores,
            free_gpus=empty.free_gpus - held_gpus,
            held_cores=held_cores,
            held_gpus=held_gpus,
            jobs=by_node(cells),
            performance_jobs=by_node(performance_cells),
            gpu_peak_w=batch.nodes.gpu.peak_w[nodes],
            settings=batch.runs.settings[runs],
            node_count=empty.node_count,
            family_count=empty.family_count,
            time_scale=empty.time_scale,
        )

    def _arrived_performance(self, runs: Ints) -> Ints:
        before, batch = self._performance_jobs.searchsorted, self._cluster.batch
        return before(self._cluster.arrivals.next_job[runs]) - before(batch.first_job[runs])

    @cached_property
    def _performance_jobs(self) -> Ints:
        return np.flatnonzero(self._cluster.batch.avoids_eco)
