"""Joulie's policies: which nodes are performance nodes, and which are capped."""

import numpy as np

from joulie_repro.arrays import Bools, Floats, Ints
from joulie_repro.sim.batch import CORES
from joulie_repro.sim.cluster import NO_ROOM, PROFILE, Cluster
from joulie_repro.sim.rules.base import Rule
from joulie_repro.sim.timing import just_after, multiple_after, multiple_from


def performance_rank(family: Ints) -> Ints:
    """The order in which nodes become performance nodes: each family's first, then the rest."""
    is_later = np.ones(family.size, dtype=bool)
    is_later[np.unique(family, return_index=True)[1]] = False
    return is_later.argsort(kind="stable").argsort()


class Partition(Rule):
    """The first nodes by rank are performance nodes. The rest are eco."""

    def __init__(self, cluster: Cluster) -> None:
        super().__init__(cluster)
        batch = cluster.batch
        self._policies = batch.policies
        self._rank = performance_rank(batch.nodes.family[: batch.nodes_per_run])
        self._needs_profile = cluster.need[PROFILE] > 0
        self._recompute(np.ones(batch.runs.size, dtype=bool))
        self._next_s = np.where(self._policies.most > self._policies.fewest, 0.0, np.inf)

    def before_placing(self) -> None:
        cluster = self.cluster
        due = self._next_s <= just_after(cluster.now_s)
        if not np.count_nonzero(due):
            return
        has_jobs = (self._next_activity_s() < np.inf) | cluster.has_waiting
        self._recompute(due & has_jobs)

        # Until a job starts or ends, another recomputation would change nothing.
        activity_s = self._next_activity_s()
        activity_s[cluster.has_waiting & (cluster.new_room[CORES] > NO_ROOM)] = 0
        interval_s = self._policies.interval_s
        next_s = np.maximum(
            multiple_after(cluster.now_s, interval_s), multiple_from(activity_s, interval_s)
        )
        self._next_s[due] = next_s[due]

    def after_placing(self, next_s: Floats) -> None:
        np.minimum(next_s, self._next_s, out=next_s)

    def _next_activity_s(self) -> Floats:
        return np.minimum(self.cluster.arrivals.next_s, self.cluster.finishes.next_s())

    def _recompute(self, due: Bools) -> None:
        cluster, batch, policies = self.cluster, self.cluster.batch, self._policies
        (runs,) = due.nonzero()
        jobs = cluster.finishes.running(runs)
        jobs = jobs[self._needs_profile[jobs]]
        running = np.bincount(batch.run_of_job[jobs], minlength=due.size)
        wanted = np.ceil(running / policies.jobs_per_node)
        count = np.minimum(np.maximum(wanted, policies.fewest), policies.most)

        nodes = batch.nodes_of(runs)
        performance = self._rank < count[runs, None]
        promoted = nodes[performance > cluster.free[PROFILE, runs]]
        cluster.free[PROFILE, runs] = performance
        cluster.offer(promoted)

        # The downgrade guard: an eco node is not capped while a performance job runs on it.
        guarded = np.zeros_like(cluster.capped)
        guarded[cluster.node[batch.allocations_of(jobs)]] = True
        capped = ~(performance | guarded[nodes])
        switched = nodes[capped != cluster.capped[nodes]]
        if switched.size:
            cluster.capped[nodes] = capped
            cluster.journal.switch_caps(switched, cluster.now_s)
            cluster.retime(switched)
