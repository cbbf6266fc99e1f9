"""The room that backfilling keeps for each run's oldest waiting job."""

import numpy as np

from joulie_repro.arrays import Bools, Floats, Ints
from joulie_repro.sim import ragged, sleep
from joulie_repro.sim.cluster import Cluster
from joulie_repro.sim.placement import has_enough, may_run
from joulie_repro.sim.timing import just_after


class Reservation:
    """Nodes for each run's oldest job, at the earliest time that the requested times allow.

    A later job must end by then, or fit in the room that the oldest job will leave over. Like a
    real scheduler, this does not foresee that a cap will slow a job.
    """

    def __init__(self, cluster: Cluster, oldest: Ints) -> None:
        self._cluster = cluster
        batch = cluster.batch
        runs, width = batch.run_of_job[oldest], batch.jobs.width[oldest]

        # The running jobs' allocations, in the order in which they are expected to end.
        jobs = cluster.running(runs)
        job_end_s = cluster.start_s[jobs] + batch.jobs.requested_s[jobs]
        by_end = job_end_s.argsort()
        jobs, job_end_s = jobs[by_end], job_end_s[by_end]
        allocations, end_s = batch.allocations_of(jobs), job_end_s.repeat(batch.jobs.width[jobs])

        room_s = _room_times(cluster, oldest, allocations, end_s)
        start_s, reserved = _earliest_nodes(room_s, width, cluster.now_s[runs])
        self._reserved_from_s = np.full(batch.run_count, np.inf)
        self._reserved_from_s[runs] = just_after(start_s)

        # The leftover is what will be free by then, less what the oldest job will take.
        self._leftover = cluster.free.copy()
        ended_by_then = jobs[job_end_s <= self._reserved_from_s[batch.run_of_job[jobs]]]
        cluster.apply_held(self._leftover, np.add, batch.allocations_of(ended_by_then))
        taken = batch.need.take(oldest.repeat(width), axis=1)
        self._leftover[:, runs.repeat(width), reserved] -= taken

    def restrict(self, jobs: Ints, fits: Bools) -> Bools:
        """Allow each job the nodes on which it would end before the reservation starts.

        If those are too few, allow it only the room that the oldest job will not need.
        """
        cluster, batch = self._cluster, self._cluster.batch
        run = batch.run_of_job[jobs]
        start_s = sleep.ready_s(cluster, run) if batch.has_sleep else cluster.now_s[run][:, None]
        end_s = start_s + batch.jobs.requested_s[jobs][:, None]
        allowed: Bools = fits & (end_s <= self._reserved_from_s[run][:, None])
        if (late := ragged.positions(~has_enough(cluster, jobs, allowed))).size:
            need = batch.need.take(jobs[late], axis=1)[:, :, None]
            in_leftover = (self._leftover.take(run[late], axis=1) >= need).all(axis=0)
            allowed[late] = fits[late] & in_leftover
        return allowed

    def deduct(self, started: Ints) -> None:
        """Subtract the backfilled jobs that outlast the reservation's start from the leftover."""
        cluster, batch = self._cluster, self._cluster.batch
        end_s = cluster.start_s[started] + batch.jobs.requested_s[started]
        outlasting = started[end_s > self._reserved_from_s[batch.run_of_job[started]]]
        if outlasting.size:
            cluster.apply_held(self._leftover, np.subtract, batch.allocations_of(outlasting))


def _room_times(cluster: Cluster, oldest: Ints, allocations: Ints, end_s: Floats) -> Floats:
    """`[job, node]`: when each node will have room for its run's oldest job.

    The allocations are those of the running jobs, in the order of their ends.
    """
    batch = cluster.batch
    runs = batch.run_of_job[oldest]
    missing = batch.need.take(oldest, axis=1)[:, :, None] - cluster.free.take(runs, axis=1)
    room_s = np.where(missing.max(axis=0) > 0, np.inf, 0.0)

    # Group the allocations by their node's cell in `room_s`.
    cell = batch.cells(runs, cluster.node[allocations])
    order = ragged.order_by(cell)
    cell, allocations, end_s = cell[order], allocations[order], end_s[order]

    # A node has room from the first end by which all that is missing there has been released.
    released = ragged.running_totals(cluster.held.take(allocations, axis=1), cell)
    enough = (released >= missing.reshape(len(missing), -1).take(cell, axis=1)).all(axis=0)
    np.minimum.at(room_s.reshape(-1), cell[enough], end_s[enough])
    room_s[~may_run(cluster, oldest)] = np.inf
    return room_s


def _earliest_nodes(room_s: Floats, width: Ints, now_s: Floats) -> tuple[Floats, Ints]:
    """When each job will have `width` nodes, and which they are.

    If more have room by then, it takes those that were busy longest. That leaves the nodes that
    are free now for other jobs.
    """
    by_time = room_s.argsort(axis=1, kind="stable")
    last_needed = ragged.in_rows(by_time, width - 1)
    start_s = np.maximum(now_s, ragged.in_rows(room_s, last_needed))
    count_by_then = ragged.row_counts(room_s <= start_s[:, None])
    return start_s, ragged.row_slices(by_time, count_by_then - width, width)
