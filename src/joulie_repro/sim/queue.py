"""Which waiting jobs start, and in which order."""

import numpy as np

from joulie_repro.arrays import Ints, group_starts, rank_in_group
from joulie_repro.sim.batch import CORES
from joulie_repro.sim.calendar import NONE
from joulie_repro.sim.cluster import NO_ROOM, Cluster
from joulie_repro.sim.placement import Placement
from joulie_repro.sim.rules.backfill import Reservation


class Queue:
    """The jobs that did not fit when they were last tried. `ticket` orders them, run by run."""

    def __init__(self, cluster: Cluster, ticket: Ints, backfill_depth: int | None) -> None:
        self._cluster = cluster
        self._run_of_job = cluster.batch.run_of_job
        self._placement = Placement(cluster)
        self._ticket = ticket
        self._backfill_depth = backfill_depth
        self.waiting = NONE

    def start_jobs(self, arrived: Ints) -> Ints:
        """Try new and waiting jobs in order, passing over any that do not fit. Return the started."""
        cluster = self._cluster
        jobs = np.concatenate([self._take_worth_retrying(arrived), arrived])
        if not jobs.size:
            return NONE
        jobs = jobs[self._ticket[jobs].argsort(kind="stable")]

        blocked = self._start_in_order(jobs)
        if not blocked.size:
            return jobs
        if self._backfill_depth is None:
            self._start_any(blocked)
        else:
            self._backfill(blocked, self._backfill_depth)

        started = cluster.start_s[jobs] < np.inf
        self.waiting = np.concatenate([self.waiting, jobs[~started]])
        cluster.has_waiting[self._run_of_job[jobs[~started]]] = True
        return jobs[started]

    def _take_worth_retrying(self, arrived: Ints) -> Ints:
        """Remove and return the waiting jobs for which something has changed."""
        if not self.waiting.size:
            return NONE
        cluster = self._cluster
        changed = cluster.new_room[CORES] > NO_ROOM
        if self._backfill_depth is not None:
            changed[self._run_of_job[arrived]] = True  # a new job must respect the reservation
        if not np.count_nonzero(changed):
            return NONE

        run = self._run_of_job[self.waiting]
        retry = changed[run]
        if self._backfill_depth is None:
            need = cluster.need.take(self.waiting, axis=1)
            retry = (need <= cluster.new_room.take(run, axis=1)).all(axis=0)
        cluster.new_room.fill(NO_ROOM)

        taken, self.waiting = self.waiting[retry], self.waiting[~retry]
        cluster.has_waiting.fill(False)
        cluster.has_waiting[run[~retry]] = True
        return taken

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

    def _backfill(self, jobs: Ints, depth: int) -> None:
        """Start only those jobs that do not delay the oldest one of their run."""
        cluster = self._cluster
        position = rank_in_group(self._run_of_job[jobs])
        behind = self._placement.with_room(jobs[(position > 0) & (position <= depth)])
        if behind.size:
            cluster.rules.append(Reservation(cluster, oldest=jobs[position == 0]))
            self._start_any(behind)
            cluster.rules.pop()
