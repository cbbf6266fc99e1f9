"""EASY backfilling, node by node."""

import numpy as np

from joulie_repro.arrays import Bools, Floats, Ints, first_in_group, order_by, ranges, row_starts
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
        start_s, reserved = _earliest_nodes(ready_s, width, cluster.now_s[runs])
        self._start_s = np.full(batch.runs.size, np.inf)
        self._start_s[runs] = just_after(start_s)

        # What will be free by then, less what the oldest job will take.
        self._spare = cluster.free.copy()
        ended = running[end_s <= self._start_s[batch.run_of_job[job]]]
        cluster.transfer(np.add, self._spare, ended)
        taken = cluster.need[:PROFILE].take(oldest.repeat(width), axis=1)
        self._spare[:PROFILE, runs.repeat(width), reserved] -= taken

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
        lacks_room = missing.max(axis=0) > 0
        allowed = missing[PROFILE] <= 0
        for rule in cluster.rules:
            rule.restrict(oldest, allowed)
        ready_s = np.where(allowed & ~lacks_room, 0.0, np.inf)

        # `cell` is each allocation's node, as a place in `ready_s`.
        offset = np.zeros(batch.runs.size, dtype=np.int64)
        offset[runs] = (runs - np.arange(runs.size)) * batch.nodes_per_run
        cell = cluster.node[running]
        cell -= offset[cell // batch.nodes_per_run]
        (useful,) = (allowed & lacks_room).take(cell).nonzero()
        order = useful[order_by(cell[useful], ready_s.size, end_s[useful])]

        # Release each node's allocations in order, until they make up what is missing there.
        cell, share = cell[order], cluster.share.take(running[order], axis=1)
        released = share.cumsum(axis=1)
        released -= (released - share).take(first_in_group(cell), axis=1)
        wanted = missing[:PROFILE].reshape(len(share), -1).take(cell, axis=1)
        enough = (released >= wanted).all(axis=0)
        np.minimum.at(ready_s.reshape(-1), cell[enough], end_s[order[enough]])
        return ready_s


def _earliest_nodes(ready_s: Floats, width: Ints, now_s: Floats) -> tuple[Floats, Ints]:
    """When each job will have `width` nodes, and which they are.

    If more are ready by then, it takes those that were busy longest. That leaves the nodes that
    are free now for other jobs.
    """
    by_readiness = ready_s.argsort(axis=1, kind="stable")
    row_start = row_starts(ready_s)
    last_needed = by_readiness.take(row_start + width - 1)
    start_s = np.maximum(now_s, ready_s.take(row_start + last_needed))
    ready_count = (ready_s <= start_s[:, None]).sum(axis=1)
    return start_s, by_readiness.take(ranges(row_start + ready_count - width, width))
