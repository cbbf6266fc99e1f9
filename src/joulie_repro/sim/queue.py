"""Which waiting jobs start, and in which order."""

import numpy as np

from joulie_repro.arrays import Ints, group_starts, rank_in_group
from joulie_repro.sim.calendar import NONE
from joulie_repro.sim.cluster import Cluster
from joulie_repro.sim.placement import Placement
from joulie_repro.sim.rules.backfill import Reservation


class Queue:
    """Every run's waiting jobs in one list: run by run, and within a run by `ticket`."""

    def __init__(self, cluster: Cluster, ticket: Ints, backfill_depth: int | None) -> None:
        self._cluster = cluster
        self._run_of_job = cluster.batch.run_of_job
        self._placement = Placement(cluster)
        self._ticket = ticket
        self._backfill_depth = backfill_depth
        self._is_placed = np.zeros(ticket.size, dtype=bool)
        self.waiting = NONE

    def submit(self, jobs: Ints) -> None:
        if jobs.size:
            waiting = np.concatenate([self.waiting, jobs])
            self.waiting = waiting[self._ticket[waiting].argsort(kind="stable")]
            self._cluster.worth_retrying[self._run_of_job[jobs]] = True

    def start_jobs(self) -> Ints:
        """Try the waiting jobs in order, passing over those that do not fit. Return the started."""
        cluster = self._cluster
        jobs = self.waiting[cluster.worth_retrying[self._run_of_job[self.waiting]]]
        cluster.worth_retrying.fill(False)
        if not jobs.size:
            return NONE

        jobs = self._start_in_order(jobs)
        if jobs.size and self._backfill_depth is None:
            self._start_any(jobs)
        elif jobs.size:
            self._backfill(jobs)

        placed = self._is_placed[self.waiting]
        started, self.waiting = self.waiting[placed], self.waiting[~placed]
        cluster.has_waiting.fill(False)
        cluster.has_waiting[self._run_of_job[self.waiting]] = True
        return started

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
            self._is_placed[started] = True
            self._cluster.start(started)
        return jobs[~placed]

    def _start_any(self, jobs: Ints) -> None:
        """Room only shrinks, so a job that does not fit now need not be tried again."""
        while jobs.size and (jobs := self._placement.with_room(jobs)).size:
            jobs = self._start_in_order(jobs)

    def _backfill(self, jobs: Ints) -> None:
        """Start only those jobs that do not delay the oldest one of their run."""
        cluster = self._cluster
        position = rank_in_group(self._run_of_job[jobs])
        behind = jobs[(position > 0) & (position <= self._backfill_depth)]
        behind = self._placement.with_room(behind)
        if behind.size:
            cluster.rules.append(Reservation(cluster, oldest=jobs[position == 0]))
            self._start_any(behind)
            cluster.rules.pop()
