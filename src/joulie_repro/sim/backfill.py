"""The queue for real job logs, whose wide jobs would starve without a reservation."""

from collections.abc import Iterator

import numpy as np

from joulie_repro.arrays import Ints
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
        # A job is worth trying if it is new, or if its run has gained room since it was tried.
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
        while (line := self._within_limits(self._front.jobs)).size:
            run = batch.run_of_job[line]
            free_cores = cluster.free[CORES].sum(axis=1, dtype=np.int64)
            worth_trying = self._is_new[line] | self._gained_room[run]
            worth_trying &= batch.jobs.demand[CORES][line] <= free_cores[run]
            worth_trying &= line != blocked[run]
            if not np.count_nonzero(worth_trying):
                return
            is_oldest = ragged.is_first(run)
            moving_runs = run[is_oldest & worth_trying]
            if not moving_runs.size:
                oldest = np.full(batch.run_count, -1)
                oldest[run[is_oldest]] = line[is_oldest]
                yield from self._backfill(line[worth_trying], oldest)
                return
            moves = np.zeros(batch.run_count, dtype=bool)
            moves[moving_runs] = True
            moving = line[moves[run]]
            yield Line(moving)
            left = moving[~cluster.is_placed(moving)]
            first_left = left[ragged.is_first(batch.run_of_job[left])]
            blocked[batch.run_of_job[first_left]] = first_left
            self._front.drop_placed(cluster)

    def _backfill(self, jobs: Ints, oldest: Ints) -> Iterator[Line]:
        """Try these jobs in turn, in the room that is not kept for each run's `oldest`."""
        cluster, run_of_job = self._cluster, self._batch.run_of_job
        if jobs.size > 1 and not (jobs := jobs[would_fit(cluster, jobs)]).size:
            return
        run = run_of_job[jobs]
        reservation = Reservation(cluster, oldest[run[ragged.is_first(run)]])
        while jobs.size:
            is_next = ragged.is_first(run_of_job[jobs])
            if np.count_nonzero(is_next) < jobs.size:  # spare the turns of those that cannot fit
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
