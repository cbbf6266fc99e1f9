"""Joulie's policies: which nodes are performance nodes, and which are capped."""

import numpy as np

from joulie_repro.arrays import Bools, Floats, Ints
from joulie_repro.sim.batch import CORES
from joulie_repro.sim.cluster import NO_ROOM, PROFILE, Cluster
from joulie_repro.sim.rules.base import Rule
from joulie_repro.sim.timing import multiple_after, multiple_from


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
        (self._performance_jobs,) = self._needs_profile.nonzero()
        self._recompute(batch.runs)
        self._next_s = np.where(self._policies.most > self._policies.fewest, 0.0, np.inf)

    def before_placing(self) -> None:
        cluster = self.cluster
        (runs,) = (self._next_s <= cluster.instant_end_s).nonzero()
        if not runs.size:
            return
        running, at_rest = self._recompute(runs)

        # Skip the recomputations that would change nothing: those before a job starts or ends,
        # and, while the partition is at its smallest, those before demand could outgrow it.
        activity_s = np.minimum(cluster.arrivals.next_s, cluster.finishes.next_s())
        may_start_now = (cluster.waiting_count() > 0) & (cluster.new_room[CORES] > NO_ROOM)
        change_s = np.where(may_start_now, 0, activity_s)[runs]
        change_s = np.maximum(change_s, np.where(at_rest, self._outgrown_s(runs, running), 0))
        interval_s = self._policies.interval_s[runs]
        self._next_s[runs] = np.maximum(
            multiple_after(cluster.now_s[runs], interval_s), multiple_from(change_s, interval_s)
        )

    def after_placing(self, next_s: Floats) -> None:
        np.minimum(next_s, self._next_s, out=next_s)

    def _outgrown_s(self, runs: Ints, running: Ints) -> Floats:
        """When performance jobs could first be too many for the smallest partition."""
        cluster, batch, policies = self.cluster, self.cluster.batch, self._policies
        unfinished = running + cluster.waiting_count()[runs]  # at most
        headroom = (policies.fewest * policies.jobs_per_node).astype(np.int64)[runs] - unfinished
        arrived = self._performance_jobs.searchsorted(cluster.arrivals.next_job[runs])
        in_all = self._performance_jobs.searchsorted((batch.first_job + batch.job_count)[runs])

        outgrown_s = np.where(headroom < 0, 0, np.inf)
        will_be = (headroom >= 0) & (arrived + headroom < in_all)
        outgrown_s[will_be] = batch.jobs.submit_s[
            self._performance_jobs[(arrived + headroom)[will_be]]
        ]
        return outgrown_s

    def _recompute(self, runs: Ints) -> tuple[Ints, Bools]:
        """Return each run's running performance jobs, and whether all possible caps are on."""
        cluster, batch, policies = self.cluster, self.cluster.batch, self._policies[runs]
        jobs = cluster.finishes.running(runs)
        jobs = jobs[self._needs_profile[jobs]]
        running = np.bincount(batch.run_of_job[jobs], minlength=batch.runs.size)[runs]
        count = np.ceil(running / policies.jobs_per_node).clip(policies.fewest, policies.most)

        nodes = batch.nodes_of(runs)
        performance = self._rank < count[:, None]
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
        return running, (~capped).sum(axis=1) == policies.fewest
