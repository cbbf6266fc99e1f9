"""Which waiting jobs start, and in which order."""

from collections.abc import Callable

import numpy as np

from joulie_repro.arrays import NONE, Ints, first_in_group, group_starts
from joulie_repro.sim.batch import CORES, Batch
from joulie_repro.sim.cluster import NO_ROOM, Cluster
from joulie_repro.sim.placement import Placement
from joulie_repro.sim.rules.backfill import Reservation


def by_arrival(batch: Batch, jobs: Ints) -> Ints:
    return np.sort(jobs, kind="stable")


class Queue:
    """Jobs are tried in order, and one that does not fit is skipped.

    All runs share one list, `cluster.waiting`. `order` sorts jobs by run, and then within it.
    """

    def __init__(self, cluster: Cluster, order: Callable[[Batch, Ints], Ints] = by_arrival) -> None:
        self._cluster = cluster
        self._run_of_job = cluster.batch.run_of_job
        self._placement = Placement(cluster)
        self._order = order

    def start_jobs(self, arrived: Ints) -> Ints:
        """Try the new jobs, and those waiting jobs that may fit now. Return the started."""
        cluster = self._cluster
        jobs = arrived
        if cluster.waiting.size and np.count_nonzero(cluster.new_room[CORES] > NO_ROOM):
            # A job that did not fit before can fit only on a node that has gained room since.
            new_room = cluster.new_room.take(self._run_of_job[cluster.waiting], axis=1)
            retry = (cluster.need.take(cluster.waiting, axis=1) <= new_room).all(axis=0)
            cluster.new_room.fill(NO_ROOM)
            jobs = np.concatenate([cluster.waiting[retry], arrived])
            cluster.waiting = cluster.waiting[~retry]
        if not jobs.size:
            return NONE

        jobs = self._order(cluster.batch, jobs)
        blocked = self._start_in_order(jobs)
        if not blocked.size:
            return jobs
        self._start_any(blocked)
        started = cluster.start_s[jobs] < np.inf
        cluster.waiting = np.concatenate([cluster.waiting, jobs[~started]])
        return jobs[started]

    def _start_in_order(self, jobs: Ints) -> Ints:
        """Start each run's jobs until one does not fit. Return that one and those behind it."""
        is_first = group_starts(self._run_of_job[jobs])
        (turn,) = is_first.nonzero()
        placed = np.zeros(jobs.size, dtype=bool)
        while turn.size:
            turn = turn[self._placement.place(jobs[turn])]
            placed[turn] = True
            turn += 1
            turn = turn[~is_first.take(turn, mode="wrap")]  # stop at the end of the run's jobs
        started = jobs[placed]
        if started.size:
            self._cluster.start(started)
        return jobs[~placed]

    def _start_any(self, jobs: Ints) -> None:
        """Room only shrinks, so a job that does not fit now need not be tried again."""
        while jobs.size and (jobs := self._placement.with_room(jobs)).size:
            jobs = self._start_in_order(jobs)


class BackfillQueue(Queue):
    """Jobs start in order while they fit. Later ones start only if they do not delay the next."""

    def __init__(self, cluster: Cluster, depth: int) -> None:
        super().__init__(cluster)
        self._depth = depth
        self._worth_trying = np.ones(self._run_of_job.size, dtype=bool)

    def start_jobs(self, arrived: Ints) -> Ints:
        cluster = self._cluster
        gained_room = cluster.new_room[CORES] > NO_ROOM
        if not arrived.size and not np.count_nonzero(gained_room):
            return NONE
        cluster.new_room.fill(NO_ROOM)

        # A job is worth trying if it is new, or if its run has gained room since it was tried.
        self._worth_trying[cluster.waiting] = gained_room[self._run_of_job[cluster.waiting]]
        jobs = by_arrival(cluster.batch, np.concatenate([cluster.waiting, arrived]))

        # Start each run's oldest jobs until its oldest cannot start, and then backfill.
        line = jobs
        while (line := self._eligible(line)).size:
            self._worth_trying[line] &= self._placement.has_cores_for(line)
            oldest = first_in_group(self._run_of_job[line])
            can_move = self._worth_trying[line[oldest]]
            if not np.count_nonzero(can_move):
                self._backfill(line, oldest)
                break
            blocked = self._start_in_order(line[can_move])
            self._worth_trying[blocked[group_starts(self._run_of_job[blocked])]] = False
            line = line[cluster.start_s[line] == np.inf]

        started = cluster.start_s[jobs] < np.inf
        cluster.waiting = jobs[~started]
        return jobs[started]

    def _eligible(self, jobs: Ints) -> Ints:
        for rule in self._cluster.rules:
            jobs = rule.eligible(jobs)
        return jobs

    def _backfill(self, line: Ints, oldest: Ints) -> None:
        """`oldest` gives, for each job in the line, the position of its run's oldest job."""
        (behind,) = self._worth_trying[line].nonzero()
        behind = behind[behind - oldest[behind] <= self._depth]
        if behind.size:
            reserving = oldest[behind]
            rules = self._cluster.rules
            rules.append(Reservation(self._cluster, line[reserving[group_starts(reserving)]]))
            self._start_any(line[behind])
            rules.pop()
