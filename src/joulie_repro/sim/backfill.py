"""The queue for real job logs, whose wide jobs would starve without a reservation."""

from collections.abc import Generator, Iterator

import numpy as np

from joulie_repro.arrays import Bools, Ints
from joulie_repro.sim import ragged
from joulie_repro.sim.cluster import Cluster
from joulie_repro.sim.front import Front
from joulie_repro.sim.placement import affordable_per_core, would_fit
from joulie_repro.sim.queue import Line
from joulie_repro.sim.reservation import Reservation
from joulie_repro.sim.resources import CORES


class BackfillQueue:
    """Jobs start in order while they fit. Later ones may not take the oldest job's room."""

    def __init__(self, cluster: Cluster, depth: int) -> None:
        self._cluster = cluster
        self._batch = batch = cluster.batch
        self._front = Front(batch, size=1 + depth)
        self._gained_room = np.zeros(batch.run_count, dtype=bool)

    def offer(self, nodes: Ints) -> None:
        self._gained_room[self._batch.run_of_node(nodes)] = True

    def lines(self, arrived: Ints) -> Iterator[Line]:
        front = self._front
        if arrived.size:
            front.add(arrived)
        # Each job that is backfilled lets another enter the front, and that one is tried too.
        while front.has_untried or np.count_nonzero(self._gained_room):
            later, oldest = yield from self._start_in_order()
            front.mark_as_tried()
            self._gained_room.fill(False)
            if later.size:
                yield from self._backfill(later, oldest)

    def _start_in_order(self) -> Generator[Line, None, tuple[Ints, Ints]]:
        """Start jobs until every run's oldest is blocked.

        That is so when it has just failed to fit, or is not worth trying. Return the later jobs
        that are worth trying, and the oldest jobs.
        """
        cluster, batch = self._cluster, self._batch
        failed = np.full(batch.run_count, -1)  # the job of each run that has just failed to fit
        while (waiting := self._within_limits(self._front.jobs)).size:
            run = batch.run_of_job[waiting]
            worth_trying = self._is_worth_trying(waiting, run) & (waiting != failed[run])
            if not np.count_nonzero(worth_trying):
                break
            is_oldest = ragged.is_first(run)
            oldest_may_start = ragged.mask_of(run[is_oldest & worth_trying], batch.run_count)
            if not np.count_nonzero(oldest_may_start):
                return waiting[worth_trying], waiting[is_oldest]
            line = waiting[oldest_may_start[run]]
            yield Line(line)
            left = line[~cluster.is_placed(line)]
            first_left = left[ragged.is_first(batch.run_of_job[left])]
            failed[batch.run_of_job[first_left]] = first_left
            self._front.drop_placed(cluster)
        return ragged.EMPTY, ragged.EMPTY

    def _is_worth_trying(self, jobs: Ints, run: Ints) -> Bools:
        """Whether each job is untried or its run has gained room, and enough cores are free."""
        free_cores = self._cluster.free[CORES].sum(axis=1, dtype=np.int64)
        has_cores = self._batch.jobs.demand[CORES][jobs] <= free_cores[run]
        return np.asarray(has_cores & (self._front.is_untried[jobs] | self._gained_room[run]))

    def _backfill(self, jobs: Ints, oldest: Ints) -> Iterator[Line]:
        """Try these jobs in turn, in the room that is not kept for their runs' oldest jobs.

        The two calls of `would_fit` only save time. They drop the jobs whose turn would be in vain,
        and are left out where testing a job would cost as much as trying it.
        """
        cluster, run_of_job = self._cluster, self._batch.run_of_job
        if jobs.size > 1:
            jobs = jobs[would_fit(cluster, jobs)]
            if not jobs.size:
                return
        needs_reservation = ragged.mask_of(run_of_job[jobs], self._batch.run_count)
        reservation = Reservation(cluster, oldest[needs_reservation[run_of_job[oldest]]])

        while jobs.size:
            is_next = ragged.is_first(run_of_job[jobs])
            if np.count_nonzero(~is_next):
                jobs = jobs[would_fit(cluster, jobs, reservation.restrict)]
                is_next = ragged.is_first(run_of_job[jobs])
            tried, jobs = jobs[is_next], jobs[~is_next]
            if tried.size:
                yield Line(tried, reservation.restrict)
            if jobs.size:
                reservation.deduct(tried[cluster.is_placed(tried)])
        self._front.drop_placed(cluster)

    def _within_limits(self, jobs: Ints) -> Ints:
        """A job that its account cannot afford gets no reservation, and blocks nobody."""
        if not self._batch.has_accounts:
            return jobs
        cheapest = self._batch.nodes.cost_per_core[: self._batch.nodes_per_run].min()
        return np.asarray(jobs[cheapest <= affordable_per_core(self._cluster, jobs)])
