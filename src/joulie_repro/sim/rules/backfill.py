"""EASY backfilling, node by node."""

import numpy as np

from joulie_repro.arrays import Bools, Floats, Ints, ranges
from joulie_repro.sim.cluster import PROFILE, Cluster
from joulie_repro.sim.rules.base import Rule
from joulie_repro.sim.timing import just_after


class Reservation(Rule):
    """Room for each run's oldest waiting job, at the earliest time that requested times allow.

    A later job must end by then, or fit in the room that the oldest job will leave over. Like a
    real scheduler, this does not foresee that a cap will slow a job.
    """

    def __init__(self, cluster: Cluster, oldest: Ints) -> None:
        super().__init__(cluster)
        batch = cluster.batch
        runs = batch.run_of_job[oldest]
        width = batch.jobs.width[oldest]

        running = cluster.running_allocations(runs)
        job = batch.job_of_allocation[running]
        end_s = cluster.start_s[job] + batch.jobs.requested_s[job]
        ready_s = self._ready_times(oldest, running, end_s)
        allowed = np.ones(ready_s.shape, dtype=bool)
        for rule in cluster.rules:
            rule.restrict(oldest, allowed)
        ready_s[~allowed] = np.inf

        # The job starts once `width` nodes are ready. If more are by then, it takes those that
        # were busy longest, which leaves the nodes that are free now for other jobs.
        by_readiness = ready_s.argsort(axis=1, kind="stable")
        rows = np.arange(runs.size)
        start_s = np.maximum(cluster.now_s[runs], ready_s[rows, by_readiness[rows, width - 1]])
        ready_count = (ready_s <= start_s[:, None]).sum(axis=1)
        reserved = by_readiness.take(
            ranges(rows * batch.nodes_per_run + ready_count - width, width)
        )

        self._start_s = np.full(batch.runs.size, np.inf)
        self._start_s[runs] = just_after(start_s)
        self._spare = cluster.free.copy()
        cluster.transfer(
            np.add, self._spare, running[end_s <= self._start_s[batch.run_of_job[job]]]
        )
        self._spare[:PROFILE, runs.repeat(width), reserved] -= cluster.need[
            :PROFILE, oldest.repeat(width)
        ]

    def restrict(self, jobs: Ints, fits: Bools) -> None:
        spare = self._spare.take(self.cluster.batch.run_of_job[jobs], axis=1)
        fits_spare = (spare >= self.cluster.need.take(jobs, axis=1)[:, :, None]).all(axis=0)
        fits &= fits_spare | self._ends_in_time(jobs)[:, None]

    def held(self, allocations: Ints, sign: int) -> None:
        late = ~self._ends_in_time(self.cluster.batch.job_of_allocation[allocations])
        self.cluster.transfer(np.subtract, self._spare, allocations[late])

    def _ends_in_time(self, jobs: Ints) -> Bools:
        run = self.cluster.batch.run_of_job[jobs]
        end_s = self.cluster.now_s[run] + self.cluster.batch.jobs.requested_s[jobs]
        return end_s <= self._start_s[run]

    def _ready_times(self, oldest: Ints, running: Ints, end_s: Floats) -> Floats:
        """When each node will have room for its run's oldest job: `ready_s[job, node]`."""
        cluster, batch = self.cluster, self.cluster.batch
        runs = batch.run_of_job[oldest]
        missing = cluster.need.take(oldest, axis=1)[:, :, None] - cluster.free.take(runs, axis=1)
        ready_s = np.where(missing.max(axis=0) > 0, np.inf, 0.0)

        # Release each node's allocations in order, until they make up what is missing there.
        order = np.lexsort((end_s, cluster.node[running]))
        running, end_s = running[order], end_s[order]
        node = cluster.node[running]
        share = cluster.share.take(running, axis=1)
        released = share.cumsum(axis=1)
        released -= (released - share).take(node.searchsorted(node), axis=1)
        run, index = np.divmod(node, batch.nodes_per_run)
        cell = runs.searchsorted(run) * batch.nodes_per_run + index
        missing = missing.reshape(len(missing), -1).take(cell, axis=1)
        enough = (released >= missing[:PROFILE]).all(axis=0) & (missing[PROFILE] <= 0)
        np.minimum.at(ready_s.reshape(-1), cell[enough], end_s[enough])
        return ready_s
