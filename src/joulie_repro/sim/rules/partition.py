"""Joulie's policies: which nodes are performance nodes, and which are capped."""

import numpy as np

from joulie_repro.arrays import Bools, Floats, Ints
from joulie_repro.sim.cluster import PROFILE, Cluster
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
        activity_s = np.minimum(cluster.arrivals.next_s, cluster.finishes.next_s())
        self._recompute(due & ((activity_s < np.inf) | cluster.has_waiting))

        # Until a job starts or ends, another recomputation would change nothing.
        activity_s = np.minimum(cluster.arrivals.next_s, cluster.finishes.next_s())
        activity_s[cluster.worth_retrying] = 0
        interval_s = self._policies.interval_s
        next_s = np.maximum(
            multiple_after(cluster.now_s, interval_s), multiple_from(activity_s, interval_s)
        )
        self._next_s[due] = next_s[due]

    def after_placing(self, next_s: Floats) -> None:
        np.minimum(next_s, self._next_s, out=next_s)

    def _recompute(self, due: Bools) -> None:
        cluster, batch, policies = self.cluster, self.cluster.batch, self._policies
        jobs = cluster.finishes.running(due)
        jobs = jobs[self._needs_profile[jobs]]
        running = np.bincount(batch.run_of_job[jobs], minlength=due.size)
        wanted = np.ceil(running / policies.jobs_per_node)
        count = np.minimum(np.maximum(wanted, policies.fewest), policies.most)

        was_performance = cluster.free[PROFILE] > 0
        performance = np.where(due[:, None], self._rank < count[:, None], was_performance)
        cluster.free[PROFILE] = performance
        cluster.worth_retrying |= (performance != was_performance).any(axis=1)

        # The downgrade guard: an eco node is not capped while a performance job runs on it.
        capped = ~performance.ravel()
        capped[cluster.node[batch.allocations_of(jobs)]] = False
        switched = (capped != cluster.capped) & due.repeat(batch.nodes_per_run)
        if np.count_nonzero(switched):
            cluster.capped ^= switched
            cluster.journal.switch_caps(switched, cluster.now_s)
            cluster.retime(switched)
