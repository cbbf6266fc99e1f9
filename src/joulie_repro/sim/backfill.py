"""The queue for real job logs, whose wide jobs would starve without a reservation."""

from collections.abc import Iterator

import numpy as np

from joulie_repro.arrays import Bools, Ints
from joulie_repro.sim import ragged
from joulie_repro.sim.batch import Batch
from joulie_repro.sim.cluster import Cluster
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
        self._is_new = np.zeros(batch.run_of_job.size, dtype=bool)

    def offer(self, nodes: Ints) -> None:
        self._gained_room[self._batch.run_of_node(nodes)] = True

    def lines(self, arrived: Ints) -> Iterator[Line]:
        if arrived.size:
            self._is_new[arrived] = True
            self._front.add(arrived)
        if arrived.size or np.count_nonzero(self._gained_room):
            yield from self._oldest_first()
            self._is_new[arrived] = False
            self._gained_room.fill(False)

    def _oldest_first(self) -> Iterator[Line]:
        """Start each run's oldest jobs until its oldest cannot start, and then backfill."""
        cluster, batch = self._cluster, self._batch
        blocked = np.full(batch.run_count, -1)  # the job of each run that has just failed to fit
        while (waiting := self._within_limits(self._front.jobs)).size:
            run = batch.run_of_job[waiting]
            worth_trying = self._is_worth_trying(waiting, run) & (waiting != blocked[run])
            if not np.count_nonzero(worth_trying):
                return
            is_oldest = ragged.is_first(run)
            may_move = np.zeros(batch.run_count, dtype=bool)  # whether its oldest job may start
            may_move[run[is_oldest & worth_trying]] = True
            if not np.count_nonzero(may_move):
                yield from self._backfill(waiting[worth_trying], oldest=waiting[is_oldest])
                return
            line = waiting[may_move[run]]
            yield Line(line)
            left = line[~cluster.is_placed(line)]
            first_left = left[ragged.is_first(batch.run_of_job[left])]
            blocked[batch.run_of_job[first_left]] = first_left
            self._front.drop_placed(cluster)

    def _is_worth_trying(self, jobs: Ints, run: Ints) -> Bools:
        """Whether each job is new or its run has gained room, and enough cores are free."""
        free_cores = self._cluster.free[CORES].sum(axis=1, dtype=np.int64)
        has_cores = self._batch.jobs.demand[CORES][jobs] <= free_cores[run]
        return np.asarray(has_cores & (self._is_new[jobs] | self._gained_room[run]))

    def _backfill(self, jobs: Ints, oldest: Ints) -> Iterator[Line]:
        """Try these jobs in turn, in the room that is not kept for their runs' oldest jobs."""
        cluster, run_of_job = self._cluster, self._batch.run_of_job
        if jobs.size > 1:  # a reservation is costly, and a run in which nothing fits needs none
            jobs = jobs[would_fit(cluster, jobs)]
            if not jobs.size:
                return
        is_concerned = np.zeros(self._batch.run_count, dtype=bool)
        is_concerned[run_of_job[jobs]] = True
        reservation = Reservation(cluster, oldest[is_concerned[run_of_job[oldest]]])

        while jobs.size:
            is_next = ragged.is_first(run_of_job[jobs])
            if np.count_nonzero(~is_next):  # one test for all is quicker than a turn for each
                jobs = jobs[would_fit(cluster, jobs, reservation.restrict)]
                is_next = ragged.is_first(run_of_job[jobs])
            tried, jobs = jobs[is_next], jobs[~is_next]
            if tried.size:
                yield Line(tried, reservation.restrict)
            if jobs.size:
                reservation.count_in(tried[cluster.is_placed(tried)])
        self._front.drop_placed(cluster)

    def _within_limits(self, jobs: Ints) -> Ints:
        """A job that its account cannot afford gets no reservation, and blocks nobody."""
        if not self._batch.has_accounts:
            return jobs
        cheapest = self._batch.nodes.cost_per_core[: self._batch.nodes_per_run].min()
        return np.asarray(jobs[cheapest <= affordable_per_core(self._cluster, jobs)])


class Front:
    """The waiting jobs that are looked at, so that a long queue costs no more than a short one.

    They are the oldest `size` jobs of each *lane*. A lane is the jobs of a run that have the same
    pool and account, so that a crowded Slurm partition cannot hide the jobs of another.
    """

    def __init__(self, batch: Batch, size: int) -> None:
        self.jobs = ragged.EMPTY  # sorted, and so by run and then by arrival
        lanes = batch.run_count, len(batch.site.pools), batch.site.account_limits.size
        lane = np.ravel_multi_index((batch.run_of_job, batch.jobs.pool, batch.jobs.account), lanes)
        _, self._lane, jobs_in_lane = np.unique(lane, return_inverse=True, return_counts=True)
        self._by_lane = self._lane.argsort(kind="stable")
        self._next = ragged.starts(jobs_in_lane)  # each lane's next job, in `_by_lane`
        self._behind = np.zeros_like(jobs_in_lane)  # how many of its jobs wait behind the front
        self._vacancies = np.full_like(jobs_in_lane, size)

    def add(self, arrived: Ints) -> None:
        np.add.at(self._behind, self._lane[arrived], 1)
        self._fill()

    def drop_placed(self, cluster: Cluster) -> None:
        placed = cluster.is_placed(self.jobs)
        np.add.at(self._vacancies, self._lane[self.jobs[placed]], 1)
        self.jobs = self.jobs[~placed]
        self._fill()

    def _fill(self) -> None:
        count = np.minimum(self._behind, self._vacancies)
        if np.count_nonzero(count):
            entering = self._by_lane[ragged.ranges(self._next, count)]
            self.jobs = np.concatenate([self.jobs, entering])
            self.jobs.sort(kind="stable")
            self._next += count
            self._behind -= count
            self._vacancies -= count
